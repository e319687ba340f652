/* A gang is a set of pods that are useful only together: a PodGroup, or a group in a trace. */
#pragma once

#include "base/hash.h"
#include "model/amounts.h"

#define LABEL_POD_GROUP "scheduling.x-k8s.io/pod-group"
#define LABEL_OLD_POD_GROUP "pod-group.scheduling.sigs.k8s.io"
#define ANNOTATION_GROUP "scheduling.k8s.io/group-name"
#define ANNOTATION_VOLCANO_GROUP "scheduling.volcano.sh/group-name"
#define ANNOTATION_QUEUE "scheduling.volcano.sh/queue-name"

enum gang_origin {
    GANG_OF_OBJECT,
    GANG_OF_TRACE,
    GANG_NOT_FOUND, /* Pods name a PodGroup that the input lacks. */
};

struct gang_spec {
    symbol namespace;
    const char *name;
    enum gang_origin origin;
    int32_t min_members;
    /* How many pods the trace has for the gang. */
    int32_t traced_pods;
    amount_list min_resources;
    int64_t timeout_us; /* If this is 0, the plugin's default applies. */
    symbol queue;       /* If this is NULL, the pods name the queue. */
    symbol priority_class;
    struct where where;
};

static inline uint64_t gang_identity(symbol namespace, const char *name)
{
    return hash_text(hash_text(0, namespace), name);
}

/* Reads a PodGroup of scheduler-plugins, kube-batch or Volcano. */
const struct gang_spec *gang_spec_read(struct read_context *in, const struct doc *object);

/* The group that a pod's labels or annotations put it in, or NULL. */
symbol gang_named_by(struct read_context *in, const struct doc *pod);
