/* Reads the keys that say how the nodes' cost is divided among those who pay, and refuses a label that no pod has. */
#include "scenario/cost_split.h"

#define LABEL_PREFIX "label:"

/* The defaults are those of OpenCost's configs/default.json. */
static const struct key rate_keys[] = {
    NUMBER_KEY("cpu", struct cost_split, per_core, "0.031611", "the relative price of a core", .max = 1e6),
    NUMBER_KEY("memory", struct cost_split, per_gibibyte, "0.004237", "the relative price of 1Gi", .max = 1e6),
    NUMBER_KEY("gpu", struct cost_split, per_gpu, "0.95", "the relative price of a GPU", .max = 1e6),
    {0},
};

const struct key cost_split_keys[] = {
    {"costBy", KEY_TEXT, "namespace", "[who pays](costs.md): `namespace`, or the key of a label"},
    {"costRates", KEY_MAP, NULL,
     "the ratio in which a node's price is [split among its resources](costs.md#the-method)", .keys = rate_keys},
    {0},
};

static void add_keys(GHashTable *keys, label_set labels)
{
    FOR_EACH (label, labels)
        g_hash_table_add(keys, (char *)label->key);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns the label's key as a symbol. It is an error if no pod has the label, either itself or from its namespace. */
static symbol find_label(const struct catalog *catalog, const char *name, struct where where, struct error *err)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
    FOR_EACH (spec, catalog->specs) {
        add_keys(keys, (*spec)->labels);
        add_keys(keys, (*spec)->namespace_labels);
    }
    symbol label = catalog_find(catalog, name);
    if (g_hash_table_contains(keys, label))
        return label;
    g_hash_table_add(keys, "namespace");
    unsigned count = 0;
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(keys, &count);
    qsort((void *)known, count, sizeof *known, compare_keys);
    const char *nearest = nearest_name(name, known);
    error_at(err, where,
             nearest && strcmp(nearest, name) != 0
                 ? FORMAT("did you mean '%s'?", nearest)
                 : "name a label's key, such as team; if it is on the namespaces, add the output of 'kubectl get "
                   "namespaces -o json'",
             "no pod and no pod's namespace has the label '%s'", name);
    return NULL;
}

void cost_split_read(const struct doc *settings, struct scenario *scenario, struct error *err)
{
    struct key_map top = {cost_split_keys, settings, err};
    struct cost_split *split = &scenario->cost_split;
    keys_read(rate_keys, key_open(top, "costRates").doc, split, err);
    const struct doc *given = key_get(top, "costBy");
    const char *name = field_text(given, "namespace", err);
    split->is_asked_for = given;
    if (given && strcmp(name, "namespace") != 0)
        split->label =
            find_label(scenario->catalog, name + (g_str_has_prefix(name, LABEL_PREFIX) ? strlen(LABEL_PREFIX) : 0),
                       given->where, err);
}
