#include "base/check.h"
#include "cluster/cluster.h"

static void check_usage(const struct cluster *cluster, const struct node *node)
{
    struct usage_copy rest;
    usage_copy(&rest, &node->usage, cluster->catalog->resource_count);
    for (size_t card = 0; card < usage_numbered_cards(&node->usage); card++)
        CHECK(node->usage.card_milli[card] <= MILLI);
    FOR_EACH (resident, node->residents) {
        CHECK(resident == node->residents.items || resident[-1].priority >= resident->priority);
        usage_count(&rest.usage, resident->pod, resident->cards, -1);
    }
    for (int resource = 0; resource < cluster->catalog->resource_count; resource++)
        CHECK(!rest.requested[resource]);
    for (size_t card = 0; card < usage_numbered_cards(&node->usage); card++)
        CHECK(!rest.card_milli[card]);
    CHECK(!rest.usage.placed_millicpu && !rest.usage.placed_memory_bytes);
    CHECK(!rest.usage.whole_cards_taken && !rest.usage.shared_cards_taken);
}

static void check_columns(const struct cluster *cluster, const struct node *node)
{
    const struct columns *columns = &cluster->columns;
    CHECK(cluster->order.items[node->position] == node);
    for (int resource = RESOURCE_CPU; resource < cluster->catalog->resource_count; resource++)
        CHECK(columns->resources[resource].free[node->position] == (double)node_free(node, resource));
    CHECK(bits_has(columns->has_slot, node->position) == (node_free(node, RESOURCE_PODS) > 0));
    CHECK(bits_has(columns->has_nominees, node->position) == (node->nominees.count > 0));
}

void cluster_check(struct cluster *cluster)
{
    cluster_refresh(cluster);
    size_t present = 0, residents = 0;
    FOR_EACH (node, cluster->nodes) {
        CHECK((*node)->present || !(*node)->residents.count);
        check_usage(cluster, *node);
        if ((*node)->present)
            check_columns(cluster, *node);
        present += (*node)->present;
        residents += (*node)->residents.count;
    }
    FOR_EACH (level, cluster->priorities)
        residents -= level->pods;
    CHECK(present == cluster->order.count && !residents);
    census_check(cluster->census);
}
