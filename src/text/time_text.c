/* Parses and formats durations and dates. */
#include "text/time_text.h"

#include <math.h>
#include <time.h>

#include "base/clock.h"
#include "base/vec.h"
#include "text/number.h"

static const struct {
    const char *const *names;
    int64_t length_us;
} units[] = {
    {NAMES("s", "sec", "secs", "second", "seconds"), SECOND_US},
    {NAMES("m", "min", "mins", "minute", "minutes"), MINUTE_US},
    {NAMES("h", "hr", "hrs", "hour", "hours"), HOUR_US},
    {NAMES("d", "day", "days"), DAY_US},
    {NAMES("w", "week", "weeks"), 7 * DAY_US},
    {NAMES("ms"), MILLISECOND_US},
    {NAMES("us"), 1},
};

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " ");
}

/* Returns where the unit ends, or NULL. */
static const char *read_unit(const char *at, int64_t *length_us)
{
    size_t length = 0;
    while (g_ascii_isalpha(at[length]))
        length++;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (const char *const *name = units[i].names; *name; name++) {
            if (strlen(*name) == length && g_ascii_strncasecmp(at, *name, length) == 0) {
                *length_us = units[i].length_us;
                return at + length;
            }
        }
    }
    return NULL;
}

/* Adds number * unit to the total. Returns false past the limit. */
static bool add_part(struct decimal number, int64_t unit_us, int64_t *total_us)
{
    int64_t part_us = 0;
    bool fits = decimal_scale(number, (uint64_t)unit_us, ROUND_NEAREST, TIME_LIMIT_US - *total_us, &part_us);
    *total_us += part_us;
    return fits;
}

bool duration_has_two_parts(const char *text)
{
    const char *colon = text + strspn(text, "0123456789");
    return colon > text && *colon == ':' && colon[1] && !colon[1 + strspn(colon + 1, "0123456789.")];
}

bool duration_read(const char *text, const char *what, struct where where, int64_t *duration_us, struct error *err)
{
    static const int64_t clock_units[] = {HOUR_US, MINUTE_US, SECOND_US};
    int64_t total_us = 0;
    const char *at = text;
    /* Slurm and ps write days in front of the clock, as in 1-02:00:00. */
    size_t day_digits = strspn(text, "0123456789");
    bool clock = day_digits && text[day_digits] == '-';
    if (clock) {
        struct decimal days;
        decimal_parse(text, &days);
        at = add_part(days, DAY_US, &total_us) ? text + day_digits + 1 : NULL;
    }
    for (size_t part = 0; at && (!part || *at); part++) {
        struct decimal number;
        int64_t unit_us = SECOND_US;
        if (!(at = decimal_parse(at, &number)))
            break;
        if (number.negative)
            return error_at(err, where, "times and durations start at 0", "%s '%s' is negative", what, text);
        clock |= !part && *at == ':';
        if (clock) {
            unit_us = clock_units[part];
            at = part == 2 ? (*at ? NULL : at) : (*at == ':' && at[1] ? at + 1 : NULL);
        } else if ((part || *at) && (at = read_unit(skip_spaces(at), &unit_us))) {
            at = skip_spaces(at);
        }
        if (at && !add_part(number, unit_us, &total_us))
            return error_at(err, where, "a bare number is in seconds; add a unit such as ms or us",
                            "%s '%s' is past the limit of 1000 years", what, text);
    }
    if (!at && duration_has_two_parts(text))
        return error_at(err, where, "write hours, minutes and seconds, as in 1:30:00 or 0:01:30",
                        "bad %s '%s': it could be hours and minutes, or minutes and seconds", what, text);
    if (!at)
        return error_at(err, where, "write seconds, or a time like 90s, 1h30m, 2d or 1:30:00", "bad %s '%s'", what,
                        text);
    *duration_us = total_us;
    return true;
}

static const char *try_formats(const char *text, const char *const *formats, struct tm *parts)
{
    for (; *formats; formats++) {
        struct tm tried = *parts;
        const char *end = strptime(text, *formats, &tried);
        /* strptime takes "26" for the year 26. */
        if (end && !g_ascii_isdigit(*end) && tried.tm_year >= 0) {
            *parts = tried;
            return end;
        }
    }
    return NULL;
}

static const char *read_day(const char *text, enum date_order *order, struct tm *parts, bool *ambiguous)
{
    const char *end = try_formats(text,
                                  NAMES("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y",
                                        "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y"),
                                  parts);
    if (end)
        return end;
    struct tm day_first = *parts, month_first = *parts;
    const char *day_end = *order == DATE_ORDER_MONTH_FIRST
                              ? NULL
                              : try_formats(text, NAMES("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"), &day_first);
    const char *month_end = *order == DATE_ORDER_DAY_FIRST
                                ? NULL
                                : try_formats(text, NAMES("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"), &month_first);
    *ambiguous = day_end && month_end && day_first.tm_mday != month_first.tm_mday;
    if (!day_end != !month_end)
        *order = day_end ? DATE_ORDER_DAY_FIRST : DATE_ORDER_MONTH_FIRST;
    *parts = day_end ? day_first : month_first;
    return day_end ? day_end : month_end;
}

/* Reads what follows the seconds: a fraction, AM or PM, and a time zone. Returns false if anything else is left. */
static bool read_time_tail(const char *at, struct tm *parts, int64_t *offset_us)
{
    if (*at == '.' || *at == ',') {
        at++;
        for (int64_t place_us = SECOND_US / 10; g_ascii_isdigit(*at); at++, place_us /= 10)
            *offset_us += (*at - '0') * place_us;
    }
    at = skip_spaces(at);
    bool afternoon = g_ascii_strncasecmp(at, "PM", 2) == 0;
    if (afternoon || g_ascii_strncasecmp(at, "AM", 2) == 0) {
        parts->tm_hour = parts->tm_hour % 12 + 12 * afternoon;
        at = skip_spaces(at + 2);
    }
    struct tm zone = {0};
    const char *after_zone = strptime(at, "%z", &zone);
    *offset_us -= zone.tm_gmtoff * SECOND_US;
    return g_strv_contains(NAMES("", "UTC", "GMT", "z"), skip_spaces(after_zone ? after_zone : at));
}

enum date_result date_parse(const char *text, enum date_order *order, int64_t *time_us)
{
    struct tm parts = {0};
    bool ambiguous = false;
    int64_t offset_us = 0;
    const char *at = read_day(text, order, &parts, &ambiguous);
    if (at && *at)
        at = try_formats(at + strspn(at, "Tt, "), NAMES("%H:%M:%S", "%H:%M"), &parts);
    if (!at || !read_time_tail(at, &parts, &offset_us) ||
        !g_date_valid_dmy((GDateDay)parts.tm_mday, (GDateMonth)(parts.tm_mon + 1), (GDateYear)(parts.tm_year + 1900)))
        return DATE_INVALID;
    *time_us = timegm(&parts) * SECOND_US + offset_us;
    return ambiguous ? DATE_AMBIGUOUS : DATE_READ;
}

struct duration_text duration_format(double seconds)
{
    static const struct {
        double below_s, length_s;
        const char *name;
    } scales[] = {{0.9995, 1e-3, "ms"}, {120, 1, "s"}, {7200, 60, "min"}, {172800, 3600, "h"}, {INFINITY, 86400, "d"}};
    size_t i = seconds == 0;
    while (i + 1 < COUNT_OF(scales) && fabs(seconds) >= scales[i].below_s)
        i++;
    struct duration_text result;
    double scaled = seconds / scales[i].length_s;
    format_into(result.text, sizeof result.text, fabs(scaled) < 999 ? "%.3g %s" : "%.0f %s", scaled, scales[i].name);
    return result;
}

struct duration_text date_format(int64_t time_us)
{
    struct duration_text result = {""};
    time_t seconds = time_us / SECOND_US;
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}
