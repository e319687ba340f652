/* The one pass over the traces. Readers hand it events; it checks them, sums them up and stores them in order. */
#pragma once

#include "readers/load_context.h"
#include "text/table.h"

struct node_mention {
    symbol name;
    const struct node_spec *joining; /* NULL unless this is a join. */
    struct where where;
};

struct surveyed_workload {
    struct workload workload;
    VEC(struct node_mention) node_mentions; /* For each node, its first join and its first other event. */
    symbol_array scheduler_names;
    struct recording recording;
    struct objects own_objects; /* With a recording or a sample, these replace the cluster's. */
    bool has_own_objects;
    const struct doc *own_pools; /* With a sample, these replace the scenario's. */
    bool depends_on_pools;
    struct provenance provenance;
};

struct surveyed_group {
    struct gang_spec *spec;
    int32_t stated_min; /* 0 if no row gives one. */
};

struct survey {
    struct read_context *in;
    const struct objects *objects;
    struct surveyed_workload *result;
    const struct doc *pools; /* The scenario's. */
    enum date_order date_order;
    bool reads_nodes;  /* The file is among the cluster's, so its rows are nodes unless they say otherwise. */
    bool is_restarted; /* Its times count from zero already, and its gangs may have lost pods. */
    struct where first_date, first_offset; /* A trace may have one kind of time or the other. */
    bool has_time_with_unit;               /* Such as 13h or 13:00:00, which no spreadsheet's date is. */
    int64_t earliest_us, latest_us;
    struct map specs, mentioned_nodes, nodes_by_name, group_numbers, gang_namesakes, inputs;
    VEC(struct surveyed_group) groups;
    VEC(struct pod_reference) references;
    uint64_t shape_draws[SHAPE_SAMPLE_SIZE], highest_draw;
    uint64_t *recent_names;
    struct recording_reader *recording; /* NULL until a file turns out to be one. */
    struct arena arena;
};

bool survey_begin(struct survey *survey, struct read_context *in, const struct objects *objects,
                  struct surveyed_workload *result);
void survey_add(struct survey *survey, const struct trace_event *event, struct where where);
/* For a pod that is not stored in the trace. */
void survey_count(struct survey *survey, const struct trace_event *event);
/* Puts the pod's row in one job with its gang and with the pods that it comes after. */
void survey_tie_job(struct workload *workload, const struct trace_event *event);

/* A date or a duration. */
int64_t survey_read_time_us(struct survey *survey, const struct table_row *row, size_t column);
/* The trace spans these times, whether or not anything happens at them. */
void survey_cover(struct survey *survey, int64_t from_us, int64_t to_us);
/* Whether the times so far count from 1970. */
bool survey_has_dates(const struct survey *survey);
void survey_end(struct survey *survey);

/* Ends the survey and begins another, with an empty trace. Returns what the first found; the caller frees it. */
struct workload survey_restart(struct survey *survey);
void workload_free(struct workload *workload);

/* Whether the cluster's files, its pools or the traces so far give any node. */
bool survey_has_nodes(struct survey *survey);
/* Their names. The caller frees the array. With `needed_by`, a pool whose nodes cannot be counted yet is an error. */
symbol_array survey_list_nodes(struct survey *survey, struct where needed_by);

#define RESOURCE_NAME_RDMA "alibabacloud.com/rdma"

/* What a row says about its pod beyond sizes. Any may be "". */
struct pod_description {
    const char *namespace, *template, *zone;
    const char *gpu_models; /* Separated by '|', ',' or ';'. */
    const char *queue;      /* May be NULL too. */
    const char *app;        /* A label; likewise. */
    int32_t most_per_node;  /* Of the app's pods; 0 for any number. */
    int64_t rdma_percent, disk_bytes;
};

/* NULL on an error. */
const struct pod_spec *survey_spec(struct survey *survey, const struct pod_description *description,
                                   struct where where);

/* Counts the event's pods into the group of this name or, if that is "", the one that its spec names. NULL if there is
 * neither. `min_members` may be 0. survey_add does this for an event that has no gang. */
const struct gang_spec *survey_gang(struct survey *survey, const struct trace_event *event, const char *name,
                                    int32_t min_members, struct where where);
/* For a job that is a gang by itself, and must not join an earlier one of its name. */
const char *survey_fresh_gang_name(struct survey *survey, const char *namespace, const char *name);
void survey_settle_groups(struct survey *survey);

void surveyed_workload_free(struct surveyed_workload *surveyed);
