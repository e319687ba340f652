/* Scheduling decisions as JSON, for `podsim explain` and `podsim verify`. */
#include "present/decisions.h"
#include "text/json_writer.h"

static void put_devices(struct json *json, const struct explained_node *node)
{
    json_begin_map(json, "devices");
    FOR_EACH (claim, node->claims) {
        json_begin_list(json, claim->name);
        FOR_EACH (device, claim->devices)
            json_string(json, NULL, *device);
        json_end_list(json);
    }
    json_end_map(json);
}

static void put_node(struct json *json, const struct explanation *explanation, const struct explained_node *node)
{
    json_begin_map(json, node->name);
    json_bool(json, "feasible", node->feasible);
    if (node->feasible) {
        json_begin_map(json, "scores");
        for (size_t i = 0; i < explanation->scorers.count; i++)
            json_integer(json, explanation->scorers.items[i].name, node->scores[i]);
        json_end_map(json);
        json_integer(json, "total", node->total);
        if (node->claims.count)
            put_devices(json, node);
    } else {
        json_string(json, "plugin", node->plugin);
        json_begin_list(json, "reasons");
        FOR_EACH (reason, node->reasons)
            json_string(json, NULL, *reason);
        json_end_list(json);
    }
    json_end_map(json);
}

void decision_put_nodes(struct json *json, const struct explanation *explanation)
{
    json_begin_map(json, "nodes");
    FOR_EACH (node, explanation->nodes)
        put_node(json, explanation, node);
    json_end_map(json);
}

void decision_put_best(struct json *json, const struct explanation *explanation)
{
    json_begin_list(json, "best");
    FOR_EACH (node, explanation->nodes)
        if (node->best)
            json_string(json, NULL, node->name);
    json_end_list(json);
}

static void put_outcome(struct json *json, const struct explanation *explanation)
{
    if (explanation->result == EXPLAINED_SCHEDULED) {
        json_string(json, "node", explanation->node);
        decision_put_best(json, explanation);
        return;
    }
    json_string(json, "message", explanation->message);
    if (explanation->result == EXPLAINED_PREEMPTS) {
        json_string(json, "nominated", explanation->node);
        json_begin_list(json, "victims");
        FOR_EACH (victim, explanation->victims)
            json_string(json, NULL, victim->name);
        json_end_list(json);
    }
}

void decision_print_json(const struct explanation *explanation, const struct attempt *attempt, FILE *out)
{
    static const char *const results[] = {"scheduled", "preempts", "unschedulable", "gated", "error", "refused"};
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_string(json, "pod", explanation->pod);
    if (attempt) {
        json_number(json, "time_s", to_seconds(attempt->time_us));
        json_integer(json, "attempt", attempt->instance);
    }
    json_string(json, "result", results[explanation->result]);
    put_outcome(json, explanation);
    if (explanation->autoscaler)
        json_string(json, "autoscaler", explanation->autoscaler);
    decision_put_nodes(json, explanation);
    json_end_map(json);
    json_print_line(json, out);
}

void node_history_print_json(const struct node_history *history, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (moment, history->moments)
        g_string_append_printf(text, "%s%s", text->len ? FORMAT(" %s: ", moment->heading) : "", moment->text);
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_string(json, "node", history->name);
    json_string(json, "pool", history->pool);
    json_number(json, "time_s", to_seconds(history->moments.items[0].time_us));
    json_bool(json, "managed", history->is_managed);
    json_number(json, "removed_s", history->removed_us == TIME_NEVER ? NAN : to_seconds(history->removed_us));
    json_string(json, "autoscaler", text->str);
    json_end_map(json);
    json_print_line(json, out);
}
