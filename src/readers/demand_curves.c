/* Reads a table with a time column and a column for each metric into one curve for each metric. */
#include "readers/demand_curves.h"

#include <string.h>

#include "model/quantity.h"
#include "readers/load_context.h"
#include "readers/traces/traces.h"
#include "text/field.h"
#include "text/table.h"

/* A time of this many seconds or more is taken for a Unix time. */
#define FIRST_UNIX_TIME_US (1000000000 * SECOND_US)

struct curve_reading {
    struct read_context *in;
    struct scenario *scenario;
    symbol metrics[TABLE_COLUMN_LIMIT]; /* By column. Column 0 is the time, and has no metric. */
    const char *columns[TABLE_COLUMN_LIMIT + 1];
    size_t column_count;
    VEC(struct demand_point) points[TABLE_COLUMN_LIMIT];
    enum date_order date_order;
    struct where first_date, first_offset; /* The first row with a date, and the first with a plain time. */
    bool has_factors;                      /* The values are factors, and not amounts. */
};

/* Adds a column for the metric. The column's name is the metric's in lower case, with underscores for punctuation. */
static void add_column(struct curve_reading *reading, symbol metric)
{
    for (size_t i = 1; i < reading->column_count; i++)
        if (reading->metrics[i] == metric)
            return;
    if (reading->column_count == TABLE_COLUMN_LIMIT)
        return;
    char *column = arena_text(&reading->in->catalog->arena, metric, strlen(metric)), *end = column;
    for (const char *at = metric; *at; at++)
        if (g_ascii_isalnum(*at) || (end > column && end[-1] != '_'))
            *end++ = g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_';
    *end = '\0';
    reading->metrics[reading->column_count] = metric;
    reading->columns[reading->column_count++] = column;
}

static void add_point(struct curve_reading *reading, size_t column, int64_t time_us, const char *text,
                      struct where where)
{
    int64_t milli = quantity_read_milli(text, reading->metrics[column], where, reading->in->err);
    if (strcmp(reading->metrics[column], "memory") == 0 && !reading->has_factors)
        warn_if_tiny_memory(reading->in, milli / MILLI, where);
    vec_push(&reading->points[column], (struct demand_point){time_us, (double)milli});
}

static void read_row(void *context, const struct table_row *row)
{
    struct curve_reading *reading = context;
    bool is_date = false;
    if (!*row->cells[0])
        error_at(row->err, row->where, "fill it in, or remove the row", "this row has no time");
    int64_t time_us = table_time_us(row, 0, &reading->date_order, &is_date);
    struct where *first = is_date || time_us >= FIRST_UNIX_TIME_US ? &reading->first_date : &reading->first_offset;
    *first = first->file ? *first : row->where;
    for (size_t column = 1; column < reading->column_count; column++)
        if (*row->cells[column])
            add_point(reading, column, time_us, table_number(row, column), row->where);
}

static void read_file(void *context, struct source *source)
{
    struct curve_reading *reading = context;
    table_read(source, &(struct table_layout){reading->columns, 1}, read_row, reading, reading->in->warnings,
               reading->in->err);
    if (reading->first_date.file && reading->first_offset.file)
        error_at(reading->in->err, reading->first_date,
                 FORMAT("%s has one in seconds; use one kind throughout", PLACE(reading->first_offset)),
                 "this time is a date, but others are not");
}

static void read_constants(struct curve_reading *reading, const struct doc *map)
{
    const char *names[TABLE_COLUMN_LIMIT] = {0};
    memcpy(names, reading->metrics + 1, (reading->column_count - 1) * sizeof *names);
    field_strict_map(map, names, reading->in->err);
    for (size_t column = 1; column < reading->column_count; column++)
        if (doc_get(map, reading->metrics[column]))
            add_point(reading, column, 0, field_text(doc_get(map, reading->metrics[column]), "0", reading->in->err),
                      map->where);
}

static int compare_points(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct demand_point *)a)->time_us, ((const struct demand_point *)b)->time_us);
}

/* Sorts the points, and makes their times count from time zero. If the scenario has no start date yet, the first curve
 * with dates sets it. */
static struct demand_curve finish_curve(struct curve_reading *reading, size_t column, struct where where)
{
    struct scenario *scenario = reading->scenario;
    __typeof__(*reading->points) *points = &reading->points[column];
    g_qsort_with_data(points->items, (int)points->count, sizeof *points->items, compare_points, NULL);
    if (reading->first_date.file && !scenario->has_start_date)
        scenario->start_date_us = points->items[0].time_us;
    scenario->has_start_date |= reading->first_date.file != NULL;
    FOR_EACH (point, *points) {
        if (point > points->items && point->time_us == point[-1].time_us && point->milli != point[-1].milli)
            error_at(reading->in->err, where, "give one value, for all the pods together, at each time",
                     "there are two values of %s for one time", reading->metrics[column]);
    }
    FOR_EACH (point, *points)
        point->time_us -= reading->first_date.file ? scenario->start_date_us : 0;
    if (vec_last(points).time_us < 0)
        error_at(reading->in->err, where, "use seconds from time zero, or the trace's dates",
                 "these values end before time zero");
    struct demand_curve curve = {reading->metrics[column]};
    arena_keep(&reading->in->catalog->arena, &curve.points, points);
    return curve;
}

static demand_curves read_curves(struct curve_reading *reading, const struct doc *settings, const struct doc *setting,
                                 const struct pod_autoscaler *autoscaler)
{
    struct read_context *in = reading->in;
    reading->columns[reading->column_count++] = "time";
    reading->date_order = traces_read_date_order(settings, in->err);
    add_column(reading, catalog_intern(in->catalog, "cpu"));
    add_column(reading, catalog_intern(in->catalog, "memory"));
    for (size_t i = 0; autoscaler && i < autoscaler->metrics.count; i++)
        add_column(reading, autoscaler->metrics.items[i].name);
    struct provenance provenance = {0};
    if (setting->kind == DOC_MAP)
        read_constants(reading, setting);
    else
        read_path(in, setting, &provenance, read_file, reading);
    vec_append(&reading->scenario->inputs, provenance.files);
    provenance_free(&provenance);
    VEC(struct demand_curve) found = {0};
    for (size_t column = 1; column < reading->column_count; column++)
        if (reading->points[column].count)
            vec_push(&found, finish_curve(reading, column, setting->where));
    demand_curves curves;
    arena_keep(&in->catalog->arena, &curves, &found);
    return curves;
}

void demand_curves_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                        struct scenario *scenario, struct controller_spec *controller, struct map *files_read)
{
    bool is_file = setting->kind == DOC_SCALAR;
    uint64_t key = is_file ? hash_address(hash_text(0, setting->text), setting->where.file) : 0;
    for (size_t i = 0; controller->autoscaler && i < controller->autoscaler->metrics.count; i++)
        key = hash_address(key, controller->autoscaler->metrics.items[i].name);
    const demand_curves *known = is_file ? map_get(files_read, key) : NULL;
    controller->demand =
        known ? *known : read_curves(&(struct curve_reading){in, scenario}, settings, setting, controller->autoscaler);
    if (is_file)
        map_put(files_read, key, &controller->demand);
    if (!controller->demand.count)
        error_at(
            in->err, setting->where,
            "give a time column and one of cpu, memory and the autoscaler's metrics; or a constant, such as {cpu: 12}",
            "the demand of %s has no values", controller->name);
}

demand_curves usage_series_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                                struct scenario *scenario)
{
    demand_curves series =
        read_curves(&(struct curve_reading){in, scenario, .has_factors = true}, settings, setting, NULL);
    if (!series.count)
        error_at(in->err, setting->where, "give a time column, and factors under cpu or memory",
                 "the series has no values");
    return series;
}
