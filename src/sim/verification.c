/* Judges each binding of a recording against the cluster as it was just before.
 *
 * The real scheduler binds in the background and learns of changes late, so it did not decide in quite the recorded
 * order. Where a binding disagrees, nearby steps are reordered, as far as they could really have happened that way.
 * A move is kept only if more bindings agree after it. All bindings are judged in the same final order. */
#include "sim/verification.h"

#include "sched/permit.h"
#include "sim/playback.h"

/* How far the scheduler's view and its bindings may lag behind the recording. */
#define DELAY_US (2 * SECOND_US)
/* An audit entry is written a little after its change takes effect. */
#define LOGGING_DELAY_US (50 * MILLISECOND_US)

enum { MAX_MOVE_DISTANCE = 64, MAX_ROUNDS = 3 };

/* AGREES_ANYWAY means that every node that fits was as good. SAMPLED means that the real scheduler looked at only
 * some of the nodes, so its choice cannot be judged, and SAMPLED_BEST that it chose a best node all the same. */
enum finding { NO_BINDING, AGREES, AGREES_ANYWAY, DISAGREES, SAMPLED, SAMPLED_BEST, OTHER_SCHEDULER, UNKNOWN_NODE };

struct verifier {
    const struct scenario *scenario;
    const struct recording *recording;
    struct playback playback;
    struct waiting_pods permits;
    VEC(struct pipeline *) pipelines;
};

static struct step *step_at(const struct verifier *verifier, size_t position)
{
    return &verifier->playback.steps.items[position];
}

static const struct recorded_pod *pod_of(const struct verifier *verifier, const struct step *step)
{
    return &verifier->recording->pods.items[step->subject];
}

static struct pipeline *pipeline_for(const struct verifier *verifier, const struct pod_spec *spec)
{
    const struct scheduler_config *config = verifier->scenario->config;
    const struct profile *profile = config_profile_for(config, verifier->scenario->catalog, spec->scheduler_name);
    return profile ? verifier->pipelines.items[profile - config->profiles.items] : NULL;
}

/* Seeks to just before the binding at this position, and returns the question about its pod. */
static struct question question_at(struct verifier *verifier, size_t position)
{
    playback_seek(&verifier->playback, position);
    const struct playback_pod *pod = &verifier->playback.pods.items[step_at(verifier, position)->subject];
    return (struct question){&pod->pod, pod->shown_nominated, .skips_post_filter = true, .examines_all = true};
}

static enum finding judge(struct verifier *verifier, size_t position)
{
    const struct step *step = step_at(verifier, position);
    if (step->kind != STEP_BIND || !pod_of(verifier, step)->binding_is_seen)
        return NO_BINDING;
    struct pipeline *pipeline = pipeline_for(verifier, pod_of(verifier, step)->spec);
    if (!pipeline)
        return OTHER_SCHEDULER;
    struct question question = question_at(verifier, position);
    const struct node *node = cluster_find_node(verifier->playback.cluster, pod_of(verifier, step)->node);
    if (!node || !node->present)
        return UNKNOWN_NODE;
    struct node_ranking ranking = pipeline_rank_node(pipeline, &question, node);
    if (ranking.fits && ranking.would_sample)
        return ranking.better ? SAMPLED : SAMPLED_BEST;
    return !ranking.fits || ranking.better ? DISAGREES : ranking.worse ? AGREES : AGREES_ANYWAY;
}

static bool agrees(enum finding finding)
{
    return finding == AGREES || finding == AGREES_ANYWAY;
}

/* Whether the scheduler may have acted as if `second` came before `first`. */
static bool may_overtake(const struct verifier *verifier, const struct step *first, const struct step *second)
{
    int64_t gap_us = second->at.time_us - first->at.time_us;
    if (first->at.order == BEFORE_RECORDING || gap_us > DELAY_US + verifier->recording->resolution_us ||
        ((first->kind == STEP_NODE) == (second->kind == STEP_NODE) && first->subject == second->subject))
        return false;
    /* All pods come in one watch stream, so the scheduler knew of every change to a pod that came before this pod's
     * creation. */
    if (second->kind == STEP_BIND || second->kind == STEP_NOMINATE)
        return first->kind == STEP_NODE || first->at.order > pod_of(verifier, second)->created.order;
    return first->kind != STEP_BIND || second->at.order < first->at.order ||
           (verifier->recording->kind == RECORDING_AUDIT && gap_us <= LOGGING_DELAY_US);
}

static bool may_move(const struct verifier *verifier, size_t from, size_t to)
{
    for (size_t position = MIN(from, to); position <= MAX(from, to); position++)
        if (position != from &&
            !may_overtake(verifier, step_at(verifier, MIN(position, from)), step_at(verifier, MAX(position, from))))
            return false;
    return true;
}

/* Moves a step, to repair the binding that is at position `repaired` after the move. The move is undone unless fewer
 * bindings disagree. Returns whether it is kept. */
static bool try_move(struct verifier *verifier, size_t from, size_t to, size_t repaired)
{
    size_t first = MIN(from, to), count = MAX(from, to) - first + 1;
    if (MAX(from, to) >= verifier->playback.steps.count || !may_move(verifier, from, to))
        return false;
    playback_move(&verifier->playback, from, to);
    enum finding findings[MAX_MOVE_DISTANCE + 1];
    int gain = 0;
    bool is_repaired = judge(verifier, repaired) != DISAGREES;
    for (size_t i = 0; is_repaired && i < count; i++) {
        findings[i] = judge(verifier, first + i);
        gain += (step_at(verifier, first + i)->finding == DISAGREES) -
                (findings[i] == DISAGREES ||
                 (findings[i] == UNKNOWN_NODE && step_at(verifier, first + i)->finding != UNKNOWN_NODE));
    }
    for (size_t i = 0; gain > 0 && i < count; i++)
        step_at(verifier, first + i)->finding = findings[i];
    if (gain <= 0)
        playback_move(&verifier->playback, to, from);
    return gain > 0;
}

/* Tries to make a binding agree, by moving it earlier or later, or by moving another step to its other side. The
 * shortest moves are tried first. */
static bool repair(struct verifier *verifier, size_t position)
{
    for (size_t distance = 1; distance <= MAX_MOVE_DISTANCE; distance++) {
        if (distance <= position && (try_move(verifier, position, position - distance, position - distance) ||
                                     (distance > 1 && try_move(verifier, position - distance, position, position - 1))))
            return true;
        if (try_move(verifier, position, position + distance, position + distance) ||
            (distance > 1 && try_move(verifier, position + distance, position, position + 1)))
            return true;
    }
    return false;
}

static void add_disagreement(struct verifier *verifier, size_t position, struct verification *verification)
{
    const struct recorded_pod *pod = pod_of(verifier, step_at(verifier, position));
    struct explanation *explanation =
        pipeline_explain(pipeline_for(verifier, pod->spec), question_at(verifier, position));
    explanation_keep_best(explanation, pod->node);
    vec_push(&verification->disagreements,
             (struct disagreement){pod->bound.time_us - verifier->recording->start_us, pod->node, explanation});
}

static void count_findings(struct verifier *verifier, struct verification *verification)
{
    for (size_t position = 0; position < verifier->playback.steps.count; position++) {
        enum finding finding = step_at(verifier, position)->finding;
        verification->bindings += finding != NO_BINDING;
        verification->agreed += agrees(finding);
        verification->decisions += agrees(finding) || finding == DISAGREES;
        verification->contested += finding == AGREES || finding == DISAGREES;
        verification->contested_agreed += finding == AGREES;
        verification->sampled += finding == SAMPLED || finding == SAMPLED_BEST;
        verification->sampled_best += finding == SAMPLED_BEST;
        verification->other_schedulers += finding == OTHER_SCHEDULER;
        verification->unknown_nodes += finding == UNKNOWN_NODE;
        if (finding == DISAGREES)
            add_disagreement(verifier, position, verification);
    }
}

void verify(const struct scenario *scenario, struct verification *verification)
{
    *verification = (struct verification){0};
    struct verifier verifier = {scenario, scenario->workload->recording};
    struct cluster *cluster = scenario_create_view(scenario, 0);
    playback_init(&verifier.playback, verifier.recording, cluster);
    FOR_EACH (profile, scenario->config->profiles)
        vec_push(&verifier.pipelines, pipeline_create(profile, cluster, scenario->engine, &verifier.permits));
    size_t count = verifier.playback.steps.count;
    for (size_t position = 0; position < count; position++)
        verification->agreed_as_recorded += agrees(step_at(&verifier, position)->finding = judge(&verifier, position));
    for (size_t round = 0, repaired = 1; repaired && round < MAX_ROUNDS; round++) {
        repaired = 0;
        for (size_t position = 0; position < count; position++)
            repaired += step_at(&verifier, position)->finding == DISAGREES && repair(&verifier, position);
    }
    count_findings(&verifier, verification);
    FOR_EACH (pipeline, verifier.pipelines)
        pipeline_destroy(*pipeline);
    vec_free(&verifier.pipelines);
    playback_free(&verifier.playback);
    cluster_destroy(cluster);
}

void verification_free(struct verification *verification)
{
    FOR_EACH (disagreement, verification->disagreements)
        explanation_destroy(disagreement->explanation);
    vec_free(&verification->disagreements);
}
