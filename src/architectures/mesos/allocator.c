/* Mesos' allocator, which offers the free resources of agents (nodes) to frameworks by dominant resource fairness.
 * What it has offered is locked until the framework answers. A model of src/master/allocator/mesos/hierarchical.cpp
 * in Mesos. */
#include <gsl/gsl_randist.h>

#include "architectures/mesos/framework.h"
#include "base/random.h"

struct mesos_allocator {
    VEC(struct framework) frameworks;
    VEC(struct resources) locks; /* Indexed by node id: what is on offer to any framework. */
    /* The idle frameworks that have waiting pods, and the nodes that have something to offer. */
    VEC(struct framework *) candidates;
    node_array agents;
    gsl_rng *random;
    struct resources capacity;
    /* When the last allocation was, and with `offers: all` when the next one is due. */
    int64_t allocated_us, armed_us;
    uint64_t replies, changes_at_allocation;
    /* The earliest time at which a declined offer may be repeated and could then be accepted. */
    int64_t filter_ends_us;
};

static void start(struct scheduling *scheduling)
{
    struct mesos_allocator *allocator = scheduling->state;
    FOR_EACH (worker, scheduling->workers)
        vec_push(&allocator->frameworks, (struct framework){worker, .hoard_until_us = TIME_NEVER});
    allocator->random = random_stream(scheduling->cluster->seed, "mesos");
    allocator->allocated_us = allocator->armed_us = allocator->filter_ends_us = TIME_NEVER;
}

static void stop(void *state)
{
    struct mesos_allocator *allocator = state;
    FOR_EACH (framework, allocator->frameworks) {
        vec_free(&framework->offer_states);
        vec_free(&framework->agents);
    }
    vec_free(&allocator->frameworks);
    vec_free(&allocator->locks);
    vec_free(&allocator->candidates);
    vec_free(&allocator->agents);
    gsl_rng_free(allocator->random);
}

/* Adds resources to the framework's offer on a node, or removes them if `sign` is -1. */
static void lock(struct scheduling *scheduling, struct framework *framework, const struct node *node,
                 struct resources resources, int sign)
{
    resources_add(&((struct mesos_allocator *)scheduling->state)->locks.items[node->id], resources, sign);
    resources_add(&framework->offer_states.items[node->id].offered, resources, sign);
    resources_add(&framework->offered, resources, sign);
    resources_add(&scheduling->locked, resources, sign);
}

static void offer(struct scheduling *scheduling, struct framework *framework, struct node *node,
                  struct resources resources)
{
    if (!framework->offer_states.items[node->id].is_offered)
        vec_push(&framework->agents, node);
    framework->offer_states.items[node->id].is_offered = framework->has_new_offers = true;
    framework->offers++;
    lock(scheduling, framework, node, resources, 1);
}

static void decline_all(struct scheduling *scheduling, struct framework *framework)
{
    FOR_EACH (node, framework->agents) {
        struct offer_state *offer_state = &framework->offer_states.items[(*node)->id];
        struct resources unused = offer_state->offered;
        lock(scheduling, framework, *node, unused, -1);
        *offer_state = (struct offer_state){
            .declined = unused,
            .declined_until_us = time_after(scheduling->now_us, scheduling->architecture->mesos.refusal_us),
            .changes_declined = framework->changes_planned};
    }
    framework->agents.count = 0;
    framework->hoard_until_us = TIME_NEVER;
    ((struct mesos_allocator *)scheduling->state)->replies++;
}

static void bound(struct scheduling *scheduling, const struct proposal *proposal)
{
    struct mesos_allocator *allocator = scheduling->state;
    struct framework *framework = &allocator->frameworks.items[worker_for(scheduling, proposal->queued)->index];
    if (proposal->node->id >= framework->offer_states.count)
        return;
    struct resources need = pod_need(&proposal->queued->pod),
                     offered = framework->offer_states.items[proposal->node->id].offered;
    lock(scheduling, framework, proposal->node, resources_min(need, offered), -1);
}

static void transaction_ended(struct scheduling *scheduling, const struct transaction *transaction)
{
    struct mesos_allocator *allocator = scheduling->state;
    struct framework *framework = &allocator->frameworks.items[transaction->worker->index];
    framework->placed_nothing = !transaction->placed;
    if (!framework->is_hoarding) {
        decline_all(scheduling, framework);
        return;
    }
    allocator->replies++;
    if (transaction->placed || framework->hoard_until_us == TIME_NEVER)
        framework->hoard_until_us = time_after(scheduling->now_us, scheduling->architecture->mesos.offer_timeout_us);
}

/* Whether these resources may be offered to the framework. An offer that is no larger than one which it declined is
 * repeated only when something has changed and the refusal period is over. */
static bool may_offer(struct scheduling *scheduling, const struct framework *framework, const struct node *node,
                      struct resources resources)
{
    struct mesos_allocator *allocator = scheduling->state;
    const struct offer_state *offer_state = &framework->offer_states.items[node->id];
    if (offer_state->is_offered)
        return !resources_cover((struct resources){0}, resources);
    if (!offer_state->changes_declined || !resources_cover(offer_state->declined, resources))
        return true;
    if (offer_state->changes_declined == scheduling_changes(scheduling))
        return false;
    if (offer_state->declined_until_us > scheduling->now_us)
        allocator->filter_ends_us = MIN(allocator->filter_ends_us, offer_state->declined_until_us);
    return offer_state->declined_until_us <= scheduling->now_us;
}

static double share_of(const struct mesos_allocator *allocator, const struct framework *framework)
{
    struct resources allocated = framework->worker->allocation;
    resources_add(&allocated, framework->offered, 1);
    return dominant_share(allocated, allocator->capacity) / framework->worker->spec->weight;
}

static bool goes_before(const struct mesos_allocator *allocator, const struct framework *a, const struct framework *b)
{
    int order = COMPARE(share_of(allocator, a), share_of(allocator, b));
    order = order ? order : COMPARE(a->offers, b->offers);
    return order ? order < 0 : strcmp(a->worker->spec->name, b->worker->spec->name) < 0;
}

static struct resources remainder_of(const struct mesos_allocator *allocator, const struct node *node)
{
    return node_free_beyond(node, allocator->locks.items[node->id]);
}

static void offer_agent_by_agent(struct scheduling *scheduling, struct mesos_allocator *allocator)
{
    gsl_ran_shuffle(allocator->random, allocator->agents.items, allocator->agents.count, sizeof(struct node *));
    FOR_EACH (node, allocator->agents) {
        struct resources resources = remainder_of(allocator, *node);
        struct framework *first = NULL;
        FOR_EACH (candidate, allocator->candidates)
            if (may_offer(scheduling, *candidate, *node, resources) &&
                (!first || goes_before(allocator, *candidate, first)))
                first = *candidate;
        if (first)
            offer(scheduling, first, *node, resources);
    }
}

/* Offers everything that is free to one framework. A framework that placed nothing with its last offer lets the
 * others go first, or it could starve them for ever. */
static void offer_all_to_one(struct scheduling *scheduling, struct mesos_allocator *allocator)
{
    struct framework *first = NULL;
    FOR_EACH (item, allocator->candidates) {
        struct framework *candidate = *item;
        bool is_interested = false;
        for (size_t i = 0; !is_interested && i < allocator->agents.count; i++)
            is_interested = may_offer(scheduling, candidate, allocator->agents.items[i],
                                      remainder_of(allocator, allocator->agents.items[i]));
        if (is_interested &&
            (!first || (candidate->placed_nothing != first->placed_nothing ? first->placed_nothing
                                                                           : goes_before(allocator, candidate, first))))
            first = candidate;
    }
    if (!first)
        return;
    FOR_EACH (candidate, allocator->candidates)
        (*candidate)->placed_nothing &= first->placed_nothing && *candidate != first;
    FOR_EACH (node, allocator->agents)
        offer(scheduling, first, *node, remainder_of(allocator, *node));
}

static void list_candidates_and_agents(struct scheduling *scheduling, struct mesos_allocator *allocator)
{
    struct cluster *cluster = scheduling->cluster;
    cluster_refresh(cluster);
    allocator->capacity = cluster_capacity(cluster);
    allocator->candidates.count = allocator->agents.count = 0;
    vec_cover(&allocator->locks, cluster->nodes.count);
    FOR_EACH (framework, allocator->frameworks) {
        if (framework->worker->is_busy || g_sequence_is_empty(framework->worker->job_queue))
            continue;
        vec_cover(&framework->offer_states, cluster->nodes.count);
        vec_push(&allocator->candidates, framework);
    }
    FOR_EACH (node, cluster->order) {
        struct resources locked = allocator->locks.items[(*node)->id];
        bool is_locked = !resources_cover((struct resources){0}, locked),
             has_free = !resources_cover((struct resources){0}, node_free_beyond(*node, locked));
        if (node_free(*node, RESOURCE_PODS) > 0 &&
            (has_free || (!is_locked && resources_cover((struct resources){0}, scheduling->min_needed))))
            vec_push(&allocator->agents, *node);
    }
}

/* Makes offers, and lets the frameworks plan on them. Returns whether any framework began a transaction. */
static bool allocate(struct scheduling *scheduling, struct mesos_allocator *allocator)
{
    list_candidates_and_agents(scheduling, allocator);
    allocator->filter_ends_us = allocator->armed_us = TIME_NEVER;
    allocator->allocated_us = scheduling->now_us;
    allocator->changes_at_allocation = scheduling_changes(scheduling) + allocator->replies;
    if (allocator->agents.count)
        (scheduling->architecture->mesos.offers_all ? offer_all_to_one : offer_agent_by_agent)(scheduling, allocator);
    bool has_begun = false;
    FOR_EACH (candidate, allocator->candidates) {
        bool may_have_enough = (*candidate)->is_hoarding &&
                               (*candidate)->changes_planned != scheduling_changes(scheduling) &&
                               (*candidate)->agents.count;
        if ((*candidate)->has_new_offers || may_have_enough) {
            framework_consider(scheduling, *candidate);
            has_begun = true;
        }
    }
    return has_begun;
}

/* Takes the offers back from each hoarding framework that has timed out or has no pods left. Returns the time of the
 * next timeout. */
static int64_t end_hoards(struct scheduling *scheduling, struct mesos_allocator *allocator)
{
    int64_t next_us = TIME_NEVER;
    FOR_EACH (framework, allocator->frameworks) {
        if (framework->worker->is_busy || !framework->agents.count)
            continue;
        if (framework->hoard_until_us <= scheduling->now_us || g_sequence_is_empty(framework->worker->job_queue))
            decline_all(scheduling, framework);
        next_us = MIN(next_us, framework->hoard_until_us);
    }
    return next_us;
}

static int64_t next_allocation_us(const struct scheduling *scheduling, struct mesos_allocator *allocator)
{
    bool has_changes = allocator->changes_at_allocation != scheduling_changes(scheduling) + allocator->replies;
    int64_t interval_us = scheduling->architecture->interval_us;
    if (!scheduling->architecture->mesos.offers_all) {
        int64_t tick_us = scheduling_next_tick_us(scheduling, allocator->allocated_us);
        return !scheduling->pods_in_job_queues ? TIME_NEVER
               : has_changes                   ? tick_us
                                               : MAX(tick_us, allocator->filter_ends_us);
    }
    if (has_changes)
        allocator->armed_us = MIN(allocator->armed_us, time_after(scheduling->now_us, interval_us));
    return MIN(allocator->armed_us, allocator->filter_ends_us);
}

static bool work(struct scheduling *scheduling)
{
    struct mesos_allocator *allocator = scheduling->state;
    int64_t hoard_ends_us = end_hoards(scheduling, allocator);
    if (next_allocation_us(scheduling, allocator) <= scheduling->now_us && allocate(scheduling, allocator))
        return true;
    int64_t allocation_us = next_allocation_us(scheduling, allocator);
    scheduling->due_us = MIN(hoard_ends_us, allocation_us);
    return false;
}

const struct model model_mesos = {
    .state_size = sizeof(struct mesos_allocator),
    .tracks_allocations = true,
    .start = start,
    .stop = stop,
    .work = work,
    .bound = bound,
    .transaction_ended = transaction_ended,
};
