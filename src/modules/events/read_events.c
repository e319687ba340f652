/* Reads the scenario's `events`. */
#include "modules/events/events.h"

#include "model/pod_revision.h"
#include "model/quantity.h"
#include "modules/workloads/settings.h"
#include "text/field.h"
#include "text/time_text.h"

#define AMOUNT_KEYS "count", "largest", "skip"
#define VERBS "fail", "recover", "cordon", "drain", "uncordon", "remove", "upgrade", "scale", "roll"

struct event_reading {
    const struct module_loading *loading;
    struct read_context *in;
    struct scenario *scenario;
    VEC(struct action) actions;
};

void events_read_nodes(const struct module_loading *loading, const struct doc *doc, struct action *action)
{
    struct error *err = loading->in->err;
    bool upgrades = action->kind == ACTION_UPGRADE;
    action->nodes =
        node_choice_read(loading, doc,
                         upgrades ? NAMES(NODE_CHOICE_KEYS, AMOUNT_KEYS, "parallel", "downtime", "timeout", "surge")
                                  : NAMES(NODE_CHOICE_KEYS, AMOUNT_KEYS));
    action->takes_largest = doc_get(doc, "largest");
    action->max_nodes =
        (size_t)field_integer(doc_get(doc, action->takes_largest ? "largest" : "count"), INT64_MAX, 0, NODE_LIMIT, err);
    action->skipped_nodes = (size_t)field_integer(doc_get(doc, "skip"), 0, 0, NODE_LIMIT, err);
    if (doc_get(doc, action->takes_largest ? "count" : "skip"))
        error_at(err, doc->where, "count takes nodes by chance, and largest by their size after any that skip spares",
                 action->takes_largest ? "count and largest do not go together" : "skip needs largest");
    action->upgrade = (struct upgrade_plan){
        .parallel = (size_t)field_integer(doc_get(doc, "parallel"), 1, 1, NODE_LIMIT, err),
        .downtime_us = field_duration_us(doc_get(doc, "downtime"), 5 * MINUTE_US, err),
        .timeout_us = field_duration_us(doc_get(doc, "timeout"), TIME_NEVER, err),
        .surges = field_bool(doc_get(doc, "surge"), false, err),
    };
}

static struct revision next_revision(struct event_reading *reading, const struct doc *doc,
                                     const struct controller_spec *controller)
{
    struct catalog *catalog = reading->in->catalog;
    struct revision revision = *controller_spec_current(controller);
    FOR_EACH (earlier, reading->actions)
        if (earlier->kind == ACTION_ROLL && earlier->workload == controller->workload)
            revision = earlier->revision;
    symbol hash = catalog_intern(catalog, name_suffix_of(hash_text(reading->actions.count, revision.name), 10).text);
    revision.spec =
        pod_spec_relabel(catalog, revision.spec, catalog_intern(catalog, controller_revision_label(controller)), hash);
    revision.name = catalog_intern(catalog, FORMAT("%s-%s", controller->name, hash));
    if (doc_get(doc, "cpu"))
        request_override(&revision.requests.cpu,
                         quantity_field(doc_get(doc, "cpu"), RESOURCE_CPU, 0, reading->in->err));
    if (doc_get(doc, "memory")) {
        request_override(&revision.requests.memory,
                         quantity_field(doc_get(doc, "memory"), RESOURCE_MEMORY, 0, reading->in->err));
        warn_if_tiny_memory(reading->in, revision.requests.memory.amount, doc->where);
    }
    return revision;
}

static void read_workload_action(struct event_reading *reading, const struct doc *doc, struct action *action)
{
    struct read_context *in = reading->in;
    bool scales = action->kind == ACTION_SCALE;
    if (scales || doc->kind != DOC_SCALAR)
        field_strict_map(doc, scales ? NAMES("workload", "replicas") : NAMES("workload", "cpu", "memory"), in->err);
    const char *name =
        field_text(doc->kind == DOC_SCALAR ? doc : field_required(doc, "workload", in->err), "", in->err);
    const struct controller_spec *controller =
        failed(in->err) ? NULL : workloads_find_spec(in, reading->scenario, name, doc->where);
    if (!controller)
        return;
    action->workload = controller->workload;
    if (scales ? !controller_has_replicas(controller)
               : !g_strv_contains(NAMES("Deployment", "StatefulSet", "DaemonSet"), controller->kind_name))
        error_at(in->err, doc->where,
                 scales ? "name a Deployment, a ReplicaSet or a StatefulSet"
                        : "name a Deployment, a StatefulSet or a DaemonSet",
                 "a %s cannot be %s", controller->kind_name, scales ? "scaled" : "rolled");
    else if (scales)
        action->replicas =
            (int32_t)field_integer(field_required(doc, "replicas", in->err), 0, 0, REPLICA_LIMIT, in->err);
    else
        action->revision = next_revision(reading, doc, controller);
    if (!scales && (controller->rollout.paused || controller->rollout.strategy == ROLLOUT_ON_DELETE))
        warnings_add(in->warnings, "%s: %s %s, so the roll replaces no running pod", PLACE(doc->where),
                     controller->workload, controller->rollout.paused ? "is paused" : "updates on delete");
}

static void read_event(struct event_reading *reading, const struct doc *event)
{
    static const char *const verbs[ACTION_KINDS] = {VERBS};
    struct error *err = reading->in->err;
    struct action action = {.at_us = field_duration_us(doc_get(event, "at"), 0, err),
                            .for_us = field_duration_us(doc_get(event, "for"), TIME_NEVER, err)};
    size_t verb_count = 0;
    for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++)
        if (doc_get(event, verbs[kind]) && !verb_count++)
            action.kind = kind;
    if (verb_count != 1) {
        error_at(err, event->where,
                 "give it one of fail, recover, cordon, drain, uncordon, remove, upgrade, scale and roll, as in {at: "
                 "2h, fail: {zone: b}, for: 30m}",
                 "this event does %s", verb_count ? "several things" : "nothing");
        return;
    }
    if (doc_get(event, "for") && !g_strv_contains(NAMES("fail", "cordon", "drain", "scale"), verbs[action.kind]))
        error_at(err, doc_get(event, "for")->where, "only fail, cordon, drain and scale are undone after a time",
                 "'for' does not go with %s", verbs[action.kind]);
    if (action.kind >= ACTION_SCALE)
        read_workload_action(reading, doc_get(event, verbs[action.kind]), &action);
    else
        events_read_nodes(reading->loading, doc_get(event, verbs[action.kind]), &action);
    if (action.at_us > reading->scenario->until_us)
        warnings_add(reading->in->warnings, "%s: this event comes after the run has stopped", PLACE(event->where));
    vec_push(&reading->actions, action);
}

static int compare_events(const void *a, const void *b, void *err)
{
    return COMPARE(field_duration_us(doc_get(*(const struct doc *const *)a, "at"), 0, err),
                   field_duration_us(doc_get(*(const struct doc *const *)b, "at"), 0, err));
}

/* Each roll builds on the one before it, so they are read in the order of time. */
static void read_events(struct event_reading *reading, const struct doc *list)
{
    struct error *err = reading->in->err;
    VEC(const struct doc *) events = {0};
    DOC_EACH (event, field_list(list, err))
        if (field_required(field_strict_map(event, NAMES("at", "for", VERBS), err), "at", err))
            vec_push(&events, event);
    if (events.count > 1)
        g_qsort_with_data(events.items, (int)events.count, sizeof(const struct doc *), compare_events, err);
    for (size_t i = 0; i < events.count && !failed(err); i++)
        read_event(reading, events.items[i]);
    vec_free(&events);
}

action_list events_read(const struct module_loading *loading)
{
    struct scenario *scenario = loading->scenario;
    struct event_reading reading = {loading, loading->in, scenario};
    read_events(&reading, doc_get(loading->document, "events"));
    action_list actions;
    arena_keep(&loading->in->catalog->arena, &actions, &reading.actions);
    scenario->planned_events += actions.count;
    FOR_EACH (action, actions) {
        scenario->last_planned_us = MAX(scenario->last_planned_us, action->at_us);
        scenario->planned_until_us =
            MAX(scenario->planned_until_us, action->at_us + (action->for_us == TIME_NEVER ? 0 : action->for_us));
    }
    return actions;
}
