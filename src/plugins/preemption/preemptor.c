/* Mirrors findCandidates, DryRunPreemption, callExtenders and pickOneNodeForPreemption in
 * pkg/scheduler/framework/preemption/preemption.go. */
#include "plugins/preemption/preemptor.h"

/* The best candidate so far, and the counts of all candidates. */
struct choice {
    const struct node *node;
    struct victim_cost victim_cost;
    uint64_t tie_breaker;
    size_t non_violating, violating; /* How many candidates violate no budget, and how many do. */
    reason_counts refusals;
    bool has_extenders; /* Extenders have to see all the candidates, so the choice is made at the end. */
    preemption_candidates candidates;
};

void preemptor_free(struct preemptor *preemptor)
{
    victim_search_free(&preemptor->search);
    preemption_bounds_free(&preemptor->preemption_bounds);
    vec_free(&preemptor->best_victims);
}

static bool waits_for_victims(const struct preemptor *preemptor, struct cycle *cycle)
{
    const struct victim_rules *rules = preemptor->search.rules;
    const struct node *nominated = cycle->nominated;
    if (!nominated || !nominated->present || !cycle_is_resolvable(cycle, nominated))
        return false;
    FOR_EACH (placed, nominated->pods)
        if (rules ? placed->terminating && rules->may_evict(rules->context, placed->pod)
                  : placed->preempted && placed->priority < cycle->pod->priority)
            return true;
    return false;
}

bool preemptor_is_eligible(const struct preemptor *preemptor, struct cycle *cycle)
{
    const char *note = !cycle->pod->spec->preempts ? "preemption: not eligible due to preemptionPolicy=Never."
                       : waits_for_victims(preemptor, cycle)
                           ? "preemption: not eligible due to a terminating pod on the nominated node."
                           : NULL;
    if (note)
        cycle_note(cycle, note);
    cycle->may_preempt = cycle->clears_nomination = !note;
    return !note;
}

/* Keeps the node if it is the best so far. Its array of victims is then swapped with the previous best's. */
static void consider(struct preemptor *preemptor, const struct cycle *cycle, const struct node *node,
                     const struct victim_cost *victim_cost, pod_array *victims, struct choice *choice)
{
    int order = choice->node ? victim_cost_compare(victim_cost, &choice->victim_cost) : -1;
    uint64_t tie_breaker = hash_mix(cycle->pod->random_bits, node->name_hash);
    if (order > 0 || (order == 0 && tie_breaker <= choice->tie_breaker))
        return;
    choice->node = node;
    choice->victim_cost = *victim_cost;
    choice->tie_breaker = tie_breaker;
    pod_array previous = preemptor->best_victims;
    preemptor->best_victims = *victims;
    *victims = previous;
}

static void try_node(struct preemptor *preemptor, struct cycle *cycle, const struct node *node, size_t wanted,
                     struct choice *choice)
{
    struct victim_search *search = &preemptor->search;
    enum victim_result result =
        victims_find(search, cycle, node, choice->node && cycle->takes_shortcuts ? &choice->victim_cost : NULL);
    if (result == VICTIMS_NONE_LOWER && cycle->post_filter_text)
        reasons_count(&choice->refusals, "No preemption victims found for incoming pod", 1);
    if (result == VICTIMS_NOT_ALLOWED && cycle->post_filter_text)
        reasons_count(&choice->refusals, "global quota max exceeded", 1);
    if (result == VICTIMS_NOT_ENOUGH && cycle->post_filter_text)
        cycle_count_reasons(cycle, &choice->refusals, search->refusal);
    cycle->blocked_beyond_resources |= result == VICTIMS_NOT_ENOUGH && !cycle_lacked_resources(cycle, search->refusal);
    if (result != VICTIMS_FOUND && result != VICTIMS_WORSE)
        return;
    size_t *kept = search->victim_cost.violations ? &choice->violating : &choice->non_violating;
    if (*kept == wanted)
        return;
    ++*kept;
    if (choice->has_extenders) {
        vec_push(&choice->candidates,
                 (struct preemption_candidate){node, search->victims, search->victim_cost.violations});
        search->victims = (pod_array){0};
    } else {
        consider(preemptor, cycle, node, &search->victim_cost, &search->victims, choice);
    }
}

/* Lets the extenders change the collected candidates, and chooses among what is left. Returns false on an error. */
static bool choose_after_extenders(struct preemptor *preemptor, struct cycle *cycle, struct choice *choice)
{
    bool succeeded = !choice->candidates.count || cycle_call_preempt_extenders(cycle, &choice->candidates);
    FOR_EACH (candidate, choice->candidates) {
        struct victim_cost victim_cost = victim_cost_of(&candidate->victims, candidate->violations);
        if (succeeded && candidate->victims.count)
            consider(preemptor, cycle, candidate->node, &victim_cost, &candidate->victims, choice);
        vec_free(&candidate->victims);
    }
    vec_free(&choice->candidates);
    return succeeded;
}

static bool has_enough(const struct choice *choice, size_t wanted)
{
    return choice->non_violating && choice->non_violating + choice->violating >= wanted;
}

/* Tries the nodes from position `first` on, wrapping around, until there are enough candidates. A node that the bounds
 * show to be worse than the best counts as a candidate without being tried. */
static void try_nodes(struct preemptor *preemptor, struct cycle *cycle, const uint64_t *nodes, size_t first,
                      size_t wanted, struct choice *choice)
{
    size_t blocks = cycle->cluster->columns.blocks;
    bool has_preemption_bounds =
        !preemptor->search.rules && preemption_bounds_begin(&preemptor->preemption_bounds, &preemptor->search, cycle);
    for (size_t step = 0, block = first / WORD_BITS; step <= blocks;
         step++, block = block + 1 < blocks ? block + 1 : 0) {
        uint64_t before_first = bits_below(first % WORD_BITS);
        struct screened_nodes screened = {.open = nodes[block] & (!step            ? ~before_first
                                                                  : step == blocks ? before_first
                                                                                   : UINT64_MAX)};
        if (has_preemption_bounds && screened.open)
            screened = preemption_bounds_screen(&preemptor->preemption_bounds, cycle, block, screened.open,
                                                choice->node ? &choice->victim_cost : NULL, choice->tie_breaker);
        while (screened.open) {
            size_t offset = bits_lowest(screened.open);
            const struct node *best = choice->node;
            choice->non_violating += bits_count(screened.worse & bits_below(offset));
            screened.worse &= ~bits_below(offset);
            if (has_enough(choice, wanted))
                return;
            try_node(preemptor, cycle, cycle->cluster->order.items[block * WORD_BITS + offset], wanted, choice);
            screened.open &= screened.open - 1;
            if (has_preemption_bounds && choice->node != best && screened.open) {
                struct screened_nodes anew =
                    preemption_bounds_screen(&preemptor->preemption_bounds, cycle, block, screened.open,
                                             &choice->victim_cost, choice->tie_breaker);
                screened = (struct screened_nodes){screened.worse | anew.worse, anew.open};
            }
        }
        choice->non_violating += bits_count(screened.worse);
        if (has_enough(choice, wanted))
            return;
    }
}

static size_t position_of_nth(const uint64_t *nodes, size_t rank)
{
    size_t block = 0;
    while (rank >= bits_count(nodes[block]))
        rank -= bits_count(nodes[block++]);
    uint64_t word = nodes[block];
    while (rank--)
        word &= word - 1;
    return block * WORD_BITS + bits_lowest(word);
}

enum post_filter_result preemptor_run(struct preemptor *preemptor, struct cycle *cycle)
{
    const uint64_t *potential = cycle_resolvable_nodes(cycle);
    size_t count = 0;
    for (size_t block = 0; block < cycle->cluster->columns.blocks; block++)
        count += bits_count(potential[block]);
    struct choice choice = {.has_extenders = cycle_has_extenders(cycle)};
    if (count)
        try_nodes(preemptor, cycle, potential, position_of_nth(potential, hash_mix(cycle->pod->random_bits, 0) % count),
                  MIN(count, MAX(count * preemptor->min_candidate_percentage / 100, preemptor->min_candidates)),
                  &choice);
    bool has_failed = !choose_after_extenders(preemptor, cycle, &choice);
    if (choice.node) {
        cycle_nominate(cycle, choice.node, &preemptor->best_victims);
    } else if (cycle->post_filter_text && cycle->what_if_errors) {
        cycle_note_what_if_errors(cycle);
    } else if (cycle->post_filter_text && !has_failed) {
        g_autoptr(GString) text = g_string_new("preemption: ");
        reasons_count(&choice.refusals, "Preemption is not helpful for scheduling",
                      cycle->cluster->order.count - count);
        cycle_describe_reasons(cycle, &choice.refusals, text);
        cycle_note(cycle, choice.non_violating + choice.violating ? "preemption: no candidate node for preemption"
                                                                  : text->str);
    }
    vec_free(&choice.refusals);
    return choice.node ? POST_FILTER_NOMINATED : has_failed ? POST_FILTER_ERROR : POST_FILTER_NO_HELP;
}
