/* Reads the Standard Workload Format of the Parallel Workloads Archive, and the dialect of it that the simulator Alea
 * uses. The format is specified at https://www.cs.huji.ac.il/labs/parallel/workload/swf.html. */
#include "model/quantity.h"
#include "readers/traces/formats.h"
#include "text/number.h"

#define NUMBER "-?[0-9]+(\\.[0-9]*)?"

enum field {
    JOB,
    SUBMITTED,
    WAITED,
    RAN,
    ALLOCATED,
    CPU_TIME,
    MEMORY_USED,
    REQUESTED,
    TIME_REQUESTED,
    MEMORY_REQUESTED,
    STATUS,
    USER,
    GROUP,
    EXECUTABLE,
    QUEUE,
    PARTITION,
    PRECEDING,
    THINK_TIME,
    FIELDS
};

enum { KIBIBYTE = 1024, FIRST_PARTIAL_STATUS = 2, LAST_PARTIAL_STATUS = 4 };

#define MIN_BYTES_PER_CORE ((int64_t)4 << 30)

static const char *const field_names[] = {"job number",
                                          "submit time",
                                          "wait time",
                                          "run time",
                                          "number of allocated processors",
                                          "CPU time",
                                          "used memory",
                                          "number of requested processors",
                                          "requested time",
                                          "requested memory",
                                          "status",
                                          "user",
                                          "group",
                                          "executable",
                                          "queue",
                                          "partition",
                                          "preceding job",
                                          "think time"};

struct state {
    int64_t processors, nodes, node_kibibytes; /* MaxProcs, MaxNodes and MaxMemory from the header, or 0. */
    struct where header;
    int64_t pod_processors, max_bytes_per_core;
    enum field memory; /* The field that gives a job's memory, or FIELDS for none. */
    struct map specs_of_jobs, split_jobs;
    size_t unusable_predecessors; /* The jobs whose preceding job is another user's, or is not in the log. */
};

static void read_comment(struct state *state, const char *line, struct where where)
{
    const char *const keys[] = {"MaxProcs:", "MaxNodes:", "MaxMemory:"};
    int64_t *values[] = {&state->processors, &state->nodes, &state->node_kibibytes};
    line += strspn(line, "; \t");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (g_ascii_strncasecmp(line, keys[i], strlen(keys[i])) == 0) {
            *values[i] = CLAMP(g_ascii_strtoll(line + strlen(keys[i]), NULL, 10), 0, INT32_MAX);
            state->header = where;
        }
    }
}

/* Reads the 18 standard fields. Returns whether Alea's extra fields follow, which begin with a list of nodes in
 * braces. */
static bool read_fields(char *line, double *fields, struct where where, struct error *err)
{
    static const char hint[] = "a job has 18 numbers, separated by blanks, with -1 for what is unknown";
    char *rest = NULL, *word = strtok_r(line, " \t", &rest);
    for (int field = 0; field < FIELDS; field++, word = strtok_r(NULL, " \t", &rest)) {
        if (!word)
            return error_at(err, where, hint, "this line has only %d fields", field);
        if (!number_parse_real(word, &fields[field]) || fabs(fields[field]) > (double)QUANTITY_LIMIT)
            return error_at(err, where, hint, "bad %s '%s'", field_names[field], word);
    }
    if (word && *word != '{')
        error_at(err, where, hint, "this line has more than %d fields", FIELDS);
    return word;
}

/* A job that was preempted has a row for each part that ran, and may have a summary row before them. If it has none,
 * the parts' run times are added up and the last part's `fields` become those of the whole job. Returns why this row is
 * left out, or NULL. */
static const char *join_parts(struct trace_reader *reader, double *fields)
{
    struct state *state = reader->state;
    uint64_t job = (uint64_t)MAX(fields[JOB], 0);
    if (fields[STATUS] < FIRST_PARTIAL_STATUS || fields[STATUS] > LAST_PARTIAL_STATUS)
        return NULL;
    if (map_get(&state->specs_of_jobs, job))
        return "that show one part of a job which another row sums up";
    double *whole = map_get(&state->split_jobs, job);
    if (whole)
        whole[RAN] += MAX(fields[RAN], 0);
    else
        map_put(&state->split_jobs, job, whole = arena_copy(&reader->builder->arena, fields, FIELDS * sizeof *fields));
    if (fields[STATUS] == FIRST_PARTIAL_STATUS)
        return "that show an early part of a job, whose run time goes to its last part";
    memcpy(fields, whole, FIELDS * sizeof *fields);
    return NULL;
}

static const char *why_left_out(const double *fields, double processors)
{
    return fields[RAN] < 0 || fields[SUBMITTED] < 0 ? "of jobs whose submit time or run time is unknown"
           : processors < 1                         ? "of jobs without processors"
                                                    : NULL;
}

/* Splits the job into a gang of pods with processorsPerPod each. Any remaining processors go to one smaller pod. */
static void add_pods(struct trace_reader *reader, struct trace_event *event, int64_t processors, int64_t bytes_per_core,
                     struct where where)
{
    struct state *state = reader->state;
    const char *job = event->name, *rest = FORMAT("%s-rest", job);
    const char *gang = processors > state->pod_processors
                           ? trace_builder_unique_gang_name(reader->builder, event->spec->namespace, job)
                           : NULL;
    int64_t counts[] = {processors / state->pod_processors, processors % state->pod_processors > 0},
            sizes[] = {state->pod_processors, processors % state->pod_processors};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (!counts[i])
            continue;
        event->name = i && counts[0] ? rest : job;
        event->count = (uint32_t)counts[i];
        event->millicpu = sizes[i] * MILLI;
        event->memory_bytes = bytes_per_core ? MIN(bytes_per_core, QUANTITY_LIMIT / sizes[i]) * sizes[i] : FROM_SPEC;
        event->gang = gang ? trace_builder_gang(reader->builder, event, gang, 0, where) : NULL;
        trace_builder_add(reader->builder, event, where);
    }
}

static void read_job(struct trace_reader *reader, char *line, struct where where)
{
    struct state *state = reader->state;
    struct error *err = reader->builder->in->err;
    double fields[FIELDS + 1] = {0};
    bool is_alea = read_fields(line, fields, where, err);
    const char *omission = join_parts(reader, fields);
    double processors = fields[ALLOCATED] > 0 ? fields[ALLOCATED] : fields[REQUESTED];
    reader->report.rows++;
    if (processors > ROW_POD_LIMIT || MAX(fields[SUBMITTED], fields[RAN]) > to_seconds(TIME_LIMIT_US))
        error_at(err, where, "check the order of the fields",
                 "this job is past the limit of %d processors or 1000 years", ROW_POD_LIMIT);
    omission = omission ? omission : why_left_out(fields, processors);
    if (failed(err) || omission) {
        reader_leave_out(reader, failed(err) ? "" : omission);
        return;
    }
    /* The standard gives memory in KiB for each processor, but Alea's request is in bytes for the whole job. */
    double bytes =
        MAX(fields[state->memory], 0) * (is_alea && state->memory == MEMORY_REQUESTED ? 1 / processors : KIBIBYTE);
    int64_t bytes_per_core = llround(MIN(bytes, (double)QUANTITY_LIMIT));
    state->max_bytes_per_core = MAX(state->max_bytes_per_core, bytes_per_core);
    char name[32], user[32] = "", preceding[32];
    if (fields[USER] >= 0)
        format_into(user, sizeof user, "user-%.0f", fields[USER]);
    struct trace_event event = {
        llround(fields[SUBMITTED] * SECOND_US),
        llround(fields[RAN] * SECOND_US),
        .spec = trace_builder_pod_spec(reader->builder, &(struct pod_description){user, "", "", ""}, where),
        .gpu_milli = FROM_SPEC,
        .kind = TRACE_POD,
        .name = format_into(name, sizeof name, "job-%.0f", fields[JOB])};
    if (!is_alea && fields[PRECEDING] > 0 && map_get(&state->specs_of_jobs, (uint64_t)fields[PRECEDING]) == event.spec)
        event.after = format_into(preceding, sizeof preceding, "job-%.0f", fields[PRECEDING]);
    state->unusable_predecessors += !is_alea && fields[PRECEDING] > 0 && !event.after;
    map_put(&state->specs_of_jobs, (uint64_t)MAX(fields[JOB], 0), event.spec);
    if (event.spec)
        add_pods(reader, &event, (int64_t)processors, bytes_per_core, where);
}

static void read_log(struct trace_reader *reader, struct source *source)
{
    struct state *state = reader->state;
    struct error *err = reader->builder->in->err;
    state->pod_processors = key_integer(reader->assumed, "processorsPerPod");
    state->memory = (enum field[]){MEMORY_REQUESTED, MEMORY_USED, FIELDS}[key_choice(reader->assumed, "jobMemory")];
    while (!failed(err)) {
        struct where where = source_where(source);
        size_t length = 0;
        const char *text = source_take_line(source, &length, err);
        if (!text)
            break;
        g_autofree char *line = g_strstrip(g_strndup(text, length));
        if (*line == ';')
            read_comment(state, line, where);
        else if (*line)
            read_job(reader, line, where);
    }
}

/* Adds the nodes that the header describes. */
static void add_machine(struct trace_reader *reader)
{
    const struct state *state = reader->state;
    int64_t processors = state->processors ? state->processors : state->nodes;
    int64_t nodes = state->nodes ? MIN(state->nodes, processors) : processors;
    /* Each node must be large enough for one pod. */
    nodes = MIN(nodes, MAX(processors / state->pod_processors, 1));
    if (nodes > NODE_LIMIT)
        error_at(reader->builder->in->err, state->header, "give pools of larger nodes",
                 "the machine is past the limit of %d nodes", NODE_LIMIT);
    for (int64_t i = 0; i < nodes && !failed(reader->builder->in->err); i++) {
        int64_t cores = processors / nodes + (i < processors % nodes);
        int64_t per_core = CLAMP(state->max_bytes_per_core, MIN_BYTES_PER_CORE, QUANTITY_LIMIT / cores);
        struct shape size = {cores * MILLI, MAX(state->node_kibibytes * KIBIBYTE, cores * per_core)};
        reader_add_node_event(reader, TRACE_NODE_JOIN,
                              trace_builder_has_dates(reader->builder) ? reader->builder->earliest_us : 0,
                              reader_make_node(reader, FORMAT("node-%04d", (int)i + 1), size, state->header));
    }
}

static void finish(struct trace_reader *reader)
{
    struct state *state = reader->state;
    if (!failed(reader->builder->in->err) && (state->processors || state->nodes) &&
        !trace_builder_has_nodes(reader->builder)) {
        reader->report.remark = "The nodes are the header's MaxNodes and MaxProcs, with memory enough for any job.";
        add_machine(reader);
    }
    if (state->unusable_predecessors)
        warnings_add(reader->builder->in->warnings,
                     "%zu jobs do not wait for their preceding job, which is another user's or is not in the log",
                     state->unusable_predecessors);
    map_free(&state->specs_of_jobs);
    map_free(&state->split_jobs);
}

static bool recognises(const struct source *source)
{
    size_t length = 0;
    const char *text = source_peek(source, &length);
    for (const char *end; length && (end = memchr(text, '\n', length)) && strchr(";\r\n", text[strspn(text, " \t")]);) {
        length -= (size_t)(end + 1 - text);
        text = end + 1;
    }
    g_autofree char *start = g_strndup(text, MIN(length, 1024));
    return g_regex_match_simple("\\A[ \\t]*(" NUMBER "[ \\t]+){17}" NUMBER "[ \\t]*([{\\r\\n]|\\z)", start, G_REGEX_RAW,
                                0) ||
           g_regex_match_simple("\\.swf(\\.gz)?$", source_where(source).file, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const struct trace_format format_swf = {
    "swf",
    recognises,
    read_log,
    finish,
    sizeof(struct state),
    ASSUMPTIONS({"processorsPerPod", KEY_INTEGER, "1",
                 "a job is a gang of pods of this size; at 1, it can use free processors anywhere", .min = 1,
                 .max = ROW_POD_LIMIT},
                {"jobMemory", KEY_CHOICE, "requested", "the field that gives the pods' memory; or 'used', or 'none'",
                 .choices = NAMES("requested", "used", "none")})};
