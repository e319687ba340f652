/* Counts the pods by kind, where a kind is a CPU request, a GPU request and, for GPU pods, a node affinity. */
#include "scenario/typical_pods.h"

#include "base/bits.h"
#include "model/quantity.h"

/* While there are more than TYPICAL_LIMIT typical kinds, requests are rounded up to fewer and fewer significant binary
 * digits, starting with FIRST_ROUNDING. */
enum { TYPICAL_LIMIT = 256, FIRST_ROUNDING = 6 };

#define SHARE_COVERED 0.95

struct kind {
    int64_t millicpu, gpu_milli;
    const struct node_affinity *affinity;
    uint64_t affinity_hash;
    const char *models;
    size_t count;
};

struct kind_counts {
    VEC(struct kind) kinds;
    struct map numbers;
    size_t pods;
    struct arena *arena;
};

/* Returns the label values that the affinity requires, such as GPU models, joined by bars. */
static const char *models_of(struct arena *arena, const struct node_affinity *affinity)
{
    const char *models = "";
    for (size_t i = 0; affinity && i < affinity->required.terms.count; i++)
        FOR_EACH (requirement, affinity->required.terms.items[i].labels)
            FOR_EACH (value, requirement->values)
                models = arena_format(arena, "%s%s%s", models, *models ? "|" : "", *value);
    return models;
}

static void count_kind(struct kind_counts *counts, struct kind kind)
{
    size_t number = map_number(
        &counts->numbers, hash_mix(hash_mix(kind.affinity_hash, (uint64_t)kind.millicpu), (uint64_t)kind.gpu_milli));
    counts->pods += kind.count;
    if (number < counts->kinds.count) {
        counts->kinds.items[number].count += kind.count;
        return;
    }
    kind.models = kind.models ? kind.models : models_of(counts->arena, kind.affinity);
    vec_push(&counts->kinds, kind);
}

static void count_pods(struct kind_counts *counts, const struct pod_spec *spec, struct pod_requests requests,
                       size_t count)
{
    bool selects_nodes = requests.gpu_milli && node_affinity_has_requirements(&spec->node_affinity);
    if (count && !spec->is_node_agent)
        count_kind(counts,
                   (struct kind){requests.cpu.amount, requests.gpu_milli, selects_nodes ? &spec->node_affinity : NULL,
                                 selects_nodes ? node_affinity_hash(1, &spec->node_affinity) : 0, .count = count});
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

/* Sorts the kinds, commonest first. Returns how many of them are typical, and sets `pods` to how many pods those have.
 */
static size_t take_commonest(struct kind_counts *counts, size_t *pods)
{
    size_t kept = 0;
    vec_sort(&counts->kinds, compare_kinds);
    for (*pods = 0; (double)*pods < SHARE_COVERED * (double)counts->pods && kept < counts->kinds.count;)
        *pods += counts->kinds.items[kept++].count;
    return kept;
}

static int64_t rounded_up(int64_t amount, int digits)
{
    int dropped = MAX(WORD_BITS - __builtin_clzll((uint64_t)amount | 1) - digits, 0);
    return (amount + (int64_t)bits_below((size_t)dropped)) >> dropped << dropped;
}

static void kind_counts_free(struct kind_counts *counts)
{
    vec_free(&counts->kinds);
    map_free(&counts->numbers);
}

static void coarsen(struct kind_counts *counts, int digits)
{
    struct kind_counts coarse = {.arena = counts->arena};
    FOR_EACH (kind, counts->kinds) {
        kind->millicpu = rounded_up(kind->millicpu, digits);
        kind->gpu_milli = kind->gpu_milli < MILLI ? MIN(rounded_up(kind->gpu_milli, digits), MILLI) : kind->gpu_milli;
        count_kind(&coarse, *kind);
    }
    kind_counts_free(counts);
    *counts = coarse;
}

static void count_all(struct kind_counts *counts, const struct scenario *scenario)
{
    struct workload_cursor *cursor = workload_open(scenario->workload, SURVEY_SEED);
    for (const struct trace_event *event; (event = workload_next(cursor));)
        if (event->kind == TRACE_POD)
            count_pods(counts, event->spec, trace_event_requests(event), 1);
    workload_close(cursor);
    FOR_EACH (pod, scenario->objects->pods)
        count_pods(counts, pod->spec, pod->spec->requests, 1);
    FOR_EACH (controller, scenario->objects->controllers)
        count_pods(counts, controller_spec_current(controller)->spec, controller_spec_current(controller)->requests,
                   (size_t)controller_spec_new_pods(controller));
}

typical_pods typical_pods_find(struct read_context *in, const struct scenario *scenario)
{
    struct arena scratch = {0};
    struct kind_counts counts = {.arena = &scratch};
    count_all(&counts, scenario);
    size_t pods = 0, kept = take_commonest(&counts, &pods);
    for (int digits = FIRST_ROUNDING; kept > TYPICAL_LIMIT && digits; digits--) {
        coarsen(&counts, digits);
        kept = take_commonest(&counts, &pods);
    }
    struct typical_pod *typical = arena_new(&in->catalog->arena, struct typical_pod, kept);
    for (size_t i = 0; i < kept; i++) {
        const struct kind *kind = &counts.kinds.items[i];
        /* The two shares are computed separately, because the published results show this way of rounding. */
        double weight = ((double)kind->count / (double)counts.pods) / ((double)pods / (double)counts.pods);
        typical[i] = (struct typical_pod){kind->millicpu, cards_of(kind->gpu_milli), MIN(kind->gpu_milli, MILLI),
                                          kind->affinity, weight};
    }
    kind_counts_free(&counts);
    arena_free(&scratch);
    return (typical_pods){typical, kept};
}
