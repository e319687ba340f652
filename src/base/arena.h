/* An arena allocator, for memory that shares one lifetime and is freed together. A zeroed struct is an empty arena. */
#pragma once

#include <glib.h>
#include <stddef.h>

struct arena {
    struct arena_block *newest;
    size_t used;
};

/* Returns zeroed memory that is aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) G_GNUC_MALLOC __attribute__((returns_nonnull));
#define arena_new(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* Returns a copy of the bytes, or NULL if `size` is 0. */
void *arena_copy(struct arena *arena, const void *data, size_t size);

/* Returns a copy of `length` bytes of text, with a NUL after them. */
char *arena_text(struct arena *arena, const char *text, size_t length);

/* Like sprintf, into the arena. */
char *arena_format(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Moves a VEC's items into a LIST, and frees the VEC. */
#define arena_keep(arena, list, vec) \
    ((list)->items = arena_copy(arena, (vec)->items, (vec)->count * sizeof(__typeof__(*(vec)->items))), \
     (list)->count = (vec)->count, vec_free(vec))

/* Discards all allocations, but keeps the newest block for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* Returns a copy that lasts as long as the process. Equal texts give the same pointer. Any thread may call this. */
const char *intern_text(const char *text);
