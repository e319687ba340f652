/* Runs a scenario to the end of its window, and then submits copies of one pod until one of them does not fit. */
#include "sim/fitting.h"

#include <stdlib.h>

#include "world/world.h"

static int compare_nodes(const void *a, const void *b)
{
    const struct fitted_node *left = a, *right = b;
    return left->pods != right->pods ? COMPARE(right->pods, left->pods) : strcmp(left->name, right->name);
}

static void fill_up(struct world *world, const struct fit_request *request, struct fitting *fitting)
{
    struct map numbers = {0};
    world_provide_claims(world, request->spec);
    while (fitting->pods < request->max_pods && !fitting->next) {
        struct pod_instance *instance =
            world_create_pod(world, request->spec, FORMAT("%s-more-%zu", request->name, fitting->pods + 1));
        instance->queued.pod.requests = request->requests;
        world_try_pod(world, instance);
        const struct node *node = instance->node;
        if (!node) {
            /* A pod that never reached a scheduler has only its reason to show. */
            bool was_held =
                !instance->queued.pipeline && instance->queued.wait_reason && !instance_is_kept_out(instance);
            fitting->next = was_held ? explanation_create(instance_pod(instance), EXPLAINED_UNSCHEDULABLE,
                                                          instance->queued.wait_reason)
                                     : world_explain_pod(world, instance);
            continue;
        }
        size_t number = map_number(&numbers, node->id);
        if (number == fitting->nodes.count)
            vec_push(&fitting->nodes,
                     (struct fitted_node){node->name, node_spec_pool(world_scenario(world)->catalog, node->spec),
                                          node->zone});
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
    struct world *world = world_create(&cut, seed, NULL);
    world_start(world);
    while (world_step(world))
        continue;
    *fitting = (struct fitting){.time_us = cut.until_us == TIME_NEVER ? 0 : cut.until_us};
    FOR_EACH (name, request->excluded_nodes) {
        const struct node *node = cluster_find_node(world_cluster(world), *name);
        if (node && world_machine(world, node)->exists)
            world_remove_node(world, world_machine(world, node));
    }
    /* Dead nodes are tainted now, because the scheduler would send pods to them until their failure is noticed. */
    FOR_EACH (machine, world_machines(world))
        if ((*machine)->failed && (*machine)->node->present && !(*machine)->unreachable_effects)
            world_mark_unreachable(world, *machine, EFFECT_NO_SCHEDULE);
    fill_up(world, request, fitting);
    world_destroy(world);
}

void fitting_free(struct fitting *fitting)
{
    vec_free(&fitting->nodes);
    explanation_destroy(fitting->next);
}
