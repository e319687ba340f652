/* Turns recorded pods into trace events. A pod and the chain of pods that replaced it become one pod of the trace. */
#include "readers/recordings/replacements.h"
#include "readers/recordings/replay.h"
#include "readers/recordings/run_times.h"

struct pod_replay {
    struct replay *replay;
    const struct recording *recording;
    struct replacement *replacements;
    int64_t *arrivals_us; /* For each recorded pod, its arrival in the trace, or 0 if it has none. */
    struct run_times run_times;
};

static size_t index_of(const struct pod_replay *pods, const struct recorded_pod *pod)
{
    return (size_t)(pod - pods->recording->pods.items);
}

static bool ran_through_failure(const struct pod_replay *pods, const struct recorded_pod *pod)
{
    const struct node_span *span = map_get(&pods->replay->spans, (uintptr_t)pod->node);
    for (size_t i = 0; span && i < span->node->states.count; i++) {
        const struct node_state *state = &span->node->states.items[i];
        int64_t until_us = i + 1 < span->node->states.count ? state[1].at.time_us : TIME_NEVER;
        if (state->spec && state->spec->is_not_ready && state->at.time_us <= recorded_end(pod).time_us &&
            until_us > MAX(pod->bound.time_us, span->joined_us))
            return true;
    }
    return false;
}

/* Returns whether the time from the pod's binding to its end is the time that its work takes. It is not if the pod was
 * cut short, or if its node failed meanwhile. */
static bool shows_run_time(const struct pod_replay *pods, const struct recorded_pod *pod)
{
    bool ended_by_itself = has_happened(pod->finished) && pod->finished.order <= pod->deleted.order &&
                           (pod->has_succeeded || !pod->disruption);
    return (pod->is_finite || pod->has_succeeded) && pod->node && ended_by_itself && !ran_through_failure(pods, pod);
}

static int64_t run_time_us(const struct recorded_pod *pod)
{
    return MAX(pod->finished.time_us - pod->bound.time_us, 0);
}

/* Returns when the pod's owner stopped wanting it, or TIME_NEVER if it was still wanted when the recording ended.
 * `last` is the last pod in a chain of replacements. */
static int64_t unwanted_us(const struct pod_replay *pods, const struct recorded_pod *last)
{
    bool is_job = last->is_finite || last->has_succeeded;
    if (!last->disruption || (last->disruption == DISRUPTION_UNKNOWN && !is_job) || last->spec->is_node_agent)
        return is_job && last->finished.order <= last->deleted.order ? TIME_NEVER : vacated_us(last);
    bool is_given_up = last->spec->owner.type != OWNER_NONE &&
                       replacement_deadline_us(pods->recording, last) < pods->recording->end_us;
    return is_given_up && !is_job ? vacated_us(last) : TIME_NEVER;
}

/* Returns the run time for the chain of pods from `first` to `last`, less what `first` had run before the recording. If
 * the recording does not show a job's run time, one is drawn from similar pods. TIME_NEVER means that the pod runs
 * until it is deleted. */
static int64_t duration_of(struct pod_replay *pods, const struct recorded_pod *first, const struct recorded_pod *last)
{
    const struct recording *recording = pods->recording;
    int64_t done_us = first->bound.order == BEFORE_RECORDING ? MAX(recording->start_us - first->bound.time_us, 0) : 0,
            whole_us = TIME_NEVER;
    if (shows_run_time(pods, last)) {
        whole_us = run_time_us(last);
    } else if ((last->is_finite || last->has_succeeded) && unwanted_us(pods, last) == TIME_NEVER) {
        bool was_running = last->node && !ran_through_failure(pods, last);
        whole_us = run_times_draw(&pods->run_times, last,
                                  was_running ? MIN(vacated_us(last), recording->end_us) - last->bound.time_us : 0);
        pods->replay->recording->drawn_durations += whole_us != TIME_NEVER;
        pods->replay->recording->endless_jobs += whole_us == TIME_NEVER;
    }
    return whole_us == TIME_NEVER ? TIME_NEVER : MAX(whole_us - done_us, 0);
}

/* A pod keeps its node if it was bound before the recording or is pinned there, and then arrives no earlier than the
 * node joins. Returns false if the pod must be left out, because the replay lacks that node. */
static bool choose_node(const struct pod_replay *pods, const struct recorded_pod *pod, struct trace_event *event,
                        int64_t *time_us)
{
    bool is_found = pod->bound.order == BEFORE_RECORDING;
    symbol name = is_found ? pod->node : pod->pinned;
    const struct node_span *span = map_get(&pods->replay->spans, (uintptr_t)name);
    if (span && span->joined_us != TIME_NEVER) {
        event->on_node = name;
        *time_us = MAX(*time_us, span->joined_us);
        return true;
    }
    return !name || (!pod->spec->is_node_agent && (!is_found || !pods->recording->nodes.count));
}

static const struct recorded_pod *first_of(const struct pod_replay *pods, const struct recorded_pod *pod)
{
    while (pods->replacements[index_of(pods, pod)].replaced)
        pod = pods->replacements[index_of(pods, pod)].replaced;
    return pod;
}

/* Returns an event that gives a pod this spec and these requests. `requests` may be NULL. */
static struct trace_event pod_event(enum trace_kind kind, const char *name, const struct pod_spec *spec,
                                    const struct pod_requests *requests)
{
    requests = requests && memcmp(requests, &spec->requests, sizeof *requests) != 0 ? requests : NULL;
    return (struct trace_event){.kind = kind,
                                .duration_us = TIME_NEVER,
                                .spec = spec,
                                .priority = spec->priority,
                                .name = name,
                                .millicpu = requests ? requests->cpu.amount : FROM_SPEC,
                                .memory_bytes = requests ? requests->memory.amount : FROM_SPEC,
                                .gpu_milli = requests && kind == TRACE_POD ? requests->gpu_milli : FROM_SPEC};
}

/* Adds the updates of all the pods in the chain from `first`, which arrives at `arrival_us`. A replacement is made from
 * its owner's template, so it undoes the updates of the pod that it replaces. */
static void add_updates(const struct pod_replay *pods, const struct recorded_pod *first, int64_t arrival_us)
{
    bool is_updated = false;
    for (const struct recorded_pod *pod = first; pod; pod = pods->replacements[index_of(pods, pod)].replacement) {
        if (is_updated && !pod->spec->gated)
            replay_add(pods->replay, pod_event(TRACE_POD_UPDATE, first->name, pod->spec, pod->requests),
                       MAX(pod->created.time_us, arrival_us), pod->where);
        is_updated = false;
        const struct recorded_pod *next = pods->replacements[index_of(pods, pod)].replacement;
        FOR_EACH (update, pod->updates) {
            if (next && update->at.time_us > next->created.time_us)
                break;
            replay_add(pods->replay, pod_event(TRACE_POD_UPDATE, first->name, update->spec, update->requests),
                       MAX(update->at.time_us, arrival_us), update->where);
            is_updated = true;
        }
    }
}

static void add_pod(struct pod_replay *pods, const struct recorded_pod *first)
{
    const struct recorded_pod *last = first, *follows = pods->replacements[index_of(pods, first)].follows;
    struct trace_event event = pod_event(TRACE_POD, first->name, first->spec, first->requests);
    int64_t time_us = MAX(first->created.time_us, pods->recording->start_us);
    if (first->spec->gated || recorded_end(first).time_us < time_us || recorded_end(first).order == BEFORE_RECORDING ||
        !choose_node(pods, first, &event, &time_us) || time_us > pods->recording->end_us)
        return;
    for (; pods->replacements[index_of(pods, last)].replacement; pods->replay->recording->replacements++)
        last = pods->replacements[index_of(pods, last)].replacement;
    /* A Job makes its next pod when one has finished, so this pod waits for that one and not for a fixed time. */
    if (follows && pods->arrivals_us[index_of(pods, follows = first_of(pods, follows))]) {
        time_us = pods->arrivals_us[index_of(pods, follows)];
        event.after = follows->name;
    }
    event.duration_us = duration_of(pods, first, last);
    replay_add(pods->replay, event, pods->arrivals_us[index_of(pods, first)] = time_us, first->where);
    add_updates(pods, first, time_us);
    if (!shows_run_time(pods, last))
        replay_add(pods->replay,
                   (struct trace_event){.kind = TRACE_POD_DELETE,
                                        .duration_us = TIME_NEVER,
                                        .namespace = first->spec->namespace,
                                        .name = first->name},
                   MAX(unwanted_us(pods, last), time_us), last->where);
}

static int compare_creations(const void *a, const void *b)
{
    const struct recorded_pod *left = *(const struct recorded_pod *const *)a,
                              *right = *(const struct recorded_pod *const *)b;
    if (left->created.order != right->created.order)
        return COMPARE(left->created.order, right->created.order);
    return left->created.time_us != right->created.time_us ? COMPARE(left->created.time_us, right->created.time_us)
                                                           : COMPARE(left, right);
}

void replay_pods(struct replay *replay)
{
    const struct recording *recording = replay->recording;
    struct pod_replay pods = {replay, recording, replacements_find(recording),
                              g_new0(int64_t, recording->pods.count + 1)};
    VEC(const struct recorded_pod *) firsts = {0};
    FOR_EACH (pod, recording->pods) {
        if (shows_run_time(&pods, pod))
            run_times_add(&pods.run_times, pod, run_time_us(pod));
        if (!pods.replacements[index_of(&pods, pod)].replaced)
            vec_push(&firsts, pod);
    }
    vec_sort(&firsts, compare_creations);
    FOR_EACH (pod, firsts)
        add_pod(&pods, *pod);
    if (recording->drawn_durations)
        warnings_add(&replay->recording->replay_warnings,
                     "the recording does not show how long %zu pods of jobs need, so each gets a run time drawn from "
                     "similar finished pods",
                     recording->drawn_durations);
    if (recording->endless_jobs)
        warnings_add(&replay->recording->replay_warnings,
                     "%zu pods of jobs outlast the recording and every finished pod in it, so they run to the end",
                     recording->endless_jobs);
    warnings_append(replay->builder->in->warnings, &recording->replay_warnings);
    vec_free(&firsts);
    run_times_free(&pods.run_times);
    g_free(pods.replacements);
    g_free(pods.arrivals_us);
}
