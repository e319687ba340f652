/* Puts rejections into words: the message of upstream's FitError, and the single reason that podsim records for a
 * wait. */
#include "sched/pipeline_parts.h"

enum { NODES_SAMPLED = 16 };

const char *instance_reason(const struct instance *instance, size_t index)
{
    return instance->plugin->reason ? instance->plugin->reason(instance->state, index)
                                    : instance->plugin->reasons[index];
}

void reasons_count(reason_counts *counts, const char *text, size_t nodes)
{
    FOR_EACH (known, *counts) {
        if (strcmp(known->text, text) == 0) {
            known->nodes += nodes;
            return;
        }
    }
    if (nodes)
        vec_push(counts, (struct reason_count){text, nodes});
}

void cycle_count_reasons(const struct cycle *cycle, reason_counts *counts, struct filter_result filter_result)
{
    FOR_EACH_BIT (index, filter_result.status.reasons)
        reasons_count(counts, instance_reason(&cycle->pipeline->instances[filter_result.slot], index), 1);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void cycle_describe_reasons(const struct cycle *cycle, reason_counts *counts, GString *out)
{
    VEC(char *) parts = {0};
    FOR_EACH (reason, *counts)
        vec_push(&parts, g_strdup_printf("%zu %s", reason->nodes, reason->text));
    vec_sort(&parts, compare_texts);
    g_string_append_printf(out, "0/%zu nodes are available:", cycle->cluster->order.count);
    FOR_EACH (part, parts) {
        g_string_append_printf(out, " %s%c", *part, part == &vec_last(&parts) ? '.' : ',');
        g_free(*part);
    }
    vec_free(&parts);
    vec_free(counts);
}

void cycle_note(struct cycle *cycle, const char *text)
{
    if (cycle->post_filter_text)
        g_string_append_printf(cycle->post_filter_text, "%s%s", cycle->post_filter_text->len ? ", " : "", text);
}

/* The nodes of a block that the filter rejected. If `resolvable` is given, only the nodes in that set count. */
static uint64_t rejected_by(const struct pipeline *pipeline, size_t index, size_t block, const uint64_t *resolvable)
{
    uint64_t nodes = pipeline->examined.items[block] ? pipeline_rejected(pipeline, block)[index] : 0;
    return resolvable ? nodes & resolvable[block] : nodes;
}

/* Of two reasons that are equally common, the one with the lower number wins. But extended resources are numbered in
 * the order in which the input first names them, which must not change a result, so their reasons go by their text. */
static bool wins_tie(const struct instance *filter, size_t reason, size_t other)
{
    if (filter->plugin->reason && reason > RESOURCE_GPU && other > RESOURCE_GPU)
        return strcmp(instance_reason(filter, reason), instance_reason(filter, other)) < 0;
    return reason < other;
}

/* The commonest reason on a few evenly spaced nodes that the filter rejected; NULL if it rejected none. */
static const char *commonest_reason(struct pipeline *pipeline, size_t index, const uint64_t *resolvable)
{
    const struct cluster *cluster = pipeline->cycle.cluster;
    size_t total = 0, seen = 0, next = 0, best = 0;
    for (size_t block = 0; block < cluster->columns.blocks; block++)
        total += bits_count(rejected_by(pipeline, index, block, resolvable));
    if (!total)
        return NULL;
    uint8_t votes[WORD_BITS] = {0};
    for (size_t block = 0; block < cluster->columns.blocks; block++) {
        FOR_EACH_BIT (offset, rejected_by(pipeline, index, block, resolvable)) {
            if (seen++ != next)
                continue;
            next += (total + NODES_SAMPLED - 1) / NODES_SAMPLED;
            FOR_EACH_BIT (
                reason, pipeline_filter_node(pipeline, cluster->order.items[block * WORD_BITS + offset]).status.reasons)
                if (++votes[reason] > votes[best] ||
                    (votes[reason] == votes[best] && wins_tie(pipeline->filters.items[index], reason, best)))
                    best = reason;
        }
    }
    return instance_reason(pipeline->filters.items[index], best);
}

const char *pipeline_hold_reason(const struct pipeline *pipeline)
{
    if (pipeline->decision.kind == DECISION_ERROR && pipeline->error_text == pipeline->filter_errors->str)
        return pipeline->cycle.wait_reason;
    if (pipeline->decision.kind == DECISION_ERROR)
        return pipeline->error_plugin ? "the scheduler's configuration fails with an error"
                                      : "an extender or a loaded plugin failed";
    if (pipeline->pre_filter_rejector)
        return pipeline->cycle.wait_reason;
    return pipeline->dropped.count ? "an extender refused the nodes that fit" : NULL;
}

const char *pipeline_wait_reason(struct pipeline *pipeline)
{
    if (!pipeline->cycle.cluster->order.count)
        return "no nodes available to schedule pods";
    if (pipeline_hold_reason(pipeline))
        return pipeline_hold_reason(pipeline);
    if (pipeline->pre_filter_rejector)
        return pipeline->pre_filter_rejector->plugin->name;
    const uint64_t *resolvable = cycle_resolvable_nodes(&pipeline->cycle);
    for (size_t index = pipeline->filters.count; index--;) {
        if (!(pipeline->decision.failure.rejectors & bit(pipeline->filters.items[index]->slot)))
            continue;
        const char *reason = commonest_reason(pipeline, index, resolvable);
        if (reason || (reason = commonest_reason(pipeline, index, NULL)))
            return reason;
    }
    return "the node that the pod names is not there";
}
