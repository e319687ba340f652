/* The parts that the capacity reports share: the description of the targets, and the table of trials. */
#include "present/capacity/answers.h"

#include <math.h>
#include <stdlib.h>

#include "present/humanize.h"
#include "text/time_text.h"

enum { MAX_TRIALS = 14, MAX_NAMED_POOLS = 3 };

char *answer_targets(const struct doc *answer)
{
    const struct doc *plan = doc_get(answer, "survive");
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free), losses = g_ptr_array_new();
    DOC_EACH (requirement, doc_get(answer, "requirements"))
        g_ptr_array_add(parts, g_strdup(requirement->text));
    struct short_text worst =
        short_text_format("the worst %s", humanize_count(doc_number_at(plan, "worst_nodes"), "node").text);
    if (doc_text_is(plan, "each_zone", "true"))
        g_ptr_array_add(losses, "any zone");
    if (doc_text_is(plan, "each_node", "true"))
        g_ptr_array_add(losses, "any node");
    if (doc_number_at(plan, "worst_nodes") > 0)
        g_ptr_array_add(losses, worst.text);
    g_autofree char *lost = join_in_prose(losses);
    if (plan)
        g_ptr_array_add(
            parts,
            g_strdup_printf("recovery from the loss of %s%s", lost,
                            doc_number_at(plan, "recover_within_s") >= 0
                                ? FORMAT(" within %s", duration_format(doc_number_at(plan, "recover_within_s")).text)
                                : ""));
    return join_in_prose(parts);
}

bool answer_is_by_nodes(const struct doc *answer)
{
    return doc_count(doc_get(doc_first(doc_get(answer, "probes")), "pools")) == 1 && !doc_get(answer, "type_choices");
}

double answer_place_of(const struct doc *answer, const struct doc *trial)
{
    if (!doc_text_is(answer, "question", "size"))
        return doc_number_at(trial, "load");
    if (answer_is_by_nodes(answer))
        return doc_number_at(trial, "nodes");
    /* Without prices, the nodes have to do. */
    return doc_get(trial, "pools_cost_per_hour") ? HOURS_PER_MONTH * doc_number_at(trial, "pools_cost_per_hour")
                                                 : doc_number_at(trial, "nodes");
}

struct placed_trial {
    const struct doc *trial;
    double place, order;
};

static int compare_trials(const void *a, const void *b)
{
    const struct placed_trial *left = a, *right = b;
    return left->order != right->order
               ? COMPARE(left->order, right->order)
               : strcmp(doc_text_at(left->trial, "variant"), doc_text_at(right->trial, "variant"));
}

/* The name of a trial of many pools is too long for a table, so it keeps only the parts that differ from the answer's.
 */
static void add_name(struct sheet *sheet, const struct doc *answer, const struct doc *trial)
{
    g_auto(GStrv) parts = g_strsplit(doc_text_at(trial, "variant"), ", ", -1);
    g_auto(GStrv) chosen = g_strsplit(doc_text_at(answer, "variant"), ", ", -1);
    g_autoptr(GString) name = g_string_new(NULL);
    bool is_long = g_strv_length(parts) > MAX_NAMED_POOLS;
    for (char **part = parts; *part; part++)
        if (!is_long || !g_strv_contains((const char *const *)chosen, *part))
            g_string_append_printf(name, "%s%s", name->len ? ", " : is_long ? "with " : "", *part);
    sheet_add(sheet, CELL_TEXT, name->len ? name->str : "the answer's pools");
}

static void add_row(struct sheet *sheet, const struct doc *answer, const struct doc *trial, bool has_prices)
{
    add_name(sheet, answer, trial);
    if (has_prices)
        sheet_add(sheet, CELL_FIGURE,
                  humanize_value(UNIT_MONEY, HOURS_PER_MONTH * doc_number_at(trial, "cost_per_hour")).text);
    DOC_EACH (metric, doc_get(trial, "metrics")) {
        double mean = doc_number_at(metric, "mean");
        bool is_whole = (double)doc_count(doc_get(trial, "run_ids")) == doc_number_at(answer, "seeds");
        enum unit unit =
            metric_named(metric->key) != METRIC_NONE ? metric_info(metric_named(metric->key))->unit : UNIT_RATIO;
        sheet_add(sheet, CELL_FIGURE,
                  mark_lower_bound(doc_text_is(metric, "lower_bound", "true"),
                                   humanize_mean(unit, mean, is_whole ? doc_number_at(metric, "high") - mean : NAN))
                      .text);
    }
    const char *unmet = doc_text_at(trial, "unmet");
    sheet_add(sheet, CELL_TEXT,
              *unmet ? FORMAT(doc_number_at(trial, "pods_short") > 0 ? "short without %s" : "misses %s", unmet)
              : doc_text_is(answer, "variant", doc_text_at(trial, "variant")) ? "met: the answer"
                                                                              : "met");
}

void answer_add_trials(struct report *report, const struct doc *answer)
{
    VEC(struct placed_trial) trials = {0};
    double middle = 0;
    DOC_EACH (trial, doc_get(answer, "probes")) {
        if (doc_text_is(answer, "question", "size") && doc_number_at(trial, "load") != doc_number_at(answer, "load"))
            continue;
        vec_push(&trials, (struct placed_trial){trial, answer_place_of(answer, trial)});
        middle = doc_text_is(answer, "variant", doc_text_at(trial, "variant")) ? vec_last(&trials).place : middle;
    }
    if (!trials.count)
        return;
    size_t all = trials.count;
    FOR_EACH (trial, trials)
        trial->order =
            doc_text_is(answer, "variant", doc_text_at(trial->trial, "variant")) ? -1 : fabs(trial->place - middle);
    vec_sort(&trials, compare_trials);
    trials.count = MIN(all, MAX_TRIALS);
    FOR_EACH (trial, trials)
        trial->order = trial->place;
    vec_sort(&trials, compare_trials);

    bool has_prices = doc_number_at(trials.items[0].trial, "cost_per_hour") >= 0;
    struct sheet sheet = {0};
    sheet_add(&sheet, CELL_TEXT, "Probe");
    if (has_prices)
        sheet_add(&sheet, CELL_TEXT, "The cluster, a month");
    DOC_EACH (metric, doc_get(trials.items[0].trial, "metrics"))
        sheet_add(&sheet, CELL_TEXT,
                  metric_named(metric->key) != METRIC_NONE ? metric_info(metric_named(metric->key))->label
                                                           : metric->key);
    sheet_add_headings(&sheet, NAMES("Outcome"));
    FOR_EACH (trial, trials)
        add_row(&sheet, answer, trial->trial, has_prices);
    report->evidence_from = report->blocks.count;
    report_add_table(report, &sheet);
    double seeds = doc_number_at(answer, "seeds");
    report_add(
        report, BLOCK_REMARK, "%s%s", all > trials.count ? FORMAT("These are the nearest of %zu probes. ", all) : "",
        seeds > 1 ? FORMAT("A requirement is met when its whole 95%% interval over %.0f seeds meets it; a probe that "
                           "plainly cannot stops after two. Seeds vary tie-breaks and chance events, not the workload.",
                           seeds)
                  : "With one seed there is no interval, so the answer may be chance.");
    report->evidence_to = report->blocks.count;
    vec_free(&trials);
}
