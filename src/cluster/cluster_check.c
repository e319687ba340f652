/* The slow check that the cluster's cached totals agree with its pods. */
#include "base/check.h"
#include "cluster/cluster.h"

static void check_requested(const struct cluster *cluster, const struct node *node)
{
    struct requested_copy rest;
    requested_copy(&rest, &node->requested, cluster->catalog->resource_count);
    for (size_t card = 0; card < requested_numbered_cards(&node->requested); card++)
        CHECK(node->requested.card_milli[card] <= MILLI);
    FOR_EACH (placed, node->pods) {
        CHECK(placed == node->pods.items || placed[-1].priority >= placed->priority);
        requested_count(&rest.requested, placed->pod, placed->cards, -1);
    }
    for (int resource = 0; resource < cluster->catalog->resource_count; resource++)
        CHECK(!rest.amounts[resource]);
    for (size_t card = 0; card < requested_numbered_cards(&node->requested); card++)
        CHECK(!rest.card_milli[card]);
    CHECK(!rest.requested.placed_millicpu && !rest.requested.placed_memory_bytes);
    CHECK(!rest.requested.whole_cards_taken && !rest.requested.shared_cards_taken);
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
    size_t present = 0, pods = 0;
    FOR_EACH (node, cluster->nodes) {
        CHECK((*node)->present || !(*node)->pods.count);
        check_requested(cluster, *node);
        if ((*node)->present)
            check_columns(cluster, *node);
        present += (*node)->present;
        pods += (*node)->pods.count;
    }
    FOR_EACH (level, cluster->priorities)
        pods -= level->pods;
    CHECK(present == cluster->order.count && !pods);
    topology_counts_check(cluster->topology_counts);
}
