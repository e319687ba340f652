/* Typed arrays. Running out of memory ends the process, as it does in GLib. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A growable array. A zeroed struct is empty. */
#define VEC(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

/* A fixed array that someone else owns, usually an arena. */
#define LIST(type) \
    struct { \
        type const *items; \
        size_t count; \
    }

#define FOR_EACH(item, array) \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count; item++)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Reallocates the items so that at least `wanted` fit, and returns their new address. The added capacity is zeroed. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vec_reserve(vec, wanted) \
    ((wanted) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (wanted), \
                                                                 sizeof(__typeof__(*(vec)->items)))) \
                                : (void)0)

/* Tells the static analyser that `items` is not NULL once capacity has been reserved. */
#define vec_assume_items(vec) ((vec)->items ? (void)0 : __builtin_unreachable())

#define vec_push(vec, ...) \
    (vec_reserve(vec, (vec)->count + 1), vec_assume_items(vec), (void)((vec)->items[(vec)->count] = (__VA_ARGS__)), \
     (void)(vec)->count++)

/* Grows the array until `index` is valid. Use it for tables that are indexed by id and never shrink: their new items
 * are zero. */
#define vec_cover(vec, index) \
    ((size_t)(index) >= (vec)->count \
         ? (vec_reserve(vec, (size_t)(index) + 1), (void)((vec)->count = (size_t)(index) + 1)) \
         : (void)0, \
     vec_assume_items(vec))

#define vec_insert(vec, index, ...) \
    (vec_reserve(vec, (vec)->count + 1), \
     memmove((vec)->items + (index) + 1, (vec)->items + (index), \
             ((vec)->count++ - (index)) * sizeof(__typeof__(*(vec)->items))), \
     (void)((vec)->items[index] = (__VA_ARGS__)))

/* Adds the items of another VEC or a LIST. */
#define vec_append(vec, more) \
    do { \
        FOR_EACH (appended, more) \
            vec_push(vec, *appended); \
    } while (0)

#define vec_erase(vec, index) \
    ((void)memmove((vec)->items + (index), (vec)->items + (index) + 1, \
                   (--(vec)->count - (index)) * sizeof(__typeof__(*(vec)->items))))

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) : (void)0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

#define vec_free(vec) (g_free((void *)(vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* Three-way comparison, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
