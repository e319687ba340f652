/* A scheduler plugin of your own, for `podsim --plugin FILE.so`. The library defines `podsim_plugin`, and needs nothing
 * but this header. See docs/extending.md.
 *
 * Later versions only add members at the ends of these structs, so a library that is built now keeps working. */
#ifndef PODSIM_PLUGIN_H
#define PODSIM_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PODSIM_PLUGIN_VERSION 1
#define PODSIM_MAX_SCORE 100

struct podsim_resources {
    int64_t millicpu, memory_bytes;
    int64_t gpu_milli; /* 1000 is a whole card. */
    int64_t pods;
};

/* The pods, nodes and strings that podsim passes to a hook are valid until that hook returns. */
struct podsim_pod {
    const char *name, *namespace_name;
    int32_t priority;
    struct podsim_resources requests;
    const void *opaque;
};

struct podsim_node {
    const char *name, *zone; /* The zone may be "". */
    uint32_t id;             /* A small number that identifies the node for the whole run. */
    struct podsim_resources allocatable;
    struct podsim_resources requested; /* In `filter`, with nominated pods added and possible victims taken away. */
    size_t card_count;                 /* The number of GPU cards in the next array, which is at most 64. */
    const uint16_t *card_milli_taken;  /* How many thousandths of each card are requested. */
    /* The node's real usage. Both are -1 without PODSIM_READS_USAGE, and until the node has been measured. */
    double measured_millicpu, measured_bytes;
    const void *opaque;
};

/* One instance of the plugin. A run may have several, and runs go on in parallel, so keep no state outside `state`. */
struct podsim_host {
    void *state;  /* For the plugin's own use. It starts as NULL. */
    double now_s; /* The simulated time. */

    /* These return NULL if there is no such argument or label. An argument that is a list or a map comes as JSON. */
    const char *(*argument)(struct podsim_host *host, const char *name);
    const char *(*pod_label)(struct podsim_host *host, const struct podsim_pod *pod, const char *key);
    const char *(*node_label)(struct podsim_host *host, const struct podsim_node *node, const char *key);

    /* These look up any resource by name. CPU and nvidia.com/gpu are in thousandths, and the others in whole units. */
    int64_t (*pod_request)(struct podsim_host *host, const struct podsim_pod *pod, const char *resource);
    int64_t (*node_allocatable)(struct podsim_host *host, const struct podsim_node *node, const char *resource);
    int64_t (*node_requested)(struct podsim_host *host, const struct podsim_node *node, const char *resource);

    /* Returns the pods that are really on the node, by an index from 0, and NULL after the last. Unlike `requested`,
     * this ignores nominated pods and possible victims. The next call overwrites the result. */
    const struct podsim_pod *(*pod_on_node)(struct podsim_host *host, const struct podsim_node *node, size_t index);

    /* A random number from 0 up to 1. It is a hash of the seed, the pod and the node, so runs can be repeated. */
    double (*chance)(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node);
};

enum podsim_plugin_flag {
    /* Scores may be any numbers. They are stretched over 0 to PODSIM_MAX_SCORE for each pod. */
    PODSIM_NORMALIZE = 1,
    PODSIM_READS_USAGE = 2,
    /* Promises that `filter` does not read the time, usage, `chance` or the pod's name. podsim may then skip an attempt
     * that would repeat a failure. */
    PODSIM_FILTER_IS_PURE = 4,
};

/* Any hook may be NULL. */
struct podsim_plugin {
    uint32_t version; /* PODSIM_PLUGIN_VERSION */
    uint32_t flags;
    const char *name, *summary;
    const char *const *arguments; /* The names of the arguments, ending with NULL. */

    /* Returns NULL, or a message that says what is wrong with the arguments. `stop` is called only if `start`
     * succeeded. */
    const char *(*start)(struct podsim_host *host);
    void (*stop)(struct podsim_host *host);

    /* Returns NULL if the pod may go on the node, and else the reason. */
    const char *(*filter)(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node);
    /* From 0 to PODSIM_MAX_SCORE; higher is better. */
    int64_t (*score)(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node);

    /* For the queueSort point: the lower number goes first. A tie goes to the earlier arrival or last failure. */
    int64_t (*queue_order)(struct podsim_host *host, const struct podsim_pod *pod);

    /* Is called when a pod is placed on the node (`sign` 1) or leaves it (-1). */
    void (*count_pod)(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node, int sign);
};

extern __attribute__((visibility("default"))) const struct podsim_plugin podsim_plugin;

#ifdef __cplusplus
}
#endif

#endif
