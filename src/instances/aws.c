/* The common EC2 families, and Karpenter's estimate of what an EKS node with AL2023 leaves for pods. The figures are
 * derived from the sizes and prices that aws/karpenter-provider-aws v1.14.1 publishes. It has no spot prices. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "instances/cloud.h"
#include "model/quantity.h"

static const struct family families[] = {
    {"m5.*", AMD64, 4, 0.048, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"m5a.*", AMD64, 4, 0.043, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"m5d.*", AMD64, 4, 0.0565, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"m5n.*", AMD64, 4, 0.0595, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"m6a.*", AMD64, 4, 0.0432, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737 192/737"},
    {"m6g.*", ARM64, 4, 0.0385, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"m6gd.*", ARM64, 4, 0.0452, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"m6i.*", AMD64, 4, 0.048, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737"},
    {"m6id.*", AMD64, 4, 0.059325, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737"},
    {"m7a.*", AMD64, 4, 0.05796, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737 192/737"},
    {"m7g.*", ARM64, 4, 0.0408, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"m7gd.*", ARM64, 4, 0.0534, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"m7i.*", AMD64, 4, 0.0504, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 192/737"},
    {"m7i-flex.*", AMD64, 4, 0.04788, "2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"m8g.*", ARM64, 4, 0.04488, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 192/737"},
    {"m8i.*", AMD64, 4, 0.05292, "2/59 4/118 8/118 16/394 32/492 48/590 64/1010 96/1010 128/1514 192/1514 384/1514"},
    {"c5.*", AMD64, 2, 0.0425, "2/29 4/58 8/58 16/234 36/234 48/234 72/737 96/737"},
    {"c5a.*", AMD64, 2, 0.0385, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"c5d.*", AMD64, 2, 0.048, "2/29 4/58 8/58 16/234 36/234 48/234 72/737 96/737"},
    {"c6a.*", AMD64, 2, 0.03825, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737 192/737"},
    {"c6g.*", ARM64, 2, 0.034, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"c6gd.*", ARM64, 2, 0.0384, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"c6gn.*", ARM64, 2, 0.0432, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"c6i.*", AMD64, 2, 0.0425, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737"},
    {"c6id.*", AMD64, 2, 0.0504, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737"},
    {"c6in.*", AMD64, 2, 0.0567, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/394"},
    {"c7a.*", AMD64, 2, 0.05132, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737 192/737"},
    {"c7g.*", ARM64, 2, 0.0363, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"c7gd.*", ARM64, 2, 0.0454, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"c7i.*", AMD64, 2, 0.044625, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 192/737"},
    {"c7i-flex.*", AMD64, 2, 0.042395, "2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"c8g.*", ARM64, 2, 0.03988, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 192/737"},
    {"c8i.*", AMD64, 2, 0.046855, "2/59 4/118 8/118 16/394 32/492 48/590 64/1010 96/1010 128/1514 192/1514 384/1514"},
    {"r5.*", AMD64, 8, 0.063, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"r5a.*", AMD64, 8, 0.0565, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"r5d.*", AMD64, 8, 0.072, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737"},
    {"r6a.*", AMD64, 8, 0.0567, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737 192/737"},
    {"r6g.*", ARM64, 8, 0.0504, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"r6gd.*", ARM64, 8, 0.0576, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"r6i.*", AMD64, 8, 0.063, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737"},
    {"r6id.*", AMD64, 8, 0.0756, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737"},
    {"r7a.*", AMD64, 8, 0.07608, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 128/737 192/737"},
    {"r7g.*", ARM64, 8, 0.0536, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737"},
    {"r7i.*", AMD64, 8, 0.06615, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 192/737"},
    {"r8g.*", ARM64, 8, 0.05891, "1/8 2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/737 192/737"},
    {"r8i.*", AMD64, 8, 0.06946, "2/59 4/118 8/118 16/394 32/492 48/590 64/1010 96/1010 128/1514 192/1514 384/1514"},
    {"t3.*", AMD64, 0.25, 0.0026, "2/4=nano"},
    {"t3.*", AMD64, 0.5, 0.0052, "2/4=micro"},
    {"t3.*", AMD64, 1, 0.0104, "2/11=small"},
    {"t3.*", AMD64, 2, 0.0208, "2/17=medium"},
    {"t3.*", AMD64, 4, 0.0416, "2/35 4/58 8/58"},
    {"t3a.*", AMD64, 0.25, 0.00235, "2/4=nano"},
    {"t3a.*", AMD64, 0.5, 0.0047, "2/4=micro"},
    {"t3a.*", AMD64, 1, 0.0094, "2/8=small"},
    {"t3a.*", AMD64, 2, 0.0188, "2/17=medium"},
    {"t3a.*", AMD64, 4, 0.0376, "2/35 4/58 8/58"},
    {"t4g.*", ARM64, 0.25, 0.0021, "2/4=nano"},
    {"t4g.*", ARM64, 0.5, 0.0042, "2/4=micro"},
    {"t4g.*", ARM64, 1, 0.0084, "2/11=small"},
    {"t4g.*", ARM64, 2, 0.0168, "2/17=medium"},
    {"t4g.*", ARM64, 4, 0.0336, "2/35 4/58 8/58"},
    {"i3en.*", AMD64, 8, 0.113, "2/29 4/58 8/58 12/58 24/234 48/234 96/737"},
    {"i4i.*", AMD64, 8, 0.086, "2/29 4/58 8/58 16/234 32/234 48/234 64/737 96/437 128/737"},
    {"g4dn.*", AMD64, 4, 0.1315, "4/29", .cpus_per_gpu = 4},
    {"g4dn.*", AMD64, 4, 0.094, "8/29", .cpus_per_gpu = 8},
    {"g4dn.*", AMD64, 4, 0.07525, "16/29", .cpus_per_gpu = 16},
    {"g4dn.*", AMD64, 4, 0.068, "32/58", .cpus_per_gpu = 32},
    {"g4dn.*", AMD64, 4, 0.0815, "48/234", .cpus_per_gpu = 12},
    {"g4dn.*", AMD64, 4, 0.068, "64/58", .cpus_per_gpu = 64},
    {"g5.*", AMD64, 4, 0.2515, "4/58", .cpus_per_gpu = 4},
    {"g5.*", AMD64, 4, 0.1515, "8/58", .cpus_per_gpu = 8},
    {"g5.*", AMD64, 4, 0.1015, "16/234", .cpus_per_gpu = 16},
    {"g5.*", AMD64, 4, 0.0765, "32/234", .cpus_per_gpu = 32},
    {"g5.*", AMD64, 4, 0.118167, "48/737", .cpus_per_gpu = 12},
    {"g5.*", AMD64, 4, 0.064, "64/234", .cpus_per_gpu = 64},
    {"g5.*", AMD64, 4, 0.0848333, "96/737 192/345", .cpus_per_gpu = 24},
    {"g6.*", AMD64, 4, 0.2012, "4/58", .cpus_per_gpu = 4},
    {"g6.*", AMD64, 4, 0.1222, "8/58", .cpus_per_gpu = 8},
    {"g6.*", AMD64, 4, 0.0827, "16/234", .cpus_per_gpu = 16},
    {"g6.*", AMD64, 4, 0.06295, "32/234", .cpus_per_gpu = 32},
    {"g6.*", AMD64, 4, 0.0958667, "48/234", .cpus_per_gpu = 12},
    {"g6.*", AMD64, 4, 0.053075, "64/737", .cpus_per_gpu = 64},
    {"g6.*", AMD64, 4, 0.0695333, "96/737 192/737", .cpus_per_gpu = 24},
    {"g6e.*", AMD64, 8, 0.46525, "4/58", .cpus_per_gpu = 4},
    {"g6e.*", AMD64, 8, 0.28026, "8/58", .cpus_per_gpu = 8},
    {"g6e.*", AMD64, 8, 0.187765, "16/234", .cpus_per_gpu = 16},
    {"g6e.*", AMD64, 8, 0.141517, "32/234", .cpus_per_gpu = 32},
    {"g6e.*", AMD64, 8, 0.218597, "48/292", .cpus_per_gpu = 12},
    {"g6e.*", AMD64, 8, 0.118394, "64/737", .cpus_per_gpu = 64},
    {"g6e.*", AMD64, 8, 0.156933, "96/492 192/492", .cpus_per_gpu = 24},
    {"p4d.*", AMD64, 12, 0.228725, "96/737", .cpus_per_gpu = 12},
    {"p5.*", AMD64, 16, 0.43, "16/118", .cpus_per_gpu = 16},
    {"p5.*", AMD64, 2048.0 / 192, 0.286667, "192/100", .cpus_per_gpu = 24},
    {0},
};

static int cpus_of_size(const char *size)
{
    if (!g_str_has_suffix(size, "xlarge"))
        return strcmp(size, "large") == 0 ? 2 : strcmp(size, "medium") == 0;
    g_autofree char *multiple = g_strndup(size, strlen(size) - strlen("xlarge"));
    return *multiple ? 4 * cloud_size_as_number(multiple) : 4;
}

static char *size_of_cpus(int cpus)
{
    return cpus > 4 ? g_strdup_printf("%dxlarge", cpus / 4)
                    : g_strdup(cpus == 4   ? "xlarge"
                               : cpus == 2 ? "large"
                                           : "medium");
}

/* The memory is reserved for as many pods as the type has addresses for, even if the node is set to another limit. */
static struct node_size allocatable(const struct instance_type *type, int64_t pods)
{
    int64_t mib = type->nominal.memory_bytes / MIB - (strcmp(type->arch, ARM64) == 0 ? 64 : 0);
    int64_t overhead_mib = (mib * 75 + 999) / 1000, reserved_mib = 11 * (type->pods ? type->pods : pods) + 255;
    return (struct node_size){type->nominal.millicpu - tiers_share(usual_cpu_tiers, type->nominal.millicpu),
                              MAX(mib - overhead_mib - reserved_mib, 0) * MIB - EVICTION_BYTES};
}

static void set_labels(struct catalog *catalog, struct node_spec *node, const struct instance_type *type)
{
    const char *name = type->name, *digits = name + strcspn(name, "0123456789");
    const struct {
        const char *key, *value;
    } labels[] = {
        {"category", FORMAT("%.*s", (int)(digits - name), name)},
        {"generation", FORMAT("%ld", strtol(digits, NULL, 10))},
        {"family", FORMAT("%.*s", (int)strcspn(name, "."), name)},
        {"size", name + strcspn(name, ".") + 1},
        {"cpu", FORMAT("%" PRId64, type->nominal.millicpu / MILLI)},
        {"memory", FORMAT("%" PRId64, type->nominal.memory_bytes / MIB)},
        {"gpu-count", type->gpus ? FORMAT("%" PRId64, type->gpus) : ""},
    };
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        node_spec_set_label(catalog, node, FORMAT("karpenter.k8s.aws/instance-%s", labels[i].key), labels[i].value);
}

const struct cloud cloud_aws = {
    .name = "aws",
    .price_list = "AWS us-east-1, July 2026",
    .name_pattern = "^[a-z]+[0-9][-a-z0-9]*[.](nano|micro|small|medium|large|[0-9]*xlarge|metal.*)$",
    .families = families,
    .storage_bytes = 17 * GIB, /* A disk of 20Gi, less 1Gi that is reserved and a tenth for eviction. */
    .cpus_of_size = cpus_of_size,
    .size_of_cpus = size_of_cpus,
    .burstable_pattern = "^t[0-9]|-flex[.]",
    .allocatable = allocatable,
    .set_labels = set_labels,
};
