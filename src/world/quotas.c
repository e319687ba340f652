#include "world/state.h"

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
    struct applicant *first, *last; /* Kept waiting, oldest first. */
    struct alarm review;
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
           (quota->scope == SCOPE_BEST_EFFORT) == (demand_qos(&pod->demand) == QOS_BEST_EFFORT);
}

static int64_t charge_of(const struct account_line *line, const struct pod *pod)
{
    if (!covers(line->quota, pod))
        return 0;
    struct request request = pod_request(pod, line->limit->resource);
    return line->limit->resource == RESOURCE_PODS ? 1 : line->limit->is_of_limits ? request.limit : request.amount;
}

static void count(struct namespace_account *account, struct life *life, int sign)
{
    FOR_EACH_LINE (line, account)
        line->used += sign * charge_of(line, life_pod(life));
    life->quota_standing = sign > 0 ? QUOTA_CHARGED : QUOTA_NONE;
}

void quotas_charge(struct world *world, struct life *life)
{
    struct namespace_account *account = account_of(world, life_pod(life)->spec->namespace);
    if (account)
        count(account, life, 1);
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

bool quotas_could_admit(const struct world *world, const struct pod *pod)
{
    const struct namespace_account *account = account_of(world, pod->spec->namespace);
    if (!account)
        return true;
    FOR_EACH_LINE (line, account)
        if (charge_of(line, pod) > line->limit->hard)
            return false;
    return !omission_of(account, pod);
}

bool quotas_hold(struct world *world, struct life *life)
{
    struct applicant *applicant = &life->applicant;
    struct namespace_account *account = account_of(world, applicant->pod.spec->namespace);
    if (!account)
        return false;
    const char *omission = life->was_admitted ? NULL : omission_of(account, &applicant->pod);
    const char *refusal = life->was_admitted || omission ? omission : refusal_of(account, &applicant->pod);
    life->was_admitted = false;
    if (!refusal) {
        count(account, life, 1);
        return false;
    }
    applicant_hold(applicant, refusal, world->cluster);
    applicant->standing = STANDING_HELD;
    if (omission)
        notices_add_once(
            &world->notices, omission,
            "the API server would refuse the pod %s/%s and its like (%s); give them one, or add a LimitRange",
            applicant->pod.spec->namespace, applicant->pod.name, omission);
    if (omission || world->gives_one_attempt)
        return true;
    life->quota_standing = QUOTA_HELD;
    applicant->previous = account->last;
    *(account->last ? &account->last->next : &account->first) = applicant;
    account->last = applicant;
    note_size(account, &applicant->pod);
    return true;
}

static void unlist(struct namespace_account *account, struct life *life)
{
    struct applicant *applicant = &life->applicant;
    *(applicant->previous ? &applicant->previous->next : &account->first) = applicant->next;
    *(applicant->next ? &applicant->next->previous : &account->last) = applicant->previous;
    life->quota_standing = QUOTA_NONE;
}

static bool is_full(const struct namespace_account *account)
{
    FOR_EACH_LINE (line, account)
        if (exceeds(line, line->least_held))
            return true;
    return false;
}

static void on_review(struct world *world, struct alarm *alarm)
{
    struct namespace_account *account = ALARM_OWNER(alarm, struct namespace_account, review);
    struct applicant *applicant = account->first;
    for (struct applicant *next; applicant && !is_full(account); applicant = next) {
        struct life *life = life_of(&applicant->pod);
        next = applicant->next;
        if (refusal_of(account, &applicant->pod))
            continue;
        unlist(account, life);
        count(account, life, 1);
        applicant->standing = STANDING_OUTSIDE;
        life_offer(world, life, NULL);
    }
    if (applicant)
        return;
    FOR_EACH_LINE (line, account)
        line->least_held = INT64_MAX;
    for (applicant = account->first; applicant; applicant = applicant->next)
        note_size(account, &applicant->pod);
}

/* A pod that is stuck terminating on a dead node no longer counts. */
void quotas_note(struct world *world, struct life *life)
{
    if (world->is_closed || (life->vitals & VITAL_EXISTS && !(life->phase == PHASE_TERMINATING && life->is_halted)))
        return;
    struct namespace_account *account = account_of(world, life_pod(life)->spec->namespace);
    if (life->quota_standing == QUOTA_HELD) {
        unlist(account, life);
        return;
    }
    count(account, life, -1);
    /* Pods that have waited go before those that arrive in this instant. */
    if (account->first && !alarm_is_set(&account->review))
        agenda_set(&world->agenda, &account->review, world->now_us, EVENT_NODE_CHANGE, on_review);
}
