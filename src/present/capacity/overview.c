/* The table with which the page of `headroom`, `survive` or `fit` sets today's cluster against the answer. */
#include "present/capacity/answers.h"

#include "present/humanize.h"

static void add_row(struct sheet *sheet, const char *label, const char *today, const char *answer)
{
    for (const char *const *text = NAMES(label, today, answer); *text; text++)
        sheet_add(sheet, CELL_TEXT, *text);
}

static void add_figure(struct sheet *sheet, const char *label, enum unit unit, const struct doc *answer,
                       const char *key)
{
    add_row(sheet, label, humanize_value(unit, doc_number_at(doc_get(answer, "today"), key)).text,
            humanize_value(unit, doc_number_at(doc_get(answer, "cluster"), key)).text);
}

static void add_nodes_and_cost(struct sheet *sheet, const struct doc *answer)
{
    add_figure(sheet, "Nodes", metric_info(METRIC_NODES_MEAN)->unit, answer, "nodes");
    add_figure(sheet, "Monthly cost", UNIT_MONEY, answer, "cost_per_month");
}

static void add_headroom(struct sheet *sheet, const struct doc *answer)
{
    sheet_add_headings(sheet, NAMES("", "Today", "At the limit"));
    add_row(sheet, "Load", "1 x", FORMAT("%g x", doc_number_at(answer, "load")));
    add_nodes_and_cost(sheet, answer);
    add_figure(sheet, "CPU requested, at most", UNIT_SHARE, answer, "cpu_allocation_peak");
    add_figure(sheet, "Memory requested, at most", UNIT_SHARE, answer, "memory_allocation_peak");
    g_autofree char *downtime = answer_describe_downtime(answer);
    add_row(sheet, "Risk", doc_number_at(answer, "load") < 1 ? "falls short already" : "",
            doc_get(answer, "survive") ? downtime : "not tested for the loss of a node");
}

static void add_survival(struct sheet *sheet, const struct doc *answer)
{
    double nodes = doc_number_at(answer, "today.nodes"), lost = 0;
    const char *name = "";
    DOC_EACH (loss, doc_get(answer, "losses")) {
        if (doc_text_is(answer, "variant", doc_text_at(loss, "variant"))) {
            name = doc_text_at(loss, "loss");
            lost = doc_number_at(loss, "nodes_lost");
        }
    }
    sheet_add_headings(sheet, NAMES("", "Today", *name ? FORMAT("Without %s", name) : "After a loss"));
    add_row(sheet, "Nodes", humanize_number(nodes).text, FORMAT("%s fewer", humanize_number(lost).text));
    add_row(sheet, "Monthly cost", humanize_value(UNIT_MONEY, doc_number_at(answer, "today.cost_per_month")).text, "");
    g_autofree char *downtime = answer_describe_downtime(answer);
    add_row(sheet, "Risk, over all losses", "", downtime);
}

static void add_fit(struct sheet *sheet, const struct doc *answer)
{
    sheet_add_headings(sheet, NAMES("", "Today", "With all that fit"));
    add_nodes_and_cost(sheet, answer);
    add_row(sheet, "Further pods", "0", humanize_number(doc_number_at(answer, "fits")).text);
    add_row(sheet, "Risk", "",
            doc_get(answer, "eligible_nodes")
                ? FORMAT("%s without the DaemonSet",
                         humanize_count((double)doc_count(doc_get(answer, "misfits")), "node").text)
            : doc_text_is(answer, "limit_reached", "true") ? "not tested for the loss of a node"
                                                           : "no room for one more, even to replace a lost one");
}

void answer_add_overview(struct report *report, const struct doc *answer)
{
    if (!doc_get(answer, "today"))
        return;
    struct sheet sheet = {0};
    if (doc_text_is(answer, "question", "headroom") && doc_number_at(answer, "load") > 0)
        add_headroom(&sheet, answer);
    else if (doc_text_is(answer, "question", "survive"))
        add_survival(&sheet, answer);
    else if (doc_text_is(answer, "question", "fit"))
        add_fit(&sheet, answer);
    if (sheet.columns)
        report_add_table(report, &sheet);
}
