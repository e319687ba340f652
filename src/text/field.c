/* Converts the values of a document to C types, with errors that point at the value. */
#include "text/field.h"

#include "base/hash.h"
#include "base/map.h"
#include "text/number.h"
#include "text/time_text.h"

static const char *name_of(const struct doc *value)
{
    return value->key ? value->key : "this entry";
}

static const struct doc *of_kind(const struct doc *value, enum doc_kind kind, const char *what, const char *hint,
                                 struct error *err)
{
    if (!value || value->kind == DOC_NULL)
        return NULL;
    if (value->kind == kind)
        return value;
    error_at(err, value->where, hint, "%s must be %s", name_of(value), what);
    return NULL;
}

const struct doc *field_map(const struct doc *value, struct error *err)
{
    return of_kind(value, DOC_MAP, "a map", "write 'key: value' pairs, with a space after the colon", err);
}

const struct doc *field_list(const struct doc *value, struct error *err)
{
    return of_kind(value, DOC_LIST, "a list", "write [a, b], or one '- ' entry to a line", err);
}

const char *field_text(const struct doc *value, const char *fallback, struct error *err)
{
    value = of_kind(value, DOC_SCALAR, "a single value", "check the indentation, or put the text in quotes", err);
    return value ? value->text : fallback;
}

bool field_bool(const struct doc *value, bool fallback, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    if (!text)
        return fallback;
    g_autofree char *word = g_ascii_strdown(text, -1);
    if (g_strv_contains(NAMES("true", "yes", "on", "y"), word))
        return true;
    if (!g_strv_contains(NAMES("false", "no", "off", "n"), word))
        error_at(err, value->where, "write true or false", "bad %s '%s'", name_of(value), text);
    return false;
}

int64_t field_integer(const struct doc *value, int64_t fallback, int64_t min, int64_t max, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    int64_t number = 0;
    if (!text)
        return fallback;
    if (number_parse_integer(text, &number) && number >= min && number <= max)
        return number;
    error_at(err, value->where, FORMAT("write a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max),
             "bad %s '%s'%s", name_of(value), text,
             number > max ? FORMAT(": it is past the limit of %" G_GINT64_FORMAT, max) : "");
    return fallback;
}

double field_number(const struct doc *value, double fallback, double min, double max, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    double number = 0;
    if (!text)
        return fallback;
    if (number_parse_real(text, &number) && number >= min && number <= max)
        return number;
    error_at(err, value->where, FORMAT("write a number from %g to %g, with a decimal point if it needs one", min, max),
             "bad %s '%s'%s", name_of(value), text, number > max ? FORMAT(": it is past the limit of %g", max) : "");
    return fallback;
}

int64_t field_duration_us(const struct doc *value, int64_t fallback, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    int64_t duration_us = fallback;
    if (text)
        duration_read(text, name_of(value), value->where, &duration_us, err);
    return duration_us;
}

int field_choice(const struct doc *value, int fallback, const char *const *choices, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    if (!text)
        return fallback;
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    if (*text)
        error_unknown(err, value->where, name_of(value), text, choices);
    return fallback;
}

const struct doc *field_required(const struct doc *map, const char *path, struct error *err)
{
    const struct doc *value = doc_at(map, path);
    if (!value && map)
        error_at(err, map->where, "add it, or check its spelling and indentation", "%s has no %s", name_of(map), path);
    return value;
}

const struct doc *field_strict_map(const struct doc *map, const char *const *keys, struct error *err)
{
    map = field_map(map, err);
    struct map seen = {0};
    DOC_EACH (child, map) {
        if (keys && !g_strv_contains(keys, child->key))
            error_unknown(err, child->where, "key", child->key, keys);
        if (map_get(&seen, hash_text(0, child->key)))
            error_at(err, child->where, "keep one of them", "the key '%s' is given twice", child->key);
        map_put(&seen, hash_text(0, child->key), child);
    }
    map_free(&seen);
    return map;
}
