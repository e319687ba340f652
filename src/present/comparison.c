/* The tables and remarks of a comparison. Its verdicts are in verdict.c. */
#include "present/comparison.h"

#include <math.h>

#include "base/error.h"
#include "present/caveats.h"
#include "present/crossed.h"
#include "present/humanize.h"
#include "present/job_tables.h"
#include "present/payer_tables.h"
#include "present/verdict.h"

enum { METRICS_FOR_MANY = 3 };

static bool has_few_variants(const struct experiment *experiment)
{
    return experiment->variants.count > 1 && experiment->variants.count <= FEW_VARIANTS;
}

static bool saves_nodes(const struct experiment *experiment)
{
    FOR_EACH (variant, experiment->variants) {
        struct difference used = variant_difference(experiment, variant, METRIC_NODES_USED_MEAN, ACROSS_SEEDS);
        if (used.finding == FINDING_BETTER || (used.finding == FINDING_UNTESTED && used.individual.mean < 0))
            return true;
    }
    return false;
}

/* Adds the per-job counterpart of each per-pod or per-gang time that was asked for. A per-pod time counts a large
 * job many times over, and a per-gang time leaves out jobs of one pod, so either can point the opposite way from the
 * per-job time. */
static void add_times_by_job(struct metric_choice *shown, const struct metric_choice *asked,
                             const struct experiment *experiment)
{
    static const enum metric counterparts[][2] = {{METRIC_COMPLETION_MEAN, METRIC_JOB_COMPLETION_MEAN},
                                                  {METRIC_COMPLETION_P99, METRIC_JOB_COMPLETION_P99},
                                                  {METRIC_SLOWDOWN_MEAN, METRIC_JOB_SLOWDOWN_MEAN},
                                                  {METRIC_SLOWDOWN_P99, METRIC_JOB_SLOWDOWN_P99},
                                                  {METRIC_GANG_COMPLETION_MEAN, METRIC_JOB_COMPLETION_MEAN},
                                                  {METRIC_GANG_COMPLETION_P99, METRIC_JOB_COMPLETION_P99}};
    FOR_EACH (metric, *asked)
        for (size_t i = 0; i < G_N_ELEMENTS(counterparts); i++)
            if (*metric == counterparts[i][0] && largest_mean(experiment, METRIC_JOBS_OF_SEVERAL_PODS) > 0)
                metric_choice_add(shown, counterparts[i][1]);
}

/* Returns the chosen or usual metrics, plus those needed to read them fairly. If a variant saves nodes, the risks of
 * packing are shown even when the user asked for other metrics. */
static struct metric_choice metrics_to_show(const struct experiment *experiment, const struct metric_choice *chosen)
{
    struct metric_choice shown = {0}, asked = chosen->count ? *chosen
                                              : experiment->variants.count > FEW_VARIANTS
                                                  ? leading_metrics(experiment, METRICS_FOR_MANY)
                                                  : headline_metrics(experiment);
    /* A variant that buys more nodes, or starves pods, looks good in most other metrics. So show cost and unserved
     * pods whenever they differ. */
    if (metric_varies(experiment, METRIC_COST_PER_MONTH))
        metric_choice_add(&shown, METRIC_COST_PER_MONTH);
    add_times_by_job(&shown, chosen, experiment);
    FOR_EACH (metric, asked)
        metric_choice_add(&shown, *metric);
    metric_choice_add_unserved(&shown, experiment);
    if (metric_varies(experiment, METRIC_PODS_UNSERVED) && !experiment->is_fill)
        metric_choice_add(&shown, METRIC_PODS_UNSERVED);
    if (metric_varies(experiment, METRIC_PODS_NEVER_PLACED))
        metric_choice_add(&shown, METRIC_PODS_NEVER_PLACED);
    struct metric_choice risks = risk_metrics(experiment);
    if (has_few_variants(experiment) && saves_nodes(experiment))
        FOR_EACH (risk, risks)
            metric_choice_add(&shown, *risk);
    return shown;
}

static void add_mean(struct sheet *sheet, struct scale scale, const struct stored_variant *variant, enum metric metric,
                     enum replication replication)
{
    struct interval interval = variant_interval(variant, metric, replication);
    sheet_add(sheet, CELL_FIGURE,
              mark_lower_bound(!isnan(interval.mean) && variant_is_lower_bound(variant, metric),
                               humanize_in_scale(scale, interval.mean, interval.high - interval.mean))
                  .text);
}

static void add_difference(struct sheet *sheet, struct scale scale, const struct experiment *experiment,
                           const struct stored_variant *variant, enum metric metric, enum replication replication)
{
    struct difference difference = variant_difference(experiment, variant, metric, replication);
    struct interval interval = difference.simultaneous;
    bool is_baseline = variant == experiment->variants.items;
    sheet_add(sheet, CELL_FIGURE,
              is_baseline ? "" : humanize_change(scale, interval.mean, interval.high - interval.mean).text);
    sheet_add(sheet, CELL_FINDING, is_baseline ? "baseline" : finding_names[difference.displayed]);
}

static void add_variant_table(struct report *report, const struct experiment *experiment,
                              const struct stored_variant *variant, const struct metric_choice *shown,
                              enum replication replication)
{
    const struct stored_variant *baseline = experiment->variants.items;
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, variant == baseline
                                   ? NAMES("Metric", baseline->name)
                                   : NAMES("Metric", baseline->name, variant->name, "Difference", "Finding"));
    FOR_EACH (metric, *shown) {
        struct scale scale = scale_of(experiment, *metric);
        sheet_add(&sheet, CELL_TEXT, metric_info(*metric)->label);
        add_mean(&sheet, scale, baseline, *metric, replication);
        if (variant != baseline) {
            add_mean(&sheet, scale, variant, *metric, replication);
            add_difference(&sheet, scale, experiment, variant, *metric, replication);
        }
    }
    report_add_table(report, &sheet);
}

static void add_metric_table(struct report *report, const struct experiment *experiment, enum metric metric,
                             enum replication replication)
{
    struct sheet sheet = {0};
    struct scale scale = scale_of(experiment, metric);
    sheet_add_headings(&sheet, NAMES("Variant", metric_info(metric)->label, "Difference", "Finding"));
    FOR_EACH (variant, experiment->variants) {
        sheet_add(&sheet, CELL_TEXT, variant->name);
        add_mean(&sheet, scale, variant, metric, replication);
        add_difference(&sheet, scale, experiment, variant, metric, replication);
    }
    report_add_table(report, &sheet);
}

void comparison_write_tables(struct report *report, const struct experiment *experiment,
                             const struct metric_choice *shown, enum replication replication)
{
    if (experiment->variants.count > FEW_VARIANTS) {
        FOR_EACH (metric, *shown)
            add_metric_table(report, experiment, *metric, replication);
        return;
    }
    for (size_t i = has_few_variants(experiment); i < experiment->variants.count; i++)
        add_variant_table(report, experiment, &experiment->variants.items[i], shown, replication);
}

static void add_risk_table(struct report *report, const struct experiment *experiment)
{
    struct metric_choice risks = risk_metrics(experiment);
    struct sheet sheet = {0};
    sheet_add(&sheet, CELL_TEXT, "Variant");
    FOR_EACH (risk, risks)
        sheet_add(&sheet, CELL_TEXT, metric_info(*risk)->label);
    sheet_add_headings(&sheet, NAMES(NULL));
    FOR_EACH (variant, experiment->variants) {
        sheet_add(&sheet, CELL_TEXT, variant->name);
        FOR_EACH (risk, risks)
            add_mean(&sheet, scale_for(metric_info(*risk)->unit, variant_mean(variant, *risk)), variant, *risk,
                     ACROSS_SEEDS);
    }
    report_add(report, BLOCK_HEADING, "What packing puts at risk");
    report_add_table(report, &sheet);
}

static void explain_intervals(struct report *report, const struct experiment *experiment)
{
    size_t others = experiment->variants.count + experiment->variants_left_out - 1;
    if (fewest_seeds(experiment) < 2) {
        report_add(report, BLOCK_REMARK,
                   "With one seed there is no interval, so any difference may be chance. Run more with --seeds.");
        return;
    }
    report_add(report, BLOCK_REMARK, "± is a 95%% confidence interval.%s%s %s",
               others ? " Differences are paired by seed." : "",
               others > 1 ? FORMAT(" Their intervals are widened to hold for all %zu comparisons at once.", others)
                          : "",
               experiment->is_fill        ? "Each seed draws another order and sample of the trace's pods."
               : experiment->is_generated ? "Each seed draws another workload, the same for every variant."
               : largest_mean(experiment, METRIC_WINDOW) == 0 ? "Seeds vary only the scheduler's tie-breaks."
               : experiment->is_scaled
                   ? "Seeds vary only the scheduler's tie-breaks and the copies that make up the load, so a narrow "
                     "interval says nothing about another week's workload."
                   : "On a recorded trace seeds vary only the scheduler's tie-breaks, so a narrow interval says "
                     "nothing about another week's workload.");
    if (!experiment->is_fill && !experiment_slices(experiment) &&
        variant_mean(experiment->variants.items, METRIC_WINDOW) > 0)
        report_add(report, BLOCK_REMARK,
                   "To see whether a finding holds across the parts of the trace, add --slices 10.");
}

static void add_remarks(struct report *report, const struct experiment *experiment)
{
    /* A sweep of the load may well start with a light one, so remark on the load only if that applies to every
     * variant. */
    g_autofree char *on_load = NULL;
    FOR_EACH (variant, experiment->variants) {
        g_free(on_load);
        if (!(on_load = remark_on_load(&variant->runs.items[0].metrics)))
            break;
    }
    if (on_load)
        report_add(report, BLOCK_REMARK, "%s", on_load);
    caveats_explain_marks(report, experiment);
    if (metric_varies(experiment, METRIC_WINDOW) && !experiment->is_fill)
        report_add(report, BLOCK_REMARK,
                   "The variants' windows differ in length, so totals such as cost and counts of pods cannot be "
                   "compared. Give them the same --until and --warmup.");
    if (!experiment->is_autoscaled && !experiment->is_fill && experiment->variants.count > 1 &&
        !metric_varies(experiment, METRIC_NODES_MEAN) && !metric_varies(experiment, METRIC_COST_PER_HOUR))
        report_add(report, BLOCK_REMARK,
                   "The autoscaler is off, so every variant pays for the same nodes and cost cannot differ. To see "
                   "what each would cost, give a pool a max, or ask 'podsim capacity size'.");
    if (saves_nodes(experiment))
        report_add(report, BLOCK_REMARK,
                   "Using fewer nodes %s more on each node to lose in a failure, and leaves less room for pods that "
                   "use more than they request.",
                   metric_varies(experiment, METRIC_NODES_MEAN)
                       ? "puts"
                       : "saves money only if the others are removed. It also puts");
    if (experiment->run_count < experiment->planned_runs)
        report_add(report, BLOCK_REMARK,
                   "Only %zu of %zu runs have finished, so the means may rest on different seeds, while differences "
                   "use only the shared ones. Repeat the command to make the rest, or merge the missing shards.",
                   experiment->run_count, experiment->planned_runs);
    explain_intervals(report, experiment);
}

void comparison_write_details(struct report *report, const struct experiment *experiment,
                              const struct metric_choice *chosen)
{
    struct metric_choice shown = metrics_to_show(experiment, chosen);
    crossed_write_tables(report, experiment, &shown);
    comparison_write_tables(report, experiment, &shown, ACROSS_SEEDS);
    if (!chosen->count && experiment->variants.count <= FEW_VARIANTS)
        job_tables_write(report, experiment);
    if (experiment->variants.count <= FEW_VARIANTS &&
        (experiment->asks_who_pays || experiment->variants.count == 1 ||
         (!chosen->count && metric_varies(experiment, METRIC_COST_PER_MONTH))))
        payer_table_write(report, experiment);
    if (experiment->variants.count > FEW_VARIANTS && saves_nodes(experiment))
        add_risk_table(report, experiment);
    if (experiment_slices(experiment)) {
        report_add(report, BLOCK_HEADING, "Across %zu slices of the trace, with equal numbers of arrivals",
                   experiment_slices(experiment));
        comparison_write_tables(report, experiment, &shown, ACROSS_SLICES);
        report_add(report, BLOCK_REMARK,
                   "Across slices, counts and costs are per slice, and each slice counts alike, however long it "
                   "lasts. Pods and queues carry over from one slice to the "
                   "next, so slices that are short beside the pods' lives give too narrow an interval.");
    }
    add_remarks(report, experiment);
}

void comparison_write(struct report *report, const struct experiment *experiment, const struct metric_choice *chosen)
{
    struct metric_choice shown = metrics_to_show(experiment, chosen);
    report->title = g_strdup_printf("%s: %s on %s", experiment->scenario,
                                    humanize_count((double)experiment->variants.count, "variant").text,
                                    humanize_count((double)fewest_seeds(experiment), "seed").text);
    verdicts_write(report, experiment, &shown);
    comparison_write_details(report, experiment, chosen);
}
