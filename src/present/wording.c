#include "present/wording.h"

#include <math.h>

#include "base/error.h"
#include "text/time_text.h"

#define NEARLY_EMPTY_BELOW 0.1
#define LIGHT_BELOW 0.4

G_GNUC_PRINTF(1, 2)
static struct words words(const char *format, ...)
{
    struct words result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct words words_for_number(double number)
{
    if (fabs(number) < 99.95 || !(fabs(number) < 1e18))
        return words(number != 0 && fabs(number) < 1e-4 ? "%.1g" : "%.3g", number + 0.0);
    struct words digits = words("%.0f", number), marked = {0};
    char *out = marked.text;
    for (const char *at = digits.text; *at; at++) {
        *out++ = *at;
        if (*at != '-' && at[1] && strlen(at + 1) % 3 == 0)
            *out++ = ',';
    }
    return marked;
}

struct words words_for_count(double count, const char *noun)
{
    return words("%s %s%s", words_for_number(count).text, noun, count == 1 ? "" : "s");
}

struct words words_for_bytes(double bytes)
{
    static const char *const suffixes[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t power = 0;
    for (; bytes >= 1024 && power + 1 < COUNT_OF(suffixes); power++)
        bytes /= 1024;
    return words("%s %s", words_for_number(bytes).text, suffixes[power]);
}

struct words words_for_value(enum unit unit, double value)
{
    if (isnan(value))
        return words("unknown");
    if (unit == UNIT_SECONDS)
        return words("%s", duration_format(value + 0.0).text);
    if (unit == UNIT_MONEY && fabs(value) < 1000)
        return words("%.2f", value + 0.0);
    return words("%s%s", words_for_number(unit == UNIT_SHARE ? 100 * value : value).text,
                 unit == UNIT_SHARE   ? "%"
                 : unit == UNIT_HOURS ? " h"
                                      : "");
}

struct words words_for_metric(const struct metrics *metrics, enum metric metric)
{
    return words_for_value(metric_infos[metric].unit, metrics->values[metric]);
}

char *remark_on_load(const struct metrics *metrics)
{
    const double *values = metrics->values, *peaks = values + METRIC_CPU_ALLOCATION_PEAK;
    double fullest = MAX(peaks[CPU], MAX(peaks[MEMORY], peaks[GPU]));
    struct words peak = words_for_value(UNIT_SHARE, fullest);
    if (values[METRIC_PODS_SUBMITTED] == values[METRIC_PODS_NEVER_PLACED] || values[METRIC_WINDOW] == 0)
        return NULL;
    if (fullest < NEARLY_EMPTY_BELOW)
        return g_strdup_printf("The cluster is nearly empty: no resource is ever more than %s allocated, so policies "
                               "will hardly differ on it. Try fewer nodes or more load.",
                               peak.text);
    if (fullest < LIGHT_BELOW && values[METRIC_WAIT_P99] == 0)
        return g_strdup_printf("The load is light: no resource is ever more than %s allocated and hardly a pod waits, "
                               "so policies can differ only in where pods go. Try fewer nodes or more load.",
                               peak.text);
    if (values[METRIC_IDLE_SHARE] > 0.5)
        return g_strdup_printf("The cluster is nearly idle for %s of the window, which dilutes every mean over time.",
                               words_for_metric(metrics, METRIC_IDLE_SHARE).text);
    return NULL;
}
