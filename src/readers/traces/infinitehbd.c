/* Reads fault_trace.json, the log of node faults that is published and described at
 * https://github.com/stepfun-ai/InfiniteHBD-Trace.
 *
 * No workload matches the log's nodes, so its faults are laid over the scenario's nodes. If the scenario has none, the
 * reader makes its own. */
#include <gsl/gsl_randist.h>

#include "base/random.h"
#include "model/quantity.h"
#include "readers/traces/formats.h"
#include "text/doc_reader.h"
#include "text/number.h"

struct fault {
    int64_t start_us, end_us;
    uint64_t type;
};

struct observed_node {
    const char *name; /* NULL for a node that never failed, since the log does not name those. */
    VEC(struct fault) faults;
};

struct state {
    VEC(struct observed_node) nodes;
    struct map numbers;
    int64_t last_us;
    struct where where;
};

static int64_t read_days_us(const struct doc *value, struct error *err)
{
    struct decimal days = {0};
    const char *end = decimal_parse(field_text(value, "", err), &days);
    int64_t time_us = 0;
    if (value &&
        (!end || *end || days.negative || !decimal_scale(days, DAY_US, ROUND_NEAREST, TIME_LIMIT_US, &time_us)))
        error_at(err, value->where, "write days since the start of the log", "bad event_time '%s'",
                 field_text(value, "", err));
    return time_us;
}

/* Returns the fault that a fault_end event ends: the node's oldest open fault of that type, or else its oldest open
 * fault of any type. Returns NULL if it has none open. */
static struct fault *fault_ended_by(const struct observed_node *node, uint64_t type)
{
    struct fault *found = NULL;
    FOR_EACH (fault, node->faults)
        if (fault->end_us == TIME_NEVER && (!found || (fault->type == type && found->type != type)))
            found = fault;
    return found;
}

static void read_event(void *context, const struct doc *doc, struct error *err)
{
    struct trace_reader *reader = context;
    struct state *state = reader->state;
    const char *name = field_text(field_required(doc, "node_id", err), "", err);
    int64_t time_us = read_days_us(field_required(doc, "event_time", err), err);
    bool ends = field_choice(field_required(doc, "event_type", err), 0, NAMES("fault_start", "fault_end"), err);
    uint64_t type = doc_hash(0, doc_get(doc, "fault_type"));
    if (time_us < state->last_us)
        error_at(err, doc->where, "sort the events by event_time", "this event is earlier than the one before it");
    reader->report.rows++;
    state->last_us = time_us;
    size_t number = map_number(&state->numbers, hash_text(0, name));
    vec_cover(&state->nodes, number);
    struct observed_node *node = &state->nodes.items[number];
    node->name = catalog_intern(reader->builder->in->catalog, name);
    if (!ends)
        vec_push(&node->faults, (struct fault){time_us, TIME_NEVER, type});
    else if (fault_ended_by(node, type))
        fault_ended_by(node, type)->end_us = time_us;
    else
        reader_leave_out(reader, "that end a fault which had not started");
}

static bool begins_with(const struct source *source, const char *pattern)
{
    size_t length = 0;
    const char *text = source_peek(source, &length);
    g_autofree char *start = g_strndup(text, MIN(length, 1024));
    return g_regex_match_simple(pattern, start, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* Recognises the publisher's other file, which only counts the faults by type. */
static bool is_fault_statistics(const struct source *source)
{
    return begins_with(source, "\\A\\s*\\{.*\"LevelTotal\"");
}

static void read_log(struct trace_reader *reader, struct source *source)
{
    if (is_fault_statistics(source)) {
        warnings_add(reader->builder->in->warnings, "%s only tallies the faults by type, so it adds no events",
                     source_where(source).file);
        return;
    }
    ((struct state *)reader->state)->where = source_where(source);
    doc_read_each(source, read_event, reader, reader->builder->in->err);
}

static void make_own_nodes(struct trace_reader *reader, int64_t origin_us, symbol_array *names)
{
    const struct state *state = reader->state;
    struct shape size = {reader_assumed_amount(reader, "nodeCpu", RESOURCE_CPU),
                         reader_assumed_amount(reader, "nodeMemory", RESOURCE_MEMORY),
                         reader_assumed_amount(reader, "nodeGpu", RESOURCE_GPU)};
    FOR_EACH (observed, state->nodes) {
        const struct node_spec *node = reader_make_node(
            reader, observed->name ? observed->name : FORMAT("never-failed-%zu", names->count + 1), size, state->where);
        reader_add_node_event(reader, TRACE_NODE_JOIN, origin_us, node);
        vec_push(names, node->name);
    }
}

/* Gives each node in `names` the faults of one observed node. If there are more nodes than were observed, the extra
 * nodes repeat the same faults, shifted in time. */
static void add_faults(struct trace_reader *reader, const symbol_array *names, int64_t origin_us, int64_t end_us)
{
    const struct state *state = reader->state;
    for (size_t i = 0; i < names->count; i++) {
        size_t round = i / state->nodes.count;
        int64_t shift_us = round ? (int64_t)(hash_fraction(hash_mix(0, round)) * (double)state->last_us) : 0;
        FOR_EACH (fault, state->nodes.items[i % state->nodes.count].faults) {
            struct trace_event event = {origin_us + (fault->start_us + shift_us) % (state->last_us + 1),
                                        fault->end_us == TIME_NEVER ? TIME_NEVER : fault->end_us - fault->start_us,
                                        .kind = TRACE_NODE_FAIL, .name = names->items[i]};
            if (event.time_us <= end_us)
                trace_builder_add(reader->builder, &event, state->where);
            else if (!round)
                reader_leave_out(reader, "that start a fault after the workload's last event");
        }
    }
    for (size_t i = names->count; i < state->nodes.count; i++)
        FOR_EACH (fault, state->nodes.items[i].faults)
            reader_leave_out(reader, "that start a fault on a node beyond the cluster's number");
}

static void lay_over_cluster(struct trace_reader *reader)
{
    struct state *state = reader->state;
    struct trace_builder *builder = reader->builder;
    int64_t origin_us = trace_builder_has_dates(builder) ? builder->earliest_us : 0,
            end_us = builder->result->workload.pod_count ? builder->latest_us : TIME_NEVER;
    /* At least the nodes that the log names were observed. */
    struct key observed_key = *key_find(reader->assumed.keys, "observedNodes");
    observed_key.min = (double)state->nodes.count;
    vec_cover(&state->nodes,
              key_read_integer(&observed_key, reader_assumed(reader, "observedNodes"), 0, builder->in->err) - 1);
    gsl_rng *rng = random_stream(0, "observed nodes");
    gsl_ran_shuffle(rng, state->nodes.items, state->nodes.count, sizeof *state->nodes.items);
    gsl_rng_free(rng);
    symbol_array names = {0};
    if (trace_builder_has_nodes(builder))
        names = trace_builder_list_nodes(builder, state->where);
    else
        make_own_nodes(reader, origin_us, &names);
    add_faults(reader, &names, origin_us, end_us);
    if (end_us == TIME_NEVER)
        trace_builder_extend(builder, origin_us, origin_us + state->last_us);
    else if (end_us - origin_us > state->last_us)
        warnings_add(builder->in->warnings, "the fault log ends before the workload does, so no node fails after %s",
                     duration_format(to_seconds(state->last_us)).text);
    vec_free(&names);
}

static void finish(struct trace_reader *reader)
{
    struct state *state = reader->state;
    if (state->nodes.count && !failed(reader->builder->in->err))
        lay_over_cluster(reader);
    FOR_EACH (node, state->nodes)
        vec_free(&node->faults);
    vec_free(&state->nodes);
    map_free(&state->numbers);
}

static bool recognises(const struct source *source)
{
    return is_fault_statistics(source) || begins_with(source, "\\A\\s*[[{](?=.*\"node_id\").*\"fault_(start|end)\"");
}

const struct trace_format format_infinitehbd = {
    "infinitehbd",
    recognises,
    read_log,
    finish,
    sizeof(struct state),
    ASSUMPTIONS({"observedNodes", KEY_INTEGER, "400",
                 "how many nodes were observed; the log names only those that failed", .max = NODE_LIMIT},
                {"nodeGpu", KEY_QUANTITY, "8", "each node's GPUs, if the input has no nodes of its own"},
                {"nodeCpu", KEY_QUANTITY, "96", "the cores of such a node, which are not published"},
                {"nodeMemory", KEY_QUANTITY, "1Ti", "the memory of such a node, which is not published"})};
