/* Turns the states of a recorded node into trace events: joins, updates, failures, cordons, drains and removals. */
#include "base/hash.h"
#include "model/node_doc.h"
#include "readers/recordings/replay.h"

/* A recording shows when the control plane noticed a node's failure. On average the failure was this long before. */
#define USUAL_DETECTION_US (47500 * MILLISECOND_US)

/* The node's state according to the events that have been added so far. */
struct course {
    struct replay *replay;
    const struct node_span *span;
    bool is_present, is_down, is_cordoned;
    int64_t up_since_us, cordoned_us;
    uint64_t shape;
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
static struct node_spec *bare_copy(const struct course *course, const struct node_spec *spec)
{
    struct arena *arena = &course->replay->survey->in->catalog->arena;
    struct node_spec *copy = arena_copy(arena, spec, sizeof *spec);
    node_spec_make_fresh(arena, copy);
    copy->is_kept = spec->is_kept;
    copy->is_recorded = course->span->has_pods || !course->span->node->is_unseen;
    return copy;
}

/* Hashes the labels, taints and allocatable resources, to detect an update. Images are left out, because they depend on
 * where the real scheduler put pods. */
static uint64_t shape_of(const struct node_spec *spec)
{
    uint64_t shape = 0;
    FOR_EACH (label, spec->labels)
        shape += hash_address(hash_address(1, label->key), label->value);
    FOR_EACH (taint, spec->taints)
        shape += taint_follows_from_state(taint->key)
                     ? 0
                     : hash_address(hash_address(taint->effect + 1, taint->key), taint->value);
    FOR_EACH (amount, spec->allocatable)
        shape += hash_mix((uint64_t)amount->resource, (uint64_t)amount->value);
    return shape;
}

static void add(const struct course *course, enum trace_kind kind, int64_t time_us, const struct node_spec *spec)
{
    replay_add(
        course->replay,
        (struct trace_event){.kind = kind, .duration_us = TIME_NEVER, .node = spec, .name = course->span->node->name},
        time_us, course->where);
}

/* Ends the cordon, if there is one. If pods were evicted while it lasted, this adds a drain at the first eviction. The
 * drain evicts whichever pods the simulated scheduler has put on the node. */
static void end_cordon(struct course *course, int64_t time_us)
{
    int64_t first_us = TIME_NEVER, slack_us = SECOND_US + course->replay->recording->resolution_us;
    FOR_EACH (evicted_us, course->span->evictions_us)
        if (course->is_cordoned && *evicted_us >= course->cordoned_us - slack_us && *evicted_us < time_us)
            first_us = MIN(first_us, MAX(*evicted_us, course->cordoned_us));
    if (first_us != TIME_NEVER)
        add(course, TRACE_NODE_DRAIN, first_us, NULL);
    course->is_cordoned = false;
}

static void begin(struct course *course, const struct node_state *state, struct objects *objects)
{
    struct node_spec *spec = bare_copy(course, state->spec);
    bool is_initial = state->at.order == BEFORE_RECORDING;
    course->is_present = true;
    course->up_since_us = course->cordoned_us = state->at.time_us;
    course->shape = shape_of(spec);
    if (is_initial) {
        spec->cordoned = course->is_cordoned = is_cordoned(state->spec);
        spec->is_not_ready = course->is_down = state->spec->is_not_ready;
    } else {
        add(course, TRACE_NODE_JOIN, state->at.time_us, spec);
    }
    /* A node that joins later is listed as a template, because a pool may name it in `like`. */
    if (course->span->joined_us == TIME_NEVER) {
        spec->is_template = !is_initial;
        vec_push(&objects->nodes, spec);
    }
}

/* Adds the events for whatever differs between `state` and the node's previous state. */
static void follow(struct course *course, const struct node_state *state)
{
    const struct node_spec *spec = state->spec;
    int64_t time_us = state->at.time_us;
    if (shape_of(spec) != course->shape)
        add(course, TRACE_NODE_UPDATE, time_us, bare_copy(course, spec));
    course->shape = shape_of(spec);
    if (spec->is_not_ready && !course->is_down) {
        add(course, TRACE_NODE_FAIL, MAX(time_us - USUAL_DETECTION_US, course->up_since_us), NULL);
    } else if (!spec->is_not_ready && course->is_down) {
        add(course, TRACE_NODE_RECOVER, course->up_since_us = time_us, NULL);
    }
    course->is_down = spec->is_not_ready;
    if (is_cordoned(spec) && !course->is_cordoned) {
        add(course, TRACE_NODE_CORDON, course->cordoned_us = time_us, NULL);
        course->is_cordoned = true;
    } else if (!is_cordoned(spec) && course->is_cordoned) {
        end_cordon(course, time_us);
        add(course, TRACE_NODE_UNCORDON, time_us, NULL);
    }
}

void replay_node(struct replay *replay, struct node_span *span, struct objects *objects)
{
    struct course course = {replay, span};
    span->joined_us = TIME_NEVER;
    FOR_EACH (state, span->node->states) {
        const struct node_spec *spec = state->spec;
        if (state->at.time_us > replay->recording->end_us)
            break;
        course.where = spec ? spec->where : course.where;
        /* A new node joins only when it is Ready, since it can take no pods before then. */
        if (spec && !course.is_present &&
            (state->at.order == BEFORE_RECORDING ||
             !(spec->is_not_ready || has_taint(spec, NAMES("node.kubernetes.io/not-ready"))))) {
            begin(&course, state, objects);
            span->joined_us = MIN(span->joined_us, state->at.time_us);
        }
        if (spec && course.is_present) {
            follow(&course, state);
        } else if (course.is_present) {
            end_cordon(&course, state->at.time_us);
            add(&course, TRACE_NODE_REMOVE, state->at.time_us, NULL);
            course = (struct course){replay, span};
        }
    }
    end_cordon(&course, TIME_NEVER);
}
