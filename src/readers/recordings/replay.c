/* Turns a recording into a trace: first its nodes (replay_nodes.c), and then its pods (replay_pods.c). */
#include "readers/recordings/replay.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "text/time_text.h"

void replay_add(struct replay *replay, struct trace_event event, int64_t time_us, struct where where)
{
    event.time_us = replay->zero_us + MAX(time_us - replay->recording->start_us, 0);
    if (time_us <= replay->recording->end_us)
        trace_builder_add(replay->builder, &event, where);
}

/* Returns the median time from a bound pod's deletion to its end, in whole seconds, or TIME_NEVER if there is none. */
static int64_t usual_shutdown_us(const struct recording *recording)
{
    VEC(double) seconds = {0};
    FOR_EACH (pod, recording->pods) {
        struct moment end = recorded_end(pod);
        if (pod->node && has_happened(end) && pod->deleted.order < end.order &&
            pod->deleted.time_us >= recording->start_us)
            vec_push(&seconds, to_seconds(MAX(end.time_us - pod->deleted.time_us, 0)));
    }
    int64_t median_us =
        seconds.count ? llround(gsl_stats_median(seconds.items, 1, seconds.count)) * SECOND_US : TIME_NEVER;
    vec_free(&seconds);
    return median_us;
}

/* Warns of pods that ran on nodes which the input lacks. If the nodes were watched, such a pod means that the node
 * watch had broken off, so the recording is ended at that pod's binding. */
static void check_nodes_are_known(struct replay *replay)
{
    struct recording *recording = replay->recording;
    struct warnings *warnings = replay->builder->in->warnings;
    const struct recorded_pod *first = NULL;
    bool has_watch = false;
    struct map missing = {0};
    size_t pods = 0;
    FOR_EACH (pod, recording->pods) {
        if (!pod->node || map_get(&replay->spans, (uintptr_t)pod->node) ||
            recorded_end(pod).time_us <= recording->start_us)
            continue;
        first = !first || pod->bound.order < first->bound.order ? pod : first;
        map_number(&missing, (uintptr_t)pod->node);
        pods++;
    }
    FOR_EACH (node, recording->nodes)
        has_watch |= recording->kind == RECORDING_WATCH && !node->is_unseen;
    if (first && has_watch && first->bound.time_us > recording->start_us && first->bound.time_us <= recording->end_us) {
        recording->end_us = first->bound.time_us;
        warnings_add(warnings,
                     "the node watch ends before the other inputs: it lacks the node %s, which gets a pod at %s. The "
                     "window ends there",
                     first->node, date_format(recording->end_us).text);
    } else if (first && first->bound.time_us <= recording->end_us) {
        warnings_add(warnings,
                     "the input lacks %zu of the nodes, such as %s, on which %zu pods ran; give the nodes too, as a "
                     "watch with --trace or as a dump with --cluster",
                     map_count(&missing), first->node, pods);
    }
    map_free(&missing);
}

/* Lists the images that pods use and that some recorded node had, each with the largest size that it was given. */
static image_list known_images(struct catalog *catalog, const struct recording *recording)
{
    VEC(struct image) used = {0};
    struct map numbers = {0};
    FOR_EACH (spec, catalog->specs)
        FOR_EACH (name, (*spec)->images)
            if (map_number(&numbers, (uintptr_t)*name) == used.count)
                vec_push(&used, (struct image){*name});
    FOR_EACH (node, recording->nodes)
        FOR_EACH (state, node->states)
            for (size_t i = 0; state->spec && i < state->spec->images.count; i++) {
                const struct image *image = &state->spec->images.items[i];
                size_t number = GPOINTER_TO_SIZE(map_get(&numbers, (uintptr_t)image->name));
                if (number)
                    used.items[number - 1].bytes = MAX(used.items[number - 1].bytes, image->bytes);
            }
    size_t kept = 0;
    FOR_EACH (image, used)
        if (image->bytes)
            used.items[kept++] = *image;
    used.count = kept;
    image_list known;
    arena_keep(&catalog->arena, &known, &used);
    map_free(&numbers);
    return known;
}

void recording_replay(struct trace_builder *builder, struct recording *recording, struct objects *objects)
{
    struct replay replay = {builder, recording, trace_builder_has_dates(builder) ? recording->start_us : 0};
    struct node_span *spans = g_new0(struct node_span, recording->nodes.count + 1);
    for (size_t i = 0; i < recording->nodes.count; i++) {
        spans[i].node = &recording->nodes.items[i];
        map_put(&replay.spans, (uintptr_t)spans[i].node->name, &spans[i]);
    }
    FOR_EACH (pod, recording->pods) {
        struct node_span *span = map_get(&replay.spans, (uintptr_t)pod->node);
        if (span && (pod->disruption == DISRUPTION_EVICTED || pod->disruption == DISRUPTION_UNKNOWN) &&
            has_happened(pod->deleted))
            vec_push(&span->evictions_us, pod->deleted.time_us);
        if (span)
            span->has_pods = true;
    }
    check_nodes_are_known(&replay);
    recording->shutdown_us = recording->kind == RECORDING_HISTORY ? TIME_NEVER : usual_shutdown_us(recording);
    trace_builder_extend(builder, replay.zero_us, replay.zero_us + recording->end_us - recording->start_us);
    for (size_t i = 0; i < recording->nodes.count; i++)
        replay_node(&replay, &spans[i], objects);
    replay_pods(&replay);
    builder->result->workload.images = known_images(builder->in->catalog, recording);
    for (size_t i = 0; i < recording->nodes.count; i++)
        vec_free(&spans[i].evictions_us);
    g_free(spans);
    map_free(&replay.spans);
}
