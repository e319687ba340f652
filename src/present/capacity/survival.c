/* The report of `podsim capacity survive`. */
#include "present/capacity/answers.h"

#include <math.h>

#include "present/humanize.h"
#include "text/time_text.h"

enum { MAX_ROWS = 20 };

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

static void add_losses(struct report *report, const struct doc *losses)
{
    struct sheet sheet = {0};
    size_t rows = 0;
    sheet_add_headings(
        &sheet, NAMES("Without", "Nodes lost", "Workloads short", "Beyond help", "Slowest recovery", "Survives"));
    for (const char *const *outcome = NAMES("false", "true"); *outcome; outcome++) {
        DOC_EACH (loss, losses) {
            if (!doc_text_is(loss, "survives", *outcome) || rows++ >= MAX_ROWS)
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
            sheet_add(&sheet, CELL_TEXT, **outcome == 't' ? "yes" : "no");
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
    DOC_EACH (loss, losses) {
        failures += doc_first(doc_get(loss, "short")) != NULL;
        single_nodes += g_str_has_prefix(doc_text_at(loss, "loss"), "node ");
    }
    struct duration_text within = duration_format(doc_number_at(answer, "survive.recover_within_s"));
    double at_s = doc_number_at(doc_first(losses), "at_s");
    report->title =
        g_strdup_printf("%s: %zu %s%s", experiment->scenario, count, count == 1 ? "loss" : "losses",
                        at_s >= 1 ? FORMAT(" at the busiest moment, %s in", duration_format(at_s).text) : "");
    if (!count)
        report_add(report, BLOCK_VERDICT, "The cluster has no node to lose.");
    else if (failures)
        report_add(report, BLOCK_VERDICT,
                   "The cluster does not survive %zu of the %zu %s: workloads are still short %s later.", failures,
                   count, count == 1 ? "loss" : "losses", within.text);
    else if (doc_text_is(answer, "survives", "true"))
        report_add(report, BLOCK_VERDICT, "The cluster survives: every workload has its replicas back within %s.",
                   within.text);
    else
        report_add(report, BLOCK_VERDICT,
                   "The cluster has room enough, but does not survive: some workloads stay short whatever the number "
                   "of nodes. The others are back within %s.",
                   within.text);
    if (doc_get(answer, "unmet"))
        report_add(report, BLOCK_VERDICT, "It does not meet %s.", doc_text_at(answer, "unmet"));
    add_losses(report, losses);
    answer_add_workloads(report, losses, "short", "Left short");
    answer_add_workloads(report, losses, "stuck", "More nodes cannot help these");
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
