/* The one pass over the traces. Readers hand it events; it checks them, sums them up and stores them in order. */
#pragma once

#include "input/loading.h"
#include "text/time_text.h"

struct node_mention {
    symbol name;
    bool joins;
    struct where where;
};

struct surveyed_workload {
    struct workload workload;
    VEC(struct node_mention) node_mentions; /* For each node, its first join and its first other event. */
    VEC(symbol) scheduler_names;            /* Of the pods that need a scheduler. */
    struct provenance provenance;
};

struct survey {
    struct reading *in;
    const struct objects *objects;
    struct surveyed_workload *result;
    enum date_order date_order;
    struct where first_date, first_offset; /* A trace may have one kind of time or the other. */
    int64_t earliest_us, latest_us;
    struct map specs, mentioned_nodes;
    VEC(struct pod_reference) references;
    uint64_t shape_draws[SHAPE_SAMPLE_SIZE], highest_draw;
    uint64_t *recent_names;
    struct arena arena;
};

bool survey_begin(struct survey *survey, struct reading *in, const struct objects *objects,
                  struct surveyed_workload *result);
void survey_add(struct survey *survey, const struct trace_event *event, struct where where);
void survey_end(struct survey *survey);

/* What a row says about its pod beyond sizes. Any may be "". */
struct pod_description {
    const char *namespace, *template, *zone;
    const char *gpu_models; /* Separated by '|', ',' or ';'. */
};

/* NULL on an error. */
const struct pod_spec *survey_spec(struct survey *survey, const struct pod_description *description,
                                   struct where where);

void surveyed_workload_free(struct surveyed_workload *surveyed);
