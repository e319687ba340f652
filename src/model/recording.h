/* What a recording shows of a real cluster's pods and nodes. */
#pragma once

#include "base/clock.h"
#include "base/hash.h"
#include "model/node_spec.h"
#include "model/pod_spec.h"

/* Times count from 1970, and are TIME_NEVER for what the recording does not show. A watch has them in whole seconds
 * only, so its order comes from resource versions. */
struct moment {
    int64_t time_us, order;
};

#define NO_MOMENT ((struct moment){TIME_NEVER, INT64_MAX})
enum { BEFORE_RECORDING = -1 }; /* An order. */

static inline bool has_happened(struct moment moment)
{
    return moment.time_us != TIME_NEVER;
}

enum disruption { DISRUPTION_NONE, DISRUPTION_UNKNOWN, DISRUPTION_OTHER, DISRUPTION_EVICTED, DISRUPTION_PREEMPTED };

struct recorded_pod {
    const char *name;
    const struct pod_spec *spec;
    symbol node, pinned;                 /* Or NULL. */
    const struct pod_requests *requests; /* NULL unless it differs from the spec's. */
    uint64_t owner;                      /* Equal for the pods of one controller. */
    struct moment created, bound;
    struct moment deleted; /* When its deletion began. */
    struct moment finished, gone;
    enum disruption disruption;
    bool binding_is_seen; /* The recording has it both unbound and bound. */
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

/* When it ceased to hold room, or to wait for some. */
static inline struct moment recorded_end(const struct recorded_pod *pod)
{
    struct moment end = pod->finished.order < pod->gone.order ? pod->finished : pod->gone;
    return !pod->node && pod->deleted.order < end.order ? pod->deleted : end;
}

struct nomination {
    struct moment at;
    size_t pod;
    symbol node; /* NULL ends it. */
};

struct node_state {
    struct moment at;
    const struct node_spec *spec; /* NULL once it is deleted. */
};

struct recorded_node {
    symbol name;
    bool is_unseen; /* Only a dump has it. */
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
    VEC(const char *) gaps; /* What a history lacks, in words. */

    /* What its replay is made of. */
    int64_t shutdown_us; /* How long its pods usually took to terminate; TIME_NEVER if none did. */
    size_t replacements, drawn_durations, endless_jobs;
    struct warnings replay_warnings; /* Those that concern only the replay. */
};

/* What the real scheduler made of it. */
struct recorded_totals {
    size_t pods, bindings, unbound, preemptions;
    double wait_mean_s, wait_max_s;
};
struct recorded_totals recording_totals(const struct recording *recording);

void recording_free(struct recording *recording);
