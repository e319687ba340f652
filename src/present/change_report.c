/* Says whether a change fits, whom it hurts, and what it does to the nodes and the monthly cost. */
#include "present/change_report.h"

#include <math.h>

#include "present/humanize.h"

enum { MAX_WORKLOADS = 10 };

#define BEFORE(doc, key) doc_number_at(doc, "before." key)
#define AFTER(doc, key) doc_number_at(doc, "after." key)

static void add_fit(struct report *report, const struct doc *change)
{
    double missing = doc_number_at(change, "pods_missing"), victims = doc_number_at(change, "victims"),
           short_workloads = 0;
    DOC_EACH (row, doc_get(change, "workloads"))
        short_workloads += AFTER(row, "missing") > BEFORE(row, "missing");
    const char *preempts = victims > 0 ? FORMAT("%s preempted", humanize_count(victims, "pod").text) : NULL;
    if (doc_text_is(change, "fits", "true"))
        report_add(report, BLOCK_VERDICT, "The change fits, with %s.", preempts ? preempts : "no pod preempted");
    else if (missing > 0)
        report_add(report, BLOCK_VERDICT, "The change does not fit: it leaves %s %s short%s%s.",
                   short_workloads == 1 ? doc_text_at(doc_first(doc_get(change, "workloads")), "workload")
                                        : humanize_count(short_workloads, "workload").text,
                   humanize_count(missing, "pod").text, preempts ? ", with " : "", preempts ? preempts : "");
    else
        report_add(report, BLOCK_VERDICT, "The change does not fit: it leaves %s unserved, against %s without it.",
                   humanize_count(AFTER(change, "pods_unserved"), "pod").text,
                   humanize_number(BEFORE(change, "pods_unserved")).text);
}

static void add_autoscalers(struct report *report, const struct doc *change)
{
    double more = AFTER(change, "hpas_at_max") - BEFORE(change, "hpas_at_max");
    if (more > 0)
        report_add(report, BLOCK_VERDICT, "It drives %s to maxReplicas, so those pods run above their target.",
                   humanize_count(more, "HPA").text);
}

static void add_cost(struct report *report, const struct experiment *experiment, const struct doc *change)
{
    double before = BEFORE(change, "cost_per_month"), after = AFTER(change, "cost_per_month");
    const char *nodes = BEFORE(change, "nodes") == AFTER(change, "nodes")
                            ? FORMAT("keeps its %s", humanize_count(AFTER(change, "nodes"), "node").text)
                            : FORMAT("has %s instead of %s", humanize_count(AFTER(change, "nodes"), "node").text,
                                     humanize_number(BEFORE(change, "nodes")).text);
    const char *cost =
        isnan(before + after) ? ""
        : fabs(after - before) < 0.005
            ? FORMAT(", and still costs %s a month", humanize_value(UNIT_MONEY, after).text)
            : FORMAT(", and costs %s a month %s: %s instead of %s",
                     humanize_value(UNIT_MONEY, fabs(after - before)).text, after > before ? "more" : "less",
                     humanize_value(UNIT_MONEY, after).text, humanize_value(UNIT_MONEY, before).text);
    bool is_only_refused =
        AFTER(change, "pods_refused") - BEFORE(change, "pods_refused") >= MAX(doc_number_at(change, "pods_missing"), 1);
    bool could_differ = (!doc_text_is(change, "fits", "true") && !is_only_refused) ||
                        AFTER(change, "cpu_allocation") < 0.99 * BEFORE(change, "cpu_allocation") ||
                        AFTER(change, "memory_allocation") < 0.99 * BEFORE(change, "memory_allocation");
    report_add(report, BLOCK_VERDICT, "The cluster %s%s.%s", nodes, cost,
               could_differ && !experiment->is_autoscaled
                   ? " No pool is autoscaled; 'podsim capacity size' with the same flags says how many nodes it needs."
                   : "");
}

static void add_evictions(struct report *report, const struct doc *change)
{
    double more = AFTER(change, "karpenter_evictions") - BEFORE(change, "karpenter_evictions"),
           saving = BEFORE(change, "cost_per_month") - AFTER(change, "cost_per_month");
    if (more > 0 && saving >= 0.005)
        report_add(report, BLOCK_VERDICT, "Karpenter would save %s a month, for %s.",
                   humanize_value(UNIT_MONEY, saving).text, humanize_count(more, "eviction").text);
    else if (more > 0)
        report_add(
            report, BLOCK_VERDICT, "Karpenter would make %s.",
            humanize_count(more, BEFORE(change, "karpenter_evictions") > 0 ? "further eviction" : "eviction").text);
}

static void add_unfinished_move(struct report *report, const struct doc *change)
{
    if (doc_get(change, "nodes_not_moved"))
        report_add(report, BLOCK_VERDICT,
                   "The move does not finish: Karpenter leaves %s in the node groups. 'podsim explain --node %s' with "
                   "the same flags says why.",
                   humanize_count(doc_number_at(change, "nodes_not_moved"), "node").text,
                   doc_text_at(change, "first_not_moved"));
}

static void add_totals(struct report *report, const struct doc *change, bool has_window)
{
    static const struct {
        const char *label, *key;
        enum unit unit;
    } rows[] = {{"Nodes", "nodes", UNIT_COUNT},
                {"Monthly cost", "cost_per_month", UNIT_MONEY},
                {"Cores requested", "cpu", UNIT_COUNT},
                {"CPU allocated", "cpu_allocation", UNIT_SHARE},
                {"Memory allocated", "memory_allocation", UNIT_SHARE},
                {"Pods running", "pods_running", UNIT_PODS},
                {"Pods pending", "pods_pending", UNIT_PODS},
                {"p99 wait", "wait_p99_s", UNIT_SECONDS}};
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("", "without the change", "with it"));
    for (size_t i = 0; i < COUNT_OF(rows) - !has_window; i++) {
        double before = doc_number_at(doc_get(change, "before"), rows[i].key),
               after = doc_number_at(doc_get(change, "after"), rows[i].key);
        if (isnan(before) && isnan(after))
            continue;
        sheet_add(&sheet, CELL_TEXT, rows[i].label);
        sheet_add(&sheet, CELL_FIGURE, humanize_value(rows[i].unit, before).text);
        sheet_add(&sheet, CELL_FIGURE, humanize_value(rows[i].unit, after).text);
    }
    report_add_table(report, &sheet);
}

static void add_pair(struct sheet *sheet, struct short_text before, struct short_text after)
{
    sheet_add(sheet, CELL_FIGURE,
              strcmp(before.text, after.text) == 0 ? after.text : FORMAT("%s → %s", before.text, after.text));
}

static void add_note(struct sheet *sheet, const struct doc *row)
{
    g_autoptr(GString) note = g_string_new(NULL);
    if (AFTER(row, "missing") > 0)
        g_string_append_printf(note, "; %s short%s%s", humanize_number(AFTER(row, "missing")).text,
                               *doc_text_at(row, "reason") ? ": " : "", doc_text_at(row, "reason"));
    if (AFTER(row, "outdated") > 0)
        g_string_append_printf(note, "; the rollout stops with %s",
                               humanize_count(AFTER(row, "outdated"), "old pod").text);
    if (AFTER(row, "preempted") > BEFORE(row, "preempted"))
        g_string_append_printf(note, "; %s preempted",
                               humanize_number(AFTER(row, "preempted") - BEFORE(row, "preempted")).text);
    sheet_add(sheet, CELL_TEXT, note->str + MIN(note->len, strlen("; ")));
}

static void add_workloads(struct report *report, const struct doc *workloads)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Workloads that change", "pods", "cores", "memory", "Note"));
    DOC_EACH (row, workloads) {
        if (sheet_rows(&sheet) > MAX_WORKLOADS)
            break;
        sheet_add(&sheet, CELL_TEXT, doc_text_at(row, "workload"));
        add_pair(&sheet, humanize_number(BEFORE(row, "pods")), humanize_number(AFTER(row, "pods")));
        add_pair(&sheet, humanize_number(BEFORE(row, "cpu")), humanize_number(AFTER(row, "cpu")));
        add_pair(&sheet, humanize_bytes(BEFORE(row, "memory_bytes")), humanize_bytes(AFTER(row, "memory_bytes")));
        add_note(&sheet, row);
    }
    report_add_table(report, &sheet);
    if (doc_count(workloads) > MAX_WORKLOADS)
        report_add(report, BLOCK_VERDICT, "%s more change; --json lists them all.",
                   humanize_number((double)doc_count(workloads) - MAX_WORKLOADS).text);
    else if (!doc_first(workloads))
        report_add(report, BLOCK_VERDICT, "No workload's pods or requests change.");
}

void change_report_write(struct report *report, const struct experiment *experiment)
{
    const struct doc *change = doc_get(experiment->answer, "change");
    if (!change)
        return;
    add_fit(report, change);
    add_unfinished_move(report, change);
    add_autoscalers(report, change);
    add_cost(report, experiment, change);
    add_evictions(report, change);
    add_totals(report, change, largest_mean(experiment, METRIC_WINDOW) > 0);
    add_workloads(report, doc_get(change, "workloads"));
    if (experiment->run_count > 1)
        report_add(report, BLOCK_REMARK, "That is the change on seed %s.", doc_text_at(change, "seed"));
    report_add(report, BLOCK_HEADING, "With the change");
}
