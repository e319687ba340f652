/* kube-state-metrics' series, as Prometheus answers a range query. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

/* The times that a series, or all the series of one object, cover. All zero covers none. */
struct stretch_seen {
    int64_t first_us, last_us;
};

struct history_pod {
    const char *name;
    uint64_t uid;
    struct doc *doc; /* As far as the series tell. */
    symbol node;
    struct stretch_seen seen, deletion_seen;
    int64_t created_us, scheduled_us, started_us, completed_us; /* 0 if they do not tell, like the next. */
    int64_t earliest_deadline_us, latest_deadline_us;           /* Of its deletion. */
    int64_t succeeded_us, failed_us;                            /* When the phase was first seen. */
    enum disruption disruption;
    bool has_phase;
};

/* From this time on, a node is Ready or cordoned, or has a taint; or no longer. */
struct node_change {
    int64_t time_us;
    enum { CHANGE_READY, CHANGE_CORDON, CHANGE_TAINT } kind;
    bool holds;
    const struct doc *taint;
};

struct history_node {
    symbol name;
    struct doc *doc;
    struct stretch_seen seen;
    int64_t created_us;
    VEC(struct node_change) changes;
};

/* All zero but `in` is ready. */
struct history {
    struct read_context *in;
    struct where first;
    struct stretch_seen seen;
    int64_t step_us;
    VEC(struct history_pod) pods;
    VEC(struct history_node) nodes;
    struct map pod_numbers, node_numbers;
    struct map originals; /* From a label's or a resource's name as Prometheus has it, to Kubernetes'. */
    bool has_tolerations;
    struct arena arena;
};

static inline bool is_history_series(const struct doc *doc)
{
    return doc_get(doc, "metric") && (doc_get(doc, "values") || doc_get(doc, "value"));
}

void history_read_series(struct history *history, const struct doc *doc);

static inline struct moment history_moment(const struct recording *recording, int64_t time_us)
{
    return (struct moment){time_us, time_us <= recording->start_us ? BEFORE_RECORDING : time_us};
}

/* Removal shows only as the end of an object's series. */
static inline bool history_has_ended(const struct history *history, struct stretch_seen seen)
{
    return seen.last_us + history->step_us <= history->seen.last_us;
}

void history_add_nodes(struct history *history, const struct objects *dump, struct recording *recording);

/* Makes the recording, with what the dump knows of the pods' owners and of the nodes. `objects` gets the classes that
 * pods turn out to need. */
void history_finish(struct history *history, const struct objects *dump, struct objects *objects,
                    struct recording *recording);
void history_free(struct history *history);
