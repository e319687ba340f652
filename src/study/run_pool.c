/* Each worker takes the next run from a shared queue, simulates it and stores its results. The calling thread is one
 * of the workers. */
#include "study/run_pool.h"

#include <pthread.h>

#include "sim/sim.h"
#include "store/pod_writer.h"
#include "store/records.h"

struct run_queue {
    const struct run_pool *run_pool;
    planned_run_array *runs;
    size_t next; /* Guarded by the store's lock. */
    pthread_mutex_t progress_lock;
    double done;
    size_t total;
};

struct worker {
    struct run_queue *queue;
    pthread_t thread;
    double share; /* How much of its current run is done, from 0 to 1. */
};

static void on_progress(void *context, double share)
{
    struct worker *worker = context;
    struct run_queue *queue = worker->queue;
    pthread_mutex_lock(&queue->progress_lock);
    queue->done += share - worker->share;
    worker->share = share;
    if (queue->run_pool->progress)
        queue->run_pool->progress(queue->run_pool->context, queue->done, queue->total);
    pthread_mutex_unlock(&queue->progress_lock);
}

/* Takes the next run and records its start. Both happen under the store's lock, which keeps the ids in order.
 * Returns NULL if no run is left or the pool has to stop. */
static struct planned_run *start_next_run(struct run_queue *queue)
{
    const struct run_pool *run_pool = queue->run_pool;
    store_begin(run_pool->store);
    while (queue->next < queue->runs->count && queue->runs->items[queue->next].done)
        queue->next++;
    struct planned_run *run =
        queue->next < queue->runs->count && !atomic_load(run_pool->stop) ? &queue->runs->items[queue->next++] : NULL;
    if (run)
        run->run_id = record_run_start(run_pool->store, run_pool->experiment_id, run->scenario, run->seed);
    return store_commit(run_pool->store) ? run : NULL;
}

static void execute_run(struct worker *worker, struct planned_run *run)
{
    const struct run_pool *run_pool = worker->queue->run_pool;
    struct pod_writer *writer = run_pool->keeps_pods ? pod_writer_create(run_pool->store, run->run_id) : NULL;
    struct sim_request request = {run->scenario,
                                  run->seed,
                                  writer ? pod_writer_observer(writer) : (struct observer){0},
                                  run_pool->stop,
                                  on_progress,
                                  worker,
                                  writer ? pod_writer_add_job : NULL,
                                  run_pool->sized_pools};
    struct results results;
    worker->share = 0;
    struct error err = {0};
    bool finished = sim_run(&request, &results, &err);
    pod_writer_finish(writer);
    if (failed(&err))
        store_set_error(run_pool->store, &err);
    run->done = finished && record_run_end(run_pool->store, run->run_id, run->scenario, &results);
    run->metrics = results.metrics;
    results_free(&results);
    if (run->done)
        on_progress(worker, 1);
    else
        atomic_store(run_pool->stop, true);
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (struct planned_run *run; (run = start_next_run(worker->queue));)
        execute_run(worker, run);
    return NULL;
}

bool run_pool_run(const struct run_pool *run_pool, planned_run_array *runs)
{
    struct run_queue queue = {run_pool, runs, .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    FOR_EACH (run, *runs)
        queue.total += !run->done;
    size_t count = MAX(MIN(run_pool->threads, queue.total), 1), started = 1;
    struct worker *workers = g_new0(struct worker, count);
    for (size_t i = 0; i < count; i++)
        workers[i].queue = &queue;
    while (started < count && pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    while (--started)
        pthread_join(workers[started].thread, NULL);
    g_free(workers);
    bool all_done = true;
    FOR_EACH (run, *runs)
        all_done &= run->done;
    return all_done;
}
