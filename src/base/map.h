/* A hash table from 64-bit keys (hashes, symbols, numbers) to pointers. A zeroed struct is empty. It offers no
 * iteration, so that no result can depend on hash order. */
#pragma once

#include <glib.h>
#include <stdint.h>

_Static_assert(sizeof(void *) == sizeof(uint64_t), "podsim needs a 64-bit processor");

struct map {
    GHashTable *table;
};

/* Returns NULL if the key is missing. */
static inline void *map_get(const struct map *map, uint64_t key)
{
    return map->table ? g_hash_table_lookup(map->table, GSIZE_TO_POINTER(key)) : NULL;
}

static inline void map_put(struct map *map, uint64_t key, const void *value)
{
    if (!map->table)
        map->table = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(map->table, GSIZE_TO_POINTER(key), (void *)value);
}

static inline void map_put_all(struct map *map, const struct map *more)
{
    GHashTableIter iterator;
    if (more->table)
        g_hash_table_iter_init(&iterator, more->table);
    for (void *key = NULL, *value = NULL; more->table && g_hash_table_iter_next(&iterator, &key, &value);)
        map_put(map, GPOINTER_TO_SIZE(key), value);
}

static inline void map_remove(struct map *map, uint64_t key)
{
    if (map->table)
        g_hash_table_remove(map->table, GSIZE_TO_POINTER(key));
}

static inline size_t map_count(const struct map *map)
{
    return map->table ? g_hash_table_size(map->table) : 0;
}

/* Numbers distinct keys from 0, in the order in which they are first seen, and returns the number of `key`. */
static inline size_t map_number(struct map *map, uint64_t key)
{
    size_t stored = GPOINTER_TO_SIZE(map_get(map, key));
    if (!stored) {
        stored = map_count(map) + 1;
        map_put(map, key, GSIZE_TO_POINTER(stored));
    }
    return stored - 1;
}

static inline void map_free(struct map *map)
{
    if (map->table)
        g_hash_table_destroy(map->table);
    map->table = NULL;
}

/* For a map whose values are GPtrArrays: adds an item to the key's array. */
static inline void map_append(struct map *map, uint64_t key, const void *item)
{
    GPtrArray *items = map_get(map, key);
    if (!items)
        map_put(map, key, items = g_ptr_array_new());
    g_ptr_array_add(items, (void *)item);
}

/* Frees the map, and calls `free_value` on each value, in no particular order. */
static inline void map_free_with(struct map *map, GDestroyNotify free_value)
{
    if (map->table)
        g_list_free_full(g_hash_table_get_values(map->table), free_value);
    map_free(map);
}

static inline void map_free_arrays(struct map *map)
{
    map_free_with(map, (GDestroyNotify)g_ptr_array_unref);
}
