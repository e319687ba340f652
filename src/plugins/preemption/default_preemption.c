#include "plugins/preemption/victims.h"
#include "plugins/registry.h"

struct arguments {
    size_t least_percentage, least_count;
};

struct state {
    const struct arguments *arguments;
    struct victim_search search;
    VEC(const struct node *) potential;
    pod_array best_victims;
};

struct choice {
    const struct node *node;
    struct harm harm;
    uint64_t draw;
    size_t harmless, violating; /* Candidates kept, by whether they violate a budget. */
    reason_counts refusals;
};

static const void *configure(struct reading *in, const struct doc *doc)
{
    struct arguments arguments = {
        (size_t)field_integer(doc_get(doc, "minCandidateNodesPercentage"), 10, 0, 100, in->err),
        (size_t)field_integer(doc_get(doc, "minCandidateNodesAbsolute"), 100, 0, INT32_MAX, in->err),
    };
    if (!arguments.least_percentage && !arguments.least_count)
        error_at(in->err, doc->where, "make one of them positive",
                 "minCandidateNodesPercentage and minCandidateNodesAbsolute cannot be zero at the same time");
    return arena_copy(&in->catalog->arena, &arguments, sizeof arguments);
}

static void stop(void *context)
{
    struct state *state = context;
    victim_search_free(&state->search);
    vec_free(&state->potential);
    vec_free(&state->best_victims);
}

static const char *why_not_eligible(struct cycle *cycle)
{
    const struct node *nominated = cycle->nominated;
    if (!cycle->pod->spec->preempts)
        return "preemption: not eligible due to preemptionPolicy=Never.";
    if (nominated && nominated->present && bits_has(cycle_resolvable_nodes(cycle), nominated->position)) {
        FOR_EACH (resident, nominated->residents)
            if (resident->priority < cycle->pod->priority && resident->preempted)
                return "preemption: not eligible due to a terminating pod on the nominated node.";
    }
    return NULL;
}

static void try_node(struct state *state, struct cycle *cycle, const struct node *node, size_t wanted,
                     struct choice *choice)
{
    struct victim_search *search = &state->search;
    enum victim_result result =
        victims_find(search, cycle, node, choice->node && cycle->takes_shortcuts ? &choice->harm : NULL);
    if (result == VICTIMS_NONE_LOWER && cycle->post_filter_text)
        reasons_count(&choice->refusals, "No preemption victims found for incoming pod", 1);
    if (result == VICTIMS_NOT_ENOUGH && cycle->post_filter_text)
        cycle_count_reasons(cycle, &choice->refusals, search->refusal);
    cycle->blocked_beyond_room |= result == VICTIMS_NOT_ENOUGH && !cycle_lacked_room(cycle, search->refusal);
    if (result != VICTIMS_FOUND && result != VICTIMS_WORSE)
        return;
    size_t *kept = search->harm.violations ? &choice->violating : &choice->harmless;
    if (*kept == wanted)
        return;
    ++*kept;
    int order = choice->node ? harm_compare(&search->harm, &choice->harm) : -1;
    uint64_t draw = hash_mix(cycle->pod->chance, node->name_hash);
    if (order < 0 || (order == 0 && draw > choice->draw)) {
        choice->node = node;
        choice->harm = search->harm;
        choice->draw = draw;
        pod_array spare = state->best_victims;
        state->best_victims = search->victims;
        search->victims = spare;
    }
}

static void list_potential_nodes(struct state *state, struct cycle *cycle)
{
    const uint64_t *resolvable = cycle_resolvable_nodes(cycle);
    state->potential.count = 0;
    for (size_t block = 0; block < cycle->cluster->columns.blocks; block++)
        FOR_EACH_BIT (offset, resolvable[block])
            vec_push(&state->potential, cycle->cluster->order.items[block * WORD_BITS + offset]);
}

static enum post_filter_result post_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    const char *ineligible = why_not_eligible(cycle);
    if (ineligible) {
        cycle_note(cycle, ineligible);
        return POST_FILTER_NO_HELP;
    }
    cycle->may_preempt = cycle->clears_nomination = true;
    if (cycle->takes_shortcuts && !cluster_has_pod_below(cycle->cluster, cycle->pod->priority))
        return POST_FILTER_NO_HELP;
    list_potential_nodes(state, cycle);
    size_t count = state->potential.count, at = count ? hash_mix(cycle->pod->chance, 0) % count : 0;
    size_t wanted = MIN(count, MAX(count * state->arguments->least_percentage / 100, state->arguments->least_count));
    struct choice choice = {0};
    for (size_t tried = 0; tried < count && !(choice.harmless && choice.harmless + choice.violating >= wanted);
         tried++) {
        try_node(state, cycle, state->potential.items[at], wanted, &choice);
        at = at + 1 < count ? at + 1 : 0;
    }
    if (choice.node) {
        cycle_nominate(cycle, choice.node, &state->best_victims);
    } else if (cycle->post_filter_text) {
        g_autoptr(GString) text = g_string_new("preemption: ");
        reasons_count(&choice.refusals, "Preemption is not helpful for scheduling",
                      cycle->cluster->order.count - count);
        cycle_describe_reasons(cycle, &choice.refusals, text);
        cycle_note(cycle, text->str);
    }
    vec_free(&choice.refusals);
    return choice.node ? POST_FILTER_NOMINATED : POST_FILTER_NO_HELP;
}

const struct plugin plugin_default_preemption = {
    .name = "DefaultPreemption",
    .summary = "makes room by deleting pods of lower priority",
    .arguments = NAMES("minCandidateNodesPercentage", "minCandidateNodesAbsolute"),
    .points = AT(PRE_ENQUEUE) | AT(POST_FILTER),
    .dependence = DEPENDS_ON_CLUSTER,
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start_with_configured,
    .stop = stop,
    .post_filter = post_filter,
};
