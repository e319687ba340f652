/* Chooses the count of a pool, and the size of its nodes, from the mean requests of the workload. */
#include "scenario/pools/pool_sizing.h"

#include "model/quantity.h"
#include "readers/pool_settings.h"

/* A node whose size podsim chooses has USUAL_CARDS GPUs or, if the workload needs none, USUAL_CORES cores. Of each
 * other resource it has SPARE_FACTOR times what the pods that fill it would request. It gets fewer GPUs if it would
 * otherwise have more than MAX_CORES cores. */
enum { USUAL_CARDS = 8, USUAL_CORES = 64, MAX_CORES = 256, SPARE_FACTOR = 2 };

static void add_request(struct need *need, int resource, int64_t amount, double weight)
{
    need->mean[resource] += (double)amount * weight;
    need->largest[resource] = MAX(need->largest[resource], amount);
}

struct need need_measure(const struct workload *workload)
{
    struct need need = {0};
    int64_t span_us = workload->last_event_us;
    struct workload_cursor *cursor = workload_open(workload, SURVEY_SEED);
    for (const struct trace_event *event; (event = workload_next_row(cursor));) {
        if (event->kind != TRACE_POD)
            continue;
        struct pod_requests requests = trace_event_requests(event);
        double weight = (double)trace_event_pods(event) *
                        (span_us ? (double)MIN(event->duration_us, span_us - event->time_us) / (double)span_us : 1);
        add_request(&need, RESOURCE_PODS, 1, weight);
        add_request(&need, RESOURCE_CPU, requests.cpu.amount, weight);
        add_request(&need, RESOURCE_MEMORY, requests.memory.amount, weight);
        add_request(&need, RESOURCE_GPU, requests.gpu_milli, weight);
        FOR_EACH (other, event->spec->other_requests)
            add_request(&need, other->resource, other->amount, weight);
    }
    workload_close(cursor);
    return need;
}

static int64_t round_up(double amount, int64_t step)
{
    return (int64_t)fmin(ceil(amount / (double)step) * (double)step, (double)QUANTITY_LIMIT);
}

/* Fills in the sizes that the pool leaves out. One resource, the anchor, is sized first, and the others are made so
 * large that they do not run out before it. A pool that gives `cpu` but no `gpu` gets no GPUs. */
static void choose_sizes(struct read_context *in, struct doc *pool, const struct need *need)
{
    static const char *const keys[RESOURCE_LIMIT] = {
        [RESOURCE_PODS] = "pods", [RESOURCE_CPU] = "cpu", [RESOURCE_MEMORY] = "memory", [RESOURCE_GPU] = "gpu"};
    static const int64_t min_sizes[RESOURCE_LIMIT] = {[RESOURCE_PODS] = DEFAULT_POD_SLOTS,
                                                      [RESOURCE_CPU] = USUAL_CORES * MILLI,
                                                      [RESOURCE_MEMORY] = (int64_t)64 << 30};
    struct arena *arena = &in->catalog->arena;
    bool chooses_gpus = !doc_get(pool, "cpu") || doc_get(pool, "gpu");
    int anchor = need->mean[RESOURCE_GPU] > 0 && chooses_gpus ? RESOURCE_GPU : RESOURCE_CPU;
    double usual =
        anchor == RESOURCE_CPU
            ? USUAL_CORES
            : fmin(USUAL_CARDS, floor(MAX_CORES * need->mean[anchor] / (SPARE_FACTOR * need->mean[RESOURCE_CPU] + 1)));
    int64_t size = quantity_field(doc_get(pool, keys[anchor]), anchor,
                                  round_up(fmax((double)need->largest[anchor], usual * MILLI), MILLI), in->err);
    for (int resource = 0; resource < in->catalog->resource_count; resource++) {
        struct doc *parent = keys[resource] ? pool : doc_ensure(arena, pool, "resources", DOC_MAP);
        const char *key = keys[resource] ? keys[resource] : in->catalog->resources[resource].name;
        double share =
            need->mean[anchor] > 0 ? SPARE_FACTOR * (double)size * need->mean[resource] / need->mean[anchor] : 0;
        int64_t step = resource == RESOURCE_CPU                                                ? MILLI
                       : resource == RESOURCE_MEMORY || resource == RESOURCE_EPHEMERAL_STORAGE ? 1 << 30
                                                                                               : 1;
        int64_t amount = resource == anchor ? size
                         : resource == RESOURCE_GPU
                             ? 0
                             : round_up(fmax(share, (double)MAX(need->largest[resource], min_sizes[resource])), step);
        if (amount && !doc_get(parent, key))
            doc_put(parent, key, doc_new_scalar(arena, quantity_format(amount, resource).text, pool->where));
    }
}

static void size_pool(struct read_context *in, struct doc *pool, const struct need *need, const struct objects *objects,
                      struct type_list *types)
{
    const struct doc *setting = doc_get(pool, "load");
    double load = key_read_number(key_find(pool_keys, "load"), setting, 1, in->err), nodes = 0;
    if (need->mean[RESOURCE_PODS] == 0)
        error_at(in->err, setting->where, "give the pool a count, or ask 'podsim capacity size'",
                 "no trace has pods to size the pool %s by", pool->key);
    if (!doc_get(pool, "like") && !doc_get(pool, "instanceType"))
        choose_sizes(in, pool, need);
    const struct node_spec *node = pool_read_prototype(in, pool, objects, types);
    int binding = RESOURCE_PODS;
    for (int resource = 0; resource < in->catalog->resource_count; resource++) {
        double size = (double)node_spec_allocatable(node, resource);
        if (size > 0 && need->mean[resource] / size > nodes) {
            nodes = need->mean[resource] / size;
            binding = resource;
        }
    }
    if (doc_get(pool, "count") || failed(in->err))
        return;
    double count = fmin(fmax(round(nodes / load), 1), INT32_MAX);
    doc_put(pool, "count", doc_new_scalar(&in->catalog->arena, FORMAT("%.0f", count), setting->where));
    warnings_add(
        in->warnings,
        "the pool %s gets %.0f nodes of %s CPU, %s of memory and %s GPUs; the trace's mean demand is %.3g%% of "
        "their %s",
        pool->key, count, quantity_format(node_spec_allocatable(node, RESOURCE_CPU), RESOURCE_CPU).text,
        quantity_format(node_spec_allocatable(node, RESOURCE_MEMORY), RESOURCE_MEMORY).text,
        quantity_format(node_spec_allocatable(node, RESOURCE_GPU), RESOURCE_GPU).text, 100 * nodes / count,
        in->catalog->resources[binding].name);
}

const struct doc *pools_size_to_load(struct read_context *in, const struct doc *pools, const struct objects *objects,
                                     struct type_list *types, const struct workload *workload, const struct need *known)
{
    struct doc *sized = doc_copy(&in->catalog->arena, field_map(pools, in->err));
    bool has_sized = false;
    for (struct doc *pool = sized ? sized->first : NULL; pool; pool = pool->next) {
        if (!doc_get(pool, "load") || !keys_open(pool_keys, pool, in->err).doc)
            continue;
        if (has_sized)
            error_at(in->err, pool->where, "give the others a count, or ask 'podsim capacity size' for a mix",
                     "only one pool can be sized to a load");
        struct need need = known ? *known : need_measure(workload);
        size_pool(in, pool, &need, objects, types);
        has_sized = true;
    }
    return sized;
}
