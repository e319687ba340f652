/* The interface of a scheduler plugin. Mirrors the extension points and status codes of
 * pkg/scheduler/framework/interface.go.
 *
 * A plugin exports one const table, and leaves the hooks that it does not need NULL. It only reads the cluster, which
 * the scheduler changes. Every hook gets the plugin's own state, of which there is one for each profile in each run. */
#pragma once

#include "cluster/cluster.h"

enum extension_point {
    POINT_PRE_ENQUEUE,
    POINT_QUEUE_SORT,
    POINT_PRE_FILTER,
    POINT_FILTER,
    POINT_POST_FILTER,
    POINT_PRE_SCORE,
    POINT_SCORE,
    POINT_RESERVE,
    POINT_PERMIT,
    POINT_PRE_BIND,
    POINT_BIND,
    POINT_POST_BIND,
    POINT_COUNT,
};

/* The points' names in a configuration. The list ends with NULL. */
extern const char *const extension_point_names[POINT_COUNT + 1];

#define AT(point) (1U << POINT_##point)

enum { SCORE_MAX = 100 };

enum status_code {
    STATUS_SUCCESS,
    STATUS_SKIP,          /* From pre_filter: the filter has nothing to say about this pod. */
    STATUS_UNSCHEDULABLE, /* Rejected, but preemption may help. */
    STATUS_UNRESOLVABLE,  /* Rejected, and evicting pods cannot help: UnschedulableAndUnresolvable. */
};

struct status {
    enum status_code code;
    uint64_t reasons; /* Bits that index the plugin's reasons. */
};

#define FITS ((struct status){STATUS_SUCCESS, 0})
#define REJECT(code, reason) ((struct status){STATUS_##code, bit(reason)})

/* What pre_score returns. */
enum score_plan {
    SCORE_EACH_NODE,
    SCORE_UNIFORM, /* Every node will score the same, so the fast engine need not ask. */
    SCORE_SKIP,    /* Leave the plugin out of the sum. */
};

/* What a plugin's filter results, and its order of the queue, depend on. The fast engine takes only the shortcuts that
 * these declarations allow. A plugin that declares anything but DEPENDS_ON_ANYTHING must treat pods with the same
 * pod_class alike. */
enum dependence {
    DEPENDS_ON_ANYTHING,
    DEPENDS_ON_NODE,      /* The node itself, and the pod's nodeName, tolerations and node affinity. Unresolvable. */
    DEPENDS_ON_RESOURCES, /* The pod's requests and what is free. More pods on a node never help. */
    DEPENDS_ON_PODS,      /* Any of the cluster's state, but whether pre_filter skips depends on the spec alone. */
    DEPENDS_ON_CLUSTER,   /* Any of the cluster's state. */
};

enum cluster_event_kind {
    EVENT_POD_GONE = 1, /* A placed pod has left its node, or a nomination has ended. */
    EVENT_POD_PLACED = 2,
    EVENT_NODE_ADDED = 4,
    EVENT_NODE_REMOVED = 8,
    EVENT_NODE_UNCORDONED = 16,
    EVENT_NODE_TAINTS_CHANGED = 32,
    EVENT_VOLUME_BOUND = 64,
    EVENT_NODE_CORDONED = 128,
    /* An update to a pod is one or more of the rest. It is offered to every unschedulable pod if the updated pod is on
     * a node, and otherwise only to that pod itself. */
    EVENT_POD_RELABELLED = 256,
    EVENT_POD_SCALED_DOWN = 512,
    EVENT_POD_TOLERATION_ADDED = 1024,
    /* Upstream has no such event, because the API server allows this change only while a pod has scheduling gates. */
    EVENT_POD_NODE_SELECTOR_CHANGED = 2048,
    EVENT_POD_OTHERWISE_UPDATED = 4096,
    /* A scheduling cycle has freed a resource claim that no pod used. A pod's own claims go with EVENT_POD_GONE. */
    EVENT_CLAIM_DEALLOCATED = 8192,
    EVENTS_ALL = 8191, /* A plugin has to ask for EVENT_CLAIM_DEALLOCATED, which has neither a node nor a pod. */
};

/* A change that may wake unschedulable pods: upstream's ClusterEvent. */
struct cluster_event {
    enum cluster_event_kind kind;
    const struct node *node; /* NULL for an update to a pod that has no node. */
    const struct pod *pod;
    const struct pod *old_pod; /* For an update: a copy of the pod as it was before. */
    taint_list old_taints;
    bool was_just_assumed; /* The pod that is gone had only been assumed, at this same instant. */
};

/* A pod's place in the queue. The lower key goes first, and the earlier submission breaks a tie. */
struct queue_key {
    int64_t major, minor;
};

/* A pod that a what-if has added (`sign` 1) or removed (-1). */
struct change {
    const struct pod *pod;
    int sign;
};

/* A node as a filter must see it: as it is, or with pods added and removed in a what-if. */
struct node_view {
    const struct node *node;
    const struct requested *requested;
    const int32_t *deltas;       /* The counters of the `add_remove_pod` hooks; NULL outside a what-if. */
    LIST(struct change) changes; /* Only pods that have volumes are listed. */
};

static inline int32_t view_delta(const struct node_view *view, size_t slot)
{
    return view->deltas ? view->deltas[slot] : 0;
}

/* Nodes, by their positions in the cluster's order. */
typedef LIST(uint32_t) position_list;

enum post_filter_result {
    POST_FILTER_NO_HELP,
    POST_FILTER_NOMINATED, /* The plugin has called cycle_nominate. */
    POST_FILTER_ERROR,     /* Later plugins do not run. */
};

enum permit { PERMIT_ALLOW, PERMIT_WAIT, PERMIT_REJECT };

/* What a plugin needs the run to provide, as bits. */
enum plugin_need {
    NEEDS_RANKED_TIES = 1, /* The plugin's own scheduler breaks ties by a fixed order of the nodes. */
    NEEDS_TYPICAL_PODS = 2,
    NEEDS_TELEMETRY = 4,
    NEEDS_ELASTIC_QUOTAS = 8,
    NEEDS_BATCH_CYCLE = 16, /* The plugin sorts the queue, and its `configure` returns a batch_policy. */
};

typedef VEC(const struct pod *) pod_array;

struct preemption_candidate {
    const struct node *node;
    pod_array victims;  /* A node without victims is no longer a candidate. */
    int64_t violations; /* Of PodDisruptionBudgets. */
};
typedef VEC(struct preemption_candidate) preemption_candidates;

struct cycle;

struct plugin {
    const char *name;
    const char *summary;
    const char *const *arguments; /* NULL-terminated keys. */
    unsigned points;              /* Where a configuration may enable it. */
    enum dependence dependence;
    unsigned needs;

    /* kube-scheduler's error when a profile enables Filter without PreFilter, or Score without PreScore. If the text is
     * NULL, the disabled hook is called anyway, but it can only skip and cannot reject. */
    const char *error_without_pre_filter, *error_without_pre_score;

    /* Reads the plugin's arguments for one profile. `arguments` is NULL if there are none. The result lives in the
     * catalog's arena, and is passed to `start`. Plugins from --plugin share one function, so theirs gets the plugin
     * too. */
    const void *(*configure)(struct read_context *in, const struct doc *arguments);
    const void *(*configure_loaded)(const struct plugin *plugin, struct read_context *in, const struct doc *arguments);

    /* The state starts as zeroes. */
    size_t state_size;
    void (*start)(void *state, const void *configured, struct cluster *cluster);
    void (*stop)(void *state);

    /* Whether the pod may enter the queue. */
    bool (*pre_enqueue)(void *state, const struct pod *pod);
    /* Optional: why it may not, in a text that lasts as long as the run. */
    const char *(*why_held)(void *state, const struct pod *pod);

    /* If the plugin declares a dependence, this hook may read only the pod's priority and the timestamp. */
    struct queue_key (*queue_sort)(void *state, const struct pod *pod, int64_t timestamp_us);
    bool overrides_backoff; /* Woken pods go by `queue_sort` alone, not first by the end of their backoff. */

    /* To reject, return cycle_reject(...). */
    enum status_code (*pre_filter)(void *state, struct cycle *cycle);

    /* Upstream's AddPod and RemovePod. A what-if adds a pod to the node (`sign` 1) or removes one (-1). Record the
     * effect in the `deltas` that pre_filter reserved with cycle_reserve_deltas. */
    void (*add_remove_pod)(void *state, const struct cycle *cycle, const struct node *node, const struct pod *other,
                           int sign, int32_t *deltas);

    struct status (*filter)(void *state, const struct cycle *cycle, const struct node_view *view);
    const char *const *reasons;
    const char *(*reason)(void *state, size_t index); /* For a plugin whose reasons are not a fixed list. */

    /* For an explanation: a text that says more about this node than the reason does, or NULL. */
    const char *(*detailed_reason)(const struct cycle *cycle, const struct node *node, struct arena *arena);

    /* Required with DEPENDS_ON_RESOURCES: the filter rejects the pod on any node that has less than this free. */
    struct resources (*min_free_resources)(void *state, const struct pod *pod);

    enum post_filter_result (*post_filter)(void *state, struct cycle *cycle);

    enum score_plan (*pre_score)(void *state, struct cycle *cycle);
    int64_t (*score)(void *state, const struct cycle *cycle, const struct node *node);

    bool scores_devices_as_resources; /* `score` sees devices in place of the extended resources that they serve. */

    /* Brings the scores of cycle_feasible's nodes into 0..SCORE_MAX. */
    void (*normalize)(void *state, const struct cycle *cycle, int64_t *scores, size_t count);

    /* At the Reserve point, for a pod that shares a GPU: returns the card as a mask, or 0 for the fullest card that
     * fits. */
    uint64_t (*pick_card)(void *state, const struct pod *pod, const struct node *node);

    /* From here on the pod counts as placed. If any step fails, every plugin's `unreserve` runs. */
    bool (*reserve)(void *state, struct cycle *cycle, const struct node *node);
    void (*unreserve)(void *state, const struct pod *pod, const struct node *node);
    enum permit (*permit)(void *state, struct cycle *cycle, const struct node *node, int64_t *timeout_us);
    bool (*pre_bind)(void *state, const struct pod *pod, const struct node *node);
    bool (*bind)(void *state, const struct pod *pod, const struct node *node); /* False means Skip. */
    void (*post_bind)(void *state, const struct pod *pod, const struct node *node);

    /* Only the plugin that calls the extenders has these. They see all the nodes at once: after the filters, after the
     * scores, and before preemption chooses a node. extender_preempt returns false on an error. That plugin's
     * `pre_bind` runs after those of all other plugins. */
    void (*extender_filter)(void *state, struct cycle *cycle);
    void (*extender_prioritize)(void *state, struct cycle *cycle, int64_t *scores);
    bool (*extender_preempt)(void *state, struct cycle *cycle, preemption_candidates *candidates);

    /* Upstream's EventsToRegister and QueueingHint: the kinds of event that may wake a pod which this plugin rejected,
     * and whether a given event does. Without a hint, every such event does. With no events, all kinds of event do. */
    unsigned events_to_register;
    bool (*queueing_hint)(void *state, const struct pod *pod, const struct cluster_event *event);
    /* These two are for the versions of Kubernetes that ask no hints; see sched/waking.c. */
    bool keeps_hint;            /* The hint is podsim's own and not upstream's, so it is asked all the same. */
    bool watches_own_namespace; /* A pod that is placed in the rejected pod's namespace may wake it. */

    /* Optional shortcuts for the fast engine, which sched/fast/hooks.h describes. */
    const struct fast_hooks *fast;
};

/* Upstream's DefaultNormalizeScore: scales the scores so that the highest becomes SCORE_MAX. */
void normalize_by_highest(void *state, const struct cycle *cycle, int64_t *scores, size_t count);

/* Scales the scores so that the highest becomes 0, and 0 becomes SCORE_MAX. */
void normalize_reversed(void *state, const struct cycle *cycle, int64_t *scores, size_t count);

/* Stretches the scores over the whole range, and gives SCORE_MAX to the highest alone, however small its lead. */
void normalize_keeping_winner(void *state, const struct cycle *cycle, int64_t *scores, size_t count);

struct score_range {
    int64_t lowest, highest;
};

ALWAYS_INLINE struct score_range score_range_of(const int64_t *scores, size_t count)
{
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, scores[i]);
        highest = MAX(highest, scores[i]);
    }
    return (struct score_range){lowest, highest};
}

/* A `start` hook for a plugin whose state is one pointer, to what `configure` made. */
void start_with_configured(void *state, const void *configured, struct cluster *cluster);
