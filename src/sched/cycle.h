/* One attempt to place one pod, and what plugins may ask of it. */
#pragma once

#include "sched/plugin.h"

struct cycle {
    struct cluster *cluster;
    const struct pod *pod;
    const struct node *nominated; /* The pod's nomination from an earlier cycle. */
    uint64_t number;              /* Differs from cycle to cycle. */
    uint64_t tie_key;             /* Mixed with a node's name, it settles equal scores. */
    enum kernel kernel;
    bool takes_shortcuts;
    GString *post_filter_text; /* Non-NULL if someone wants the failure explained. */
    struct waiting_pods *permits;

    const char
        *wait_reason;      /* For pre_filter to set, as a summary of its rejection. It must last as long as the run. */
    bool sees_empty_nodes; /* For `extender_filter` to set: the scores are to take no account of the nodes' pods and
                              images. */

    /* For post_filter plugins to set. */
    bool clears_nomination;
    bool may_preempt;         /* With more room under lower-priority pods, the outcome could differ. */
    bool blocked_beyond_room; /* A what-if failed for another reason than a lack of room. */

    struct pipeline *pipeline;
};

/* From pre_filter. */
enum status_code cycle_reject(struct cycle *cycle, enum status_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
size_t cycle_reserve_deltas(struct cycle *cycle, size_t count);

/* From pre_filter, before it rejects: no failure is counted and nothing is preempted. See queue_put_off. */
void cycle_put_off(struct cycle *cycle, int64_t until_us);

/* From `extender_filter` or a score hook: the attempt ends in an error. */
void cycle_fail(const struct cycle *cycle, const char *text);

/* From `extender_filter`. The reason may be NULL. */
void cycle_drop(struct cycle *cycle, const struct node *node, enum status_code code, const char *reason);

/* From pre_filter: only the nodes that are named in this call or another by the same plugin can fit. */
void cycle_allow_only(struct cycle *cycle, symbol node_name);

/* From pre_score on. */
position_list cycle_feasible(const struct cycle *cycle);
size_t cycle_feasible_count(const struct cycle *cycle);

/* From post_filter: the nodes that were rejected with STATUS_UNSCHEDULABLE, as bits by position. */
const uint64_t *cycle_resolvable_nodes(struct cycle *cycle);
bool cycle_is_resolvable(struct cycle *cycle, const struct node *node);
void cycle_nominate(struct cycle *cycle, const struct node *node, const pod_array *victims);
bool cycle_has_extenders(const struct cycle *cycle);
bool cycle_call_preempt_extenders(struct cycle *cycle, preemption_candidates *candidates);

/* From post_filter: a what-if on one node at a time. */
void cycle_begin_what_if(struct cycle *cycle, const struct node *node);
void cycle_change(struct cycle *cycle, const struct placed_pod *placed, int sign);

struct filter_result {
    struct status status;
    size_t slot; /* The plugin that rejected the node. */
};

/* Filters the what-if's node as it now stands, nominated pods included. */
struct filter_result cycle_judge_what_if(struct cycle *cycle);

/* Whether the rejection came from the DEPENDS_ON_RESOURCES plugin. */
bool cycle_lacked_resources(const struct cycle *cycle, struct filter_result filter_result);

/* The parts of "0/N nodes are available: ...". */
struct reason_count {
    const char *text;
    size_t nodes;
};
typedef VEC(struct reason_count) reason_counts;

void reasons_count(reason_counts *counts, const char *text, size_t nodes);
void cycle_count_reasons(const struct cycle *cycle, reason_counts *counts, struct filter_result filter_result);

/* Appends the sentence, and frees the counts. */
void cycle_describe_reasons(const struct cycle *cycle, reason_counts *counts, GString *out);

/* Adds one reason to the PostFilter part of the message, if there is to be one. */
void cycle_note(struct cycle *cycle, const char *text);
