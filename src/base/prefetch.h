/* Software prefetching. */
#pragma once

#include <stddef.h>

#include "base/kernel.h"

enum { CACHE_LINE_BYTES = 64 };

/* Starts to bring a range of memory into the cache. The address need not be valid. This must be inlined, because GCC
 * drops calls to a function that only prefetches. */
ALWAYS_INLINE void prefetch(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
    if (bytes)
        __builtin_prefetch((const char *)start + bytes - 1);
}
