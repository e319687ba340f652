/* The report of `podsim capacity survive`. */
#include "present/capacity/answers.h"

#include <math.h>

#include "present/humanize.h"
#include "text/time_text.h"

enum { MAX_ROWS = 20, MAX_NAMED = 3 };

void answer_add_workloads(struct report *report, const struct doc *losses, const char *key, const char *heading)
{
    struct sheet sheet = {0};
    size_t rows = 0;
    sheet_add_headings(&sheet, NAMES("Without", "Workload", "Lacks", "For", "Why"));
    DOC_EACH (loss, losses) {
        DOC_EACH (row, doc_get(loss, key)) {
            if (rows++ >= MAX_ROWS)
                continue;
            double short_s = doc_number_at(row, "short_s");
            sheet_add(&sheet, CELL_TEXT, doc_text_at(loss, "loss"));
            sheet_add(&sheet, CELL_TEXT, doc_text_at(row, "workload"));
            sheet_add(&sheet, CELL_FIGURE,
                      FORMAT(doc_get(row, "replicas") ? "%s of %s" : "%s%s", doc_text_at(row, "missing"),
                             doc_text_at(row, "replicas")));
            sheet_add(&sheet, CELL_FIGURE,
                      doc_text_is(row, "recovered", "true") ? duration_format(short_s).text
                      : isnan(short_s)                      ? ""
                                                            : "to the end");
            sheet_add(&sheet, CELL_TEXT, doc_text_at(row, "reason"));
        }
    }
    if (rows)
        report_add(report, BLOCK_HEADING, "%s%s", heading,
                   rows > MAX_ROWS ? FORMAT(" (%d of %zu; --json has all)", MAX_ROWS, rows) : "");
    report_add_table(report, &sheet);
}

bool loss_is_endless(const struct doc *loss)
{
    for (const char *const *key = NAMES("short", "stuck"); *key; key++)
        DOC_EACH (workload, doc_get(loss, *key))
            if (!doc_text_is(workload, "recovered", "true"))
                return true;
    return false;
}

static const char *outcome_of(const struct doc *loss)
{
    return doc_text_is(loss, "survives", "true") ? "yes" : doc_text_is(loss, "survives", "false") ? "no" : "unknown";
}

/* Names the first few workloads of a list. The caller frees the text. */
static char *name_workloads(const struct doc *rows)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    DOC_EACH (row, rows) {
        if (parts->len == MAX_NAMED) {
            g_ptr_array_add(parts, g_strdup_printf("%zu more", doc_count(rows) - MAX_NAMED));
            break;
        }
        g_ptr_array_add(parts, g_strdup(doc_text_at(row, "workload")));
    }
    return join_in_prose(parts);
}

char *answer_describe_downtime(const struct doc *answer)
{
    const struct doc *outages = doc_get(answer, "outages"), *worst = doc_first(outages);
    const char *end = doc_text_is(answer, "survives", "true")    ? "every workload recovers"
                      : doc_text_is(answer, "survives", "false") ? "some workloads do not recover"
                                                                 : "it is unknown whether all recover";
    if (!worst)
        return g_strdup_printf("no workload is ever down, %s %s",
                               doc_text_is(answer, "survives", "true") ? "and" : "but", end);
    return g_strdup_printf("%s down for %s, and %s",
                           doc_count(outages) == 1 ? FORMAT("%s is", doc_text_at(worst, "workload"))
                                                   : FORMAT("%zu workloads are", doc_count(outages)),
                           doc_text_is(worst, "to_the_end", "true")
                               ? (doc_count(outages) == 1 ? "good" : "a time or for good")
                               : FORMAT("up to %s", duration_format(doc_number_at(worst, "down_s")).text),
                           end);
}

static void add_missing_volumes(struct report *report, const struct doc *answer)
{
    g_autofree char *unknown = name_workloads(doc_get(answer, "unknown_volumes"));
    if (*unknown)
        report_add(report, BLOCK_VERDICT,
                   "The input lacks the volumes of %s, which may be tied to a zone or a node. To settle that, add the "
                   "output of 'kubectl get pvc,pv -A -o json' with --cluster.",
                   unknown);
}

void answer_add_unknown(struct report *report, const struct doc *answer, const char *what)
{
    if (doc_get(answer, "survives") || !doc_first(doc_get(answer, "unknown_volumes")))
        return;
    report_add(report, BLOCK_VERDICT,
               "The %s is unknown. What follows holds only if every volume can move with its pod.", what);
    add_missing_volumes(report, answer);
}

/* Says who was down or below a budget. It names only the worst, so a longer list also gets a table. */
static void add_downtime(struct report *report, const struct doc *rows, const char *state, const char *time_key)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t named = 0;
    DOC_EACH (row, rows)
        if (named++ < MAX_NAMED)
            g_string_append_printf(text, " %s %s for %s without %s.", doc_text_at(row, "workload"), state,
                                   doc_text_is(row, "to_the_end", "true")
                                       ? "the rest of the run"
                                       : duration_format(doc_number_at(row, time_key)).text,
                                   doc_text_at(row, "loss"));
    if (named > MAX_NAMED)
        g_string_append_printf(text, " The table below has %zu more.", named - MAX_NAMED);
    if (named)
        report_add(report, BLOCK_VERDICT, "%s", text->str + 1);
}

static void add_downtime_table(struct report *report, const struct doc *rows, const char *heading, const char *time_key)
{
    if (doc_count(rows) <= MAX_NAMED)
        return;
    struct sheet sheet = {0};
    size_t count = 0;
    sheet_add_headings(&sheet, NAMES("Workload", "For", "At worst, without"));
    DOC_EACH (row, rows) {
        if (count++ >= MAX_ROWS)
            continue;
        sheet_add(&sheet, CELL_TEXT, doc_text_at(row, "workload"));
        sheet_add(&sheet, CELL_FIGURE,
                  doc_text_is(row, "to_the_end", "true") ? "to the end"
                                                         : duration_format(doc_number_at(row, time_key)).text);
        sheet_add(&sheet, CELL_TEXT, doc_text_at(row, "loss"));
    }
    report_add(report, BLOCK_HEADING, "%s%s", heading,
               count > MAX_ROWS ? FORMAT(" (%d of %zu; --json has all)", MAX_ROWS, count) : "");
    report_add_table(report, &sheet);
}

static void add_losses(struct report *report, const struct doc *losses)
{
    struct sheet sheet = {0};
    size_t rows = 0;
    sheet_add_headings(
        &sheet, NAMES("Without", "Nodes lost", "Workloads short", "Beyond help", "Slowest recovery", "Survives"));
    for (const char *const *outcome = NAMES("no", "unknown", "yes"); *outcome; outcome++) {
        DOC_EACH (loss, losses) {
            if (strcmp(outcome_of(loss), *outcome) != 0 || rows++ >= MAX_ROWS)
                continue;
            sheet_add(&sheet, CELL_TEXT, doc_text_at(loss, "loss"));
            sheet_add(&sheet, CELL_FIGURE, doc_text_at(loss, "nodes_lost"));
            sheet_add(&sheet, CELL_FIGURE, FORMAT("%zu", doc_count(doc_get(loss, "short"))));
            sheet_add(&sheet, CELL_FIGURE, FORMAT("%zu", doc_count(doc_get(loss, "stuck"))));
            sheet_add(&sheet, CELL_FIGURE,
                      loss_is_endless(loss) ? "never"
                      : doc_number_at(loss, "time_to_recover_max_s") > 0
                          ? duration_format(doc_number_at(loss, "time_to_recover_max_s")).text
                          : "");
            sheet_add(&sheet, CELL_TEXT, *outcome);
        }
    }
    report_add_table(report, &sheet);
    if (rows > MAX_ROWS)
        report_add(report, BLOCK_REMARK, "The table has %d of the %zu losses, the failures first; --json has all.",
                   MAX_ROWS, rows);
}

void answer_write_survival(struct report *report, const struct experiment *experiment)
{
    const struct doc *answer = experiment->answer, *losses = doc_get(answer, "losses");
    size_t count = doc_count(losses), failures = 0, single_nodes = 0;
    double slowest_s = 0, deadline_s = doc_number_at(answer, "survive.recover_within_s");
    DOC_EACH (loss, losses) {
        slowest_s = fmax(slowest_s, doc_number_at(loss, "time_to_recover_max_s"));
        failures += doc_first(doc_get(loss, "short")) != NULL;
        single_nodes += g_str_has_prefix(doc_text_at(loss, "loss"), "node ");
    }
    struct duration_text within = duration_format(slowest_s);
    g_autofree char *pending = name_workloads(doc_get(answer, "already_pending"));
    g_autofree char *unready = name_workloads(doc_get(answer, "already_unready"));
    double at_s = doc_number_at(doc_first(losses), "at_s");
    report->title =
        g_strdup_printf("%s: %zu %s%s", experiment->scenario, count, count == 1 ? "loss" : "losses",
                        at_s >= 1 ? FORMAT(" at the busiest moment, %s in", duration_format(at_s).text) : "");
    add_downtime(report, doc_get(answer, "outages"), "has no replica up", "down_s");
    add_downtime(report, doc_get(answer, "below_budget"), "is below its PodDisruptionBudget", "below_s");
    if (!count)
        report_add(report, BLOCK_VERDICT, "The cluster has no node to lose.");
    else if (failures)
        report_add(report, BLOCK_VERDICT, "The cluster does not survive %zu of the %zu %s: workloads %s.", failures,
                   count, count == 1 ? "loss" : "losses",
                   isnan(deadline_s) ? "stay short of replicas"
                                     : FORMAT("are still short %s later", duration_format(deadline_s).text));
    else if (doc_text_is(answer, "survives", "true"))
        report_add(report, BLOCK_VERDICT, "The cluster survives: every workload has its replicas back%s.",
                   slowest_s > 0 ? FORMAT(" within %s", within.text) : "");
    else if (!doc_text_is(answer, "survives", "false"))
        report_add(report, BLOCK_VERDICT, "Whether the cluster survives is unknown.");
    else
        report_add(report, BLOCK_VERDICT,
                   "The cluster has room enough, but does not survive: some workloads stay short whatever the number "
                   "of nodes.%s",
                   slowest_s > 0 ? FORMAT(" The others are back within %s.", within.text) : "");
    add_missing_volumes(report, answer);
    if (doc_get(answer, "unmet"))
        report_add(report, BLOCK_VERDICT, "It does not meet %s.", doc_text_at(answer, "unmet"));
    answer_add_cron_jobs(report, answer);
    add_losses(report, losses);
    add_downtime_table(report, doc_get(answer, "outages"), "No replica up", "down_s");
    add_downtime_table(report, doc_get(answer, "below_budget"), "Below their budgets", "below_s");
    answer_add_workloads(report, losses, "short", "Left short");
    answer_add_workloads(report, losses, "stuck", "More nodes cannot help these");
    if (doc_first(doc_get(answer, "already_pending")))
        report_add(report, BLOCK_REMARK,
                   "Pods that were already Pending in the dump are left out of the verdict: those of %s.", pending);
    if (doc_first(doc_get(answer, "already_unready")))
        report_add(report, BLOCK_REMARK,
                   "Pods that were not Ready in the dump are left out of the verdict: those of %s.", unready);
    if (doc_text_is(answer, "survive.each_node", "true") &&
        (double)single_nodes < doc_number_at(answer, "cluster_nodes"))
        report_add(report, BLOCK_REMARK,
                   "Of the %s nodes that the cluster has at some time, the %zu largest and fullest were lost singly; "
                   "--max-losses allows more.",
                   doc_text_at(answer, "cluster_nodes"), single_nodes);
    report_add(report, BLOCK_REMARK,
               "Each loss is shown on the worst of %s. Lost nodes do not return, and a lost zone gets no new ones. "
               "Pods on them are evicted as Kubernetes does it, after about 6 min.",
               humanize_count(doc_number_at(answer, "seeds"), "seed").text);
}
