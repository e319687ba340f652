/* Turns Pod objects into pod specs. Replicas share one spec, so memory use stays low however many pods there are. */
#pragma once

#include "model/objects.h"

struct pod_reader {
    struct read_context *in;
    struct objects *objects;
    bool keeps_nodes; /* Leave nodeName in the specs. This is for pods that are asked about, and not simulated. */
    struct map reduced_docs;  /* The distinct reduced documents, by their hash. */
    struct admission implied; /* The classes that must exist, because admitted pods name them. */
    struct map implied_names; /* The set of their kinds and names. */
    size_t first_spec;        /* The index in the catalog of the first spec that this reader made. */
};

struct pod_reader pod_reader_begin(struct read_context *in, struct objects *objects, bool keeps_nodes);

/* Reads all of a pod but its name. A pod that has been through an API server gets its spec at once, unless
 * `keeps_nodes` is set. Any other pod gets only a reduced document, because admission must wait until all the files are
 * read. `was_accepted` means that an API server accepted the pod, although the object may have no uid yet, as in an
 * audit log's request. */
struct listed_pod pod_reader_read(struct pod_reader *pod_reader, const struct doc *object, bool was_accepted);

/* Call this after the last file. It completes the namespace labels and the classes, so that the remaining specs can
 * be made, and frees the reader's tables. */
void pod_reader_finish(struct pod_reader *pod_reader);

/* Adds a stand-in for the PriorityClass and the RuntimeClass that `pod` names, if the files lack them. */
void assume_classes(struct read_context *in, struct objects *objects, const struct doc *pod);

/* Returns when the pod's last container ended, counted from 1970, or 0 if none has ended. */
int64_t pod_finished_us(struct read_context *in, const struct doc *object);
