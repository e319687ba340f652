/* SIMD helpers: comparisons that give bit masks, and table look-ups. Compilers do not vectorise these by themselves. */
#pragma once

#include "base/bits.h"
#include "base/kernel.h"

/* How many 32-bit values the widest vector holds. */
enum { LANES = 16 };

#ifdef __x86_64__
#include <immintrin.h>

FOR_AVX2 static inline uint64_t both_at_least_avx2(const double *a, double a_min, const double *b, double b_min)
{
    uint64_t below = 0;
    for (int i = 0; i < WORD_BITS; i += 4) {
        __m256d a_left = _mm256_sub_pd(_mm256_loadu_pd(a + i), _mm256_set1_pd(a_min));
        __m256d b_left = _mm256_sub_pd(_mm256_loadu_pd(b + i), _mm256_set1_pd(b_min));
        below |= (uint64_t)_mm256_movemask_pd(_mm256_or_pd(a_left, b_left)) << i;
    }
    return ~below;
}

FOR_AVX512 static inline uint64_t both_at_least_avx512(const double *a, double a_min, const double *b, double b_min)
{
    uint64_t mask = 0;
    for (int i = 0; i < WORD_BITS; i += 8) {
        __mmask8 first = _mm512_cmp_pd_mask(_mm512_loadu_pd(a + i), _mm512_set1_pd(a_min), _CMP_GE_OQ);
        mask |= (uint64_t)_mm512_mask_cmp_pd_mask(first, _mm512_loadu_pd(b + i), _mm512_set1_pd(b_min), _CMP_GE_OQ)
                << i;
    }
    return mask;
}

FOR_AVX2 static inline uint64_t lanes_above_avx2(const int32_t *values, int32_t bound)
{
    uint64_t mask = 0;
    for (int i = 0; i < LANES; i += 8) {
        __m256i above = _mm256_cmpgt_epi32(_mm256_loadu_si256((const void *)(values + i)), _mm256_set1_epi32(bound));
        mask |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(above)) << i;
    }
    return mask;
}

FOR_AVX512 static inline uint64_t lanes_above_avx512(const int32_t *values, int32_t bound)
{
    return _mm512_cmpgt_epi32_mask(_mm512_loadu_si512(values), _mm512_set1_epi32(bound));
}

FOR_AVX2 static inline void lanes_look_up_avx2(const int32_t *table, int32_t size, const int32_t *indexes,
                                               int32_t *values)
{
    for (int i = 0; i < LANES; i += 8) {
        __m256i at = _mm256_loadu_si256((const void *)(indexes + i));
        __m256i inside = _mm256_andnot_si256(at, _mm256_cmpgt_epi32(_mm256_set1_epi32(size), at));
        _mm256_storeu_si256((void *)(values + i),
                            _mm256_mask_i32gather_epi32(_mm256_setzero_si256(), table, at, inside, sizeof *table));
    }
}
#endif

/* Compares 64 elements of each array. Bit i of the result is set if a[i] >= a_min and b[i] >= b_min. The arrays must
 * not hold -0, because the AVX2 version tests the sign of a difference. */
ALWAYS_INLINE uint64_t both_at_least(enum kernel kernel, const double *a, double a_min, const double *b, double b_min)
{
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX2 ? both_at_least_avx2(a, a_min, b, b_min)
                                     : both_at_least_avx512(a, a_min, b, b_min);
#endif
    uint64_t mask = 0;
    for (int i = 0; i < WORD_BITS; i++)
        mask |= (uint64_t)((a[i] >= a_min) & (b[i] >= b_min)) << i;
    return mask;
}

/* Compares LANES values. Bit i of the result is set if values[i] > bound. */
ALWAYS_INLINE uint64_t lanes_above(enum kernel kernel, const int32_t *values, int32_t bound)
{
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX2 ? lanes_above_avx2(values, bound) : lanes_above_avx512(values, bound);
#endif
    uint64_t mask = 0;
    for (int i = 0; i < LANES; i++)
        mask |= (uint64_t)(values[i] > bound) << i;
    return mask;
}

/* Sets values[i] to table[indexes[i]] for LANES indexes. An index outside the table gives 0. */
ALWAYS_INLINE void lanes_look_up(enum kernel kernel, const int32_t *table, int32_t size, const int32_t *indexes,
                                 int32_t *values)
{
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE) {
        lanes_look_up_avx2(table, size, indexes, values);
        return;
    }
#endif
    for (int i = 0; i < LANES; i++)
        values[i] = (uint32_t)indexes[i] < (uint32_t)size ? table[indexes[i]] : 0;
}
