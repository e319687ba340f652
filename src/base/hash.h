/* 64-bit hashes. They are used as identities, and as random numbers that must not depend on the order of evaluation. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

/* Combines two words into one hash, with the SplitMix64 finaliser. */
static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
    uint64_t x = (a ^ (a >> 29)) * 0x9e3779b97f4a7c15U + b + 0x632be59bd9b4e019U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t hash_text(uint64_t seed, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* Hashes a pointer. Use the result only to test for equality: addresses differ between runs, so they must never
 * decide an order. */
static inline uint64_t hash_address(uint64_t seed, const void *address)
{
    return hash_mix(seed, (uintptr_t)address);
}

/* Turns a hash into a uniform number from 0 up to, but not including, 1. */
static inline double hash_fraction(uint64_t hash)
{
    return (double)(hash >> 32) * 0x1p-32;
}
