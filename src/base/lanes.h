/* Comparisons that give bit masks. Compilers do not vectorise these by themselves. */
#pragma once

#include "base/bits.h"
#include "base/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __x86_64__
FOR_AVX2 static inline uint64_t both_at_least_avx2(const double *a, double a_least, const double *b, double b_least)
{
    uint64_t below = 0;
    for (int i = 0; i < WORD_BITS; i += 4) {
        __m256d a_left = _mm256_sub_pd(_mm256_load_pd(a + i), _mm256_set1_pd(a_least));
        __m256d b_left = _mm256_sub_pd(_mm256_load_pd(b + i), _mm256_set1_pd(b_least));
        below |= (uint64_t)_mm256_movemask_pd(_mm256_or_pd(a_left, b_left)) << i;
    }
    return ~below;
}

FOR_AVX2 static inline uint64_t eight_equal_avx2(const int32_t *values, int32_t wanted)
{
    __m256i equal = _mm256_cmpeq_epi32(_mm256_loadu_si256((const void *)values), _mm256_set1_epi32(wanted));
    return (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(equal));
}
#endif

/* A bit for each of 64 places at which both arrays, which are aligned to 32 bytes, reach their bounds. */
ALWAYS_INLINE uint64_t both_at_least(enum kernel kernel, const double *a, double a_least, const double *b,
                                     double b_least)
{
#ifdef __x86_64__
    if (kernel == KERNEL_AVX2)
        return both_at_least_avx2(a, a_least, b, b_least);
#endif
    uint64_t mask = 0;
    for (int i = 0; i < WORD_BITS; i++)
        mask |= (uint64_t)((a[i] >= a_least) & (b[i] >= b_least)) << i;
    return mask;
}

/* A bit for each of 8 values that equals `wanted`. */
ALWAYS_INLINE uint64_t eight_equal(enum kernel kernel, const int32_t *values, int32_t wanted)
{
#ifdef __x86_64__
    if (kernel == KERNEL_AVX2)
        return eight_equal_avx2(values, wanted);
#endif
    uint64_t mask = 0;
    for (int i = 0; i < 8; i++)
        mask |= (uint64_t)(values[i] == wanted) << i;
    return mask;
}
