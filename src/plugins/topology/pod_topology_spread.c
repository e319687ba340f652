/* PodTopologySpread. Mirrors plugin.go, filtering.go and scoring.go in
 * pkg/scheduler/framework/plugins/podtopologyspread. See calPreFilterState, Filter and Score there. The lowest count
 * of a domain stands for its criticalPaths. */
#include <math.h>

#include "plugins/registry.h"
#include "plugins/topology/spread_plan.h"
#include "sched/fast/hooks.h"

enum { MISSING_LABEL, TOO_SKEWED };
enum { IGNORED_NODE = -1 };

struct state {
    const struct spread_defaults *defaults;
    struct cluster *cluster;
    VEC(const struct spread_plan *) plans; /* By spec. */
    const struct spread_plan *plan;        /* The plan for this cycle's pod. */
    size_t first_slot;
    VEC(double) weights;     /* By soft rule. */
    VEC(uint64_t) last_seen; /* By domain: the last `sweep` of count_domains that saw it. */
    uint64_t sweep;
    VEC(int32_t) counts;
    VEC(double) sums;
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    const struct doc *list = field_list(doc_get(arguments, "defaultConstraints"), in->err);
    struct spread_defaults *defaults = arena_new(&in->catalog->arena, struct spread_defaults, 1);
    defaults->from_system = field_choice(doc_get(arguments, "defaultingType"), 1, NAMES("List", "System"), in->err);
    defaults->constraints = spread_constraints_read(in, list, (label_set){0});
    DOC_EACH (constraint, list) {
        if (defaults->from_system)
            error_at(in->err, list->where, "add defaultingType: List",
                     "defaultingType is System, which allows no defaultConstraints");
        if (doc_get(constraint, "labelSelector"))
            error_at(in->err, constraint->where, "remove it: the selector is deduced for each pod",
                     "a default constraint must not define a labelSelector");
    }
    const struct spread_constraint system[] = {
        {.topology_key = in->catalog->known.hostname, .max_skew = 3, .min_domains = 1, .honors_affinity = true},
        {.topology_key = in->catalog->known.zone, .max_skew = 5, .min_domains = 1, .honors_affinity = true},
    };
    if (defaults->from_system)
        defaults->constraints =
            (spread_constraints){arena_copy(&in->catalog->arena, system, sizeof system), COUNT_OF(system)};
    return defaults;
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct state *)state = (struct state){.defaults = configured, .cluster = cluster};
}

static void stop(void *context)
{
    struct state *state = context;
    vec_free(&state->plans);
    vec_free(&state->weights);
    vec_free(&state->counts);
    vec_free(&state->sums);
    vec_free(&state->last_seen);
}

static const struct spread_plan *plan_for(struct state *state, const struct pod_spec *spec)
{
    vec_cover(&state->plans, spec->index);
    if (!state->plans.items[spec->index])
        state->plans.items[spec->index] = spread_plan_create(state->cluster, state->defaults, spec);
    return state->plans.items[spec->index];
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    state->plan = plan_for(state, cycle->pod->spec);
    if (!state->plan->hard.count)
        return STATUS_SKIP;
    state->first_slot = cycle_reserve_deltas(cycle, state->plan->hard.count);
    return STATUS_SUCCESS;
}

static bool selects(const struct spread_rule *rule, const struct pod *pod, const struct pod *other)
{
    return other->spec->namespace == pod->spec->namespace &&
           selector_matches(&rule->constraint.selector, other->spec->labels);
}

/* As in kube-scheduler, a what-if counts terminating pods and matches the selector {}, although the counters do
 * neither. */
static void add_remove_pod(void *context, const struct cycle *cycle, const struct node *node, const struct pod *other,
                           int sign, int32_t *deltas)
{
    const struct state *state = context;
    int32_t *delta = deltas + state->first_slot;
    FOR_EACH (rule, state->plan->hard)
        *delta++ += selects(rule, cycle->pod, other) && domain_counter_selects_node(rule->counter, node) ? sign : 0;
}

/* The most pods that a domain may hold before this pod is added, if the emptiest domain holds `min_count`. */
static int64_t max_allowed(const struct spread_rule *rule, int64_t min_count)
{
    return (rule->counter->live_domains < rule->constraint.min_domains ? 0 : min_count) + rule->constraint.max_skew -
           rule->matches_self;
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    const struct state *state = context;
    size_t slot = state->first_slot;
    FOR_EACH (rule, state->plan->hard) {
        const struct domain_counter *counter = rule->counter;
        int32_t domain = domain_counter_domain(counter, view->node), delta = view_delta(view, slot++);
        if (domain == NO_DOMAIN)
            return REJECT(UNRESOLVABLE, MISSING_LABEL);
        int64_t count = domain_counter_count(counter, domain) + delta;
        if (count >
            max_allowed(rule, delta ? MIN(count, domain_counter_min_elsewhere(counter, domain)) : counter->min_count))
            return REJECT(UNSCHEDULABLE, TOO_SKEWED);
    }
    return FITS;
}

/* Returns the nodes that pass. `skewed` gets the nodes whose first rejection is for skew, not for a missing label. */
static uint64_t filter_block(const struct state *state, const struct cycle *cycle, size_t block, uint64_t nodes,
                             uint64_t *skewed)
{
    FOR_EACH (rule, state->plan->hard) {
        FOR_EACH_BIT (offset, rule->topology->nodes_without ? nodes : 0)
            nodes &=
                ~((uint64_t)(rule->topology->by_position.items[block * WORD_BITS + offset] == NO_DOMAIN) << offset);
        *skewed |= domain_counter_above(cycle->kernel, rule->counter, block, nodes,
                                        max_allowed(rule, rule->counter->min_count));
        nodes &= ~*skewed;
    }
    return nodes;
}

static uint64_t filter_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    return filter_block(state, cycle, block, asked, &(uint64_t){0});
}

static uint64_t resolvable_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    uint64_t skewed = 0, passing = filter_block(state, cycle, block, asked, &skewed);
    return passing | skewed;
}

/* Whether the node's domain would be too full even without all the pods of this node. That happens when a zone has
 * failed. */
static bool is_beyond_help(const struct spread_rule *rule, const struct node *node)
{
    int32_t domain = domain_counter_domain(rule->counter, node);
    int64_t min_count =
        domain == NO_DOMAIN ? 0 : domain_counter_count(rule->counter, domain) - (int64_t)node->pods.count;
    return min_count > 0 && min_count > max_allowed(rule, domain_counter_min_elsewhere(rule->counter, domain));
}

/* Taking pods from a domain never adds to its skew. */
static uint64_t always_passes_batch(void *context, const struct cycle *cycle, size_t block, uint64_t asked,
                                    uint64_t *barred)
{
    const struct state *state = context;
    uint64_t nodes = filter_batch(context, cycle, block, asked);
    FOR_EACH_BIT (offset, asked & ~nodes)
        FOR_EACH (rule, state->plan->hard)
            *barred |= (uint64_t)is_beyond_help(rule, cycle->cluster->order.items[block * WORD_BITS + offset])
                       << offset;
    FOR_EACH_BIT (offset, nodes & cycle->cluster->columns.has_nominees[block])
        FOR_EACH (nominee, cycle->cluster->order.items[block * WORD_BITS + offset]->nominees)
            FOR_EACH (rule, state->plan->hard)
                nodes &= ~((uint64_t)selects(rule, cycle->pod, *nominee) << offset);
    return nodes;
}

/* Whether some nodes may be left out of the score because they lack a topology key. */
static bool may_ignore_nodes(const struct spread_plan *plan)
{
    FOR_EACH (rule, plan->soft)
        if (rule->topology->nodes_without)
            return plan->needs_all_keys;
    return false;
}

static bool lacks_a_key(const struct spread_plan *plan, size_t position)
{
    FOR_EACH (rule, plan->soft)
        if (rule->topology->by_position.items[position] == NO_DOMAIN)
            return true;
    return false;
}

/* How many domains the feasible nodes are in. This sets the rule's weight. */
static size_t count_domains(struct state *state, const struct spread_rule *rule, const struct cycle *cycle)
{
    bool may_ignore = may_ignore_nodes(state->plan);
    if (rule->by_host && !may_ignore)
        return cycle_feasible_count(cycle);
    position_list nodes = cycle_feasible(cycle);
    size_t count = 0, domains = map_count(&rule->topology->values);
    size_t possible = rule->by_host ? SIZE_MAX : domains;
    state->sweep++;
    vec_reserve(&state->last_seen, domains);
    for (size_t i = 0; i < nodes.count && count < possible; i++) {
        if (may_ignore && lacks_a_key(state->plan, nodes.items[i]))
            continue;
        uint64_t *seen =
            &state->last_seen.items[MAX(rule->topology->by_position.items[nodes.items[i]], EMPTY_VALUE_DOMAIN)];
        count += rule->by_host || *seen != state->sweep;
        *seen = state->sweep;
    }
    return count;
}

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    state->plan = plan_for(state, cycle->pod->spec);
    state->weights.count = 0;
    FOR_EACH (rule, state->plan->soft)
        vec_push(&state->weights,
                 rule->by_host && cycle->sees_empty_nodes ? 0 : log((double)count_domains(state, rule, cycle) + 2));
    return state->plan->soft.count ? SCORE_EACH_NODE : SCORE_SKIP;
}

ALWAYS_INLINE int64_t score_at(const struct state *state, size_t position)
{
    double sum = 0;
    for (size_t i = 0; i < state->plan->soft.count; i++) {
        const struct spread_rule *rule = &state->plan->soft.items[i];
        if (!rule->topology->nodes_without || rule->topology->by_position.items[position] != NO_DOMAIN)
            sum += domain_counter_at_position(rule->counter, position) * state->weights.items[i] +
                   (rule->constraint.max_skew - 1);
        else if (state->plan->needs_all_keys)
            return IGNORED_NODE;
    }
    return (int64_t)(sum + 0.5);
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return score_at(state, node->position);
}

/* Computes score_at for a list of nodes. Returns false unless every node has every key. */
ALWAYS_INLINE bool add_up(enum kernel kernel, struct state *state, position_list nodes, int64_t *restrict scores)
{
    vec_reserve(&state->counts, nodes.count);
    vec_reserve(&state->sums, nodes.count);
    double *restrict sums = memset(state->sums.items, 0, nodes.count * sizeof *sums);
    for (size_t index = 0; index < state->plan->soft.count; index++) {
        const struct spread_rule *rule = &state->plan->soft.items[index];
        if (rule->topology->nodes_without)
            return false;
        domain_counter_at_positions(kernel, rule->counter, nodes.items, nodes.count, state->counts.items);
        double weight = state->weights.items[index], allowance = rule->constraint.max_skew - 1;
        for (size_t i = 0; i < nodes.count; i++)
            sums[i] += state->counts.items[i] * weight + allowance;
    }
    for (size_t i = 0; i < nodes.count; i++)
        scores[i] = (int64_t)(sums[i] + 0.5);
    return true;
}
PER_KERNEL(bool, add_up, (struct state * state, position_list nodes, int64_t *scores), state, nodes, scores);

static void score_list(void *state, const struct cycle *cycle, position_list nodes, int64_t *restrict scores)
{
    if (add_up_by_kernel[cycle->kernel](state, nodes, scores))
        return;
    for (size_t i = 0; i < nodes.count; i++)
        scores[i] = score_at(state, nodes.items[i]);
}

static uint64_t unusual_batch(void *context, const struct cycle *cycle, size_t block, uint64_t asked)
{
    const struct spread_plan *plan = ((struct state *)context)->plan;
    uint64_t unusual = 0;
    FOR_EACH (rule, plan->soft)
        if (rule->topology->nodes_without || rule->topology->has_shared_domains)
            return asked;
    FOR_EACH (rule, plan->soft)
        unusual |= domain_counter_above(cycle->kernel, rule->counter, block, asked, 0);
    return unusual;
}

/* The scores are small enough for a division of doubles to truncate to the same result as a division of integers. */
ALWAYS_INLINE bool reverse(enum kernel kernel, int64_t *scores, size_t count)
{
    /* As an unsigned number IGNORED_NODE is above every score, so it is never the minimum. If all scores are 0, they
     * all equal the lowest, and get SCORE_MAX. */
    uint64_t unsigned_min = INT64_MAX;
    int64_t highest = 1;
    for (size_t i = 0; i < count; i++) {
        unsigned_min = MIN(unsigned_min, (uint64_t)scores[i]);
        highest = MAX(highest, scores[i]);
    }
    int64_t lowest = (int64_t)unsigned_min;
    for (size_t i = 0; i < count; i++)
        scores[i] = scores[i] == IGNORED_NODE ? 0
                    : scores[i] == lowest
                        ? SCORE_MAX
                        : (int64_t)(SCORE_MAX * (double)(highest + lowest - scores[i]) / (double)highest);
    return true;
}
PER_KERNEL(bool, reverse, (int64_t * scores, size_t count), scores, count);

static void normalize(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    reverse_by_kernel[cycle->kernel](scores, count);
}

static bool pod_event_matters(const struct spread_rule *rule, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_POD_TOLERATION_ADDED)
        return event->pod == pod && rule->constraint.honors_taints;
    if (event->kind == EVENT_POD_RELABELLED)
        return selects(rule, pod, event->old_pod) != selects(rule, pod, event->pod);
    return selects(rule, pod, event->pod);
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    spread_rules rules = plan_for(state, pod->spec)->hard;
    if (!event->pod)
        return spread_has_all_keys(rules, event->node);
    FOR_EACH (rule, rules)
        if (pod_event_matters(rule, pod, event))
            return true;
    return false;
}

static const struct fast_hooks fast_hooks = {
    .filter_batch = filter_batch,
    .resolvable_batch = resolvable_batch,
    .always_passes_batch = always_passes_batch,
    .score_list = score_list,
    .unusual_batch = unusual_batch,
};

const struct plugin plugin_pod_topology_spread = {
    .name = "PodTopologySpread",
    .summary = "spreads pods that belong together over zones and nodes",
    .arguments = NAMES("defaultingType", "defaultConstraints"),
    .points = AT(PRE_FILTER) | AT(FILTER) | AT(PRE_SCORE) | AT(SCORE),
    .dependence = DEPENDS_ON_PODS,
    .error_without_pre_filter = "reading \"PreFilterPodTopologySpread\" from cycleState: not found",
    .error_without_pre_score = "error reading \"PreScorePodTopologySpread\" from cycleState: not found",
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .add_remove_pod = add_remove_pod,
    .filter = filter,
    .reasons = NAMES("node(s) didn't match pod topology spread constraints (missing required label)",
                     "node(s) didn't match pod topology spread constraints"),
    .pre_score = pre_score,
    .score = score,
    .normalize = normalize,
    .events_to_register = EVENT_POD_GONE | EVENT_POD_PLACED | EVENT_POD_RELABELLED | EVENT_POD_TOLERATION_ADDED |
                          EVENT_NODE_ADDED | EVENT_NODE_REMOVED | EVENT_NODE_TAINTS_CHANGED,
    .queueing_hint = queueing_hint,
    .watches_own_namespace = true,
    .fast = &fast_hooks,
};
