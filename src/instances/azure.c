/* The common Azure families, and what an AKS node leaves for pods from Kubernetes 1.29 on. The figures are derived
 * from the sizes that Cluster Autoscaler 1.36.1 publishes, and the prices of Azure/karpenter-provider-azure v1.14.2. It
 * has no spot prices. */
#include "instances/cloud.h"

static const struct family families[] = {
    {"Standard_D*s_v3", AMD64, 4, 0.048, "2 4 8 16 32 48 64"},
    {"Standard_D*s_v4", AMD64, 4, 0.048, "2 4 8 16 32 48 64"},
    {"Standard_D*ds_v4", AMD64, 4, 0.0565, "2 4 8 16 32 48 64"},
    {"Standard_D*s_v5", AMD64, 4, 0.048, "2 4 8 16 32 48 64 96"},
    {"Standard_D*ds_v5", AMD64, 4, 0.0565, "2 4 8 16 32 48 64 96"},
    {"Standard_D*as_v5", AMD64, 4, 0.089, "2 64 96"},
    {"Standard_D*as_v5", AMD64, 4, 0.043, "4 8 16 32 48"},
    {"Standard_D*ads_v5", AMD64, 4, 0.0975, "2 16 32 48"},
    {"Standard_D*ads_v5", AMD64, 4, 0.0515, "4 8 64 96"},
    {"Standard_D*ls_v5", AMD64, 2, 0.0425, "2 4 8 16 32 48 64 96"},
    {"Standard_D*ps_v5", ARM64, 4, 0.0385, "2 4 8 16 32 48"},
    {"Standard_D*ps_v5", ARM64, 3.25, 0.0385, "64"},
    {"Standard_D*pds_v5", ARM64, 4, 0.0452, "2 4 8 16 32 48"},
    {"Standard_D*pds_v5", ARM64, 3.25, 0.0452031, "64"},
    {"Standard_D*s_v6", AMD64, 4, 0.0505, "2 4 8 16 32 48 64 96 128 192"},
    {"Standard_D*ds_v6", AMD64, 4, 0.0625, "2"},
    {"Standard_D*ds_v6", AMD64, 4, 0.06225, "4 8 16 32 48 64 96 128 192"},
    {"Standard_D*as_v6", AMD64, 4, 0.0454, "2 4 8 16 32 48 64 96"},
    {"Standard_D*ps_v6", ARM64, 4, 0.0351, "2 4 8 16 32 48 64 96"},
    {"Standard_E*s_v3", AMD64, 8, 0.063, "2 4 8 16 20 32 48"},
    {"Standard_E*s_v3", AMD64, 6.75, 0.0567031, "64"},
    {"Standard_E*s_v5", AMD64, 8, 0.063, "2 4 8 16 20 32 48 64"},
    {"Standard_E*s_v5", AMD64, 7, 0.063, "96"},
    {"Standard_E*ds_v5", AMD64, 8, 0.072, "2 4 8 16 20 32 48 64"},
    {"Standard_E*ds_v5", AMD64, 7, 0.072, "96"},
    {"Standard_E*as_v5", AMD64, 8, 0.0565, "2 16 48"},
    {"Standard_E*as_v5", AMD64, 8, 0.1025, "4 8 20 32 64"},
    {"Standard_E*as_v5", AMD64, 7, 0.1025, "96"},
    {"Standard_E*ads_v5", AMD64, 8, 0.1115, "2 4 8 48 64"},
    {"Standard_E*ads_v5", AMD64, 8, 0.0655, "16 20 32"},
    {"Standard_E*ads_v5", AMD64, 7, 0.0655, "96"},
    {"Standard_E*ps_v5", ARM64, 8, 0.0505, "2 4 8 16 20"},
    {"Standard_E*ps_v5", ARM64, 6.5, 0.0504062, "32"},
    {"Standard_E*s_v6", AMD64, 8, 0.066, "2 8 16 20 32 48 64 96 128"},
    {"Standard_E*s_v6", AMD64, 8, 0.06625, "4"},
    {"Standard_F*s_v2", AMD64, 2, 0.0423, "2 4 8 16 32 48 64 72"},
    {"Standard_B*s_v2", AMD64, 4, 0.0416, "2 4 32"},
    {"Standard_B*s_v2", AMD64, 4, 0.04625, "8 16"},
    {"Standard_L*s_v3", AMD64, 8, 0.087, "8 16 32 48 64 80"},
    {"Standard_NC*s_v3", AMD64, 112.0 / 6, 0.51, "6 12 24", .cpus_per_gpu = 6},
    {"Standard_NC*as_T4_v3", AMD64, 7, 0.1315, "4", .cpus_per_gpu = 4},
    {"Standard_NC*as_T4_v3", AMD64, 7, 0.094, "8", .cpus_per_gpu = 8},
    {"Standard_NC*as_T4_v3", AMD64, 6.875, 0.07525, "16", .cpus_per_gpu = 16},
    {"Standard_NC*as_T4_v3", AMD64, 6.875, 0.068, "64", .cpus_per_gpu = 16},
    {"Standard_NC*ads_A100_v4", AMD64, 220.0 / 24, 0.153042, "24 48 96", .cpus_per_gpu = 24},
    {"Standard_NC*ads_H100_v5", AMD64, 8, 0.1745, "40", .cpus_per_gpu = 40},
    {0},
};

static const struct tier cpu_tiers[] = {{1000, 600}, {2000, 400}, {4000, 200}, {INT64_MAX, 100}};

static struct node_size allocatable(const struct instance_type *type, int64_t pods)
{
    int64_t reserved_mib = MIN(20 * pods + 50, type->nominal.memory_bytes / MIB / 4);
    return (struct node_size){type->nominal.millicpu - tiers_share(cpu_tiers, type->nominal.millicpu),
                              type->nominal.memory_bytes - reserved_mib * MIB - EVICTION_BYTES};
}

const struct cloud cloud_azure = {
    .name = "azure",
    .price_list = "Azure eastus, June 2026",
    .name_pattern = "^Standard_[A-Z]+[0-9]",
    .families = families,
    .storage_bytes = 115 * GIB, /* A disk of 128Gi, less a tenth for eviction. */
    .cpus_of_size = cloud_size_as_number,
    .burstable_pattern = "^Standard_B",
    .allocatable = allocatable,
};
