/* Rounding, units and labels for the text that people read. */
#include "present/humanize.h"

#include <math.h>

#include "base/error.h"
#include "text/json_writer.h"
#include "text/time_text.h"

#define NEARLY_EMPTY_BELOW 0.1
#define LIGHT_BELOW 0.4

struct short_text short_text_format(const char *format, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct short_text humanize_number(double number)
{
    if (fabs(number) < 99.95 || !(fabs(number) < 1e18))
        return short_text_format(number != 0 && fabs(number) < 1e-4 ? "%.1g" : "%.3g", number + 0.0);
    struct short_text digits = short_text_format("%.0f", number), marked = {0};
    char *out = marked.text;
    for (const char *at = digits.text; *at; at++) {
        *out++ = *at;
        if (*at != '-' && at[1] && strlen(at + 1) % 3 == 0)
            *out++ = ',';
    }
    return marked;
}

struct short_text humanize_count(double count, const char *noun)
{
    return short_text_format("%s %s%s", humanize_number(count).text, noun, count == 1 ? "" : "s");
}

struct short_text humanize_bytes(double bytes)
{
    static const char *const suffixes[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t power = 0;
    for (; bytes >= 1024 && power + 1 < COUNT_OF(suffixes); power++)
        bytes /= 1024;
    return short_text_format("%s %s", humanize_number(bytes).text, suffixes[power]);
}

struct short_text humanize_value(enum unit unit, double value)
{
    if (isnan(value))
        return short_text_format("unknown");
    if (unit == UNIT_SECONDS)
        return short_text_format("%s", duration_format(value + 0.0).text);
    if (unit == UNIT_MONEY && fabs(value) < 1000)
        return short_text_format("%.2f", fabs(value) < 0.005 ? 0 : value);
    return short_text_format("%s%s", humanize_number(unit == UNIT_SHARE ? 100 * value : value).text,
                             unit == UNIT_SHARE    ? "%"
                             : unit == UNIT_ENERGY ? " kWh"
                             : unit == UNIT_HOURS  ? " h"
                                                   : "");
}

struct short_text humanize_metric(const struct metrics *metrics, enum metric metric)
{
    return mark_lower_bound(metric_is_lower_bound(metrics, metric),
                            humanize_value(metric_info(metric)->unit, metrics->values[metric]));
}

struct short_text mark_lower_bound(bool is_lower_bound, struct short_text figure)
{
    return is_lower_bound ? short_text_format("≥ %s", figure.text) : figure;
}

struct scale scale_for(enum unit unit, double largest)
{
    if (unit == UNIT_SECONDS)
        return largest > 4 * 86400  ? (struct scale){1.0 / 86400, "d"}
               : largest > 4 * 3600 ? (struct scale){1.0 / 3600, "h"}
               : largest > 600      ? (struct scale){1.0 / 60, "min"}
                                    : (struct scale){1, "s"};
    return unit == UNIT_SHARE ? (struct scale){100, "%"}
                              : (struct scale){1, unit == UNIT_ENERGY  ? "kWh"
                                                  : unit == UNIT_HOURS ? "h"
                                                                       : ""};
}

struct scale scale_of(const struct experiment *experiment, enum metric metric)
{
    return scale_for(metric_info(metric)->unit, largest_known_mean(experiment, metric));
}

/* Rounds the margin up, so that it never claims more precision than is known, and rounds the value to the same
 * decimal place. */
static struct short_text with_margin(struct scale scale, double value, double margin, const char *sign)
{
    const char *space = g_ascii_isalpha(*scale.symbol) ? " " : "";
    value *= scale.factor;
    margin *= scale.factor;
    if (!(margin > 1e-9 * fabs(value)))
        return short_text_format("%s%s%s%s", sign, humanize_number(value).text, space, scale.symbol);
    /* Show two digits of a margin that starts with 1 or 2, one digit of any other margin, and at most four digits of
     * the value. */
    int decimals = CLAMP((int)MIN(-floor(log10(margin / 3)), 3 - floor(log10(fabs(value)))), 0, 9);
    margin = ceil(margin * pow(10, decimals) - 1e-6) / pow(10, decimals);
    /* A value that rounds to zero gets no sign. */
    if (fabs(value) * pow(10, decimals) <= 0.5) {
        value = 0;
        sign = "";
    }
    if (!decimals)
        return short_text_format("%s%s ± %s%s%s", sign, humanize_number(round(value)).text,
                                 humanize_number(margin).text, space, scale.symbol);
    return short_text_format("%s%.*f ± %.*f%s%s", sign, decimals, value, decimals, margin, space, scale.symbol);
}

struct short_text humanize_in_scale(struct scale scale, double mean, double margin)
{
    return isnan(mean) ? short_text_format("unknown") : with_margin(scale, mean, margin, "");
}

struct short_text humanize_mean(enum unit unit, double mean, double margin)
{
    return humanize_in_scale(scale_for(unit, fabs(mean)), mean, margin);
}

struct short_text humanize_change(struct scale scale, double change, double margin)
{
    if (isnan(change) || (change == 0 && !(margin > 0)))
        return short_text_format(isnan(change) ? "unknown" : "0");
    return with_margin(*scale.symbol == '%' ? (struct scale){100, "points"} : scale, change, margin,
                       change > 0 ? "+" : "");
}

struct short_text humanize_label(enum metric metric)
{
    struct short_text label = short_text_format("%s", metric_info(metric)->label);
    if (g_ascii_islower(label.text[1]))
        label.text[0] = g_ascii_tolower(label.text[0]);
    return label;
}

struct short_text humanize_heading(enum metric metric, struct scale scale)
{
    const struct metric_info *info = metric_info(metric);
    bool counts_pods = info->unit == UNIT_PODS && !strstr(info->label, "Pods");
    const char *unit_symbol = counts_pods ? "pods" : info->unit == UNIT_MONEY ? "price units" : scale.symbol;
    return *unit_symbol ? short_text_format("%s (%s)", info->label, unit_symbol) : short_text_format("%s", info->label);
}

char *shorten_keys(const char *text)
{
    g_autoptr(GRegex) stems = g_regex_new("(^|(?<=, "
                                          "))(weights\\.(NodeResources)?|workload\\.|cluster\\.pools\\.|args\\.("
                                          "NodeResourcesFit\\.scoringStrategy\\.(resources\\.)?)?)",
                                          G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(stems, text, -1, 0, "", 0, NULL);
}

char *variant_stem(const struct stored_variant *variant)
{
    g_autofree char *first_pair = doc_first(variant->swept) ? g_strconcat(variant->swept->first->key, "=", NULL) : NULL;
    const char *pairs = first_pair ? g_strrstr(variant->name, first_pair) : NULL;
    return pairs ? g_strndup(variant->name, (size_t)MAX(pairs - variant->name - 2, 0)) : g_strdup(variant->name);
}

char *variant_label(const struct stored_variant *variant, const char *left_out)
{
    g_autofree char *stem = variant_stem(variant);
    if (strcmp(stem, variant->name) == 0)
        return g_steal_pointer(&stem);
    GString *name = g_string_new(stem);
    DOC_EACH (entry, variant->swept) {
        g_autofree char *key = shorten_keys(entry->key), *value = doc_as_text(entry);
        if (g_strcmp0(entry->key, left_out) != 0)
            g_string_append_printf(name, "%s%s=%s", name->len ? ", " : "", key, value);
    }
    return g_string_free(name, false);
}

char *join_in_prose(const GPtrArray *items)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < items->len; i++)
        g_string_append_printf(text, "%s%s",
                               !i                   ? ""
                               : i + 1 < items->len ? ", "
                                                    : " and ",
                               (const char *)items->pdata[i]);
    return g_string_free(text, false);
}

char *remark_on_load(const struct metrics *metrics)
{
    const double *values = metrics->values, *peaks = values + METRIC_CPU_ALLOCATION_PEAK;
    double fullest = MAX(peaks[CPU], MAX(peaks[MEMORY], peaks[GPU]));
    struct short_text peak = humanize_value(UNIT_SHARE, fullest);
    if (values[METRIC_PODS_SUBMITTED] == 0 && values[METRIC_WINDOW] > 0 && !(values[METRIC_DISPLACED_WAIT] > 0))
        return g_strdup("No pod arrives in the window, so the waits are zero for want of pods and prove nothing.");
    if (values[METRIC_PODS_SUBMITTED] + values[METRIC_PODS_RUNNING_FINAL] + values[METRIC_PODS_PENDING_FINAL] == 0)
        return g_strdup("There are no pods at all. They come from --trace, workload.generate or the cluster's files.");
    if (values[METRIC_PODS_SUBMITTED] == values[METRIC_PODS_NEVER_PLACED] || values[METRIC_WINDOW] == 0 ||
        metrics_unserved(metrics) > 0)
        return NULL;
    if (fullest < NEARLY_EMPTY_BELOW)
        return g_strdup_printf("The cluster is nearly empty: no resource is ever more than %s allocated, so policies "
                               "will hardly differ on it. Try fewer nodes or --load.",
                               peak.text);
    if (fullest < LIGHT_BELOW && values[METRIC_WAIT_P99] == 0)
        return g_strdup_printf("The load is light: no resource is ever more than %s allocated and hardly a pod waits, "
                               "so policies can differ only in where pods go. Try fewer nodes or --load.",
                               peak.text);
    if (values[METRIC_IDLE_SHARE] > 0.5)
        return g_strdup_printf("The cluster is nearly idle for %s of the window, which dilutes every mean over time.",
                               humanize_metric(metrics, METRIC_IDLE_SHARE).text);
    return NULL;
}
