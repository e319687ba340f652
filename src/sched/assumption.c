/* A pod between the choice of its node and its binding. */
#include "base/clock.h"
#include "model/gang.h"
#include "sched/scheduler_parts.h"

struct assumed_pod scheduler_assume(struct scheduler *scheduler, struct applicant *applicant, struct node *node,
                                    int64_t now_us)
{
    struct assumed_pod assumed = {applicant, node, scheduler_set_nomination(scheduler, applicant, NULL),
                                  .since_us = now_us};
    applicant->pod.start_s = now_us / SECOND_US;
    cluster_add_pod(scheduler->cluster, node, &applicant->pod,
                    pipeline_pick_cards(applicant->pipeline, &applicant->pod, node));
    queue_note_newcomer(scheduler->queue, node);
    int64_t timeout_us = 0;
    assumed.rejected = pipeline_reserve(applicant->pipeline, node, &assumed.awaited, &timeout_us) == PERMIT_REJECT;
    assumed.deadline_us = time_after(now_us, timeout_us);
    return assumed;
}

void scheduler_seat(struct scheduler *scheduler, struct assumed_pod assumed)
{
    assumed.applicant->standing = STANDING_PERMIT;
    vec_push(&scheduler->permits.waiting, assumed);
}

/* The pod's own leaving does not wake it, so it is parked only after the others have heard. */
static void unassume(struct scheduler *scheduler, const struct assumed_pod *assumed, bool requeue, int64_t now_us)
{
    struct applicant *applicant = assumed->applicant;
    pipeline_unreserve(applicant->pipeline, &applicant->pod, assumed->node);
    cluster_remove_pod(scheduler->cluster, assumed->node, &applicant->pod);
    applicant->standing = STANDING_OUTSIDE;
    scheduler->changes++;
    queue_note_room(scheduler->queue, assumed->node, INT32_MAX);
    queue_wake(scheduler->queue,
               &(struct cluster_event){EVENT_POD_GONE, assumed->node, &applicant->pod,
                                       .is_fleeting = assumed->since_us == now_us},
               INT32_MAX, now_us);
    scheduler_announce_nomination_ended(scheduler, &applicant->pod, assumed->was_nominated, now_us);
    if (!requeue)
        return;
    scheduler->has_turned_away = applicant->was_assumed = true;
    const struct gang *gang = applicant->pod.gang;
    applicant_hold(applicant,
                   !gang                                  ? "rejected after a node was reserved"
                   : gang->spec->origin == GANG_NOT_FOUND ? REASON_NO_GROUP
                                                          : REASON_REST_OF_GANG,
                   scheduler->cluster);
    if (applicant->has_one_attempt)
        applicant->standing = STANDING_HELD;
    else if (scheduler->batch)
        batch_add(scheduler->batch, applicant);
    else
        queue_fail(scheduler->queue, applicant, (struct failure){.rejectors = assumed->awaited}, now_us);
}

static struct assumed_pod leave_desk(struct scheduler *scheduler, const struct applicant *applicant)
{
    size_t at = 0;
    while (scheduler->permits.waiting.items[at].applicant != applicant)
        at++;
    struct assumed_pod assumed = scheduler->permits.waiting.items[at];
    vec_erase(&scheduler->permits.waiting, at);
    return assumed;
}

void scheduler_turn_away(struct scheduler *scheduler, const struct applicant *applicant, bool requeue, int64_t now_us)
{
    struct assumed_pod assumed = leave_desk(scheduler, applicant);
    unassume(scheduler, &assumed, requeue, now_us);
}

void scheduler_vacate(struct scheduler *scheduler, const struct node *node, int64_t now_us)
{
    for (size_t i = scheduler->permits.waiting.count; i--;)
        if (scheduler->permits.waiting.items[i].node == node)
            scheduler_turn_away(scheduler, scheduler->permits.waiting.items[i].applicant, true, now_us);
}

bool scheduler_finish_binding(struct scheduler *scheduler, struct assumed_pod assumed, int64_t now_us,
                              struct proposal *proposal)
{
    struct applicant *applicant = assumed.applicant;
    if (assumed.rejected || !pipeline_bind(applicant->pipeline, &applicant->pod, assumed.node, &assumed.awaited)) {
        unassume(scheduler, &assumed, true, now_us);
        return false;
    }
    applicant->standing = STANDING_OUTSIDE;
    scheduler->bound_was_nominated = assumed.was_nominated;
    *proposal = (struct proposal){.kind = PROPOSAL_BIND, .applicant = applicant, .node = assumed.node};
    return true;
}

void scheduler_confirm_binding(struct scheduler *scheduler, const struct proposal *proposal, int64_t now_us)
{
    const struct pod *pod = &proposal->applicant->pod;
    scheduler->changed_us = now_us;
    scheduler->changes++;
    pipeline_post_bind(proposal->applicant->pipeline, pod, proposal->node);
    scheduler_announce_nomination_ended(scheduler, pod, scheduler->bound_was_nominated, now_us);
    queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_POD_PLACED, .node = proposal->node, .pod = pod},
               INT32_MAX, now_us);
    if (scheduler->volume_bindings_seen != scheduler->cluster->volumes.bindings)
        queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_VOLUME_BOUND, .node = proposal->node},
                   INT32_MAX, now_us);
    scheduler->volume_bindings_seen = scheduler->cluster->volumes.bindings;
    if (scheduler->batch)
        batch_note_change(scheduler->batch, false);
}

bool scheduler_settle_a_permit(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal, bool *proposed)
{
    FOR_EACH (assumed, scheduler->permits.waiting) {
        assumed->rejected |= assumed->awaited && assumed->deadline_us <= now_us;
        if (assumed->rejected || !assumed->awaited) {
            *proposed =
                scheduler_finish_binding(scheduler, leave_desk(scheduler, assumed->applicant), now_us, proposal);
            return true;
        }
    }
    return false;
}

const struct permit_desk *scheduler_desk(const struct scheduler *scheduler)
{
    return &scheduler->permits;
}

void permit_activate(struct permit_desk *desk, const struct pod *pod)
{
    queue_activate(desk->queue, applicant_of(pod));
}

int64_t permit_retry_us(const struct permit_desk *desk, const struct pod *pod)
{
    return queue_retry_us(desk->queue, applicant_of(pod));
}
