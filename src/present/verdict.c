/* The verdicts of a comparison: on cost, on each variant or metric, and on the requirements. */
#include "present/verdict.h"

#include <math.h>

#include "present/caveats.h"
#include "present/crossed.h"
#include "present/humanize.h"
#include "present/version_note.h"
#include "study/requirement.h"

/* Formats the variant's mean in the unit of the table that follows the verdict. */
static struct short_text mean_of(const struct experiment *experiment, const struct stored_variant *variant,
                                 enum metric metric)
{
    enum unit unit = metric_info(metric)->unit;
    double mean = variant_mean(variant, metric);
    return mark_lower_bound(!isnan(mean) && variant_is_lower_bound(variant, metric),
                            unit == UNIT_SECONDS ? humanize_in_scale(scale_of(experiment, metric), mean, 0)
                                                 : humanize_value(unit, mean));
}

/* Cost and unserved pods have sentences of their own. */
static bool is_listed(enum metric metric)
{
    return metric != METRIC_COST_PER_MONTH && metric != METRIC_PODS_UNSERVED;
}

/* Lists the metrics in which the variant has this finding, or returns "" if there are none. The caller frees the
 * text. */
static char *list_findings(const struct experiment *experiment, const struct stored_variant *variant,
                           const struct metric_choice *shown, enum finding finding)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (metric, *shown) {
        if (!is_listed(*metric) || variant_difference(experiment, variant, *metric, ACROSS_SEEDS).displayed != finding)
            continue;
        struct short_text before = mean_of(experiment, experiment->variants.items, *metric),
                          after = mean_of(experiment, variant, *metric);
        if (finding == FINDING_NOT_COMPARABLE)
            g_ptr_array_add(items, g_strdup(humanize_label(*metric).text));
        else
            g_ptr_array_add(items, g_strdup_printf("%s (%s)", humanize_label(*metric).text,
                                                   strcmp(before.text, after.text) == 0
                                                       ? "slightly"
                                                       : FORMAT("%s to %s", before.text, after.text)));
    }
    return join_in_prose(items);
}

static bool has_identical_results(const struct experiment *experiment, const struct stored_variant *variant)
{
    for (enum metric metric = 0; metric < metric_count(); metric++) {
        struct interval difference = variant_difference(experiment, variant, metric, ACROSS_SEEDS).individual;
        if (fabs(difference.mean) > 0 || difference.high > difference.low)
            return false;
    }
    return true;
}

char *verdict_on_cost(const struct experiment *experiment, const struct stored_variant *variant,
                      const struct stored_variant *baseline)
{
    struct difference difference = variants_differ(experiment, variant, baseline, METRIC_COST_PER_MONTH, ACROSS_SEEDS);
    double before = variant_mean(baseline, METRIC_COST_PER_MONTH), change = difference.individual.mean;
    if (!(fabs(change) >= 0.005) || difference.finding == FINDING_NOT_COMPARABLE)
        return NULL;
    double more_unserved = variant_unserved(variant) - variant_unserved(baseline);
    return g_strdup_printf(
        "%s costs %s a month %s than %s: %s against %s%s%s%s.", variant->name,
        humanize_value(UNIT_MONEY, fabs(change)).text, change < 0 ? "less" : "more", baseline->name,
        mean_of(experiment, variant, METRIC_COST_PER_MONTH).text, humanize_value(UNIT_MONEY, before).text,
        before > 0
            ? FORMAT(", or %s %s", humanize_value(UNIT_SHARE, fabs(change) / before).text, change < 0 ? "less" : "more")
            : "",
        difference.displayed == FINDING_UNCLEAR             ? ", which could be chance"
        : difference.displayed == FINDING_NOT_ACROSS_SLICES ? ", which is not clear across slices"
                                                            : "",
        more_unserved * change < 0 ? FORMAT(". But %s leaves more pods unserved", change < 0 ? "it" : baseline->name)
                                   : "");
}

static void append_on_unserved(GString *text, const struct experiment *experiment, const struct stored_variant *variant,
                               const struct metric_choice *shown)
{
    const struct stored_variant *baseline = experiment->variants.items;
    g_autofree char *incomparable = list_findings(experiment, variant, shown, FINDING_NOT_COMPARABLE);
    double own = variant_unserved(variant), before = variant_unserved(baseline);
    if (fabs(own - before) > 1e-9 && !experiment->is_fill) {
        const struct stored_variant *more = own > before ? variant : baseline,
                                    *fewer = own > before ? baseline : variant;
        g_string_append_printf(text, "%s leaves %s unserved, against %s with %s%s%s. ", more->name,
                               humanize_count(MAX(own, before), "pod").text,
                               MIN(own, before) > 0 ? humanize_number(MIN(own, before)).text : "none", fewer->name,
                               *incomparable ? ", so they are not comparable in " : "", incomparable);
    } else if (*incomparable) {
        g_string_append_printf(text, "%s and %s %s, so they are not comparable in %s. ", variant->name, baseline->name,
                               variant->workload != baseline->workload && metric_varies(experiment, METRIC_WINDOW)
                                   ? "have windows of different lengths"
                               : variant_replaces_more(variant, baseline) || variant_replaces_more(baseline, variant)
                                   ? "differ in how many pods their controllers had to replace"
                                   : "leave different amounts of work unfinished",
                               incomparable);
    }
}

static void judge_variant(struct report *report, const struct experiment *experiment,
                          const struct stored_variant *variant, const struct metric_choice *shown, bool has_cost)
{
    const char *baseline = experiment->variants.items[0].name;
    g_autofree char *better = list_findings(experiment, variant, shown, FINDING_BETTER);
    g_autofree char *worse = list_findings(experiment, variant, shown, FINDING_WORSE);
    g_autofree char *unsteady = list_findings(experiment, variant, shown, FINDING_NOT_ACROSS_SLICES);
    g_autoptr(GString) text = g_string_new(NULL);
    append_on_unserved(text, experiment, variant, shown);
    if (*better && *worse)
        g_string_append_printf(text, "%s is better than %s in %s. It is worse in %s.", variant->name, baseline, better,
                               worse);
    else if (*better || *worse)
        g_string_append_printf(text, "%s is %s than %s in %s%s.", variant->name, *better ? "better" : "worse", baseline,
                               better, worse);
    else if (!text->len && !has_cost)
        g_string_append_printf(
            text, "%s %s %s.", variant->name,
            isnan(variant_difference(experiment, variant, METRIC_WINDOW, ACROSS_SEEDS).individual.mean)
                ? "has not yet finished on any seed of"
            : has_identical_results(experiment, variant) ? "gives exactly the same results as"
            : fewest_seeds(experiment) < 2               ? "needs more than one seed to be judged against"
                                                         : "is neither clearly better nor clearly worse than",
            baseline);
    g_string_truncate(text, strlen(g_strchomp(text->str)));
    if (*unsteady)
        g_string_append_printf(text,
                               "%sOn this trace as a whole %s differs in %s, but that is not clear across slices.",
                               text->len ? " " : "", variant->name, unsteady);
    if (text->len)
        report_add(report, BLOCK_VERDICT, "%s", text->str);
}

char *verdict_count_others(const size_t findings[FINDING_COUNT])
{
    GString *text = g_string_new(NULL);
    for (enum finding finding = FINDING_NOT_COMPARABLE; finding < FINDING_COUNT; finding++)
        if (findings[finding])
            g_string_append_printf(text, "; %s: %zu", finding_names[finding], findings[finding]);
    return g_string_free(text, false);
}

/* Whether the variant serves too little to be named the best. To lead in a time, it must serve as much as
 * `serves_max`, the variant that serves most. To lead in any other metric, it must serve as much as the baseline. */
static bool is_passed_over(const struct experiment *experiment, const struct stored_variant *variant,
                           const struct stored_variant *serves_most, enum metric metric)
{
    if (metric_info(metric)->timing)
        return variant_serves_less(variant, serves_most, metric);
    bool counts_them = metric == METRIC_PODS_UNSERVED || metric == METRIC_PODS_NEVER_PLACED;
    return !experiment->is_fill && !counts_them &&
           variant_unserved(variant) > variant_unserved(experiment->variants.items);
}

static const struct stored_variant *serving_most(const struct experiment *experiment, enum metric metric)
{
    const struct stored_variant *serves_most = experiment->variants.items;
    FOR_EACH (variant, experiment->variants)
        if (!variant_lacks_policy(variant) && variant_serves_less(serves_most, variant, metric) &&
            !variant_serves_less(variant, serves_most, metric))
            serves_most = variant;
    return serves_most;
}

static void judge_metric(struct report *report, const struct experiment *experiment, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    const struct stored_variant *baseline = experiment->variants.items, *serves_most = serving_most(experiment, metric),
                                *best = serves_most;
    size_t counts[FINDING_COUNT] = {0}, passed_over = 0, gains_by_serving_less = 0;
    if (info->direction == NEITHER_IS_BETTER)
        return;
    FOR_EACH (variant, experiment->variants) {
        enum finding finding = variant_difference(experiment, variant, metric, ACROSS_SEEDS).displayed;
        bool serves_less = is_passed_over(experiment, variant, serves_most, metric);
        ++*(serves_less && !info->timing && finding == FINDING_BETTER ? &gains_by_serving_less : &counts[finding]);
        passed_over += serves_less;
        if (!serves_less && !variant_lacks_policy(variant) &&
            info->direction * (variant_mean(variant, metric) - variant_mean(best, metric)) > 0)
            best = variant;
    }
    g_autoptr(GString) text = g_string_new(passed_over ? FORMAT("without the %s that %s more pods unserved, ",
                                                                humanize_count((double)passed_over, "variant").text,
                                                                passed_over == 1 ? "leaves" : "leave")
                                                       : "");
    if (best == baseline)
        g_string_append(text, "no variant does better than");
    else
        g_string_append_printf(text, "%s with %s, at %s against",
                               info->direction == LOWER_IS_BETTER ? "lowest" : "highest", best->name,
                               mean_of(experiment, best, metric).text);
    g_string_append_printf(text, " the baseline's %s", mean_of(experiment, baseline, metric).text);
    if (metric == METRIC_COST_PER_MONTH && best != baseline)
        g_string_append_printf(
            text, ", a saving of %s a month",
            humanize_value(UNIT_MONEY, variant_mean(baseline, metric) - variant_mean(best, metric)).text);
    g_autofree char *others = verdict_count_others(counts);
    if (fewest_seeds(experiment) > 1)
        g_string_append_printf(text, ". Variants that are clearly better: %zu; clearly worse: %zu%s",
                               counts[FINDING_BETTER], counts[FINDING_WORSE], others);
    if (fewest_seeds(experiment) > 1 && gains_by_serving_less)
        g_string_append_printf(text, "; better only by serving less: %zu", gains_by_serving_less);
    report_add(report, BLOCK_VERDICT, "%s: %s.", info->label, text->str);
}

static void judge_requirements(struct report *report, const struct experiment *experiment)
{
    struct arena arena = {0};
    requirement_list requirements = requirements_of(&arena, experiment);
    FOR_EACH (requirement, requirements) {
        g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
        FOR_EACH (variant, experiment->variants) {
            enum requirement_obstacle obstacle = requirement_obstacle_of(requirement, variant);
            if (!requirement_is_met(requirement, variant))
                g_ptr_array_add(missing, obstacle == OBSTACLE_NONE ? g_strdup(variant->name)
                                                                   : g_strdup_printf("%s (%s)", variant->name,
                                                                                     OBSTACLE_TEXT(obstacle, variant)));
        }
        g_autofree char *names = join_in_prose(missing);
        report_add(report, BLOCK_VERDICT, "The requirement %s is %s%s.", requirement->text,
                   missing->len ? "not met by " : "met",
                   missing->len > FEW_VARIANTS ? humanize_count(missing->len, "variant").text : names);
    }
    arena_free(&arena);
}

static void judge_against_baseline(struct report *report, const struct experiment *experiment,
                                   const struct metric_choice *shown)
{
    const struct stored_variant *variants = experiment->variants.items;
    if (variant_lacks_policy(variants))
        return;
    if (experiment->variants.count > FEW_VARIANTS) {
        FOR_EACH (metric, *shown)
            judge_metric(report, experiment, *metric);
        return;
    }
    bool has_cost[FEW_VARIANTS] = {0};
    for (size_t i = 1; i < experiment->variants.count; i++) {
        g_autofree char *cost = verdict_on_cost(experiment, &variants[i], variants);
        if ((has_cost[i] = cost != NULL))
            report_add(report, BLOCK_VERDICT, "%s", cost);
    }
    for (size_t i = 1; i < experiment->variants.count; i++)
        if (!variant_lacks_policy(&variants[i]))
            judge_variant(report, experiment, &variants[i], shown, has_cost[i]);
}

static bool has_scheduled_nothing(const struct experiment *experiment)
{
    FOR_EACH (variant, experiment->variants)
        if (variant_mean(variant, METRIC_PODS_SUBMITTED) > variant_mean(variant, METRIC_PODS_UNPLACEABLE) ||
            variant_mean(variant, METRIC_EVICTIONS) + variant_mean(variant, METRIC_PODS_LOST) > 0 ||
            variant_mean(variant, METRIC_WINDOW_START) > 0)
            return false;
    return experiment->variants.count > 1 && largest_mean(experiment, METRIC_PODS_RUNNING_FINAL) > 0;
}

void verdicts_write(struct report *report, const struct experiment *experiment, const struct metric_choice *shown)
{
    caveats_write_leading(report, experiment);
    bool is_idle = has_scheduled_nothing(experiment), has_costs = metric_varies(experiment, METRIC_COST_PER_MONTH);
    if ((!is_idle || has_costs) && !crossed_write_verdicts(report, experiment, shown))
        judge_against_baseline(report, experiment, shown);
    if (is_idle)
        report_add(
            report, BLOCK_VERDICT,
            "No pod was scheduled: those that were running stayed where they were, so no scheduler's "
            "configuration could make a difference. Add --repack to place them afresh, or give a trace with --trace.");
    judge_requirements(report, experiment);
    caveats_write_trailing(report, experiment, NULL);
    version_note_write(report, experiment);
}
