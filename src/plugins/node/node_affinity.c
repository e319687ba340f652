/* NodeAffinity. Mirrors pkg/scheduler/framework/plugins/nodeaffinity/node_affinity.go. See PreFilter, Filter and
 * Score there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

enum { ENFORCED_MISMATCH, OWN_MISMATCH };

struct state {
    const struct node_affinity *added;
};

static const void *configure(struct read_context *in, const struct doc *arguments)
{
    struct node_affinity added = node_affinity_read(in, NULL, doc_get(arguments, "addedAffinity"));
    return arena_copy(&in->catalog->arena, &added, sizeof added);
}

/* Returns the one node that a term's matchFields allow, since In takes a single value there. Returns NULL if they
 * conflict, or if they name no node. In the latter case it sets `*any`. */
static symbol named_node(const struct node_term *term, bool *any)
{
    symbol name = NULL;
    bool conflict = false;
    FOR_EACH (requirement, term->names) {
        if (requirement->test == MATCH_IN) {
            conflict |= name && name != requirement->values.items[0];
            name = requirement->values.items[0];
        }
    }
    *any |= !name;
    return conflict ? NULL : name;
}

static enum status_code pre_filter(void *state, struct cycle *cycle)
{
    const struct node_affinity *own = &cycle->pod->spec->node_affinity;
    if (cycle->pod->pinned) {
        cycle_allow_only(cycle, cycle->pod->pinned);
        return STATUS_SUCCESS;
    }
    if (!node_affinity_has_requirements(own) && !node_affinity_has_requirements(((struct state *)state)->added))
        return STATUS_SKIP;
    bool any = !own->required.terms.count, some = false;
    FOR_EACH (term, own->required.terms)
        some |= named_node(term, &any) != NULL;
    if (any)
        return STATUS_SUCCESS;
    FOR_EACH (term, own->required.terms)
        if (named_node(term, &any))
            cycle_allow_only(cycle, named_node(term, &any));
    return some ? STATUS_SUCCESS : cycle_reject(cycle, STATUS_UNRESOLVABLE, "pod affinity terms conflict");
}

static struct status check_affinity(const struct state *state, const struct pod *pod, const struct node *node)
{
    if (!node_affinity_allows(state->added, node->spec))
        return REJECT(UNRESOLVABLE, ENFORCED_MISMATCH);
    return node_affinity_allows(&pod->spec->node_affinity, node->spec) ? FITS : REJECT(UNRESOLVABLE, OWN_MISMATCH);
}

static struct status filter(void *state, const struct cycle *cycle, const struct node_view *view)
{
    return check_affinity(state, cycle->pod, view->node);
}

static enum score_plan pre_score(void *state, struct cycle *cycle)
{
    return cycle->pod->spec->node_affinity.preferred.count || ((struct state *)state)->added->preferred.count
               ? SCORE_EACH_NODE
               : SCORE_SKIP;
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return node_affinity_preference(((struct state *)state)->added, node->spec) +
           node_affinity_preference(&cycle->pod->spec->node_affinity, node->spec);
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_POD_NODE_SELECTOR_CHANGED)
        return event->pod == pod;
    return (!pod->pinned || pod->pinned == event->node->name) &&
           check_affinity(state, pod, event->node).code == STATUS_SUCCESS;
}

const struct plugin plugin_node_affinity = {
    .name = "NodeAffinity",
    .summary = "node selectors, and required and preferred node affinity",
    .arguments = NAMES("addedAffinity"),
    .points = AT(PRE_FILTER) | AT(FILTER) | AT(PRE_SCORE) | AT(SCORE),
    .dependence = DEPENDS_ON_NODE,
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start_with_configured,
    .pre_filter = pre_filter,
    .filter = filter,
    .reasons = NAMES("node(s) didn't match scheduler-enforced node affinity",
                     "node(s) didn't match Pod's node affinity/selector"),
    .pre_score = pre_score,
    .score = score,
    .normalize = normalize_by_highest,
    .events_to_register = EVENT_NODE_ADDED | EVENT_POD_NODE_SELECTOR_CHANGED,
    .queueing_hint = queueing_hint,
};
