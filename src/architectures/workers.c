/* The schedulers of an architecture: which pods are whose, what they hold, and the time that they spend. */
#include "architectures/parts.h"

static bool takes(const struct pod_choice *choice, const struct queued_pod *queued)
{
    const struct pod *pod = &queued->pod;
    return (!choice->namespaces.count || symbols_contain(choice->namespaces, pod->spec->namespace)) &&
           (!choice->scheduler_names.count || symbols_contain(choice->scheduler_names, pod->spec->scheduler_name)) &&
           (!choice->labels.present || selector_matches(&choice->labels, pod->spec->labels)) &&
           pod->priority >= choice->least_priority && pod->priority <= choice->greatest_priority &&
           (choice->kind == POD_OF_ANY_KIND || queued->is_service == (choice->kind == POD_SERVICE));
}

struct worker *worker_for(const struct scheduling *scheduling, const struct queued_pod *queued)
{
    for (size_t i = 0; i < scheduling->workers.count; i += scheduling->workers.items[i].spec->alike) {
        struct worker *worker = &scheduling->workers.items[i];
        if (takes(&worker->spec->takes, queued))
            return worker + (queued->job ? queued->job : queued->pod.submission) % worker->spec->alike;
    }
    return NULL;
}

static void count_holding(void *context, const struct pod *pod, const struct node *node, int sign)
{
    struct worker *worker = pod->spec->is_node_agent ? NULL : worker_for(context, queued_pod_of(pod));
    if (worker)
        resources_add(&worker->held, pod_need(pod), sign);
}

void workers_create(struct scheduling *scheduling)
{
    FOR_EACH (spec, scheduling->architecture->schedulers) {
        size_t index = scheduling->workers.count;
        GSequence *line =
            index && scheduling->model->has_one_line ? scheduling->workers.items[0].line : g_sequence_new(g_free);
        vec_push(&scheduling->workers, (struct worker){spec, index, line});
    }
    if (scheduling->model->weighs_holdings)
        vec_push(&scheduling->cluster->followers, (struct follower){scheduling, count_holding});
}

void workers_free(struct scheduling *scheduling)
{
    FOR_EACH (worker, scheduling->workers) {
        if (!worker->index || !scheduling->model->has_one_line)
            g_sequence_free(worker->line);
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
