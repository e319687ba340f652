/* workload.sample: keeps a share of the nodes, and enough of the jobs to put the same load on them. */
#include "model/quantity.h"
#include "readers/pool_settings.h"
#include "readers/traces/cuts/trace_cut.h"

/* Limits the error that choose_jobs carries over from larger jobs, as a multiple of the next job's work. */
enum { DEBT_LIMIT = 50 };

enum work_kind { WORK_CPU, WORK_GPU, WORK_KINDS };

/* A node or a job that may be kept. */
struct candidate {
    uint64_t identity, draw;
    double size;
    uint64_t stratum; /* For a node, its GPUs. For a job, its work_kind. */
};
typedef VEC(struct candidate) candidates;

struct sample {
    double share;
    uint64_t seed;
    struct map nodes, jobs; /* The sets of nodes and jobs that are kept. */
    double capacity[WORK_KINDS], kept_capacity[WORK_KINDS], work[WORK_KINDS], kept_work[WORK_KINDS];
};

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    return left->stratum != right->stratum ? COMPARE(left->stratum, right->stratum)
           : left->size != right->size     ? COMPARE(right->size, left->size)
                                           : COMPARE(left->draw, right->draw);
}

static void add_node(struct sample *sample, candidates *nodes, struct map *specs, const struct node_spec *node)
{
    if (node->is_template || map_get(specs, (uintptr_t)node->name))
        return;
    map_put(specs, (uintptr_t)node->name, node);
    double size = (double)node_spec_allocatable(node, RESOURCE_CPU) +
                  (double)node_spec_allocatable(node, RESOURCE_MEMORY) * 0x1p-50;
    vec_push(nodes, (struct candidate){(uintptr_t)node->name, hash_text(sample->seed, node->name), size,
                                       (uint64_t)node_spec_allocatable(node, RESOURCE_GPU)});
}

/* Keeps nodes at even intervals in the order of their sizes, so that the sample has the same mix of sizes. */
static void choose_nodes(struct trace_cut *cut, struct sample *sample)
{
    candidates nodes = {0};
    struct map specs = {0};
    FOR_EACH (node, cut->builder->objects->nodes)
        add_node(sample, &nodes, &specs, *node);
    struct trace_cursor *cursor = trace_open(cut->original.trace);
    for (const struct trace_event *event; (event = trace_next(cursor));)
        if (event->kind == TRACE_NODE_JOIN)
            add_node(sample, &nodes, &specs, event->node);
    trace_close(cursor);
    vec_sort(&nodes, compare_candidates);
    double owed = hash_fraction(hash_mix(sample->seed, 0));
    FOR_EACH (node, nodes) {
        const struct node_spec *spec = map_get(&specs, node->identity);
        bool is_kept = (owed += sample->share) >= 1;
        owed -= is_kept;
        if (is_kept)
            map_put(&sample->nodes, node->identity, spec);
        for (int kind = 0; kind < WORK_KINDS; kind++) {
            double size = (double)node_spec_allocatable(spec, kind == WORK_GPU ? RESOURCE_GPU : RESOURCE_CPU);
            sample->capacity[kind] += size;
            sample->kept_capacity[kind] += is_kept * size;
        }
    }
    vec_free(&nodes);
    map_free(&specs);
}

static void keep_objects(struct trace_builder *builder, const struct sample *sample)
{
    const struct objects *all = builder->objects;
    struct objects *own = &builder->result->own_objects;
    objects_copy_supporting(own, all);
    own->nodes.count = 0;
    vec_append(&own->controllers, all->controllers);
    FOR_EACH (node, all->nodes)
        if ((*node)->is_template || map_get(&sample->nodes, (uintptr_t)(*node)->name))
            vec_push(&own->nodes, *node);
    builder->result->has_own_objects = true;
    builder->objects = own;
}

static void shrink_pools(struct trace_builder *builder, struct sample *sample)
{
    struct arena *arena = &builder->in->catalog->arena;
    struct doc *pools = doc_copy(arena, field_map(builder->pools, builder->in->err));
    for (struct doc *pool = pools ? pools->first : NULL; pool; pool = pool->next) {
        for (const char *const *key = NAMES("count", "min", "max"); *key; key++) {
            const struct doc *given = doc_get(pool, *key);
            double count = (double)key_read_integer(key_find(pool_keys, "count"), given, 0, builder->in->err),
                   kept = fmax(round(count * sample->share), 1);
            if (count == 0)
                continue;
            doc_put(pool, given->key, doc_new_scalar(arena, FORMAT("%.0f", kept), given->where));
            for (int kind = 0; kind < WORK_KINDS && strcmp(*key, "count") == 0; kind++) {
                double size =
                    (double)quantity_field(doc_get(pool, kind == WORK_GPU ? "gpu" : "cpu"),
                                           kind == WORK_GPU ? RESOURCE_GPU : RESOURCE_CPU, 0, builder->in->err);
                sample->capacity[kind] += count * size;
                sample->kept_capacity[kind] += kept * size;
            }
        }
    }
    builder->result->own_pools = builder->pools = pools;
    symbol_array names = trace_builder_list_nodes(builder, (struct where){0});
    FOR_EACH (name, names)
        map_put(&sample->nodes, (uintptr_t)*name, *name);
    vec_free(&names);
}

/* Returns whether a pod is kept if and only if its node is. That holds for a pod with a given node, if it is a node
 * agent or has no gang and no `after`. */
static bool follows_node(const struct trace_event *event)
{
    return event->on_node && (event->spec->is_node_agent || (!event->gang && !*event->after));
}

/* Returns the event's job, with the event's work as its size: the GPU or CPU request times the run time within the
 * trace. */
static struct candidate job_of(const struct workload *original, const struct trace_event *event)
{
    struct pod_requests requests = trace_event_requests(event);
    double seconds = to_seconds(MIN(event->duration_us, original->last_event_us - event->time_us) + SECOND_US);
    return (struct candidate){workload_job_of(original, event->name),
                              .size = (double)trace_event_pods(event) * seconds *
                                      (double)(requests.gpu_milli ? requests.gpu_milli : MAX(requests.cpu.amount, 1)),
                              .stratum = requests.gpu_milli ? WORK_GPU : WORK_CPU};
}

static double share_of(const struct sample *sample, uint64_t kind)
{
    return sample->kept_capacity[kind] > 0 ? sample->kept_capacity[kind] / sample->capacity[kind] : sample->share;
}

/* Draws the jobs from the largest to the smallest. `debt` is how much work the earlier draws kept too little, or too
 * much if it is negative, and it adjusts each job's chance. The total kept thus stays close to the wanted share. */
static void choose_jobs(const struct workload *original, struct sample *sample)
{
    candidates jobs = {0};
    struct map numbers = {0};
    struct trace_cursor *cursor = trace_open(original->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));) {
        if (event->kind != TRACE_POD || follows_node(event))
            continue;
        struct candidate job = job_of(original, event);
        size_t number = map_number(&numbers, job.identity);
        job.draw = hash_mix(sample->seed, job.identity);
        if (number == jobs.count)
            vec_push(&jobs, job);
        else if (jobs.items[number].stratum == job.stratum)
            jobs.items[number].size += job.size;
    }
    trace_close(cursor);
    vec_sort(&jobs, compare_candidates);
    double debts[WORK_KINDS] = {0};
    FOR_EACH (job, jobs) {
        double *debt = &debts[job->stratum];
        *debt =
            CLAMP(*debt, -DEBT_LIMIT * job->size, DEBT_LIMIT * job->size) + share_of(sample, job->stratum) * job->size;
        if (hash_fraction(hash_mix(job->draw, 1)) * job->size < *debt) {
            *debt -= job->size;
            map_put(&sample->jobs, job->identity, sample);
        }
    }
    vec_free(&jobs);
    map_free(&numbers);
}

static void keep_events(struct trace_cut *cut, void *context)
{
    struct sample *sample = context;
    struct trace_cursor *cursor = trace_open(cut->original.trace);
    for (const struct trace_event *row; (row = trace_next(cursor));) {
        struct trace_event event = *row;
        bool is_pod = event.kind == TRACE_POD,
             has_node =
                 map_get(&sample->nodes,
                         (uintptr_t)(is_pod ? event.on_node : catalog_find(cut->builder->in->catalog, event.name)));
        struct candidate job = is_pod ? job_of(&cut->original, row) : (struct candidate){0};
        bool is_kept = is_pod && !follows_node(row) ? map_get(&sample->jobs, job.identity) != NULL
                                                    : has_node || trace_event_refers_to_pod(&event);
        event.on_node = has_node ? event.on_node : NULL;
        if (is_kept)
            trace_cut_keep(cut, event);
        sample->work[job.stratum] += !cut->is_dry_run * job.size;
        sample->kept_work[job.stratum] += (!cut->is_dry_run && is_kept) * job.size;
    }
    trace_close(cursor);
}

static void describe(struct read_context *in, const struct sample *sample)
{
    enum work_kind kind = sample->work[WORK_GPU] > 0 ? WORK_GPU : WORK_CPU;
    double demand = sample->work[kind] > 0 ? sample->kept_work[kind] / sample->work[kind] : 0;
    warnings_add(in->warnings, "the sample keeps %.3g%% of the trace's %s demand%s%s", 100 * demand,
                 kind == WORK_GPU ? "GPU" : "CPU",
                 sample->capacity[kind] > 0 ? FORMAT(", and %.3g%% of the nodes' capacity",
                                                     100 * sample->kept_capacity[kind] / sample->capacity[kind])
                                            : "",
                 fabs(demand / share_of(sample, kind) - 1) > 0.05
                     ? "; a few jobs hold much of the demand, so try another workload.sampleSeed"
                     : "");
}

const struct key cut_sample_keys[] = {
    {"sample", KEY_NUMBER, "1", "[keep this share](inputs.md#a-sample) of the nodes and the jobs", .min = 1e-6,
     .max = 1},
    {"sampleSeed", KEY_INTEGER, "1", "which sample to keep"},
    {0},
};

void cut_sample(struct trace_builder *builder, const struct doc *workload)
{
    struct error *err = builder->in->err;
    struct key_map map = {cut_sample_keys, workload, err};
    const struct doc *setting = key_get(map, "sample");
    struct sample sample = {key_number(map, "sample"), (uint64_t)key_integer(map, "sampleSeed")};
    bool has_other_pods = builder->objects->pods.count || doc_get(workload, "generate");
    FOR_EACH (controller, builder->objects->controllers)
        has_other_pods |= controller->kind != CONTROLLER_DAEMON_SET;
    if (sample.share < 1 && has_other_pods)
        error_at(err, setting->where, "use --load with a factor below 1, and resize the pools",
                 "only a trace's pods can be sampled, and this scenario has others");
    struct trace_cut cut;
    if (sample.share == 1 || !trace_cut_begin(&cut, builder, setting))
        return;
    choose_nodes(&cut, &sample);
    keep_objects(builder, &sample);
    shrink_pools(builder, &sample);
    choose_jobs(&cut.original, &sample);
    trace_builder_extend(builder, 0, cut.original.last_event_us);
    trace_cut_finish(&cut, keep_events, &sample);
    describe(builder->in, &sample);
    map_free(&sample.nodes);
    map_free(&sample.jobs);
}
