/* Runs a scenario to the end of its window. Then it submits copies of one pod until one of them does not fit, or a
 * DaemonSet's pod for each node. */
#include "sim/fitting.h"

#include <stdlib.h>

#include "sim/settled_cluster.h"

static int compare_nodes(const void *a, const void *b)
{
    const struct fitted_node *left = a, *right = b;
    return left->pods != right->pods ? COMPARE(right->pods, left->pods) : strcmp(left->name, right->name);
}

static struct fitted_node describe_node(const struct world *world, const struct node *node, size_t pods)
{
    return (struct fitted_node){node->name, node_spec_pool(world_scenario(world)->catalog, node->spec), node->zone,
                                pods};
}

/* Submits one more copy, for the node `pinned` unless that is NULL. Returns its node, or else NULL and sets `why`. */
static const struct node *try_copy(struct world *world, const struct fit_request *request, size_t number, symbol pinned,
                                   struct explanation **why)
{
    struct pod_instance *instance =
        world_create_pod(world, request->spec, FORMAT("%s-more-%zu", request->name, number));
    instance->queued.pod.requests = request->requests;
    instance->queued.pod.pinned = pinned;
    world_try_pod(world, instance);
    if (instance->node)
        return instance->node;
    /* A pod that never reached a scheduler, as when a quota refuses it, has only its reason to show. */
    bool was_refused = !instance->queued.pipeline && instance->queued.wait_reason && !instance_is_kept_out(instance);
    *why = was_refused
               ? explanation_create(instance_pod(instance), EXPLAINED_UNSCHEDULABLE, instance->queued.wait_reason)
               : world_explain_pod(world, instance);
    return NULL;
}

static void try_each_node(struct world *world, const struct fit_request *request, struct fitting *fitting)
{
    size_t tried = 0;
    FOR_EACH (machine, world_machines(world)) {
        const struct node *node = (*machine)->node;
        struct explanation *why = NULL;
        if (!node->present)
            continue;
        if (!node_affinity_allows(&request->spec->node_affinity, node->spec) ||
            taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, request->spec->tolerations)) {
            fitting->unsuited_nodes++;
        } else if (try_copy(world, request, ++tried, node->name, &why)) {
            vec_push(&fitting->nodes, describe_node(world, node, 1));
        } else {
            explanation_keep_best(why, node->name);
            vec_push(&fitting->misfits, (struct misfit){describe_node(world, node, 0), why});
        }
    }
    fitting->pods = fitting->nodes.count;
}

static void fill_up(struct world *world, const struct fit_request *request, struct fitting *fitting)
{
    struct map numbers = {0};
    while (fitting->pods < request->max_pods) {
        const struct node *node = try_copy(world, request, fitting->pods + 1, NULL, &fitting->next);
        if (!node)
            break;
        size_t number = map_number(&numbers, node->id);
        if (number == fitting->nodes.count)
            vec_push(&fitting->nodes, describe_node(world, node, 0));
        fitting->nodes.items[number].pods++;
        fitting->pods++;
    }
    vec_sort(&fitting->nodes, compare_nodes);
    map_free(&numbers);
}

void fitting_find(const struct scenario *scenario, uint64_t seed, const struct fit_request *request,
                  struct fitting *fitting)
{
    struct scenario cut = *scenario;
    cut.until_us = scenario_sources_end_us(scenario) ? scenario_sources_end_us(scenario) : scenario->until_us;
    /* A DaemonSet takes the place of the cluster's own of the same name. */
    cut.pods = (__typeof__(cut.pods)){0};
    cut.controllers = (__typeof__(cut.controllers)){0};
    FOR_EACH (pod, scenario->pods)
        if (!request->daemon_set || (*pod)->controller != request->daemon_set)
            vec_push(&cut.pods, *pod);
    FOR_EACH (controller, scenario->controllers)
        if (controller->workload != request->daemon_set)
            vec_push(&cut.controllers, *controller);
    struct world *world = settled_cluster_create(&cut, seed);
    *fitting = (struct fitting){.time_us = cut.until_us == TIME_NEVER ? 0 : cut.until_us};
    FOR_EACH (name, request->excluded_nodes) {
        const struct node *node = cluster_find_node(world_cluster(world), *name);
        if (node && world_machine(world, node)->exists)
            world_remove_node(world, world_machine(world, node));
    }
    world_provide_claims(world, request->spec);
    (request->daemon_set ? try_each_node : fill_up)(world, request, fitting);
    world_destroy(world);
    vec_free(&cut.pods);
    vec_free(&cut.controllers);
}

void fitting_free(struct fitting *fitting)
{
    vec_free(&fitting->nodes);
    explanation_destroy(fitting->next);
    FOR_EACH (misfit, fitting->misfits)
        explanation_destroy(misfit->why);
    vec_free(&fitting->misfits);
}
