/* Reads the machine_events and task_events tables of Google's clusterdata-2011. The format is specified in the "v2.1
 * format + schema" document, which is linked from ClusterData2011_2.md in https://github.com/google/cluster-data. */
#include <inttypes.h>

#include "model/quantity.h"
#include "readers/traces/formats.h"

#define FRACTION "([0-9.]+([eE]-?[0-9]+)?)?"

/* Google's times are 600 seconds at the start of the trace, 0 for anything earlier, and INT64_MAX after its end. */
#define TRACE_START_US (600 * SECOND_US)
#define AFTER_THE_TRACE INT64_MAX

/* A gap this long between task events suggests a missing file. Google's cluster is never quiet for so long, and each
 * file of the table spans 84 minutes. */
#define MAX_GAP_US HOUR_US

enum machine_column { CHANGE_TIME, MACHINE, CHANGE, PLATFORM, MACHINE_CPU, MACHINE_MEMORY, MACHINE_COLUMNS };
enum task_column {
    TIME,
    MISSING,
    JOB,
    INDEX,
    HOST,
    EVENT,
    USER,
    CLASS,
    PRIORITY,
    CPU,
    MEMORY,
    DISK,
    APART,
    TASK_COLUMNS
};
enum machine_change { ADD, REMOVE, UPDATE };
enum task_event { SUBMIT, SCHEDULE, EVICT, FAIL, FINISH, KILL, LOST, UPDATE_PENDING, UPDATE_RUNNING };

static const struct table_layout machine_layout = {
    NAMES("time", "machine_id", "event_type", "platform_id", "cpus", "memory"), MACHINE_COLUMNS,
    "^\\d+,\\d+,[012],([A-Za-z0-9+/]{20,}=*)?," FRACTION "," FRACTION "$"};
static const struct table_layout task_layout = {
    NAMES("time", "missing_info", "job_id", "task_index", "machine_id", "event_type", "user", "scheduling_class",
          "priority", "cpu_request", "memory_request", "disk_space_request", "different_machines_restriction"),
    TASK_COLUMNS, "^\\d+,[012]?,\\d+,\\d+,\\d*,[0-8],[^,]*,[0-3]?,\\d+," FRACTION "," FRACTION "," FRACTION ",[01]?$"};

struct machine_row {
    int64_t time_us, id;
    enum machine_change change;
    struct shape size; /* Zero if it is not given. */
    struct where where;
};

/* One pod of the trace: a task from its submission until it ends, including any evictions in between. */
struct task {
    struct trace_event event;
    int64_t job, index, first_host; /* `first_host` is 1 + the ID of the machine that it ran on at time zero, or 0. */
    int64_t since_us, ran_us;       /* When it last started, or -1 if it is not running; and its earlier run time. */
    size_t serial;
    uint32_t earlier_instances; /* How many times the same task has ended before. */
    bool has_run, is_evicted;
    struct where where;
};

struct state {
    struct shape largest; /* The assumed size of the largest machine, of which all sizes are fractions. */
    bool follows_evictions, keeps_apart;
    VEC(struct machine_row) changes;
    struct map tasks, instances; /* By job and index: the tasks that have not ended, and how often each task has. */
    VEC(struct task *) held;     /* Tasks that have ended, but whose machine at time zero may not have been read yet. */
    size_t serials, without_requests;
    int64_t last_task_us;
    bool has_tasks;
};

static int64_t read_time_us(const struct table_row *row)
{
    int64_t time_us = table_integer(row, TIME, -1, 0, INT64_MAX);
    if (time_us < 0 || (time_us > TIME_LIMIT_US && time_us != AFTER_THE_TRACE))
        error_at(row->err, row->where, "write microseconds", "bad time '%s'", row->cells[TIME]);
    return time_us == AFTER_THE_TRACE ? TIME_NEVER : MAX(time_us - TRACE_START_US, 0);
}

/* Reads a size as a fraction of `whole`. Returns FROM_SPEC if the cell is empty. */
static int64_t read_fraction(const struct table_row *row, size_t column, int64_t whole)
{
    if (table_is_missing(row, column))
        return FROM_SPEC;
    int64_t amount = table_scaled(row, column, whole, 0, QUANTITY_LIMIT);
    if (amount > whole)
        error_at(row->err, row->where,
                 "Google's sizes are fractions of its largest machine; for another table use --column",
                 "%s '%s' is above 1", row->names[column], row->cells[column]);
    return amount;
}

static int64_t read_number(const struct table_row *row, size_t column, int64_t max)
{
    if (!*row->cells[column])
        error_at(row->err, row->where, "is this a table of the 2011 trace?", "this row has no %s", row->names[column]);
    return table_integer(row, column, 0, 0, max);
}

static void read_machine(void *context, const struct table_row *row)
{
    struct state *state = ((struct trace_reader *)context)->state;
    vec_push(&state->changes,
             (struct machine_row){read_time_us(row),
                                  read_number(row, MACHINE, INT64_MAX),
                                  (enum machine_change)read_number(row, CHANGE, UPDATE),
                                  {MAX(read_fraction(row, MACHINE_CPU, state->largest.millicpu), 0),
                                   MAX(read_fraction(row, MACHINE_MEMORY, state->largest.memory_bytes), 0)},
                                  row->where});
}

static void add_task(struct trace_reader *reader, struct task *task)
{
    char name[64];
    ((struct state *)reader->state)->without_requests += task->event.millicpu == FROM_SPEC;
    task->event.name =
        format_into(name, sizeof name, task->earlier_instances ? "%" PRId64 "-%" PRId64 "-%u" : "%" PRId64 "-%" PRId64,
                    task->job, task->index, task->earlier_instances + 1);
    trace_builder_add(reader->builder, &task->event, task->where);
    g_free(task);
}

/* A task that ran gets its total run time. One that never ran is withdrawn at `time_us`. */
static void end_task(struct trace_reader *reader, struct task *task, uint64_t key, int64_t time_us)
{
    struct state *state = reader->state;
    task->event.ends_at_fixed_time = !task->has_run;
    task->event.duration_us = task->has_run ? task->ran_us : time_us - task->event.time_us;
    map_remove(&state->tasks, key);
    map_put(&state->instances, key, GSIZE_TO_POINTER(task->earlier_instances + 1));
    if (task->first_host)
        vec_push(&state->held, task);
    else
        add_task(reader, task);
}

/* Sets the task's spec, requests and priority. A row without a CPU request does not replace an earlier row's values. */
static void read_requests(struct trace_reader *reader, struct task *task, const struct table_row *row)
{
    const struct state *state = reader->state;
    if (!*row->cells[CPU] && task->event.spec)
        return;
    char user[32], job[32];
    bool is_apart = state->keeps_apart && table_integer(row, APART, 0, 0, 1);
    struct pod_description description = {
        format_into(user, sizeof user, "user-%08x", (unsigned)hash_text(0, row->cells[USER])),
        "",
        "",
        "",
        .app = is_apart ? format_into(job, sizeof job, "job-%" PRId64, task->job) : NULL,
        .max_per_node = is_apart};
    task->event.spec = trace_builder_pod_spec(reader->builder, &description, row->where);
    task->event.millicpu = read_fraction(row, CPU, state->largest.millicpu);
    task->event.memory_bytes = read_fraction(row, MEMORY, state->largest.memory_bytes);
    task->event.priority = (int32_t)read_number(row, PRIORITY, INT32_MAX);
}

static struct task *begin_task(struct trace_reader *reader, const struct table_row *row, uint64_t key, int64_t time_us)
{
    struct state *state = reader->state;
    struct task task = {{time_us, TIME_NEVER, .gpu_milli = FROM_SPEC, .kind = TRACE_POD},
                        read_number(row, JOB, INT64_MAX),
                        read_number(row, INDEX, INT64_MAX),
                        .since_us = -1,
                        .serial = state->serials++,
                        .earlier_instances = (uint32_t)GPOINTER_TO_SIZE(map_get(&state->instances, key)),
                        .where = row->where};
    struct task *kept = g_memdup2(&task, sizeof task);
    map_put(&state->tasks, key, kept);
    read_requests(reader, kept, row);
    return kept;
}

static void start_running(struct trace_reader *reader, struct task *task, const struct table_row *row, int64_t time_us)
{
    /* A task that was submitted before the trace may have been resized between its SUBMIT and SCHEDULE rows. */
    if (!task->has_run)
        read_requests(reader, task, row);
    if (!time_us && *row->cells[HOST])
        task->first_host = 1 + read_number(row, HOST, INT64_MAX - 1);
    task->since_us = time_us;
    task->has_run = true;
}

static void read_task(void *context, const struct table_row *row)
{
    struct trace_reader *reader = context;
    struct state *state = reader->state;
    int64_t time_us = read_time_us(row);
    uint64_t key = hash_mix((uint64_t)read_number(row, JOB, INT64_MAX), (uint64_t)read_number(row, INDEX, INT64_MAX));
    enum task_event event = (enum task_event)read_number(row, EVENT, UPDATE_RUNNING);
    struct task *task = map_get(&state->tasks, key);
    if (time_us == TIME_NEVER) {
        reader_leave_out(reader, "that happened after the trace");
        return;
    }
    if (time_us < state->last_task_us)
        error_at(row->err, row->where, "give the parts in order, with their rows as Google sorted them",
                 "this task event is earlier than the one before it");
    if (time_us > state->last_task_us + MAX_GAP_US)
        warnings_add_once(
            reader->builder->in->warnings, "lull",
            "%s: no task event comes in the %s before this row. If parts are missing, so are the tasks that "
            "began or ended in them; give all parts from the first, and cut with --from",
            PLACE(row->where), duration_format(to_seconds(time_us - state->last_task_us)).text);
    state->last_task_us = time_us;
    state->has_tasks = true;
    if (!task && (event == SUBMIT || event == SCHEDULE))
        task = begin_task(reader, row, key, time_us);
    else if (event == SUBMIT)
        reader_leave_out(reader,
                         task->is_evicted
                             ? "that submit a task again after an eviction, as the simulated scheduler makes its own"
                             : "that submit a task which has not ended");
    if (task && event == SUBMIT)
        task->is_evicted = false;
    if (!task || failed(row->err)) {
        reader_leave_out(reader, "about a task that is not submitted");
    } else if (event == SCHEDULE && task->since_us < 0) {
        start_running(reader, task, row, time_us);
    } else if (event == UPDATE_PENDING && !task->has_run) {
        read_requests(reader, task, row);
    } else if (event >= UPDATE_PENDING) {
        reader_leave_out(reader, "that change a task which has started");
    } else if (event >= EVICT) {
        task->ran_us += task->since_us < 0 ? 0 : time_us - task->since_us;
        task->since_us = -1;
        task->is_evicted = event == EVICT;
        if (event != EVICT || state->follows_evictions)
            end_task(reader, task, key, time_us);
    }
}

static void read_table(struct trace_reader *reader, struct source *source)
{
    struct state *state = reader->state;
    struct error *err = reader->builder->in->err;
    state->largest = (struct shape){reader_assumed_amount(reader, "machineCpu", RESOURCE_CPU),
                                    reader_assumed_amount(reader, "machineMemory", RESOURCE_MEMORY)};
    state->follows_evictions = key_flag(reader->assumed, "evictionsEndTasks");
    state->keeps_apart = key_flag(reader->assumed, "differentMachines");
    if (table_find_header(source, &machine_layout).has_required)
        reader_read_table(reader, source, &machine_layout, read_machine);
    else if (table_find_header(source, &task_layout).has_required)
        reader_read_table(reader, source, &task_layout, read_task);
    else
        error_at(err, source_where(source), "podsim reads its folders machine_events and task_events",
                 "this is no table of machine or task events from Google's 2011 trace");
}

struct google_machine {
    const struct node_spec *spec; /* NULL until its size is known. */
    struct shape size;
    bool is_down, is_there_at_zero;
};

/* Adds the node events for one machine event. With `fails`, a removed machine fails and later recovers; otherwise it
 * leaves and joins again. */
static void apply_change(struct trace_reader *reader, const struct machine_row *row, struct google_machine *machine,
                         double overcommit, bool fails)
{
    bool has_joined = machine->spec && (fails || !machine->is_down), was_down = machine->is_down;
    bool is_resized = row->change != REMOVE && row->size.millicpu && row->size.memory_bytes &&
                      memcmp(&row->size, &machine->size, sizeof row->size) != 0;
    if (is_resized) {
        machine->size = row->size;
        machine->spec = reader_make_node(reader, FORMAT("m-%" PRId64, row->id),
                                         (struct shape){(int64_t)((double)row->size.millicpu * overcommit),
                                                        (int64_t)((double)row->size.memory_bytes * overcommit)},
                                         row->where);
    }
    machine->is_down = row->change == UPDATE ? was_down : row->change == REMOVE;
    if (!machine->spec) {
        reader_leave_out(reader, "about a machine whose size is not yet known");
    } else if (!has_joined && !machine->is_down) {
        reader_add_node_event(reader, TRACE_NODE_JOIN, row->time_us, machine->spec);
    } else if (has_joined) {
        if (was_down != machine->is_down)
            reader_add_node_event(reader,
                                  was_down ? TRACE_NODE_RECOVER
                                  : fails  ? TRACE_NODE_FAIL
                                           : TRACE_NODE_REMOVE,
                                  row->time_us, machine->spec);
        if (is_resized)
            reader_add_node_event(reader, TRACE_NODE_UPDATE, row->time_us, machine->spec);
    }
    if (!row->time_us)
        machine->is_there_at_zero = machine->spec && !machine->is_down;
}

static int compare_changes(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct machine_row *)a)->time_us, ((const struct machine_row *)b)->time_us);
}

static void add_machines(struct trace_reader *reader, struct map *machines)
{
    struct state *state = reader->state;
    double overcommit = key_number(reader->assumed, "overcommit");
    bool fails = key_choice(reader->assumed, "removal") == 0;
    if (state->changes.count)
        g_qsort_with_data(state->changes.items, (int)state->changes.count, sizeof(struct machine_row), compare_changes,
                          NULL);
    FOR_EACH (row, state->changes) {
        if (!map_get(machines, (uint64_t)row->id))
            map_put(machines, (uint64_t)row->id, arena_new(&reader->builder->arena, struct google_machine, 1));
        if (row->time_us == TIME_NEVER || (state->has_tasks && row->time_us > state->last_task_us))
            reader_leave_out(reader, "about machines after the last task event");
        else
            apply_change(reader, row, map_get(machines, (uint64_t)row->id), overcommit, fails);
    }
}

static int compare_tasks(const void *a, const void *b)
{
    return COMPARE((*(struct task *const *)a)->serial, (*(struct task *const *)b)->serial);
}

/* Holds a task that has not ended by the last row. */
static void hold_task(void *key, void *value, void *context)
{
    struct task *task = value;
    /* A task that was evicted and never submitted again is taken to be over. Any other runs for ever. */
    task->event.duration_us = task->is_evicted && task->since_us < 0 && task->has_run ? task->ran_us : TIME_NEVER;
    vec_push(&((struct state *)context)->held, task);
}

static void finish(struct trace_reader *reader)
{
    struct state *state = reader->state;
    struct map machines = {0};
    add_machines(reader, &machines);
    if (state->tasks.table)
        g_hash_table_foreach(state->tasks.table, hold_task, state);
    vec_sort(&state->held, compare_tasks);
    FOR_EACH (task, state->held) {
        const struct google_machine *host = map_get(&machines, (uint64_t)((*task)->first_host - 1));
        (*task)->event.on_node = host && host->is_there_at_zero ? host->spec->name : NULL;
        add_task(reader, *task);
    }
    if (state->without_requests)
        warnings_add(reader->builder->in->warnings,
                     "%zu of Google's tasks have no CPU request in any row, and get none", state->without_requests);
    if (state->has_tasks)
        trace_builder_extend(reader->builder, 0, state->last_task_us);
    map_free(&machines);
    map_free(&state->tasks);
    map_free(&state->instances);
    vec_free(&state->changes);
    vec_free(&state->held);
}

static bool recognises(const struct source *source)
{
    return table_find_header(source, &machine_layout).has_required ||
           table_find_header(source, &task_layout).has_required;
}

const struct trace_format format_google_2011 = {
    "google-2011",
    recognises,
    read_table,
    finish,
    sizeof(struct state),
    ASSUMPTIONS(
        {"machineCpu", KEY_QUANTITY, "64", "the cores of the largest machine, which Google did not publish"},
        {"machineMemory", KEY_QUANTITY, "256Gi", "the memory of the largest machine, which Google did not publish"},
        {"overcommit", KEY_NUMBER, "1", "multiplies the machines' sizes; Borg placed more requests than they hold",
         .min = 0.01, .max = 100},
        {"removal", KEY_CHOICE, "failure",
         "what a machine's removal is; a 'departure' is noticed sooner, and costs nothing",
         .choices = NAMES("failure", "departure")},
        {"evictionsEndTasks", KEY_FLAG, "false",
         "whether Borg's evictions are replayed, each as the end of one pod and the arrival of another"},
        {"differentMachines", KEY_FLAG, "true",
         "whether the tasks of a job keep to different machines where they ask to"})};
