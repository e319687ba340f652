/* Writes the texts of a random scenario. */
#pragma once

#include "support/random_scenario.h"

struct maker {
    GRand *random_bits;
    GString *out;
    enum richness richness;
    int nodes, templates, workloads;
    double span_s;
    bool has_gpus, has_devices;
    bool has_rare_fields; /* Pods may name their nodes and have deadlines, and Jobs may have indexes. */
};

#define ADD(...) g_string_append_printf(maker->out, __VA_ARGS__)
#define PICK(...) pick(maker, NAMES(__VA_ARGS__))

/* Each draw is a statement of its own, as the order in which arguments are evaluated differs between compilers. */
static inline int below(struct maker *maker, int limit)
{
    return g_rand_int_range(maker->random_bits, 0, limit);
}

static inline bool one_in(struct maker *maker, int times)
{
    return !below(maker, times);
}

static inline const char *pick(struct maker *maker, const char *const *choices)
{
    return choices[below(maker, (int)g_strv_length((char **)choices))];
}

/* The parts that WITH_POLICIES adds or replaces. */
void add_policy_objects(struct maker *maker);
void add_policy_trace(struct maker *maker);
void add_policy_config(struct maker *maker);
void add_policy_settings(struct maker *maker);

/* Those of CROWDED_CELL. */
void add_cell(struct maker *maker);
void add_cell_trace(struct maker *maker);

/* Those of a scenario with devices. The second adds a field to a pod's spec. */
void add_device_objects(struct maker *maker);
void add_resource_claims(struct maker *maker);
