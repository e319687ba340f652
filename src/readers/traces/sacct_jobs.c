/* Tells the jobs that ran from the other rows of sacct's output: job steps, jobs that never started, and repeats. */
#include "readers/traces/sacct_jobs.h"

#include "base/bits.h"
#include "base/hash.h"

struct sacct_job sacct_job_of(const struct mapping *mapping, const struct table_row *row)
{
    struct sacct_job job = {{row->where, .names = sacct_field_names, .style = row->style, .err = row->err}, 1};
    for (size_t field = 0; field < SACCT_FIELDS; field++) {
        int place = mapping->sacct_places[field];
        job.fields.cells[field] = place == NO_COLUMN ? "" : row->cells[place];
        job.fields.present |= place == NO_COLUMN ? 0 : bit(field);
    }
    return job;
}

bool sacct_state_is(const char *cell, const char *state)
{
    return g_ascii_strncasecmp(cell, state, strlen(state)) == 0 && strchr(" +", cell[strlen(state)]);
}

static bool has_field(const struct table_row *job, enum sacct_field field)
{
    return job->present & bit(field);
}

static bool has_elapsed(const struct table_row *job)
{
    return *job->cells[SACCT_ELAPSED] || *job->cells[SACCT_ELAPSED_RAW];
}

static const char *id_of(const struct table_row *job)
{
    return job->cells[*job->cells[SACCT_JOB_ID] ? SACCT_JOB_ID : SACCT_JOB_ID_RAW];
}

/* A step's ID is its job's with a dot and more, as in 123.0 or 123_4.batch. Only a job's own row has a user. */
static bool is_step(const struct table_row *job)
{
    const char *id = id_of(job);
    if (*id)
        return g_ascii_isdigit(*id) && id[strspn(id, "0123456789_+")] == '.';
    if (has_field(job, SACCT_USER))
        return !*job->cells[SACCT_USER];
    if (g_strv_contains(NAMES("batch", "extern"), job->cells[SACCT_JOB_NAME]))
        error_at(job->err, job->where, "export it again with the field JobID, or with --allocations",
                 "this export has job steps, but no JobID to tell them from jobs");
    return false;
}

static bool ran_for_no_time(const struct table_row *job)
{
    const char *elapsed = job->cells[*job->cells[SACCT_ELAPSED_RAW] ? SACCT_ELAPSED_RAW : SACCT_ELAPSED];
    return *elapsed ? !elapsed[strspn(elapsed, "0:.")]
                    : *job->cells[SACCT_START] && strcmp(job->cells[SACCT_START], job->cells[SACCT_END]) == 0;
}

/* A job that was cancelled while it waited has the start None, or in older versions of Slurm a start equal to its end.
 */
static bool never_started(const struct table_row *job)
{
    const char *state = job->cells[SACCT_STATE];
    if (sacct_state_is(state, "PENDING") || strchr(id_of(job), '[') ||
        (has_field(job, SACCT_START) && table_has_no_time(job, SACCT_START)) ||
        g_ascii_strcasecmp(job->cells[SACCT_NODE_LIST], "None assigned") == 0)
        return true;
    uint64_t allocations = job->present & (bit(SACCT_ALLOC_TRES) | bit(SACCT_ALLOC_CPUS) | bit(SACCT_NCPUS));
    return ran_for_no_time(job) &&
           (sacct_state_is(state, "CANCELLED") || sacct_state_is(state, "DEADLINE") ||
            sacct_state_is(state, "REVOKED") || (allocations && !sacct_amount(job, CPU, allocations, 0)));
}

static int64_t read_time_us(struct trace_builder *builder, const struct table_row *job, enum sacct_field field)
{
    sacct_refuse_serial_date(job, field);
    return table_time_us(job, field, &builder->date_order, &(bool){false});
}

static void note_latest_time(struct sacct_jobs *jobs, struct trace_builder *builder, const struct table_row *job)
{
    /* The start of a pending job may be a forecast. */
    uint64_t times = bit(SACCT_SUBMIT) |
                     (sacct_state_is(job->cells[SACCT_STATE], "PENDING") ? 0 : bit(SACCT_START) | bit(SACCT_END));
    FOR_EACH_BIT (field, times) {
        int64_t time_us = table_has_no_time(job, field) ? 0 : read_time_us(builder, job, field);
        jobs->latest_us = MAX(jobs->latest_us, time_us);
    }
}

static bool is_repeat(struct sacct_jobs *jobs, const struct table_row *job)
{
    uint64_t record = hash_text(hash_text(hash_text(0, id_of(job)), job->cells[SACCT_SUBMIT]), job->cells[SACCT_START]);
    size_t earlier = map_count(&jobs->records);
    return *id_of(job) && map_number(&jobs->records, record) < earlier;
}

const char *sacct_accept_job(struct sacct_jobs *jobs, struct trace_builder *builder, struct sacct_job *job)
{
    const struct table_row *fields = &job->fields;
    size_t first = bits_lowest(fields->present | bit(SACCT_REQ_GRES));
    if (g_ascii_strcasecmp(fields->cells[first], fields->names[first]) == 0)
        return "that repeat the header";
    FOR_EACH_BIT (field, fields->present & ~bit(SACCT_JOB_NAME))
        table_refuse_error_value(fields, field);
    if (is_step(fields))
        return "of job steps, which run within their job's allocation";
    if (!has_elapsed(fields) && fields->present & bit(SACCT_START))
        note_latest_time(jobs, builder, fields);
    if (never_started(fields))
        return "of jobs that never started, and so have no run time";
    if (is_repeat(jobs, fields))
        return "that repeat an earlier row's job";
    uint64_t id = hash_text(0, id_of(fields));
    job->run = GPOINTER_TO_SIZE(map_get(&jobs->runs, id)) + 1;
    map_put(&jobs->runs, id, GSIZE_TO_POINTER(job->run));
    jobs->unfinished += sacct_state_is(fields->cells[SACCT_STATE], "RUNNING") ||
                        (has_field(fields, SACCT_END) && table_has_no_time(fields, SACCT_END));
    return NULL;
}

bool sacct_job_needs_last_time(const struct sacct_job *job)
{
    return !has_elapsed(&job->fields) && table_has_no_time(&job->fields, SACCT_END);
}

/* Elapsed is preferred to End minus Start, which includes any time spent suspended and any change of the clocks. */
int64_t sacct_job_run_time_us(const struct sacct_jobs *jobs, struct trace_builder *builder, const struct sacct_job *job,
                              struct arena *arena)
{
    struct table_row fields = job->fields;
    if (has_elapsed(&fields)) {
        fields.cells[SACCT_ELAPSED] = sacct_respell_duration(arena, fields.cells[SACCT_ELAPSED]);
        return table_duration_us(&fields, *fields.cells[SACCT_ELAPSED_RAW] ? SACCT_ELAPSED_RAW : SACCT_ELAPSED, 0);
    }
    if (!has_field(&fields, SACCT_START) || !has_field(&fields, SACCT_END)) {
        error_at(fields.err, fields.where, "fill it in, or take the row out", "this job has no Elapsed");
        return 0;
    }
    int64_t end_us = sacct_job_needs_last_time(job) ? jobs->latest_us : read_time_us(builder, &fields, SACCT_END),
            run_time_us = end_us - read_time_us(builder, &fields, SACCT_START);
    if (run_time_us < 0)
        error_at(fields.err, fields.where, "if the clocks went back while it ran, export the field Elapsed too",
                 "this job's End is before its Start");
    return MAX(run_time_us, 0);
}

static const char *name_run(const struct sacct_job *job, size_t id_length, struct arena *arena)
{
    return arena_format(arena, "job-%.*s%s", (int)id_length, id_of(&job->fields),
                        job->run > 1 ? FORMAT("-run%zu", job->run) : "");
}

const char *sacct_job_name(const struct sacct_job *job, struct arena *arena)
{
    return *id_of(&job->fields) ? name_run(job, strlen(id_of(&job->fields)), arena) : "";
}

const char *sacct_job_shared_gang(const struct sacct_job *job, struct arena *arena)
{
    const char *id = id_of(&job->fields), *plus = strchr(id, '+');
    return plus ? name_run(job, (size_t)(plus - id), arena) : "";
}

void sacct_jobs_free(struct sacct_jobs *jobs)
{
    map_free(&jobs->records);
    map_free(&jobs->runs);
}
