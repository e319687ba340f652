/* Solves a minimum-cost flow with LEMON's network simplex. This is the only C++ in podsim. */
#include "architectures/flow/solver.h"

// The solver needs nothing from LEMON's compiled library.
#define LEMON_ONLY_TEMPLATES
// LEMON copies records before it fills them in, which GCC warns of.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <lemon/network_simplex.h>
#include <lemon/smart_graph.h>

namespace
{

using Graph = lemon::SmartDigraph;

// Lets LEMON read the caller's arrays where they are.
template <typename Read> struct ById {
    Read read;
    template <typename Item> auto operator[](Item item) const
    {
        return read(Graph::id(item));
    }
};
template <typename Read> ById(Read) -> ById<Read>;

} // namespace

int solve_flow(const int32_t *supplies, size_t vertex_count, struct arc *arcs, size_t arc_count)
{
    Graph graph;
    graph.reserveArc(static_cast<int>(arc_count));
    for (size_t i = 0; i < vertex_count; i++)
        graph.addNode();
    for (size_t i = 0; i < arc_count; i++)
        graph.addArc(Graph::nodeFromId(arcs[i].from), Graph::nodeFromId(arcs[i].to));
    lemon::NetworkSimplex<Graph, int32_t, int64_t> simplex(graph);
    simplex.supplyMap(ById{[&](int id) { return supplies[id]; }});
    simplex.upperMap(ById{[&](int id) { return arcs[id].capacity; }});
    simplex.costMap(ById{[&](int id) { return arcs[id].cost; }});
    if (simplex.run() != decltype(simplex)::OPTIMAL)
        return 0;
    for (size_t i = 0; i < arc_count; i++)
        arcs[i].flow = simplex.flow(Graph::arcFromId(static_cast<int>(i)));
    return 1;
}
