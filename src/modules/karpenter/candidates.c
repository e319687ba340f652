/* Decides which nodes may be disrupted, in which order, and how many. Mirrors NewCandidate, each method's ShouldDisrupt
 * and BuildDisruptionBudgetMapping, in pkg/controllers/disruption. */
#include "modules/karpenter/consolidation.h"

bool node_is_empty(const struct tracked_node *node)
{
    return karpenter_is_at_least(node->karpenter, KARPENTER_1_14) ? node->cost_of_movers <= 0 : !node->movers;
}

static enum obstacle timed(enum obstacle obstacle, int64_t end_us, int64_t *until_us)
{
    *until_us = MIN(*until_us, end_us);
    return obstacle;
}

static enum obstacle obstacle_to_reason(const struct tracked_node *node, enum disruption_reason reason)
{
    const struct node_pool *pool = node->pool->spec;
    if (reason == REASON_DRIFTED)
        return node->drifted_us == TIME_NEVER ? OBSTACLE_NOT_CALLED_FOR : OBSTACLE_NONE;
    if (node_is_empty(node) != (reason == REASON_EMPTY))
        return OBSTACLE_NOT_CALLED_FOR;
    if (pool->consolidate_after_us == TIME_NEVER || (reason == REASON_UNDERUTILIZED && pool->policy == WHEN_EMPTY))
        return OBSTACLE_POLICY;
    return reason == REASON_UNDERUTILIZED && !node->type ? OBSTACLE_UNKNOWN_TYPE : OBSTACLE_NONE;
}

enum obstacle node_obstacle(const struct tracked_node *node, enum disruption_reason reason, int64_t *until_us)
{
    struct karpenter *karpenter = node->karpenter;
    if (!node->pool || !node->is_initialized || node->state != NODE_STAYING)
        return OBSTACLE_NOT_READY;
    enum obstacle obstacle = obstacle_to_reason(node, reason);
    if (obstacle)
        return obstacle;
    int64_t now_us = world_now_us(karpenter->world);
    bool heeds_pods = reason != REASON_DRIFTED || node->terms.grace_us == TIME_NEVER;
    if (node->is_annotated)
        return OBSTACLE_NODE_ANNOTATION;
    if (heeds_pods && node->protected_until_us > now_us)
        return timed(OBSTACLE_POD_ANNOTATION, node->protected_until_us, until_us);
    if (reason != REASON_DRIFTED && node_consolidatable_us(node) > now_us)
        return timed(OBSTACLE_TOO_RECENT, node_consolidatable_us(node), until_us);
    if (node->nominated_until_us > now_us)
        return timed(OBSTACLE_NOMINATED, node->nominated_until_us, until_us);
    bool may_be_held = node->has_strict_budget;
    FOR_EACH (is_exhausted, node->exhausted)
        may_be_held |= **is_exhausted;
    for (size_t i = 0; heeds_pods && may_be_held && i < node->residents.count; i++)
        if ((node->has_strict_budget || *node->exhausted.items[i]) &&
            pod_is_held_by_budget(karpenter, &node->residents.items[i], false))
            return OBSTACLE_POD_BUDGET;
    return OBSTACLE_NONE;
}

/* The lowest goes first. For drift that is an empty node, and then the one that drifted first. */
static double rank_of(const struct tracked_node *node, enum disruption_reason reason)
{
    if (reason == REASON_DRIFTED)
        return (double)node->drifted_us - (node->movers ? 0 : 2 * (double)TIME_LIMIT_US);
    if (karpenter_is_at_least(node->karpenter, KARPENTER_1_14))
        return -node->price / (1 + node->cost_of_movers);
    double age_us = (double)(world_now_us(node->karpenter->world) - node->created_us);
    return node->cost_of_all * (node->terms.expire_after_us == TIME_NEVER
                                    ? 1
                                    : MAX(1 - age_us / (double)MAX(node->terms.expire_after_us, 1), 0));
}

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked_node *left = a, *right = b;
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : COMPARE(left->random_bits, right->random_bits);
}

static struct ranked_node ranked_for(struct tracked_node *node, enum disruption_reason reason)
{
    return (struct ranked_node){rank_of(node, reason),
                                hash_mix(world_seed(node->karpenter->world), node->machine->node->name_hash), node};
}

static bool has_rank(const struct tracked_node *node)
{
    return node->pool && node->is_initialized && node->state == NODE_STAYING;
}

/* Ranks all the nodes for consolidation. Few change places from one pass to the next, so it sorts by insertion. */
static void rank_again(struct karpenter *karpenter)
{
    ranked_nodes *all = &karpenter->by_rank;
    FOR_EACH (node, karpenter->hosts.nodes)
        if (!(*node)->is_ranked && has_rank(*node))
            vec_push(all, ranked_for(*node, REASON_UNDERUTILIZED));
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct ranked_node item = all->items[i];
        item.node->is_ranked = has_rank(item.node);
        if (!item.node->is_ranked)
            continue;
        item.rank = rank_of(item.node, REASON_UNDERUTILIZED);
        size_t place = kept++;
        for (; place && compare_ranks(&all->items[place - 1], &item) > 0; place--)
            all->items[place] = all->items[place - 1];
        all->items[place] = item;
    }
    all->count = kept;
}

void candidates_list(struct karpenter *karpenter, enum disruption_reason reason, tracked_nodes *candidates,
                     int64_t *until_us)
{
    nodes_refresh(karpenter);
    candidates->count = 0;
    if (reason == REASON_UNDERUTILIZED) {
        rank_again(karpenter);
        FOR_EACH (item, karpenter->by_rank)
            if (!node_obstacle(item->node, reason, until_us))
                vec_push(candidates, item->node);
        return;
    }
    ranked_nodes ranked = {0};
    FOR_EACH (node, karpenter->hosts.nodes)
        if ((reason == REASON_EMPTY ? node_is_empty(*node) : (*node)->drifted_us != TIME_NEVER) &&
            !node_obstacle(*node, reason, until_us))
            vec_push(&ranked, ranked_for(*node, reason));
    vec_sort(&ranked, compare_ranks);
    FOR_EACH (item, ranked)
        vec_push(candidates, item->node);
    vec_free(&ranked);
}

static bool is_active(const struct world *world, const struct node_budget *budget, int64_t *until_us)
{
    if (!budget->duration_us)
        return true;
    int64_t start_us = world_scenario(world)->start_date_us, date_us = start_us + world_now_us(world),
            began_us = cron_next_us(&budget->schedule, date_us - budget->duration_us);
    if (began_us <= date_us)
        *until_us = MIN(*until_us, began_us + budget->duration_us - start_us);
    return began_us <= date_us;
}

void pools_apply_budgets(struct karpenter *karpenter, enum disruption_reason reason, int64_t *until_us)
{
    FOR_EACH (pool, karpenter->pools)
        (*pool)->ready_nodes = (*pool)->disrupted_nodes = 0;
    FOR_EACH (item, karpenter->by_name) {
        const struct tracked_node *node = *item;
        if (!node->pool || !node->is_initialized)
            continue;
        if (node->state != NODE_STAYING || node->machine->unreachable_effects)
            node->pool->disrupted_nodes++;
        else
            node->pool->ready_nodes++;
    }
    FOR_EACH (item, karpenter->pools) {
        struct live_pool *pool = *item;
        int64_t allowed = INT32_MAX;
        for (size_t i = 0; pool->spec && i < pool->spec->budgets.count; i++) {
            const struct node_budget *budget = &pool->spec->budgets.items[i];
            if (budget->reasons & bit(reason) && is_active(karpenter->world, budget, until_us))
                allowed =
                    MIN(allowed, int_or_percent_rounded_up(budget->nodes, pool->ready_nodes + pool->disrupted_nodes));
        }
        pool->allowed = MAX(allowed - pool->disrupted_nodes, 0);
    }
}
