/* Each worker takes the next run from a shared queue, simulates it and stores its results. The calling thread is one
 * of the workers. */
#include "study/run_pool.h"

#include <pthread.h>

#include "sim/sim.h"
#include "store/pod_writer.h"
#include "store/records.h"

struct thread_pool {
    const struct run_pool *pool_of_runs;
    job_array *jobs;
    size_t next; /* Guarded by the store's lock. */
    pthread_mutex_t progress_lock;
    double done;
    size_t total;
};

struct worker {
    struct thread_pool *thread_pool;
    pthread_t thread;
    double share; /* How much of its current run is done, from 0 to 1. */
};

static void on_progress(void *context, double share)
{
    struct worker *worker = context;
    struct thread_pool *thread_pool = worker->thread_pool;
    pthread_mutex_lock(&thread_pool->progress_lock);
    thread_pool->done += share - worker->share;
    worker->share = share;
    if (thread_pool->pool_of_runs->progress)
        thread_pool->pool_of_runs->progress(thread_pool->pool_of_runs->context, thread_pool->done, thread_pool->total);
    pthread_mutex_unlock(&thread_pool->progress_lock);
}

/* Takes the next run and records its start. Both happen under the store's lock, which keeps the ids in order.
 * Returns NULL if no run is left or the pool has to stop. */
static struct job *start_job(struct thread_pool *thread_pool)
{
    const struct run_pool *pool_of_runs = thread_pool->pool_of_runs;
    store_begin(pool_of_runs->store);
    while (thread_pool->next < thread_pool->jobs->count && thread_pool->jobs->items[thread_pool->next].done)
        thread_pool->next++;
    struct job *job = thread_pool->next < thread_pool->jobs->count && !atomic_load(pool_of_runs->stop)
                          ? &thread_pool->jobs->items[thread_pool->next++]
                          : NULL;
    if (job)
        job->run_id = record_run_start(pool_of_runs->store, pool_of_runs->experiment_id, job->scenario, job->seed);
    return store_commit(pool_of_runs->store) ? job : NULL;
}

static void do_job(struct worker *worker, struct job *job)
{
    const struct run_pool *pool_of_runs = worker->thread_pool->pool_of_runs;
    struct pod_writer *writer = pool_of_runs->keeps_pods ? pod_writer_create(pool_of_runs->store, job->run_id) : NULL;
    struct sim_request request = {job->scenario,
                                  job->seed,
                                  writer ? pod_writer_observer(writer) : (struct observer){0},
                                  pool_of_runs->stop,
                                  on_progress,
                                  worker,
                                  writer ? pod_writer_add_job : NULL,
                                  pool_of_runs->sized_pools};
    struct results results;
    worker->share = 0;
    struct error err = {0};
    bool finished = sim_run(&request, &results, &err);
    pod_writer_finish(writer);
    if (failed(&err))
        store_give_up(pool_of_runs->store, &err);
    job->done = finished && record_run_end(pool_of_runs->store, job->run_id, job->scenario, &results);
    job->metrics = results.metrics;
    results_free(&results);
    if (job->done)
        on_progress(worker, 1);
    else
        atomic_store(pool_of_runs->stop, true);
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (struct job *job; (job = start_job(worker->thread_pool));)
        do_job(worker, job);
    return NULL;
}

bool run_pool_run(const struct run_pool *pool_of_runs, job_array *jobs)
{
    struct thread_pool thread_pool = {pool_of_runs, jobs, .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    FOR_EACH (job, *jobs)
        thread_pool.total += !job->done;
    size_t count = MAX(MIN(pool_of_runs->threads, thread_pool.total), 1), started = 1;
    struct worker *workers = g_new0(struct worker, count);
    for (size_t i = 0; i < count; i++)
        workers[i].thread_pool = &thread_pool;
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
