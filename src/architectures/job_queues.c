/* The job queues: pods that are ready to be scheduled, grouped into jobs and kept in the order of the scheduling
 * queue. */
#include "architectures/parts.h"
#include "sched/backoff.h"

static int compare_jobs(const void *a, const void *b, void *unused)
{
    return rank_precedes(&((const struct queued_job *)a)->rank, &((const struct queued_job *)b)->rank) ? -1 : 1;
}

void job_queue_add(struct scheduling *scheduling, struct queued_pod *queued, struct rank rank)
{
    struct worker *worker = worker_for(scheduling, queued);
    struct queued_job *job = queued->job ? map_get(&worker->jobs, queued->job) : NULL;
    if (!job) {
        job = g_new(struct queued_job, 1);
        *job = (struct queued_job){queued->job, rank, worker};
        job->place = g_sequence_insert_sorted(worker->job_queue, job, compare_jobs, NULL);
        if (job->id)
            map_put(&worker->jobs, job->id, job);
    }
    queued->queue_state = QUEUE_STATE_JOB_QUEUE;
    queued->queued_job = job;
    queued->previous = job->last;
    queued->next = NULL;
    *(job->last ? &job->last->next : &job->first) = queued;
    job->last = queued;
    job->pods++;
    struct resources need = pipeline_min_free_resources(queued->pipeline, &queued->pod);
    scheduling->min_needed = scheduling->pods_in_job_queues++ ? resources_min(scheduling->min_needed, need) : need;
}

void job_queue_remove(struct scheduling *scheduling, struct queued_pod *queued)
{
    struct queued_job *job = queued->queued_job;
    *(queued->previous ? &queued->previous->next : &job->first) = queued->next;
    *(queued->next ? &queued->next->previous : &job->last) = queued->previous;
    queued->queue_state = QUEUE_STATE_NONE;
    scheduling->pods_in_job_queues--;
    if (--job->pods)
        return;
    map_remove(&job->worker->jobs, job->id);
    g_sequence_remove(job->place);
}

static struct queued_job *job_at(GSequenceIter *place)
{
    return g_sequence_iter_is_end(place) ? NULL : g_sequence_get(place);
}

struct queued_job *job_queue_first(const struct scheduling *scheduling, GSequence *job_queue)
{
    struct queued_job last_active = {.rank = {RANK_ACTIVE, {INT64_MAX, INT64_MAX}, UINT64_MAX}}, *job;
    while ((job = job_at(g_sequence_search(job_queue, &last_active, compare_jobs, NULL))) &&
           job->rank.backoff_end_us < whole_seconds(scheduling->now_us)) {
        job->rank.backoff_end_us = RANK_ACTIVE;
        g_sequence_sort_changed(job->place, compare_jobs, NULL);
    }
    return job_at(g_sequence_get_begin_iter(job_queue));
}

struct queued_job *job_queue_next(const struct queued_job *job)
{
    return job_at(g_sequence_iter_next(job->place));
}

/* Gives the pod a wait reason if it fits nowhere. `reasons` caches the reason for each class of pods, with "" for a
 * class that fits. */
static void explain(struct scheduling *scheduling, struct queued_pod *queued, struct map *reasons)
{
    uint64_t class = pod_class(&queued->pod);
    const char *reason = map_get(reasons, class);
    struct question question = {&queued->pod, queued->nominated, .skips_post_filter = true};
    if (!reason) {
        bool fits = pipeline_decide(queued->pipeline, &question)->kind == DECISION_NODE;
        map_put(reasons, class, reason = fits ? "" : pipeline_wait_reason(queued->pipeline));
    }
    if (!*reason)
        return;
    queued->wait_reason = reason;
    scheduler_report(scheduling->core, queued, question, scheduling->now_us);
}

void job_queues_explain(struct scheduling *scheduling)
{
    struct map reasons = {0};
    for (size_t i = 0; i < (scheduling->model->shares_job_queue ? 1 : scheduling->workers.count); i++)
        for (struct queued_job *job = job_queue_first(scheduling, scheduling->workers.items[i].job_queue); job;
             job = job_queue_next(job))
            for (struct queued_pod *queued = job->first; queued; queued = queued->next)
                if (!queued->wait_reason)
                    explain(scheduling, queued, &reasons);
    map_free(&reasons);
}
