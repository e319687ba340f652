/* The cluster's objects at time zero. A zeroed struct is empty. Whatever the arrays point to lives in the catalog. */
#pragma once

#include "model/admission.h"
#include "model/budget.h"
#include "model/controller_spec.h"
#include "model/devices/device_objects.h"
#include "model/gang_spec.h"
#include "model/pod_spec.h"
#include "model/readiness.h"
#include "model/tenancy.h"

/* A Pod object. */
struct listed_pod {
    const char *name;
    const struct pod_spec *spec;
    /* The pod's document from pod_doc_reduce. It is kept until the spec is made, if admission has to wait for the
     * last file to be read. */
    const struct doc *reduced;
    symbol node, nominated_node;
    symbol pinned;                   /* As in struct pod. */
    uint64_t uid;                    /* A hash of its uid; 0 if it has none. */
    int64_t created_s, start_time_s; /* Since 1970; 0 if there is none. */
    int64_t grace_left_us;           /* -1 unless it is terminating. */
    bool preempted;
    enum readiness readiness;
    bool may_be_starting;    /* It is not Ready, but shows no failure. Its age then decides. */
    bool is_revision_broken; /* It is broken, and no pod of its revision is Ready, so a replacement is broken too. */
    bool is_displaced;       /* It no longer fits on its node, and is scheduled again. */
    bool is_finite;          /* It is not restarted when it ends. */
    symbol controller;       /* The `workload` of the controller that adopts it, or NULL. */
    uint32_t revision;       /* An index into that controller's revisions. */
    /* If not NULL, the spec of the copies that --load makes of it, which get claims of their own. */
    const struct pod_spec *spec_for_copies;
    struct where where;
};
typedef VEC(struct listed_pod) listed_pods;

/* Whether the pod is a replica of an owner that podsim does not simulate, such as an operator's custom resource. */
static inline bool listed_pod_is_foreign(const struct listed_pod *pod)
{
    return !pod->controller && pod->spec->owner.type == OWNER_OTHER && !pod->pinned && pod->grace_left_us < 0;
}

/* Whether something creates the pod again if its node is gone. */
static inline bool listed_pod_is_replaced(const struct listed_pod *pod)
{
    return !pod->pinned && (pod->controller || pod->spec->owner.type != OWNER_NONE);
}

/* A PodTemplate, or the template in a workload. */
struct pod_template {
    symbol kind, namespace, name;
    const struct doc *reduced;
};

/* The selector of a Service or a controller, which says which pods belong together. */
struct owner_selector {
    symbol kind, namespace, name;
    struct selector selector;
};

/* How many objects of one kind the files hold. */
struct kind_count {
    symbol kind;
    size_t count;
    bool is_used;
    symbol other_group; /* Their API group, if podsim reads a kind of this name but only in another. Otherwise NULL. */
};

/* An object of a kind that has no namespace is in "default". */
struct object_name {
    const char *kind;
    symbol namespace;
    const char *name;
};

struct object_name object_name_read(struct read_context *in, const struct doc *object, const char *kind);

struct objects {
    node_specs nodes;
    listed_pods pods;
    VEC(struct pod_template) templates;
    VEC(struct owner_selector) groups;
    VEC(struct budget) budgets;
    VEC(struct pod_autoscaler) autoscalers;
    VEC(struct controller_spec) controllers;
    struct map namespace_labels; /* From a symbol to a label_set. */
    struct admission admission;
    struct storage storage;
    struct device_objects devices;
    struct tenancy tenancy;
    struct map gangs; /* From a gang_identity to a gang_spec. */

    VEC(const struct doc *) module_documents; /* Objects that modules read later; see struct object_kind. */

    VEC(const struct doc *) kind_descriptions; /* The user's CustomKinds. */

    uint64_t version; /* Changes when the rules for admission may have, since equal pods then get other specs. */
    VEC(struct object_name) names; /* Of all objects except pods. */
    VEC(struct kind_count) kinds;
    size_t finished_pods;
    struct map seen;                   /* The objects so far, by kind and name. */
    VEC(const struct doc *) documents; /* The documents of all objects except nodes, if the catalog keeps documents. */
};

/* Returns a namespace's labels, including the kubernetes.io/metadata.name label that every namespace has. */
label_set objects_namespace_labels(struct catalog *catalog, const struct objects *objects, symbol namespace);

/* Returns the count for a kind, or NULL if the files hold no such objects or podsim does not use them. */
const struct kind_count *objects_kind(const struct objects *objects, const char *kind);

/* Copies everything in `from` except its nodes, pods and controllers into `objects`, which must be empty. */
void objects_copy_supporting(struct objects *objects, const struct objects *from);

/* The same for all objects. */
void objects_copy(struct objects *objects, const struct objects *from);

void objects_free(struct objects *objects);
