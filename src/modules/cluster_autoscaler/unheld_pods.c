/* Says why a pool's new node would not hold a pod, and warns of the pods that no pool's node holds. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include "model/quantity.h"

enum { MAX_WARNINGS = 5 };

/* For a shortage, appends how much the pod requests and how much the node has. */
static void add_shortage(const struct catalog *catalog, const struct pod *pod, const struct node *node, GString *reason)
{
    for (int resource = 0; resource < catalog->resource_count; resource++)
        if (strcmp(reason->str, FORMAT("Insufficient %s", catalog->resources[resource].name)) == 0)
            g_string_append_printf(reason, " (the pod requests %s, and %s is free%s)",
                                   quantity_format(pod_request(pod, resource).amount, resource).text,
                                   quantity_format(MAX(node_free(node, resource), 0), resource).text,
                                   node->requested.amounts[resource] ? " beside the DaemonSets and static pods" : "");
}

struct trial_result try_on_new_node(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                                    const struct pod *pod, GString *why)
{
    struct cluster_snapshot *snapshot = autoscaler_snapshot(autoscaler);
    struct trial_result best = {0};
    bool is_final = true;
    g_autoptr(GString) reason = g_string_new(NULL);
    for (size_t zone = 0; zone < pool->zones.count && !best.fits; zone++) {
        size_t mark = snapshot_fork(snapshot);
        const struct node *node = snapshot_add_node(snapshot, pool->node_templates.items[zone]);
        struct trial_result result = snapshot_try(snapshot, pod, node);
        if (result.fits && world_zone_is_lost(autoscaler->world, pool->zones.items[zone]))
            result = (struct trial_result){.filters_passed = SIZE_MAX, .reason = "its zone is lost"};
        is_final &= result.is_final;
        if (!zone || result.fits || result.filters_passed > best.filters_passed) {
            best = result;
            g_string_assign(reason, result.fits ? "" : result.reason);
            add_shortage(world_scenario(autoscaler->world)->catalog, pod, node, reason);
        }
        snapshot_revert(snapshot, mark);
    }
    if (!best.fits)
        because(why, "A new node of the pool %s would not hold it: %s.", pool->name, reason->str);
    best.is_final = is_final;
    return best;
}

void warn_if_unheld(struct cluster_autoscaler *autoscaler, const struct pod *pod, bool run_is_over)
{
    struct world *world = autoscaler->world;
    uint64_t class = hash_mix(pod_class(pod), run_is_over),
             workload = pod->spec->workload ? (uintptr_t)pod->spec->workload : pod_class(pod);
    if (map_count(&autoscaler->unheld_workloads) > MAX_WARNINGS || map_get(&autoscaler->unheld_workloads, workload) ||
        map_get(&autoscaler->examined_classes, class))
        return;
    map_put(&autoscaler->examined_classes, class, pod);
    g_autoptr(GString) why = g_string_new(NULL);
    FOR_EACH (pool, world_scenario(world)->fleet->pools) {
        if (!pool->is_autoscaled)
            continue;
        struct trial_result result = try_on_new_node(autoscaler, pool, pod, why);
        if (result.fits || !(result.is_final || run_is_over))
            return;
    }
    map_put(&autoscaler->unheld_workloads, workload, pod);
    if (map_count(&autoscaler->unheld_workloads) > MAX_WARNINGS)
        warnings_add(world_warnings(world), "the autoscaler adds no node for further pods; ask 'podsim explain --pod'");
    else
        warnings_add(world_warnings(world), "the autoscaler adds no node for the pod %s/%s. %s", pod->spec->namespace,
                     pod->name, why->str);
}
