/* Hot loops are written once, as inline functions, and compiled once for each instruction set. */
#pragma once

#include <stdbool.h>

enum kernel { KERNEL_PORTABLE, KERNEL_AVX2, KERNEL_AVX512, KERNEL_COUNT };

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define FOR_AVX512 __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,avx2,bmi,bmi2,popcnt")))
#else
#define FOR_AVX2
#define FOR_AVX512
#endif

/* Defines `name_by_kernel[]` from the inline function `name`, whose first parameter is the kernel. */
#define PER_KERNEL(result, name, parameters, ...) \
    static result name##_portable parameters \
    { \
        return name(KERNEL_PORTABLE, __VA_ARGS__); \
    } \
    FOR_AVX2 static result name##_avx2 parameters \
    { \
        return name(KERNEL_AVX2, __VA_ARGS__); \
    } \
    FOR_AVX512 static result name##_avx512 parameters \
    { \
        return name(KERNEL_AVX512, __VA_ARGS__); \
    } \
    static __typeof__(&name##_portable) \
        const name##_by_kernel[KERNEL_COUNT] = {name##_portable, name##_avx2, name##_avx512}

extern const char *const kernel_names[KERNEL_COUNT + 1];

bool kernel_is_supported(enum kernel kernel);
enum kernel kernel_best(void);
