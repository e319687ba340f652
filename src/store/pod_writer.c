/* The writer has two batches of rows. The simulation fills one while a thread writes the other to the database. */
#include "store/pod_writer.h"

#include <pthread.h>

#include "store/schema.h"

enum { BATCH_ROWS = 32768, STATEMENT_ROWS = 32, COLUMNS = 15, NO_TIME = -1 };

struct row {
    const char *namespace, *node, *wait_reason;
    int64_t arrived_us, bound_us, ended_us;
    int64_t millicpu, memory_bytes, gpu_milli;
    size_t name_offset;
    uint32_t instance;
    int32_t priority;
    enum outcome outcome;
    bool is_job;
};

struct job_row {
    struct job_record record; /* Its name is kept in the batch's `names`. */
    size_t name_offset;
};

struct batch {
    struct store *store;
    int64_t first_id, first_job_id;
    VEC(struct row) rows;
    VEC(struct job_row) jobs;
    VEC(char) names; /* The names of the rows, each terminated by a NUL. */
};

struct pod_writer {
    struct batch filling, writing;
    pthread_t thread;
    bool has_thread;
};

static void bind_time(sqlite3_stmt *statement, int index, int64_t time_us)
{
    if (time_us == NO_TIME)
        sqlite3_bind_null(statement, index);
    else
        sqlite3_bind_int64(statement, index, time_us);
}

static void bind_row(sqlite3_stmt *statement, int index, const struct batch *batch, size_t number)
{
    const struct row *row = &batch->rows.items[number];
    sqlite3_bind_int64(statement, ++index, batch->first_id + (int64_t)number);
    sqlite3_bind_text(statement, ++index, row->namespace, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, ++index, batch->names.items + row->name_offset, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, ++index, row->instance);
    sqlite3_bind_text(statement, ++index, row->node, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, ++index, row->arrived_us);
    bind_time(statement, ++index, row->bound_us);
    bind_time(statement, ++index, row->ended_us);
    sqlite3_bind_text(statement, ++index, outcome_names[row->outcome], -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, ++index, row->priority);
    sqlite3_bind_int64(statement, ++index, row->millicpu);
    sqlite3_bind_int64(statement, ++index, row->memory_bytes);
    sqlite3_bind_int64(statement, ++index, row->gpu_milli);
    sqlite3_bind_text(statement, ++index, row->wait_reason, -1, SQLITE_STATIC);
    sqlite3_bind_int(statement, ++index, row->is_job);
}

/* Inserts the pod rows from index `done` on, `rows_at_once` to a statement, until too few are left to fill one.
 * Returns the index of the first row that it did not write.
 *
 * Rows left by an interrupted attempt at this run are kept, because a repeated run yields the same rows. */
static size_t insert(const struct batch *batch, size_t done, size_t rows_at_once)
{
    g_autoptr(GString) sql = g_string_new("INSERT OR IGNORE INTO pod_rows VALUES ");
    for (size_t i = 0; i < rows_at_once; i++)
        g_string_append_printf(sql, "%s(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", i ? "," : "");
    sqlite3_stmt *statement = store_query(batch->store, sql->str, "");
    for (; statement && done + rows_at_once <= batch->rows.count; done += rows_at_once) {
        for (size_t i = 0; i < rows_at_once; i++)
            bind_row(statement, (int)i * COLUMNS, batch, done + i);
        store_repeat(batch->store, statement, "");
    }
    sqlite3_finalize(statement);
    return done;
}

static void insert_jobs(const struct batch *batch)
{
    sqlite3_stmt *statement =
        store_query(batch->store, "INSERT OR IGNORE INTO job_rows VALUES (?,?,?,?,?,?,?,?,?,?)", "");
    for (size_t i = 0; statement && i < batch->jobs.count; i++) {
        const struct job_record *job = &batch->jobs.items[i].record;
        bind_time(statement, 8, job->started_us == TIME_NEVER ? NO_TIME : job->started_us);
        bind_time(statement, 9, job->ended_us == TIME_NEVER ? NO_TIME : job->ended_us);
        sqlite3_bind_text(statement, 10, job->outcome, -1, SQLITE_STATIC);
        store_repeat(batch->store, statement, "issiiii", batch->first_job_id + (int64_t)i, job->namespace,
                     batch->names.items + batch->jobs.items[i].name_offset, job->pods, job->millicpu, job->gpu_milli,
                     job->arrived_us);
    }
    sqlite3_finalize(statement);
}

static void *write_batch(void *context)
{
    const struct batch *batch = context;
    store_begin(batch->store);
    insert(batch, insert(batch, 0, STATEMENT_ROWS), 1);
    insert_jobs(batch);
    store_commit(batch->store);
    return NULL;
}

static void wait_for_thread(struct pod_writer *writer)
{
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    writer->has_thread = false;
}

/* Swaps the two batches, and writes the full one on a new thread, or on this one if no thread can be started. */
static void start_writing_batch(struct pod_writer *writer)
{
    wait_for_thread(writer);
    struct batch empty = writer->writing;
    writer->writing = writer->filling;
    empty.first_id = writer->writing.first_id + (int64_t)writer->writing.rows.count;
    empty.first_job_id = writer->writing.first_job_id + (int64_t)writer->writing.jobs.count;
    empty.rows.count = empty.jobs.count = empty.names.count = 0;
    writer->filling = empty;
    writer->has_thread = pthread_create(&writer->thread, NULL, write_batch, &writer->writing) == 0;
    if (!writer->has_thread)
        write_batch(&writer->writing);
}

/* Makes room for one more row, copies its name into the batch, and returns the name's offset. A full batch is
 * written only when the next row arrives, because its last pod row may still be marked as a job. */
static size_t begin_row(struct pod_writer *writer, const char *name)
{
    struct batch *batch = &writer->filling;
    if (batch->rows.count + batch->jobs.count == BATCH_ROWS)
        start_writing_batch(writer);
    size_t offset = batch->names.count, bytes = strlen(name) + 1;
    vec_reserve(&batch->names, offset + bytes);
    memcpy(batch->names.items + offset, name, bytes);
    batch->names.count += bytes;
    return offset;
}

void pod_writer_add_job(void *context, const struct job_record *job)
{
    struct pod_writer *writer = context;
    if (job->is_one_instance) {
        vec_last(&writer->filling.rows).is_job = true;
        return;
    }
    struct job_row row = {*job, begin_row(writer, job->name)};
    vec_push(&writer->filling.jobs, row);
}

static void on_pod(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    if (event != POD_EVENT_INSTANCE_ENDED)
        return;
    struct batch *batch = &((struct pod_writer *)context)->filling;
    const struct pod *pod = instance_pod(instance);
    struct row row = {
        .namespace = pod->spec->namespace,
        .node = instance->node ? instance->node->name : NULL,
        .wait_reason = instance->main_wait_reason,
        .arrived_us = instance->arrived_us,
        .bound_us = instance->node ? instance->bound_us : NO_TIME,
        .ended_us = instance->outcome < OUTCOME_RUNNING ? instance->ended_us : NO_TIME,
        .millicpu = pod->requests.cpu.amount,
        .memory_bytes = pod->requests.memory.amount,
        .gpu_milli = pod_requests_gpus(&pod->requests),
        .name_offset = begin_row(context, pod->name),
        .instance = MAX(pod->instance_number, 1),
        .priority = pod->priority,
        .outcome = instance->outcome,
    };
    vec_push(&batch->rows, row);
}

struct pod_writer *pod_writer_create(struct store *store, int64_t run_id)
{
    struct pod_writer *writer = g_new(struct pod_writer, 1);
    *writer = (struct pod_writer){{store, run_id << POD_ROW_SHIFT, run_id << POD_ROW_SHIFT}, {store}};
    return writer;
}

struct observer pod_writer_observer(struct pod_writer *writer)
{
    return (struct observer){.context = writer, .pod_changed = on_pod};
}

void pod_writer_finish(struct pod_writer *writer)
{
    if (!writer)
        return;
    wait_for_thread(writer);
    write_batch(&writer->filling);
    vec_free(&writer->filling.rows);
    vec_free(&writer->filling.jobs);
    vec_free(&writer->writing.jobs);
    vec_free(&writer->filling.names);
    vec_free(&writer->writing.rows);
    vec_free(&writer->writing.names);
    g_free(writer);
}
