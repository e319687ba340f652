/* The evidence that the answers share. */

#include "present/capacity/answers.h"

#include <math.h>
#include <stdlib.h>

#include "present/wording.h"
#include "text/time_text.h"

enum { MOST_PROBES = 14 };

char *answer_targets(const struct doc *answer)
{
    const struct doc *plan = doc_get(answer, "survive");
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free), losses = g_ptr_array_new();
    DOC_EACH (limit, doc_get(answer, "requirements"))
        g_ptr_array_add(parts, g_strdup(limit->text));
    struct words worst = words_of("the worst %s", words_for_count(doc_number_at(plan, "worst_nodes"), "node").text);
    if (doc_text_is(plan, "each_zone", "true"))
        g_ptr_array_add(losses, "any zone");
    if (doc_text_is(plan, "each_node", "true"))
        g_ptr_array_add(losses, "any node");
    if (doc_number_at(plan, "worst_nodes") > 0)
        g_ptr_array_add(losses, worst.text);
    g_autofree char *lost = join_in_prose(losses);
    if (plan)
        g_ptr_array_add(parts, g_strdup_printf("recovery from the loss of %s within %s", lost,
                                               duration_format(doc_number_at(plan, "recover_within_s")).text));
    return join_in_prose(parts);
}

double answer_place_of(const struct doc *answer, const struct doc *probe)
{
    if (!doc_text_is(answer, "question", "size"))
        return doc_number_at(probe, "load");
    if (doc_count(doc_get(probe, "pools")) == 1)
        return doc_number_at(probe, "nodes");
    return doc_number_at(probe, "pools_cost_per_hour");
}

struct placed_probe {
    const struct doc *probe;
    double place, order;
};

static int compare_probes(const void *a, const void *b)
{
    const struct placed_probe *left = a, *right = b;
    return left->order != right->order
               ? COMPARE(left->order, right->order)
               : strcmp(doc_text_at(left->probe, "variant"), doc_text_at(right->probe, "variant"));
}

static void add_row(struct sheet *sheet, const struct doc *answer, const struct doc *probe, bool has_prices)
{
    sheet_add(sheet, CELL_TEXT, doc_text_at(probe, "variant"));
    if (has_prices)
        sheet_add(sheet, CELL_FIGURE, words_for_value(UNIT_MONEY, doc_number_at(probe, "cost_per_hour")).text);
    DOC_EACH (metric, doc_get(probe, "metrics")) {
        double mean = doc_number_at(metric, "mean");
        bool is_whole = (double)doc_count(doc_get(probe, "run_ids")) == doc_number_at(answer, "seeds");
        enum unit unit =
            metric_named(metric->key) < METRIC_COUNT ? metric_infos[metric_named(metric->key)].unit : UNIT_RATIO;
        sheet_add(sheet, CELL_FIGURE,
                  words_as_bound(doc_text_is(metric, "lower_bound", "true"),
                                 words_for_mean(unit, mean, is_whole ? doc_number_at(metric, "high") - mean : NAN))
                      .text);
    }
    const char *unmet = doc_text_at(probe, "unmet");
    sheet_add(sheet, CELL_TEXT,
              *unmet ? FORMAT(doc_number_at(probe, "pods_short") > 0 ? "short without %s" : "misses %s", unmet)
              : doc_text_is(answer, "variant", doc_text_at(probe, "variant")) ? "met: the answer"
                                                                              : "met");
}

void answer_add_probes(struct article *article, const struct doc *answer)
{
    VEC(struct placed_probe) probes = {0};
    double middle = 0;
    DOC_EACH (probe, doc_get(answer, "probes")) {
        if (doc_text_is(answer, "question", "size") && doc_number_at(probe, "load") != doc_number_at(answer, "load"))
            continue;
        vec_push(&probes, (struct placed_probe){probe, answer_place_of(answer, probe)});
        middle = doc_text_is(answer, "variant", doc_text_at(probe, "variant")) ? vec_last(&probes).place : middle;
    }
    if (!probes.count)
        return;
    size_t all = probes.count;
    FOR_EACH (probe, probes)
        probe->order =
            doc_text_is(answer, "variant", doc_text_at(probe->probe, "variant")) ? -1 : fabs(probe->place - middle);
    vec_sort(&probes, compare_probes);
    probes.count = MIN(all, MOST_PROBES);
    FOR_EACH (probe, probes)
        probe->order = probe->place;
    vec_sort(&probes, compare_probes);

    bool has_prices = doc_number_at(probes.items[0].probe, "cost_per_hour") >= 0;
    struct sheet sheet = {0};
    sheet_add(&sheet, CELL_TEXT, "Probe");
    if (has_prices)
        sheet_add(&sheet, CELL_TEXT, "Cost per hour");
    DOC_EACH (metric, doc_get(probes.items[0].probe, "metrics"))
        sheet_add(&sheet, CELL_TEXT,
                  metric_named(metric->key) < METRIC_COUNT ? metric_infos[metric_named(metric->key)].label
                                                           : metric->key);
    sheet_add_headings(&sheet, NAMES("Outcome"));
    FOR_EACH (probe, probes)
        add_row(&sheet, answer, probe->probe, has_prices);
    article_add_table(article, &sheet);
    double seeds = doc_number_at(answer, "seeds");
    article_add(
        article, BLOCK_REMARK, "%s%s", all > probes.count ? FORMAT("These are the nearest of %zu probes. ", all) : "",
        seeds > 1 ? FORMAT("A requirement is met when its whole 95%% interval over %.0f seeds meets it; a probe that "
                           "plainly cannot stops after two. Seeds vary tie-breaks and chance events, not the workload.",
                           seeds)
                  : "With one seed there is no interval, so the answer may be chance.");
    vec_free(&probes);
}
