/* The report of `podsim check`, except for the part about the trace. */
#include "present/check_report.h"

#include "model/quantity.h"
#include "present/humanize.h"
#include "text/time_text.h"

enum { MAX_GROUPS = 12 };

#define COUNT(count, noun) (humanize_count((double)(count), noun).text)
#define NUMBER(count) (humanize_number((double)(count)).text)

static void add_totals_row(struct sheet *sheet, const char *label, struct object_totals totals, bool has_gpus)
{
    if (!totals.count)
        return;
    sheet_add(sheet, CELL_TEXT, label);
    sheet_add(sheet, CELL_FIGURE, NUMBER(totals.count));
    sheet_add(sheet, CELL_FIGURE, NUMBER(totals.pods));
    sheet_add(sheet, CELL_FIGURE, FORMAT("%.15g", (double)totals.millicpu / MILLI));
    sheet_add(sheet, CELL_FIGURE, humanize_bytes((double)totals.memory_bytes).text);
    if (has_gpus)
        sheet_add(sheet, CELL_FIGURE, FORMAT("%.15g", (double)totals.gpu_milli / MILLI));
}

static void add_groups(struct sheet *sheet, const totals_groups *groups, const char *what, bool has_gpus)
{
    for (size_t i = 0; i < MIN(groups->count, MAX_GROUPS); i++) {
        const struct totals_group *group = &groups->items[i];
        if (*group->name || groups->count > 1)
            add_totals_row(sheet, *group->name ? FORMAT("  %s %s", what, group->name) : FORMAT("  no %s", what),
                           group->totals, has_gpus);
    }
}

static void add_totals_table(struct report *report, const struct inventory *inventory)
{
    bool has_gpus = inventory->nodes.gpu_milli || inventory->pods.gpu_milli || inventory->workloads.gpu_milli ||
                    inventory->traced.gpu_milli;
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("", "count", "pods", "CPU", "memory", has_gpus ? "GPU" : NULL));
    add_totals_row(&sheet, "Nodes at time zero, allocatable", inventory->nodes, has_gpus);
    add_groups(&sheet, &inventory->pools, "pool", has_gpus);
    add_groups(&sheet, &inventory->zones, "zone", has_gpus);
    add_totals_row(&sheet, "Nodes that join later", inventory->later_nodes, has_gpus);
    add_totals_row(&sheet, inventory->left_out.count ? "Pods in the files, requested" : "Pods at time zero, requested",
                   inventory->pods, has_gpus);
    add_totals_row(&sheet, "  bound", inventory->bound, has_gpus);
    add_totals_row(&sheet, "  terminating among these", inventory->terminating, has_gpus);
    add_totals_row(&sheet, "  pending", inventory->pending, has_gpus);
    add_totals_row(&sheet, "  left out of a run", inventory->left_out, has_gpus);
    if (inventory->containers.millicpu != inventory->pods.millicpu ||
        inventory->containers.memory_bytes != inventory->pods.memory_bytes)
        add_totals_row(&sheet, "  all, without pod-level resources", inventory->containers, has_gpus);
    add_totals_row(&sheet, inventory->pods.count ? "Workloads, with their pods above" : "Workloads, requested",
                   inventory->workloads, has_gpus);
    FOR_EACH (kind, inventory->kinds)
        if (strcmp(kind->name, "DaemonSet") != 0)
            add_totals_row(&sheet, FORMAT("  %s", kind->name), kind->totals, has_gpus);
    add_totals_row(&sheet, inventory->daemons_differ ? "DaemonSets, on one node at most" : "DaemonSets, on each node",
                   inventory->daemons, has_gpus);
    if (inventory->nodes.count)
        add_totals_row(&sheet, "DaemonSets, on all nodes together", inventory->all_daemons, has_gpus);
    add_totals_row(&sheet, "Pods of the trace, all together", inventory->traced, has_gpus);
    add_totals_row(&sheet, "  on a node at time zero", inventory->found_running, has_gpus);
    report_add_table(report, &sheet);
}

/* Appends "COUNT TEXT" to `parts`, unless the count is zero. */
G_GNUC_PRINTF(3, 4) static void add_part(GPtrArray *parts, size_t count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (count)
        g_ptr_array_add(parts, g_strconcat(NUMBER(count), " ", text, NULL));
}

/* Adds the sentence "START: a, b and c." if there are any parts, and empties `parts`. */
static void add_sentence(struct report *report, const char *start, GPtrArray *parts)
{
    g_autofree char *list = join_in_prose(parts);
    if (parts->len)
        report_add(report, BLOCK_VERDICT, "%s: %s.", start, list);
    g_ptr_array_set_size(parts, 0);
}

static void add_contents(struct report *report, const struct inventory *inventory)
{
    const struct objects *objects = inventory->scenario->objects;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    add_part(parts, inventory->cordoned, "cordoned");
    add_part(parts, inventory->not_ready, "not Ready");
    add_sentence(report, "Nodes", parts);
    add_part(parts, objects->finished_pods, "finished (these hold nothing)");
    add_part(parts, inventory->on_absent_nodes, "of a node that is not in the cluster (left out)");
    add_part(parts, (size_t)inventory->left_out.count - inventory->on_absent_nodes,
             "terminating without a node (left out)");
    add_part(parts, inventory->without_requests, "without requests");
    add_part(parts, inventory->static_pods, "static");
    add_part(parts, inventory->ownerless_pods, "without an owner (not replaced if lost)");
    add_part(parts, inventory->foreign_pods, "of an owner that is not simulated (submitted again if lost)");
    add_sentence(report, "Pods", parts);
    add_part(parts, inventory->inferred, "inferred from their pods' ownerReferences");
    add_sentence(report, "Workloads", parts);
    for (enum trace_kind kind = 0; kind <= TRACE_POD; kind++)
        add_part(parts, inventory->events[TRACE_POD - kind], "%s", trace_kind_names[TRACE_POD - kind]);
    add_part(parts, inventory->scenario->planned_events, "of the scenario's own");
    add_sentence(report,
                 FORMAT("Events over %s", duration_format(inventory->scenario->last_event_us == TIME_NEVER
                                                              ? 0
                                                              : to_seconds(inventory->scenario->last_event_us))
                                              .text),
                 parts);
    for (int is_used = 1; is_used >= 0; is_used--) {
        FOR_EACH (kind, objects->kinds)
            add_part(parts, kind->is_used == is_used ? kind->count : 0, "%s%s", kind->kind,
                     kind->other_group
                         ? FORMAT(" (podsim reads this kind, but not in the API group %s)", kind->other_group)
                         : "");
        add_sentence(report, is_used ? "Objects read" : "Objects ignored", parts);
    }
}

static void add_recording(struct report *report, const struct recording *recording)
{
    static const char *const names[] = {"Watch", "Audit log", "Prometheus history"};
    struct recorded_totals totals = recording_totals(recording);
    struct sheet facts = {0};
    sheet_add_headings(&facts, NAMES("", ""));
    sheet_add_fact(&facts, names[recording->kind], "%s to %s, with %s and %s", date_format(recording->start_us).text,
                   date_format(recording->end_us).text, COUNT(totals.pods, "pod"),
                   COUNT(recording->nodes.count, "node"));
    sheet_add_fact(&facts, "As recorded", "%s, which waited %s on average and %s at most; %s never bound; %s preempted",
                   COUNT(totals.bindings, "binding"), duration_format(totals.wait_mean_s).text,
                   duration_format(totals.wait_max_s).text, NUMBER(totals.unbound), NUMBER(totals.preemptions));
    sheet_add_fact(
        &facts, "For a replay", "%s only replaced a disrupted one, and did not arrive%s",
        COUNT(recording->replacements, "pod"),
        recording->shutdown_us == TIME_NEVER
            ? ""
            : FORMAT("; pods take %s to terminate", duration_format(to_seconds(recording->shutdown_us)).text));
    FOR_EACH (gap, recording->gaps)
        sheet_add_fact(&facts, gap == recording->gaps.items ? "Missing" : "", "%s", *gap);
    report_add_table(report, &facts);
}

char *check_report_fetch_line(const struct inventory *inventory)
{
    if (!inventory->missing_kinds.count)
        return NULL;
    GString *line = g_string_new("kubectl get");
    FOR_EACH (missing, inventory->missing_kinds)
        g_string_append_printf(line, "%c%s", missing == inventory->missing_kinds.items ? ' ' : ',', missing->resources);
    return g_string_free(g_string_append(line, " -A -o json > more.json"), false);
}

static void add_missing_kinds(struct report *report, const struct inventory *inventory)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("The input has no", "so"));
    FOR_EACH (missing, inventory->missing_kinds) {
        sheet_add(&sheet, CELL_TEXT, missing->resources);
        sheet_add(&sheet, CELL_TEXT, missing->effect);
    }
    report_add_table(report, &sheet);
    g_autofree char *line = check_report_fetch_line(inventory);
    if (!line)
        return;
    sheet_add_headings(&sheet, NAMES("Fetch them, and add --cluster more.json:"));
    sheet_add(&sheet, CELL_TEXT, line);
    report_add_table(report, &sheet);
}

static void add_weights(struct report *report, const struct profile *profile)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    const struct plugin_order *scorers = &profile->points[POINT_SCORE];
    for (size_t i = 0; i < scorers->count; i++) {
        const struct profile_plugin *scorer = &profile->plugins[scorers->slots[i]];
        if (scorer->weight)
            g_ptr_array_add(parts, g_strdup_printf("%s %d", scorer->plugin->name, scorer->weight));
    }
    add_sentence(report, FORMAT("Score weights of %s", profile->name), parts);
}

void check_report_write(struct report *report, const struct inventory *inventory)
{
    const struct scenario *scenario = inventory->scenario;
    report->title = g_strdup_printf("%s (%s): %s read without an error", scenario->name, scenario->variant,
                                    COUNT(scenario->inputs.count, "file"));
    add_totals_table(report, inventory);
    if (scenario->workload->recording)
        add_recording(report, scenario->workload->recording);
    check_report_write_trace(report, inventory);
    add_contents(report, inventory);
    FOR_EACH (profile, scenario->config->profiles)
        add_weights(report, profile);
    add_missing_kinds(report, inventory);
}
