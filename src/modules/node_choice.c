/* Reads a choice of nodes, and matches nodes against it. */
#include "modules/node_choice.h"

#include "readers/traces/trace_builder.h"

const struct key node_choice_keys[] = {
    {"node", KEY_TEXT, NULL, "select the nodes with one of these names", .items = EACH_IS(KEY_TEXT)},
    {"pool", KEY_TEXT, NULL, "select the nodes in one of these pools", .items = EACH_IS(KEY_TEXT)},
    {"zone", KEY_TEXT, NULL, "select the nodes in one of these zones", .items = EACH_IS(KEY_TEXT)},
    {"label", KEY_STRING, NULL, "select the nodes with these labels: `KEY=VALUE`, or a map",
     .entries = EACH_IS(KEY_TEXT)},
    {0},
};

bool node_choice_matches(const struct node_choice *choice, const struct catalog *catalog, const struct node_spec *node)
{
    return (!choice->names.count || symbols_contain(choice->names, node->name)) &&
           (!choice->pools.count || symbols_contain(choice->pools, node_spec_pool(catalog, node))) &&
           (!choice->zones.count || symbols_contain(choice->zones, node_spec_zone(catalog, node))) &&
           (!choice->labels.present || selector_matches(&choice->labels, node->labels));
}

static symbol_list read_one_or_many(struct read_context *in, const struct doc *value)
{
    if (!value || value->kind == DOC_LIST)
        return read_symbols(in, value);
    symbol name = read_symbol(in, value);
    return (symbol_list){arena_copy(&in->catalog->arena, &name, sizeof name), 1};
}

/* Reads `label`, which is a map of labels or KEY=VALUE. */
static struct selector read_labels(struct read_context *in, const struct doc *value)
{
    if (!value || value->kind != DOC_SCALAR)
        return selector_read_map(in, value);
    g_auto(GStrv) halves = g_strsplit(value->text, "=", 2);
    if (g_strv_length(halves) != 2) {
        error_at(in->err, value->where, "write KEY=VALUE, or a map such as {disk: ssd}", "bad label '%s'", value->text);
        return (struct selector){0};
    }
    struct doc map = {DOC_MAP};
    doc_append(&map, halves[0], doc_new_string(&in->catalog->arena, halves[1], value->where));
    return selector_read_map(in, &map);
}

/* Refuses the names in `wanted` that none of the nodes has. `what` is "node", "pool" or "zone". */
static void refuse_unknown(struct read_context *in, const node_specs *nodes, symbol_list wanted, const char *what,
                           struct where where)
{
    struct map seen = {0};
    VEC(symbol) known = {0};
    for (size_t i = 0; wanted.count && i < nodes->count; i++) {
        const struct node_spec *node = nodes->items[i];
        symbol name = *what == 'n'   ? node->name
                      : *what == 'p' ? node_spec_pool(in->catalog, node)
                                     : node_spec_zone(in->catalog, node);
        if (*name && map_number(&seen, (uintptr_t)name) == known.count)
            vec_push(&known, name);
    }
    vec_push(&known, NULL);
    FOR_EACH (name, wanted) {
        if (known.count == 1)
            error_at(in->err, where, "choose the nodes in another way", "no node has a %s, so none is in '%s'", what,
                     *name);
        else if (!map_get(&seen, (uintptr_t)*name))
            error_unknown(in->err, where, what, *name, known.items);
    }
    vec_free(&known);
    map_free(&seen);
}

/* Returns every node that is ever in the cluster. The caller frees the array. */
static node_specs list_nodes(const struct module_loading *loading)
{
    const struct scenario *scenario = loading->scenario;
    node_specs nodes = {0};
    vec_append(&nodes, scenario->nodes);
    FOR_EACH (node, scenario->later_nodes)
        vec_push(&nodes, *node);
    FOR_EACH (reference, loading->workload->node_references)
        if (reference->joining)
            vec_push(&nodes, reference->joining);
    /* A declared pool may have no nodes yet, or none in some zone, so its patterns stand for those it may get. */
    FOR_EACH (pool, scenario->fleet->pools)
        if (pool->is_declared)
            vec_append(&nodes, pool->node_templates);
    /* The input's nodes that a resized pool does without can still be named. */
    FOR_EACH (node, scenario->objects->nodes)
        if (!fleet_cutoff_us(scenario->fleet, (*node)->name))
            vec_push(&nodes, *node);
    return nodes;
}

struct node_choice node_choice_read(const struct module_loading *loading, const struct doc *doc, const struct key *keys)
{
    struct read_context *in = loading->in;
    node_specs nodes = list_nodes(loading);
    const struct doc *map = doc->kind == DOC_MAP ? keys_open(keys, doc, in->err).doc : NULL;
    struct node_choice choice = {read_one_or_many(in, map ? doc_get(map, "node") : doc),
                                 read_one_or_many(in, doc_get(map, "pool")), read_one_or_many(in, doc_get(map, "zone")),
                                 read_labels(in, doc_get(map, "label"))};
    refuse_unknown(in, &nodes, choice.names, "node", doc->where);
    refuse_unknown(in, &nodes, choice.pools, "pool", doc->where);
    refuse_unknown(in, &nodes, choice.zones, "zone", doc->where);
    bool matches_some = false, is_blank = !map && !choice.names.count;
    FOR_EACH (node, nodes)
        matches_some |= node_choice_matches(&choice, in->catalog, *node);
    /* An empty part would otherwise stand for all nodes. */
    DOC_EACH (part, map)
        is_blank |= part->kind != DOC_SCALAR && !part->first;
    if (!matches_some || is_blank)
        error_at(in->err, doc->where,
                 "a node must meet every part that is given; 'podsim check' lists the pools and zones",
                 "this chooses no node");
    vec_free(&nodes);
    return choice;
}
