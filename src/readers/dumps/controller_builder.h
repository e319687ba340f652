/* Builds one controller's spec from everything that the files say about it: its own object, its ReplicaSets and its
 * pods. Any of those may be missing. owners.c collects them, and controller_builder.c works out the revisions. */
#pragma once

#include "readers/dumps/found_workloads.h"

/* What the files show of one revision of the controller's pod template. */
struct found_revision {
    symbol key;                               /* The ReplicaSet's name, or the revision's hash. */
    const struct found_workload *replica_set; /* NULL if the files lack it. */
    const struct listed_pod *newest_pod;      /* NULL if the revision has no pods. */
};

struct controller_builder {
    struct controller_spec spec;
    /* The controller's own object, and a Deployment's newest ReplicaSet. Either may be NULL. */
    const struct found_workload *object, *newest_replica_set;
    VEC(struct found_revision) revisions;
    VEC(struct listed_pod *) pods;
    VEC(symbol) running_jobs; /* A CronJob's unfinished Jobs, as NAMESPACE/KIND/NAME. */
};

/* Fills in `spec`, and sorts the builder's revisions into the same order as the spec's, oldest first. Returns false if
 * the files have neither a template nor a pod to show what the controller's pods look like. */
bool controller_builder_finish(struct read_context *in, struct controller_builder *builder,
                               const struct found_workloads *found, struct objects *objects);

/* Adds the tolerations that every DaemonSet pod gets to a pod's document. */
void tolerate_node_conditions(struct arena *arena, struct doc *pod);
