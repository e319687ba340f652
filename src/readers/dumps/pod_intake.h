/* Turns Pod objects into specs, in little memory however many there are. */
#pragma once

#include "model/objects.h"

struct pod_intake {
    struct read_context *in;
    struct objects *objects;
    bool keeps_nodes; /* In the specs, for pods that are to be judged and not placed. */
    struct map reduced_docs;
    VEC(const struct doc *) implied_classes; /* The PriorityClasses that admitted pods show to exist. */
    struct map implied_names;
    size_t first_spec;
};

struct pod_intake pod_intake_begin(struct read_context *in, struct objects *objects, bool keeps_nodes);

/* All but its name. It has a spec if it has been through an API server, and else a document until the files are all
 * read. With `was_accepted`, it is on its way into one. */
struct listed_pod pod_intake_take(struct pod_intake *intake, const struct doc *object, bool was_accepted);

/* Call this once the files are all read. Specs can be made from then on. */
void pod_intake_close(struct pod_intake *intake);

/* For a pod or a template that a real cluster has taken: the classes that it names exist there, even if the files lack
 * them. */
void assume_classes(struct read_context *in, struct objects *objects, const struct doc *pod);

/* When its last container ended, since 1970; 0 if none has. */
int64_t pod_finished_us(struct read_context *in, const struct doc *object);
