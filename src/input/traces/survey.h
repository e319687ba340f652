/* The one pass over the traces. Readers hand it events; it checks them, sums them up and stores them in order. */
#pragma once

#include "input/loading.h"
#include "text/time_text.h"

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
    struct objects recorded_objects; /* With a recording, these replace the cluster's. */
    struct provenance provenance;
};

struct surveyed_group {
    struct gang_spec *spec;
    int32_t stated_min; /* 0 if no row gives one. */
};

struct survey {
    struct reading *in;
    const struct objects *objects;
    struct surveyed_workload *result;
    enum date_order date_order;
    struct where first_date, first_offset; /* A trace may have one kind of time or the other. */
    int64_t earliest_us, latest_us;
    struct map specs, mentioned_nodes, nodes_by_name, group_numbers;
    VEC(struct surveyed_group) groups;
    VEC(struct pod_reference) references;
    uint64_t shape_draws[SHAPE_SAMPLE_SIZE], highest_draw;
    uint64_t *recent_names;
    struct recording_reader *recording; /* NULL until a file turns out to be one. */
    struct arena arena;
};

bool survey_begin(struct survey *survey, struct reading *in, const struct objects *objects,
                  struct surveyed_workload *result);
void survey_add(struct survey *survey, const struct trace_event *event, struct where where);
/* The trace spans these times, whether or not anything happens at them. */
void survey_cover(struct survey *survey, int64_t from_us, int64_t to_us);
/* Whether the times so far count from 1970. */
bool survey_has_dates(const struct survey *survey);
void survey_end(struct survey *survey);

/* What a row says about its pod beyond sizes. Any may be "". */
struct pod_description {
    const char *namespace, *template, *zone;
    const char *gpu_models; /* Separated by '|', ',' or ';'. */
    const char *queue;      /* May be NULL too. */
};

/* NULL on an error. */
const struct pod_spec *survey_spec(struct survey *survey, const struct pod_description *description,
                                   struct where where);

/* Counts one pod into the group of this name or, if that is "", the one that its spec names. NULL if there is neither.
 * `min_members` may be 0. survey_add does this for an event that has no gang. */
const struct gang_spec *survey_gang(struct survey *survey, const struct pod_spec *spec, const char *name,
                                    int32_t min_members, struct where where);
void survey_settle_groups(struct survey *survey);

void surveyed_workload_free(struct surveyed_workload *surveyed);
