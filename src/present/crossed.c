/* The verdicts and tables for variants that are crossed with a sweep. */
#include "present/crossed.h"

#include <math.h>

#include "present/humanize.h"
#include "present/verdict.h"
#include "study/statistics.h"

/* Writes at how many points of the sweep one variant is better or worse than its peer. `pairs` has a pair for each
 * point. */
static void judge(struct report *report, const struct experiment *experiment, const struct crossed_pair *pairs,
                  size_t count, enum metric metric)
{
    g_autofree char *name = variant_stem(pairs->variant), *peer = variant_stem(pairs->peer);
    size_t findings[FINDING_COUNT] = {0};
    double change = 0;
    for (size_t i = 0; i < count; i++) {
        struct difference difference =
            variants_differ(experiment, pairs[i].variant, pairs[i].peer, metric, ACROSS_SEEDS);
        findings[difference.displayed]++;
        change += difference.individual.mean / (double)count;
    }
    g_autofree char *others = verdict_count_others(findings);
    if (metric_info(metric)->direction != NEITHER_IS_BETTER && !findings[FINDING_UNTESTED])
        report_add(report, BLOCK_VERDICT,
                   "%s: %s is clearly better than %s at %zu of the sweep's %s, and clearly worse at %zu%s.%s",
                   metric_info(metric)->label, name, peer, findings[FINDING_BETTER],
                   humanize_count((double)count, "point").text, findings[FINDING_WORSE], others,
                   metric == METRIC_COST_PER_MONTH && change != 0 && !findings[FINDING_NOT_COMPARABLE]
                       ? FORMAT(" On average it costs %s a month %s.", humanize_value(UNIT_MONEY, fabs(change)).text,
                                change < 0 ? "less" : "more")
                       : "");
}

/* Whether both pairs are about the same variant, at whatever points of the sweep. */
static bool are_alike(const struct crossed_pair *left, const struct crossed_pair *right)
{
    g_autofree char *name = variant_stem(left->variant), *other = variant_stem(right->variant);
    return strcmp(name, other) == 0;
}

bool crossed_write_verdicts(struct report *report, const struct experiment *experiment,
                            const struct metric_choice *shown)
{
    crossed_pair_array pairs = crossed_pairs(experiment);
    size_t blocks = report->blocks.count;
    FOR_EACH (metric, *shown) {
        for (size_t first = 0, end = 1; first < pairs.count; first = end++) {
            while (end < pairs.count && are_alike(&pairs.items[first], &pairs.items[end]))
                end++;
            judge(report, experiment, &pairs.items[first], end - first, *metric);
        }
    }
    vec_free(&pairs);
    return report->blocks.count > blocks;
}

void crossed_write_tables(struct report *report, const struct experiment *experiment, const struct metric_choice *shown)
{
    crossed_pair_array pairs = crossed_pairs(experiment);
    g_autofree char *first = variant_stem(experiment->variants.items);
    for (size_t i = 0; pairs.count && i < shown->count; i++) {
        enum metric metric = shown->items[i];
        struct sheet sheet = {0};
        sheet_add_headings(&sheet, NAMES("Variant", "Difference", "Finding"));
        FOR_EACH (pair, pairs) {
            struct difference difference = variants_differ(experiment, pair->variant, pair->peer, metric, ACROSS_SEEDS);
            struct interval interval = difference.simultaneous;
            sheet_add(&sheet, CELL_TEXT, pair->variant->name);
            sheet_add(&sheet, CELL_FIGURE,
                      humanize_change(scale_of(experiment, metric), interval.mean, interval.high - interval.mean).text);
            sheet_add(&sheet, CELL_FINDING, finding_names[difference.displayed]);
        }
        report_add(report, BLOCK_HEADING, "%s, against %s at the same swept values", metric_info(metric)->label, first);
        report_add_table(report, &sheet);
    }
    if (pairs.count)
        report_add(report, BLOCK_HEADING, "Against the baseline");
    vec_free(&pairs);
}
