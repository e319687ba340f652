/* Reads a map of settings by a table of keys. */
#include "text/keys.h"

#include "base/clock.h"
#include "text/time_text.h"

void keys_list_names(const struct key *keys, GPtrArray *names)
{
    for (const struct key *key = keys; key && key->name; key++)
        g_ptr_array_add(names, (char *)key->name);
}

static void read_map(const struct key *key, const struct doc *value, void *settings, struct error *err)
{
    if (value && value->kind != DOC_MAP && key->forms & KEY_OR_FLAG) {
        field_bool(value, false, err);
        value = NULL;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    keys_list_names(key->keys, names);
    g_ptr_array_add(names, NULL);
    keys_read(key->keys, field_strict_map(value, (const char *const *)names->pdata, err), settings, err);
}

static void read_duration(const struct key *key, const struct doc *value, int64_t *duration_us, struct error *err)
{
    *duration_us = field_duration_us(value, *duration_us, err);
    if (to_seconds(*duration_us) < key->min)
        error_at(err, value->where, FORMAT("the usual value is %s", key->fallback), "%s is below the limit of %g s",
                 key->name, key->min);
}

static void read_value(const struct key *key, const struct doc *value, void *field, struct error *err)
{
    if (key->type == KEY_FLAG)
        *(bool *)field = field_bool(value, *(bool *)field, err);
    else if (key->type == KEY_INTEGER)
        *(int64_t *)field = field_integer(value, *(int64_t *)field, (int64_t)key->min, (int64_t)key->max, err);
    else if (key->type == KEY_NUMBER)
        *(double *)field = field_number(value, *(double *)field, key->min, key->max, err);
    else if (key->type == KEY_DURATION)
        read_duration(key, value, field, err);
    else
        *(int *)field = field_choice(value, *(int *)field, key->choices, err);
}

void keys_read(const struct key *keys, const struct doc *map, void *settings, struct error *err)
{
    for (const struct key *key = keys; key && key->name; key++) {
        const struct doc *value = doc_get(map, key->name);
        void *field = (char *)settings + key->offset;
        if (key->type == KEY_MAP)
            read_map(key, value, settings, err);
        if (key->is_stored && key->fallback)
            read_value(key, &(struct doc){DOC_SCALAR, .key = key->name, .text = key->fallback}, field, err);
        if (key->is_stored && value)
            read_value(key, value, field, err);
    }
}
