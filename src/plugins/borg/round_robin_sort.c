/* Within a priority, the namespaces take turns. Each pod gets the first round that its namespace has yet to fill. */
#include "plugins/registry.h"

struct state {
    struct map rounds_of_pods, last_rounds, present_rounds; /* By submission; by namespace and priority; by priority. */
};

static size_t number_at(const struct map *map, uint64_t key)
{
    return GPOINTER_TO_SIZE(map_get(map, key));
}

static struct queue_key queue_sort(void *context, const struct pod *pod, int64_t timestamp_us)
{
    struct state *state = context;
    size_t round = number_at(&state->rounds_of_pods, pod->submission);
    if (!round) {
        uint64_t user = hash_address((uint32_t)pod->priority, pod->spec->namespace);
        round =
            MAX(number_at(&state->last_rounds, user) + 1, number_at(&state->present_rounds, (uint32_t)pod->priority));
        map_put(&state->last_rounds, user, GSIZE_TO_POINTER(round));
        map_put(&state->rounds_of_pods, pod->submission, GSIZE_TO_POINTER(round));
    }
    return (struct queue_key){-(int64_t)pod->priority, (int64_t)round};
}

static void post_bind(void *context, const struct pod *pod, const struct node *node)
{
    struct state *state = context;
    uint64_t priority = (uint32_t)pod->priority;
    size_t round = MAX(number_at(&state->present_rounds, priority), number_at(&state->rounds_of_pods, pod->submission));
    map_put(&state->present_rounds, priority, GSIZE_TO_POINTER(round));
    map_remove(&state->rounds_of_pods, pod->submission);
}

static void stop(void *context)
{
    struct state *state = context;
    map_free(&state->rounds_of_pods);
    map_free(&state->last_rounds);
    map_free(&state->present_rounds);
}

const struct plugin plugin_round_robin_sort = {
    .name = "RoundRobinSort",
    .summary = "attempts pods by priority, and within one lets the namespaces take turns",
    .points = AT(QUEUE_SORT) | AT(POST_BIND),
    .state_size = sizeof(struct state),
    .stop = stop,
    .queue_sort = queue_sort,
    .overrides_backoff = true,
    .post_bind = post_bind,
};
