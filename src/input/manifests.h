/* Kubernetes objects, from JSON or YAML. */
#pragma once

#include "input/loading.h"

struct manifests {
    struct reading *in;
    struct objects *objects;
    bool keeps_node_names; /* In the pods' specs, for pods that are to be judged and not placed. */
    size_t documents;
    struct map seen, reduced_docs;
};

void manifests_read(struct manifests *manifests, struct source *source);

/* Makes the pods' specs, with the admission rules and namespaces of `cluster`, and frees the rest. */
void manifests_finish(struct manifests *manifests, const struct objects *cluster);

/* The document of a template's pods in a namespace (NULL: its own), in `arena`. */
struct doc *template_pod_doc(struct arena *arena, const struct pod_template *template, const char *namespace);
