/* Kubernetes objects, from JSON or YAML. */
#pragma once

#include "readers/dumps/found_workloads.h"
#include "readers/dumps/pod_reader.h"
#include "text/source.h"

struct manifests {
    struct read_context *in;
    struct objects *objects;
    struct pod_reader pod_reader;
    struct found_workloads workloads;
    struct map generated_names; /* How many names each generateName has been tried with. */
    size_t documents;
    const char *empty_file;
    struct doc *conversions; /* A list that gets the Conversion objects, or NULL to skip them. */
};

/* With `for_judging`, the pods are to be judged and not placed, and keep their nodes in their specs. */
struct manifests manifests_begin(struct read_context *in, struct objects *objects, bool for_judging);

void manifests_read(struct manifests *manifests, struct source *source);
/* Leaves it out if the objects have one of its kind and name. */
void manifests_add_if_new(struct manifests *manifests, const struct doc *object);

/* Makes the pods' specs, with the admission rules and namespaces of `cluster`. */
void manifests_make_specs(struct manifests *manifests, const struct objects *cluster);
/* Then makes the controllers, whose pods are `pods`, and stand-ins for missing volumes. */
void manifests_link(struct manifests *manifests, listed_pods *pods);
void manifests_end(struct manifests *manifests);

/* The document of a template's pods in a namespace (NULL: its own), in `arena`. */
struct doc *template_pod_doc(struct arena *arena, const struct pod_template *template, const char *namespace);
