/* How the columns of some other table become those of the native trace; see docs/mappings.md. */
#pragma once

#include "readers/traces/sacct_fields.h"

enum { START = NATIVE_COLUMNS, TARGETS, NO_COLUMN = -1 };

struct mapped_column {
    int source; /* In the layout. */
    const char *value, *prefix;
    const struct doc *values;
    int64_t factor; /* A cell times this, and 10^shift, is in microseconds or the scheduler's unit; 0 if cells have
                       units. */
    int shift;
    int64_t zero_us; /* The cell's value at the start of 1970. */
    bool is_cumulative, is_total;
    bool is_doubtful;      /* Only its name suggests this meaning, so a row that fills it is refused. */
    uint64_t sacct_fields; /* If there are any, the value is worked out from these fields of an export of sacct. */
};

struct row_filter {
    int source;
    const struct doc *allowed; /* A value, or a list. */
    const char *reason;
};

struct mapping {
    const char *name, *note;
    bool is_of_nodes, makes_gangs;
    const char *sources[TABLE_COLUMN_LIMIT + 1];
    struct table_layout layout;
    struct mapped_column targets[TARGETS];
    LIST(struct row_filter) filters;
    /* For messages: the columns that are read only because they have native names, and those that are not read. */
    const char *adopted_names, *unread_names;
    bool is_sacct;
    int sacct_places[SACCT_FIELDS]; /* In the layout, or NO_COLUMN. */
};

static inline bool mapping_gives(const struct mapping *mapping, int target)
{
    const struct mapped_column *column = &mapping->targets[target];
    return column->source != NO_COLUMN || column->value || column->sacct_fields;
}

/* The place of a column in the mapping's layout, to which it is added if need be. Borrows `name`. */
int mapping_place_column(struct mapping *mapping, const char *name, struct where where, struct error *err);

/* What `settings` say under mapping and columns, laid over the bundled mapping that the source matches. NULL if
 * there is neither, or on an error. */
const struct mapping *mapping_for(struct survey *survey, const struct doc *settings, const struct source *source);

/* A table that lacks the mapping's columns is left to another reader only if it is plainly that reader's. */
bool mapping_fits(const struct mapping *mapping, const struct source *source, bool is_recognised);

/* The resource that a target is an amount of, or RESOURCE_UNTRACKED. */
int mapping_resource_of(int target);
