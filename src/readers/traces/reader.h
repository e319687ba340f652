/* What a trace format implements, and the bookkeeping that all of them share. */
#pragma once

#include "readers/traces/survey.h"
#include "text/table.h"

/* For machines whose table has no limit on pods. */
enum { PUBLISHED_POD_SLOTS = 1000 };

/* Something that the files do not say. The user may change it under workload.assume. */
struct assumption {
    const char *key, *value, *meaning;
};

#define ASSUMPTIONS(...) ((const struct assumption[]){__VA_ARGS__, {NULL}})

/* One format at work on all its files. */
struct trace_reader {
    struct survey *survey;
    const struct mapping *mapping; /* Of the file at hand, if it is read by one. */
    void *state;
    struct reader_report report;
};

struct trace_format {
    const char *name;
    /* Judges by the start of the source, and takes nothing from it. The native format has none: it gets the rest. */
    bool (*recognises)(const struct source *source);
    void (*read)(struct trace_reader *reader, struct source *source);
    /* After the last file of any format, and after an error too. May be NULL. */
    void (*finish)(struct trace_reader *reader);
    size_t state_size;
    const struct assumption *assumptions; /* Or NULL. */
};

const struct doc *reader_assumed(const struct trace_reader *reader, const char *key);
int64_t reader_assumed_amount(const struct trace_reader *reader, const char *key, int resource);

/* The reason finishes the phrase "12 rows ...". */
void reader_leave_out(struct trace_reader *reader, const char *reason);

/* Counts the rows, and gives the reader to `visit` as its context. */
void reader_read_table(struct trace_reader *reader, struct source *source, const struct table_layout *layout,
                       table_visitor *visit);

/* Tells the user what was assumed and left out, and hands the report to the workload. */
void reader_hand_in(struct trace_reader *reader);

struct node_spec *reader_make_node(struct trace_reader *reader, const char *name, struct shape size,
                                   struct where where);
void reader_add_node_event(struct trace_reader *reader, enum trace_kind kind, int64_t time_us,
                           const struct node_spec *node);
