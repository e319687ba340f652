/* RoundRobinSort: within a priority, the namespaces take turns, as users do in the Borg paper. It has no upstream file.
 *
 * Each pod is put in the first round in which its namespace has no pod yet. A pod that has been attempted waits for the
 * next scan of the queue, so that pods which do not fit block no others. */
#include "plugins/registry.h"
#include "sched/cycle.h"

struct place {
    size_t round, scan;
    bool was_attempted;
};

struct state {
    struct map places;                        /* By submission. */
    struct map last_rounds;                   /* By namespace and priority. */
    struct map present_rounds, present_scans; /* By priority. */
    struct arena arena;
    VEC(struct place *) free_list;
};

static size_t number_at(const struct map *map, uint64_t key)
{
    return GPOINTER_TO_SIZE(map_get(map, key));
}

static void raise_to(struct map *map, uint64_t key, size_t number)
{
    map_put(map, key, GSIZE_TO_POINTER(MAX(number_at(map, key), number)));
}

static struct place *place_of(struct state *state, const struct pod *pod)
{
    struct place *place = map_get(&state->places, pod->submission);
    if (place)
        return place;
    uint64_t priority = (uint32_t)pod->priority, user = hash_address(priority, pod->spec->namespace);
    place = state->free_list.count ? state->free_list.items[--state->free_list.count]
                                   : arena_new(&state->arena, struct place, 1);
    *place = (struct place){MAX(number_at(&state->last_rounds, user) + 1, number_at(&state->present_rounds, priority))};
    raise_to(&state->last_rounds, user, place->round);
    map_put(&state->places, pod->submission, place);
    return place;
}

static struct queue_key queue_sort(void *context, const struct pod *pod, int64_t timestamp_us)
{
    struct state *state = context;
    struct place *place = place_of(state, pod);
    place->scan = MAX(place->scan + place->was_attempted, number_at(&state->present_scans, (uint32_t)pod->priority));
    place->was_attempted = false;
    return (struct queue_key){-(int64_t)pod->priority, (int64_t)(place->scan << 32 | place->round)};
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    struct place *place = map_get(&state->places, cycle->pod->submission);
    if (place) {
        place->was_attempted = true;
        raise_to(&state->present_scans, (uint32_t)cycle->pod->priority, place->scan);
    }
    return STATUS_SKIP;
}

static void post_bind(void *context, const struct pod *pod, const struct node *node)
{
    struct state *state = context;
    struct place *place = map_get(&state->places, pod->submission);
    if (!place)
        return;
    raise_to(&state->present_rounds, (uint32_t)pod->priority, place->round);
    map_remove(&state->places, pod->submission);
    vec_push(&state->free_list, place);
}

static void stop(void *context)
{
    struct state *state = context;
    map_free(&state->places);
    map_free(&state->last_rounds);
    map_free(&state->present_rounds);
    map_free(&state->present_scans);
    vec_free(&state->free_list);
    arena_free(&state->arena);
}

const struct plugin plugin_round_robin_sort = {
    .name = "RoundRobinSort",
    .summary = "attempts pods by priority, and within one lets the namespaces take turns",
    .points = AT(QUEUE_SORT) | AT(PRE_FILTER) | AT(POST_BIND),
    .state_size = sizeof(struct state),
    .stop = stop,
    .queue_sort = queue_sort,
    .pre_filter = pre_filter,
    .overrides_backoff = true,
    .post_bind = post_bind,
};
