/* Finds a swept key among an experiment's variants, and orders its values. */
#include "present/charts/swept_key.h"

#include "base/clock.h"
#include "text/json_writer.h"
#include "text/number.h"
#include "text/time_text.h"

double swept_number(const char *value)
{
    double number;
    int64_t duration_us;
    if (number_parse_real(value, &number))
        return number;
    return duration_read(value, "", (struct where){0}, &duration_us, &(struct error){0}) ? to_seconds(duration_us)
                                                                                         : NAN;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(swept_number(*(char *const *)a), swept_number(*(char *const *)b));
}

static const char *choose_key(const struct chart_request *request, const char *name, const char *other,
                              struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    /* Look only at the first variant's keys. The candidates of a search each change different keys, and do not form
     * a sweep. */
    DOC_EACH (entry, request->experiment->variants.items[0].swept) {
        if (g_strcmp0(entry->key, other) == 0)
            continue;
        if (!name || strcmp(entry->key, name) == 0 || g_str_has_suffix(entry->key, FORMAT(".%s", name)))
            return entry->key;
        g_ptr_array_add(names, (char *)entry->key);
    }
    g_ptr_array_add(names, NULL);
    if (names->len > 1)
        error_unknown(err, (struct where){0}, "swept key", name, (const char *const *)names->pdata);
    else
        chart_refuse(request, err, "draw bars, or add --sweep KEY=VALUES to 'podsim compare'",
                     other ? "this chart needs a sweep of two keys" : "this chart needs a sweep");
    return NULL;
}

bool swept_key_find(const struct chart_request *request, const char *name, const char *other, struct swept_key *key,
                    struct error *err)
{
    *key = (struct swept_key){choose_key(request, name, other, err), .values = g_ptr_array_new_with_free_func(g_free),
                              true};
    if (!key->name)
        return false;
    g_autofree char *brief = shorten_keys(key->name);
    key->title = strcmp(key->name, "workload.load") == 0
                     ? short_text_format("Load (times the trace)")
                     : short_text_format("%s%s", brief, g_str_has_prefix(key->name, "weights.") ? " weight" : "");
    FOR_EACH (variant, request->experiment->variants) {
        if (swept_place(key, variant) < key->values->len)
            continue;
        char *value = doc_as_text(doc_get(variant->swept, key->name));
        /* For a CPU key, 500m is half a core and not a duration. */
        bool is_cpu = g_str_has_suffix(key->name, "cpu") && g_str_has_suffix(value, "m");
        key->is_numeric &= !is_cpu && !isnan(swept_number(value));
        g_ptr_array_add(key->values, value);
    }
    if (key->is_numeric)
        g_ptr_array_sort(key->values, compare_numbers);
    return true;
}

void swept_key_free(struct swept_key *key)
{
    if (key->values)
        g_ptr_array_free(key->values, true);
}

size_t swept_place(const struct swept_key *key, const struct stored_variant *variant)
{
    g_autofree char *value = doc_as_text(doc_get(variant->swept, key->name));
    guint place = 0;
    return g_ptr_array_find_with_equal_func(key->values, value, g_str_equal, &place) ? place : key->values->len;
}

struct axis swept_axis(const struct swept_key *key)
{
    enum { MAX_TICS = 25 };
    struct axis axis = axis_of_places(key->title.text, key->values->len);
    for (guint i = 0; i < key->values->len; i += (key->values->len + MAX_TICS - 1) / MAX_TICS)
        axis_add_tic(&axis, i, key->values->pdata[i]);
    return axis;
}
