/* Karpenter's state in one run, and the functions that its files share. */
#pragma once

#include "model/pod_doc.h"
#include "modules/budgets/budgets.h"
#include "modules/karpenter/settings.h"

struct command;
struct pod_rules;
struct topology_group;

/* A timer that is only ever brought forward. */
struct alarm {
    struct timer timer;
    int64_t due_us;
};

/* Types on which the same DaemonSets run, with what those take. */
struct daemon_overhead {
    struct footprint requests;
    VEC(struct host_port) ports;
    uint64_t types[TYPE_WORDS];
};

/* A NodePool as it is now. */
struct live_pool {
    symbol name;
    const struct node_pool *spec; /* NULL once it is deleted. */
    VEC(struct daemon_overhead) overheads;
    int64_t size;          /* All its nodes, booting or leaving. */
    int64_t staying_nodes; /* These two count against its limits. */
    struct footprint usage;
    /* While disruptions are chosen: its initialized nodes, and how many more of them its budgets let go. */
    int64_t ready_nodes, disrupted_nodes, allowed;
};

struct size {
    int64_t millicpu, bytes;
};

static inline struct size footprint_size(const struct footprint *footprint)
{
    return (struct size){footprint->of[RESOURCE_CPU], footprint->of[RESOURCE_MEMORY]};
}

/* A pod on a node. */
struct resident {
    struct pod_instance *instance;
    struct pod_rules *rules;
    struct footprint requests;
    uint64_t serial;
    double eviction_cost;
    bool is_terminating, is_daemon, is_annotated, has_strict_budget;
    bool must_move; /* It needs another node if its own goes. Upstream calls it reschedulable. */
};

/* Pods are placed in falling order of CPU and then of memory, and the oldest first. */
static inline int compare_for_placing(const struct footprint *left, uint64_t left_serial, const struct footprint *right,
                                      uint64_t right_serial)
{
    for (int i = RESOURCE_CPU; i <= RESOURCE_MEMORY; i++)
        if (left->of[i] != right->of[i])
            return COMPARE(right->of[i], left->of[i]);
    return COMPARE(left_serial, right_serial);
}

/* What Karpenter knows of a node, its own or not. */
struct tracked_node {
    struct karpenter *karpenter;
    struct machine *machine;
    enum { NODE_GONE, NODE_STAYING, NODE_MARKED /* It awaits its replacements. */, NODE_DRAINING } state;
    bool is_stale, is_initialized;

    /* As of the last refresh. */
    VEC(struct resident) residents; /* Those that must move come first, in the order in which Karpenter places them. */
    size_t movers;
    struct footprint moving;              /* What those request. */
    VEC(const bool *) exhausted;          /* For each resident: whether its PodDisruptionBudget allows no disruption. */
    bool has_strict_budget;               /* Some budget never allows an eviction, or two cover one pod. */
    bool is_prepared;                     /* The rules of all its movers were prepared when they came. */
    bool is_annotated;                    /* The node itself has do-not-disrupt. */
    struct footprint free, daemons;       /* The latter is what the DaemonSets that belong on it request. */
    double cost_of_all, cost_of_movers;   /* The sums of its pods' eviction costs. */
    int64_t protected_until_us;           /* Until then a pod on it is annotated do-not-disrupt. */
    const struct node_spec *counted_spec; /* With these, its pods were counted for topology. */
    taint_list counted_taints;
    const struct taint *seen_taints; /* The node's own list, and its cordon, which those were made from. */
    bool was_cordoned;
    size_t position; /* Among the hosts. */

    /* For one of Karpenter's own. */
    struct live_pool *pool;
    const struct offered_type *type; /* NULL if the catalog lacks it. */
    double price;                    /* 0 if it is unknown. */
    bool is_spot;
    struct footprint capacity;
    struct claim_terms terms;
    uint64_t template_hash;
    int64_t created_us, last_pod_event_us, nominated_until_us;
    int64_t drifted_us;      /* TIME_NEVER unless it has drifted. */
    struct command *command; /* The one that it leaves by, or is a replacement in. */
    int64_t drain_began_us, emptied_us;
    bool has_pod_event, is_drain_refused, is_ranked;
    struct size too_much; /* No cheaper machine holds this, as of `too_much_version` of the pools. */
    uint64_t too_much_version;
    struct timer expiry;
    struct alarm drain_step;

    /* During one simulation. */
    bool is_candidate;
    uint32_t last_planned; /* The number of the last pod that is planned on it, from 1. */
};

typedef VEC(struct tracked_node *) tracked_nodes;

static inline double nodes_price(struct tracked_node *const *nodes, size_t count)
{
    double price = 0;
    for (size_t i = 0; i < count; i++)
        price += nodes[i]->price;
    return price;
}

enum { HOST_BLOCK = 16 };

/* The nodes that can take pods, in the order in which they are tried: the initialized ones first, and each by name. */
struct hosts {
    tracked_nodes nodes;
    VEC(int64_t) millicpu, bytes;           /* What each has free; -1 if it can take no pod. */
    VEC(int64_t) most_millicpu, most_bytes; /* The same for the best node of each block. */
    struct size smallest;                   /* No pod that has needed a place, or might, requests less of either. */
    bool is_stale;
};

struct ranked_node {
    double rank;
    uint64_t random_bits;
    struct tracked_node *node;
};

typedef VEC(struct ranked_node) ranked_nodes;

struct waiting_pod {
    struct pod_instance *instance;
    uint64_t submission; /* If the instance's differs, the instance has been reused. */
    bool has_triggered;
};

enum method { METHOD_EMPTINESS, METHOD_DRIFT, METHOD_MULTI_NODE, METHOD_SINGLE_NODE, METHODS };

struct karpenter {
    struct world *world;
    const struct karpenter_settings *settings;
    struct budgets *budgets;
    uint64_t budgets_seen;         /* Their version at the last change to a pod. */
    VEC(struct live_pool *) pools; /* In the order in which they are tried. */
    bool daemons_are_stale;
    uint64_t pools_version;    /* Rises whenever the pools' overheads are worked out again. */
    uint64_t budget_list_seen; /* The version of the cluster's list of budgets that the nodes refer to. */
    VEC(const struct controller_spec *) daemon_sets;

    tracked_nodes by_id, by_name, stale, leaving;
    struct hosts hosts;
    VEC(struct pod_rules *) rules_by_spec, all_rules;
    VEC(struct topology_group *) groups;
    struct map groups_by_identity;
    struct plan *plan;
    uint64_t launches;

    /* Provisioning. */
    VEC(struct waiting_pod) waiting; /* Some of these may be bound or gone by now. */
    struct alarm look;
    struct timer batch;
    int64_t batch_opened_us;
    int64_t retry_us; /* When the pods that still wait next open a batch, or TIME_NEVER. */
    bool has_warned_of_pod;

    /* Disruption. */
    struct alarm loop;
    int64_t last_pass_us;
    ranked_nodes by_rank; /* The initialized nodes of its pools, in the order of the last pass. */
    struct command *proposed;
    bool is_validating; /* The loop waits until it can check the proposed command again. */
    uint64_t changes;   /* Counts the changes that end a method's rest. */
    int64_t last_change_us, rest_began_us;
    uint64_t rests_at[METHODS]; /* The count of changes when the method last found nothing. */
    struct loop_guard futile;   /* Counts the commands since the nodes' price was last at a new low. */
    double lowest_price;
};

static inline void alarm_set(struct world *world, struct alarm *alarm, int64_t time_us, timer_handler *fire)
{
    if (timer_is_set(&alarm->timer) && alarm->due_us <= time_us)
        return;
    alarm->due_us = time_us;
    world_set_timer(world, &alarm->timer, time_us, EVENT_TIMER, fire);
}

static inline bool karpenter_is_at_least(const struct karpenter *karpenter, enum karpenter_version version)
{
    return karpenter->settings->version >= (int)version;
}

/* Returns when its pool's consolidateAfter has passed. */
static inline int64_t node_consolidatable_us(const struct tracked_node *node)
{
    return node->pool->spec->consolidate_after_us == TIME_NEVER
               ? TIME_NEVER
               : node->last_pod_event_us + node->pool->spec->consolidate_after_us;
}

/* nodes.c */
struct tracked_node *node_of(const struct karpenter *karpenter, const struct node *node);
void nodes_note_machine(struct karpenter *karpenter, const struct machine *machine);
void node_mark_stale(struct tracked_node *node);
/* Call this when the pod comes, goes or changes. The next refresh takes it in again if it is on the node. */
void node_forget_pod(struct tracked_node *node, const struct pod_instance *instance);
void node_set_state(struct tracked_node *node, unsigned state);
/* Brings the nodes, the hosts and the pools' overheads up to date. Call it before anything reads those. */
void nodes_refresh(struct karpenter *karpenter);
void nodes_free(struct karpenter *karpenter);

/* hosts.c */
void hosts_list(struct karpenter *karpenter);
/* Call this for each pod before a plan may place it, and then nodes_refresh. */
void hosts_note_size(struct karpenter *karpenter, struct size size);
/* Copies what the node has free to the hosts. */
void hosts_update(struct hosts *hosts, const struct tracked_node *node);
void hosts_free(struct hosts *hosts);

/* live_pools.c */
struct live_pool *pools_find(const struct karpenter *karpenter, symbol name);
/* Adds, replaces or, with a `spec` of NULL, deletes a pool. */
void pools_set(struct karpenter *karpenter, symbol name, const struct node_pool *spec);
/* Makes the node one of the pool's. */
void pool_take_node(struct live_pool *pool, struct tracked_node *node, const struct adopted_node *terms);
struct footprint footprint_of_daemons(const struct scenario *scenario, const struct controller_spec *daemons);
void pools_refresh_daemons(struct karpenter *karpenter);
void pool_count_usage(const struct tracked_node *node, int sign);
bool pool_is_over_limits(const struct live_pool *pool);
void pools_free(struct karpenter *karpenter);

static inline bool pool_launches_nodes(const struct live_pool *pool)
{
    return pool->spec && pool->spec->launches_nodes && !pool->spec->problem;
}

/* provisioner.c */
void provisioner_note_pod(struct karpenter *karpenter, const struct pod_instance *instance);
/* Something has changed that may let a waiting pod get a node. */
void provisioner_note_change(struct karpenter *karpenter);
/* A node has begun to leave, and its pods may need new ones. */
void provisioner_trigger(struct karpenter *karpenter);
/* Launches the cheapest machine among the options. `cause` names the pod or the node that it is for. */
struct tracked_node *launch_node(struct karpenter *karpenter, struct live_pool *pool, const struct options *options,
                                 const char *cause);
struct offering offering_to_launch(const struct node_pool *pool, const struct options *options);

/* disruption.c */
/* `ends_rest` is set for the changes after which the real program tries again at once. */
void disruption_note_change(struct karpenter *karpenter, bool ends_rest);
/* A replacement has joined, or one of a command's nodes is gone. */
void command_note_node(struct tracked_node *node);
void disruption_free(struct karpenter *karpenter);

/* termination.c */
extern const struct logged_event_type karpenter_eviction, karpenter_expiry, karpenter_disruptions[DISRUPTION_REASONS];
void node_set_disrupted(struct tracked_node *node, bool is_disrupted);
void termination_begin(struct tracked_node *node);
void termination_plan_expiry(struct tracked_node *node);
/* A pod has gone from the node or, if that is NULL, a budget may have changed. */
void termination_note_change(struct karpenter *karpenter, struct tracked_node *node);
void termination_warn_of_unfinished(struct karpenter *karpenter);
/* Appends what a draining node waits for. */
void termination_explain(const struct tracked_node *node, GString *why);

/* explain.c */
bool karpenter_could_provision(void *state, const struct pod *pod);
void karpenter_explain_node(void *state, const struct machine *machine, GString *why);
void karpenter_explain_pod(void *state, const struct pod *pod, GString *why);
