/* Holds the workload objects (Deployments, ReplicaSets, Jobs and so on) that the files contain. They wait here until
 * the last file has been read, and owners.c can link them to their pods. */
#pragma once

#include "model/objects.h"

/* States how long each pod of a Job runs. */
#define ANNOTATION_DURATION "podsim/duration"

/* A number that is added to the hash of a workload's template. `podsim convert` leaves fields out of the template, and
 * writes this annotation so that the hash stays the same. */
#define ANNOTATION_HASH_OFFSET "podsim/template-hash-offset"

struct found_workload {
    struct controller_spec spec;
    const struct doc *template; /* From pod_doc_reduce. NULL if the object will never make a pod. */
    uint64_t template_hash;     /* Ignores the pod-template-hash label. */
    symbol parent_kind, parent; /* The object's own controller. Both are "" if it has none. */
    symbol deployment;          /* The Deployment that a ReplicaSet seems to be named after, or NULL. */
    int64_t revision_number;    /* The deployment.kubernetes.io/revision annotation, or 0. */
    symbol update_revision;     /* A StatefulSet's status.updateRevision. */
    symbol kueue_queue;         /* The queue that has yet to admit its pods, or NULL. */
    struct selector selector;
    claim_list claims;          /* A StatefulSet's volumeClaimTemplates. */
    int64_t stated_duration_us; /* The run time of a Job's pods, or TIME_NEVER if the object does not state it. */
    int64_t status_duration_us; /* The same by the status of a finished Job or of a CronJob, or TIME_NEVER. */
    bool is_over;               /* The object has finished, or is being deleted. */
};

/* The run time of a Job's pod that has succeeded. */
struct finished_run {
    symbol family; /* From job_family. */
    int64_t duration_us;
};

struct found_workloads {
    VEC(struct found_workload) all;
    VEC(struct finished_run) finished;
    VEC(struct finished_run) finished_jobs; /* The run times that follow from the status of Jobs. */
};

/* Reads a workload object and adds it to `found`. `template` is the object's pod template, or NULL. The result is valid
 * until the next call. */
const struct found_workload *found_workloads_add(struct read_context *in, struct found_workloads *found,
                                                 const struct doc *object, symbol kind, const struct doc *template);

/* Records the pod's run time, if it is a Job's pod that has succeeded and has both a start and an end time. Returns
 * whether it did so. */
bool found_workloads_note_finished(struct read_context *in, struct found_workloads *found, const struct doc *pod);

/* Removes the pod-template-hash label from a reduced template, and hashes the rest. A Deployment and its current
 * ReplicaSet then have the same hash. */
uint64_t template_hash_of(struct arena *arena, struct doc *reduced);

/* Returns a key that is the same for a CronJob and for all the Jobs that it makes. */
symbol job_family(struct catalog *catalog, symbol namespace, const char *name);

void found_workloads_free(struct found_workloads *found);
