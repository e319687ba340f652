#include "base/vec.h"

void *vec_grow(void *items, size_t *room, size_t wanted, size_t item_size)
{
    size_t grown = MAX(wanted, *room * 2 + 4);
    char *moved = g_realloc_n(items, grown, item_size);
    memset(moved + *room * item_size, 0, (grown - *room) * item_size);
    *room = grown;
    return moved;
}
