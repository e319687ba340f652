/* The workload objects of the files, until the last file is read and they can be tied to their pods. */
#pragma once

#include "model/objects.h"

#define ANNOTATION_DURATION "podsim/duration"
/* Added to the hash of a workload's template. It makes up for the fields that convert left out of the template. */
#define ANNOTATION_HASH_OFFSET "podsim/template-hash-offset"

struct found_workload {
    struct controller_spec spec;
    const struct doc *template; /* Reduced. NULL if the object will never make a pod. */
    uint64_t template_hash;     /* Without the label that a Deployment adds. */
    symbol parent_kind, parent; /* Its controller's; else empty. */
    symbol deployment;          /* That a ReplicaSet seems to be named after, or NULL. */
    int64_t revision_number;
    symbol update_revision; /* A StatefulSet's. */
    struct selector selector;
    claim_list claims;
    int64_t stated_duration_us; /* Of a Job's pods; TIME_NEVER if nothing says. */
    bool is_over;               /* Finished, or being deleted. */
};

/* A finished pod of a Job. */
struct finished_run {
    symbol family;
    int64_t duration_us;
};

struct found_workloads {
    VEC(struct found_workload) all;
    VEC(struct finished_run) finished;
};

/* `template` is the object's, or NULL. The result lasts until the next call. */
const struct found_workload *found_workloads_add(struct read_context *in, struct found_workloads *found,
                                                 const struct doc *object, symbol kind, const struct doc *template);

/* Returns whether it shows a run time. */
bool found_workloads_note_finished(struct read_context *in, struct found_workloads *found, const struct doc *pod);

/* Takes the label that a Deployment adds out of the reduced template, and hashes the rest. */
uint64_t template_hash_of(struct arena *arena, struct doc *reduced);

/* Equal for a CronJob and its Jobs. */
symbol job_family(struct catalog *catalog, symbol namespace, const char *name);

void found_workloads_free(struct found_workloads *found);
