/* A mapping says how the columns of some other table become those of the native trace. See docs/mappings.md. */
#pragma once

#include "readers/traces/sacct_fields.h"

/* A target is a column that a mapping can fill: any native column, or `start`, the time when the job began to run. */
enum { START = NATIVE_COLUMNS, TARGETS, NO_COLUMN = -1 };

/* How one target gets its value. */
struct mapped_column {
    int source;                 /* The index of the table's column in the mapping's layout, or NO_COLUMN. */
    const char *value, *prefix; /* A constant for every row, and a text to put before each cell. Either may be NULL. */
    const struct doc *values;   /* A table that translates the cells, or NULL. */
    /* A cell times `factor` times 10^`shift` is in microseconds, or in the resource's internal unit. `factor` is 0 if
     * the cells carry their own units. */
    int64_t factor;
    int shift;
    int64_t zero_us;       /* The cell's value at the start of 1970. */
    bool is_cumulative;    /* The cell is the gap since the previous row. */
    bool is_total;         /* The cell is the sum for all the row's pods. */
    bool is_ambiguous;     /* Only the column's name suggests this meaning, so a row that fills it is refused. */
    uint64_t sacct_fields; /* If not 0, the value is worked out from this set of sacct's fields. */
};

/* One entry of the mapping's `only`. */
struct row_filter {
    int source;
    const struct doc *allowed; /* A value, or a list. */
    const char *reason;        /* For reader_leave_out. */
};

struct mapping {
    const char *name, *note;
    bool is_of_nodes, makes_gangs;
    const char *sources[TABLE_COLUMN_LIMIT + 1]; /* The names of the table's columns that are read. NULL-terminated. */
    struct table_layout layout;
    struct mapped_column targets[TARGETS];
    LIST(struct row_filter) filters;
    /* For messages: the columns that are read only because they have native names, and those that are not read. */
    const char *adopted_names, *unread_names;
    bool is_sacct;
    int sacct_places[SACCT_FIELDS]; /* The index of each of sacct's fields in the layout, or NO_COLUMN. */
};

/* Returns whether the target gets a value from a column, a constant or sacct's fields. */
static inline bool mapping_gives(const struct mapping *mapping, int target)
{
    const struct mapped_column *column = &mapping->targets[target];
    return column->source != NO_COLUMN || column->value || column->sacct_fields;
}

/* Returns the index of a column in the mapping's layout, and adds the column if need be. Returns NO_COLUMN on an error.
 * Borrows `name`. */
int mapping_place_column(struct mapping *mapping, const char *name, struct where where, struct error *err);

/* Returns the mapping for a source: the one that `settings` gives under `mapping`, or else a bundled one that matches
 * the source, with the settings' `columns` laid over it. Returns NULL if there is neither a mapping nor `columns`, or
 * on an error. */
const struct mapping *mapping_for(struct trace_builder *builder, const struct doc *settings,
                                  const struct source *source);

/* Returns whether to read the source through the mapping. A table that lacks the mapping's columns goes to another
 * reader only if it plainly belongs there: another format has recognised it, or it has the native columns time and
 * event. */
bool mapping_fits(const struct mapping *mapping, const struct source *source, bool is_recognised);

/* Returns the resource that a target is an amount of, or RESOURCE_UNTRACKED. */
int mapping_resource_of(int target);
