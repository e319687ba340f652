/* Stores the answer of `podsim capacity fit`. The copies of the pod are scheduled in sim/fitting.c. */
#include "study/capacity/fit.h"

#include "model/quantity.h"
#include "text/json_writer.h"

/* Writes why the first copy that did not fit was rejected. `next` is NULL if the search stopped at its limit. */
static void put_next(struct json *json, const struct explanation *next)
{
    reason_counts counts = {0};
    for (size_t i = 0; next && i < next->nodes.count; i++)
        FOR_EACH (reason, next->nodes.items[i].reasons)
            reasons_count(&counts, *reason, 1);
    json_begin_map(json, "reasons");
    FOR_EACH (reason, counts)
        json_integer(json, reason->text, (int64_t)reason->nodes);
    json_end_map(json);
    vec_free(&counts);
    json_string(json, "next_could_preempt_on", next && next->result == EXPLAINED_PREEMPTS ? next->node : NULL);
}

static void begin_node(struct json *json, const struct fitted_node *node)
{
    json_begin_map(json, NULL);
    json_string(json, "name", node->name);
    json_string(json, "pool", node->pool);
    json_string(json, "zone", *node->zone ? node->zone : NULL);
}

/* Writes the nodes on which a DaemonSet does not fit, each with its reasons. */
static void put_misfits(struct json *json, const struct fitting *fitting)
{
    size_t eligible = fitting->pods + fitting->misfits.count;
    json_string(json, "message", FORMAT("it fits on %zu of %zu nodes", fitting->pods, eligible));
    json_integer(json, "eligible_nodes", (int64_t)eligible);
    json_integer(json, "unsuited_nodes", (int64_t)fitting->unsuited_nodes);
    json_begin_list(json, "misfits");
    FOR_EACH (misfit, fitting->misfits) {
        g_autoptr(GString) reasons = g_string_new(NULL);
        FOR_EACH (node, misfit->why->nodes)
            for (size_t i = 0; strcmp(node->name, misfit->node.name) == 0 && i < node->reasons.count; i++)
                g_string_append_printf(reasons, "%s%s", i ? ", " : "", node->reasons.items[i]);
        begin_node(json, &misfit->node);
        json_string(json, "reason", reasons->len ? reasons->str : misfit->why->message);
        json_bool(json, "could_preempt", misfit->why->result == EXPLAINED_PREEMPTS);
        json_end_map(json);
    }
    json_end_list(json);
}

static void put_fitting(struct json *json, const struct fit_request *request, const struct fitting *fitting)
{
    json_integer(json, "fits", (int64_t)fitting->pods);
    if (request->daemon_set)
        put_misfits(json, fitting);
    else
        json_string(json, "message",
                    fitting->next ? fitting->next->message
                                  : FORMAT("the limit of %zu pods is reached", request->max_pods));
    json_bool(json, "limit_reached", !fitting->next && !request->daemon_set);
    json_string(json, "pod", FORMAT("%s/%s", request->spec->namespace, request->name));
    json_number(json, "cpu", (double)request->requests.cpu.amount / MILLI);
    json_integer(json, "memory_bytes", request->requests.memory.amount);
    json_number(json, "gpu", (double)pod_requests_gpus(&request->requests) / MILLI);
    json_number(json, "at_s", to_seconds(fitting->time_us));
    put_next(json, fitting->next);
    json_begin_list(json, "nodes");
    FOR_EACH (node, fitting->nodes) {
        begin_node(json, node);
        json_integer(json, "fits", (int64_t)node->pods);
        json_end_map(json);
    }
    json_end_list(json);
}

bool fit_run(struct planner *planner, const struct fit_request *request)
{
    planner_begin(planner, "capacity-fit", 0);
    const struct variant *variant =
        planner_run(planner, planner->base->name, planner->settings, NULL, (requirement_list){0});
    struct json *json = planner_begin_answer(planner, "fit", variant);
    if (variant) {
        struct fitting fitting;
        fitting_find(variant->scenario, planner->seeds.first, request, &fitting);
        put_fitting(json, request, &fitting);
        fitting_free(&fitting);
    }
    return planner_conclude(planner, json);
}
