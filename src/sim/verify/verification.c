/* Judges each binding of a recording against the cluster as it was just before.
 *
 * The real scheduler binds in the background and learns of changes late, so it did not decide in quite the recorded
 * order. Where a binding disagrees, nearby steps are reordered, as far as they could really have happened that way.
 * A move is kept only if more bindings agree after it. All bindings are judged in the same final order. */
#include "sim/verify/verification.h"

/* How far the scheduler's view and its bindings may lag behind the recording. */
#define DELAY_US (2 * SECOND_US)
/* An audit entry is written a little after its change takes effect. */
#define LOGGING_DELAY_US (50 * MILLISECOND_US)

enum { MAX_MOVE_DISTANCE = 64, MAX_ROUNDS = 3 };
/* Under a wrong configuration few repairs work, and each that fails is slow. So they stop after this many failures, if
 * that is also this many times the successes. */
enum { PATIENCE = 300, FAILURES_PER_REPAIR = 4 };

/* AGREES_ANYWAY means that every node that fits was as good. */
enum finding { NO_BINDING, AGREES, AGREES_ANYWAY, DISAGREES, OTHER_SCHEDULER, UNKNOWN_NODE };

struct verifier {
    struct follower follower;
    struct sampler sampler;
    struct node_ranking ranking; /* Of the binding that was judged last. */
};

static struct step *step_at(const struct verifier *verifier, size_t position)
{
    return follower_step(&verifier->follower, position);
}

static enum finding judge(struct verifier *verifier, size_t position, bool is_thorough)
{
    struct node_ranking *ranking = &verifier->ranking;
    *ranking = (struct node_ranking){0};
    if (!follower_sees_binding(&verifier->follower, position))
        return NO_BINDING;
    struct binding binding = follower_seek_binding(&verifier->follower, position);
    if (!binding.pipeline || !binding.node)
        return binding.pipeline ? UNKNOWN_NODE : OTHER_SCHEDULER;
    *ranking = pipeline_rank_node(binding.pipeline, &binding.question, binding.node);
    if (ranking->better && ranking->sample_size < ranking->feasible.count) {
        sampler_load(&verifier->sampler, binding.node, ranking);
        return sampler_allows(&verifier->sampler, binding.pipeline, is_thorough) ? AGREES : DISAGREES;
    }
    return !ranking->fits || ranking->better ? DISAGREES : ranking->worse ? AGREES : AGREES_ANYWAY;
}

static bool agrees(enum finding finding)
{
    return finding == AGREES || finding == AGREES_ANYWAY;
}

/* Whether the scheduler may have acted as if `second` came before `first`. */
static bool may_overtake(const struct verifier *verifier, const struct step *first, const struct step *second)
{
    int64_t gap_us = second->at.time_us - first->at.time_us;
    if (first->at.order == BEFORE_RECORDING || gap_us > DELAY_US + verifier->follower.recording->resolution_us ||
        ((first->kind == STEP_NODE) == (second->kind == STEP_NODE) && first->subject == second->subject))
        return false;
    /* All pods come in one watch stream, so the scheduler knew of every change to a pod that came before this pod's
     * creation. */
    if (second->kind == STEP_BIND || second->kind == STEP_NOMINATE)
        return first->kind == STEP_NODE || first->at.order > follower_pod(&verifier->follower, second)->created.order;
    return first->kind != STEP_BIND || second->at.order < first->at.order ||
           (verifier->follower.recording->kind == RECORDING_AUDIT && gap_us <= LOGGING_DELAY_US);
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
    if (MAX(from, to) >= verifier->follower.playback.steps.count || !may_move(verifier, from, to))
        return false;
    playback_move(&verifier->follower.playback, from, to);
    enum finding findings[MAX_MOVE_DISTANCE + 1];
    int gain = 0;
    bool is_repaired = judge(verifier, repaired, false) != DISAGREES;
    for (size_t i = 0; is_repaired && i < count; i++) {
        findings[i] = judge(verifier, first + i, step_at(verifier, first + i)->finding != DISAGREES);
        gain += (step_at(verifier, first + i)->finding == DISAGREES) -
                (findings[i] == DISAGREES ||
                 (findings[i] == UNKNOWN_NODE && step_at(verifier, first + i)->finding != UNKNOWN_NODE));
    }
    for (size_t i = 0; gain > 0 && i < count; i++)
        step_at(verifier, first + i)->finding = findings[i];
    if (gain <= 0)
        playback_move(&verifier->follower.playback, to, from);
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
    const struct recorded_pod *pod = follower_pod(&verifier->follower, step_at(verifier, position));
    struct binding binding = follower_seek_binding(&verifier->follower, position);
    struct explanation *explanation = pipeline_explain(binding.pipeline, binding.question);
    explanation_keep_best(explanation, pod->node);
    vec_push(
        &verification->disagreements,
        (struct disagreement){pod->bound.time_us - verifier->follower.recording->start_us, pod->node, explanation});
}

static void count_findings(struct verifier *verifier, struct verification *verification)
{
    for (size_t position = 0; position < verifier->follower.playback.steps.count; position++) {
        enum finding finding = step_at(verifier, position)->finding;
        verification->bindings += finding != NO_BINDING;
        verification->agreed += agrees(finding);
        verification->decisions += agrees(finding) || finding == DISAGREES;
        verification->contested += finding == AGREES || finding == DISAGREES;
        verification->contested_agreed += finding == AGREES;
        verification->other_schedulers += finding == OTHER_SCHEDULER;
        verification->unknown_nodes += finding == UNKNOWN_NODE;
        if (finding == DISAGREES)
            add_disagreement(verifier, position, verification);
    }
}

static void repair_all(struct verifier *verifier)
{
    size_t repairs = 0, failures = 0;
    for (size_t round = 0, before = SIZE_MAX; repairs != before && round < MAX_ROUNDS; round++) {
        before = repairs;
        for (size_t position = 0; position < verifier->follower.playback.steps.count; position++) {
            if (failures > PATIENCE && failures > FAILURES_PER_REPAIR * repairs)
                return;
            if (step_at(verifier, position)->finding == DISAGREES)
                ++*(repair(verifier, position) ? &repairs : &failures);
        }
    }
}

void verify(const struct scenario *scenario, struct verification *verification)
{
    struct verifier verifier = {0};
    follower_init(&verifier.follower, scenario);
    sampler_init(&verifier.sampler, &verifier.follower);
    *verification = (struct verification){.order = verifier.sampler.order};
    for (size_t position = 0; position < verifier.follower.playback.steps.count; position++) {
        verification->agreed_as_recorded +=
            agrees(step_at(&verifier, position)->finding = judge(&verifier, position, true));
        bool is_sampled = verifier.ranking.sample_size < verifier.ranking.feasible.count;
        verification->sampled += is_sampled;
        verification->sampled_best += is_sampled && !verifier.ranking.better;
    }
    repair_all(&verifier);
    count_findings(&verifier, verification);
    sampler_free(&verifier.sampler);
    follower_free(&verifier.follower);
}

void verification_free(struct verification *verification)
{
    FOR_EACH (disagreement, verification->disagreements)
        explanation_destroy(disagreement->explanation);
    vec_free(&verification->disagreements);
}
