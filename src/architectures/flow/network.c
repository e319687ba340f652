/* Builds and solves a flow network, and traces the solution back to one node for each pod. */
#include "architectures/flow/network.h"

#include "base/check.h"

int32_t network_add_vertex(struct network *network, int32_t supply, struct node *machine)
{
    vec_push(&network->supplies, supply);
    vec_push(&network->machines, machine);
    network->supplies.items[SINK] -= supply;
    return (int32_t)network->supplies.count - 1;
}

int64_t network_solve(struct network *network)
{
    CHECK(solve_flow(network->supplies.items, network->supplies.count, network->arcs.items, network->arcs.count));
    vec_cover(&network->first_used, network->supplies.count);
    vec_cover(&network->next_used, network->arcs.count);
    int64_t cost = 0;
    for (size_t i = 0; i < network->arcs.count; i++) {
        const struct arc *arc = &network->arcs.items[i];
        if (!arc->flow)
            continue;
        cost += arc->flow * arc->cost;
        network->next_used.items[i] = network->first_used.items[arc->from];
        network->first_used.items[arc->from] = i + 1;
    }
    return cost;
}

struct node *network_follow(struct network *network, int32_t vertex)
{
    while (vertex != SINK && !network->machines.items[vertex]) {
        size_t index = network->first_used.items[vertex] - 1;
        struct arc *arc = &network->arcs.items[index];
        if (!--arc->flow)
            network->first_used.items[vertex] = network->next_used.items[index];
        vertex = arc->to;
    }
    return network->machines.items[vertex];
}

void network_free(struct network *network)
{
    vec_free(&network->supplies);
    vec_free(&network->machines);
    vec_free(&network->arcs);
    vec_free(&network->first_used);
    vec_free(&network->next_used);
}
