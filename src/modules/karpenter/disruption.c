/* The loop that tries the methods of disruption in turn, and the commands that it starts. Mirrors controller.go and
 * queue.go in pkg/controllers/disruption. A pass is skipped if nothing has changed since the last one. */
#include "modules/karpenter/consolidation.h"

#define POLLING_US (10 * SECOND_US)
#define VALIDATION_US (15 * SECOND_US)
#define RESTART_US SECOND_US /* The loop goes on once the API server has a command's claims. */
#define LONGEST_REST_US (5 * MINUTE_US)
#define COMMAND_TIMEOUT_US (10 * MINUTE_US)

static void on_loop(struct world *world, struct timer *timer);

static bool is_in_endless_loop(const struct karpenter *karpenter)
{
    return loop_is_endless(&karpenter->futile, world_progress(karpenter->world), LOOP_OF_CONSOLIDATION,
                           world_now_us(karpenter->world));
}

/* Disruption stops at the end of the window, because no saving is counted after that. Without a window it goes on
 * until the cluster has settled, is in an endless loop, or has waited a week for a scheduled budget. */
static bool may_run_at(const struct karpenter *karpenter, int64_t time_us)
{
    int64_t end_us = scenario_sources_end_us(world_scenario(karpenter->world));
    return end_us ? time_us <= end_us
                  : !is_in_endless_loop(karpenter) && time_us - karpenter->last_change_us <= 7 * DAY_US;
}

/* Makes sure that the first pass at or after this time is not skipped. */
static void wake(struct karpenter *karpenter, int64_t time_us)
{
    if (time_us == TIME_NEVER ||
        (timer_is_set(&karpenter->loop.timer) && (karpenter->is_validating || karpenter->loop.due_us <= time_us)))
        return;
    int64_t passes = MAX((time_us - karpenter->last_pass_us + POLLING_US - 1) / POLLING_US, 1);
    time_us = karpenter->last_pass_us + passes * POLLING_US;
    if (may_run_at(karpenter, time_us))
        alarm_set(karpenter->world, &karpenter->loop, time_us, on_loop);
}

void disruption_note_change(struct karpenter *karpenter, bool ends_rest)
{
    int64_t now_us = world_now_us(karpenter->world);
    if (ends_rest) {
        karpenter->changes++;
        karpenter->last_change_us = karpenter->rest_began_us = now_us;
    }
    wake(karpenter, now_us + 1);
}

static void command_free(struct command *command)
{
    vec_free(&command->candidates);
    vec_free(&command->claims);
    vec_free(&command->replacements);
}

void disruption_free(struct karpenter *karpenter)
{
    if (karpenter->proposed)
        command_free(karpenter->proposed);
    FOR_EACH (node, karpenter->by_name)
        if ((*node)->command)
            command_free((*node)->command);
}

/* Ends the command. Its nodes are drained if its replacements are ready, and otherwise go back into service. */
static void on_check(struct world *world, struct timer *timer)
{
    struct command *command = TIMER_OWNER(timer, struct command, check);
    bool is_ready = true;
    FOR_EACH (node, command->replacements) {
        is_ready &= (*node)->is_initialized;
        (*node)->command = (*node)->command == command ? NULL : (*node)->command;
    }
    FOR_EACH (item, command->candidates) {
        struct tracked_node *node = *item;
        node->command = NULL;
        if (node->state != NODE_MARKED)
            continue;
        if (!is_ready) {
            node_set_disrupted(node, false);
            node_set_state(node, NODE_STAYING);
            continue;
        }
        world_log(world, (struct logged_event){&karpenter_disruptions[reason_of(command->method)], node->pool->name, 0,
                                               1, node->machine->node->name});
        termination_begin(node);
    }
    command_free(command);
}

void command_note_node(struct tracked_node *node)
{
    struct command *command = node->command;
    if (!command)
        return;
    bool is_ready = true, is_lost = false;
    FOR_EACH (other, command->replacements) {
        is_ready &= (*other)->is_initialized;
        is_lost |= (*other)->state == NODE_GONE;
    }
    if (is_ready || is_lost)
        world_set_timer(node->karpenter->world, &command->check, world_now_us(node->karpenter->world), EVENT_TIMER,
                        on_check);
}

/* Counts the command as futile unless the nodes that stay now cost less than ever, or a drifted node goes. */
static void watch_for_loop(struct karpenter *karpenter, const struct command *command)
{
    struct world *world = karpenter->world;
    double price = 0;
    FOR_EACH (node, karpenter->by_name)
        price += (*node)->state == NODE_STAYING ? (*node)->price + 1e-6 : 0;
    bool is_fresh = !loop_guard_repeats(&karpenter->futile, world_progress(world));
    if (is_fresh || price < karpenter->lowest_price * (1 - 1e-9) || command->method == METHOD_DRIFT) {
        karpenter->lowest_price = price;
        karpenter->futile = (struct loop_guard){0};
    }
    loop_guard_count(&karpenter->futile, world_progress(world));
    if (is_in_endless_loop(karpenter))
        warnings_add_once(
            world_warnings(world), "endless consolidation",
            "by %g s Karpenter has disrupted nodes %u times with no saving, while nothing else happened: the "
            "scheduler does not place the evicted pods as it plans, so it launches nodes again",
            to_seconds(world_now_us(world)), (unsigned)karpenter->futile.repeats);
}

static void start(struct karpenter *karpenter)
{
    struct world *world = karpenter->world;
    struct command *command = karpenter->proposed;
    karpenter->proposed = NULL;
    if (command->method != METHOD_EMPTINESS)
        plan_nominate(karpenter->plan);
    FOR_EACH (claim, command->claims) {
        vec_push(&command->replacements, launch_node(karpenter, claim->pool, &claim->options,
                                                     command->candidates.items[0]->machine->node->name));
        vec_last(&command->replacements)->command = command;
    }
    FOR_EACH (node, command->candidates) {
        (*node)->command = command;
        node_set_disrupted(*node, true);
        node_set_state(*node, NODE_MARKED);
    }
    world_set_timer(world, &command->check, world_now_us(world) + (command->claims.count ? COMMAND_TIMEOUT_US : 0),
                    EVENT_TIMER, on_check);
    watch_for_loop(karpenter, command);
}

/* A method that has found nothing rests until the cluster changes, or for five minutes. */
static bool is_resting(struct karpenter *karpenter, enum method method, int64_t *until_us)
{
    int64_t rested_us = world_now_us(karpenter->world) - karpenter->rest_began_us;
    if (rested_us >= LONGEST_REST_US) {
        karpenter->changes++;
        karpenter->rest_began_us += rested_us / LONGEST_REST_US * LONGEST_REST_US;
    }
    if (method == METHOD_DRIFT || karpenter->rests_at[method] != karpenter->changes)
        return false;
    *until_us = MIN(*until_us, karpenter->rest_began_us + LONGEST_REST_US);
    return true;
}

/* Karpenter creates no claim in a pool that is over its limits. */
static bool is_over_limits(const struct command *command)
{
    FOR_EACH (claim, command->claims)
        if (pool_is_over_limits(claim->pool))
            return true;
    return false;
}

/* Tries the methods from this one on, and returns whether one has proposed a command. */
static bool propose(struct karpenter *karpenter, enum method first, int64_t *until_us)
{
    if (!karpenter->proposed)
        karpenter->proposed =
            arena_copy(world_arena(karpenter->world), &(struct command){karpenter}, sizeof(struct command));
    struct command *command = karpenter->proposed;
    tracked_nodes candidates = {0};
    bool is_found = false;
    for (enum method method = first; method < METHODS && !is_found; method++) {
        if (method == first || reason_of(method) != reason_of(method - 1))
            candidates_list(karpenter, reason_of(method), &candidates, until_us);
        if (!candidates.count || is_resting(karpenter, method, until_us))
            continue;
        bool is_held_back = false;
        command->method = method;
        pools_apply_budgets(karpenter, reason_of(method), until_us);
        is_found = command_compute(command, &candidates, &is_held_back) && !is_over_limits(command);
        if (!is_found && !is_held_back)
            karpenter->rests_at[method] = karpenter->changes;
    }
    vec_free(&candidates);
    return is_found;
}

static void on_loop(struct world *world, struct timer *timer)
{
    struct karpenter *karpenter = TIMER_OWNER(timer, struct karpenter, loop.timer);
    int64_t now_us = world_now_us(world), until_us = TIME_NEVER;
    bool was_validating = karpenter->is_validating;
    karpenter->last_pass_us = now_us;
    karpenter->is_validating = false;
    bool starts = was_validating && command_validate(karpenter->proposed);
    if (!starts && propose(karpenter, was_validating ? karpenter->proposed->method + 1 : METHOD_EMPTINESS, &until_us)) {
        karpenter->is_validating = karpenter->proposed->method != METHOD_DRIFT;
        starts = !karpenter->is_validating;
    }
    if (starts)
        start(karpenter);
    int64_t next_us = now_us + (karpenter->is_validating ? VALIDATION_US : RESTART_US);
    if ((karpenter->is_validating || starts) && may_run_at(karpenter, next_us)) {
        timer_cancel(timer);
        alarm_set(world, &karpenter->loop, next_us, on_loop);
        return;
    }
    karpenter->is_validating = false;
    wake(karpenter, was_validating ? now_us + 1 : until_us);
}
