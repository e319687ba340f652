#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <string.h>

enum { BLOCK_BYTES = 64 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->newest || size > arena->newest->size - arena->used) {
        size_t block_size = MAX(size, BLOCK_BYTES);
        struct arena_block *block = g_malloc(sizeof *block + block_size);
        block->older = arena->newest;
        block->size = block_size;
        *arena = (struct arena){.newest = block};
    }
    char *start = arena->newest->bytes + arena->used;
    arena->used += size;
    return memset(start, 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text, strlen(text));
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        g_free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (arena->newest) {
        free_blocks(arena->newest->older);
        arena->newest->older = NULL;
    }
    arena->used = 0;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->newest);
    *arena = (struct arena){0};
}
