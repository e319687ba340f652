/* Reads the values of a map by a table of keys. */
#include "text/keys.h"

#include <math.h>

#include "base/check.h"
#include "base/clock.h"

/* The row's default as a value, or NULL if it has none. */
#define DEFAULT_OF(row) \
    ((row)->fallback ? &(struct doc){DOC_SCALAR, .key = (row)->name, .text = (row)->fallback} : NULL)

static const struct key *find_row(const struct key *keys, const char *name, size_t length)
{
    for (const struct key *key = keys; key && key->name; key++) {
        const struct key *found = key->included ? find_row(*key->included, name, length) : NULL;
        if (found)
            return found;
        if (!key->included && strncmp(key->name, name, length) == 0 && !key->name[length])
            return key;
    }
    return NULL;
}

const struct key *key_find(const struct key *keys, const char *path)
{
    size_t length = strcspn(path, ".");
    const struct key *key = find_row(keys, path, length);
    return key && path[length] ? key_find(key->keys, path + length + 1) : key;
}

GPtrArray *key_list_choices(const struct key *key)
{
    GPtrArray *names = g_ptr_array_new();
    for (const char *const *choice = key->choices; choice && *choice; choice++)
        g_ptr_array_add(names, (char *)*choice);
    if (key->list_choices)
        key->list_choices(names);
    g_ptr_array_add(names, NULL);
    return names;
}

int64_t key_read_integer(const struct key *key, const struct doc *value, int64_t if_absent, struct error *err)
{
    int64_t usual = field_integer(DEFAULT_OF(key), if_absent, INT64_MIN, INT64_MAX, err);
    return field_integer(value, usual, (int64_t)key->min, key->max ? (int64_t)key->max : INT64_MAX, err);
}

double key_read_number(const struct key *key, const struct doc *value, double if_absent, struct error *err)
{
    double usual = field_number(DEFAULT_OF(key), if_absent, -INFINITY, INFINITY, err);
    return field_number(value, usual, key->min, key->max ? key->max : INFINITY, err);
}

int key_read_choice(const struct key *key, const struct doc *value, int if_absent, struct error *err)
{
    g_autoptr(GPtrArray) names = key_list_choices(key);
    const char *const *choices = (const char *const *)names->pdata;
    return field_choice(value, field_choice(DEFAULT_OF(key), if_absent, choices, err), choices, err);
}

static bool read_flag(const struct key *key, const struct doc *value, bool if_absent, struct error *err)
{
    return field_bool(value, field_bool(DEFAULT_OF(key), if_absent, err), err);
}

static int64_t read_duration_us(const struct key *key, const struct doc *value, int64_t if_absent, struct error *err)
{
    int64_t duration_us = field_duration_us(value, field_duration_us(DEFAULT_OF(key), if_absent, err), err);
    if (value && to_seconds(duration_us) < key->min)
        error_at(err, value->where,
                 key->fallback  ? FORMAT("the usual value is %s", key->fallback)
                 : key->choices ? FORMAT("write a time such as %s", key->choices[0])
                                : "write a longer time",
                 "%s is below the limit of %g s", key->name, key->min);
    return duration_us;
}

/* Appends the names of the keys. Unless `choice` is NULL, it leaves out the keys that do not go with that choice. */
static void list_names(const struct key *keys, const char *choice, GPtrArray *names)
{
    for (const struct key *key = keys; key && key->name; key++) {
        if (key->included)
            list_names(*key->included, choice, names);
        else if (!choice || !key->only_with || g_strv_contains(key->only_with, choice))
            g_ptr_array_add(names, (char *)key->name);
    }
}

static struct key_map open_map(const struct key *keys, const char *choice, const struct doc *map, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    list_names(map ? keys : NULL, choice, names);
    g_ptr_array_add(names, NULL);
    return (struct key_map){keys, field_strict_map(map, (const char *const *)names->pdata, err), err};
}

struct key_map keys_open(const struct key *keys, const struct doc *map, struct error *err)
{
    return open_map(keys, NULL, map, err);
}

struct key_map keys_open_chosen(const struct key *keys, const struct doc *map, struct error *err)
{
    return open_map(keys, keys->choices[key_choice((struct key_map){keys, map, err}, keys->name)], map, err);
}

/* Returns a copy of the key's row, with its `min` raised to the value of the key that `at_least` names. */
static struct key row_of(struct key_map map, const char *path)
{
    const struct key *found = key_find(map.keys, path);
    CHECK(found);
    struct key key = *found;
    if (key.at_least)
        key.min = fmin(fmax(key.min, doc_number_at(map.doc, key.at_least)), key.max);
    return key;
}

const struct doc *key_get(struct key_map map, const char *path)
{
    return row_of(map, path).is_required ? field_required(map.doc, path, map.err) : doc_at(map.doc, path);
}

const struct doc *key_value_or_default(struct key_map map, const char *path, struct doc *buffer)
{
    struct key key = row_of(map, path);
    const struct doc *value = key_get(map, path);
    *buffer = (struct doc){DOC_SCALAR, .key = key.name, .text = key.fallback};
    return value || !key.fallback ? value : buffer;
}

struct key_map key_open(struct key_map map, const char *path)
{
    struct key key = row_of(map, path);
    const struct doc *value = key_get(map, path);
    bool has_other_form =
        value && ((value->kind == DOC_SCALAR && key.type != KEY_MAP) || (value->kind == DOC_LIST && key.items));
    return keys_open(key.keys, has_other_form ? NULL : value, map.err);
}

int64_t key_integer_or(struct key_map map, const char *path, int64_t if_absent)
{
    struct key key = row_of(map, path);
    return key_read_integer(&key, key_get(map, path), if_absent, map.err);
}

double key_number_or(struct key_map map, const char *path, double if_absent)
{
    struct key key = row_of(map, path);
    return key_read_number(&key, key_get(map, path), if_absent, map.err);
}

int64_t key_duration_us_or(struct key_map map, const char *path, int64_t if_absent)
{
    struct key key = row_of(map, path);
    return read_duration_us(&key, key_get(map, path), if_absent, map.err);
}

int key_choice_or(struct key_map map, const char *path, int if_absent)
{
    struct key key = row_of(map, path);
    return key_read_choice(&key, key_get(map, path), if_absent, map.err);
}

int64_t key_integer(struct key_map map, const char *path)
{
    return key_integer_or(map, path, 0);
}

double key_number(struct key_map map, const char *path)
{
    return key_number_or(map, path, 0);
}

int64_t key_duration_us(struct key_map map, const char *path)
{
    return key_duration_us_or(map, path, 0);
}

int key_choice(struct key_map map, const char *path)
{
    return key_choice_or(map, path, 0);
}

bool key_flag(struct key_map map, const char *path)
{
    struct key key = row_of(map, path);
    return read_flag(&key, key_get(map, path), false, map.err);
}

const char *key_text(struct key_map map, const char *path)
{
    return field_text(key_get(map, path), row_of(map, path).fallback, map.err);
}

static void store_value(struct key_map map, const struct key *key, void *field)
{
    if (key->type == KEY_FLAG)
        *(bool *)field = read_flag(key, key_get(map, key->name), *(bool *)field, map.err);
    else if (key->type == KEY_INTEGER)
        *(int64_t *)field = key_integer_or(map, key->name, *(int64_t *)field);
    else if (key->type == KEY_NUMBER)
        *(double *)field = key_number_or(map, key->name, *(double *)field);
    else if (key->type == KEY_DURATION)
        *(int64_t *)field = key_duration_us_or(map, key->name, *(int64_t *)field);
    else
        *(int *)field = key_choice_or(map, key->name, *(int *)field);
}

void keys_read(const struct key *keys, const struct doc *map, void *settings, struct error *err)
{
    struct key_map values = {keys, map, err};
    for (const struct key *key = keys; key && key->name; key++) {
        if (key->included)
            keys_read(*key->included, map, settings, err);
        else if (key->is_stored && key->keys)
            keys_read(key->keys, key_open(values, key->name).doc, settings, err);
        else if (key->is_stored)
            store_value(values, key, (char *)settings + key->offset);
        else if (key->is_required)
            field_required(map, key->name, err);
    }
}
