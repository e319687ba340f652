/* Keeps the batch scheduler's accounts up to date as pods arrive, are placed and leave. */
#include "sched/batch/ledger.h"

static struct batch_queue *add_queue(struct ledger *ledger, struct queue_spec spec)
{
    struct batch_queue *queue = g_new0(struct batch_queue, 1);
    queue->spec = spec;
    vec_push(&ledger->queues, queue);
    return queue;
}

static struct batch_queue *queue_named(const struct ledger *ledger, symbol name)
{
    FOR_EACH (queue, ledger->queues)
        if ((*queue)->spec.name == name)
            return *queue;
    return NULL;
}

void ledger_follow_queues(struct ledger *ledger)
{
    if (ledger->objects == ledger->cluster->objects)
        return;
    ledger->objects = ledger->cluster->objects;
    FOR_EACH (spec, ledger->objects->tenancy.queues) {
        struct batch_queue *queue = queue_named(ledger, spec->name);
        (queue ? queue : add_queue(ledger, *spec))->spec = *spec;
    }
}

static struct batch_queue *queue_of(struct ledger *ledger, const struct pod *pod)
{
    symbol name = pod->gang && pod->gang->spec->queue ? pod->gang->spec->queue
                  : pod->spec->queue                  ? pod->spec->queue
                                                      : ledger->cluster->catalog->known.default_namespace;
    ledger_follow_queues(ledger);
    struct batch_queue *queue = queue_named(ledger, name);
    if (queue)
        return queue;
    if (name != ledger->cluster->catalog->known.default_namespace && ledger->cluster->objects->tenancy.queues.count)
        warnings_add_once(&ledger->cluster->warnings, "missing queue",
                          "pods name the Queue '%s', which the input lacks; such a queue gets the weight 1", name);
    return add_queue(ledger, (struct queue_spec){name, 1});
}

/* Volcano makes one group for the pods of each controller. */
static uint64_t key_of(const struct pod *pod)
{
    const struct pod_spec *spec = pod->spec;
    if (pod->gang)
        return hash_mix(1, pod->gang->number);
    return *spec->owner.name ? pod_spec_family(spec) : hash_mix(2, pod->submission);
}

static struct batch_job *job_of(struct ledger *ledger, const struct pod *pod)
{
    uint64_t key = key_of(pod);
    struct batch_job *job = map_get(&ledger->jobs, key);
    if (job)
        return job;
    job = g_malloc0(sizeof *job + 2 * (size_t)ledger->resources * sizeof(int64_t));
    *job = (struct batch_job){key, ledger->jobs_made++, queue_of(ledger, pod), pod->gang, pod->priority};
    job->allocated = (int64_t *)(job + 1);
    job->minimum = job->allocated + ledger->resources;
    symbol class = pod->gang ? pod->gang->spec->priority_class : NULL;
    job->has_class = class && *class;
    if (job->has_class)
        job->priority = admission_priority_of(&ledger->cluster->objects->admission, class, pod->priority);
    job->queue->job_count++;
    map_put(&ledger->jobs, key, job);
    return job;
}

static void free_job(struct batch_job *job)
{
    vec_free(&job->tasks);
    g_free(job);
}

static void drop_if_over(struct ledger *ledger, struct batch_job *job)
{
    if (job->placed || job->is_listed)
        return;
    job->queue->job_count--;
    map_remove(&ledger->jobs, job->key);
    free_job(job);
}

/* Counts an admitted job's minimum resources in `promised` and `awaited`. Call it with -1 before the job changes, and
 * with 1 afterwards. */
static void count_promise(struct ledger *ledger, const struct batch_job *job, int sign)
{
    for (int resource = 0; job->is_admitted && resource < ledger->resources; resource++) {
        int64_t kept = MIN(job->allocated[resource], job->minimum[resource]);
        int64_t lacking = job->waiting ? job->minimum[resource] - kept : 0;
        job->queue->promised[resource] += sign * (kept + lacking);
        ledger->awaited[resource] += sign * lacking;
    }
}

static void compute_minimum(const struct ledger *ledger, struct batch_job *job, const struct pod *example)
{
    const struct gang *gang = job->gang;
    memset(job->minimum, 0, (size_t)ledger->resources * sizeof *job->minimum);
    if (!gang) {
        pod_add_requests(example, job->minimum, 1);
    } else if (gang->spec->origin == GANG_OF_OBJECT) {
        FOR_EACH (amount, gang->spec->min_resources)
            job->minimum[amount->resource] = amount->resource == RESOURCE_PODS ? 0 : amount->value;
    } else {
        for (size_t i = 0; i < gang->members.count && (int64_t)i + gang->finished < gang->spec->min_members; i++)
            pod_add_requests(gang->members.items[i], job->minimum, 1);
    }
}

static void count_placed(void *context, const struct pod *pod, const struct node *node, int sign)
{
    struct ledger *ledger = context;
    struct batch_job *job = job_of(ledger, pod);
    count_promise(ledger, job, -1);
    if (!job->is_admitted)
        compute_minimum(ledger, job, pod);
    job->is_admitted = true;
    job->placed += (size_t)sign;
    pod_add_requests(pod, job->allocated, sign);
    pod_add_requests(pod, job->queue->allocated, sign);
    count_promise(ledger, job, 1);
    drop_if_over(ledger, job);
}

void ledger_init(struct ledger *ledger, struct cluster *cluster)
{
    *ledger = (struct ledger){cluster, cluster->catalog->resource_count};
    ledger_follow_queues(ledger);
    vec_push(&cluster->listeners, (struct cluster_listener){ledger, count_placed});
}

void ledger_free(struct ledger *ledger)
{
    map_free_with(&ledger->jobs, (GDestroyNotify)free_job);
    FOR_EACH (queue, ledger->queues) {
        vec_free(&(*queue)->pending);
        g_free(*queue);
    }
    vec_free(&ledger->queues);
    vec_free(&ledger->listed);
}

static void count_waiting(struct ledger *ledger, struct batch_job *job, const struct pod *pod, int sign)
{
    count_promise(ledger, job, -1);
    job->waiting += (size_t)sign;
    pod_add_requests(pod, job->queue->waiting, sign);
    count_promise(ledger, job, 1);
}

void ledger_add(struct ledger *ledger, struct queued_pod *queued)
{
    struct batch_job *job = job_of(ledger, &queued->pod);
    queued->queue_state = QUEUE_STATE_BATCH;
    queued->heap_index = job->tasks.count;
    vec_push(&job->tasks, queued);
    count_waiting(ledger, job, &queued->pod, 1);
    job->priority = job->has_class ? job->priority : MAX(job->priority, queued->pod.priority);
    job->is_sorted = false;
    job->hold_reason = job->hold_reason == queued->hold_reason ? job->hold_reason : NULL;
    if (!job->is_listed)
        vec_push(&ledger->listed, job);
    job->is_listed = true;
}

void ledger_remove(struct ledger *ledger, struct queued_pod *queued)
{
    struct batch_job *job = job_of(ledger, &queued->pod);
    job->tasks.items[queued->heap_index] = NULL;
    count_waiting(ledger, job, &queued->pod, -1);
    queued->queue_state = QUEUE_STATE_NONE;
}

void ledger_count_update(struct ledger *ledger, const struct queued_pod *queued, int sign)
{
    struct batch_job *job = job_of(ledger, &queued->pod);
    /* A placed pod is taken off its node during the update. Counting it twice until then keeps its job alive. */
    if (queued->queue_state == QUEUE_STATE_BATCH)
        count_waiting(ledger, job, &queued->pod, sign);
    else
        job->placed -= (size_t)sign;
}

static void close_gaps(struct batch_job *job)
{
    size_t kept = 0;
    FOR_EACH (task, job->tasks) {
        if (*task) {
            (*task)->heap_index = kept;
            job->tasks.items[kept++] = *task;
        }
    }
    job->tasks.count = kept;
}

void ledger_refresh(struct ledger *ledger)
{
    size_t kept = 0;
    FOR_EACH (item, ledger->listed) {
        struct batch_job *job = *item;
        if (job->waiting != job->tasks.count)
            close_gaps(job);
        job->is_listed = job->waiting;
        if (job->is_listed)
            ledger->listed.items[kept++] = job;
        drop_if_over(ledger, job);
    }
    ledger->listed.count = kept;
    if (ledger->node_version == ledger->cluster->node_version)
        return;
    ledger->node_version = ledger->cluster->node_version;
    memset(ledger->total, 0, sizeof ledger->total);
    FOR_EACH (node, ledger->cluster->nodes)
        for (int resource = RESOURCE_CPU; (*node)->present && resource < ledger->resources; resource++)
            ledger->total[resource] = saturating_add(ledger->total[resource], (*node)->allocatable[resource]);
}

void ledger_compute_minimum(const struct ledger *ledger, struct batch_job *job)
{
    compute_minimum(ledger, job, &job->tasks.items[0]->pod);
}

void ledger_admit(struct ledger *ledger, struct batch_job *job)
{
    job->is_admitted = true;
    count_promise(ledger, job, 1);
}
