/* The workers, which are the schedulers of an architecture: which pods each takes, what is allocated to it, and the
 * time that it spends. */
#include "architectures/parts.h"

static bool matches(const struct pod_matcher *choice, const struct queued_pod *queued)
{
    const struct pod *pod = &queued->pod;
    return (!choice->namespaces.count || symbols_contain(choice->namespaces, pod->spec->namespace)) &&
           (!choice->scheduler_names.count || symbols_contain(choice->scheduler_names, pod->spec->scheduler_name)) &&
           (!choice->labels.present || selector_matches(&choice->labels, pod->spec->labels)) &&
           pod->priority >= choice->min_priority && pod->priority <= choice->max_priority &&
           (choice->kind == POD_OF_ANY_KIND || queued->is_service == (choice->kind == POD_SERVICE));
}

struct worker *worker_for(const struct scheduling *scheduling, const struct queued_pod *queued)
{
    if (queued->worker_number)
        return &scheduling->workers.items[queued->worker_number - 1];
    for (size_t i = 0; i < scheduling->workers.count; i += scheduling->workers.items[i].spec->group_size) {
        struct worker *worker = &scheduling->workers.items[i];
        if (matches(&worker->spec->takes, queued))
            return worker + (queued->job ? queued->job : queued->pod.submission) % worker->spec->group_size;
    }
    return NULL;
}

static void track_allocation(void *context, const struct pod *pod, const struct node *node, int sign)
{
    struct worker *worker = pod->spec->is_node_agent ? NULL : worker_for(context, queued_pod_of(pod));
    if (worker)
        resources_add(&worker->allocation, pod_need(pod), sign);
}

void workers_create(struct scheduling *scheduling)
{
    FOR_EACH (spec, scheduling->architecture->schedulers) {
        size_t index = scheduling->workers.count;
        GSequence *job_queue = index && scheduling->model->shares_job_queue ? scheduling->workers.items[0].job_queue
                                                                            : g_sequence_new(g_free);
        vec_push(&scheduling->workers, (struct worker){spec, index, job_queue});
    }
    if (scheduling->model->tracks_allocations)
        vec_push(&scheduling->cluster->listeners, (struct cluster_listener){scheduling, track_allocation});
}

void workers_free(struct scheduling *scheduling)
{
    FOR_EACH (worker, scheduling->workers) {
        if (!worker->index || !scheduling->model->shares_job_queue)
            g_sequence_free(worker->job_queue);
        map_free(&worker->jobs);
    }
    vec_free(&scheduling->workers);
}

int64_t worker_spend(struct scheduling *scheduling, const struct worker *worker, int64_t after_us, size_t jobs,
                     size_t pods)
{
    struct decision_time time = worker->spec->time;
    int64_t busy_us =
        (int64_t)MIN((__int128_t)time.per_job_us * jobs + (__int128_t)time.per_pod_us * pods, TIME_LIMIT_US);
    if (busy_us)
        scheduling->listener(
            scheduling->listener_context,
            &(struct scheduler_work){worker->index, time_after(scheduling->now_us, after_us), busy_us});
    return busy_us;
}

struct resources cluster_capacity(const struct cluster *cluster)
{
    struct resources sum = {0};
    FOR_EACH (node, cluster->order) {
        const int64_t *size = (*node)->allocatable;
        resources_add(&sum, (struct resources){size[RESOURCE_CPU], size[RESOURCE_MEMORY], size[RESOURCE_GPU]}, 1);
    }
    return sum;
}

static double share(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

double dominant_share(struct resources part, struct resources whole)
{
    double other = MAX(share(part.memory_bytes, whole.memory_bytes), share(part.gpu_milli, whole.gpu_milli));
    return MAX(share(part.millicpu, whole.millicpu), other);
}
