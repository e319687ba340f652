/* Plays a recording back, as a list of changes to a view of the cluster. The list can be played forwards and
 * backwards, and reordered. */
#pragma once

#include "cluster/cluster.h"
#include "model/recording.h"

enum step_kind { STEP_NODE, STEP_NOMINATE, STEP_UPDATE, STEP_BIND, STEP_TERMINATE, STEP_LEAVE };

struct step {
    struct moment at;
    enum step_kind kind;
    uint8_t finding; /* For the caller's use. */
    size_t subject;  /* The pod or the node, by its index in the recording. */
    /* The new value of the subject's field. Once the step has been taken, this holds the old value. */
    const void *value;
};

struct playback_pod {
    struct pod pod; /* With the spec and the requests that it has at present. */
    /* By kind of step; NULL until it happens. A binding or a nomination holds the node's name, and an update holds its
     * struct recorded_update. */
    const void *fields[STEP_LEAVE + 1];
    struct node *shown_on, *shown_nominated; /* Where the cluster has the pod at present. */
};

struct playback {
    const struct recording *recording;
    struct cluster *cluster;
    VEC(struct step) steps;
    size_t taken; /* How many of the steps the cluster shows. */
    VEC(struct playback_pod) pods;
    VEC(struct playback_node) nodes;
};

/* Makes the steps, and takes none of them yet. */
void playback_init(struct playback *playback, const struct recording *recording, struct cluster *cluster);
void playback_free(struct playback *playback);

/* Leaves the cluster as it is after the first `count` steps. */
void playback_seek(struct playback *playback, size_t count);
/* Moves the step at index `from` to index `to`. */
void playback_move(struct playback *playback, size_t from, size_t to);
