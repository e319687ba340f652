/* Matches each pod's creation to a vacancy that an earlier pod of the same controller left shortly before. */
#include "readers/recordings/replacements.h"

#include "base/hash.h"
#include "model/pod.h"

/* How long after a vacancy a new pod still counts as filling it. replacement_deadline_us picks one of these. */
#define AT_ONCE_US (5 * SECOND_US)
#define SOON_US MINUTE_US
#define AFTER_BACKOFF_US (15 * MINUTE_US)

/* A pod's creation, or the vacancy that a pod leaves. */
struct slot_event {
    uint64_t slot; /* Equal for pods that could replace one another. */
    int64_t time_us;
    bool is_creation;
    const struct recorded_pod *pod;
};

int64_t vacated_us(const struct recorded_pod *pod)
{
    return MIN(pod->deleted.time_us, recorded_end(pod).time_us);
}

/* A Job's pod that succeeds is not replaced, but it lets the Job start its next pod. */
static bool frees_slot_in_job(const struct recorded_pod *pod)
{
    return pod->has_succeeded && pod->spec->owner.type == OWNER_JOB;
}

int64_t replacement_deadline_us(const struct recording *recording, const struct recorded_pod *pod)
{
    enum owner_type owner = pod->spec->owner.type;
    bool is_doubtful = frees_slot_in_job(pod) || (pod->disruption == DISRUPTION_UNKNOWN && owner != OWNER_JOB);
    int64_t from_us = owner == OWNER_REPLICA_SET ? vacated_us(pod) : recorded_end(pod).time_us;
    return time_after(from_us,
                      (frees_slot_in_job(pod) ? 0 : recording->resolution_us) + (is_doubtful          ? AT_ONCE_US
                                                                                 : owner == OWNER_JOB ? AFTER_BACKOFF_US
                                                                                                      : SOON_US));
}

/* A StatefulSet's pod or a static pod is replaced under the same name. Any other pod is replaced by one with the same
 * owner and, if it is pinned, the same node. */
static uint64_t slot_of(const struct recorded_pod *pod)
{
    if (pod->spec->owner.type == OWNER_STATEFUL_SET || pod->spec->owner.type == OWNER_NODE)
        return pod_identity(pod->spec, pod->name);
    return hash_text(pod->owner, pod->pinned ? pod->pinned : "");
}

/* Orders by slot and then by time. At equal times a vacancy comes before a creation. */
static int compare_events(const void *a, const void *b)
{
    const struct slot_event *left = a, *right = b;
    if (left->slot != right->slot)
        return COMPARE(left->slot, right->slot);
    if (left->time_us != right->time_us)
        return COMPARE(left->time_us, right->time_us);
    return left->is_creation != right->is_creation ? left->is_creation - right->is_creation
                                                   : COMPARE(left->pod, right->pod);
}

static bool precedes(const struct recorded_pod *a, const struct recorded_pod *b)
{
    return a->created.order != b->created.order ? a->created.order < b->created.order : a < b;
}

static bool is_same_size(const struct recorded_pod *a, const struct recorded_pod *b)
{
    return recorded_requests(a)->cpu.amount == recorded_requests(b)->cpu.amount &&
           recorded_requests(a)->memory.amount == recorded_requests(b)->memory.amount;
}

/* Removes and returns the oldest vacancy that `pod` could have filled, or returns NULL. A vacancy left by a disruption
 * is preferred to one left by a success. Expired vacancies are dropped on the way. */
static const struct recorded_pod *take_vacancy(const struct recording *recording, GQueue *vacancies,
                                               const struct recorded_pod *pod)
{
    GList *chosen = NULL;
    for (GList *link = vacancies->head, *next; link && (!chosen || frees_slot_in_job(chosen->data)); link = next) {
        const struct recorded_pod *predecessor = link->data;
        next = link->next;
        if (replacement_deadline_us(recording, predecessor) < pod->created.time_us)
            g_queue_delete_link(vacancies, link);
        else if (precedes(predecessor, pod) && (!chosen || !frees_slot_in_job(predecessor)) &&
                 (predecessor->disruption != DISRUPTION_UNKNOWN || is_same_size(predecessor, pod)))
            chosen = link;
    }
    const struct recorded_pod *predecessor = chosen ? chosen->data : NULL;
    if (chosen)
        g_queue_delete_link(vacancies, chosen);
    return predecessor;
}

struct replacement *replacements_find(const struct recording *recording)
{
    /* Date vacancies a little early. An audit log may have the entry for a deletion just after the one for the
     * replacement, and a Prometheus series may outlast its pod by a step. */
    int64_t slack_us = recording->kind == RECORDING_AUDIT     ? 100 * MILLISECOND_US
                       : recording->kind == RECORDING_HISTORY ? recording->resolution_us
                                                              : 0;
    struct replacement *replacements = g_new0(struct replacement, recording->pods.count + 1);
    VEC(struct slot_event) events = {0};
    FOR_EACH (pod, recording->pods) {
        if (pod->spec->owner.type == OWNER_NONE)
            continue;
        if (pod->created.order != BEFORE_RECORDING)
            vec_push(&events, (struct slot_event){slot_of(pod), pod->created.time_us, true, pod});
        if ((frees_slot_in_job(pod) || (pod->disruption && !pod->has_succeeded)) && vacated_us(pod) != TIME_NEVER &&
            vacated_us(pod) > recording->start_us)
            vec_push(&events, (struct slot_event){slot_of(pod),
                                                  vacated_us(pod) -
                                                      (frees_slot_in_job(pod) ? MIN(slack_us, SECOND_US) : slack_us),
                                                  false, pod});
    }
    vec_sort(&events, compare_events);
    GQueue vacancies = G_QUEUE_INIT;
    FOR_EACH (event, events) {
        if (event > events.items && event[-1].slot != event->slot)
            g_queue_clear(&vacancies);
        const struct recorded_pod *predecessor =
            event->is_creation ? take_vacancy(recording, &vacancies, event->pod) : NULL;
        struct replacement *own = &replacements[event->pod - recording->pods.items];
        if (!event->is_creation)
            g_queue_push_tail(&vacancies, (void *)event->pod);
        else if (predecessor && frees_slot_in_job(predecessor))
            own->follows = predecessor;
        else if ((own->replaced = predecessor))
            replacements[predecessor - recording->pods.items].replacement = event->pod;
    }
    g_queue_clear(&vacancies);
    vec_free(&events);
    return replacements;
}
