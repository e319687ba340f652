#include "present/verdict.h"

#include <math.h>

#include "present/crossed.h"
#include "present/wording.h"
#include "study/requirement.h"

/* In the unit of the table that follows. */
static struct words mean_of(const struct experiment *experiment, const struct stored_variant *variant,
                            enum metric metric)
{
    enum unit unit = metric_infos[metric].unit;
    double mean = variant_mean(variant, metric);
    return unit == UNIT_SECONDS ? words_in_scale(scale_of(experiment, metric), mean, 0) : words_for_value(unit, mean);
}

/* Empty if there is no such metric. The caller frees it. */
static char *list_findings(const struct experiment *experiment, const struct stored_variant *variant,
                           const struct metric_choice *shown, enum finding finding)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (metric, *shown) {
        if (variant_difference(experiment, variant, *metric, ACROSS_SEEDS).finding != finding)
            continue;
        struct words before = mean_of(experiment, experiment->variants.items, *metric),
                     after = mean_of(experiment, variant, *metric);
        bool holds_up = !experiment_slices(experiment) ||
                        variant_difference(experiment, variant, *metric, ACROSS_SLICES).finding == finding;
        g_ptr_array_add(items, g_strdup_printf("%s (%s%s)", words_for_label(*metric).text,
                                               strcmp(before.text, after.text) == 0
                                                   ? "slightly"
                                                   : FORMAT("%s to %s", before.text, after.text),
                                               holds_up ? "" : "; not clear across slices"));
    }
    return join_in_prose(items);
}

static bool is_twin(const struct experiment *experiment, const struct stored_variant *variant)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct interval difference = variant_difference(experiment, variant, metric, ACROSS_SEEDS).alone;
        if (fabs(difference.mean) > 0 || difference.high > difference.low)
            return false;
    }
    return true;
}

static void judge_variant(struct article *article, const struct experiment *experiment,
                          const struct stored_variant *variant, const struct metric_choice *shown)
{
    const char *baseline = experiment->variants.items[0].name;
    g_autofree char *better = list_findings(experiment, variant, shown, FINDING_BETTER);
    g_autofree char *worse = list_findings(experiment, variant, shown, FINDING_WORSE);
    if (*better && *worse)
        article_add(article, BLOCK_VERDICT, "%s is better than %s in %s. It is worse in %s.", variant->name, baseline,
                    better, worse);
    else if (*better || *worse)
        article_add(article, BLOCK_VERDICT, "%s is %s than %s in %s%s.", variant->name, *better ? "better" : "worse",
                    baseline, better, worse);
    else
        article_add(article, BLOCK_VERDICT, "%s %s %s.", variant->name,
                    isnan(variant_difference(experiment, variant, METRIC_WINDOW, ACROSS_SEEDS).alone.mean)
                        ? "has not yet finished on any seed of"
                    : is_twin(experiment, variant) ? "gives exactly the same results as"
                    : fewest_seeds(experiment) < 2 ? "needs more than one seed to be judged against"
                                                   : "is neither clearly better nor clearly worse than",
                    baseline);
}

static void judge_metric(struct article *article, const struct experiment *experiment, enum metric metric)
{
    const struct metric_info *info = &metric_infos[metric];
    const struct stored_variant *baseline = experiment->variants.items, *best = baseline;
    size_t counts[FINDING_LOWER + 1] = {0};
    if (info->direction == NEITHER_IS_BETTER)
        return;
    FOR_EACH (variant, experiment->variants) {
        counts[variant_difference(experiment, variant, metric, ACROSS_SEEDS).finding]++;
        best = info->direction * (variant_mean(variant, metric) - variant_mean(best, metric)) > 0 ? variant : best;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (best == baseline)
        g_string_append(text, "no variant does better than");
    else
        g_string_printf(text, "%s with %s, at %s against", info->direction == LOWER_IS_BETTER ? "lowest" : "highest",
                        best->name, mean_of(experiment, best, metric).text);
    g_string_append_printf(text, " the baseline's %s.", mean_of(experiment, baseline, metric).text);
    double starved = variant_mean(best, METRIC_PODS_NEVER_PLACED);
    if (starved > variant_mean(baseline, METRIC_PODS_NEVER_PLACED))
        g_string_append_printf(text, " But that one never places %s.", words_for_count(starved, "pod").text);
    if (fewest_seeds(experiment) > 1)
        g_string_append_printf(text, " Variants that are clearly better: %zu; clearly worse: %zu.",
                               counts[FINDING_BETTER], counts[FINDING_WORSE]);
    article_add(article, BLOCK_VERDICT, "%s: %s", info->label, text->str);
}

static void judge_requirements(struct article *article, const struct experiment *experiment)
{
    struct arena arena = {0};
    limit_list limits = limits_of(&arena, experiment);
    FOR_EACH (limit, limits) {
        g_autoptr(GPtrArray) missing = g_ptr_array_new();
        FOR_EACH (variant, experiment->variants)
            if (!limit_is_met(limit, variant))
                g_ptr_array_add(missing, (char *)variant->name);
        g_autofree char *names = join_in_prose(missing);
        article_add(article, BLOCK_VERDICT, "The requirement %s is %s%s.", limit->text,
                    missing->len ? "not met by " : "met",
                    missing->len > FEW_VARIANTS ? words_for_count(missing->len, "variant").text : names);
    }
    arena_free(&arena);
}

static void judge_against_baseline(struct article *article, const struct experiment *experiment,
                                   const struct metric_choice *shown)
{
    if (experiment->variants.count > FEW_VARIANTS) {
        FOR_EACH (metric, *shown)
            judge_metric(article, experiment, *metric);
    } else {
        for (size_t i = 1; i < experiment->variants.count; i++)
            judge_variant(article, experiment, &experiment->variants.items[i], shown);
    }
}

void verdicts_write(struct article *article, const struct experiment *experiment, const struct metric_choice *shown)
{
    if (!crossed_write_verdicts(article, experiment, shown))
        judge_against_baseline(article, experiment, shown);
    judge_requirements(article, experiment);
}
