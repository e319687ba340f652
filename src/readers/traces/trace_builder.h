/* The trace builder, to which every trace reader gives its events, in any order. It checks them, gathers what must
 * be known about the workload before a run, and stores them in order of time.
 *
 * Its functions are in trace_builder.c, row_spec.c (pod specs), groups.c (gangs) and known_nodes.c (the list of
 * nodes). */
#pragma once

#include "readers/load_context.h"
#include "text/table.h"

/* An event that names a node. The loader checks later that the node exists. */
struct node_reference {
    symbol name;
    const struct node_spec *joining; /* The node's spec if the event is a join, and otherwise NULL. */
    struct where where;
};

/* Everything that results from reading a scenario's `workload` settings. */
struct loaded_workload {
    struct workload workload;
    VEC(struct node_reference)
    node_references;              /* For each node, its first join and the first other event that names it. */
    symbol_array scheduler_names; /* Those that the pods ask for. */
    struct recording recording;
    struct objects own_objects; /* With a recording or a sample, these replace the cluster's objects. */
    bool has_own_objects;
    const struct doc *own_pools; /* With a sample, these replace the scenario's cluster.pools. */
    bool depends_on_pools;       /* The result cannot be reused for a scenario with other pools. */
    struct provenance provenance;
};

struct traced_gang {
    struct gang_spec *spec;
    int32_t stated_min; /* The gang's min_members, or 0 if no row gives it. */
};

struct trace_builder {
    struct read_context *in;
    const struct objects *objects;
    struct loaded_workload *result;
    const struct doc *pools; /* The scenario's cluster.pools. */
    enum date_order date_order;
    bool reads_nodes;  /* The current file is one of the cluster's, so its rows are nodes by default. */
    bool is_restarted; /* The events come from a cut, so times already count from zero and gangs may have lost pods. */
    /* The first time that is a date, and the first that is not. A trace may not have both. */
    struct where first_date, first_offset;
    bool has_time_with_unit; /* Some time is written like 13h or 13:00:00, so the times are not spreadsheet dates. */
    int64_t earliest_us, latest_us;
    struct map specs, referenced_nodes, nodes_by_name, group_numbers, gang_name_counts, inputs;
    VEC(struct traced_gang) groups;
    VEC(struct pod_reference) references; /* The pod names that deletions and `after` use, to be checked at the end. */
    /* The random key of each sampled pod size, and the highest key. */
    uint64_t shape_draws[SHAPE_SAMPLE_SIZE], highest_draw;
    uint64_t *recent_names;             /* A small cache of pod identities, to warn of repeated names. */
    struct recording_reader *recording; /* NULL until a file turns out to be a recording. */
    struct arena arena;
};

/* Starts an empty trace in `result`. Returns false on an error. */
bool trace_builder_begin(struct trace_builder *builder, struct read_context *in, const struct objects *objects,
                         struct loaded_workload *result);

/* Checks an event, counts it and stores it. Does nothing after an error. */
void trace_builder_add(struct trace_builder *builder, const struct trace_event *event, struct where where);

/* Counts a pod in the workload's totals without storing it. This is for generated pods, which each run draws anew. */
void trace_builder_count_pod(struct trace_builder *builder, const struct trace_event *event);

/* Puts the event's pods in the same job as their gang and as the pods that they come after. */
void workload_link_job(struct workload *workload, const struct trace_event *event);

/* Reads a cell that holds a date or a time since the trace's start, and notes which of the two it was. */
int64_t trace_builder_read_time_us(struct trace_builder *builder, const struct table_row *row, size_t column);

/* Extends the trace to span these times, whether or not any event happens at them. */
void trace_builder_extend(struct trace_builder *builder, int64_t from_us, int64_t to_us);

/* Returns whether the times so far count from 1970. */
bool trace_builder_has_dates(const struct trace_builder *builder);

/* Chooses time zero, seals the trace, checks that every pod named by a row exists, and frees the builder's tables. */
void trace_builder_end(struct trace_builder *builder);

/* Ends the trace and begins an empty one. Returns the ended workload, which the caller frees with workload_free. */
struct workload trace_builder_restart(struct trace_builder *builder);
void workload_free(struct workload *workload);

/* Returns whether the cluster's files, the pools or the traces so far provide any node. */
bool trace_builder_has_nodes(struct trace_builder *builder);

/* Returns the names of the nodes that the cluster's files, the pools and the traces so far provide. The caller frees
 * the array. A pool that is still to be sized to its load is an error at `needed_by`, unless that is all zero. */
symbol_array trace_builder_list_nodes(struct trace_builder *builder, struct where needed_by);

#define RESOURCE_NAME_RDMA "alibabacloud.com/rdma"

/* What a row says about its pod, apart from its CPU, memory and GPU requests. Any of the texts may be "". */
struct pod_description {
    const char *namespace, *template, *zone;
    const char *gpu_models; /* Separated by '|', ',' or ';'. */
    const char *queue;      /* May be NULL too. */
    const char *app;        /* The value of the label `app`. May be NULL too. */
    int32_t max_per_node;   /* How many of the app's pods one node may hold, or 0 for any number. */
    int64_t rdma_percent, disk_bytes;
};

/* Returns the pod spec for a description. Equal descriptions share one spec. Returns NULL on an error. */
const struct pod_spec *trace_builder_pod_spec(struct trace_builder *builder, const struct pod_description *description,
                                              struct where where);

/* Counts the event's pods into the gang called `name` or, if that is "", the gang that the event's spec names. Returns
 * the gang, or NULL if there is neither. `min_members` is 0 if the row does not give it. trace_builder_add calls this
 * itself for an event whose spec names a gang and whose `gang` is not set. */
const struct gang_spec *trace_builder_gang(struct trace_builder *builder, const struct trace_event *event,
                                           const char *name, int32_t min_members, struct where where);

/* Returns `name` the first time, and then NAME.2, NAME.3 and so on. This is for a job that is a gang by itself, and
 * must not join an earlier job of the same name. */
const char *trace_builder_unique_gang_name(struct trace_builder *builder, const char *namespace, const char *name);

/* Sets each gang's minimum size, once all its pods are known. trace_builder_end calls this. */
void trace_builder_finish_gangs(struct trace_builder *builder);

void loaded_workload_free(struct loaded_workload *loaded);
