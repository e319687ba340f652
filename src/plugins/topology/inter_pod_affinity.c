/* InterPodAffinity. Mirrors plugin.go, filtering.go and scoring.go in
 * pkg/scheduler/framework/plugins/interpodaffinity. See satisfyPodAffinity, satisfyPodAntiAffinity,
 * satisfyExistingPodsAntiAffinity and Score there. */
#include "model/features.h"
#include "plugins/registry.h"
#include "plugins/topology/affinity_plan.h"
#include "sched/fast/hooks.h"

enum { AFFINITY_MISMATCH, ANTI_AFFINITY_MISMATCH, EXISTING_ANTI_AFFINITY_MISMATCH };

/* The what-if's counters: pods that match the pod's affinity, pods that match its anti-affinity, and pods whose
 * anti-affinity matches it. A what-if changes one node, which is in its own domain for every key that it has, so one
 * counter of each kind serves all the terms. */
enum { AFFINITY_COUNT, ANTI_AFFINITY_COUNT, EXISTING_ANTI_AFFINITY_COUNT, SLOT_COUNT };

struct arguments {
    int64_t hard_weight;
    bool ignores_others_preferences;
};

struct state {
    const struct arguments *arguments;
    struct cluster *cluster;
    owned_terms terms;
    VEC(const struct affinity_plan *) plans; /* By spec. */
    const struct affinity_plan *plan;        /* The plan for this cycle's pod. */
    size_t first_slot;
    VEC(int32_t) counts;
};

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct arguments arguments = {
        field_integer(doc_get(doc, "hardPodAffinityWeight"), 1, 0, 100, in->err),
        field_bool(doc_get(doc, "ignorePreferredTermsOfExistingPods"), false, in->err),
    };
    return arena_copy(&in->catalog->arena, &arguments, sizeof arguments);
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct state *)state =
        (struct state){.arguments = configured, .cluster = cluster, .terms = owned_terms_collect(cluster)};
}

static void stop(void *state)
{
    vec_free(&((struct state *)state)->plans);
    vec_free(&((struct state *)state)->counts);
}

static void select_plan(struct state *state, const struct pod_spec *spec)
{
    vec_cover(&state->plans, spec->index);
    if (!state->plans.items[spec->index])
        state->plans.items[spec->index] =
            affinity_plan_create(state->cluster, state->terms, state->arguments->hard_weight, spec);
    state->plan = state->plans.items[spec->index];
}

static int64_t total_of(weighted_domain_counters counters)
{
    int64_t total = 0;
    FOR_EACH (item, counters)
        total += item->counter->total;
    return total;
}

ALWAYS_INLINE int64_t count_at(weighted_domain_counters counters, size_t position)
{
    int64_t count = 0;
    FOR_EACH (item, counters)
        count += domain_counter_at_position(item->counter, position);
    return count;
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    select_plan(state, cycle->pod->spec);
    if (!state->plan->required.count && !state->plan->forbidden.count && !total_of(state->plan->existing_anti_affinity))
        return STATUS_SKIP;
    state->first_slot = cycle_reserve_deltas(cycle, SLOT_COUNT);
    return STATUS_SUCCESS;
}

static void add_remove_pod(void *context, const struct cycle *cycle, const struct node *node, const struct pod *other,
                           int sign, int32_t *deltas)
{
    const struct pod_spec *spec = cycle->pod->spec;
    deltas += ((struct state *)context)->first_slot;
    deltas[AFFINITY_COUNT] += incoming_terms_all_match(spec->pod_affinity.required, other->spec) ? sign : 0;
    FOR_EACH (term, spec->pod_affinity.forbidden)
        deltas[ANTI_AFFINITY_COUNT] +=
            incoming_term_matches(term, other->spec) && labels_get(node->spec->labels, term->topology_key) ? sign : 0;
    FOR_EACH (term, other->spec->pod_affinity.forbidden)
        deltas[EXISTING_ANTI_AFFINITY_COUNT] +=
            placed_term_matches(term, spec) && labels_get(node->spec->labels, term->topology_key) ? sign : 0;
}

ALWAYS_INLINE bool satisfies_affinity(const struct affinity_plan *plan, size_t position, int32_t delta)
{
    bool found = true;
    FOR_EACH (item, plan->required) {
        if (item->counter->topology->by_position.items[position] == NO_DOMAIN)
            return false;
        found &= domain_counter_at_position(item->counter, position) + delta > 0;
    }
    /* The first pod of a group with affinity to itself has no pod to join, so it may go anywhere. */
    return found || (plan->satisfies_itself && total_of(plan->required) + delta * (int64_t)plan->required.count == 0);
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    const struct state *state = context;
    if (!satisfies_affinity(state->plan, view->node->position, view_delta(view, state->first_slot + AFFINITY_COUNT)))
        return REJECT(UNRESOLVABLE, AFFINITY_MISMATCH);
    if (count_at(state->plan->forbidden, view->node->position) +
            view_delta(view, state->first_slot + ANTI_AFFINITY_COUNT) >
        0)
        return REJECT(UNSCHEDULABLE, ANTI_AFFINITY_MISMATCH);
    if (count_at(state->plan->existing_anti_affinity, view->node->position) +
            view_delta(view, state->first_slot + EXISTING_ANTI_AFFINITY_COUNT) >
        0)
        return REJECT(UNSCHEDULABLE, EXISTING_ANTI_AFFINITY_MISMATCH);
    return FITS;
}

static uint64_t resolvable_batch(void *context, const struct cycle *cycle, size_t block, uint64_t asked)
{
    const struct affinity_plan *plan = ((struct state *)context)->plan;
    FOR_EACH_BIT (offset, plan->required.count ? asked : 0)
        asked &= ~((uint64_t)!satisfies_affinity(plan, block * WORD_BITS + offset, 0) << offset);
    return asked;
}

/* Returns those of the nodes in whose domains none of the counters counts a pod. */
static uint64_t without_any(const struct cycle *cycle, weighted_domain_counters counters, size_t block, uint64_t nodes)
{
    FOR_EACH (item, counters)
        nodes &= item->counter->total ? ~domain_counter_above(cycle->kernel, item->counter, block, nodes, 0) : nodes;
    return nodes;
}

static uint64_t filter_batch(void *context, const struct cycle *cycle, size_t block, uint64_t asked)
{
    const struct affinity_plan *plan = ((struct state *)context)->plan;
    return without_any(cycle, plan->existing_anti_affinity, block,
                       without_any(cycle, plan->forbidden, block, resolvable_batch(context, cycle, block, asked)));
}

/* Whether the node has a pod or a nominated pod of the same spec, which this pod cannot preempt. */
static bool has_unpreemptible_replica(const struct node *node, const struct pod *pod)
{
    FOR_EACH (nominee, node->nominees)
        if ((*nominee)->spec == pod->spec && *nominee != pod && (*nominee)->priority >= pod->priority)
            return true;
    for (size_t i = 0; i < node->pods.count && node->pods.items[i].priority >= pod->priority; i++)
        if (node->pods.items[i].spec == pod->spec)
            return true;
    return false;
}

static uint64_t always_passes_batch(void *context, const struct cycle *cycle, size_t block, uint64_t asked,
                                    uint64_t *barred)
{
    const struct affinity_plan *plan = ((struct state *)context)->plan;
    const struct pod_spec *spec = cycle->pod->spec;
    struct node *const *block_nodes = cycle->cluster->order.items + block * WORD_BITS;
    uint64_t nodes = plan->required.count ? 0 : filter_batch(context, cycle, block, asked);
    FOR_EACH_BIT (offset, nodes & cycle->cluster->columns.has_nominees[block]) {
        FOR_EACH (nominee, block_nodes[offset]->nominees) {
            FOR_EACH (term, spec->pod_affinity.forbidden)
                nodes &= ~((uint64_t)incoming_term_matches(term, (*nominee)->spec) << offset);
            FOR_EACH (term, (*nominee)->spec->pod_affinity.forbidden)
                nodes &= ~((uint64_t)placed_term_matches(term, spec) << offset);
        }
    }
    for (size_t i = 0; i < plan->forbidden.count && asked & ~nodes; i++)
        if (!plan->forbidden.items[i].counter->topology->nodes_without &&
            incoming_term_matches(&spec->pod_affinity.forbidden.items[i], spec))
            FOR_EACH_BIT (offset, asked & ~nodes)
                *barred |= (uint64_t)has_unpreemptible_replica(block_nodes[offset], cycle->pod) << offset;
    return nodes;
}

static bool is_local(void *context, const struct cycle *cycle)
{
    const struct affinity_plan *plan = ((struct state *)context)->plan;
    bool has_shared_domains = false;
    FOR_EACH (item, plan->forbidden)
        has_shared_domains |= item->counter->topology->has_shared_domains;
    FOR_EACH (item, plan->existing_anti_affinity)
        has_shared_domains |= item->counter->topology->has_shared_domains;
    return !plan->required.count && !has_shared_domains;
}

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    if (state->arguments->ignores_others_preferences && !cycle->pod->spec->pod_affinity.preferred.count)
        return SCORE_SKIP;
    select_plan(state, cycle->pod->spec);
    return total_of(state->plan->scored) ? SCORE_EACH_NODE : SCORE_SKIP;
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    int64_t sum = 0;
    FOR_EACH (item, ((struct state *)context)->plan->scored)
        sum += item->weight * domain_counter_at_position(item->counter, node->position);
    return sum;
}

ALWAYS_INLINE bool add_up(enum kernel kernel, struct state *state, position_list nodes, int64_t *restrict scores)
{
    memset(scores, 0, nodes.count * sizeof *scores);
    vec_reserve(&state->counts, nodes.count);
    FOR_EACH (item, state->plan->scored) {
        if (!item->counter->total)
            continue;
        domain_counter_at_positions(kernel, item->counter, nodes.items, nodes.count, state->counts.items);
        for (size_t i = 0; i < nodes.count; i++)
            scores[i] += item->weight * state->counts.items[i];
    }
    return true;
}
PER_KERNEL(bool, add_up, (struct state * state, position_list nodes, int64_t *scores), state, nodes, scores);

static void score_list(void *state, const struct cycle *cycle, position_list nodes, int64_t *scores)
{
    add_up_by_kernel[cycle->kernel](state, nodes, scores);
}

static uint64_t unusual_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    return asked & ~without_any(cycle, ((struct state *)state)->plan->scored, block, asked);
}

/* The division comes first, as in kube-scheduler, so 29 out of 100 gives 28. */
ALWAYS_INLINE bool stretch(enum kernel kernel, int64_t *scores, size_t count)
{
    struct score_range range = score_range_of(scores, count);
    for (size_t i = 0; i < count; i++)
        scores[i] =
            scores[i] == range.lowest
                ? 0
                : (int64_t)(SCORE_MAX * ((double)(scores[i] - range.lowest) / (double)(range.highest - range.lowest)));
    return true;
}
PER_KERNEL(bool, stretch, (int64_t * scores, size_t count), scores, count);

static void normalize(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    stretch_by_kernel[cycle->kernel](scores, count);
}

static bool relabelling_helps(const struct pod_affinity *own, const struct pod_spec *old, const struct pod_spec *spec)
{
    return (!hinted_terms_all_match(own->required, old) && hinted_terms_all_match(own->required, spec)) ||
           (hinted_terms_all_match(own->forbidden, old) && !hinted_terms_all_match(own->forbidden, spec));
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    const struct pod_affinity *own = &pod->spec->pod_affinity;
    /* The narrower hint misses two things that can let a pod pass: a change to its own labels, and the departure of a
     * pod whose anti-affinity kept it out. */
    bool is_wider = has_feature(&((struct state *)state)->cluster->kubernetes, FEATURE_WIDER_AFFINITY_HINT);
    if (event->kind == EVENT_POD_RELABELLED)
        return event->node ? relabelling_helps(own, event->old_pod->spec, event->pod->spec) : is_wider;
    if (event->kind == EVENT_POD_GONE && is_wider &&
        hinted_terms_all_match(event->pod->spec->pod_affinity.forbidden, pod->spec))
        return true;
    if (event->pod)
        return hinted_terms_all_match(event->kind == EVENT_POD_PLACED ? own->required : own->forbidden,
                                      event->pod->spec);
    FOR_EACH (term, own->required)
        if (labels_get(event->node->spec->labels, term->topology_key))
            return true;
    return own->forbidden.count;
}

static const struct fast_hooks fast_hooks = {
    .filter_batch = filter_batch,
    .resolvable_batch = resolvable_batch,
    .always_passes_batch = always_passes_batch,
    .is_local = is_local,
    .score_list = score_list,
    .unusual_batch = unusual_batch,
};

const struct plugin plugin_inter_pod_affinity = {
    .name = "InterPodAffinity",
    .summary = "affinity and anti-affinity between pods",
    .arguments = NAMES("hardPodAffinityWeight", "ignorePreferredTermsOfExistingPods"),
    .points = AT(PRE_FILTER) | AT(FILTER) | AT(PRE_SCORE) | AT(SCORE),
    .dependence = DEPENDS_ON_CLUSTER,
    .error_without_pre_filter = "error reading \"PreFilterInterPodAffinity\" from cycleState: not found",
    .error_without_pre_score = "failed to read \"PreScoreInterPodAffinity\" from cycleState: not found",
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .add_remove_pod = add_remove_pod,
    .filter = filter,
    .reasons = NAMES("node(s) didn't match pod affinity rules", "node(s) didn't match pod anti-affinity rules",
                     "node(s) didn't satisfy existing pods anti-affinity rules"),
    .pre_score = pre_score,
    .score = score,
    .normalize = normalize,
    .events_to_register = EVENT_POD_GONE | EVENT_POD_PLACED | EVENT_POD_RELABELLED | EVENT_NODE_ADDED,
    .queueing_hint = queueing_hint,
    .fast = &fast_hooks,
};
