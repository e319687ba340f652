/* A recording as a list of changes to a view of the cluster, which can be played forwards and backwards. */
#pragma once

#include "cluster/cluster.h"
#include "model/recording.h"

enum step_kind { STEP_NODE, STEP_NOMINATE, STEP_BIND, STEP_TERMINATE, STEP_LEAVE };

struct step {
    struct moment at;
    enum step_kind kind;
    uint8_t finding; /* For the owner's use. */
    size_t subject;  /* The pod or the node, by its index in the recording. */
    /* What the subject's field is to become or, once the step is taken, what it was. */
    const void *value;
};

struct retraced_pod {
    struct pod pod;
    const void *fields[STEP_LEAVE + 1]; /* By step: a node's name, or anything but NULL. */
    struct node *shown_on, *shown_nominated;
};

struct retracing {
    const struct recording *recording;
    struct cluster *cluster;
    VEC(struct step) steps;
    size_t taken;
    VEC(struct retraced_pod) pods;
    VEC(struct retraced_node) nodes;
};

/* No step is taken yet. */
void retracing_init(struct retracing *retracing, const struct recording *recording, struct cluster *cluster);
void retracing_free(struct retracing *retracing);

/* Leaves the cluster as it is after the first `count` steps. */
void retracing_seek(struct retracing *retracing, size_t count);
/* Moves one step to another place. */
void retracing_move(struct retracing *retracing, size_t from, size_t to);
