/* A plan, the time that it takes, and its commit. Every pod passes the filters again when it is committed. */
#include "architectures/parts.h"

struct turn *turn_create(struct worker *worker)
{
    struct turn *turn = g_new0(struct turn, 1);
    turn->worker = worker;
    return turn;
}

void turn_destroy(struct turn *turn)
{
    vec_free(&turn->picks);
    g_free(turn);
}

static const struct decision *ask(struct scheduling *scheduling, struct applicant *applicant, struct question question,
                                  bool is_reported)
{
    const struct decision *decision = pipeline_decide(applicant->pipeline, &question);
    if (!applicant->watched || !is_reported || (question.among && decision->kind != DECISION_NODE))
        return decision;
    scheduler_report(scheduling->core, applicant, question, scheduling->now_us);
    return pipeline_decide(applicant->pipeline, &question);
}

const struct decision *turn_ask(struct scheduling *scheduling, struct applicant *applicant, const uint64_t *among,
                                bool with_post_filter)
{
    struct worker *worker = worker_for(scheduling, applicant);
    struct question question = {&applicant->pod, applicant->nominated, worker->start_index, among, !with_post_filter};
    const struct decision *decision = ask(scheduling, applicant, question, true);
    if (decision->walked)
        worker->start_index = (worker->start_index + decision->examined) % scheduling->cluster->order.count;
    return decision;
}

static bool fits(struct scheduling *scheduling, struct applicant *applicant, const struct node *node, bool is_reported)
{
    if (!node->present)
        return false;
    cluster_refresh(scheduling->cluster);
    vec_cover(&scheduling->among, scheduling->cluster->columns.blocks);
    bits_assign(scheduling->among.items, node->position, true);
    struct question question = {&applicant->pod, applicant->nominated, node->position, scheduling->among.items, true};
    bool is_feasible = ask(scheduling, applicant, question, is_reported)->kind == DECISION_NODE;
    bits_assign(scheduling->among.items, node->position, false);
    return is_feasible;
}

bool turn_fits(struct scheduling *scheduling, struct applicant *applicant, const struct node *node)
{
    return fits(scheduling, applicant, node, true);
}

static uint64_t *placements_on(struct scheduling *scheduling, const struct node *node)
{
    vec_cover(&scheduling->placements, node->id);
    return &scheduling->placements.items[node->id];
}

void turn_pick(struct scheduling *scheduling, struct turn *turn, struct applicant *applicant, struct node *node)
{
    vec_push(&turn->picks,
             (struct pick){applicant, applicant->job_in_line->rank, node, node ? *placements_on(scheduling, node) : 0});
}

static void put_on(struct scheduling *scheduling, struct applicant *applicant, struct node *node)
{
    applicant->pod.start_s = scheduling->now_us / SECOND_US;
    cluster_add_pod(scheduling->cluster, node, &applicant->pod,
                    pipeline_pick_cards(applicant->pipeline, &applicant->pod, node));
}

void turn_plan(struct scheduling *scheduling, struct turn *turn, struct applicant *applicant, struct node *node)
{
    turn_pick(scheduling, turn, applicant, node);
    put_on(scheduling, applicant, node);
}

void turn_lift(struct scheduling *scheduling, const struct turn *turn, size_t first)
{
    for (size_t i = turn->picks.count; i-- > first;) {
        const struct pick *pick = &turn->picks.items[i];
        if (pick->applicant && pick->node && !pick->is_refused)
            cluster_remove_pod(scheduling->cluster, pick->node, &pick->applicant->pod);
    }
}

void turn_seal(struct scheduling *scheduling, struct turn *turn, int64_t duration_us)
{
    FOR_EACH (pick, turn->picks) {
        if (pick->applicant->standing == STANDING_IN_LINE)
            line_leave(scheduling, pick->applicant);
        pick->applicant->standing = STANDING_IN_TURN;
        pick->applicant->pick = pick;
    }
    if (turn->worker)
        turn->worker->is_busy = true;
    room_add(&scheduling->locked, turn->locked, 1);
    turn->end_us = time_after(scheduling->now_us, duration_us);
    scheduling->longest_turn_us = MAX(scheduling->longest_turn_us, duration_us);
    scheduling->turns_unchanged =
        scheduling->changes_at_turn == scheduling->core->changes ? scheduling->turns_unchanged + 1 : 1;
    scheduling->changes_at_turn = scheduling->core->changes;
    size_t at = 0;
    while (at < scheduling->turns.count && scheduling->turns.items[at]->end_us > turn->end_us)
        at++;
    vec_insert(&scheduling->turns, at, turn);
}

/* Finds the conflicts that must be known before the first pod is placed. */
static void judge(struct scheduling *scheduling, struct turn *turn)
{
    struct shared_state_rules rules = scheduling->architecture->shared_state;
    bool has_conflict = false;
    FOR_EACH (pick, turn->picks) {
        if (!pick->applicant || !pick->node)
            continue;
        pick->is_refused =
            (rules.compares_versions && pick->placements_seen != *placements_on(scheduling, pick->node)) ||
            (rules.is_all_or_nothing && !fits(scheduling, pick->applicant, pick->node, false));
        has_conflict |= pick->is_refused;
        if (rules.is_all_or_nothing && !pick->is_refused)
            put_on(scheduling, pick->applicant, pick->node);
    }
    if (!rules.is_all_or_nothing)
        return;
    turn_lift(scheduling, turn, 0);
    FOR_EACH (pick, turn->picks)
        pick->is_refused = has_conflict && pick->node;
}

bool worker_attempt(struct scheduling *scheduling, struct worker *worker, struct applicant *applicant,
                    struct proposal *proposal)
{
    struct scheduler *core = scheduling->core;
    size_t *start_index = &(scheduling->model->has_one_line ? scheduling->workers.items : worker)->start_index;
    core->start_index = *start_index;
    bool proposed = scheduler_attempt(core, applicant, scheduling->now_us, proposal);
    *start_index = core->start_index;
    return proposed;
}

static void count_pod(struct scheduling *scheduling, struct turn *turn, const struct applicant *applicant,
                      bool is_placed)
{
    (*(is_placed ? &turn->placed : &turn->refused))++;
    scheduling->listener(scheduling->listener_context,
                         &(struct effort){worker_for(scheduling, applicant)->index, scheduling->now_us,
                                          .pods_placed = is_placed, .pods_refused = !is_placed});
}

static bool commit_pick(struct scheduling *scheduling, struct turn *turn, struct pick *pick, struct proposal *proposal)
{
    struct applicant *applicant = pick->applicant;
    struct node *node = pick->node;
    if (node && (pick->is_refused || !fits(scheduling, applicant, node, false))) {
        count_pod(scheduling, turn, applicant, false);
        return false;
    }
    if (!node && !architecture_preempts(scheduling->architecture)) {
        const struct decision *decision = turn_ask(scheduling, applicant, NULL, false);
        if (decision->kind != DECISION_NODE)
            return false;
        node = decision->node;
    }
    pick->applicant = NULL;
    applicant->standing = STANDING_OUTSIDE;
    applicant->was_assumed = false;
    bool proposed = node ? scheduler_place(scheduling->core, applicant, node, scheduling->now_us, proposal)
                         : worker_attempt(scheduling, turn->worker, applicant, proposal);
    if ((proposed && proposal->kind == PROPOSAL_BIND) || applicant->standing == STANDING_PERMIT)
        count_pod(scheduling, turn, applicant, true);
    return proposed;
}

/* The losers of a shared-state commit go to the back of the line after a pause. Other pods keep their places. */
static void send_back(struct scheduling *scheduling, const struct turn *turn)
{
    bool pauses = turn->refused && scheduling->architecture->kind == ARCHITECTURE_SHARED_STATE;
    struct turn *pause = pauses ? turn_create(NULL) : NULL;
    FOR_EACH (pick, turn->picks) {
        struct applicant *applicant = pick->applicant;
        if (applicant && pause)
            vec_push(&pause->picks, (struct pick){applicant});
        else if (applicant && turn->worker)
            line_join(scheduling, applicant, pick->rank);
        else if (applicant)
            line_join(scheduling, applicant,
                      (struct rank){RANK_ACTIVE,
                                    pipeline_queue_key(applicant->pipeline, &applicant->pod, scheduling->now_us),
                                    applicant->pod.submission});
    }
    if (pause)
        turn_seal(scheduling, pause, scheduling->architecture->shared_state.retry_us);
}

static void end(struct scheduling *scheduling, struct turn *turn)
{
    scheduling->turns.count--;
    room_add(&scheduling->locked, turn->locked, -1);
    send_back(scheduling, turn);
    if (turn->worker)
        turn->worker->is_busy = false;
    if (turn->worker && turn->placed + turn->refused)
        scheduling->listener(scheduling->listener_context,
                             &(struct effort){turn->worker->index, scheduling->now_us, .is_commit = true,
                                              .has_conflict = turn->refused});
    if (scheduling->model->turn_ended)
        scheduling->model->turn_ended(scheduling, turn);
    turn_destroy(turn);
}

bool turn_commit(struct scheduling *scheduling, struct proposal *proposal)
{
    struct turn *turn = vec_last(&scheduling->turns);
    if (!turn->is_committing && scheduling->architecture->kind == ARCHITECTURE_SHARED_STATE)
        judge(scheduling, turn);
    turn->is_committing = true;
    if (!turn->worker || turn->committed == turn->picks.count) {
        end(scheduling, turn);
        return false;
    }
    struct pick *pick = &turn->picks.items[turn->committed++];
    return pick->applicant && commit_pick(scheduling, turn, pick, proposal);
}
