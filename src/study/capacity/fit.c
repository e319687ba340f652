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

static void put_fitting(struct json *json, const struct fit_request *request, const struct fitting *fitting)
{
    json_integer(json, "fits", (int64_t)fitting->pods);
    json_string(json, "message",
                fitting->next ? fitting->next->message : FORMAT("the limit of %zu pods is reached", request->max_pods));
    json_bool(json, "limit_reached", !fitting->next);
    json_string(json, "pod", FORMAT("%s/%s", request->spec->namespace, request->name));
    json_number(json, "cpu", (double)request->requests.cpu.amount / MILLI);
    json_integer(json, "memory_bytes", request->requests.memory.amount);
    json_number(json, "gpu", (double)request->requests.gpu_milli / MILLI);
    json_number(json, "at_s", to_seconds(fitting->time_us));
    put_next(json, fitting->next);
    json_begin_list(json, "nodes");
    FOR_EACH (node, fitting->nodes) {
        json_begin_map(json, NULL);
        json_string(json, "name", node->name);
        json_string(json, "pool", node->pool);
        json_string(json, "zone", *node->zone ? node->zone : NULL);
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
