#include "world/internal/state.h"

/* One limit of one quota. */
struct account_line {
    const struct resource_quota *quota;
    const struct quota_limit *limit;
    int64_t used;
    int64_t least_held; /* No pod that is kept waiting needs less. */
};

struct namespace_account {
    struct account_line *lines;
    size_t line_count;
    struct queued_pod *first, *last; /* Kept waiting, oldest first. */
    struct timer review;
};

#define FOR_EACH_LINE(line, account) \
    for (struct account_line *line = (account)->lines; line < (account)->lines + (account)->line_count; line++)

static struct namespace_account *account_of(const struct world *world, symbol namespace)
{
    return map_get(&world->quotas.by_namespace, (uintptr_t) namespace);
}

void quotas_init(struct world *world)
{
    FOR_EACH (quota, world->scenario->objects->tenancy.quotas) {
        struct namespace_account *account = account_of(world, quota->namespace);
        if (!account)
            map_put(&world->quotas.by_namespace, (uintptr_t)quota->namespace,
                    account = arena_new(&world->arena, struct namespace_account, 1));
        struct account_line *lines =
            arena_new(&world->arena, struct account_line, account->line_count + quota->limits.count);
        for (size_t i = 0; i < account->line_count; i++)
            lines[i] = account->lines[i];
        FOR_EACH (limit, quota->limits)
            lines[account->line_count++] = (struct account_line){quota, limit, 0, INT64_MAX};
        account->lines = lines;
    }
}

static bool covers(const struct resource_quota *quota, const struct pod *pod)
{
    FOR_EACH (requirement, quota->priority_classes)
        if (!requirement_holds(requirement, *pod->spec->priority_class ? pod->spec->priority_class : NULL))
            return false;
    return quota->scope == SCOPE_ALL ||
           (quota->scope == SCOPE_BEST_EFFORT) == (pod_requests_qos(&pod->requests) == QOS_BEST_EFFORT);
}

static int64_t charge_of(const struct account_line *line, const struct pod *pod)
{
    if (!covers(line->quota, pod))
        return 0;
    struct request request = pod_request(pod, line->limit->resource);
    return line->limit->resource == RESOURCE_PODS ? 1 : line->limit->is_of_limits ? request.limit : request.amount;
}

static void count(struct namespace_account *account, struct pod_instance *instance, int sign)
{
    FOR_EACH_LINE (line, account)
        line->used += sign * charge_of(line, instance_pod(instance));
    instance->quota_state = sign > 0 ? QUOTA_CHARGED : QUOTA_NONE;
}

void quotas_charge(struct world *world, struct pod_instance *instance)
{
    struct namespace_account *account = account_of(world, instance_pod(instance)->spec->namespace);
    if (account)
        count(account, instance, 1);
}

static bool exceeds(const struct account_line *line, int64_t charge)
{
    return charge && charge > line->limit->hard - line->used;
}

/* NULL if the pod is within every limit. */
static const char *refusal_of(const struct namespace_account *account, const struct pod *pod)
{
    FOR_EACH_LINE (line, account)
        if (exceeds(line, charge_of(line, pod)))
            return line->limit->exceeded;
    return NULL;
}

/* A quota on CPU or memory refuses a pod that leaves it open. */
static const char *omission_of(const struct namespace_account *account, const struct pod *pod)
{
    FOR_EACH_LINE (line, account)
        if (line->limit->unspecified && covers(line->quota, pod) && !charge_of(line, pod) &&
            (line->limit->is_of_limits || pod_request(pod, line->limit->resource).scored))
            return line->limit->unspecified;
    return NULL;
}

static void note_size(struct namespace_account *account, const struct pod *pod)
{
    FOR_EACH_LINE (line, account)
        line->least_held = MIN(line->least_held, charge_of(line, pod));
}

bool world_quotas_could_admit(const struct world *world, const struct pod *pod)
{
    const struct namespace_account *account = account_of(world, pod->spec->namespace);
    if (!account)
        return true;
    FOR_EACH_LINE (line, account)
        if (charge_of(line, pod) > line->limit->hard)
            return false;
    return !omission_of(account, pod);
}

bool quotas_hold(struct world *world, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    struct namespace_account *account = account_of(world, queued->pod.spec->namespace);
    if (!account)
        return false;
    const char *omission = instance->was_admitted ? NULL : omission_of(account, &queued->pod);
    const char *refusal = instance->was_admitted || omission ? omission : refusal_of(account, &queued->pod);
    instance->was_admitted = false;
    if (!refusal) {
        count(account, instance, 1);
        return false;
    }
    queued_pod_hold(queued, refusal, world->cluster);
    queued->queue_state = QUEUE_STATE_GATED;
    if (omission)
        warnings_add_once(
            &world->warnings, omission,
            "the API server would refuse the pod %s/%s and its like (%s); give them one, or add a LimitRange",
            queued->pod.spec->namespace, queued->pod.name, omission);
    if (omission || world->gives_one_attempt)
        return true;
    instance->quota_state = QUOTA_HELD;
    queued->previous = account->last;
    *(account->last ? &account->last->next : &account->first) = queued;
    account->last = queued;
    note_size(account, &queued->pod);
    return true;
}

static void unlist(struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    *(queued->previous ? &queued->previous->next : &account->first) = queued->next;
    *(queued->next ? &queued->next->previous : &account->last) = queued->previous;
    instance->quota_state = QUOTA_NONE;
}

static bool is_full(const struct namespace_account *account)
{
    FOR_EACH_LINE (line, account)
        if (exceeds(line, line->least_held))
            return true;
    return false;
}

static void on_review(struct world *world, struct timer *timer)
{
    struct namespace_account *account = TIMER_OWNER(timer, struct namespace_account, review);
    struct queued_pod *queued = account->first;
    for (struct queued_pod *next; queued && !is_full(account); queued = next) {
        struct pod_instance *instance = instance_of(&queued->pod);
        next = queued->next;
        if (refusal_of(account, &queued->pod))
            continue;
        unlist(account, instance);
        count(account, instance, 1);
        queued->queue_state = QUEUE_STATE_NONE;
        instance_offer(world, instance, NULL);
    }
    if (queued)
        return;
    FOR_EACH_LINE (line, account)
        line->least_held = INT64_MAX;
    for (queued = account->first; queued; queued = queued->next)
        note_size(account, &queued->pod);
}

/* A pod that is stuck terminating on a dead node no longer counts. */
void quotas_note(struct world *world, struct pod_instance *instance)
{
    if (world->is_finished ||
        (instance->conditions & CONDITION_EXISTS && !(instance->phase == PHASE_TERMINATING && instance->is_halted)))
        return;
    struct namespace_account *account = account_of(world, instance_pod(instance)->spec->namespace);
    if (instance->quota_state == QUOTA_HELD) {
        unlist(account, instance);
        return;
    }
    count(account, instance, -1);
    /* Pods that have waited go before those that arrive in this instant. */
    if (account->first && !timer_is_set(&account->review))
        event_queue_set(&world->event_queue, &account->review, world->now_us, EVENT_NODE_CHANGE, on_review);
}
