/* Finds out which vector instruction sets the processor has. */
#include "base/kernel.h"

#include <stddef.h>

const char *const kernel_names[KERNEL_COUNT + 1] = {"portable", "avx2", "avx512", NULL};

bool kernel_is_supported(enum kernel kernel)
{
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    if (kernel == KERNEL_AVX2)
        return has_avx2;
    if (kernel == KERNEL_AVX512)
        return has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#endif
    return kernel == KERNEL_PORTABLE;
}

enum kernel kernel_best(void)
{
    enum kernel kernel = KERNEL_COUNT - 1;
    while (!kernel_is_supported(kernel))
        kernel--;
    return kernel;
}
