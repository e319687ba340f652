/* Applies the observations of each node in order, to get the list of states that the node went through. */
#include "model/node_doc.h"
#include "readers/recordings/reconstruct.h"

struct node_tracker {
    struct read_context *in;
    struct recording *recording;
    struct map dumped, numbers; /* Both by name: the dump's node, and the index in the recording's nodes. */
    int64_t dumped_us;          /* The creation of the dump's newest pod. The dump was taken then or later. */
    VEC(struct doc *) docs; /* The current Node for each of the recording's nodes, or NULL while it does not exist. */
    struct arena arena;
};

/* A null in a merge patch removes the key. */
static void drop_nulls(struct doc *doc)
{
    for (struct doc *child = doc->first; child; child = child->next) {
        if (child->kind == DOC_NULL)
            doc_detach(doc, child);
        else
            drop_nulls(child);
    }
}

static size_t number_of(struct node_tracker *tracker, symbol name)
{
    size_t number = map_number(&tracker->numbers, (uintptr_t)name);
    if (number == tracker->docs.count) {
        vec_push(&tracker->docs, NULL);
        vec_push(&tracker->recording->nodes, (struct recorded_node){name});
    }
    return number;
}

/* Returns the node's state before its first observation, or NULL if that is unknown. An audit log shows an existing
 * node only when it changes, so until then the dump is the best source. A dump that is newer than the first observation
 * is used only if that observation lacks the whole node. */
static const struct node_spec *earlier_state(const struct node_tracker *tracker, const struct node_observation *first)
{
    const struct node_spec *dumped = map_get(&tracker->dumped, (uintptr_t)first->name);
    if (!dumped || first->is_creation || tracker->recording->kind != RECORDING_AUDIT)
        return NULL;
    return first->is_patch || !first->doc || tracker->dumped_us <= first->base.at.time_us ? dumped : NULL;
}

static void apply(struct node_tracker *tracker, const struct node_observation *observation)
{
    struct recording *recording = tracker->recording;
    const struct node_spec *earlier =
        map_get(&tracker->numbers, (uintptr_t)observation->name) ? NULL : earlier_state(tracker, observation);
    if ((observation->is_patch || !observation->doc) && !earlier &&
        !map_get(&tracker->numbers, (uintptr_t)observation->name))
        return;
    size_t number = number_of(tracker, observation->name);
    struct recorded_node *node = &recording->nodes.items[number];
    struct doc **doc = &tracker->docs.items[number];
    if (earlier) {
        *doc = node_spec_doc(&tracker->arena, tracker->in->catalog, earlier);
        vec_push(&node->states, (struct node_state){{recording->start_us, BEFORE_RECORDING}, earlier});
    }
    if (observation->base.is_gone || !observation->is_patch)
        *doc = observation->base.is_gone ? NULL : doc_copy(&tracker->arena, observation->doc);
    else if (*doc)
        doc_merge(&tracker->arena, *doc, observation->doc);
    if (*doc)
        drop_nulls(*doc);
    struct node_state state = {observation->base.at, *doc ? node_spec_read(tracker->in, *doc) : NULL};
    if (!node->states.count && state.spec && !observation->is_creation) {
        bool is_old = state.spec->created_s * SECOND_US <= recording->start_us;
        state.at = is_old ? (struct moment){recording->start_us, BEFORE_RECORDING}
                          : (struct moment){state.spec->created_s * SECOND_US, state.at.order};
    }
    vec_push(&node->states, state);
}

void reconstruct_nodes(struct read_context *in, const struct observations *observations, const struct objects *dump,
                       struct recording *recording)
{
    struct node_tracker tracker = {in, recording};
    FOR_EACH (node, dump->nodes)
        map_put(&tracker.dumped, (uintptr_t)(*node)->name, *node);
    FOR_EACH (pod, dump->pods)
        tracker.dumped_us = MAX(tracker.dumped_us, pod->created_s * SECOND_US);
    FOR_EACH (observation, observations->nodes)
        if (!failed(in->err))
            apply(&tracker, observation);
    map_free(&tracker.dumped);
    map_free(&tracker.numbers);
    vec_free(&tracker.docs);
    arena_free(&tracker.arena);
}

/* Gives a time a place in the recording's order: just before the first creation or binding of a pod at this time or
 * later. */
static struct moment moment_at(const struct recording *recording, int64_t time_us)
{
    struct moment at = {time_us, INT64_MAX - 1};
    FOR_EACH (pod, recording->pods) {
        struct moment moments[] = {pod->created, pod->bound};
        for (size_t i = 0; i < COUNT_OF(moments); i++)
            at.order = moments[i].time_us >= time_us ? MIN(at.order, moments[i].order - 1) : at.order;
    }
    return at;
}

void add_unseen_nodes(const struct objects *dump, struct recording *recording)
{
    struct map seen = {0};
    FOR_EACH (node, recording->nodes)
        map_put(&seen, (uintptr_t)node->name, recording);
    /* A watch or a history that has any nodes has all of them, so a real node that it lacks did not exist then. */
    bool lists_all = recording->kind != RECORDING_AUDIT && recording->nodes.count;
    FOR_EACH (item, dump->nodes) {
        const struct node_spec *spec = *item;
        int64_t created_us = spec->created_s * SECOND_US;
        if (map_get(&seen, (uintptr_t)spec->name) || spec->is_template || (created_us && lists_all) ||
            created_us > recording->end_us)
            continue;
        struct recorded_node node = {spec->name, .is_unseen = true};
        vec_push(&node.states, (struct node_state){created_us <= recording->start_us
                                                       ? (struct moment){recording->start_us, BEFORE_RECORDING}
                                                       : moment_at(recording, created_us),
                                                   spec});
        vec_push(&recording->nodes, node);
    }
    map_free(&seen);
}
