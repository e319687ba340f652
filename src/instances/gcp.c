/* The common Compute Engine families, and what a GKE node leaves for pods. The figures are derived from the sizes and
 * prices that Cyclenerd/google-cloud-pricing-cost-calculator publishes. The shared-core E2 types have the two vCPUs
 * that their nodes report. */
#include <string.h>

#include "instances/cloud.h"

static const struct family families[] = {
    {"e2-standard-*", AMD64, 4, 0.0335055, "2 4 8 16 32", .spot_price_per_cpu = 0.020106},
    {"e2-highmem-*", AMD64, 8, 0.0452, "2 4 8 16", .spot_price_per_cpu = 0.027122},
    {"e2-highcpu-*", AMD64, 1, 0.024735, "2 4 8 16 32", .spot_price_per_cpu = 0.014844},
    {"n1-standard-*", AMD64, 3.75, 0.0475, "1 2 4 8 16 32 64 96", .spot_price_per_cpu = 0.016753},
    {"n1-highmem-*", AMD64, 6.5, 0.0591515, "2 4 8 16 32 64 96", .spot_price_per_cpu = 0.020861},
    {"n1-highcpu-*", AMD64, 0.899902, 0.0354245, "2 4 8 16 32 64 96", .spot_price_per_cpu = 0.0124945},
    {"n2-standard-*", AMD64, 4, 0.048559, "2 4 8 16 32 48 64 80 96 128", .spot_price_per_cpu = 0.02303},
    {"n2-highmem-*", AMD64, 8, 0.065507, "2 4 8 16 32 48 64 80 96", .spot_price_per_cpu = 0.03107},
    {"n2-highmem-*", AMD64, 6.75, 0.0602108, "128", .spot_price_per_cpu = 0.0285575},
    {"n2-highcpu-*", AMD64, 1, 0.035848, "2 4 8 16 32 48 64 80 96", .spot_price_per_cpu = 0.017},
    {"n2d-standard-*", AMD64, 4, 0.042246, "2 4 8 16 32 48 64 80 96 128 224", .spot_price_per_cpu = 0.012228},
    {"n2d-highmem-*", AMD64, 8, 0.05699, "2 4 8 16 32 48 64 80 96", .spot_price_per_cpu = 0.016496},
    {"n2d-highcpu-*", AMD64, 1, 0.031188, "2 4 8 16 32 48 64 80 96 128 224", .spot_price_per_cpu = 0.009027},
    {"n4-standard-*", AMD64, 4, 0.04535, "2 4 8 16 32 48 64 80", .spot_price_per_cpu = 0.022392},
    {"n4-highmem-*", AMD64, 8, 0.05951, "2 4 8 16 32 48 64 80", .spot_price_per_cpu = 0.029384},
    {"n4-highcpu-*", AMD64, 2, 0.03827, "2 4 8 16 32 48 64 80", .spot_price_per_cpu = 0.018896},
    {"c2d-standard-*", AMD64, 4, 0.045399, "2 4 8 16 32 56 112", .spot_price_per_cpu = 0.01525},
    {"c2d-highmem-*", AMD64, 8, 0.061235, "2 4 8 16 32 56 112", .spot_price_per_cpu = 0.02057},
    {"c2d-highcpu-*", AMD64, 2, 0.037481, "2 4 8 16 32 56 112", .spot_price_per_cpu = 0.01259},
    {"c3-standard-*", AMD64, 4, 0.050402, "4 8 22 44 88 176", .spot_price_per_cpu = 0.01235},
    {"c3-highmem-*", AMD64, 8, 0.066154, "4 8 22 44 88 176", .spot_price_per_cpu = 0.01621},
    {"c3-highcpu-*", AMD64, 2, 0.042526, "4 8 22 44 88 176", .spot_price_per_cpu = 0.01042},
    {"c3d-standard-*", AMD64, 4, 0.045399, "4 8 16 30 60 90 180 360", .spot_price_per_cpu = 0.010118},
    {"c3d-highmem-*", AMD64, 8, 0.061235, "4 8 16 30 60 90 180 360", .spot_price_per_cpu = 0.013646},
    {"c3d-highcpu-*", AMD64, 2, 0.037481, "4 8 16", .spot_price_per_cpu = 0.008354},
    {"c3d-highcpu-*", AMD64, 1.96667, 0.037349, "30 60 90 180 360", .spot_price_per_cpu = 0.0083246},
    {"c4-standard-*", AMD64, 3.5, 0.048433, "2", .spot_price_per_cpu = 0.0290605},
    {"c4-standard-*", AMD64, 3.75, 0.0494175, "4 8 16 24 32 48 96 144 192 288", .spot_price_per_cpu = 0.0296513},
    {"c4-highmem-*", AMD64, 7.5, 0.064185, "2", .spot_price_per_cpu = 0.0385125},
    {"c4-highmem-*", AMD64, 7.75, 0.0651695, "4 8 16 24 32 48 96 144 192 288", .spot_price_per_cpu = 0.0391032},
    {"c4-highcpu-*", AMD64, 2, 0.042526, "2 4 8 16 24 32 48 96 144 192 288", .spot_price_per_cpu = 0.025516},
    {"c4a-standard-*", ARM64, 4, 0.0449, "1 2 4 8 16 32 48 64 72", .spot_price_per_cpu = 0.019408},
    {"c4a-highmem-*", ARM64, 8, 0.05894, "1 2 4 8 16 32 48 64 72", .spot_price_per_cpu = 0.025476},
    {"c4a-highcpu-*", ARM64, 2, 0.03788, "1 2 4 8 16 32 48 64 72", .spot_price_per_cpu = 0.016374},
    {"c2-standard-*", AMD64, 4, 0.052202, "4 8 16 30 60", .spot_price_per_cpu = 0.02492},
    {"t2d-standard-*", AMD64, 4, 0.042246, "1 2 4 8 16 32 48 60", .spot_price_per_cpu = 0.01576},
    {"t2a-standard-*", ARM64, 4, 0.0385, "1 2 4 8 16 32 48", .spot_price_per_cpu = 0.016392},
    {"g2-standard-*", AMD64, 4, 0.176708, "4", .spot_price_per_cpu = 0.099334, .cpus_per_gpu = 4},
    {"g2-standard-*", AMD64, 4, 0.106703, "8", .spot_price_per_cpu = 0.059984, .cpus_per_gpu = 8},
    {"g2-standard-*", AMD64, 4, 0.083368, "12 24 48 96", .spot_price_per_cpu = 0.0468673, .cpus_per_gpu = 12},
    {"g2-standard-*", AMD64, 4, 0.0717005, "16", .spot_price_per_cpu = 0.040309, .cpus_per_gpu = 16},
    {"g2-standard-*", AMD64, 4, 0.0541992, "32", .spot_price_per_cpu = 0.0304715, .cpus_per_gpu = 32},
    {"a2-highgpu-*", AMD64, 85.0 / 12, 0.306115, "12=1g 24=2g 48=4g 96=8g", .spot_price_per_cpu = 0.160668,
     .cpus_per_gpu = 12},
    {"a2-ultragpu-*", AMD64, 170.0 / 12, 0.4224, "12=1g 24=2g 48=4g 96=8g", .spot_price_per_cpu = 0.229962,
     .cpus_per_gpu = 12},
    {"a3-highgpu-*", AMD64, 9, 0.425433, "26=1g 52=2g 104=4g 208=8g", .spot_price_per_cpu = 0.243315,
     .cpus_per_gpu = 26},
    {"e2-*", AMD64, 0.5, 0.004188, "2=micro", .spot_price_per_cpu = 0.002513},
    {"e2-*", AMD64, 1, 0.0083765, "2=small", .spot_price_per_cpu = 0.0050265},
    {"e2-*", AMD64, 2, 0.016753, "2=medium", .spot_price_per_cpu = 0.010053},
    {0},
};

static const struct tier memory_tiers[] = {
    {4 * GIB, 2500}, {8 * GIB, 2000}, {16 * GIB, 1000}, {128 * GIB, 600}, {INT64_MAX, 200}};

/* Cluster Autoscaler's estimate of the memory that the kernel of Container-Optimized OS keeps. */
static int64_t kernel_bytes(const struct instance_type *type)
{
    int64_t memory = type->nominal.memory_bytes;
    int64_t kept = memory / 64 + 16 * MIB + MIN(memory * 7 / 4000, 248 * MIB) + (memory > 3 * GIB ? 64 * MIB : 0) +
                   (memory <= 8 * GIB ? 8 * MIB : 0);
    return strcmp(type->arch, ARM64) == 0 ? kept * 9971 / 10000 : kept;
}

static struct node_size allocatable(const struct instance_type *type, int64_t pods)
{
    struct node_size size = type->nominal;
    bool shares_cores = g_strv_contains(NAMES("e2-micro", "e2-small", "e2-medium"), type->name);
    size.millicpu -= shares_cores ? 1060 : tiers_share(usual_cpu_tiers, size.millicpu);
    size.memory_bytes -= size.memory_bytes <= GIB ? 255 * MIB : tiers_share(memory_tiers, size.memory_bytes);
    size.memory_bytes = (size.memory_bytes - kernel_bytes(type) - EVICTION_BYTES) / MIB * MIB;
    return size;
}

static void set_labels(struct catalog *catalog, struct node_spec *node, const struct instance_type *type)
{
    node_spec_set_label(catalog, node, "cloud.google.com/machine-family",
                        FORMAT("%.*s", (int)strcspn(type->name, "-"), type->name));
}

const struct cloud cloud_gcp = {
    .name = "gcp",
    .price_list = "GCP us-central1, July 2026",
    .name_pattern = "^[a-z][0-9][a-z]?-(standard|custom|micro|small|medium|(high|mega|ultra|hyper)(cpu|mem|gpu))(-|$)",
    .families = families,
    .storage_bytes = 49 * GIB, /* A disk of 100Gi, less 41Gi that is reserved and a tenth for eviction. */
    .cpus_of_size = cloud_size_as_number,
    .burstable_pattern = "-(micro|small|medium)$",
    .allocatable = allocatable,
    .set_labels = set_labels,
};
