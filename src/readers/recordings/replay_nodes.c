/* Turns the states of a recorded node into trace events: joins, updates, failures, cordons, drains and removals. */
#include "base/hash.h"
#include "model/node_doc.h"
#include "readers/recordings/replay.h"

/* A recording shows when the control plane noticed a node's failure. On average the failure was this long before. */
#define USUAL_DETECTION_US (47500 * MILLISECOND_US)

/* The node's state according to the events that have been added so far. */
struct node_replay {
    struct replay *replay;
    const struct node_span *span;
    bool is_present, is_down, is_cordoned;
    int64_t up_since_us, cordoned_us;
    uint64_t fingerprint;
    struct where where;
};

static bool has_taint(const struct node_spec *spec, const char *const *keys)
{
    FOR_EACH (taint, spec->taints)
        if (g_strv_contains(keys, taint->key))
            return true;
    return false;
}

/* The taints by which Cluster Autoscaler and Karpenter mark a node for removal count as cordons too. */
static bool is_cordoned(const struct node_spec *spec)
{
    return spec->cordoned || has_taint(spec, NAMES("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"));
}

/* Copies the spec without the taints that follow from the node's state, because the simulation adds those itself. */
static struct node_spec *bare_copy(const struct node_replay *node, const struct node_spec *spec)
{
    struct arena *arena = &node->replay->builder->in->catalog->arena;
    struct node_spec *copy = arena_copy(arena, spec, sizeof *spec);
    node_spec_clear_state(arena, copy);
    copy->scale_down_disabled = spec->scale_down_disabled;
    copy->is_recorded = node->span->has_pods || !node->span->node->is_unseen;
    return copy;
}

/* Hashes the labels, taints and allocatable resources, to detect an update. Images are left out, because they depend on
 * where the real scheduler put pods. */
static uint64_t fingerprint_of(const struct node_spec *spec)
{
    uint64_t fingerprint = 0;
    FOR_EACH (label, spec->labels)
        fingerprint += hash_address(hash_address(1, label->key), label->value);
    FOR_EACH (taint, spec->taints)
        fingerprint += taint_follows_from_state(taint->key)
                           ? 0
                           : hash_address(hash_address(taint->effect + 1, taint->key), taint->value);
    FOR_EACH (amount, spec->allocatable)
        fingerprint += hash_mix((uint64_t)amount->resource, (uint64_t)amount->value);
    return fingerprint;
}

static void add(const struct node_replay *node, enum trace_kind kind, int64_t time_us, const struct node_spec *spec)
{
    replay_add(
        node->replay,
        (struct trace_event){.kind = kind, .duration_us = TIME_NEVER, .node = spec, .name = node->span->node->name},
        time_us, node->where);
}

/* Ends the cordon, if there is one. If pods were evicted while it lasted, this adds a drain at the first eviction. The
 * drain evicts whichever pods the simulated scheduler has put on the node. */
static void end_cordon(struct node_replay *node, int64_t time_us)
{
    int64_t first_us = TIME_NEVER, slack_us = SECOND_US + node->replay->recording->resolution_us;
    FOR_EACH (evicted_us, node->span->evictions_us)
        if (node->is_cordoned && *evicted_us >= node->cordoned_us - slack_us && *evicted_us < time_us)
            first_us = MIN(first_us, MAX(*evicted_us, node->cordoned_us));
    if (first_us != TIME_NEVER)
        add(node, TRACE_NODE_DRAIN, first_us, NULL);
    node->is_cordoned = false;
}

static void begin(struct node_replay *node, const struct node_state *state, struct objects *objects)
{
    struct node_spec *spec = bare_copy(node, state->spec);
    bool is_initial = state->at.order == BEFORE_RECORDING;
    node->is_present = true;
    node->up_since_us = node->cordoned_us = state->at.time_us;
    node->fingerprint = fingerprint_of(spec);
    if (is_initial) {
        spec->cordoned = node->is_cordoned = is_cordoned(state->spec);
        spec->is_not_ready = node->is_down = state->spec->is_not_ready;
    } else {
        add(node, TRACE_NODE_JOIN, state->at.time_us, spec);
    }
    /* A node that joins later is listed as a template, because a pool may name it in `like`. */
    if (node->span->joined_us == TIME_NEVER) {
        spec->is_template = !is_initial;
        vec_push(&objects->nodes, spec);
    }
}

/* Adds the events for whatever differs between `state` and the node's previous state. */
static void apply_state(struct node_replay *node, const struct node_state *state)
{
    const struct node_spec *spec = state->spec;
    int64_t time_us = state->at.time_us;
    if (fingerprint_of(spec) != node->fingerprint)
        add(node, TRACE_NODE_UPDATE, time_us, bare_copy(node, spec));
    node->fingerprint = fingerprint_of(spec);
    if (spec->is_not_ready && !node->is_down) {
        add(node, TRACE_NODE_FAIL, MAX(time_us - USUAL_DETECTION_US, node->up_since_us), NULL);
    } else if (!spec->is_not_ready && node->is_down) {
        add(node, TRACE_NODE_RECOVER, node->up_since_us = time_us, NULL);
    }
    node->is_down = spec->is_not_ready;
    if (is_cordoned(spec) && !node->is_cordoned) {
        add(node, TRACE_NODE_CORDON, node->cordoned_us = time_us, NULL);
        node->is_cordoned = true;
    } else if (!is_cordoned(spec) && node->is_cordoned) {
        end_cordon(node, time_us);
        add(node, TRACE_NODE_UNCORDON, time_us, NULL);
    }
}

void replay_node(struct replay *replay, struct node_span *span, struct objects *objects)
{
    struct node_replay node = {replay, span};
    span->joined_us = TIME_NEVER;
    FOR_EACH (state, span->node->states) {
        const struct node_spec *spec = state->spec;
        if (state->at.time_us > replay->recording->end_us)
            break;
        node.where = spec ? spec->where : node.where;
        /* A new node joins only when it is Ready, since it can take no pods before then. */
        if (spec && !node.is_present &&
            (state->at.order == BEFORE_RECORDING ||
             !(spec->is_not_ready || has_taint(spec, NAMES("node.kubernetes.io/not-ready"))))) {
            begin(&node, state, objects);
            span->joined_us = MIN(span->joined_us, state->at.time_us);
        }
        if (spec && node.is_present) {
            apply_state(&node, state);
        } else if (node.is_present) {
            end_cordon(&node, state->at.time_us);
            add(&node, TRACE_NODE_REMOVE, state->at.time_us, NULL);
            node = (struct node_replay){replay, span};
        }
    }
    end_cordon(&node, TIME_NEVER);
}
