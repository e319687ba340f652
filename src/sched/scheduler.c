#include "sched/scheduler.h"

#include "base/clock.h"
#include "sched/permit.h"
#include "sched/queue.h"

enum { MEMO_SIZE = 256 };

/* How a pod of this class failed, for as long as the cluster stays at this version. */
struct memo {
    uint64_t class, version;
    struct failure failure;
    bool walked;
    const char *wait_reason;
};

struct scheduler {
    const struct scheduler_config *config;
    struct cluster *cluster;
    VEC(struct pipeline *) pipelines; /* One for each profile. */
    struct queue *queue;
    size_t start_index;
    struct permit_desk permits;
    struct node *bound_was_nominated; /* Of the pod in the last PROPOSAL_BIND. */
    pod_array victims;
    struct memo memos[MEMO_SIZE];
    uint64_t newest_memo_version, volume_bindings_seen;
    attempt_watcher *watcher;
    void *watcher_context;
};

struct scheduler *scheduler_create(const struct scheduler_config *config, struct cluster *cluster,
                                   struct engine_options options)
{
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    scheduler->config = config;
    scheduler->cluster = cluster;
    scheduler->queue = queue_create(config, cluster);
    FOR_EACH (profile, config->profiles)
        vec_push(&scheduler->pipelines, pipeline_create(profile, cluster, options, &scheduler->permits));
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    FOR_EACH (pipeline, scheduler->pipelines)
        pipeline_destroy(*pipeline);
    queue_destroy(scheduler->queue);
    vec_free(&scheduler->pipelines);
    vec_free(&scheduler->permits.waiting);
    vec_free(&scheduler->victims);
    g_free(scheduler);
}

void scheduler_watch(struct scheduler *scheduler, attempt_watcher *watcher, void *context)
{
    scheduler->watcher = watcher;
    scheduler->watcher_context = context;
}

static struct pipeline *pipeline_for(const struct scheduler *scheduler, const struct pod *pod)
{
    const struct profile *profile =
        config_profile_for(scheduler->config, scheduler->cluster->catalog, pod->spec->scheduler_name);
    return profile ? scheduler->pipelines.items[profile - scheduler->config->profiles.items] : NULL;
}

struct explanation *scheduler_explain(struct scheduler *scheduler, const struct pod *pod, const struct node *nominated)
{
    struct pipeline *pipeline = pipeline_for(scheduler, pod);
    if (!pipeline)
        return explanation_create(
            pod, EXPLAINED_ERROR,
            FORMAT("no profile is called '%s', so the pod is never attempted", pod->spec->scheduler_name));
    return pipeline_explain(
        pipeline, (struct question){.pod = pod, .nominated = nominated, .start_index = scheduler->start_index});
}

static void report_attempt(struct scheduler *scheduler, const struct applicant *applicant, int64_t now_us)
{
    if (applicant->watched)
        scheduler->watcher(scheduler->watcher_context, &applicant->pod,
                           scheduler_explain(scheduler, &applicant->pod, applicant->nominated), now_us);
}

/* A nominee's GPU share goes to whichever card is tightest, so even a new pod can move it out of another's way. */
static void note_card_shuffle(struct scheduler *scheduler, const struct node *node)
{
    if (node->nominees.count && node->usage.cards)
        queue_note_room(scheduler->queue, node, INT32_MAX);
}

/* Returns the node that the pod was nominated to, if that is now another or none. */
static struct node *set_nomination(struct scheduler *scheduler, struct applicant *applicant, struct node *node)
{
    struct node *old = applicant->nominated;
    if (old == node)
        return NULL;
    queue_note_nomination(scheduler->queue, applicant);
    applicant->nominated = node;
    if (old) {
        cluster_remove_nominee(scheduler->cluster, old, &applicant->pod);
        queue_note_room(scheduler->queue, old, applicant->pod.priority);
    }
    if (node) {
        cluster_add_nominee(scheduler->cluster, node, &applicant->pod);
        note_card_shuffle(scheduler, node);
    }
    return old;
}

static void announce_nomination_ended(struct scheduler *scheduler, const struct pod *pod, const struct node *node,
                                      int64_t now_us)
{
    if (node)
        queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_POD_GONE, .node = node, .pod = pod},
                   pod->priority, now_us);
}

static void clear_nomination(struct scheduler *scheduler, struct applicant *applicant, int64_t now_us)
{
    announce_nomination_ended(scheduler, &applicant->pod, set_nomination(scheduler, applicant, NULL), now_us);
}

void scheduler_submit(struct scheduler *scheduler, struct applicant *applicant, struct node *nominated, int64_t now_us)
{
    applicant->pipeline = pipeline_for(scheduler, &applicant->pod);
    if (!applicant->pipeline || !pipeline_admits(applicant->pipeline, &applicant->pod)) {
        applicant->standing = STANDING_HELD;
        applicant->wait_reason = applicant->pipeline ? "scheduling gates" : "no profile has the pod's schedulerName";
        report_attempt(scheduler, applicant, now_us);
        return;
    }
    set_nomination(scheduler, applicant, nominated);
    queue_add(scheduler->queue, applicant, now_us);
}

void scheduler_notify(struct scheduler *scheduler, const struct cluster_event *event, int64_t now_us)
{
    queue_note_room(scheduler->queue, event->node, INT32_MAX);
    queue_wake(scheduler->queue, event, INT32_MAX, now_us);
}

/* The pod's own leaving does not wake it, so it is parked only after the others have heard. */
static void unassume(struct scheduler *scheduler, const struct assumed_pod *assumed, bool requeue, int64_t now_us)
{
    struct applicant *applicant = assumed->applicant;
    pipeline_unreserve(applicant->pipeline, &applicant->pod, assumed->node);
    cluster_remove_pod(scheduler->cluster, assumed->node, &applicant->pod);
    applicant->standing = STANDING_OUTSIDE;
    scheduler_notify(scheduler,
                     &(struct cluster_event){.kind = EVENT_POD_GONE, .node = assumed->node, .pod = &applicant->pod},
                     now_us);
    announce_nomination_ended(scheduler, &applicant->pod, assumed->was_nominated, now_us);
    if (!requeue)
        return;
    applicant->was_assumed = true;
    applicant->wait_reason = applicant->wait_reason ? applicant->wait_reason : "rejected after a node was reserved";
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

static void turn_away(struct scheduler *scheduler, const struct applicant *applicant, bool requeue, int64_t now_us)
{
    struct assumed_pod assumed = leave_desk(scheduler, applicant);
    unassume(scheduler, &assumed, requeue, now_us);
}

void scheduler_withdraw(struct scheduler *scheduler, struct applicant *applicant, int64_t now_us)
{
    if (applicant->standing == STANDING_PERMIT)
        turn_away(scheduler, applicant, false, now_us);
    queue_remove(scheduler->queue, applicant);
    clear_nomination(scheduler, applicant, now_us);
}

void scheduler_vacate(struct scheduler *scheduler, const struct node *node, int64_t now_us)
{
    for (size_t i = scheduler->permits.waiting.count; i--;)
        if (scheduler->permits.waiting.items[i].node == node)
            turn_away(scheduler, scheduler->permits.waiting.items[i].applicant, true, now_us);
}

/* Returns whether there is a proposal. */
static bool finish_binding(struct scheduler *scheduler, struct assumed_pod assumed, int64_t now_us,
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
    pipeline_post_bind(proposal->applicant->pipeline, pod, proposal->node);
    announce_nomination_ended(scheduler, pod, scheduler->bound_was_nominated, now_us);
    queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_POD_PLACED, .node = proposal->node, .pod = pod},
               INT32_MAX, now_us);
    if (scheduler->volume_bindings_seen != scheduler->cluster->volumes.bindings)
        queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_VOLUME_BOUND, .node = proposal->node},
                   INT32_MAX, now_us);
    scheduler->volume_bindings_seen = scheduler->cluster->volumes.bindings;
}

static bool assume(struct scheduler *scheduler, struct applicant *applicant, struct node *node, int64_t now_us,
                   struct proposal *proposal)
{
    struct assumed_pod assumed = {
        .applicant = applicant, .node = node, .was_nominated = set_nomination(scheduler, applicant, NULL)};
    applicant->pod.start_s = now_us / SECOND_US;
    cluster_add_pod(scheduler->cluster, node, &applicant->pod,
                    usage_pick_cards(&node->usage, applicant->pod.demand.gpu_milli));
    note_card_shuffle(scheduler, node);
    int64_t timeout_us = 0;
    enum permit permit = pipeline_reserve(applicant->pipeline, node, &assumed.awaited, &timeout_us);
    assumed.rejected = permit == PERMIT_REJECT;
    if (permit != PERMIT_WAIT)
        return finish_binding(scheduler, assumed, now_us, proposal);
    applicant->standing = STANDING_PERMIT;
    assumed.deadline_us = time_after(now_us, timeout_us);
    vec_push(&scheduler->permits.waiting, assumed);
    return false;
}

static void preempt(struct scheduler *scheduler, struct applicant *applicant, const struct decision *decision,
                    int64_t now_us, struct proposal *proposal)
{
    struct node *node = decision->node, *old = set_nomination(scheduler, applicant, node);
    queue_fail(scheduler->queue, applicant, decision->failure, now_us);
    announce_nomination_ended(scheduler, &applicant->pod, old, now_us);
    for (size_t i = node->nominees.count; i--;)
        if (node->nominees.items[i]->priority < applicant->pod.priority)
            clear_nomination(scheduler, applicant_of(node->nominees.items[i]), now_us);
    scheduler->victims.count = 0;
    FOR_EACH (victim, decision->victims) {
        if (applicant_of(*victim)->standing == STANDING_PERMIT)
            turn_away(scheduler, applicant_of(*victim), true, now_us);
        else
            vec_push(&scheduler->victims, *victim);
    }
    *proposal = (struct proposal){PROPOSAL_PREEMPT, applicant, node, &scheduler->victims};
}

static void advance_start(struct scheduler *scheduler, size_t examined)
{
    scheduler->start_index = (scheduler->start_index + examined) % scheduler->cluster->order.count;
}

static bool fail_from_memo(struct scheduler *scheduler, struct applicant *applicant, int64_t now_us)
{
    if (scheduler->newest_memo_version != scheduler->cluster->version || applicant->nominated)
        return false;
    uint64_t class = pod_class(&applicant->pod);
    const struct memo *memo = &scheduler->memos[class % MEMO_SIZE];
    if (memo->class != class || memo->version != scheduler->cluster->version ||
        !(applicant->wait_reason || memo->wait_reason))
        return false;
    applicant->wait_reason = applicant->wait_reason ? applicant->wait_reason : memo->wait_reason;
    if (memo->walked)
        advance_start(scheduler, 0);
    queue_fail(scheduler->queue, applicant, memo->failure, now_us);
    return true;
}

/* Returns whether there is a proposal. */
static bool attempt(struct scheduler *scheduler, struct applicant *applicant, int64_t now_us, struct proposal *proposal)
{
    report_attempt(scheduler, applicant, now_us);
    applicant->was_assumed = false;
    if (fail_from_memo(scheduler, applicant, now_us))
        return false;
    struct question question = {.pod = &applicant->pod,
                                .nominated = applicant->nominated,
                                .start_index = scheduler->start_index,
                                .skips_post_filter = applicant->has_one_attempt};
    const struct decision *decision = pipeline_decide(applicant->pipeline, &question);
    if (decision->walked)
        advance_start(scheduler, decision->examined);
    if (decision->kind == DECISION_NODE)
        return assume(scheduler, applicant, decision->node, now_us, proposal);
    const char *new_reason = NULL;
    if (!applicant->wait_reason)
        applicant->wait_reason = new_reason = pipeline_wait_reason(applicant->pipeline);
    if (applicant->has_one_attempt) {
        applicant->standing = STANDING_HELD;
        return false;
    }
    if (decision->kind == DECISION_PREEMPT) {
        preempt(scheduler, applicant, decision, now_us, proposal);
        return true;
    }
    if (decision->repeatable) {
        uint64_t class = pod_class(&applicant->pod);
        scheduler->newest_memo_version = scheduler->cluster->version;
        scheduler->memos[class % MEMO_SIZE] =
            (struct memo){class, scheduler->cluster->version, decision->failure, decision->walked, new_reason};
    }
    queue_fail(scheduler->queue, applicant, decision->failure, now_us);
    if (decision->clears_nomination)
        clear_nomination(scheduler, applicant, now_us);
    return false;
}

/* Acts on the first pod at the desk whose wait is over. Returns whether there was one. */
static bool settle_a_permit(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal, bool *proposed)
{
    FOR_EACH (assumed, scheduler->permits.waiting) {
        assumed->rejected |= assumed->awaited && assumed->deadline_us <= now_us;
        if (assumed->rejected || !assumed->awaited) {
            *proposed = finish_binding(scheduler, leave_desk(scheduler, assumed->applicant), now_us, proposal);
            return true;
        }
    }
    return false;
}

bool scheduler_propose(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal)
{
    bool proposed = false;
    while (!proposed) {
        if (settle_a_permit(scheduler, now_us, proposal, &proposed))
            continue;
        bool skipped_some = false;
        struct applicant *applicant = queue_pop(scheduler->queue, now_us, &skipped_some);
        if (skipped_some)
            advance_start(scheduler, 0);
        if (!applicant)
            break;
        proposed = attempt(scheduler, applicant, now_us, proposal);
    }
    return proposed;
}

int64_t scheduler_next_timer_us(const struct scheduler *scheduler, bool unsettled)
{
    int64_t next_us = queue_next_timer_us(scheduler->queue, unsettled && !scheduler->permits.waiting.count);
    FOR_EACH (assumed, scheduler->permits.waiting)
        next_us = MIN(next_us, assumed->deadline_us);
    return next_us;
}

void scheduler_run_timers(struct scheduler *scheduler, int64_t now_us)
{
    queue_run_timers(scheduler->queue, now_us);
}
