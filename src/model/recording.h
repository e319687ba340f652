/* What a recording shows of a real cluster's pods and nodes. */
#pragma once

#include "base/clock.h"
#include "base/hash.h"
#include "model/node_spec.h"
#include "model/pod_spec.h"

/* When something happened. The time counts from 1970, and is TIME_NEVER if the recording does not show the event. A
 * watch has times in whole seconds only, so `order` comes from its resource versions. */
struct moment {
    int64_t time_us, order;
};

#define NO_MOMENT ((struct moment){TIME_NEVER, INT64_MAX})
enum { BEFORE_RECORDING = -1 }; /* The `order` of an event that happened before the recording began. */

static inline bool has_happened(struct moment moment)
{
    return moment.time_us != TIME_NEVER;
}

enum disruption { DISRUPTION_NONE, DISRUPTION_UNKNOWN, DISRUPTION_OTHER, DISRUPTION_EVICTED, DISRUPTION_PREEMPTED };

/* A change to a pod that the scheduler already had. */
struct recorded_update {
    struct moment at;
    const struct pod_spec *spec;
    const struct pod_requests *requests;
    struct where where;
};

struct recorded_pod {
    const char *name;
    const struct pod_spec *spec;         /* As it was when the scheduler first had it. */
    symbol node, pinned;                 /* Either may be NULL. */
    const struct pod_requests *requests; /* NULL unless they differ from the spec's. */
    uint64_t owner;                      /* Equal for the pods of one controller. */
    VEC(struct recorded_update) updates; /* In order. */
    struct moment created, bound;
    struct moment deleted; /* When its deletion began. */
    struct moment finished, gone;
    enum disruption disruption;
    bool binding_is_seen; /* The recording shows the pod both before and after it was bound. */
    bool is_finite, has_succeeded;
    struct where where;
};

static inline struct recorded_pod recorded_pod_blank(struct moment created, struct where where)
{
    return (struct recorded_pod){.created = created,
                                 .bound = NO_MOMENT,
                                 .deleted = NO_MOMENT,
                                 .finished = NO_MOMENT,
                                 .gone = NO_MOMENT,
                                 .where = where};
}

static inline const struct pod_requests *recorded_requests(const struct recorded_pod *pod)
{
    return pod->requests ? pod->requests : &pod->spec->requests;
}

static inline uint64_t recorded_owner(const struct pod_spec *spec)
{
    return hash_text(hash_text(hash_text(0, spec->namespace), spec->owner.kind), spec->owner.name);
}

/* When the pod stopped holding resources on its node or, if it was never bound, when it stopped waiting. */
static inline struct moment recorded_end(const struct recorded_pod *pod)
{
    struct moment end = pod->finished.order < pod->gone.order ? pod->finished : pod->gone;
    return !pod->node && pod->deleted.order < end.order ? pod->deleted : end;
}

struct nomination {
    struct moment at;
    size_t pod;
    symbol node; /* NULL ends the pod's nomination. */
};

struct node_state {
    struct moment at;
    const struct node_spec *spec; /* NULL once the node is deleted. */
};

struct recorded_node {
    symbol name;
    bool is_unseen; /* The node is in a dump, but never appears in the recording. */
    VEC(struct node_state) states;
};

enum recording_kind { RECORDING_WATCH, RECORDING_AUDIT, RECORDING_HISTORY };

struct recording {
    enum recording_kind kind;
    int64_t start_us, end_us;
    int64_t resolution_us; /* By how much a time may be late. */
    VEC(struct recorded_pod) pods;
    VEC(struct nomination) nominations;
    VEC(struct recorded_node) nodes;
    VEC(const char *) gaps; /* What the recording lacks, in words. */

    /* These describe how the recording was turned into a trace to replay. */
    int64_t shutdown_us; /* How long its pods usually took to terminate; TIME_NEVER if none did. */
    size_t replacements, drawn_durations, endless_jobs;
    struct warnings replay_warnings; /* The warnings that concern only the replay. */
};

/* How the real scheduler did during the recording. */
struct recorded_totals {
    size_t pods, bindings, unbound, preemptions;
    double wait_mean_s, wait_max_s;
};
struct recorded_totals recording_totals(const struct recording *recording);

void recording_free(struct recording *recording);
