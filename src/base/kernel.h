/* Chooses vector instructions at run time. A hot loop is written once, as an inline function, and is compiled once
 * for each instruction set. Each of those versions is called a kernel. */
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

/* Compiles the inline function `name` once for each kernel, and defines the table `name_by_kernel[]` of the results.
 * The function's first parameter is the kernel. `parameters` declares the rest, in brackets, and the last arguments
 * name them. */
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

/* The kernel with the widest vectors that this processor supports. */
enum kernel kernel_best(void);
