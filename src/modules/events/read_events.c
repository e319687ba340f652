/* Reads the scenario's `events`. */
#include "modules/events/events.h"

#include "model/pod_revision.h"
#include "model/quantity.h"
#include "modules/workloads/settings.h"
#include "readers/overlay/overlay.h"
#include "text/time_text.h"

const struct key node_action_keys[] = {
    INCLUDE_KEYS(node_choice_keys),
    {"count", KEY_INTEGER, NULL, "take this many of the matching nodes, at random", .otherwise = "all",
     .max = NODE_LIMIT},
    {"largest", KEY_INTEGER, NULL, "take this many of the matching nodes: the largest, and among equals the fullest",
     .max = NODE_LIMIT},
    {"skip", KEY_INTEGER, NULL, "with `largest`, pass over this many nodes first", .max = NODE_LIMIT},
    {0},
};

static const struct key upgrade_keys[] = {
    INCLUDE_KEYS(node_action_keys),
    {"parallel", KEY_INTEGER, "1", "how many nodes are upgraded at a time", .min = 1, .max = NODE_LIMIT},
    {"downtime", KEY_DURATION, "5m", "how long a restart takes"},
    {"surge", KEY_FLAG, "false", "a new node joins after `downtime`, and the old node is then drained and removed"},
    {"timeout", KEY_DURATION, NULL, "after this time, a drain ignores PDBs", .otherwise = "none"},
    {0},
};

static const struct key scale_keys[] = {
    {"workload", KEY_TEXT, NULL, "a Deployment, a ReplicaSet or a StatefulSet", .is_required = true},
    {"replicas", KEY_INTEGER, NULL, "how many pods the workload is to have", .is_required = true, .max = REPLICA_LIMIT},
    {0},
};

static const struct key roll_keys[] = {
    {"workload", KEY_TEXT, NULL, "a Deployment, a StatefulSet or a DaemonSet", .is_required = true},
    {"cpu", KEY_QUANTITY, NULL, "each pod's new CPU request"},
    {"memory", KEY_QUANTITY, NULL, "each pod's new memory request"},
    {0},
};

static const struct key action_keys[ACTION_KINDS + 1] = {
    [ACTION_FAIL] = NODE_CHOICE_KEY("fail", node_action_keys, "[nodes](controllers.md#selecting-nodes) that fail"),
    [ACTION_RECOVER] = NODE_CHOICE_KEY("recover", node_action_keys, "failed nodes that recover"),
    [ACTION_CORDON] = NODE_CHOICE_KEY("cordon", node_action_keys, "nodes that take no more pods"),
    [ACTION_DRAIN] = NODE_CHOICE_KEY("drain", node_action_keys, "nodes that are [drained](controllers.md#drains)"),
    [ACTION_UNCORDON] = NODE_CHOICE_KEY("uncordon", node_action_keys, "nodes that take pods again"),
    [ACTION_REMOVE] = NODE_CHOICE_KEY("remove", node_action_keys, "nodes that leave the cluster"),
    [ACTION_UPGRADE] =
        NODE_CHOICE_KEY("upgrade", upgrade_keys, "nodes that are [upgraded](controllers.md#upgrades) in turn"),
    [ACTION_SCALE] = {"scale", KEY_MAP, NULL, "change a workload's replicas", .keys = scale_keys},
    [ACTION_ROLL] = {"roll", KEY_TEXT, NULL, "roll out a workload: its name, or a map that also gives new requests",
                     .keys = roll_keys},
    [ACTION_APPLY] = {"apply", KEY_TEXT, NULL,
                      "files or folders with [objects to apply](what-if.md#applying-manifests)",
                      .items = EACH_IS(KEY_TEXT)},
    [ACTION_DELETE] = {"delete", KEY_TEXT, NULL, "the name of a workload or a pod, or `KIND/NAME` for any object"},
};

static const struct key event_keys[] = {
    {"at", KEY_DURATION, NULL, "when the event happens", .is_required = true},
    {"for", KEY_DURATION, NULL, "undo a `fail`, `cordon`, `drain` or `scale` after this time"},
    INCLUDE_KEYS(action_keys),
    {0},
};

const struct key events_keys[] = {
    {"events", KEY_LIST, NULL, "[what is done to nodes and workloads](controllers.md#events), and when",
     .items = EACH_IS(KEY_MAP, .keys = event_keys)},
    {0},
};

struct event_reading {
    const struct module_loading *loading;
    struct read_context *in;
    struct scenario *scenario;
    VEC(struct action) actions;
    struct objects objects; /* As the events so far have left them. */
};

void events_read_nodes(const struct module_loading *loading, const struct doc *doc, struct action *action)
{
    struct error *err = loading->in->err;
    bool upgrades = action->kind == ACTION_UPGRADE;
    struct key_map map = {upgrades ? upgrade_keys : node_action_keys, doc, err};
    action->nodes = node_choice_read(loading, doc, map.keys);
    action->picks_largest = key_get(map, "largest");
    action->max_nodes = (size_t)key_integer_or(map, action->picks_largest ? "largest" : "count", INT64_MAX);
    action->skipped_nodes = (size_t)key_integer(map, "skip");
    if (doc_get(doc, action->picks_largest ? "count" : "skip"))
        error_at(err, doc->where, "count takes nodes by chance, and largest by their size after any that skip spares",
                 action->picks_largest ? "count and largest do not go together" : "skip needs largest");
    if (upgrades)
        action->upgrade = (struct upgrade_plan){
            .parallel = (size_t)key_integer(map, "parallel"),
            .downtime_us = key_duration_us(map, "downtime"),
            .timeout_us = key_duration_us_or(map, "timeout", TIME_NEVER),
            .surges = key_flag(map, "surge"),
        };
}

/* Returns the revision that a roll makes: a copy of the workload's latest, with a new hash and the new requests. */
static struct revision next_revision(struct event_reading *reading, const struct doc *doc,
                                     const struct controller_spec *controller)
{
    struct catalog *catalog = reading->in->catalog;
    struct revision revision = *controller_spec_current(controller);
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
    struct key_map map =
        keys_open(action_keys[action->kind].keys, scales || doc->kind != DOC_SCALAR ? doc : NULL, in->err);
    const char *name = field_text(doc->kind == DOC_SCALAR ? doc : key_get(map, "workload"), "", in->err);
    struct scenario by_now = {.workload = reading->scenario->workload,
                              .controllers = {reading->objects.controllers.items, reading->objects.controllers.count}};
    struct controller_spec *controller = failed(in->err) ? NULL : workloads_find_spec(in, &by_now, name, doc->where);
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
        action->replicas = (int32_t)key_integer(map, "replicas");
    else
        controller_spec_revise(&in->catalog->arena, controller,
                               action->revision = next_revision(reading, doc, controller), false);
    if (!scales && (controller->rollout.paused || controller->rollout.strategy == ROLLOUT_ON_DELETE))
        warnings_add(in->warnings, "%s: %s %s, so the roll replaces no running pod", PLACE(doc->where),
                     controller->workload, controller->rollout.paused ? "is paused" : "updates on delete");
}

static void read_object_action(struct event_reading *reading, const struct doc *doc, struct action *action)
{
    struct read_context *in = reading->in;
    struct arena *arena = &in->catalog->arena;
    struct scenario *scenario = reading->scenario;
    struct object_changes changes = {0};
    struct provenance provenance = {0};
    if (action->kind == ACTION_APPLY)
        overlay_apply(in, overlay_request_read(reading->loading->document, doc, &provenance, in->err),
                      &reading->objects, &changes);
    else
        overlay_delete(in, doc, &reading->objects, &changes);
    FOR_EACH (object, changes.applied) {
        if (object_is(object, "Node"))
            vec_push(&scenario->later_nodes, (struct node_spec *)object->value);
        else if (g_strv_contains(workload_kinds, object->kind))
            vec_push(&scenario->later_controllers, (struct controller_spec *)object->value);
        FOR_EACH (document, reading->objects.module_documents)
            if (*document == object->value)
                vec_push(&scenario->later_documents, *document);
    }
    if (changes.has_supporting) {
        vec_push(&scenario->later_objects, arena_new(arena, struct objects, 1));
        objects_copy_supporting(vec_last(&scenario->later_objects), &reading->objects);
        action->supporting = vec_last(&scenario->later_objects);
    }
    arena_keep(arena, &action->deleted, &changes.deleted);
    arena_keep(arena, &action->applied, &changes.applied);
    vec_append(&scenario->inputs, provenance.files);
    provenance_free(&provenance);
}

static void read_event(struct event_reading *reading, const struct doc *event)
{
    struct error *err = reading->in->err;
    struct key_map map = {event_keys, event, err};
    struct action action = {.at_us = key_duration_us(map, "at"), .for_us = key_duration_us_or(map, "for", TIME_NEVER)};
    size_t verb_count = 0;
    for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++)
        if (doc_get(event, action_keys[kind].name) && !verb_count++)
            action.kind = kind;
    if (verb_count != 1) {
        error_at(err, event->where,
                 "give it one of fail, recover, cordon, drain, uncordon, remove, upgrade, scale, roll, apply and "
                 "delete, as in {at: 2h, fail: {zone: b}, for: 30m}",
                 "this event does %s", verb_count ? "several things" : "nothing");
        return;
    }
    const char *verb = action_keys[action.kind].name;
    if (doc_get(event, "for") && !g_strv_contains(NAMES("fail", "cordon", "drain", "scale"), verb))
        error_at(err, doc_get(event, "for")->where, "only fail, cordon, drain and scale are undone after a time",
                 "'for' does not go with %s", verb);
    if (action.kind >= ACTION_APPLY)
        read_object_action(reading, doc_get(event, verb), &action);
    else if (action.kind >= ACTION_SCALE)
        read_workload_action(reading, doc_get(event, verb), &action);
    else
        events_read_nodes(reading->loading, doc_get(event, verb), &action);
    if (action.at_us > reading->scenario->until_us)
        warnings_add(reading->in->warnings, "%s: this event comes after the run has stopped", PLACE(event->where));
    vec_push(&reading->actions, action);
}

static int compare_events(const void *a, const void *b, void *err)
{
    return COMPARE(field_duration_us(doc_get(*(const struct doc *const *)a, "at"), 0, err),
                   field_duration_us(doc_get(*(const struct doc *const *)b, "at"), 0, err));
}

/* Reads the events in the order of their times, because each roll builds on the one before it. */
static void read_events(struct event_reading *reading, const struct doc *list)
{
    struct error *err = reading->in->err;
    VEC(const struct doc *) events = {0};
    DOC_EACH (event, field_list(list, err))
        if (key_get(keys_open(event_keys, event, err), "at"))
            vec_push(&events, event);
    if (events.count > 1)
        g_qsort_with_data(events.items, (int)events.count, sizeof(const struct doc *), compare_events, err);
    if (events.count) {
        objects_copy(&reading->objects, reading->scenario->objects);
        reading->objects.controllers.count = 0;
        vec_append(&reading->objects.controllers, reading->scenario->controllers);
    }
    for (size_t i = 0; i < events.count && !failed(err); i++)
        read_event(reading, events.items[i]);
    objects_free(&reading->objects);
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
