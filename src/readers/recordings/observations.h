/* What watches and audit logs have in common: they show pods and nodes, whole or in part, again and again. */
#pragma once

#include "model/recording.h"
#include "readers/dumps/pod_intake.h"

/* What a sighting shows of a pod, as bits. */
enum {
    SIGN_CREATION = 1,
    SIGN_DELETING = 2,
    SIGN_FINISHED = 4,
    SIGN_SUCCEEDED = 8,
    SIGN_GONE = 16,
    SIGN_GATED = 32,
    SIGN_FINITE = 64,
    SIGN_UNNAMED = 128, /* `name` is the prefix from which the API server was to make one. */
};

/* What every sighting has. */
struct observation {
    struct moment at;
    uint64_t object;  /* Equal for sightings that are surely of one object. */
    uint64_t state;   /* Equal for two of them that tell the same. */
    uint32_t listing; /* How often a watch had listed the objects before the last one that told this. */
    bool is_listed;   /* It comes from a listing, and so tells of no change. */
    bool is_gone;
};

struct pod_observation {
    struct observation base;
    const char *name;
    symbol namespace, node, pinned;
    symbol nominated; /* NULL if it does not say; empty if there is none. */
    const struct pod_spec *spec;
    const struct doc *reduced; /* In place of the spec. Neither is there if only a part was seen. */
    uint64_t uid;
    int64_t created_us, bound_us, finished_us; /* By the pod's own account, or 0. */
    uint8_t signs, disruption;
    struct where where;
};

struct node_observation {
    struct observation base;
    symbol name;
    const struct doc *doc; /* Reduced. */
    bool is_patch, is_creation;
};

struct observations {
    struct pod_intake *intake;
    VEC(struct pod_observation) pods;
    VEC(struct node_observation) nodes;
    struct map latest; /* From an object to 1 + the index of its latest sighting. */
    struct arena arena;
};

/* The caller fills in what it knows beyond the object, which may be whole, a patch or NULL. These return the sighting
 * that holds the news, which is an earlier one if that told the same. It lasts until the next call. */
struct pod_observation *observations_add_pod(struct observations *observations, struct pod_observation observation,
                                             const struct doc *object, bool is_whole);
struct node_observation *observations_add_node(struct observations *observations, struct node_observation observation,
                                               const struct doc *object);

static inline bool observations_is_latest(const struct observations *observations,
                                          const struct observation *observation, size_t index)
{
    return GPOINTER_TO_SIZE(map_get(&observations->latest, observation->object)) == index + 1;
}

/* By order, and else as they came. */
void observations_sort(struct observations *observations);
void observations_free(struct observations *observations);
