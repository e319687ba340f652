/* Groups the nodes that the input has in one pool by kind, and sorts them. */
#include "scenario/pools/found_pool.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "instances/instance_type.h"
#include "model/node_doc.h"

/* Machines of one type differ slightly in memory, so that is hashed on a coarse logarithmic scale. */
static uint64_t kind_hash(const struct catalog *catalog, const struct node_spec *node)
{
    uint64_t hash = hash_mix((uint64_t)node_spec_allocatable(node, RESOURCE_CPU), (uint64_t)node_spec_gpus(node));
    hash = hash_mix(hash, (uint64_t)(16 * log2(1 + (double)node_spec_allocatable(node, RESOURCE_MEMORY)) + 0.5));
    hash = hash_mix(hash_address(hash, node_instance_type(catalog, node)), node_is_spot(catalog, node));
    FOR_EACH (taint, node->taints)
        hash += taint_follows_from_state(taint->key)
                    ? 0
                    : hash_address(hash_address(taint->effect, taint->key), taint->value);
    return hash;
}

struct kind {
    size_t first_number, nodes;
};

static int compare_kinds(const void *a, const void *b)
{
    const struct kind *left = a, *right = b;
    return left->nodes != right->nodes ? COMPARE(right->nodes, left->nodes)
                                       : COMPARE(left->first_number, right->first_number);
}

static void number_kinds(const struct catalog *catalog, struct found_pool *pool)
{
    struct map numbers = {0};
    VEC(struct kind) kinds = {0};
    FOR_EACH (node, pool->nodes) {
        node->kind = map_number(&numbers, kind_hash(catalog, node->spec));
        vec_cover(&kinds, node->kind);
        kinds.items[node->kind] = (struct kind){node->kind, kinds.items[node->kind].nodes + 1};
    }
    vec_sort(&kinds, compare_kinds);
    size_t *places = g_new0(size_t, kinds.count + 1);
    FOR_EACH (kind, kinds)
        places[kind->first_number] = (size_t)(kind - kinds.items);
    FOR_EACH (node, pool->nodes)
        node->kind = places[node->kind];
    pool->kind_count = kinds.count;
    g_free(places);
    vec_free(&kinds);
    map_free(&numbers);
}

/* Returns 0 for a healthy node, 1 for one that is cordoned or not Ready, and 2 for one that joins later. */
static int tier_of(const struct found_node *node)
{
    return !node->is_initial ? 2 : node->spec->cordoned || node->spec->is_not_ready;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct found_node *left = a, *right = b;
    if (tier_of(left) != tier_of(right))
        return COMPARE(tier_of(left), tier_of(right));
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    return left->zone != right->zone ? strcmp(left->zone, right->zone) : strcmp(left->spec->name, right->spec->name);
}

/* Sets each node's rank to its position among the nodes of its zone. If `by_kind`, the rank is instead its position
 * among the nodes of its zone and kind, as a fraction of their number, so that sorting interleaves the kinds. */
static void rank_within(struct found_pool *pool, bool by_kind)
{
    struct map numbers = {0};
    VEC(size_t) sizes = {0};
    vec_sort(&pool->nodes, compare_ranks);
    for (int pass = 0; pass <= by_kind; pass++) {
        FOR_EACH (node, pool->nodes) {
            size_t group = map_number(&numbers, hash_address(by_kind ? node->kind : 0, node->zone));
            vec_cover(&sizes, group);
            node->rank = pass ? (node->rank + 0.5) / (double)sizes.items[group] : (double)sizes.items[group]++;
        }
    }
    vec_free(&sizes);
    map_free(&numbers);
}

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(*(const symbol *)a, *(const symbol *)b);
}

void found_pool_arrange(const struct catalog *catalog, struct found_pool *pool)
{
    struct map zones = {0};
    FOR_EACH (node, pool->nodes) {
        node->zone = node_spec_zone(catalog, node->spec);
        node->rank = -node->load;
        pool->initial_count += node->is_initial;
        if (map_number(&zones, (uintptr_t)node->zone) == pool->zones.count)
            vec_push(&pool->zones, node->zone);
    }
    map_free(&zones);
    vec_sort(&pool->zones, compare_symbols);
    number_kinds(catalog, pool);
    rank_within(pool, true);
    rank_within(pool, false);
    vec_sort(&pool->nodes, compare_ranks);
}

const struct node_spec *found_pool_model(const struct found_pool *pool, size_t kind, symbol zone)
{
    const struct node_spec *model = NULL;
    FOR_EACH (node, pool->nodes) {
        if (node->kind == kind && node->zone == zone)
            return node->spec;
        model = node->kind == kind && !model ? node->spec : model;
    }
    return model;
}

void found_pool_free(struct found_pool *pool)
{
    vec_free(&pool->nodes);
    vec_free(&pool->zones);
}
