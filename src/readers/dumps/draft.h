/* A controller with all that the files say about it, from which its revisions follow. */
#pragma once

#include "readers/dumps/found_workloads.h"

struct draft_revision {
    symbol key;                       /* A ReplicaSet's name, or a revision's hash. */
    const struct found_workload *set; /* The ReplicaSet, if the files have it. */
    const struct listed_pod *sample;  /* Its newest pod, if it has any. */
};

struct draft {
    struct controller_spec spec;
    const struct found_workload *object, *newest_set; /* Either may be NULL. */
    VEC(struct draft_revision) revisions;
    VEC(struct listed_pod *) pods;
    VEC(symbol) running_jobs;
};

/* Fills in the spec, and puts the draft's revisions in the same order as the spec's. Returns false if nothing shows
 * what its pods look like. */
bool draft_complete(struct read_context *in, struct draft *draft, const struct found_workloads *found,
                    struct objects *objects);
