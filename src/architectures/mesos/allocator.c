/* Mesos' allocator. What it offers is locked until the framework answers. */
#include <gsl/gsl_randist.h>

#include "architectures/mesos/framework.h"
#include "base/random.h"

struct allocator {
    VEC(struct framework) frameworks;
    VEC(struct resources) locks; /* By node id, over all frameworks. */
    VEC(struct framework *) bidders;
    node_array agents;
    gsl_rng *random;
    struct resources capacity;
    int64_t allocated_us, armed_us;
    uint64_t replies, news_allocated;
    int64_t filter_ends_us; /* When something that was declined may next be offered to some purpose. */
};

static void start(struct scheduling *scheduling)
{
    struct allocator *allocator = scheduling->state;
    FOR_EACH (worker, scheduling->workers)
        vec_push(&allocator->frameworks, (struct framework){worker, .hoard_until_us = TIME_NEVER});
    allocator->random = random_stream(scheduling->cluster->seed, "mesos");
    allocator->allocated_us = allocator->armed_us = allocator->filter_ends_us = TIME_NEVER;
}

static void stop(void *state)
{
    struct allocator *allocator = state;
    FOR_EACH (framework, allocator->frameworks) {
        vec_free(&framework->dealings);
        vec_free(&framework->agents);
    }
    vec_free(&allocator->frameworks);
    vec_free(&allocator->locks);
    vec_free(&allocator->bidders);
    vec_free(&allocator->agents);
    gsl_rng_free(allocator->random);
}

static void lock(struct scheduling *scheduling, struct framework *framework, const struct node *node,
                 struct resources room, int sign)
{
    resources_add(&((struct allocator *)scheduling->state)->locks.items[node->id], room, sign);
    resources_add(&framework->dealings.items[node->id].offered, room, sign);
    resources_add(&framework->offered, room, sign);
    resources_add(&scheduling->locked, room, sign);
}

static void offer(struct scheduling *scheduling, struct framework *framework, struct node *node, struct resources room)
{
    if (!framework->dealings.items[node->id].is_offered)
        vec_push(&framework->agents, node);
    framework->dealings.items[node->id].is_offered = framework->has_new_offers = true;
    framework->offers++;
    lock(scheduling, framework, node, room, 1);
}

static void decline_all(struct scheduling *scheduling, struct framework *framework)
{
    FOR_EACH (node, framework->agents) {
        struct dealing *dealing = &framework->dealings.items[(*node)->id];
        struct resources unused = dealing->offered;
        lock(scheduling, framework, *node, unused, -1);
        *dealing = (struct dealing){.declined = unused,
                                    .declined_until_us =
                                        time_after(scheduling->now_us, scheduling->architecture->mesos.refusal_us),
                                    .changes_declined = framework->changes_planned};
    }
    framework->agents.count = 0;
    framework->hoard_until_us = TIME_NEVER;
    ((struct allocator *)scheduling->state)->replies++;
}

static void bound(struct scheduling *scheduling, const struct proposal *proposal)
{
    struct allocator *allocator = scheduling->state;
    struct framework *framework = &allocator->frameworks.items[worker_for(scheduling, proposal->queued)->index];
    if (proposal->node->id >= framework->dealings.count)
        return;
    struct resources need = pod_need(&proposal->queued->pod),
                     offered = framework->dealings.items[proposal->node->id].offered;
    lock(scheduling, framework, proposal->node, resources_min(need, offered), -1);
}

static void transaction_ended(struct scheduling *scheduling, const struct transaction *transaction)
{
    struct allocator *allocator = scheduling->state;
    struct framework *framework = &allocator->frameworks.items[transaction->worker->index];
    framework->was_fruitless = !transaction->placed;
    if (!framework->is_hoarding) {
        decline_all(scheduling, framework);
        return;
    }
    allocator->replies++;
    if (transaction->placed || framework->hoard_until_us == TIME_NEVER)
        framework->hoard_until_us = time_after(scheduling->now_us, scheduling->architecture->mesos.offer_timeout_us);
}

static bool wants(struct scheduling *scheduling, const struct framework *framework, const struct node *node,
                  struct resources room)
{
    struct allocator *allocator = scheduling->state;
    const struct dealing *dealing = &framework->dealings.items[node->id];
    if (dealing->is_offered)
        return !resources_cover((struct resources){0}, room);
    if (!dealing->changes_declined || !resources_cover(dealing->declined, room))
        return true;
    if (dealing->changes_declined == scheduling_changes(scheduling))
        return false;
    if (dealing->declined_until_us > scheduling->now_us)
        allocator->filter_ends_us = MIN(allocator->filter_ends_us, dealing->declined_until_us);
    return dealing->declined_until_us <= scheduling->now_us;
}

static double share_of(const struct allocator *allocator, const struct framework *framework)
{
    struct resources allocated = framework->worker->held;
    resources_add(&allocated, framework->offered, 1);
    return dominant_share(allocated, allocator->capacity) / framework->worker->spec->weight;
}

static bool goes_before(const struct allocator *allocator, const struct framework *a, const struct framework *b)
{
    int order = COMPARE(share_of(allocator, a), share_of(allocator, b));
    order = order ? order : COMPARE(a->offers, b->offers);
    return order ? order < 0 : strcmp(a->worker->spec->name, b->worker->spec->name) < 0;
}

static struct resources remainder_of(const struct allocator *allocator, const struct node *node)
{
    return node_spare(node, allocator->locks.items[node->id]);
}

static void offer_agent_by_agent(struct scheduling *scheduling, struct allocator *allocator)
{
    gsl_ran_shuffle(allocator->random, allocator->agents.items, allocator->agents.count, sizeof(struct node *));
    FOR_EACH (node, allocator->agents) {
        struct resources room = remainder_of(allocator, *node);
        struct framework *first = NULL;
        FOR_EACH (bidder, allocator->bidders)
            if (wants(scheduling, *bidder, *node, room) && (!first || goes_before(allocator, *bidder, first)))
                first = *bidder;
        if (first)
            offer(scheduling, first, *node, room);
    }
}

/* A framework that could do nothing with the last offer lets the others go first, or it could starve them for ever. */
static void offer_all_to_one(struct scheduling *scheduling, struct allocator *allocator)
{
    struct framework *first = NULL;
    FOR_EACH (item, allocator->bidders) {
        struct framework *bidder = *item;
        bool is_interested = false;
        for (size_t i = 0; !is_interested && i < allocator->agents.count; i++)
            is_interested = wants(scheduling, bidder, allocator->agents.items[i],
                                  remainder_of(allocator, allocator->agents.items[i]));
        if (is_interested &&
            (!first || (bidder->was_fruitless != first->was_fruitless ? first->was_fruitless
                                                                      : goes_before(allocator, bidder, first))))
            first = bidder;
    }
    if (!first)
        return;
    FOR_EACH (bidder, allocator->bidders)
        (*bidder)->was_fruitless &= first->was_fruitless && *bidder != first;
    FOR_EACH (node, allocator->agents)
        offer(scheduling, first, *node, remainder_of(allocator, *node));
}

static void list_parties(struct scheduling *scheduling, struct allocator *allocator)
{
    struct cluster *cluster = scheduling->cluster;
    cluster_refresh(cluster);
    allocator->capacity = cluster_capacity(cluster);
    allocator->bidders.count = allocator->agents.count = 0;
    vec_cover(&allocator->locks, cluster->nodes.count);
    FOR_EACH (framework, allocator->frameworks) {
        if (framework->worker->is_busy || g_sequence_is_empty(framework->worker->line))
            continue;
        vec_cover(&framework->dealings, cluster->nodes.count);
        vec_push(&allocator->bidders, framework);
    }
    FOR_EACH (node, cluster->order) {
        struct resources locked = allocator->locks.items[(*node)->id];
        bool is_locked = !resources_cover((struct resources){0}, locked),
             has_spare = !resources_cover((struct resources){0}, node_spare(*node, locked));
        if (node_free(*node, RESOURCE_PODS) > 0 &&
            (has_spare || (!is_locked && resources_cover((struct resources){0}, scheduling->least_need))))
            vec_push(&allocator->agents, *node);
    }
}

static bool allocate(struct scheduling *scheduling, struct allocator *allocator)
{
    list_parties(scheduling, allocator);
    allocator->filter_ends_us = allocator->armed_us = TIME_NEVER;
    allocator->allocated_us = scheduling->now_us;
    allocator->news_allocated = scheduling_changes(scheduling) + allocator->replies;
    if (allocator->agents.count)
        (scheduling->architecture->mesos.offers_all ? offer_all_to_one : offer_agent_by_agent)(scheduling, allocator);
    bool has_begun = false;
    FOR_EACH (bidder, allocator->bidders) {
        bool may_have_enough = (*bidder)->is_hoarding && (*bidder)->changes_planned != scheduling_changes(scheduling) &&
                               (*bidder)->agents.count;
        if ((*bidder)->has_new_offers || may_have_enough) {
            framework_consider(scheduling, *bidder);
            has_begun = true;
        }
    }
    return has_begun;
}

/* Returns when the next hoard runs out. */
static int64_t end_hoards(struct scheduling *scheduling, struct allocator *allocator)
{
    int64_t next_us = TIME_NEVER;
    FOR_EACH (framework, allocator->frameworks) {
        if (framework->worker->is_busy || !framework->agents.count)
            continue;
        if (framework->hoard_until_us <= scheduling->now_us || g_sequence_is_empty(framework->worker->line))
            decline_all(scheduling, framework);
        next_us = MIN(next_us, framework->hoard_until_us);
    }
    return next_us;
}

static int64_t next_allocation_us(const struct scheduling *scheduling, struct allocator *allocator)
{
    bool has_news = allocator->news_allocated != scheduling_changes(scheduling) + allocator->replies;
    int64_t interval_us = scheduling->architecture->interval_us;
    if (!scheduling->architecture->mesos.offers_all) {
        int64_t tick_us = scheduling_next_tick_us(scheduling, allocator->allocated_us);
        return !scheduling->pods_in_line ? TIME_NEVER : has_news ? tick_us : MAX(tick_us, allocator->filter_ends_us);
    }
    if (has_news)
        allocator->armed_us = MIN(allocator->armed_us, time_after(scheduling->now_us, interval_us));
    return MIN(allocator->armed_us, allocator->filter_ends_us);
}

static bool work(struct scheduling *scheduling)
{
    struct allocator *allocator = scheduling->state;
    int64_t hoard_ends_us = end_hoards(scheduling, allocator);
    if (next_allocation_us(scheduling, allocator) <= scheduling->now_us && allocate(scheduling, allocator))
        return true;
    int64_t allocation_us = next_allocation_us(scheduling, allocator);
    scheduling->due_us = MIN(hoard_ends_us, allocation_us);
    return false;
}

const struct model model_mesos = {
    .state_size = sizeof(struct allocator),
    .weighs_holdings = true,
    .start = start,
    .stop = stop,
    .work = work,
    .bound = bound,
    .transaction_ended = transaction_ended,
};
