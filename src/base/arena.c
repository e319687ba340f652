/* The arena allocator: a chain of blocks, of which only the newest is being filled. */
#include "base/arena.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALL_BLOCK_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

/* Each block is twice the size of the one before, up to a huge page. Pods and nodes are visited in no particular
 * order, so with small pages most visits would miss the TLB. */
static struct arena_block *create_block(struct arena_block *older, size_t size)
{
    size_t bytes = older ? MIN(2 * (sizeof *older + older->size), HUGE_PAGE_BYTES) : SMALL_BLOCK_BYTES;
    bytes = MAX(bytes, sizeof *older + size);
    struct arena_block *block = g_aligned_alloc(1, bytes, bytes == HUGE_PAGE_BYTES ? bytes : alignof(max_align_t));
#ifdef MADV_HUGEPAGE
    if (bytes == HUGE_PAGE_BYTES)
        madvise(block, bytes, MADV_HUGEPAGE);
#endif
    block->older = older;
    block->size = bytes - sizeof *block;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->newest || size > arena->newest->size - arena->used)
        *arena = (struct arena){.newest = create_block(arena->newest, size)};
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
        g_aligned_free(block);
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

const char *intern_text(const char *text)
{
    /* GLib has a lock of its own, but ThreadSanitizer cannot see it and would report a race. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const char *kept = g_intern_string(text);
    pthread_mutex_unlock(&lock);
    return kept;
}
