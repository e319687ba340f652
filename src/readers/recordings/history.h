/* Reads a "history": the kube_pod_* and kube_node_* series of kube-state-metrics, in Prometheus' reply to a range
 * query. The reply is specified in docs/querying/api.md in prometheus/prometheus. The series are specified in
 * pod-metrics.md and node-metrics.md, under docs/metrics in kubernetes/kube-state-metrics.
 *
 * history_series.c groups the series by pod and by node. history_pods.c and history_nodes.c then make the recording. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

/* The times of the first and last samples of a series, or of all the series of one object. All zero means none. */
struct sample_range {
    int64_t first_us, last_us;
};

/* A container's request of CPU or memory, from some time on. */
struct request_sample {
    int64_t time_us;
    struct doc *requests; /* The container's map of requests, in the pod's document. */
    symbol resource, amount;
};

struct history_pod {
    const char *name;
    uint64_t uid;
    struct doc *doc; /* The Pod object, as far as the series describe it. */
    symbol node;
    struct sample_range seen, deletion_seen; /* Of all the pod's series, and of its deletion_timestamp series. */
    /* Each of the times below is 0 if the series do not give it. */
    int64_t created_us, scheduled_us, started_us, completed_us;
    int64_t earliest_deadline_us, latest_deadline_us; /* The range of its deletionTimestamp's values. */
    int64_t succeeded_us, failed_us;                  /* When each phase was first seen. */
    VEC(struct request_sample) requests; /* The first sample of each series, and those that differ from the last. */
    enum disruption disruption;
    bool has_phase; /* It has a status_phase series. */
};

/* At `time_us` a node starts or stops being Ready, being cordoned, or having a taint. */
struct node_change {
    int64_t time_us;
    enum { CHANGE_READY, CHANGE_CORDON, CHANGE_TAINT } kind;
    bool holds; /* True if the state starts, and false if it stops. */
    const struct doc *taint;
};

struct history_node {
    symbol name;
    struct doc *doc;
    struct sample_range seen;
    int64_t created_us;
    VEC(struct node_change) changes;
};

/* To initialise this, zero it and set `in`. */
struct history {
    struct read_context *in;
    struct where first; /* The place of the first series. Its `file` is NULL until one has been read. */
    struct sample_range seen;
    int64_t step_us; /* The shortest time between two samples of a series. */
    VEC(struct history_pod) pods;
    VEC(struct history_node) nodes;
    struct map pod_numbers, node_numbers; /* To the indexes in `pods` and `nodes`. */
    struct map originals; /* From a label's or a resource's name as Prometheus spells it, to its name in Kubernetes. */
    bool has_tolerations; /* There is at least one kube_pod_tolerations series. */
    struct arena arena;
};

static inline bool is_history_series(const struct doc *doc)
{
    return doc_get(doc, "metric") && (doc_get(doc, "values") || doc_get(doc, "value"));
}

/* Reads one element of the reply's data.result. */
void history_read_series(struct history *history, const struct doc *doc);

/* A history has no order of events but their times. Any time up to its first sample is before the recording. */
static inline struct moment history_moment(const struct recording *recording, int64_t time_us)
{
    return (struct moment){time_us, time_us <= recording->start_us ? BEFORE_RECORDING : time_us};
}

/* Returns whether the object was deleted during the history. That shows only in its series ending before the others. */
static inline bool history_has_ended(const struct history *history, struct sample_range seen)
{
    return seen.last_us + history->step_us <= history->seen.last_us;
}

/* Adds the history's nodes to the recording. `dump` supplies what the series lack. history_finish calls this. */
void history_add_nodes(struct history *history, const struct objects *dump, struct recording *recording);

/* Makes the recording from the series, together with what `dump` knows of the pods' owners and of the nodes. The pods
 * are admitted with the classes in `objects`. */
void history_finish(struct history *history, const struct objects *dump, struct objects *objects,
                    struct recording *recording);
void history_free(struct history *history);
