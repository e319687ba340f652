/* The interface that a trace format implements, and the helpers that all formats share. */
#pragma once

#include "readers/traces/trace_builder.h"
#include "text/keys.h"
#include "text/table.h"

/* The pod limit of a machine whose trace gives none. A machine with more cores than this gets one pod for each. */
enum { PUBLISHED_POD_SLOTS = 1000 };

/* The keys of a format under workload.assume. Each is a fact that the format's files do not give, and has a default.
 * `podsim check` prints the help, so keep it to plain text. */
#define ASSUMPTIONS(...) ((const struct key[]){__VA_ARGS__, {0}})

/* The state of one format while it reads all its files. */
struct trace_reader {
    struct trace_builder *builder;
    const struct mapping *mapping; /* The mapping for the current file, if it is read through one. */
    void *state;                   /* The format's own state: `state_size` bytes, zeroed at the start. */
    struct reader_report report;
    struct key_map assumed; /* workload.assume, with the format's keys. */
};

struct trace_format {
    const char *name;
    /* Decides from the start of the source, and consumes none of it. It is NULL for the mapped format, and for the
     * native format, which gets the files that no other recognises. */
    bool (*recognises)(const struct source *source);
    /* Called once for each file. */
    void (*read)(struct trace_reader *reader, struct source *source);
    /* Called after the last file of any format, even after an error. May be NULL. */
    void (*finish)(struct trace_reader *reader);
    size_t state_size;
    const struct key *assumptions; /* From ASSUMPTIONS, or NULL. */
};

/* Returns the user's value for one of the format's assumptions, or else its default. */
const struct doc *reader_assumed(const struct trace_reader *reader, const char *key);

/* Reads an assumption as a quantity of `resource`. Zero is an error, except for GPUs. */
int64_t reader_assumed_amount(const struct trace_reader *reader, const char *key, int resource);

/* Counts a row as left out. `reason` completes the phrase "12 rows ...", and is not copied. */
void reader_leave_out(struct trace_reader *reader, const char *reason);

/* Calls `visit` for each row, with the reader as its context, and counts the rows. */
void reader_read_table(struct trace_reader *reader, struct source *source, const struct table_layout *layout,
                       table_visitor *visit);

/* Warns the user of what was assumed and what was left out, and moves the reader's report to the workload. */
void reader_submit_report(struct trace_reader *reader);

/* Makes the spec of a node of this size. reader_add_node_event adds it to the trace. */
struct node_spec *reader_make_node(struct trace_reader *reader, const char *name, struct shape size,
                                   struct where where);
void reader_add_node_event(struct trace_reader *reader, enum trace_kind kind, int64_t time_us,
                           const struct node_spec *node);
