/* Charges pods to their namespaces' quotas, and keeps the pods and controllers that wait for room. internal/quotas.h
 * has the model. */
#include "world/internal/state.h"

/* The quota controller counts everything again this often. */
#define RESYNC_PERIOD_US (5 * MINUTE_US)

static struct namespace_account *account_of_pod(const struct world *world, const struct pod_instance *instance)
{
    return account_of(world, instance_pod(instance)->spec->namespace);
}

static void count(const struct world *world, struct namespace_account *account, struct pod_instance *instance, int sign)
{
    FOR_EACH (line, account->lines)
        line->used += sign * line_pod_usage(world, line, instance_pod(instance));
}

void quotas_charge(struct world *world, struct pod_instance *instance)
{
    struct namespace_account *account = account_of_pod(world, instance);
    if (!account)
        return;
    count(world, account, instance, 1);
    instance->quota_state = QUOTA_CHARGED;
    FOR_EACH (line, account->lines)
        if (line->awaited && (instance->was_admitted || instance->was_found_placed))
            line->awaited = MAX(line->awaited - line_pod_usage(world, line, instance_pod(instance)), 0);
}

static void note_size(const struct world *world, struct namespace_account *account, const struct pod *pod)
{
    FOR_EACH (line, account->lines)
        line->min_held = MIN(line->min_held, line_pod_usage(world, line, pod));
}

/* Puts the pod among the held ones, in the order of submission. */
static void enlist(const struct world *world, struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued, *before = account->last;
    while (before && before->pod.submission > queued->pod.submission)
        before = before->previous;
    queued->previous = before;
    queued->next = before ? before->next : account->first;
    *(before ? &before->next : &account->first) = queued;
    *(queued->next ? &queued->next->previous : &account->last) = queued;
    instance->quota_state = QUOTA_HELD;
    note_size(world, account, &queued->pod);
}

static void unlist(struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    *(queued->previous ? &queued->previous->next : &account->first) = queued->next;
    *(queued->next ? &queued->next->previous : &account->last) = queued->previous;
    instance->quota_state = QUOTA_NONE;
}

static void warn_of_lasting_refusal(struct world *world, const struct pod *pod, const char *reason)
{
    warnings_add_once(&world->warnings, reason, "the API server would refuse the pod %s/%s and its like: %s",
                      pod->spec->namespace, pod->name, reason);
}

const char *quotas_check(const struct world *world, const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    if (instance->was_admitted || (!world->quotas.accounts.count && !pod->spec->refusal))
        return NULL;
    const char *reason = admission_lasting_refusal(world, pod, false);
    return reason ? reason : admission_excess(world, pod, false);
}

void quotas_hold(struct world *world, struct pod_instance *instance, const char *reason)
{
    struct queued_pod *queued = &instance->queued;
    struct namespace_account *account = account_open(world, queued->pod.spec->namespace);
    bool is_lasting = admission_lasting_refusal(world, &queued->pod, false);
    queued_pod_hold(queued, reason, world->cluster);
    queued->queue_state = QUEUE_STATE_GATED;
    if (is_lasting)
        warn_of_lasting_refusal(world, &queued->pod, reason);
    if (is_lasting || world->gives_one_attempt)
        instance->quota_state = QUOTA_REFUSED;
    else
        enlist(world, account, instance);
    if (queued->is_explain_target)
        world->target.listener(world->target.context, &queued->pod, world_explain_pod(world, instance), world->now_us);
}

/* Whether some limit has too little left for every held pod. */
static bool is_full(const struct namespace_account *account)
{
    FOR_EACH (line, account->lines)
        if (line_is_exceeded(line, line->min_held))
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
        if (admission_excess(world, &queued->pod, false))
            continue;
        unlist(account, instance);
        quotas_charge(world, instance);
        queued->queue_state = QUEUE_STATE_NONE;
        instance_offer(world, instance, NULL);
    }
    if (queued)
        return;
    FOR_EACH (line, account->lines)
        line->min_held = INT64_MAX;
    for (queued = account->first; queued; queued = queued->next)
        note_size(world, account, &queued->pod);
}

void world_await_quota(struct world *world, symbol namespace, struct quota_waiter *waiter)
{
    struct namespace_account *account = account_of(world, namespace);
    if (!account || waiter->is_waiting)
        return;
    waiter->is_waiting = true;
    waiter->next = NULL;
    *(account->first_waiter ? &account->last_waiter->next : &account->first_waiter) = waiter;
    account->last_waiter = waiter;
}

/* The quotas may have gained room. The retry comes early in the instant, so that pods which have waited go before
 * those that arrive in it. */
static void plan_retry(struct world *world, struct namespace_account *account)
{
    if (account->first && !timer_is_set(&account->retry))
        event_queue_set(&world->event_queue, &account->retry, world->now_us, EVENT_NODE_CHANGE, on_retry);
    for (struct quota_waiter *waiter = account->first_waiter; waiter; waiter = waiter->next) {
        waiter->is_waiting = false;
        event_queue_set(&world->event_queue, &waiter->timer, world->now_us, EVENT_NODE_CHANGE, waiter->fire);
    }
    account->first_waiter = NULL;
}

void world_count_objects(struct world *world, struct quota_object object, int64_t change)
{
    struct namespace_account *account = account_of(world, object.namespace);
    account_count_objects(world, account, object, change);
    if (account && change < 0)
        plan_retry(world, account);
}

/* A pod that is kept out, or its quotas, have changed. Decides afresh whether the pod is refused, or is held until a
 * retry admits it. */
static void reconsider(struct world *world, struct namespace_account *account, struct pod_instance *instance)
{
    struct queued_pod *queued = &instance->queued;
    if (queued->has_one_attempt)
        return;
    const char *lasting = admission_lasting_refusal(world, &queued->pod, false);
    const char *reason = lasting ? lasting : admission_excess(world, &queued->pod, false);
    if (reason) {
        queued_pod_hold(queued, reason, world->cluster);
        wait_reasons_note_pod(world, instance);
    }
    if (lasting) {
        warn_of_lasting_refusal(world, &queued->pod, lasting);
        if (instance->quota_state == QUOTA_HELD)
            unlist(account, instance);
        instance->quota_state = QUOTA_REFUSED;
    } else if (instance->quota_state == QUOTA_REFUSED) {
        enlist(world, account, instance);
    } else {
        note_size(world, account, &queued->pod);
    }
}

static void release(struct world *world, struct namespace_account *account, struct pod_instance *instance)
{
    if (instance->quota_state == QUOTA_HELD) {
        unlist(account, instance);
    } else if (instance->quota_state == QUOTA_CHARGED) {
        count(world, account, instance, -1);
        plan_retry(world, account);
    }
    instance->quota_state = QUOTA_NONE;
}

static bool is_stuck_terminating(const struct pod_instance *instance)
{
    return instance->phase == PHASE_TERMINATING && instance->is_node_down;
}

static void on_resync(struct world *world, struct timer *timer);

static void plan_resync(struct world *world, struct namespace_account *account)
{
    if (account->lines.count && !timer_is_set(&account->resync))
        event_queue_set(&world->event_queue, &account->resync,
                        (world->now_us / RESYNC_PERIOD_US + 1) * RESYNC_PERIOD_US, EVENT_NODE_CHANGE, on_resync);
}

/* A pod that cannot terminate, because its node is down, stops counting one grace period after its deletionTimestamp.
 * That is itself one grace period after the deletion began. Only a resync notices it. */
static void on_resync(struct world *world, struct timer *timer)
{
    struct namespace_account *account = TIMER_OWNER(timer, struct namespace_account, resync);
    FOR_EACH (item, world->instances) {
        struct pod_instance *instance = *item;
        if (instance->quota_state != QUOTA_CHARGED || !is_stuck_terminating(instance) ||
            instance_pod(instance)->spec->namespace != account->namespace)
            continue;
        if ((world->now_us - instance->ended_us) / 2 > instance_pod(instance)->spec->grace_us)
            release(world, account, instance);
        else
            plan_resync(world, account);
    }
}

void quotas_note(struct world *world, struct pod_instance *instance)
{
    bool exists = instance->conditions & CONDITION_EXISTS;
    if (world->is_finished || (exists && !instance->update_sign && !is_stuck_terminating(instance)))
        return;
    struct namespace_account *account = account_of_pod(world, instance);
    if (instance->update_sign) {
        if (instance->quota_state == QUOTA_CHARGED)
            count(world, account, instance, instance->update_sign);
        else if (instance->update_sign > 0)
            reconsider(world, account, instance);
        plan_retry(world, account);
    } else if (exists) {
        plan_resync(world, account);
    } else {
        release(world, account, instance);
    }
}

static bool exists_in(const struct pod_instance *instance, symbol namespace)
{
    return instance->phase >= PHASE_WAITING && instance->conditions & CONDITION_EXISTS &&
           instance_pod(instance)->spec->namespace == namespace;
}

static void reconsider_all(struct world *world, struct namespace_account *account)
{
    FOR_EACH (instance, world->instances)
        if (exists_in(*instance, account->namespace) && instance_is_kept_out(*instance))
            reconsider(world, account, *instance);
    plan_retry(world, account);
}

void quotas_change_bounds(struct world *world, const limit_bounds *bounds)
{
    accounts_set_bounds(world, bounds);
    FOR_EACH (account, world->quotas.accounts)
        reconsider_all(world, *account);
}

void quotas_change(struct world *world, const struct resource_quota *quota, bool is_deleted)
{
    struct namespace_account *account = account_open(world, quota->namespace);
    FOR_EACH (instance, world->instances) {
        if (!exists_in(*instance, quota->namespace))
            continue;
        if (is_stuck_terminating(*instance))
            release(world, account, *instance);
        else if (!(*instance)->quota_state)
            quotas_charge(world, *instance);
    }
    account_change_quota(world, account, quota, is_deleted);
    reconsider_all(world, account);
}
