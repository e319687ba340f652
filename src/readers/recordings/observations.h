/* The form that watches and audit logs share. Both show the same pods and nodes many times, whole or in part. Each such
 * view is an observation, and reconstruct.h turns the observations into a recording. */
#pragma once

#include "model/recording.h"
#include "readers/dumps/pod_reader.h"

/* The bits of a pod observation's `flags`. */
enum {
    OBSERVED_CREATION = 1, /* This observation is the pod's creation. */
    OBSERVED_DELETING = 2, /* Its deletion has begun. */
    OBSERVED_FINISHED = 4, /* Its phase is Succeeded or Failed. */
    OBSERVED_SUCCEEDED = 8,
    OBSERVED_GONE = 16,       /* It has been removed from the API server. */
    OBSERVED_ATTEMPTED = 32,  /* The scheduler has tried it, and found no node. */
    OBSERVED_FINITE = 64,     /* Its restartPolicy is Never or OnFailure. */
    OBSERVED_UNNAMED = 128,   /* `name` is only the generateName, from which the API server was to make a name. */
    OBSERVED_RUNNING = 256,   /* Its phase is Running. */
    OBSERVED_RESIZE = 512,    /* This observation is a write to its resize subresource. */
    OBSERVED_UNSTORED = 1024, /* A creation whose response has no resourceVersion, in a log without URIs. */
};

/* The parts of a pod that a write can change. */
enum { PART_METADATA = 1, PART_SPEC = 2, PART_CONTAINERS = 4, PART_STATUS = 8, ALL_PARTS = 15 };

/* The fields that observations of pods and of nodes share. */
struct observation {
    struct moment at;
    uint64_t object; /* Equal for observations that are certainly of the same object. */
    uint64_t state;  /* Equal for two observations of an object that show the same state. */
    int64_t version; /* The object's resourceVersion after a write in an audit log, or 0. */
    /* If not NULL, this is the deletion of all the objects that match, and it has no name. */
    const struct collection *collection;
    uint32_t listing; /* How many times the watch had relisted when it last showed this state. */
    bool is_listed;   /* It comes from a list of objects, and so does not mark a change. */
    bool is_gone;
};

struct pod_observation {
    struct observation base;
    const char *name;
    symbol namespace, node, pinned;
    symbol nominated; /* The nominatedNodeName: "" if there is none, and NULL if this observation does not say. */
    const struct pod_spec *spec;
    /* Set if the spec must wait for admission. Both are NULL if only part of the pod was seen. */
    const struct doc *reduced;
    const struct doc *patch; /* From pod_patch_reduce, or NULL. */
    uint64_t uid;
    int64_t created_us, bound_us, finished_us; /* From the pod's own timestamps, or 0. */
    uint16_t flags;
    uint8_t disruption;
    uint8_t parts; /* Those of the whole pod or the patch that count. */
    bool is_edit;  /* It differs from the pod's previous observation only in the spec. */
    struct where where;
};

struct node_observation {
    struct observation base;
    symbol name;
    const struct doc *doc; /* Only the fields that podsim reads. NULL if no object was seen. */
    bool is_patch, is_creation;
    bool is_request; /* `doc` is what was sent, and not what the API server made of it. */
    bool is_status;  /* It is a write to the status subresource. */
};

struct observations {
    struct pod_reader *pod_reader;
    VEC(struct pod_observation) pods;
    VEC(struct node_observation) nodes;
    struct map latest; /* From `object` to 1 + the index of its latest observation. */
    struct map docs;   /* The distinct patches and nodes, by their hash. */
    bool is_unordered; /* The observations may be added in any order, so none is dropped as a repeat. */
    bool lacks_pod_status, lacks_node_status; /* It is an audit log without the kubelets' writes to it. */
    struct arena arena;
};

/* Adds an observation of a pod. `object` is the whole pod, a patch or NULL, and the caller fills `observation` with
 * what it knows from elsewhere. If the pod's latest observation showed the same state, nothing is added and that one is
 * returned. The result is valid until the next call. */
struct pod_observation *observations_add_pod(struct observations *observations, struct pod_observation observation,
                                             const struct doc *object, bool is_whole);

/* Adds an observation of a node, by the same rules as observations_add_pod. */
struct node_observation *observations_add_node(struct observations *observations, struct node_observation observation,
                                               const struct doc *object);

static inline bool observations_is_latest(const struct observations *observations,
                                          const struct observation *observation, size_t index)
{
    return GPOINTER_TO_SIZE(map_get(&observations->latest, observation->object)) == index + 1;
}

/* Sorts the observations by `at.order`. Ties keep the order in which they were added. */
void observations_sort(struct observations *observations);
void observations_free(struct observations *observations);
