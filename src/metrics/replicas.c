/* Counts each workload's replicas by node and by zone, in one walk over the cluster. */
#include "metrics/replicas.h"

/* Counts a workload's replicas in the node or zone that is being walked, and keeps the largest such count. */
struct domain_count {
    const void *domain;
    uint32_t here, largest;
};

struct replica_count {
    uint32_t total;
    struct domain_count node, zone;
};

static void count_at(struct domain_count *count, const void *domain)
{
    count->here = count->domain == domain ? count->here + 1 : 1;
    count->domain = domain;
    count->largest = MAX(count->largest, count->here);
}

/* Numbers the workloads from 1. The number 0 collects the pods that do not count. */
static void number_workloads(struct replicas *replicas, const struct catalog *catalog)
{
    struct map numbers = {0};
    FOR_EACH (spec, catalog->specs)
        vec_push(&replicas->workload_of_spec,
                 (*spec)->workload ? 1 + map_number(&numbers, (uintptr_t)(*spec)->workload) : 0);
    vec_cover(&replicas->workloads, map_count(&numbers));
    map_free(&numbers);
}

static void count_replicas(struct replicas *replicas, const struct cluster *cluster)
{
    enum { PREFETCH_DISTANCE = 8 };
    memset(replicas->workloads.items, 0, replicas->workloads.count * sizeof *replicas->workloads.items);
    FOR_EACH (zone, cluster->zones) {
        FOR_EACH (node, zone->nodes) {
            if (node + PREFETCH_DISTANCE <= &vec_last(&zone->nodes)) {
                prefetch(node[PREFETCH_DISTANCE], sizeof **node);
                node_prefetch(node[PREFETCH_DISTANCE / 2]);
            }
            FOR_EACH (placed, (*node)->pods) {
                struct replica_count *count =
                    &replicas->workloads
                         .items[placed->terminating ? 0 : replicas->workload_of_spec.items[placed->spec->index]];
                count->total++;
                count_at(&count->node, *node);
                count_at(&count->zone, zone);
            }
        }
    }
}

void replicas_sample(struct replicas *replicas, const struct cluster *cluster, double *gauges)
{
    if (!replicas->workloads.count)
        number_workloads(replicas, cluster->catalog);
    if (replicas->workloads.count == 1)
        return;
    count_replicas(replicas, cluster);
    double workloads = 0, node_sum = 0, zone_sum = 0, node_largest = 0, zone_largest = 0;
    for (const struct replica_count *count = replicas->workloads.items + 1; count <= &vec_last(&replicas->workloads);
         count++) {
        if (count->total < 2)
            continue;
        double on_node = (double)count->node.largest / count->total,
               in_zone = (double)count->zone.largest / count->total;
        workloads++;
        node_sum += on_node;
        zone_sum += in_zone;
        node_largest = MAX(node_largest, on_node);
        zone_largest = MAX(zone_largest, in_zone);
    }
    gauges[GAUGE_HAS_REPLICAS] = workloads > 0;
    gauges[GAUGE_NODE_SHARE_MEAN] = ratio(node_sum, workloads);
    gauges[GAUGE_ZONE_SHARE_MEAN] = ratio(zone_sum, workloads);
    gauges[GAUGE_NODE_SHARE_LARGEST] = node_largest;
    gauges[GAUGE_ZONE_SHARE_LARGEST] = zone_largest;
}

void replicas_free(struct replicas *replicas)
{
    vec_free(&replicas->workload_of_spec);
    vec_free(&replicas->workloads);
}
