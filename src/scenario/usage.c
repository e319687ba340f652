#include "scenario/usage.h"

#include "readers/demand_curves.h"

#define SHARE_LIMIT 1000

static struct usage_share read_share(const struct doc *setting, struct error *err)
{
    if (!setting || setting->kind != DOC_MAP)
        return (struct usage_share){.mean = field_number(setting, 1, 0, SHARE_LIMIT, err)};
    enum distribution distribution = (enum distribution)field_choice(
        doc_get(setting, "distribution"), DISTRIBUTION_LOGNORMAL, NAMES("lognormal", "normal", "uniform"), err);
    const char *const *keys = distribution == DISTRIBUTION_UNIFORM ? NAMES("min", "max", "distribution")
                                                                   : NAMES("mean", "sd", "distribution");
    field_strict_map(setting, keys, err);
    double first = field_number(field_required(setting, keys[0], err), 0, 0, SHARE_LIMIT, err);
    double second = field_number(field_required(setting, keys[1], err), 0,
                                 distribution == DISTRIBUTION_UNIFORM ? first : 0, SHARE_LIMIT, err);
    return distribution == DISTRIBUTION_UNIFORM
               ? (struct usage_share){distribution, (first + second) / 2, (second - first) / sqrt(12)}
               : (struct usage_share){distribution, first, second};
}

static bool takes_a_pod(const struct catalog *catalog, const struct usage_rule *rule)
{
    FOR_EACH (spec, catalog->specs)
        if (usage_rule_takes(rule, *spec))
            return true;
    return false;
}

static struct usage_rule read_rule(struct read_context *in, const struct doc *settings, const struct doc *doc,
                                   struct scenario *scenario)
{
    field_strict_map(doc, NAMES("namespace", "workload", "labels", "cpu", "memory", "series", "repeat"), in->err);
    const struct doc *repeat = doc_get(doc, "repeat");
    struct usage_rule rule = {
        doc_get(doc, "namespace") ? read_symbol(in, doc_get(doc, "namespace")) : NULL,
        doc_get(doc, "workload") ? read_symbol(in, doc_get(doc, "workload")) : NULL,
        selector_read_map(in, doc_get(doc, "labels")),
        {read_share(doc_get(doc, "cpu"), in->err), read_share(doc_get(doc, "memory"), in->err)},
        .repeat_us = field_duration_us(repeat, TIME_NEVER, in->err),
    };
    if (repeat && (!rule.repeat_us || !doc_get(doc, "series")))
        error_at(in->err, repeat->where, "give the length of the series, such as 24h",
                 "repeat needs a series, and a length above zero");
    if (doc_get(doc, "series") && !failed(in->err))
        rule.series = usage_series_read(in, settings, doc_get(doc, "series"), scenario);
    if (!takes_a_pod(in->catalog, &rule))
        error_at(in->err, doc->where,
                 "check its namespace, workload and labels; a trace's pod has its template's name as its workload",
                 "this usage rule takes no pod");
    return rule;
}

void usage_read(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    const struct doc *doc =
        field_strict_map(doc_get(settings, "usage"), NAMES("pods", "interval", "overloadAbove"), in->err);
    struct usage_model *model = &scenario->usage;
    model->interval_us = field_duration_us(doc_get(doc, "interval"), MINUTE_US, in->err);
    if (model->interval_us < SECOND_US)
        error_at(in->err, doc_get(doc, "interval")->where, "a metrics server takes 15s to 1m",
                 "the interval is under a second");
    model->overload_share = field_number(doc_get(doc, "overloadAbove"), 1, 0.01, SHARE_LIMIT, in->err);
    const struct doc *rules = doc_get(doc, "pods");
    VEC(struct usage_rule) found = {0};
    if (rules && rules->kind == DOC_MAP)
        vec_push(&found, read_rule(in, settings, rules, scenario));
    DOC_EACH (rule, found.count ? NULL : field_list(rules, in->err))
        vec_push(&found, read_rule(in, settings, rule, scenario));
    arena_keep(&in->catalog->arena, &model->rules, &found);

    model->is_given = doc || scenario->workload->states_usage;
    FOR_EACH (controller, scenario->controllers)
        model->is_given |= demand_curve_of(controller->demand, "cpu") || demand_curve_of(controller->demand, "memory");
    model->is_measured |= config_needs(scenario->config, NEEDS_TELEMETRY) || scenario->architecture.flow.weighs_usage;
    if (model->is_measured && !model->is_given)
        warnings_add(in->warnings,
                     "the policy goes by real usage, but the input gives none, so each pod uses what it requests; "
                     "set usage.pods, or add a cpu_usage column");
}
