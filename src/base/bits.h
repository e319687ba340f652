/* Bit sets, held in one 64-bit word or in an array of words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORD_BITS = 64 };

/* The mask for bit `index` within its own word. */
static inline uint64_t bit(size_t index)
{
    return (uint64_t)1 << (index % WORD_BITS);
}

/* A mask of the lowest `count` bits. A count of 64 or more gives all of them. */
static inline uint64_t bits_below(size_t count)
{
    return count >= WORD_BITS ? UINT64_MAX : bit(count) - 1;
}

static inline size_t bits_count(uint64_t word)
{
    return (size_t)__builtin_popcountll(word);
}

/* The index of the lowest set bit. The word must not be 0. */
static inline size_t bits_lowest(uint64_t word)
{
    return (size_t)__builtin_ctzll(word);
}

/* How many words are needed to hold `count` bits. */
static inline size_t bits_words(size_t count)
{
    return (count + WORD_BITS - 1) / WORD_BITS;
}

static inline bool bits_has(const uint64_t *words, size_t index)
{
    return words[index / WORD_BITS] & bit(index);
}

static inline void bits_assign(uint64_t *words, size_t index, bool on)
{
    words[index / WORD_BITS] = (words[index / WORD_BITS] & ~bit(index)) | (on ? bit(index) : 0);
}

/* Loops over the indexes of the set bits of one word, lowest first. */
#define FOR_EACH_BIT(index, word) \
    for (uint64_t index##_left = (word), index = 0; index##_left && (index = bits_lowest(index##_left), true); \
         index##_left &= index##_left - 1)
