/* The four methods that find a command, and its validation. Mirrors emptiness.go, drift.go, consolidation.go,
 * multinodeconsolidation.go, singlenodeconsolidation.go and validation.go, in pkg/controllers/disruption. */
#include "modules/karpenter/consolidation.h"

#include "modules/karpenter/pool_options.h"
#include "modules/karpenter/spare_room.h"

enum { MIN_TYPES_FOR_SPOT = 15, MAX_NODES_AT_ONCE = 101 };

const struct planned_pod *plan_stranded_pod(const struct plan *plan)
{
    FOR_EACH (pod, plan->pods)
        if (pod->origin != FROM_QUEUE &&
            (!pod->is_placed || (pod->origin == FROM_CANDIDATE && pod->node && !pod->node->is_initialized)))
            return pod;
    return NULL;
}

static void set_command(struct command *command, struct tracked_node *const *nodes, size_t count,
                        const struct planned_claim *claims, size_t claim_count)
{
    command->candidates.count = command->claims.count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(&command->candidates, nodes[i]);
    for (size_t i = 0; i < claim_count; i++)
        vec_push(&command->claims, claims[i]);
}

static bool keep_cheaper(struct planned_claim *claim, double price)
{
    const struct node_pool *pool = claim->spec;
    return options_keep_cheaper(&pool->space, &claim->options, price) &&
           !pool_unmet_min_values(pool, &claim->options, claim->min_values);
}

/* Keeps the cheapest types, and as many more as minValues needs. */
static void keep_cheapest(struct planned_claim *claim, size_t count)
{
    const struct node_pool *pool = claim->spec;
    struct options rest = claim->options;
    memset(claim->options.types, 0, sizeof claim->options.types);
    for (size_t kept = 0; kept < count || pool_unmet_min_values(pool, &claim->options, claim->min_values); kept++) {
        size_t cheapest = (size_t)(options_cheapest(&pool->space, &rest).type - pool->space.table->types.items);
        bits_assign(rest.types, cheapest, false);
        bits_assign(claim->options.types, cheapest, true);
    }
}

/* Several nodes are not merged into one of their own types, as it would be better to keep that node. */
static bool keep_other_types(struct planned_claim *claim, struct tracked_node *const *nodes, size_t count)
{
    const struct type_table *table = claim->spec->space.table;
    double price = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const struct offered_type *same = table == nodes[i]->pool->spec->space.table
                                              ? nodes[i]->type
                                              : type_table_find(table, nodes[i]->type->node->name);
        if (same && bits_has(claim->options.types, (size_t)(same - table->types.items)))
            price = MIN(price, nodes[i]->price);
    }
    return keep_cheaper(claim, price);
}

/* Narrows the claim to the machines that are worth the change. */
static const char *keep_worthwhile(const struct karpenter *karpenter, struct planned_claim *claim,
                                   struct tracked_node *const *nodes, size_t count)
{
    bool are_spot = options_allow(&claim->options, CAPACITY_SPOT), are_priced = true;
    for (size_t i = 0; i < count; i++) {
        are_priced &= nodes[i]->price > 0 || karpenter_is_at_least(karpenter, KARPENTER_1_14);
        are_spot &= nodes[i]->is_spot;
    }
    if (are_spot && !karpenter->settings->replaces_spot_with_spot)
        return "SpotToSpotConsolidation is disabled, can't replace a spot node with a spot node";
    if (are_spot)
        claim->options.choices[CHOICE_CAPACITY_TYPE] = bit(CAPACITY_SPOT);
    if (!keep_cheaper(claim, are_priced ? nodes_price(nodes, count) : 0))
        return "Can't replace with a cheaper node";
    const struct option_space *space = &claim->spec->space;
    struct options as_spot = claim->options;
    as_spot.choices[CHOICE_CAPACITY_TYPE] &= bit(CAPACITY_SPOT);
    if (options_cheapest(space, &as_spot).type)
        claim->options.choices[CHOICE_CAPACITY_TYPE] = bit(CAPACITY_SPOT);
    if (count > 1)
        return keep_other_types(claim, nodes, count) ? NULL : "Can't replace with a cheaper node";
    if (are_spot && options_count_types(space, &claim->options) < MIN_TYPES_FOR_SPOT)
        return "SpotToSpotConsolidation requires 15 cheaper instance type options than the current candidate to "
               "consolidate";
    if (are_spot)
        keep_cheapest(claim, MIN_TYPES_FOR_SPOT);
    return NULL;
}

/* Under the policy Balanced, a move must save at least half as large a share of its pool's price as the share of the
 * pool's pods that it disrupts. */
static bool is_balanced(const struct karpenter *karpenter, const struct planned_claim *claim,
                        struct tracked_node *const *nodes, size_t count)
{
    FOR_EACH (pool, karpenter->pools) {
        if (!(*pool)->spec || (*pool)->spec->policy != BALANCED)
            continue;
        double price = 0, own_price = 0, own_cost = 0, pool_price = 0, pool_cost = 0;
        for (size_t i = 0; i < count; i++) {
            price += nodes[i]->price;
            own_price += nodes[i]->pool == *pool ? nodes[i]->price : 0;
            own_cost += nodes[i]->pool == *pool ? 1 + nodes[i]->cost_of_movers : 0;
        }
        FOR_EACH (node, karpenter->by_name) {
            pool_price += (*node)->pool == *pool ? (*node)->price : 0;
            pool_cost += (*node)->pool == *pool ? 1 + (*node)->cost_of_movers : 0;
        }
        struct offering offering =
            claim ? options_cheapest(&claim->spec->space, &claim->options) : (struct offering){0};
        double saving = (price - (offering.type ? offering.type->prices[offering.kind] : 0)) * own_price / price;
        if (own_cost > 0 && !(saving / pool_price >= 0.5 * own_cost / pool_cost))
            return false;
    }
    return true;
}

const char *command_consolidate(struct command *command, struct tracked_node *const *nodes, size_t count,
                                enum plan_purpose purpose)
{
    const struct plan *plan = plan_make(command->karpenter, nodes, count, purpose);
    if (plan->claims.count > 1)
        return "Can't remove without creating 2 or more candidates";
    if (plan_stranded_pod(plan))
        return "Not all pods would schedule";
    struct planned_claim *claim = plan->claims.count ? plan->claims.items : NULL;
    const char *reason = claim ? keep_worthwhile(command->karpenter, claim, nodes, count) : NULL;
    if (!reason && !is_balanced(command->karpenter, claim, nodes, count))
        reason = "The saving is too small for the disruption, by the policy Balanced";
    if (!reason)
        set_command(command, nodes, count, claim, plan->claims.count);
    return reason;
}

/* Keeps as many of the nodes, in order, as their pools' budgets allow. */
static void keep_within_budgets(const tracked_nodes *nodes, tracked_nodes *kept, bool *is_held_back)
{
    size_t count = 0, total = nodes->count;
    vec_reserve(kept, total);
    for (size_t i = 0; i < total; i++) {
        *is_held_back |= !nodes->items[i]->pool->allowed;
        if (nodes->items[i]->pool->allowed) {
            nodes->items[i]->pool->allowed--;
            kept->items[count++] = nodes->items[i];
        }
    }
    kept->count = count;
}

/* Does as command_consolidate, and returns whether it made the command. Most tries are ruled out without a plan. */
static bool try_consolidating(struct command *command, const struct spare_room *room, struct tracked_node *const *nodes,
                              size_t count)
{
    if (world_scenario(command->karpenter->world)->engine.engine != ENGINE_FAST)
        return !command_consolidate(command, nodes, count, PLAN_TO_CONSOLIDATE);
    return spare_room_may_pay(room, nodes, count) && !command_consolidate(command, nodes, count, PLAN_AS_A_TRY);
}

static void find_drifted(struct command *command, const tracked_nodes *candidates, bool *is_held_back)
{
    FOR_EACH (node, *candidates) {
        *is_held_back |= !(*node)->pool->allowed;
        const struct plan *plan = (*node)->pool->allowed ? plan_make(command->karpenter, node, 1, PLAN_IN_FULL) : NULL;
        if (plan && !plan_stranded_pod(plan)) {
            set_command(command, node, 1, plan->claims.items, plan->claims.count);
            return;
        }
    }
}

/* Searches for the longest run of the first candidates that can go together. */
static void find_several(struct command *command, const tracked_nodes *candidates, bool *is_held_back)
{
    tracked_nodes allowed = {0};
    keep_within_budgets(candidates, &allowed, is_held_back);
    struct spare_room room = spare_room_find(command->karpenter);
    for (size_t low = 2, high = MIN(allowed.count, MAX_NODES_AT_ONCE); low <= high;) {
        size_t count = (low + high) / 2;
        if (!try_consolidating(command, &room, allowed.items, count))
            high = count - 1;
        else
            low = count + 1;
    }
    spare_room_free(&room);
    vec_free(&allowed);
}

/* The pools take turns, so that one with many candidates does not hold up the others. */
static void find_single(struct command *command, const tracked_nodes *candidates, bool *is_held_back)
{
    struct karpenter *karpenter = command->karpenter;
    size_t pools = karpenter->pools.count, *next = g_new0(size_t, pools), left = candidates->count;
    size_t turn = hash_mix(world_seed(karpenter->world), (uint64_t)world_now_us(karpenter->world)) % pools;
    struct spare_room room = spare_room_find(karpenter);
    for (; left && !command->candidates.count; turn = (turn + 1) % pools) {
        const struct live_pool *pool = karpenter->pools.items[turn];
        while (next[turn] < candidates->count && candidates->items[next[turn]]->pool != pool)
            next[turn]++;
        if (next[turn] == candidates->count)
            continue;
        struct tracked_node *const *node = &candidates->items[next[turn]++];
        left--;
        *is_held_back |= !pool->allowed;
        if (pool->allowed)
            try_consolidating(command, &room, node, 1);
    }
    spare_room_free(&room);
    g_free(next);
}

bool command_compute(struct command *command, const tracked_nodes *candidates, bool *is_held_back)
{
    command->candidates.count = command->claims.count = 0;
    if (command->method == METHOD_EMPTINESS) {
        keep_within_budgets(candidates, &command->candidates, is_held_back);
        return command->candidates.count;
    }
    plan_begin_series(command->karpenter);
    (command->method == METHOD_DRIFT        ? find_drifted
     : command->method == METHOD_MULTI_NODE ? find_several
                                            : find_single)(command, candidates, is_held_back);
    plan_end_series(command->karpenter);
    return command->candidates.count;
}

/* Whether the new claim could become each type that the old one could. */
static bool has_same_types(const struct planned_claim *old, const struct planned_claim *new)
{
    bool has_all = old->pool->spec == old->spec && old->spec->space.table == new->spec->space.table;
    for (size_t i = 0; i < TYPE_WORDS; i++)
        has_all &= !(old->options.types[i] & ~new->options.types[i]);
    return has_all;
}

bool command_validate(struct command *command)
{
    struct karpenter *karpenter = command->karpenter;
    enum disruption_reason reason = reason_of(command->method);
    size_t proposed = command->candidates.count, kept = 0;
    int64_t unused_us = TIME_NEVER;
    nodes_refresh(karpenter);
    FOR_EACH (node, command->candidates)
        if (!node_obstacle(*node, reason, &unused_us))
            command->candidates.items[kept++] = *node;
    command->candidates.count = kept;
    pools_apply_budgets(karpenter, reason, &unused_us);
    keep_within_budgets(&command->candidates, &command->candidates, &(bool){false});
    if (reason == REASON_EMPTY || command->candidates.count < proposed)
        return reason == REASON_EMPTY && command->candidates.count;
    const struct plan *plan = plan_make(karpenter, command->candidates.items, proposed, PLAN_TO_CONSOLIDATE);
    return plan->claims.count == command->claims.count && !plan_stranded_pod(plan) &&
           (!plan->claims.count || has_same_types(command->claims.items, plan->claims.items));
}
