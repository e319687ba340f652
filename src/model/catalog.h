/* The catalog stores each name, kind of resource and pod spec once. It is filled while the input is read, and is
 * then shared, unchanged, by every run. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "model/kubernetes.h"

/* Interned text: equal symbols are equal pointers. */
typedef const char *symbol;
typedef LIST(symbol) symbol_list;
typedef VEC(symbol) symbol_array;

#define LABEL_HOSTNAME "kubernetes.io/hostname"
#define LABEL_ZONE "topology.kubernetes.io/zone"
#define LABEL_REGION "topology.kubernetes.io/region"
#define LABEL_GPU_MODEL "nvidia.com/gpu.product"
#define LABEL_POOL "podsim/pool"
#define LABEL_TEMPLATE_HASH "pod-template-hash"
#define LABEL_REVISION_HASH "controller-revision-hash"

/* The ids of resources, in the order in which kube-scheduler reports shortages. Other resources get the next ids as
 * they are found in the input. */
enum {
    RESOURCE_UNTRACKED = -1,
    RESOURCE_PODS,
    RESOURCE_CPU, /* In thousandths of a core. */
    RESOURCE_MEMORY,
    RESOURCE_EPHEMERAL_STORAGE,
    RESOURCE_GPU, /* In thousandths of a card. */
    RESOURCE_LIMIT = 64,
};

struct resource {
    symbol name;
    const char *shortage; /* kube-scheduler's message when a node has too little of it. */
    bool extended;
};

/* What came through a pipe, which cannot be read a second time. */
struct pipe_copy {
    symbol path;
    FILE *file; /* A temporary file without a name; NULL if no whole copy could be kept. */
};

struct catalog {
    struct arena arena;
    GHashTable *symbols;
    struct resource resources[RESOURCE_LIMIT];
    int resource_count;
    VEC(const struct pod_spec *) specs;
    struct map specs_by_content;
    VEC(struct pipe_copy) pipe_copies;
    struct map derived;       /* What modules have worked out for one scenario and others can use again, by a hash. */
    uint64_t object_versions; /* The latest `version` of any struct objects. */
    /* While a cluster is read: the label that names a node's pool. If it is NULL, the cloud providers' usual labels
     * are used. */
    symbol pool_label;
    /* The version that the input is being read for, and the features that readers have ever asked for. A run must go by
     * its own scenario's version, because the scenarios of several versions can share a catalog. */
    struct kubernetes kubernetes;
    uint64_t asked_features;
    bool has_devices;         /* Some input has objects of dynamic resource allocation. */
    bool keeps_documents;     /* Keep the objects' documents, so that the input can be written out again. */
    bool keeps_pod_documents; /* Give every pod spec its document, because a recording may patch the pod. */
    bool keeps_annotations;   /* Keep all annotations, because extenders may read them. */
    LIST(const struct object_kind *) module_kinds; /* The kinds of object that modules read. */
    struct {
        symbol empty, default_pool, default_namespace, default_scheduler;
        symbol hostname, zone, region, beta_zone, beta_region;
        symbol unschedulable, unreachable, not_ready; /* The taints that follow from a node's state. */
        symbol deletion_candidate, to_be_deleted;     /* The cluster autoscaler's taints. */
    } known;
};

struct catalog *catalog_create(void);
void catalog_destroy(struct catalog *catalog);

symbol catalog_intern(struct catalog *catalog, const char *text);

/* Returns the symbol for a text without adding it, or NULL if the input never used this text. */
symbol catalog_find(const struct catalog *catalog, const char *text);

/* Returns the id of a resource, and adds the resource if it is new. Returns RESOURCE_UNTRACKED for a name that
 * kube-scheduler ignores, and on an error. */
int catalog_resource(struct catalog *catalog, const char *name, struct where where, struct error *err);

/* Whether what was read for a version with these features would be read the same way now. */
static inline bool catalog_reads_alike(const struct catalog *catalog, uint64_t features)
{
    return !((features ^ catalog->kubernetes.features) & catalog->asked_features);
}

static inline bool symbols_contain(symbol_list list, symbol wanted)
{
    FOR_EACH (item, list)
        if (*item == wanted)
            return true;
    return false;
}

/* Appends a symbol, unless the array already has it. */
static inline void symbols_add(symbol_array *array, symbol added)
{
    if (!symbols_contain((symbol_list){array->items, array->count}, added))
        vec_push(array, added);
}
