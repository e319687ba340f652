/* Ready pods, gathered into jobs and kept in the order of the scheduler's queue. */
#include "architectures/parts.h"
#include "sched/backoff.h"

static int compare_jobs(const void *a, const void *b, void *unused)
{
    return rank_precedes(&((const struct job *)a)->rank, &((const struct job *)b)->rank) ? -1 : 1;
}

void line_join(struct scheduling *scheduling, struct applicant *applicant, struct rank rank)
{
    struct worker *worker = worker_for(scheduling, applicant);
    struct job *job = applicant->job ? map_get(&worker->jobs, applicant->job) : NULL;
    if (!job) {
        job = g_new(struct job, 1);
        *job = (struct job){applicant->job, rank, worker};
        job->place = g_sequence_insert_sorted(worker->line, job, compare_jobs, NULL);
        if (job->id)
            map_put(&worker->jobs, job->id, job);
    }
    applicant->standing = STANDING_IN_LINE;
    applicant->job_in_line = job;
    applicant->previous = job->last;
    applicant->next = NULL;
    *(job->last ? &job->last->next : &job->first) = applicant;
    job->last = applicant;
    job->pods++;
    struct room need = pipeline_least_room(applicant->pipeline, &applicant->pod);
    scheduling->least_need = scheduling->pods_in_line++ ? room_least(scheduling->least_need, need) : need;
}

void line_leave(struct scheduling *scheduling, struct applicant *applicant)
{
    struct job *job = applicant->job_in_line;
    *(applicant->previous ? &applicant->previous->next : &job->first) = applicant->next;
    *(applicant->next ? &applicant->next->previous : &job->last) = applicant->previous;
    applicant->standing = STANDING_OUTSIDE;
    scheduling->pods_in_line--;
    if (--job->pods)
        return;
    map_remove(&job->worker->jobs, job->id);
    g_sequence_remove(job->place);
}

static struct job *job_at(GSequenceIter *place)
{
    return g_sequence_iter_is_end(place) ? NULL : g_sequence_get(place);
}

struct job *line_first(const struct scheduling *scheduling, GSequence *line)
{
    struct job last_active = {.rank = {RANK_ACTIVE, {INT64_MAX, INT64_MAX}, UINT64_MAX}}, *job;
    while ((job = job_at(g_sequence_search(line, &last_active, compare_jobs, NULL))) &&
           job->rank.backoff_end_us < whole_seconds(scheduling->now_us)) {
        job->rank.backoff_end_us = RANK_ACTIVE;
        g_sequence_sort_changed(job->place, compare_jobs, NULL);
    }
    return job_at(g_sequence_get_begin_iter(line));
}

struct job *line_next(const struct job *job)
{
    return job_at(g_sequence_iter_next(job->place));
}

/* `reasons` is by class, with "" for one that fits. */
static void explain(struct scheduling *scheduling, struct applicant *applicant, struct map *reasons)
{
    uint64_t class = pod_class(&applicant->pod);
    const char *reason = map_get(reasons, class);
    struct question question = {&applicant->pod, applicant->nominated, .skips_post_filter = true};
    if (!reason) {
        bool fits = pipeline_decide(applicant->pipeline, &question)->kind == DECISION_NODE;
        map_put(reasons, class, reason = fits ? "" : pipeline_wait_reason(applicant->pipeline));
    }
    if (!*reason)
        return;
    applicant->wait_reason = reason;
    scheduler_report(scheduling->core, applicant, question, scheduling->now_us);
}

void lines_explain(struct scheduling *scheduling)
{
    struct map reasons = {0};
    for (size_t i = 0; i < (scheduling->model->has_one_line ? 1 : scheduling->workers.count); i++)
        for (struct job *job = line_first(scheduling, scheduling->workers.items[i].line); job; job = line_next(job))
            for (struct applicant *applicant = job->first; applicant; applicant = applicant->next)
                if (!applicant->wait_reason)
                    explain(scheduling, applicant, &reasons);
    map_free(&reasons);
}
