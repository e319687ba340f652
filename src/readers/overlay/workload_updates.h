/* Merges applied workloads into the controllers that a cluster has. */
#pragma once

#include "readers/dumps/found_workloads.h"
#include "readers/overlay/overlay.h"

/* The steps are begin, prepare, merge and end. */
struct workload_updates {
    struct read_context *in;
    struct objects *objects;
    struct object_changes *changes;
    struct objects earlier; /* Only the rules for admission and the namespaces' labels, as they were. */
    size_t earlier_controllers;
    struct map old_templates;   /* By a workload's symbol. */
    struct map updates;         /* What is known of each applied workload, by its symbol. */
    struct map injected;        /* By namespace: the containers that all of its workloads get. */
    struct map replaced_owners; /* The custom resources that are applied, by their NAMESPACE/KIND/NAME. */
    struct map dropped;         /* The workloads whose pods are gone. */
    bool changes_admission;     /* The caller sets this if it changes a rule for admission, or a Namespace. */
    struct arena arena;
};

/* Call this before `objects` changes. */
struct workload_updates workload_updates_begin(struct read_context *in, struct objects *objects,
                                               struct object_changes *changes);

/* Finds the controller that each applied workload replaces, and adds injected containers to its template. */
void workload_updates_prepare(struct workload_updates *updates, struct found_workloads *found);

/* The applied workloads' controllers are now at the end of the objects' controllers. This merges them into the earlier
 * ones, and removes what the applied custom resources no longer make. */
void workload_updates_merge(struct workload_updates *updates);

/* Removes a workload's controller. workload_updates_end removes its pods. */
void workload_updates_drop(struct workload_updates *updates, size_t index);

/* Lets changed rules for admission reach the pods that the other controllers create from now on. */
void workload_updates_end(struct workload_updates *updates);
