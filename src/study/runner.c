#include "study/runner.h"

#include <pthread.h>

#include "sim/sim.h"
#include "store/pod_writer.h"
#include "store/records.h"

struct crew {
    const struct runner *runner;
    job_array *jobs;
    size_t next; /* Guarded by the store's lock. */
    pthread_mutex_t progress_lock;
    double done;
    size_t total;
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    double share; /* Of its present job. */
};

static void on_progress(void *context, double share)
{
    struct worker *worker = context;
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->progress_lock);
    crew->done += share - worker->share;
    worker->share = share;
    if (crew->runner->progress)
        crew->runner->progress(crew->runner->context, crew->done, crew->total);
    pthread_mutex_unlock(&crew->progress_lock);
}

static struct job *start_job(struct crew *crew)
{
    const struct runner *runner = crew->runner;
    store_begin(runner->store);
    while (crew->next < crew->jobs->count && crew->jobs->items[crew->next].done)
        crew->next++;
    struct job *job =
        crew->next < crew->jobs->count && !atomic_load(runner->stop) ? &crew->jobs->items[crew->next++] : NULL;
    if (job)
        job->run_id = record_run_start(runner->store, runner->experiment_id, job->scenario, job->seed);
    return store_commit(runner->store) ? job : NULL;
}

static void do_job(struct worker *worker, struct job *job)
{
    const struct runner *runner = worker->crew->runner;
    struct pod_writer *writer = runner->keeps_pods ? pod_writer_create(runner->store, job->run_id) : NULL;
    struct sim_request request = {job->scenario,
                                  job->seed,
                                  writer ? pod_writer_observer(writer) : (struct observer){0},
                                  runner->stop,
                                  on_progress,
                                  worker,
                                  writer ? pod_writer_add_job : NULL,
                                  runner->sized_pools};
    struct results results;
    worker->share = 0;
    struct error err = {0};
    bool finished = sim_run(&request, &results, &err);
    pod_writer_finish(writer);
    if (failed(&err))
        store_give_up(runner->store, &err);
    job->done = finished && record_run_end(runner->store, job->run_id, job->scenario, &results);
    job->metrics = results.metrics;
    results_free(&results);
    if (job->done)
        on_progress(worker, 1);
    else
        atomic_store(runner->stop, true);
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (struct job *job; (job = start_job(worker->crew));)
        do_job(worker, job);
    return NULL;
}

bool runner_run(const struct runner *runner, job_array *jobs)
{
    struct crew crew = {runner, jobs, .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    FOR_EACH (job, *jobs)
        crew.total += !job->done;
    size_t count = MAX(MIN(runner->threads, crew.total), 1), started = 1;
    struct worker *workers = g_new0(struct worker, count);
    for (size_t i = 0; i < count; i++)
        workers[i].crew = &crew;
    while (started < count && pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    while (--started)
        pthread_join(workers[started].thread, NULL);
    g_free(workers);
    bool all_done = true;
    FOR_EACH (job, *jobs)
        all_done &= job->done;
    return all_done;
}
