#pragma once

#include <stddef.h>

#include "base/kernel.h"

enum { CACHE_LINE_BYTES = 64 };

/* Starts to bring memory into the cache. It need not be valid. GCC drops calls to a function that only prefetches,
 * unless they are inlined first. */
ALWAYS_INLINE void prefetch(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
    if (bytes)
        __builtin_prefetch((const char *)start + bytes - 1);
}
