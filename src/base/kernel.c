#include "base/kernel.h"

#include <stddef.h>

const char *const kernel_names[KERNEL_COUNT + 1] = {"portable", "avx2", NULL};

bool kernel_is_supported(enum kernel kernel)
{
#ifdef __x86_64__
    if (kernel == KERNEL_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#endif
    return kernel == KERNEL_PORTABLE;
}

enum kernel kernel_best(void)
{
    return kernel_is_supported(KERNEL_AVX2) ? KERNEL_AVX2 : KERNEL_PORTABLE;
}
