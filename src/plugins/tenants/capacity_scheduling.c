/* CapacityScheduling. Mirrors pkg/capacityscheduling/capacity_scheduling.go of kubernetes-sigs/scheduler-plugins. A
 * namespace may borrow what others leave unused of their ElasticQuota's min, and its pods are preempted when they want
 * it back. */
#include "plugins/preemption/preemptor.h"
#include "plugins/registry.h"

typedef int64_t amounts[RESOURCE_LIMIT];

struct tenant {
    const struct elastic_quota *quota;
    amounts used;
};

struct state {
    struct preemptor preemptor;
    struct victim_rules rules;
    struct map tenants;            /* By namespace. */
    const struct objects *objects; /* Where the tenants' quotas come from. */
    int resources;
    amounts all_used, all_min;

    /* These describe the pod that is being attempted. `alone` is its requests. `within_quota` adds the nominated pods
     * of its own quota that it must yield to, and `overall` also adds those of other quotas that are not over their
     * min. */
    const struct pod *pod;
    const struct tenant *own;
    amounts alone, within_quota, overall;
    bool goes_over_min;
    VEC(struct change) what_if_changes; /* What a what-if has done to the accounts. */
};

static struct tenant *tenant_of(const struct state *state, const struct pod *pod)
{
    return map_get(&state->tenants, (uintptr_t)pod->spec->namespace);
}

static void count_pod(void *context, const struct pod *pod, const struct node *node, int sign)
{
    struct state *state = context;
    struct tenant *tenant = tenant_of(state, pod);
    if (tenant) {
        pod_add_requests(pod, tenant->used, sign);
        pod_add_requests(pod, state->all_used, sign);
    }
}

/* Opens the accounts afresh if the cluster's ElasticQuotas may have changed. */
static void follow_quotas(struct state *state, struct cluster *cluster)
{
    if (state->objects == cluster->objects)
        return;
    state->objects = cluster->objects;
    map_free(&state->tenants);
    memset(state->all_used, 0, sizeof state->all_used);
    memset(state->all_min, 0, sizeof state->all_min);
    FOR_EACH (quota, cluster->objects->tenancy.elastic_quotas) {
        map_put(&state->tenants, (uintptr_t)quota->namespace,
                arena_copy(&cluster->arena, &(struct tenant){quota}, sizeof(struct tenant)));
        for (int resource = 0; resource < state->resources; resource++)
            state->all_min[resource] = saturating_add(state->all_min[resource], quota->min[resource]);
    }
    FOR_EACH (node, cluster->nodes)
        FOR_EACH (placed, (*node)->pods)
            count_pod(state, placed->pod, *node, 1);
}

/* Whether `used` plus `more` is above `bound` in any resource. An extended resource counts only if `more` has some of
 * it. */
static bool exceeds(const struct state *state, const int64_t *more, const int64_t *used, const int64_t *bound)
{
    for (int resource = RESOURCE_CPU; resource < state->resources; resource++)
        if ((resource <= RESOURCE_EPHEMERAL_STORAGE || more[resource]) &&
            more[resource] + used[resource] > bound[resource])
            return true;
    return false;
}

static bool is_over_min(const struct state *state, const struct tenant *tenant)
{
    return exceeds(state, tenant->used, (amounts){0}, tenant->quota->min);
}

static void count_nominees(struct state *state, const struct cluster *cluster)
{
    for (size_t block = 0; block < cluster->columns.blocks; block++) {
        FOR_EACH_BIT (offset, cluster->columns.has_nominees[block]) {
            FOR_EACH (nominee, cluster->order.items[block * WORD_BITS + offset]->nominees) {
                const struct tenant *tenant = *nominee == state->pod ? NULL : tenant_of(state, *nominee);
                bool comes_first = tenant == state->own && (*nominee)->priority >= state->pod->priority;
                if (comes_first)
                    pod_add_requests(*nominee, state->within_quota, 1);
                if (comes_first || (tenant && tenant != state->own && !is_over_min(state, tenant)))
                    pod_add_requests(*nominee, state->overall, 1);
            }
        }
    }
}

static void compute_requests(struct state *state, const struct cycle *cycle)
{
    state->pod = cycle->pod;
    if (!(state->own = tenant_of(state, cycle->pod)))
        return;
    int64_t *const all[] = {state->alone, state->within_quota, state->overall};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        pod_add_requests(cycle->pod, memset(all[i], 0, sizeof(amounts)), 1);
    count_nominees(state, cycle->cluster);
    state->goes_over_min = exceeds(state, state->within_quota, state->own->used, state->own->quota->min);
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    const struct pod *pod = cycle->pod;
    follow_quotas(state, cycle->cluster);
    compute_requests(state, cycle);
    if (state->own && (exceeds(state, state->alone, (amounts){0}, state->all_min) ||
                       exceeds(state, state->alone, (amounts){0}, state->own->quota->max)))
        warnings_add_once(
            &cycle->cluster->warnings, "beyond quota",
            "the pod %s/%s alone is beyond its ElasticQuota's max, or the sum of all mins. As upstream, a "
            "quota that leaves out cpu or memory has none of it",
            pod->spec->namespace, pod->name);
    if (state->own && exceeds(state, state->within_quota, state->own->used, state->own->quota->max)) {
        cycle->wait_reason = "its ElasticQuota is at its max";
        return cycle_reject(cycle, STATUS_UNSCHEDULABLE,
                            "Pod %s/%s is rejected in PreFilter because ElasticQuota %s is more than Max",
                            pod->spec->namespace, pod->name, pod->spec->namespace);
    }
    if (state->own && exceeds(state, state->overall, state->all_used, state->all_min)) {
        cycle->wait_reason = "the ElasticQuotas together are at their min";
        return cycle_reject(cycle, STATUS_UNSCHEDULABLE,
                            "Pod %s/%s is rejected in PreFilter because total ElasticQuota used is more than min",
                            pod->spec->namespace, pod->name);
    }
    return STATUS_SUCCESS;
}

static bool may_evict(void *context, const struct pod *pod)
{
    const struct state *state = context;
    const struct tenant *tenant = tenant_of(state, pod);
    if (!state->own || state->goes_over_min)
        return tenant == state->own && pod->priority < state->pod->priority;
    return tenant && tenant != state->own && is_over_min(state, tenant);
}

static void add_remove_pod(void *context, const struct pod *pod, int sign)
{
    struct state *state = context;
    count_pod(state, pod, NULL, sign);
    vec_push(&state->what_if_changes, (struct change){pod, sign});
}

static void forget_what_if(void *context)
{
    struct state *state = context;
    FOR_EACH (change, state->what_if_changes)
        count_pod(state, change->pod, NULL, -change->sign);
    state->what_if_changes.count = 0;
}

static bool allows(void *context, bool with_nominees)
{
    const struct state *state = context;
    return !state->own ||
           (!exceeds(state, with_nominees ? state->within_quota : state->alone, state->own->used,
                     state->own->quota->max) &&
            !exceeds(state, with_nominees ? state->overall : state->alone, state->all_used, state->all_min));
}

static enum post_filter_result post_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    compute_requests(state, cycle);
    return preemptor_is_eligible(&state->preemptor, cycle) ? preemptor_run(&state->preemptor, cycle)
                                                           : POST_FILTER_NO_HELP;
}

static void start(void *context, const void *configured, struct cluster *cluster)
{
    struct state *state = context;
    state->rules = (struct victim_rules){state, may_evict, add_remove_pod, allows, forget_what_if};
    state->preemptor = (struct preemptor){100, 1, {&state->rules}};
    state->resources = cluster->catalog->resource_count;
    follow_quotas(state, cluster);
    vec_push(&cluster->listeners, (struct cluster_listener){state, count_pod});
}

static void stop(void *context)
{
    struct state *state = context;
    preemptor_free(&state->preemptor);
    map_free(&state->tenants);
    vec_free(&state->what_if_changes);
}

const struct plugin plugin_capacity_scheduling = {
    .name = "CapacityScheduling",
    .summary = "keeps namespaces to their ElasticQuotas, and takes back what they have borrowed",
    .points = AT(PRE_FILTER) | AT(POST_FILTER) | AT(RESERVE),
    .dependence = DEPENDS_ON_CLUSTER,
    .needs = NEEDS_ELASTIC_QUOTAS,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .post_filter = post_filter,
    .events_to_register = EVENT_POD_GONE,
};
