/* Reads a value such as 2 or 25%. */
#include "model/int_or_percent.h"

#include "text/field.h"
#include "text/number.h"

struct int_or_percent int_or_percent_read(const struct doc *value, struct int_or_percent fallback, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    if (!text)
        return fallback;
    bool is_percent = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strndup(text, strlen(text) - is_percent);
    int64_t number = 0;
    if (number_parse_integer(digits, &number) && number >= 0 && number <= INT32_MAX)
        return (struct int_or_percent){true, is_percent, (int32_t)number};
    error_at(err, value->where, "write a number of pods such as 2, or a percentage such as 25%", "bad %s '%s'",
             value->key, text);
    return fallback;
}
