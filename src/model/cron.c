/* Parses a cron schedule, and finds the next time that it matches. */
#include "model/cron.h"

#include "base/bits.h"
#include "base/clock.h"
#include "text/field.h"
#include "text/time_text.h"

static const struct range {
    unsigned min, max;
    const char *names; /* The names of the values from `min` on, in three letters each. */
} ranges[CRON_FIELDS] = {{0, 59, ""},
                         {0, 23, ""},
                         {1, 31, ""},
                         {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                         {0, 6, "sunmontuewedthufrisat"}};

static bool parse_value(const char *text, const struct range *range, guint64 *value)
{
    for (size_t i = 0; range->names[3 * i] && strlen(text) == 3; i++) {
        *value = range->min + i;
        if (g_ascii_strncasecmp(text, range->names + 3 * i, 3) == 0)
            return true;
    }
    return g_ascii_string_to_unsigned(text, 10, range->min, range->max, value, NULL);
}

/* Parses a star, a value or a range, with or without a step. Returns a bit for each value that it matches, or 0 if
 * the text is malformed. */
static uint64_t parse_part(const char *text, const struct range *range, bool *is_star)
{
    if (!*text || *text == '/')
        return 0;
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);
    g_auto(GStrv) ends = g_strsplit(halves[0], "-", 2);
    guint64 first = range->min, last = range->max, step = 1;
    bool star = g_strv_contains(NAMES("*", "?"), halves[0]);
    if ((halves[1] && !g_ascii_string_to_unsigned(halves[1], 10, 1, INT32_MAX, &step, NULL)) ||
        (!star && (!parse_value(ends[0], range, &first) || (ends[1] && !parse_value(ends[1], range, &last)))))
        return 0;
    last = star || ends[1] || halves[1] ? last : first;
    *is_star |= star && step == 1;
    uint64_t values = 0;
    for (; first <= last; first += step)
        values |= bit(first);
    return values;
}

static bool parse_fields(const char *text, struct cron *cron)
{
    for (const char *const *alias =
             NAMES("@yearly", "0 0 1 1 *", "@annually", "0 0 1 1 *", "@monthly", "0 0 1 * *", "@weekly", "0 0 * * 0",
                   "@daily", "0 0 * * *", "@midnight", "0 0 * * *", "@hourly", "0 * * * *");
         *alias; alias += 2)
        text = strcmp(text, alias[0]) == 0 ? alias[1] : text;
    g_auto(GStrv) fields = g_regex_split_simple("\\s+", text, G_REGEX_RAW, 0);
    bool is_star[CRON_FIELDS] = {0}, good = g_strv_length(fields) == CRON_FIELDS;
    for (size_t i = 0; good && i < CRON_FIELDS; i++) {
        g_auto(GStrv) parts = g_strsplit(fields[i], ",", -1);
        for (char **part = parts; good && *part; part++) {
            uint64_t values = parse_part(*part, &ranges[i], &is_star[i]);
            cron->fields[i] |= values;
            good = values;
        }
    }
    cron->either_day = !is_star[CRON_DAY] && !is_star[CRON_WEEKDAY];
    return good;
}

struct cron cron_read(struct read_context *in, const struct doc *schedule, const struct doc *zone)
{
    struct cron cron = {.zone = catalog_intern(in->catalog, field_text(zone, "UTC", in->err))};
    g_autofree char *whole = g_strstrip(g_strdup(field_text(schedule, "", in->err)));
    if (!schedule)
        return cron;
    char *text = whole;
    if (g_regex_match_simple("^(CRON_)?TZ=\\S+ ", text, G_REGEX_RAW, 0)) {
        *(text = strchr(text, ' ')) = '\0';
        cron.zone = catalog_intern(in->catalog, strchr(whole, '=') + 1);
        text = g_strchug(text + 1);
    }
    if (g_str_has_prefix(text, "@every ") &&
        duration_read(text + strlen("@every "), "schedule", schedule->where, &cron.every_us, in->err))
        cron.every_us = MAX(cron.every_us, SECOND_US);
    else if (!parse_fields(text, &cron))
        error_at(in->err, schedule->where, "write minute, hour, day, month and weekday, as in '30 2 * * 1-5'",
                 "bad schedule '%s'", schedule->text);
    g_autoptr(GTimeZone) known = g_time_zone_new_identifier(cron.zone);
    if (!known)
        error_at(in->err, (zone ? zone : schedule)->where,
                 "write a name such as Europe/Paris; the names come from the tzdata package", "unknown time zone '%s'",
                 cron.zone);
    return cron;
}

static bool has(const struct cron *cron, size_t field, int value)
{
    return cron->fields[field] & bit((size_t)value);
}

static bool holds_day(const struct cron *cron, GDateTime *time)
{
    bool day = has(cron, CRON_DAY, g_date_time_get_day_of_month(time)),
         weekday = has(cron, CRON_WEEKDAY, g_date_time_get_day_of_week(time) % 7);
    return has(cron, CRON_MONTH, g_date_time_get_month(time)) && (cron->either_day ? day || weekday : day && weekday);
}

void cron_mark_starts(const struct cron *cron, int64_t start_us, uint64_t *hours, size_t count)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(cron->zone);
    int64_t known_day = INT64_MIN;
    bool is_due_today = false;
    for (int64_t minute = 0; minute < (int64_t)count * 60;) {
        int64_t utc_s = start_us / SECOND_US + 60 * minute;
        int64_t local =
            MAX(utc_s + g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, utc_s)),
                0) /
            60;
        if (local / 60 / 24 != known_day) {
            g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(60 * local);
            is_due_today = date && holds_day(cron, date);
            known_day = local / 60 / 24;
        }
        /* Where a zone is half an hour off, an hour of UTC has two parts. */
        int64_t length = 60 - MAX(minute % 60, local % 60);
        if (is_due_today && has(cron, CRON_HOUR, (int)(local / 60 % 24)))
            hours[minute / 60] |= (cron->fields[CRON_MINUTE] >> local % 60 & bits_below((size_t)length)) << minute % 60;
        minute += length;
    }
}

bool cron_repeats_weekly(const struct cron *cron)
{
    return cron->every_us || (cron->fields[CRON_DAY] >> 1 == bits_below(31) &&
                              cron->fields[CRON_MONTH] >> 1 == bits_below(12) && strcmp(cron->zone, "UTC") == 0);
}

int64_t cron_next_us(const struct cron *cron, int64_t after_us)
{
    if (cron->every_us)
        return after_us + cron->every_us;
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(cron->zone);
    for (int64_t at_us = (after_us / MINUTE_US + 1) * MINUTE_US; at_us < after_us + 1827 * DAY_US;) {
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(at_us / SECOND_US);
        g_autoptr(GDateTime) time = utc ? g_date_time_to_timezone(utc, zone) : NULL;
        if (!time)
            break;
        int minute = g_date_time_get_minute(time);
        uint64_t ahead = cron->fields[CRON_MINUTE] >> minute;
        if (ahead && has(cron, CRON_HOUR, g_date_time_get_hour(time)) && holds_day(cron, time))
            return at_us + (int64_t)bits_lowest(ahead) * MINUTE_US;
        at_us += (60 - minute) * MINUTE_US;
    }
    return TIME_NEVER;
}
