/* Reads the usage rules, and works out whether the input gives any usage and whether a policy needs it. */
#include "scenario/usage.h"

#include "readers/demand_curves.h"

#define SHARE_LIMIT 1000

#define NORMAL_KINDS NAMES("lognormal", "normal")

/* The choices are in the order of enum distribution. */
static const struct key share_keys[] = {
    {"distribution", KEY_CHOICE, "lognormal", "what each pod draws its multiple from, once",
     .choices = NAMES("lognormal", "normal", "uniform")},
    {"mean", KEY_NUMBER, NULL, "the mean, for `lognormal` and `normal`", .is_required = true, .max = SHARE_LIMIT,
     .only_with = NORMAL_KINDS},
    {"sd", KEY_NUMBER, NULL, "the standard deviation, for `lognormal` and `normal`", .is_required = true,
     .max = SHARE_LIMIT, .only_with = NORMAL_KINDS},
    {"min", KEY_NUMBER, NULL, "the lower end, for `uniform`", .is_required = true, .max = SHARE_LIMIT,
     .only_with = NAMES("uniform")},
    {"max", KEY_NUMBER, NULL, "the upper end, for `uniform`", .is_required = true, .max = SHARE_LIMIT,
     .at_least = "min", .only_with = NAMES("uniform")},
    {0},
};

static const struct key series_keys[] = {
    {"cpu", KEY_QUANTITY, NULL, "a constant factor for CPU, instead of a file"},
    {"memory", KEY_QUANTITY, NULL, "a constant factor for memory, instead of a file"},
    {0},
};

static const struct key rule_keys[] = {
    {"namespace", KEY_TEXT, NULL, "match the pods of this namespace"},
    {"workload", KEY_TEXT, NULL, "match the pods of this workload or template"},
    {"labels", KEY_MAP, NULL, "match the pods with these labels", .entries = EACH_IS(KEY_TEXT)},
    {"cpu", KEY_NUMBER, "1", "the CPU usage, as a multiple of the request", .max = SHARE_LIMIT, .keys = share_keys},
    {"memory", KEY_NUMBER, "1", "the memory usage, as a multiple of the request", .max = SHARE_LIMIT,
     .keys = share_keys},
    {"series", KEY_STRING, NULL,
     "a CSV file with the columns `time` and `cpu` or `memory`. Each value multiplies the usage from that time on",
     .keys = series_keys},
    {"repeat", KEY_DURATION, NULL, "the period after which the series repeats"},
    {0},
};

static const struct key model_keys[] = {
    {"pods", KEY_MAP, NULL, "a usage rule, or a list in which the first rule that matches a pod applies",
     .keys = rule_keys, .items = EACH_IS(KEY_MAP, .keys = rule_keys)},
    DURATION_KEY("interval", struct usage_model, interval_us, "1m", "how often usage changes and is measured",
                 .min = 1),
    NUMBER_KEY("overloadAbove", struct usage_model, overload_share, "1",
               "a node is overloaded above this share of its CPU or memory", .min = 0.01, .max = SHARE_LIMIT),
    {0},
};

const struct key usage_keys[] = {
    MAP_KEY("usage", model_keys, "[what pods really use](usage.md)"),
    {0},
};

/* Reads a rule's `cpu` or `memory`, which is a number or a distribution. */
static struct usage_share read_share(struct key_map rule, const char *resource)
{
    const struct doc *setting = key_get(rule, resource);
    if (!setting || setting->kind != DOC_MAP)
        return (struct usage_share){.mean = key_number(rule, resource)};
    struct key_map share = keys_open_chosen(share_keys, setting, rule.err);
    enum distribution distribution = (enum distribution)key_choice(share, "distribution");
    if (distribution != DISTRIBUTION_UNIFORM)
        return (struct usage_share){distribution, key_number(share, "mean"), key_number(share, "sd")};
    double min = key_number(share, "min"), max = key_number(share, "max");
    return (struct usage_share){distribution, (min + max) / 2, (max - min) / sqrt(12)};
}

static bool matches_any_pod(const struct catalog *catalog, const struct usage_rule *rule)
{
    FOR_EACH (spec, catalog->specs)
        if (usage_rule_matches(rule, *spec))
            return true;
    return false;
}

static struct usage_rule read_rule(struct read_context *in, const struct doc *settings, const struct doc *doc,
                                   struct scenario *scenario)
{
    struct key_map map = keys_open(rule_keys, doc, in->err);
    const struct doc *repeat = key_get(map, "repeat"), *series = key_get(map, "series");
    struct usage_rule rule = {
        key_get(map, "namespace") ? read_symbol(in, key_get(map, "namespace")) : NULL,
        key_get(map, "workload") ? read_symbol(in, key_get(map, "workload")) : NULL,
        selector_read_map(in, key_get(map, "labels")),
        {read_share(map, "cpu"), read_share(map, "memory")},
        .repeat_us = key_duration_us_or(map, "repeat", TIME_NEVER),
    };
    key_open(map, "series");
    if (repeat && (!rule.repeat_us || !series))
        error_at(in->err, repeat->where, "give the length of the series, such as 24h",
                 "repeat needs a series, and a length above zero");
    if (series && !failed(in->err))
        rule.series = usage_series_read(in, settings, series, scenario);
    if (!matches_any_pod(in->catalog, &rule))
        error_at(in->err, doc->where,
                 "check its namespace, workload and labels; a trace's pod has its template's name as its workload",
                 "this usage rule takes no pod");
    return rule;
}

void usage_read(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    const struct doc *doc = doc_get(settings, "usage");
    struct usage_model *model = &scenario->usage;
    keys_read(usage_keys, settings, model, in->err);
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
