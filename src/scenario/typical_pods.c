#include "scenario/typical_pods.h"

#include "base/bits.h"
#include "model/quantity.h"

/* With more kinds than this, sizes are rounded up to fewer and fewer binary digits. */
enum { TYPICAL_LIMIT = 256, FIRST_ROUNDING = 6 };

#define SHARE_COVERED 0.95

struct kind {
    int64_t millicpu, gpu_milli;
    const struct node_affinity *affinity;
    uint64_t affinity_hash;
    const char *models;
    size_t count;
};

struct count_kinds {
    VEC(struct kind) kinds;
    struct map numbers;
    size_t pods;
    struct arena *arena;
};

static const char *models_of(struct arena *arena, const struct node_affinity *affinity)
{
    const char *models = "";
    for (size_t i = 0; affinity && i < affinity->required.terms.count; i++)
        FOR_EACH (requirement, affinity->required.terms.items[i].labels)
            FOR_EACH (value, requirement->values)
                models = arena_format(arena, "%s%s%s", models, *models ? "|" : "", *value);
    return models;
}

static void count_kind(struct count_kinds *census, struct kind kind)
{
    size_t number = map_number(
        &census->numbers, hash_mix(hash_mix(kind.affinity_hash, (uint64_t)kind.millicpu), (uint64_t)kind.gpu_milli));
    census->pods += kind.count;
    if (number < census->kinds.count) {
        census->kinds.items[number].count += kind.count;
        return;
    }
    kind.models = kind.models ? kind.models : models_of(census->arena, kind.affinity);
    vec_push(&census->kinds, kind);
}

static void count_pods(struct count_kinds *census, const struct pod_spec *spec, struct pod_requests requests,
                       size_t count)
{
    bool is_choosy = requests.gpu_milli && node_affinity_has_requirements(&spec->node_affinity);
    if (count && !spec->is_node_agent)
        count_kind(census,
                   (struct kind){requests.cpu.amount, requests.gpu_milli, is_choosy ? &spec->node_affinity : NULL,
                                 is_choosy ? node_affinity_hash(1, &spec->node_affinity) : 0, .count = count});
}

static int compare_kinds(const void *a, const void *b)
{
    const struct kind *left = a, *right = b;
    if (left->count != right->count)
        return COMPARE(right->count, left->count);
    if (left->millicpu != right->millicpu)
        return COMPARE(right->millicpu, left->millicpu);
    if (left->gpu_milli != right->gpu_milli)
        return COMPARE(right->gpu_milli, left->gpu_milli);
    return strcmp(right->models, left->models);
}

/* Sorts the kinds. Returns how many of them are typical, and the pods in those. */
static size_t take_commonest(struct count_kinds *census, size_t *pods)
{
    size_t kept = 0;
    vec_sort(&census->kinds, compare_kinds);
    for (*pods = 0; (double)*pods < SHARE_COVERED * (double)census->pods && kept < census->kinds.count;)
        *pods += census->kinds.items[kept++].count;
    return kept;
}

static int64_t rounded_up(int64_t amount, int digits)
{
    int dropped = MAX(WORD_BITS - __builtin_clzll((uint64_t)amount | 1) - digits, 0);
    return (amount + (int64_t)bits_below((size_t)dropped)) >> dropped << dropped;
}

static void census_free(struct count_kinds *census)
{
    vec_free(&census->kinds);
    map_free(&census->numbers);
}

static void coarsen(struct count_kinds *census, int digits)
{
    struct count_kinds coarse = {.arena = census->arena};
    FOR_EACH (kind, census->kinds) {
        kind->millicpu = rounded_up(kind->millicpu, digits);
        kind->gpu_milli = kind->gpu_milli < MILLI ? MIN(rounded_up(kind->gpu_milli, digits), MILLI) : kind->gpu_milli;
        count_kind(&coarse, *kind);
    }
    census_free(census);
    *census = coarse;
}

static void count_all(struct count_kinds *census, const struct scenario *scenario)
{
    struct workload_cursor *cursor = workload_open(scenario->workload, SURVEY_SEED);
    for (const struct trace_event *event; (event = workload_next(cursor));)
        if (event->kind == TRACE_POD)
            count_pods(census, event->spec, trace_event_requests(event), 1);
    workload_close(cursor);
    FOR_EACH (pod, scenario->objects->pods)
        count_pods(census, pod->spec, pod->spec->requests, 1);
    FOR_EACH (controller, scenario->objects->controllers)
        count_pods(census, controller_spec_current(controller)->spec, controller_spec_current(controller)->requests,
                   (size_t)controller_spec_new_pods(controller));
}

typical_pods typical_pods_find(struct read_context *in, const struct scenario *scenario)
{
    struct arena scratch = {0};
    struct count_kinds census = {.arena = &scratch};
    count_all(&census, scenario);
    size_t pods = 0, kept = take_commonest(&census, &pods);
    for (int digits = FIRST_ROUNDING; kept > TYPICAL_LIMIT && digits; digits--) {
        coarsen(&census, digits);
        kept = take_commonest(&census, &pods);
    }
    struct typical_pod *typical = arena_new(&in->catalog->arena, struct typical_pod, kept);
    for (size_t i = 0; i < kept; i++) {
        const struct kind *kind = &census.kinds.items[i];
        /* The published results show this way of rounding. */
        double weight = ((double)kind->count / (double)census.pods) / ((double)pods / (double)census.pods);
        typical[i] = (struct typical_pod){kind->millicpu, cards_of(kind->gpu_milli), MIN(kind->gpu_milli, MILLI),
                                          kind->affinity, weight};
    }
    census_free(&census);
    arena_free(&scratch);
    return (typical_pods){typical, kept};
}
