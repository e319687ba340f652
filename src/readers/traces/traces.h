/* Loads a scenario's workload: reads its traces, cuts them to a window or a sample, and reads its generator. */
#pragma once

#include "readers/traces/trace_builder.h"
#include "text/keys.h"

/* The keys under `workload` that say which traces to read, and how. The key `resample` of a generated workload takes
 * them too. */
extern const struct key trace_keys[];

/* All the keys under `workload` that decide which events it has. They include trace_keys. */
extern const struct key workload_event_keys[];

/* The keys of a mapping, and those of its `columns`. They are in mapping.c. */
extern const struct key mapping_keys[], mapping_target_keys[];

/* The rows of the keys `mapping` and `columns`, which both `cluster` and `workload` have. `table` says what kind of
 * table it is for. */
#define MAPPING_KEYS(table) \
    {"mapping", KEY_STRING, NULL, \
     "[how to read](mappings.md) " table ": a bundled mapping, a path, or the mapping itself", .keys = mapping_keys}, \
    { \
        "columns", KEY_MAP, NULL, "the [columns](mappings.md) of " table ", which override the mapping's", \
            .keys = mapping_target_keys \
    }

/* Reads workload.dateOrder from the whole scenario. */
enum date_order traces_read_date_order(const struct doc *settings, struct error *err);

/* `settings` is the whole scenario. `cluster_tables` lists the cluster's files that formats_accept_cluster_file
 * accepted. */
void traces_read(struct read_context *in, const struct doc *settings, const struct doc *cluster_tables,
                 const struct objects *objects, struct loaded_workload *result);
