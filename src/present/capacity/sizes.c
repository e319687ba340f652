/* The reports of `podsim capacity size` and `podsim capacity headroom`. */
#include "present/capacity/answers.h"

#include <math.h>

#include "present/humanize.h"

static struct short_text resource_at(const struct doc *bound)
{
    const char *name = doc_text_at(bound, "resource");
    return short_text_format("%s", strcmp(name, "cpu") == 0    ? "CPU"
                                   : strcmp(name, "gpu") == 0  ? "GPU"
                                   : strcmp(name, "pods") == 0 ? "the limit on pods per node"
                                                               : name);
}

/* Gives "3 nodes of a and 2 of b". The caller frees the text. */
static char *describe_pools(const struct doc *sizing)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    DOC_EACH (pool, doc_get(sizing, "pools")) {
        const char *type = doc_get(sizing, "type_choices")
                               ? doc_text_at(doc_get(doc_at(sizing, "cluster.pools"), pool->key), "instance_type")
                               : "";
        if (doc_number_at(pool, "") > 0 || doc_number_at(sizing, "nodes") == 0)
            g_ptr_array_add(
                parts, g_strdup_printf("%s of %s%s",
                                       parts->len ? pool->text : humanize_count(doc_number_at(pool, ""), "node").text,
                                       *type ? FORMAT("%s in ", type) : "", pool->key));
    }
    return join_in_prose(parts);
}

/* Says what kind of best the answer is. The text is followed by the targets. */
static const char *describe_search(const struct doc *answer)
{
    if (doc_text_is(answer, "searched", "pool by pool"))
        return doc_get(answer, "type_choices") ? "for each pool, the cheapest type that gives"
                                               : "for each pool, the fewest that give";
    if (doc_count(doc_get(answer, "pools")) == 1)
        return doc_get(answer, "type_choices") ? "the cheapest type that gives" : "the fewest that give";
    return doc_text_is(answer, "searched", "in part") ? "the cheapest mix found that gives"
                                                      : "the cheapest mix that gives";
}

static void add_verdict(struct report *report, const struct doc *answer)
{
    g_autofree char *targets = answer_targets(answer), *pools = describe_pools(answer);
    if (!doc_get(answer, "nodes")) {
        report_add(report, BLOCK_VERDICT, "No size gives %s. %s", targets, doc_text_at(answer, "message"));
        return;
    }
    answer_add_unknown(report, answer, "size");
    answer_add_saving(report, answer);
    report_add(report, BLOCK_VERDICT, "%s: %s %s.", pools, describe_search(answer), targets);
    answer_add_changes(report, answer);
    bool has_stuck = false;
    DOC_EACH (loss, doc_get(answer, "losses"))
        has_stuck |= doc_first(doc_get(loss, "stuck")) != NULL;
    if (has_stuck)
        report_add(report, BLOCK_VERDICT,
                   "That leaves out some workloads, listed below, which no number of nodes brings back.");
    if (*doc_text_at(answer, "message"))
        report_add(report, BLOCK_VERDICT, "%s", doc_text_at(answer, "message"));
}

static void add_bound(struct report *report, const struct doc *bound)
{
    double nodes = doc_number_at(bound, "nodes"), peak = doc_number_at(bound, "nodes_at_peak"),
           cost = doc_number_at(bound, "cost_per_hour");
    if (nodes > 0 || peak > 0 || cost > 0)
        report_add(report, BLOCK_REMARK, "Raw demand alone needs %s%s; %s binds.",
                   cost > 0 ? FORMAT("nodes for %s a month in the sized pools",
                                     humanize_value(UNIT_MONEY, HOURS_PER_MONTH * cost).text)
                            : humanize_count(nodes, "node").text,
                   peak > nodes ? FORMAT(" on average, and %s at its peak", humanize_number(peak).text) : "",
                   resource_at(bound).text);
    else if (nodes == 0 || cost == 0)
        report_add(report, BLOCK_REMARK, "By raw demand alone, the other nodes would do.");
}

static void add_growth(struct report *report, const struct doc *steps)
{
    struct sheet sheet = {0};
    bool is_mix = !doc_at(doc_first(steps), "lower_bound.nodes") || doc_get(doc_first(steps), "type_choices");
    sheet_add_headings(&sheet, NAMES("Load", "Nodes", "Monthly cost", is_mix ? "Mix" : "Lower bound"));
    DOC_EACH (step, steps) {
        g_autofree char *pools = describe_pools(step);
        bool is_found = doc_get(step, "nodes");
        sheet_add(&sheet, CELL_FIGURE, FORMAT("%g x", doc_number_at(step, "load")));
        sheet_add(&sheet, CELL_FIGURE,
                  is_found
                      ? humanize_number(doc_number_at(step, doc_get(step, "cluster") ? "cluster.nodes" : "nodes")).text
                      : "none");
        sheet_add(&sheet, CELL_FIGURE,
                  is_found ? humanize_value(UNIT_MONEY, doc_number_at(step, "cost_per_month")).text : "");
        sheet_add(&sheet, is_mix ? CELL_TEXT : CELL_FIGURE,
                  is_mix ? pools : humanize_number(doc_number_at(step, "lower_bound.nodes")).text);
    }
    report_add_table(report, &sheet);
    DOC_EACH (step, steps)
        if (step != steps->first && !doc_get(step, "nodes"))
            report_add(report, BLOCK_VERDICT, "No size will do at %g times the load. %s", doc_number_at(step, "load"),
                       doc_text_at(step, "message"));
}

static void add_caveats(struct report *report, const struct doc *answer)
{
    g_autoptr(GPtrArray) sizes = g_ptr_array_new();
    DOC_EACH (size, doc_get(answer, "larger_sizes_unmet"))
        g_ptr_array_add(sizes, (char *)size->text);
    g_autofree char *larger = join_in_prose(sizes);
    if (*larger)
        report_add(report, BLOCK_REMARK,
                   "More nodes do not always help here: the requirements fail again at %s. The answer has no margin.",
                   larger);
    if (doc_text_is(answer, "searched", "in part"))
        report_add(report, BLOCK_REMARK,
                   "The budget of probes ran out, so a cheaper mix may exist. Raise it with --budget.");
    else if (doc_text_is(answer, "searched", "pool by pool"))
        report_add(
            report, BLOCK_REMARK,
            "The pools were sized one after another, each given the others. To search for a cheaper mix of some, "
            "name them with --pool%s.",
            doc_get(answer, "type_choices") ? ", without --types" : "");
    else if (doc_text_is(answer, "searched", "by bounds"))
        report_add(report, BLOCK_REMARK,
                   "Sizes further below were not tried: it is taken that fewer nodes than a size that fails fail too.");
}

/* `figures` names what the answer has worked out beyond those limits. */
static void add_autoscaler_limits(struct report *report, const struct doc *answer, const char *figures)
{
    const struct doc *limits = doc_get(answer, "autoscaler_limits"), *first = doc_first(limits);
    if (!first)
        return;
    double load = doc_number_at(first, "load"), others = (double)doc_count(limits) - 1;
    report_add(report, BLOCK_VERDICT, "The first limit is maxReplicas: the HPA of %s %s.%s %s %s.",
               doc_text_at(first, "workload"),
               load > 1 ? FORMAT("reaches its %s at %g times today's load", doc_text_at(first, "max_replicas"), load)
                        : FORMAT("needs all of its %s today", doc_text_at(first, "max_replicas")),
               others ? FORMAT(" %s %s too low as well; --json lists them.", humanize_count(others, "other HPA").text,
                               others == 1 ? "is" : "are")
                      : "",
               figures,
               doc_text_is(answer, "raises_max_replicas", "true") ? "maxReplicas is raised with the load"
                                                                  : "such a workload gets no further pods");
}

void answer_write_size(struct report *report, const struct experiment *experiment)
{
    const struct doc *answer = experiment->answer;
    double load = doc_number_at(answer, "load");
    report->title = g_strdup_printf("%s: the size of the cluster%s, after %s", experiment->scenario,
                                    load != 1 ? FORMAT(" at %g times the load", load) : "",
                                    humanize_count((double)doc_count(doc_get(answer, "probes")), "probe").text);
    add_verdict(report, answer);
    answer_add_runners_up(report, answer);
    add_growth(report, doc_get(answer, "growth"));
    if (doc_first(doc_get(answer, "growth")))
        add_autoscaler_limits(report, answer, "These sizes assume that");
    answer_add_cron_jobs(report, answer);
    if (doc_get(answer, "with_one_fewer"))
        report_add(report, BLOCK_REMARK, "With one node fewer, %s.", doc_text_at(answer, "with_one_fewer"));
    if (!doc_text_is(answer, "searched", "pool by pool"))
        add_bound(report, doc_get(answer, "lower_bound"));
    answer_add_workloads(report, doc_get(answer, "losses"), "stuck",
                         "These stay short whatever the number of nodes, and are not counted");
    add_caveats(report, answer);
    answer_add_trials(report, answer);
}

static struct short_text humanize_months(double months)
{
    return months < 2    ? humanize_count(floor(months * 730 / 24), "day")
           : months < 36 ? short_text_format("%.1f months", months)
                         : short_text_format("%.1f years", months / 12);
}

void answer_write_headroom(struct report *report, const struct experiment *experiment)
{
    const struct doc *answer = experiment->answer, *bound = doc_get(answer, "upper_bound");
    g_autofree char *targets = answer_targets(answer);
    double load = doc_number_at(answer, "load"), failing = doc_number_at(answer, "fails_at_load"),
           months = doc_number_at(answer, "months_left");
    report->title = g_strdup_printf("%s: headroom, after %s", experiment->scenario,
                                    humanize_count((double)doc_count(doc_get(answer, "probes")), "probe").text);
    answer_add_unknown(report, answer, "headroom");
    add_autoscaler_limits(report, answer, "The cluster's own limit, below, assumes that");
    if (load == 0)
        report_add(report, BLOCK_VERDICT, "No load is light enough for %s.", targets);
    else if (load < 1)
        report_add(report, BLOCK_VERDICT, "There is no headroom: the load would have to fall by %s for %s.",
                   humanize_value(UNIT_SHARE, 1 - load).text, targets);
    else
        report_add(report, BLOCK_VERDICT, "The cluster takes %s%s more load (%g times today's) and still gives %s.",
                   isnan(failing) ? "at least " : "", humanize_value(UNIT_SHARE, load - 1).text, load, targets);
    if (isnan(failing))
        report_add(report, BLOCK_VERDICT, "The search went no further, and found no load that fails.");
    else
        report_add(report, BLOCK_VERDICT, "At %g times, %s", failing, doc_text_at(answer, "message"));
    if (load >= 1 && months >= 0)
        report_add(report, BLOCK_VERDICT, "At %s growth a month, that lasts %s%s.",
                   humanize_value(UNIT_SHARE, doc_number_at(answer, "growth_per_month")).text,
                   isnan(failing) ? "at least " : "", humanize_months(months).text);
    double mean = doc_number_at(bound, "load"), peak = doc_number_at(bound, "load_at_peak");
    if (mean > 0)
        report_add(report, BLOCK_VERDICT, "Raw demand alone would fill the cluster at %s times%s; %s binds.",
                   humanize_number(mean).text,
                   peak < 0.99 * mean ? FORMAT(" on average, and at %s times at its peak", humanize_number(peak).text)
                                      : "",
                   resource_at(bound).text);
    answer_add_cron_jobs(report, answer);
    answer_add_trials(report, answer);
}
