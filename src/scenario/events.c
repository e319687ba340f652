#include "scenario/events.h"

#include "model/pod_revision.h"
#include "model/quantity.h"
#include "scenario/population.h"
#include "text/field.h"
#include "text/time_text.h"

#define NODE_KEYS "node", "pool", "zone", "label"
#define AMOUNT_KEYS "count", "largest", "skip"
#define VERBS "fail", "recover", "cordon", "drain", "uncordon", "remove", "upgrade", "scale", "roll"

struct event_reading {
    struct read_context *in;
    struct scenario *scenario;
    VEC(const struct node_spec *) nodes; /* All that are ever in the cluster. */
};

static symbol_list read_one_or_many(struct read_context *in, const struct doc *value)
{
    if (!value || value->kind == DOC_LIST)
        return read_symbols(in, value);
    symbol name = read_symbol(in, value);
    return (symbol_list){arena_copy(&in->catalog->arena, &name, sizeof name), 1};
}

/* A map, or KEY=VALUE. */
static struct selector read_labels(struct read_context *in, const struct doc *value)
{
    if (!value || value->kind != DOC_SCALAR)
        return selector_read_map(in, value);
    g_auto(GStrv) halves = g_strsplit(value->text, "=", 2);
    if (g_strv_length(halves) != 2) {
        error_at(in->err, value->where, "write KEY=VALUE, or a map such as {disk: ssd}", "bad label '%s'", value->text);
        return (struct selector){0};
    }
    struct doc map = {DOC_MAP};
    doc_append(&map, halves[0], doc_new_string(&in->catalog->arena, halves[1], value->where));
    return selector_read_map(in, &map);
}

static void refuse_unknown(struct event_reading *reading, symbol_list wanted, const char *what, struct where where)
{
    struct map seen = {0};
    VEC(symbol) known = {0};
    for (size_t i = 0; wanted.count && i < reading->nodes.count; i++) {
        const struct node_spec *node = reading->nodes.items[i];
        symbol name = *what == 'n'   ? node->name
                      : *what == 'p' ? node_spec_pool(reading->in->catalog, node)
                                     : node_spec_zone(reading->in->catalog, node);
        if (*name && map_number(&seen, (uintptr_t)name) == known.count)
            vec_push(&known, name);
    }
    vec_push(&known, NULL);
    FOR_EACH (name, wanted) {
        if (known.count == 1)
            error_at(reading->in->err, where, "choose the nodes in another way", "no node has a %s, so none is in '%s'",
                     what, *name);
        else if (!map_get(&seen, (uintptr_t)*name))
            error_unknown(reading->in->err, where, what, *name, known.items);
    }
    vec_free(&known);
    map_free(&seen);
}

/* A name or a list of them stands for nodes. */
static struct node_choice read_choice(struct event_reading *reading, const struct doc *doc, const char *const *keys)
{
    struct read_context *in = reading->in;
    const struct doc *map = doc->kind == DOC_MAP ? field_strict_map(doc, keys, in->err) : NULL;
    struct node_choice choice = {read_one_or_many(in, map ? doc_get(map, "node") : doc),
                                 read_one_or_many(in, doc_get(map, "pool")), read_one_or_many(in, doc_get(map, "zone")),
                                 read_labels(in, doc_get(map, "label"))};
    refuse_unknown(reading, choice.names, "node", doc->where);
    refuse_unknown(reading, choice.pools, "pool", doc->where);
    refuse_unknown(reading, choice.zones, "zone", doc->where);
    bool takes_some = false, is_blank = !map && !choice.names.count;
    FOR_EACH (node, reading->nodes)
        takes_some |= node_choice_takes(&choice, in->catalog, *node);
    /* An empty part would otherwise stand for all nodes. */
    DOC_EACH (part, map)
        is_blank |= part->kind != DOC_SCALAR && !part->first;
    if (!takes_some || is_blank)
        error_at(in->err, doc->where,
                 "a node must meet every part that is given; 'podsim check' lists the pools and zones",
                 "this chooses no node");
    return choice;
}

static void read_node_action(struct event_reading *reading, const struct doc *doc, struct action *action)
{
    struct error *err = reading->in->err;
    bool upgrades = action->kind == ACTION_UPGRADE;
    action->nodes = read_choice(reading, doc,
                                upgrades ? NAMES(NODE_KEYS, AMOUNT_KEYS, "parallel", "downtime", "timeout", "surge")
                                         : NAMES(NODE_KEYS, AMOUNT_KEYS));
    action->takes_largest = doc_get(doc, "largest");
    action->most_nodes =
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
    FOR_EACH (earlier, reading->scenario->actions)
        if (earlier->kind == ACTION_ROLL && earlier->workload == controller->workload)
            revision = earlier->revision;
    symbol hash =
        catalog_intern(catalog, name_suffix_of(hash_text(reading->scenario->actions.count, revision.name), 10).text);
    revision.spec =
        pod_spec_relabel(catalog, revision.spec, catalog_intern(catalog, controller_revision_label(controller)), hash);
    revision.name = catalog_intern(catalog, FORMAT("%s-%s", controller->name, hash));
    if (doc_get(doc, "cpu"))
        request_override(&revision.requests.cpu,
                         quantity_field(doc_get(doc, "cpu"), RESOURCE_CPU, 0, reading->in->err));
    if (doc_get(doc, "memory")) {
        request_override(&revision.requests.memory,
                         quantity_field(doc_get(doc, "memory"), RESOURCE_MEMORY, 0, reading->in->err));
        note_if_tiny_memory(reading->in, revision.requests.memory.amount, doc->where);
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
        failed(in->err) ? NULL : population_find(in, reading->scenario, name, doc->where);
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
    (action.kind >= ACTION_SCALE ? read_workload_action : read_node_action)(reading, doc_get(event, verbs[action.kind]),
                                                                            &action);
    if (action.at_us > reading->scenario->until_us)
        warnings_add(reading->in->warnings, "%s: this event comes after the run has stopped", PLACE(event->where));
    vec_push(&reading->scenario->actions, action);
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

static struct random_failures read_random(struct event_reading *reading, const struct doc *doc)
{
    struct error *err = reading->in->err;
    struct random_failures rule = {
        read_choice(reading, doc, NAMES(NODE_KEYS, "mtbf", "repair")),
        field_duration_us(field_required(doc, "mtbf", err), DAY_US, err),
        field_duration_us(field_required(doc, "repair", err), 0, err),
    };
    if (rule.mean_between_us < SECOND_US)
        error_at(err, doc->where, "write the mean time for which one node stays up, such as 30d",
                 "mtbf is below the limit of 1 s");
    if (!scenario_sources_end_us(reading->scenario))
        warnings_add(reading->in->warnings,
                     "no node fails by chance, as the window is empty; give it a length with --until");
    return rule;
}

static void read_failures(struct event_reading *reading, const struct doc *doc)
{
    struct read_context *in = reading->in;
    struct failure_model *model = &reading->scenario->failures;
    model->is_instant = field_choice(doc_get(doc, "model"), 0, NAMES("kubernetes", "instant"), in->err);
    model->detection_us = field_duration_us(doc_get(doc, "detection"), 50 * SECOND_US, in->err);
    const struct doc *random = doc_get(doc, "random");
    VEC(struct random_failures) rules = {0};
    if (random && random->kind != DOC_LIST && field_map(random, in->err))
        vec_push(&rules, read_random(reading, random));
    DOC_EACH (rule, random && random->kind == DOC_LIST ? random : NULL)
        if (field_map(rule, in->err))
            vec_push(&rules, read_random(reading, rule));
    arena_keep(&in->catalog->arena, &model->random, &rules);
}

static void settle_window(struct read_context *in, struct scenario *scenario)
{
    int64_t last_us = scenario->workload->last_event_us;
    FOR_EACH (action, scenario->actions)
        last_us = MAX(last_us, action->at_us + (action->for_us == TIME_NEVER ? 0 : action->for_us));
    FOR_EACH (controller, scenario->controllers)
        FOR_EACH (curve, controller->demand)
            last_us = MAX(last_us, vec_last(&curve->points).time_us);
    scenario->last_event_us =
        last_us || !(scenario->workload->event_count + scenario->actions.count) ? last_us : TIME_NEVER;
    if (scenario->until_us == TIME_NEVER && last_us && scenario->actions.count &&
        vec_last(&scenario->actions).at_us == last_us)
        warnings_add(in->warnings,
                     "the window ends with the event at %s, so means over time and costs leave out what follows from "
                     "it; lengthen it with --until",
                     duration_format(to_seconds(last_us)).text);
    if (scenario->until_us != TIME_NEVER && scenario->workload->is_recorded &&
        scenario->until_us / 11 > scenario->workload->last_event_us / 10)
        warnings_add(in->warnings, "the recording ends at %s, and no pod of it arrives in the rest of the window",
                     duration_format(to_seconds(scenario->workload->last_event_us)).text);
}

static void list_nodes(struct event_reading *reading, const struct surveyed_workload *workload)
{
    const struct scenario *scenario = reading->scenario;
    vec_append(&reading->nodes, scenario->nodes);
    FOR_EACH (mention, workload->node_mentions)
        if (mention->joining)
            vec_push(&reading->nodes, mention->joining);
    /* A pool may be too small just now for an event that suits it. */
    FOR_EACH (pool, scenario->fleet->pools)
        if (pool->is_declared)
            vec_append(&reading->nodes, pool->patterns);
    FOR_EACH (node, scenario->objects->nodes)
        if (!fleet_cutoff_us(scenario->fleet, (*node)->name))
            vec_push(&reading->nodes, *node);
}

void outage_read(struct read_context *in, const struct doc *setting, const struct surveyed_workload *workload,
                 struct scenario *scenario)
{
    if (!field_strict_map(setting, NAMES("at", "fail", "recoverWithin"), in->err) ||
        !field_required(setting, "fail", in->err))
        return;
    struct event_reading reading = {in, scenario};
    struct action outage = {ACTION_FAIL, field_duration_us(doc_get(setting, "at"), MILLISECOND_US, in->err), TIME_NEVER,
                            .recover_within_us =
                                field_duration_us(doc_get(setting, "recoverWithin"), USUAL_RECOVER_WITHIN_US, in->err)};
    list_nodes(&reading, workload);
    read_node_action(&reading, doc_get(setting, "fail"), &outage);
    vec_free(&reading.nodes);
    if (scenario->fill.ratio > 0 || outage.at_us + outage.recover_within_us > scenario->until_us)
        error_at(in->err, setting->where,
                 scenario->fill.ratio > 0 ? "leave out --fill" : "lengthen the run with --until",
                 "the run is over before the time to recover from the outage");
    vec_push(&scenario->actions, outage);
    scenario->outage = &vec_last(&scenario->actions);
}

void events_read(struct read_context *in, const struct doc *settings, const struct surveyed_workload *workload,
                 struct scenario *scenario)
{
    struct event_reading reading = {in, scenario};
    if (doc_get(settings, "events") || doc_at(settings, "failures.random"))
        list_nodes(&reading, workload);
    read_events(&reading, doc_get(settings, "events"));
    settle_window(in, scenario);
    read_failures(&reading,
                  field_strict_map(doc_get(settings, "failures"), NAMES("model", "detection", "random"), in->err));
    vec_free(&reading.nodes);
}
