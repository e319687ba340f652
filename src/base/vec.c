/* Grows the storage of a VEC. */
#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = MAX(wanted, *capacity * 2 + 4);
    char *moved = g_realloc_n(items, grown, item_size);
    memset(moved + *capacity * item_size, 0, (grown - *capacity) * item_size);
    *capacity = grown;
    return moved;
}
