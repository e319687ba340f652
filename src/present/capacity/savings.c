/* The opening of a size's report: today's cluster against the answer, the risk, and the runners-up. */
#include "present/capacity/answers.h"

#include <math.h>

#include "present/humanize.h"

static struct short_text money(double amount)
{
    return humanize_value(UNIT_MONEY, fabs(amount) < 0.005 ? 0 : amount);
}

static struct short_text describe_saving(double before, double after)
{
    if (fabs(before - after) < 0.005)
        return short_text_format("which saves nothing");
    return short_text_format("which %s %s a month%s%s", before > after ? "saves" : "is",
                             money(fabs(before - after)).text, before > after ? "" : " more",
                             before > 0 ? FORMAT(" (%s)", humanize_value(UNIT_SHARE, fabs(1 - after / before)).text)
                                        : "");
}

/* Adds up the monthly costs of the pools that have one both in the `other` cluster and in the answer. */
static void add_up_priced(const struct doc *answer, const struct doc *other, double *before, double *after)
{
    DOC_EACH (pool, doc_get(answer, "pools")) {
        double today = doc_number_at(doc_get(doc_get(other, "pools"), pool->key), "cost_per_month"),
               then = doc_number_at(doc_get(doc_at(answer, "cluster.pools"), pool->key), "cost_per_month");
        *before += today + then >= 0 ? today : 0;
        *after += today + then >= 0 ? then : 0;
    }
}

void answer_add_saving(struct report *report, const struct doc *answer)
{
    double before = doc_number_at(answer, "today.cost_per_month"), after = doc_number_at(answer, "cost_per_month");
    struct short_text nodes = humanize_count(
                          doc_number_at(answer, doc_get(answer, "cluster") ? "cluster.nodes" : "nodes"), "node"),
                      today = humanize_count(doc_number_at(answer, "today.nodes"), "node");
    if (!doc_get(answer, "today")) {
        if (after >= 0)
            report_add(report, BLOCK_VERDICT, "The cluster needs %s, for %s a month.", nodes.text, money(after).text);
        return;
    }
    if (before + after >= 0) {
        report_add(report, BLOCK_VERDICT, "Today the cluster has %s, for %s a month. It needs %s, for %s, %s.",
                   today.text, money(before).text, nodes.text, money(after).text, describe_saving(before, after).text);
        return;
    }
    before = after = 0;
    add_up_priced(answer, doc_get(answer, "today"), &before, &after);
    report_add(
        report, BLOCK_VERDICT, "Today the cluster has %s, and it needs %s.%s", today.text, nodes.text,
        before + after > 0
            ? FORMAT(" Its whole cost is unknown. The sized pools that have prices go from %s a month to %s, %s.",
                     money(before).text, money(after).text, describe_saving(before, after).text)
            : "");
}

/* Adds the cells for a pool's or a cluster's nodes and for its cost. */
static void add_nodes(struct sheet *sheet, const struct doc *nodes)
{
    double count = doc_number_at(nodes, "nodes");
    const char *type = count > 0 ? doc_text_at(nodes, "instance_type") : "";
    sheet_add(sheet, CELL_TEXT,
              isnan(count) ? "autoscaled" : FORMAT("%s%s%s", humanize_number(count).text, *type ? " " : "", type));
    sheet_add(sheet, CELL_FIGURE, money(doc_number_at(nodes, "cost_per_month")).text);
}

static void add_change(struct sheet *sheet, const char *name, const struct doc *before, const struct doc *after)
{
    sheet_add(sheet, CELL_TEXT, name);
    add_nodes(sheet, before);
    add_nodes(sheet, after);
    sheet_add(sheet, CELL_FIGURE,
              money(doc_number_at(before, "cost_per_month") - doc_number_at(after, "cost_per_month")).text);
}

static void add_pools(struct report *report, const struct doc *answer)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Pool", "Nodes today", "A month", "Nodes needed", "A month", "Saving"));
    bool has_gaps = false;
    DOC_EACH (pool, doc_at(answer, "cluster.pools")) {
        const struct doc *today = doc_get(doc_at(answer, "today.pools"), pool->key);
        has_gaps |= isnan(doc_number_at(today, "nodes"));
        if (doc_number_at(today, "nodes") != 0 || doc_number_at(pool, "nodes") != 0)
            add_change(&sheet,
                       doc_get(doc_get(answer, "pools"), pool->key) ? pool->key : FORMAT("%s (not sized)", pool->key),
                       today, pool);
    }
    if (sheet_rows(&sheet) > 2 || has_gaps)
        add_change(&sheet, "Whole cluster", doc_get(answer, "today"), doc_get(answer, "cluster"));
    report_add_table(report, &sheet);
}

static void add_risk(struct report *report, const struct doc *answer)
{
    bool is_memory =
        doc_number_at(answer, "cluster.memory_allocation_peak") > doc_number_at(answer, "cluster.cpu_allocation_peak");
    const char *key = is_memory ? "memory_allocation_peak" : "cpu_allocation_peak";
    double today = doc_number_at(doc_get(answer, "today"), key);
    g_autofree char *downtime = answer_describe_downtime(answer);
    double largest = doc_number_at(answer, "cluster.largest_node_share");
    report_add(
        report, BLOCK_VERDICT, "Risk: pods then request up to %s of the %s%s.%s %s",
        humanize_value(UNIT_SHARE, doc_number_at(doc_get(answer, "cluster"), key)).text, is_memory ? "memory" : "CPU",
        today >= 0 ? FORMAT(", against %s %s", humanize_value(UNIT_SHARE, today).text,
                            doc_get(answer, "without_change") ? "on today's nodes" : "today")
                   : "",
        largest >= 0.1 ? FORMAT(" A single node has %s of the CPU.", humanize_value(UNIT_SHARE, largest).text) : "",
        doc_get(answer, "survive") ? FORMAT("In a loss, %s.", downtime)
                                   : "No room is kept for the loss of a node or a zone; --survive keeps some.");
    if (doc_at(answer, "today.failure"))
        report_add(report, BLOCK_VERDICT, "Today's cluster falls short: %s.", doc_text_at(answer, "today.failure"));
}

static void add_what_if(struct report *report, const struct doc *answer)
{
    const struct doc *without = doc_get(answer, "without_change");
    if (!doc_get(without, "nodes"))
        return;
    double before = 0, after = 0;
    add_up_priced(answer, without, &before, &after);
    report_add(report, BLOCK_VERDICT, "That is with the change. Without it, the cluster would need %s.%s",
               humanize_count(doc_number_at(without, "nodes"), "node").text,
               before + after > 0 ? FORMAT(" The change itself takes the sized pools%s from %s a month to %s, %s.",
                                           doc_get(without, "cost_per_month") ? "" : " that have prices",
                                           money(before).text, money(after).text, describe_saving(before, after).text)
                                  : "");
}

void answer_add_changes(struct report *report, const struct doc *answer)
{
    add_what_if(report, answer);
    if (doc_text_is(answer, "repacks_by_default_scheduler", "true"))
        report_add(report, BLOCK_VERDICT,
                   "The default scheduler spreads pods. Add --config most-allocated to pack them, which may need fewer "
                   "nodes.");
    if (doc_get(answer, "today"))
        add_pools(report, answer);
    if (doc_get(answer, "cluster")) /* The answers that 0.1.0 stored lack it. */
        add_risk(report, answer);
}

static void add_option(struct sheet *sheet, const struct doc *choice, const struct doc *option, const char *note)
{
    const struct doc *best = doc_first(doc_get(choice, "ranked"));
    double more = doc_number_at(option, "cost_per_month") - doc_number_at(best, "cost_per_month");
    sheet_add(sheet, CELL_TEXT, doc_text_at(choice, "pool"));
    add_nodes(sheet, option);
    sheet_add(sheet, CELL_FIGURE,
              option == best || isnan(more) ? "" : FORMAT("%s%s", more < 0.005 ? "" : "+", money(more).text));
    sheet_add(sheet, CELL_TEXT, note);
}

void answer_add_runners_up(struct report *report, const struct doc *answer)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Pool", "Nodes", "The pool, a month", "Difference", "Note"));
    double types = 0, simulated = 0;
    DOC_EACH (choice, doc_get(answer, "type_choices")) {
        bool has_nodes =
            doc_number_at(doc_get(doc_at(answer, "today.pools"), doc_text_at(choice, "pool")), "nodes") > 0;
        bool lists_own = has_nodes && doc_get(choice, "own_nodes");
        DOC_EACH (option, doc_get(choice, "ranked")) {
            bool is_own = has_nodes && doc_text_is(option, "keeps_nodes", "true");
            lists_own &= !is_own;
            add_option(&sheet, choice, option,
                       option == doc_first(doc_get(choice, "ranked"))
                           ? (is_own ? "the answer: today's type" : "the answer")
                       : is_own ? "today's type"
                                : "");
        }
        if (lists_own)
            add_option(&sheet, choice, doc_get(choice, "own_nodes"),
                       doc_first(doc_get(choice, "ranked"))               ? "today's type"
                       : doc_number_at(choice, "types_without_price") > 0 ? "kept: the types lack prices"
                                                                          : "kept: no type will do");
        types += doc_number_at(choice, "types");
        simulated += doc_number_at(choice, "types_simulated");
    }
    bool has_rows = sheet_rows(&sheet) > 1;
    if (has_rows)
        report_add(report, BLOCK_HEADING, "The cheapest types");
    report_add_table(report, &sheet);
    if (has_rows)
        report_add(report, BLOCK_REMARK,
                   "Of %s, %s had to be simulated; the demand or the price rules out the others. A core of one type is "
                   "taken to do the work of a core of another.",
                   humanize_count(types, "candidate").text, humanize_number(simulated).text);
}
