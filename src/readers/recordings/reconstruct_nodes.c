/* Applies the observations of each node in order, to get the list of states that the node went through. */
#include "model/node_doc.h"
#include "readers/recordings/collections.h"
#include "readers/recordings/node_status.h"
#include "readers/recordings/patches.h"
#include "readers/recordings/reconstruct.h"

/* What must be remembered about a node from one observation to the next. */
struct tracked_node {
    struct doc *doc;    /* NULL while the node does not exist. */
    uint64_t content;   /* The hash of `doc` as of the node's latest state. */
    int64_t version;    /* The highest resourceVersion so far. */
    int64_t created_us; /* 0 unless the recording shows its creation. */
    bool has_status;    /* A write to its status has been seen. */
};

struct node_tracker {
    struct read_context *in;
    struct recording *recording;
    const struct observations *observations;
    struct map dumped, numbers;       /* Both by name: the dump's node, and the index in the recording's nodes. */
    int64_t dumped_us;                /* The dump was taken then or later. */
    VEC(struct tracked_node) tracked; /* One for each of the recording's nodes. */
    size_t failed_patches, inferred_states;
    struct arena arena;
};

static size_t number_of(struct node_tracker *tracker, symbol name)
{
    size_t number = map_number(&tracker->numbers, (uintptr_t)name);
    vec_cover(&tracker->tracked, number);
    if (number == tracker->recording->nodes.count)
        vec_push(&tracker->recording->nodes, (struct recorded_node){name});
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

static bool writes_taints(struct arena *arena, const struct doc *patch)
{
    return patch_select(arena, patch, NAMES("/spec/taints"));
}

static void apply_patch(struct node_tracker *tracker, struct tracked_node *node,
                        const struct node_observation *observation)
{
    struct taint_patch patch = {readiness_taint_of(node->doc), node->has_status,
                                observation->base.at.time_us - node->created_us};
    struct arena scratch = {0};
    tracker->failed_patches += !patch_apply(&tracker->arena, node->doc, observation->doc);
    if (writes_taints(&scratch, observation->doc))
        tracker->inferred_states += node_status_follow_taints(&tracker->arena, node->doc, patch);
    arena_free(&scratch);
}

static void apply_whole(struct node_tracker *tracker, struct tracked_node *node,
                        const struct node_observation *observation)
{
    /* Applied to nothing, the node loses its null values. */
    node->doc = doc_new(&tracker->arena, DOC_MAP, observation->doc->where);
    patch_apply(&tracker->arena, node->doc, observation->doc);
    if (!observation->is_creation)
        return;
    node->created_us = observation->base.at.time_us;
    node->has_status = false;
    /* A node reports some resources only after it has registered. If the log will never show them, a dump does. */
    const struct node_spec *dumped = map_get(&tracker->dumped, (uintptr_t)observation->name);
    const struct doc *status = dumped && observation->is_request && tracker->observations->lacks_node_status
                                   ? doc_get(node_spec_doc(&tracker->arena, tracker->in->catalog, dumped), "status")
                                   : NULL;
    DOC_EACH (amount, doc_get(status, "allocatable")) {
        struct doc *own = doc_ensure(&tracker->arena, doc_ensure(&tracker->arena, node->doc, "status", DOC_MAP),
                                     "allocatable", DOC_MAP);
        if (!doc_get(own, amount->key) || doc_text_is(doc_get(own, amount->key), "", "0"))
            doc_put(own, amount->key, doc_copy(&tracker->arena, amount));
    }
}

static void add_state(struct node_tracker *tracker, size_t number, const struct node_observation *observation)
{
    struct recording *recording = tracker->recording;
    struct recorded_node *node = &recording->nodes.items[number];
    struct tracked_node *tracked = &tracker->tracked.items[number];
    uint64_t content = doc_hash(0, tracked->doc);
    if (node->states.count && content == tracked->content)
        return;
    tracked->content = content;
    struct node_state state = {observation->base.at, tracked->doc ? node_spec_read(tracker->in, tracked->doc) : NULL};
    if (!node->states.count && state.spec && !observation->is_creation) {
        bool is_old = state.spec->created_s * SECOND_US <= recording->start_us;
        state.at = is_old ? (struct moment){recording->start_us, BEFORE_RECORDING}
                          : (struct moment){state.spec->created_s * SECOND_US, state.at.order};
    }
    vec_push(&node->states, state);
}

static void apply(struct node_tracker *tracker, const struct node_observation *observation)
{
    bool is_known = map_get(&tracker->numbers, (uintptr_t)observation->name);
    const struct node_spec *earlier = is_known ? NULL : earlier_state(tracker, observation);
    if ((observation->is_patch || !observation->doc) && !earlier && !is_known)
        return;
    size_t number = number_of(tracker, observation->name);
    struct tracked_node *node = &tracker->tracked.items[number];
    if (earlier) {
        node->doc = node_spec_doc(&tracker->arena, tracker->in->catalog, earlier);
        node->content = doc_hash(0, node->doc);
        vec_push(&tracker->recording->nodes.items[number].states,
                 (struct node_state){{tracker->recording->start_us, BEFORE_RECORDING}, earlier});
    } else if (!is_known && observation->base.is_gone && tracker->recording->kind == RECORDING_AUDIT) {
        /* Only its deletion shows the node, which was there until then. */
        apply_whole(tracker, node, observation);
        add_state(tracker, number, observation);
    }
    /* The entries for two writes at nearly the same time may be logged in the wrong order. */
    if (observation->base.version && observation->base.version < node->version && !observation->base.is_gone &&
        !observation->is_creation)
        return;
    node->version =
        observation->is_creation ? observation->base.version : MAX(node->version, observation->base.version);
    node->has_status |= observation->is_status;
    if (observation->base.is_gone)
        node->doc = NULL;
    else if (!observation->is_patch)
        apply_whole(tracker, node, observation);
    else if (node->doc)
        apply_patch(tracker, node, observation);
    add_state(tracker, number, observation);
}

static void delete_collection(struct node_tracker *tracker, const struct objects *dump,
                              struct node_observation deletion)
{
    node_specs present = {0};
    FOR_EACH (node, tracker->recording->nodes)
        if (vec_last(&node->states).spec)
            vec_push(&present, vec_last(&node->states).spec);
    FOR_EACH (node, dump->nodes)
        if (!map_get(&tracker->numbers, (uintptr_t)(*node)->name) && !(*node)->is_template &&
            (*node)->created_s * SECOND_US <= tracker->recording->start_us)
            vec_push(&present, *node);
    FOR_EACH (node, present) {
        deletion.name = (*node)->name;
        if (collection_has_node(deletion.base.collection, *node))
            apply(tracker, &deletion);
    }
    vec_free(&present);
}

void reconstruct_nodes(struct read_context *in, const struct observations *observations, const struct objects *dump,
                       struct recording *recording)
{
    struct node_tracker tracker = {in, recording, observations, .dumped_us = dump_earliest_us(dump)};
    FOR_EACH (node, dump->nodes)
        map_put(&tracker.dumped, (uintptr_t)(*node)->name, *node);
    FOR_EACH (observation, observations->nodes) {
        if (failed(in->err))
            break;
        if (!observation->base.collection)
            apply(&tracker, observation);
        else if (collection_is_understood(in, dump, observation->base.collection))
            delete_collection(&tracker, dump, *observation);
    }
    if (tracker.failed_patches)
        warnings_add(in->warnings,
                     "%zu JSON patches do not fit their nodes as the input shows them, so what they did may be missed",
                     tracker.failed_patches);
    if (tracker.inferred_states && observations->lacks_node_status)
        warnings_add(
            in->warnings,
            "the audit log lacks nodes/status, so the nodes' readiness is taken from their taints; log nodes/* too");
    map_free(&tracker.dumped);
    map_free(&tracker.numbers);
    vec_free(&tracker.tracked);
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
