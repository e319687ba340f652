/* Reads the machine_meta and batch_task tables of Alibaba's cluster-trace-v2018. The format is specified in
 * cluster-trace-v2018/trace_2018.md in https://github.com/alibaba/clusterdata. */
#include "model/quantity.h"
#include "readers/traces/formats.h"

#define NUMBER "(-?[0-9.]+)?"

enum {
    NAME_LIMIT = 50,     /* Alibaba cut the tasks' names at this length. */
    ROWS_KEPT = 1 << 20, /* A job is taken to be complete once this many rows have followed its first. */
    TASK_LIMIT = 10000,  /* The most tasks that one job may have. */
};

enum machine_column { MACHINE, SEEN, DOMAIN_1, DOMAIN_2, CORES, MEMORY, STATE, MACHINE_COLUMNS };
enum task_column { TASK, INSTANCES, JOB, TYPE, STATUS, START, END, PLAN_CPU, PLAN_MEMORY, TASK_COLUMNS };

static const struct table_layout machine_layout = {
    NAMES("machine_id", "time_stamp", "failure_domain_1", "failure_domain_2", "cpu_num", "mem_size", "status"),
    MACHINE_COLUMNS, "^m_\\d+,\\d+,\\d*,\\d*," NUMBER "," NUMBER ",[A-Z_]+$"};
static const struct table_layout task_layout = {
    NAMES("task_name", "instance_num", "job_name", "task_type", "status", "start_time", "end_time", "plan_cpu",
          "plan_mem"),
    TASK_COLUMNS, "^[^,]+," NUMBER ",j_\\d+,[^,]*,[A-Za-z]+,[0-9.]+,[0-9.]+," NUMBER "," NUMBER "$"};

struct task {
    char *name;
    struct trace_event event; /* Its count is 0 if the task is left out. */
    int64_t end_us;
    int number, line; /* `number` is the task's number within its job, or -1 if its name has none. */
    size_t visit;     /* Marks the last search for parents that reached this task. */
};

struct job {
    char *name;
    const char *file;
    size_t first_row;
    VEC(struct task) tasks;
};

/* A machine, and the earliest time at which the trace shows it. */
struct seen_machine {
    int64_t time_us;
    const struct node_spec *spec;
};

struct state {
    int64_t machine_bytes;
    bool follows_dependencies;
    struct map jobs, machine_numbers;
    GQueue open_jobs; /* The jobs that may still get more tasks, oldest first. */
    VEC(struct seen_machine) machines;
    size_t shortened, unfinished;
    double recorded_work, lost_work;
};

/* Alibaba marks values that it knows to be wrong with -1 or 101. */
static bool is_invalid(const struct table_row *row, size_t column, bool is_percentage)
{
    return table_is_missing(row, column) || *row->cells[column] == '-' ||
           (is_percentage && g_ascii_strtod(table_number(row, column), NULL) > 100);
}

static void read_machine(void *context, const struct table_row *row)
{
    struct trace_reader *reader = context;
    struct state *state = reader->state;
    if (is_invalid(row, CORES, false) || is_invalid(row, MEMORY, true)) {
        reader_leave_out(reader, "about a machine without a valid size");
        return;
    }
    int64_t time_us = table_duration_us(row, SEEN, 0);
    size_t number = map_number(&state->machine_numbers, hash_text(0, row->cells[MACHINE]));
    vec_cover(&state->machines, number);
    struct seen_machine *machine = &state->machines.items[number];
    if (machine->spec)
        reader_leave_out(reader, "that only see a machine again");
    if (machine->spec && machine->time_us <= time_us)
        return;
    struct node_spec *node =
        reader_make_node(reader, row->cells[MACHINE],
                         (struct shape){table_scaled(row, CORES, MILLI, 0, QUANTITY_LIMIT),
                                        table_scaled(row, MEMORY, state->machine_bytes, -2, QUANTITY_LIMIT)},
                         row->where);
    node_spec_set_label(reader->builder->in->catalog, node, "podsim/failure-domain-1", row->cells[DOMAIN_1]);
    node_spec_set_label(reader->builder->in->catalog, node, "podsim/failure-domain-2", row->cells[DOMAIN_2]);
    *machine = (struct seen_machine){time_us, node};
}

/* Returns the number that `part` of a task's name starts with, or -1 if that part is not a number. The name J4_2_3
 * means task 4, which depends on tasks 2 and 3. */
static int number_at(const char *part)
{
    size_t digits = strspn(part, "0123456789");
    return digits && digits < 9 && (!part[digits] || part[digits] == '_') ? (int)g_ascii_strtoll(part, NULL, 10) : -1;
}

/* A search for the tasks that `child` must wait for. */
struct search {
    const struct job *job;
    const struct task *child;
    size_t visit;
    GString *after;   /* The names of the parents found. */
    int64_t ready_us; /* The later of the child's recorded start and its parents' ends. */
};

/* Adds the parents that the name of `task` lists. A parent that is left out is replaced by its own parents. A parent
 * that ended after the child cannot have been waited for and is ignored, which also rules out cycles. If the name was
 * truncated, its last number may be incomplete and is ignored too. */
static void find_parents(struct search *search, const struct task *task)
{
    const char *cut = strlen(task->name) >= NAME_LIMIT ? strrchr(task->name, '_') : NULL;
    for (const char *part = task->number < 0 ? NULL : strchr(task->name, '_'); part && part != cut;
         part = strchr(part + 1, '_')) {
        int number = number_at(part + 1);
        FOR_EACH (parent, search->job->tasks) {
            if (number < 0 || parent->number != number || parent->visit == search->visit)
                continue;
            parent->visit = search->visit;
            if (!parent->event.count) {
                find_parents(search, parent);
            } else if (parent->end_us < search->child->end_us ||
                       (parent->end_us == search->child->end_us && parent->number < search->child->number)) {
                g_string_append_printf(search->after, "%s%s-%s", search->after->len ? " " : "", search->job->name,
                                       parent->name);
                search->ready_us = MAX(search->ready_us, parent->end_us);
            }
        }
    }
}

/* Adds the job's tasks to the trace, and frees the job. A task's recorded start may be before its parents end, so only
 * the time after that counts as its own run time. */
static void add_job(struct trace_reader *reader, struct job *job)
{
    struct state *state = reader->state;
    g_autoptr(GString) after = g_string_new(NULL);
    FOR_EACH (task, job->tasks) {
        struct search search = {job, task, 1 + (size_t)(task - job->tasks.items), g_string_truncate(after, 0),
                                task->event.time_us};
        if (!task->event.count)
            continue;
        if (state->follows_dependencies)
            find_parents(&search, task);
        struct trace_event event = task->event;
        g_autofree char *name = g_strconcat(job->name, "-", task->name, NULL);
        event.name = name;
        event.after = after->str;
        double millicpu = (double)event.count * (double)event.millicpu;
        state->shortened += search.ready_us > event.time_us;
        state->recorded_work += millicpu * (double)(task->end_us - event.time_us);
        state->lost_work += millicpu * (double)(search.ready_us - event.time_us);
        event.time_us = search.ready_us;
        event.duration_us = task->end_us - search.ready_us;
        trace_builder_add(reader->builder, &event, (struct where){job->file, task->line});
    }
    FOR_EACH (task, job->tasks)
        g_free(task->name);
    map_remove(&state->jobs, hash_text(0, job->name));
    vec_free(&job->tasks);
    g_free(job->name);
    g_free(job);
}

/* Returns the row's job. Jobs that are old enough to be complete are first added to the trace, to bound memory use. */
static struct job *job_of(struct trace_reader *reader, const struct table_row *row)
{
    struct state *state = reader->state;
    while (state->open_jobs.head &&
           ((struct job *)state->open_jobs.head->data)->first_row + ROWS_KEPT < reader->report.rows)
        add_job(reader, g_queue_pop_head(&state->open_jobs));
    struct job *job = map_get(&state->jobs, hash_text(0, row->cells[JOB]));
    if (!job) {
        job = g_memdup2(&(struct job){g_strdup(row->cells[JOB]), row->where.file, reader->report.rows}, sizeof *job);
        map_put(&state->jobs, hash_text(0, job->name), job);
        g_queue_push_tail(&state->open_jobs, job);
    }
    if (job->tasks.count == TASK_LIMIT)
        error_at(row->err, row->where, "check the job_name column", "the job %s is past the limit of %d tasks",
                 job->name, TASK_LIMIT);
    return job;
}

/* Returns 0 if the time is unknown. */
static int64_t read_time_us(const struct table_row *row, size_t column)
{
    return is_invalid(row, column, false) ? 0 : table_duration_us(row, column, 0);
}

static void read_task(void *context, const struct table_row *row)
{
    struct trace_reader *reader = context;
    struct state *state = reader->state;
    const char *name = row->cells[TASK];
    struct task task = {g_strdelimit(g_strdup(name), " #", '-'),
                        {read_time_us(row, START), .gpu_milli = FROM_SPEC, .kind = TRACE_POD},
                        read_time_us(row, END),
                        number_at(name + strcspn(name, "0123456789_")),
                        row->where.line};
    uint32_t count =
        is_invalid(row, INSTANCES, false) ? 0 : (uint32_t)table_integer(row, INSTANCES, 0, 0, ROW_POD_LIMIT);
    if (!count) {
        reader_leave_out(reader, "of tasks without instances");
    } else if (!task.event.time_us || task.end_us < task.event.time_us) {
        reader_leave_out(reader, "of tasks whose start or end is unknown");
    } else if (is_invalid(row, PLAN_CPU, false) || is_invalid(row, PLAN_MEMORY, true)) {
        reader_leave_out(reader, "of tasks without a valid plan_cpu and plan_mem");
    } else {
        task.event.count = count;
        state->unfinished += g_ascii_strcasecmp(row->cells[STATUS], "Running") == 0;
        task.event.spec =
            trace_builder_pod_spec(reader->builder, &(struct pod_description){"", "", "", ""}, row->where);
        task.event.millicpu = table_scaled(row, PLAN_CPU, MILLI, -2, QUANTITY_LIMIT);
        task.event.memory_bytes = table_scaled(row, PLAN_MEMORY, state->machine_bytes, -2, QUANTITY_LIMIT);
    }
    struct job *job = job_of(reader, row);
    vec_push(&job->tasks, task);
}

static void read_table(struct trace_reader *reader, struct source *source)
{
    struct state *state = reader->state;
    state->machine_bytes = reader_assumed_amount(reader, "machineMemory", RESOURCE_MEMORY);
    state->follows_dependencies = key_flag(reader->assumed, "dependencies");
    if (table_find_header(source, &machine_layout).has_required)
        reader_read_table(reader, source, &machine_layout, read_machine);
    else
        reader_read_table(reader, source, &task_layout, read_task);
}

static void finish(struct trace_reader *reader)
{
    struct state *state = reader->state;
    FOR_EACH (machine, state->machines)
        reader_add_node_event(reader, TRACE_NODE_JOIN, machine->time_us, machine->spec);
    while (state->open_jobs.head)
        add_job(reader, g_queue_pop_head(&state->open_jobs));
    if (state->shortened)
        warnings_add(
            reader->builder->in->warnings,
            "%zu of Alibaba's tasks start before their parents end, and run only from then on, which takes %.1f%% "
            "off the recorded core-seconds; --assume dependencies=false keeps the recorded times",
            state->shortened, 100 * state->lost_work / MAX(state->recorded_work, 1));
    if (state->unfinished)
        warnings_add(reader->builder->in->warnings,
                     "%zu of Alibaba's tasks have the status Running, and are taken to end at their end_time",
                     state->unfinished);
    map_free(&state->jobs);
    map_free(&state->machine_numbers);
    vec_free(&state->machines);
}

static bool recognises(const struct source *source)
{
    return table_find_header(source, &machine_layout).has_required ||
           table_find_header(source, &task_layout).has_required;
}

const struct trace_format format_alibaba_2018 = {
    "alibaba-2018",
    recognises,
    read_table,
    finish,
    sizeof(struct state),
    ASSUMPTIONS(
        {"machineMemory", KEY_QUANTITY, "512Gi", "the memory that Alibaba normalised to 100, and did not publish"},
        {"dependencies", KEY_FLAG, "true", "whether a task waits for all instances of those that its name lists"})};
