/* Keeps each namespace's account of its ResourceQuotas, and the pods that wait for them. internal/quotas.h has the
 * model. */
#include "world/internal/state.h"

/* One limit of one quota. */
struct account_line {
    const struct resource_quota *quota;
    const struct quota_limit *limit;
    int64_t used;
    int64_t min_held; /* No held pod needs less than this. */
};

struct namespace_account {
    struct account_line *lines;
    size_t line_count;
    struct queued_pod *first, *last; /* The held pods, oldest first. */
    struct timer retry;
};

#define FOR_EACH_LINE(line, account) \
    for (struct account_line *line = (account)->lines; line < (account)->lines + (account)->line_count; line++)

static struct namespace_account *account_of(const struct world *world, symbol namespace)
{
    return map_get(&world->quotas.by_namespace, (uintptr_t) namespace);
}

static struct namespace_account *open_account(struct world *world, symbol namespace)
{
    struct namespace_account *account = account_of(world, namespace);
    if (!account)
        map_put(&world->quotas.by_namespace, (uintptr_t) namespace,
                account = arena_new(&world->arena, struct namespace_account, 1));
    return account;
}

static void add_lines(struct world *world, struct namespace_account *account, const struct resource_quota *quota)
{
    struct account_line *lines =
        arena_new(&world->arena, struct account_line, account->line_count + quota->limits.count);
    for (size_t i = 0; i < account->line_count; i++)
        lines[i] = account->lines[i];
    FOR_EACH (limit, quota->limits)
        lines[account->line_count++] = (struct account_line){quota, limit, 0, INT64_MAX};
    account->lines = lines;
}

static void remove_lines(struct namespace_account *account, symbol quota_name)
{
    size_t kept = 0;
    FOR_EACH_LINE (line, account)
        if (line->quota->name != quota_name)
            account->lines[kept++] = *line;
    account->line_count = kept;
}

void quotas_init(struct world *world)
{
    FOR_EACH (quota, world->scenario->objects->tenancy.quotas)
        add_lines(world, open_account(world, quota->namespace), quota);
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
}

static void charge(struct namespace_account *account, struct pod_instance *instance)
{
    count(account, instance, 1);
    instance->quota_state = QUOTA_CHARGED;
}

void quotas_charge(struct world *world, struct pod_instance *instance)
{
    struct namespace_account *account = account_of(world, instance_pod(instance)->spec->namespace);
    if (account)
        charge(account, instance);
}

static bool exceeds(const struct account_line *line, int64_t amount)
{
    return amount && amount > line->limit->hard - line->used;
}

/* The API server's message for the first limit that the pod would exceed, or NULL. */
static const char *refusal_of(const struct namespace_account *account, const struct pod *pod)
{
    FOR_EACH_LINE (line, account)
        if (exceeds(line, charge_of(line, pod)))
            return line->limit->exceeded;
    return NULL;
}

/* A quota on CPU or memory refuses a pod that does not state that resource. Returns the message, or NULL. */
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
        line->min_held = MIN(line->min_held, charge_of(line, pod));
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

/* Puts the pod among the held ones, in the order of submission. */
static void enlist(struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued, *before = account->last;
    while (before && before->pod.submission > queued->pod.submission)
        before = before->previous;
    queued->previous = before;
    queued->next = before ? before->next : account->first;
    *(before ? &before->next : &account->first) = queued;
    *(queued->next ? &queued->next->previous : &account->last) = queued;
    instance->quota_state = QUOTA_HELD;
    note_size(account, &queued->pod);
}

static void warn_of_omission(struct world *world, const struct pod *pod, const char *omission)
{
    warnings_add_once(&world->warnings, omission,
                      "the API server would refuse the pod %s/%s and its like (%s); give them one, or add a LimitRange",
                      pod->spec->namespace, pod->name, omission);
}

bool quotas_hold(struct world *world, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    struct namespace_account *account = account_of(world, queued->pod.spec->namespace);
    bool was_admitted = instance->was_admitted;
    instance->was_admitted = false;
    if (!account)
        return false;
    const char *omission = was_admitted ? NULL : omission_of(account, &queued->pod);
    const char *refusal = was_admitted || omission ? omission : refusal_of(account, &queued->pod);
    if (!refusal) {
        charge(account, instance);
        return false;
    }
    queued_pod_hold(queued, refusal, world->cluster);
    queued->queue_state = QUEUE_STATE_GATED;
    if (omission)
        warn_of_omission(world, &queued->pod, omission);
    if (omission || world->gives_one_attempt)
        instance->quota_state = QUOTA_REFUSED;
    else
        enlist(account, instance);
    return true;
}

static void unlist(struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    *(queued->previous ? &queued->previous->next : &account->first) = queued->next;
    *(queued->next ? &queued->next->previous : &account->last) = queued->previous;
    instance->quota_state = QUOTA_NONE;
}

/* Whether some limit has too little left for every held pod. */
static bool is_full(const struct namespace_account *account)
{
    FOR_EACH_LINE (line, account)
        if (exceeds(line, line->min_held))
            return true;
    return false;
}

/* Admits the held pods that the quotas have room for, oldest first. */
static void on_retry(struct world *world, struct timer *timer)
{
    struct namespace_account *account = TIMER_OWNER(timer, struct namespace_account, retry);
    struct queued_pod *queued = account->first;
    for (struct queued_pod *next; queued && !is_full(account); queued = next) {
        struct pod_instance *instance = instance_of(&queued->pod);
        next = queued->next;
        if (refusal_of(account, &queued->pod))
            continue;
        unlist(account, instance);
        charge(account, instance);
        queued->queue_state = QUEUE_STATE_NONE;
        instance_offer(world, instance, NULL);
    }
    if (queued)
        return;
    FOR_EACH_LINE (line, account)
        line->min_held = INT64_MAX;
    for (queued = account->first; queued; queued = queued->next)
        note_size(account, &queued->pod);
}

/* The retry comes early in the instant, so that pods which have waited go before those that arrive in it. */
static void plan_retry(struct world *world, struct namespace_account *account)
{
    if (account->first && !timer_is_set(&account->retry))
        event_queue_set(&world->event_queue, &account->retry, world->now_us, EVENT_NODE_CHANGE, on_retry);
}

/* A pod that is kept out, or its quotas, have changed. Decides afresh whether the pod is refused, or is held until a
 * retry admits it. */
static void reconsider(struct world *world, struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    if (queued->has_one_attempt)
        return;
    const char *omission = omission_of(account, &queued->pod);
    const char *refusal = omission ? omission : refusal_of(account, &queued->pod);
    if (refusal) {
        queued_pod_hold(queued, refusal, world->cluster);
        wait_reasons_note_pod(world, instance);
    }
    if (omission) {
        warn_of_omission(world, &queued->pod, omission);
        if (instance->quota_state == QUOTA_HELD)
            unlist(account, instance);
        instance->quota_state = QUOTA_REFUSED;
    } else if (instance->quota_state == QUOTA_REFUSED) {
        enlist(account, instance);
    } else {
        note_size(account, &queued->pod);
    }
}

/* Whether the pod exists, as far as a quota is concerned. One that is stuck terminating on a dead node does not. */
static bool is_counted(const struct pod_instance *instance)
{
    return instance->conditions & CONDITION_EXISTS && !(instance->phase == PHASE_TERMINATING && instance->is_node_down);
}

/* An update is charged even if it takes the namespace over a limit. The API server would refuse such a resize. */
static void note_update(struct world *world, struct namespace_account *account, struct pod_instance *instance)
{
    if (instance->quota_state == QUOTA_CHARGED)
        count(account, instance, instance->update_sign);
    else if (instance->update_sign > 0)
        reconsider(world, account, instance);
    plan_retry(world, account);
}

void quotas_note(struct world *world, struct pod_instance *instance)
{
    if (world->is_finished || (is_counted(instance) && !instance->update_sign))
        return;
    struct namespace_account *account = account_of(world, instance_pod(instance)->spec->namespace);
    if (instance->update_sign) {
        note_update(world, account, instance);
        return;
    }
    if (instance->quota_state == QUOTA_HELD) {
        unlist(account, instance);
    } else if (instance->quota_state == QUOTA_CHARGED) {
        count(account, instance, -1);
        plan_retry(world, account);
    }
    instance->quota_state = QUOTA_NONE;
}

static bool is_counted_in(const struct pod_instance *instance, symbol namespace)
{
    return instance->phase >= PHASE_WAITING && is_counted(instance) &&
           instance_pod(instance)->spec->namespace == namespace;
}

void quotas_change(struct world *world, const struct resource_quota *quota, bool is_deleted)
{
    struct namespace_account *account = open_account(world, quota->namespace);
    remove_lines(account, quota->name);
    if (!is_deleted)
        add_lines(world, account, quota);
    FOR_EACH_LINE (line, account)
        *line = (struct account_line){line->quota, line->limit, 0, INT64_MAX};
    FOR_EACH (instance, world->instances)
        if (is_counted_in(*instance, quota->namespace) && !quotas_keep_out(*instance))
            charge(account, *instance);
    FOR_EACH (instance, world->instances)
        if (is_counted_in(*instance, quota->namespace) && quotas_keep_out(*instance))
            reconsider(world, account, *instance);
    plan_retry(world, account);
}
