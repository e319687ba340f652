/* One attempt to place one pod, and the functions that plugins may call during it. It plays the parts of upstream's
 * CycleState and framework.Handle, except that a plugin keeps its data for the cycle in its own `state`. */
#pragma once

#include "sched/plugin.h"

struct cycle {
    struct cluster *cluster;
    const struct pod *pod;
    const struct node *nominated; /* The node that an earlier cycle nominated the pod to, or NULL. */
    uint64_t number;              /* Differs from cycle to cycle. */
    uint64_t tie_key;             /* Hashed with a node's name, it breaks ties between equal scores. */
    enum kernel kernel;
    bool takes_shortcuts; /* The fast engine's shortcuts are on for this cycle. */
    /* The PostFilter part of the message. NULL unless the cycle is being explained. */
    GString *post_filter_text;
    struct waiting_pods *permits; /* NULL if the caller only asks whether the pod would fit. */

    /* pre_filter may set this to a summary of its rejection. The text must last as long as the run. */
    const char *wait_reason;
    /* `extender_filter` may set this to have the nodes scored as if they had no pods and no images. */
    bool sees_empty_nodes;

    /* post_filter plugins set these three. */
    bool clears_nomination;
    bool may_preempt;              /* Resources that lower-priority pods hold count as available to this pod. */
    bool blocked_beyond_resources; /* A what-if failed for a reason other than a lack of resources. */

    /* During post_filter, the errors that filters have met in what-ifs. Their text is kept only when explaining. */
    bool is_in_post_filter;
    size_t what_if_errors;

    struct pipeline *pipeline;
};

/* For pre_filter: records the message of a rejection, and returns `code`. */
enum status_code cycle_reject(struct cycle *cycle, enum status_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For pre_filter: reserves counters in each what-if for `add_remove_pod` to use. Returns the index of the first. */
size_t cycle_reserve_deltas(struct cycle *cycle, size_t count);

/* For pre_filter, before it rejects: the attempt does not count as a failure, and preempts nothing. See
 * queue_defer. */
void cycle_defer(struct cycle *cycle, int64_t until_us);

/* For `extender_filter` or a score hook: ends the attempt with an error. */
void cycle_fail(const struct cycle *cycle, const char *text);

/* For a filter, before it rejects: ends the attempt with an error, or in preemption's what-if only drops the node. The
 * wait reason must last as long as the run. */
void cycle_fail_filter(const struct cycle *cycle, const char *plugin, const char *text, const char *wait_reason);

/* Replaces the PostFilter part of the message with the errors of the what-ifs. */
void cycle_note_what_if_errors(struct cycle *cycle);

/* For `extender_filter`: rejects a node that was feasible. The reason may be NULL. */
void cycle_drop(struct cycle *cycle, const struct node *node, enum status_code code, const char *reason);

/* For pre_filter: restricts the pod to the nodes that the plugin names in such calls, as PreFilterResult.NodeNames
 * does. */
void cycle_allow_only(struct cycle *cycle, symbol node_name);

/* The positions of the feasible nodes, in rising order. They are known once the filters have run. */
position_list cycle_feasible(const struct cycle *cycle);
size_t cycle_feasible_count(const struct cycle *cycle);

/* For post_filter: the nodes on which preemption may help, as bits by position. Their status is
 * STATUS_UNSCHEDULABLE. */
const uint64_t *cycle_resolvable_nodes(struct cycle *cycle);
bool cycle_is_resolvable(struct cycle *cycle, const struct node *node);

/* For post_filter: proposes to delete the victims and to nominate the pod to the node. */
void cycle_nominate(struct cycle *cycle, const struct node *node, const pod_array *victims);

/* For post_filter: proposes to free the devices of a claim that no pod uses. */
void cycle_deallocate(struct cycle *cycle, struct shared_claim *claim);

bool cycle_has_extenders(const struct cycle *cycle);

/* For post_filter: lets the extenders change the candidates. Returns false on an error. */
bool cycle_call_preempt_extenders(struct cycle *cycle, preemption_candidates *candidates);

/* For post_filter: starts a *what-if*, a copy of one node on which pods can be removed and added. It ends the last
 * one. */
void cycle_begin_what_if(struct cycle *cycle, const struct node *node);

/* Adds a pod to the what-if (`sign` 1) or removes one (-1). */
void cycle_change_what_if(struct cycle *cycle, const struct placed_pod *placed, int sign);

struct filter_result {
    struct status status;
    size_t slot; /* The plugin that rejected the node. */
};

/* Filters the what-if's node as it now stands, nominated pods included. */
struct filter_result cycle_filter_what_if(struct cycle *cycle);

/* Whether the rejection came from the DEPENDS_ON_RESOURCES plugin. */
bool cycle_lacked_resources(const struct cycle *cycle, struct filter_result filter_result);

/* One part of the message "0/N nodes are available: ...", which upstream's FitError writes. */
struct reason_count {
    const char *text;
    size_t nodes;
};
typedef VEC(struct reason_count) reason_counts;

/* Adds `nodes` to the count for this reason. */
void reasons_count(reason_counts *counts, const char *text, size_t nodes);

/* Counts one node for each of the reasons in the result. */
void cycle_count_reasons(const struct cycle *cycle, reason_counts *counts, struct filter_result filter_result);

/* Appends "0/N nodes are available: ..." to `out`, and frees the counts. */
void cycle_describe_reasons(const struct cycle *cycle, reason_counts *counts, GString *out);

/* Adds a text to the PostFilter part of the message. Does nothing unless the cycle is being explained. */
void cycle_note(struct cycle *cycle, const char *text);
