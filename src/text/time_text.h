/* Durations and dates as people write them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Reads a number of seconds, parts such as 1h30m, h:mm:ss, or d-hh:mm:ss. `what` names the value in the error. */
bool duration_read(const char *text, const char *what, struct where where, int64_t *duration_us, struct error *err);

/* Whether the text is like 12:30. duration_read refuses that, because it cannot know the units of the two parts. */
bool duration_has_two_parts(const char *text);

enum date_order { DATE_ORDER_UNKNOWN, DATE_ORDER_DAY_FIRST, DATE_ORDER_MONTH_FIRST };

enum date_result { DATE_READ, DATE_AMBIGUOUS, DATE_INVALID };

/* Reads a date as microseconds since 1970. It is in UTC unless the text names an offset. If `order` is unknown, a
 * date that can be read in only one way, such as 25/12/2026, sets it for the dates that follow. */
enum date_result date_parse(const char *text, enum date_order *order, int64_t *time_us);

/* Rounded for reading: 250 ms, 42 s, 3.5 min, 2.1 h, 12 d. */
struct duration_text {
    char text[32];
};
struct duration_text duration_format(double seconds);

/* Formats a date to the second, as in 2026-01-31T09:30:00Z. */
struct duration_text date_format(int64_t time_us);
