/* Reads Kubernetes objects from JSON or YAML. The steps are begin, read, expand, make_specs, link and end. */
#pragma once

#include "readers/dumps/custom/custom_objects.h"
#include "readers/dumps/found_workloads.h"
#include "readers/dumps/pod_reader.h"
#include "text/source.h"

struct manifests {
    struct read_context *in;
    struct objects *objects;
    struct pod_reader pod_reader;
    struct found_workloads workloads;
    struct custom_objects custom;
    struct map generated_names; /* How many names each generateName has been tried with. */
    size_t documents;
    const char *empty_file;  /* A file that had no objects, for the warning. */
    struct doc *conversions; /* A list that gets the Conversion objects, or NULL to skip them. */
    /* If this is set, it is called before each object but a pod is added to `objects`. */
    void (*before_reading)(void *context, struct object_name name);
    void *context;
};

/* With `for_judging`, the pods are only asked about and not simulated, and they keep nodeName in their specs. */
struct manifests manifests_begin(struct read_context *in, struct objects *objects, bool for_judging);

void manifests_read(struct manifests *manifests, struct source *source);
void manifests_add(struct manifests *manifests, const struct doc *object);
/* Reads one object, unless an object of the same kind and name has been read already. */
void manifests_add_if_new(struct manifests *manifests, const struct doc *object);

/* Turns custom resources into workloads. What podsim cannot simulate is an error, or with `skips_unknown` a warning. */
void manifests_expand(struct manifests *manifests, bool skips_unknown);
/* Makes the pods' specs, with the admission rules and namespaces of `cluster`. */
void manifests_make_specs(struct manifests *manifests, const struct objects *cluster);
/* Makes the controllers and links them to their `pods`, and makes placeholders for missing volumes. */
void manifests_link(struct manifests *manifests, listed_pods *pods);
void manifests_end(struct manifests *manifests);

/* Returns a document in `arena` for the template's pods in a namespace. NULL stands for the template's own
 * namespace. */
struct doc *template_pod_doc(struct arena *arena, const struct pod_template *template, const char *namespace);
