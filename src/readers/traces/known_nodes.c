/* The part of the trace builder that lists the scenario's nodes, as far as they are known while its traces are read. */
#include "readers/pool_settings.h"
#include "readers/traces/trace_builder.h"

/* Returns whether a pool's settings define new nodes, and do not just refer to nodes in the input. */
static bool has_own_size(const struct doc *pool)
{
    return pool_describes_nodes(pool) || doc_get(pool, "load");
}

/* Lists the nodes in the cluster's files, and those that have joined in the traces so far. */
static symbol_array list_given_nodes(const struct trace_builder *builder)
{
    symbol_array names = {0};
    struct map listed = {0};
    FOR_EACH (node, builder->objects->nodes)
        if (!(*node)->is_template && map_number(&listed, (uintptr_t)(*node)->name) == names.count)
            vec_push(&names, (*node)->name);
    FOR_EACH (reference, builder->result->node_references)
        if (reference->joining && map_number(&listed, (uintptr_t)reference->name) == names.count)
            vec_push(&names, reference->name);
    map_free(&listed);
    return names;
}

bool trace_builder_has_nodes(struct trace_builder *builder)
{
    symbol_array names = list_given_nodes(builder);
    bool has_nodes = names.count;
    vec_free(&names);
    builder->result->depends_on_pools |= !has_nodes;
    DOC_EACH (pool, builder->pools)
        has_nodes |= has_own_size(pool);
    return has_nodes;
}

symbol_array trace_builder_list_nodes(struct trace_builder *builder, struct where needed_by)
{
    struct read_context *in = builder->in;
    symbol_array names = list_given_nodes(builder);
    builder->result->depends_on_pools = true;
    DOC_EACH (setting, field_map(builder->pools, in->err)) {
        if (needed_by.file && doc_get(setting, "load") && !doc_get(setting, "count"))
            error_at(in->err, needed_by, "give the pool the count that 'podsim check' prints without the failures",
                     "failures need the nodes' names, but the pool %s is yet to be sized to its load", setting->key);
        size_t count = has_own_size(setting) ? pool_read(in, setting->key, setting, 0, false).count : 0;
        for (size_t i = 0; i < MIN(count, NODE_LIMIT); i++)
            vec_push(&names, pool_node_name(in->catalog, setting->key, false, i, count));
    }
    return names;
}
