/* Turns the kube_node_* series of a Prometheus history into a list of states for each node. */
#include "model/node_doc.h"
#include "model/pod_doc.h"
#include "readers/recordings/history.h"

static int compare_changes(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct node_change *)a)->time_us, ((const struct node_change *)b)->time_us);
}

static void apply_change(struct arena *arena, struct doc *node, const struct node_change *change)
{
    if (change->kind == CHANGE_READY) {
        node_doc_set_ready(arena, node, change->holds ? "True" : "Unknown");
    } else if (change->kind == CHANGE_CORDON) {
        pod_doc_set(arena, node, "spec", "unschedulable", change->holds ? "true" : "false");
    } else {
        struct doc *taints = doc_ensure(arena, doc_ensure(arena, node, "spec", DOC_MAP), "taints", DOC_LIST);
        DOC_EACH (taint, taints)
            if (doc_hash(0, taint) == doc_hash(0, change->taint))
                doc_detach(taints, taint);
        if (change->holds)
            doc_append(taints, NULL, doc_copy(arena, change->taint));
    }
}

/* Returns whether a taint's series stops although the taint stays. That happens when another series takes over from it,
 * in the next file or from another exporter, and when the node's own series end. */
static bool is_false_end(const struct history *history, const struct history_node *node, const struct node_change *end)
{
    if (end->kind != CHANGE_TAINT || end->holds)
        return false;
    int open = 0;
    FOR_EACH (change, node->changes)
        if (change->kind == CHANGE_TAINT && doc_hash(0, change->taint) == doc_hash(0, end->taint))
            open +=
                change->holds ? change->time_us <= end->time_us + history->step_us : -(change->time_us <= end->time_us);
    return open > 0 || end->time_us > node->seen.last_us;
}

/* Returns the Node to which the changes are applied: the dumped one, if any, with the series' labels and sizes laid
 * over it. It starts Ready and uncordoned, because the dump shows its state at some other time. */
static struct doc *first_doc(struct history *history, const struct history_node *node, const struct node_spec *dumped)
{
    struct arena *arena = &history->arena;
    struct doc *doc =
        dumped ? node_spec_doc(arena, history->in->catalog, dumped) : doc_new(arena, DOC_MAP, node->doc->where);
    struct doc *spec = doc_ensure(arena, doc, "spec", DOC_MAP);
    doc_remove(spec, "unschedulable");
    DOC_EACH (taint, doc_get(spec, "taints"))
        if (taint_follows_from_state(doc_text_at(taint, "key")))
            doc_detach(doc_ensure(arena, spec, "taints", DOC_LIST), taint);
    node_doc_set_ready(arena, doc, "True");
    pod_doc_set(arena, doc, "metadata", "name", node->name);
    if (!dumped)
        pod_doc_set(arena, doc_ensure(arena, doc, "metadata", DOC_MAP), "labels", LABEL_HOSTNAME, node->name);
    doc_merge(arena, doc, node->doc);
    return doc;
}

static void add_node(struct history *history, struct history_node *node, const struct node_spec *dumped,
                     struct recording *recording)
{
    struct doc *doc = first_doc(history, node, dumped);
    struct recorded_node recorded = {node->name};
    if (!doc_at(doc, "status.allocatable"))
        return;
    if (node->changes.count)
        g_qsort_with_data(node->changes.items, (int)node->changes.count, sizeof *node->changes.items, compare_changes,
                          NULL);
    int64_t joined_us = node->created_us ? node->created_us : node->seen.first_us;
    size_t next = 0;
    for (int64_t time_us = node->seen.first_us; time_us != TIME_NEVER && !failed(history->in->err);) {
        for (; next < node->changes.count && node->changes.items[next].time_us <= time_us; next++)
            if (!is_false_end(history, node, &node->changes.items[next]))
                apply_change(&history->arena, doc, &node->changes.items[next]);
        vec_push(&recorded.states,
                 (struct node_state){history_moment(recording, recorded.states.count ? time_us : joined_us),
                                     node_spec_read(history->in, doc)});
        time_us = next < node->changes.count && node->changes.items[next].time_us <= node->seen.last_us
                      ? node->changes.items[next].time_us
                      : TIME_NEVER;
    }
    if (history_has_ended(history, node->seen))
        vec_push(&recorded.states,
                 (struct node_state){history_moment(recording, node->seen.last_us + history->step_us / 2)});
    vec_push(&recording->nodes, recorded);
}

void history_add_nodes(struct history *history, const struct objects *dump, struct recording *recording)
{
    struct map dumped = {0};
    FOR_EACH (node, dump->nodes)
        map_put(&dumped, (uintptr_t)(*node)->name, *node);
    size_t unlabelled = 0;
    FOR_EACH (node, history->nodes) {
        unlabelled += !map_get(&dumped, (uintptr_t)node->name) && !doc_at(node->doc, "metadata.labels");
        add_node(history, node, map_get(&dumped, (uintptr_t)node->name), recording);
    }
    if (unlabelled)
        vec_push(&recording->gaps, arena_format(&history->in->catalog->arena,
                                                "the labels and zones of %zu of the %zu nodes, which are not in a dump",
                                                unlabelled, history->nodes.count));
    map_free(&dumped);
}
