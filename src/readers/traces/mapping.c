/* Parses mappings, and chooses the mapping for a table. The bundled mappings are the files in mappings/. */
#include "readers/traces/mapping.h"

#include "base/bits.h"
#include "bundled_mappings.h"
#include "model/quantity.h"
#include "readers/load_context.h"
#include "readers/traces/native_names.h"
#include "readers/traces/sacct_mapping.h"
#include "readers/traces/traces.h"
#include "text/doc_reader.h"

static const struct {
    const char *name, *yaml;
} bundled[] = {BUNDLED_MAPPINGS};

static const struct key column_keys[] = {
    {"column", KEY_TEXT, NULL, "the column of your table"},
    {"unit", KEY_TEXT, NULL, "what the number 1 stands for in that column, such as `ms` or `Mi`"},
    {"value", KEY_TEXT, NULL, "a constant to use instead of a column"},
    {"values", KEY_MAP, NULL, "translates the cells. `'*'` matches any other cell", .entries = EACH_IS(KEY_TEXT)},
    {"prefix", KEY_TEXT, NULL, "text to put before each cell"},
    {"cumulative", KEY_FLAG, "false", "each time is the gap since the previous row"},
    {"total", KEY_FLAG, "false", "the amount is the total for all of the row's pods"},
    {0},
};

#define TARGET_KEY(name, help) \
    { \
        name, KEY_TEXT, NULL, help, .keys = column_keys \
    }

/* There must be a row for `start`, and for each of native_columns. */
const struct key mapping_target_keys[] = {
    TARGET_KEY("time", "when the row happens"),
    TARGET_KEY("event", "what happens; a pod arrives if nothing says"),
    TARGET_KEY("name", "the pod's or the node's name"),
    TARGET_KEY("namespace", "the pod's namespace"),
    TARGET_KEY("cpu", "a pod's CPU request, or a node's allocatable CPU"),
    TARGET_KEY("memory", "a pod's memory request, or a node's allocatable memory"),
    TARGET_KEY("gpu", "whole GPUs, or a share of one"),
    TARGET_KEY("gpu_models", "the GPU models that a pod accepts, or a node's model"),
    TARGET_KEY("zone", "the zones that a pod accepts, or a node's zone"),
    TARGET_KEY("pods", "how many pods a node can hold"),
    TARGET_KEY("duration", "a pod's run time, or how long a node's event lasts"),
    TARGET_KEY("start", "when the pod started. It runs for `end` minus `start`"),
    TARGET_KEY("end", "when the pod ends"),
    TARGET_KEY("priority", "the pod's priority"),
    TARGET_KEY("template", "the object that supplies the labels and spec"),
    TARGET_KEY("after", "the pods that must finish first"),
    TARGET_KEY("count", "how many identical pods the row stands for"),
    TARGET_KEY("group", "the pod's gang"),
    TARGET_KEY("min_members", "how many of the gang's pods must run together"),
    TARGET_KEY("queue", "the pod's Volcano queue"),
    TARGET_KEY("cpu_usage", "the CPU that the pod really uses"),
    TARGET_KEY("memory_usage", "the memory that the pod really uses"),
    TARGET_KEY("input_nodes", "the nodes that hold the pod's input"),
    TARGET_KEY("input_size", "the size of the pod's input"),
    TARGET_KEY("node", "the node on which the pod runs, or the only one that it may go to"),
    {0},
};

const struct key mapping_keys[] = {
    {"columns", KEY_MAP, NULL, "maps each native column to `COLUMN`, `COLUMN:UNIT`, or a map with the keys of a column",
     .keys = mapping_target_keys},
    {"only", KEY_MAP, NULL, "keeps only the rows in which a column has one of these values",
     .entries = EACH_IS(KEY_TEXT, .items = EACH_IS(KEY_TEXT))},
    {"gangs", KEY_FLAG, "false", "makes the `count` pods of each row a gang"},
    {"of", KEY_CHOICE, "pods", "what the rows are", .otherwise = "`nodes` under `cluster`",
     .choices = NAMES("pods", "nodes")},
    {"header", KEY_LIST, NULL, "the column names, for a table that has no header", .items = EACH_IS(KEY_TEXT)},
    {"rowsMatch", KEY_TEXT, "\\d",
     "with `header`, a regular expression that the rows match, with commas between the cells"},
    {"note", KEY_TEXT, NULL, "a text that podsim shows whenever the mapping is used"},
    {0},
};

int mapping_resource_of(int target)
{
    return target == CPU || target == CPU_USAGE                                 ? RESOURCE_CPU
           : target == MEMORY || target == MEMORY_USAGE || target == INPUT_SIZE ? RESOURCE_MEMORY
           : target == GPU                                                      ? RESOURCE_GPU
                                                                                : RESOURCE_UNTRACKED;
}

int mapping_place_column(struct mapping *mapping, const char *name, struct where where, struct error *err)
{
    int place = table_find_column(&mapping->layout, name, strlen(name));
    size_t count = g_strv_length((char **)mapping->sources);
    if (place != NO_COLUMN)
        return place;
    if (mapping->layout.row_pattern)
        error_unknown(err, where, "column", name, mapping->sources);
    else if (count == TABLE_COLUMN_LIMIT)
        error_at(err, where, "name only those that are needed", "the mapping is past the limit of %d columns",
                 TABLE_COLUMN_LIMIT);
    else
        mapping->sources[count] = name;
    return failed(err) ? NO_COLUMN : (int)count;
}

static void read_time_unit(const char *unit, struct where where, struct mapped_column *column, struct error *err)
{
    /* Spreadsheets count days from the end of 1899, so that 1970 begins on their day 25569. */
    bool is_serial = strcmp(unit, "serial-date") == 0, is_nano = strcmp(unit, "ns") == 0;
    column->zero_us = is_serial ? 25569 * DAY_US : 0;
    column->shift = is_nano ? -3 : 0;
    duration_read(is_serial ? "1d"
                  : is_nano ? "1us"
                            : FORMAT("%s%s", g_ascii_isdigit(*unit) ? "" : "1", unit),
                  "unit", where, &column->factor, err);
}

static void read_size_unit(const char *unit, int resource, struct where where, struct mapped_column *column,
                           struct error *err)
{
    const char *const *names = resource == RESOURCE_MEMORY
                                   ? NAMES("B", "1", "k", "1k", "K", "1k", "KB", "1k", "M", "1M", "MB", "1M", "G", "1G",
                                           "GB", "1G", "T", "1T", "TB", "1T", "Ki", "1Ki", "KiB", "1Ki", "Mi", "1Mi",
                                           "MiB", "1Mi", "Gi", "1Gi", "GiB", "1Gi", "Ti", "1Ti", "TiB", "1Ti")
                                   : NAMES("m", "1m", "%", "10m", resource == RESOURCE_CPU ? "cores" : "cards", "1");
    while (*names && strcmp(*names, unit) != 0)
        names += 2;
    if (*names || g_ascii_isdigit(*unit))
        column->factor = quantity_read(*names ? names[1] : unit, resource, "unit", where, err);
    else
        error_at(err, where,
                 resource == RESOURCE_MEMORY
                     ? "write B, KB, Ki, MB, Mi, GB, Gi, TB, Ti, or what 1 stands for, such as 256Gi"
                     : "write m, %, or what 1 stands for, such as 64",
                 "unknown unit '%s'", unit);
}

static void read_unit(const char *unit, int target, struct where where, struct mapped_column *column, struct error *err)
{
    if (target == TIME || target == DURATION || target == END || target == START)
        read_time_unit(unit, where, column, err);
    else if (mapping_resource_of(target) != RESOURCE_UNTRACKED)
        read_size_unit(unit, mapping_resource_of(target), where, column, err);
    if (!column->factor)
        error_at(err, where, "times and sizes take a unit, above zero; for a name with a colon write {column: NAME}",
                 "the unit '%s' is of no use here", unit);
}

/* Reads one entry of `columns`, which is a map, COLUMN or COLUMN:UNIT. */
static void read_column(struct read_context *in, const struct doc *doc, int target, struct mapping *mapping)
{
    struct mapped_column *column = &mapping->targets[target];
    struct error *err = in->err;
    const char *name = NULL, *unit = NULL;
    if (doc->kind == DOC_MAP) {
        struct key_map map = keys_open(column_keys, doc, err);
        column->value = key_text(map, "value");
        name = column->value ? NULL : field_text(field_required(doc, "column", err), NULL, err);
        unit = key_text(map, "unit");
        column->values = field_strict_map(key_get(map, "values"), NULL, err);
        column->prefix = key_text(map, "prefix");
        column->is_cumulative = key_flag(map, "cumulative");
        column->is_total = key_flag(map, "total");
    } else {
        const char *text = field_text(doc, "", err), *colon = strrchr(text, ':');
        name = colon ? arena_text(&in->catalog->arena, text, (size_t)(colon - text)) : text;
        unit = colon ? colon + 1 : NULL;
    }
    if ((column->is_cumulative && target != TIME) ||
        (column->is_total && target != CPU && target != MEMORY && target != GPU))
        error_at(err, doc->where, "cumulative is for time, and total for cpu, memory and gpu",
                 "%s cannot be read in this way", doc->key);
    if (unit)
        read_unit(unit, target, doc->where, column, err);
    if (name)
        column->source = mapping_place_column(mapping, name, doc->where, err);
}

static void read_columns(struct read_context *in, struct key_map columns, struct mapping *mapping)
{
    for (int target = 0; target < TARGETS; target++) {
        const struct doc *column = key_get(columns, target == START ? "start" : native_columns[target]);
        mapping->targets[target].source = NO_COLUMN;
        if (column)
            read_column(in, column, target, mapping);
    }
}

static struct mapping *read_mapping(struct read_context *in, const struct doc *doc, const char *name)
{
    struct mapping *mapping = arena_new(&in->catalog->arena, struct mapping, 1);
    struct key_map map = keys_open(mapping_keys, doc, in->err);
    *mapping = (struct mapping){
        name, key_text(map, "note"), key_choice(map, "of"), key_flag(map, "gangs"),
        .layout = {mapping->sources, .ignores_others = true, .passes_error_values = true,
                   .advice = "the mapping names it; for a table without a header, the mapping must list one"}};
    DOC_EACH (column, field_list(doc_get(doc, "header"), in->err))
        mapping_place_column(mapping, field_text(column, "", in->err), column->where, in->err);
    mapping->layout.row_pattern = doc_get(doc, "header") ? key_text(map, "rowsMatch") : NULL;
    g_autoptr(GRegex) pattern = g_regex_new(doc_text_at(doc, "rowsMatch"), G_REGEX_RAW, 0, NULL);
    if (!pattern)
        error_at(in->err, doc_get(doc, "rowsMatch")->where, "write a Perl regular expression", "bad rowsMatch");
    read_columns(in, key_open(map, "columns"), mapping);
    VEC(struct row_filter) filters = {0};
    DOC_EACH (filter, field_strict_map(doc_get(doc, "only"), NULL, in->err))
        vec_push(&filters,
                 (struct row_filter){
                     mapping_place_column(mapping, filter->key, filter->where, in->err), filter,
                     arena_format(&in->catalog->arena, "with another %s than the mapping keeps", filter->key)});
    arena_keep(&in->catalog->arena, &mapping->filters, &filters);
    mapping->adopted_names = mapping->unread_names = "";
    mapping->layout.required = g_strv_length((char **)mapping->sources);
    return mapping;
}

static struct doc *bundled_doc(struct read_context *in, size_t number)
{
    return doc_read_text(bundled[number].yaml, (struct where){bundled[number].name, 1}, &in->catalog->arena, in->err);
}

struct file_reading {
    struct read_context *in;
    struct doc *doc;
};

static void read_file(void *context, struct source *source)
{
    struct file_reading *reading = context;
    reading->doc = doc_read_one(source, &reading->in->catalog->arena, reading->in->err);
}

/* Returns a mapping's document. The setting is the name of a bundled mapping, a path, or the mapping itself. */
static struct doc *named_doc(struct trace_builder *builder, const struct doc *setting)
{
    if (setting->kind == DOC_MAP)
        return doc_copy(&builder->in->catalog->arena, setting);
    const char *names[COUNT_OF(bundled) + 2] = {[COUNT_OF(bundled)] = SACCT_MAPPING_NAME},
                                          *text = field_text(setting, "", builder->in->err);
    if (strcmp(text, SACCT_MAPPING_NAME) == 0)
        return doc_new(&builder->in->catalog->arena, DOC_MAP, setting->where);
    for (size_t i = 0; i < COUNT_OF(bundled); i++) {
        if (strcmp(names[i] = bundled[i].name, text) == 0)
            return bundled_doc(builder->in, i);
    }
    struct file_reading reading = {builder->in};
    if (!strpbrk(text, "./"))
        error_unknown(builder->in->err, setting->where, "mapping", text, names);
    read_path(builder->in, setting, &builder->result->provenance, read_file, &reading);
    return reading.doc;
}

const struct mapping *mapping_for(struct trace_builder *builder, const struct doc *settings,
                                  const struct source *source)
{
    struct read_context *in = builder->in;
    struct arena *arena = &in->catalog->arena;
    const struct doc *named = doc_get(settings, "mapping"),
                     *columns = field_strict_map(doc_get(settings, "columns"), NULL, in->err);
    struct doc *doc = named ? named_doc(builder, named) : NULL;
    const char *name = named && named->kind == DOC_SCALAR ? path_stem(arena, named->text) : "mapped";
    bool names_sacct = named && g_strcmp0(named->text, SACCT_MAPPING_NAME) == 0;
    bool is_sacct = !builder->reads_nodes && !doc_get(doc, "header") && sacct_recognises(source, names_sacct);
    if (names_sacct && !is_sacct)
        return NULL;
    /* A mapping that lists its own columns is complete. One that only filters the rows gets its columns from the
     * built-in mapping for sacct. */
    bool fills_in = is_sacct && !doc_get(doc, "columns");
    if (is_sacct && !doc) {
        doc = doc_new(arena, DOC_MAP, source_where(source));
        name = SACCT_MAPPING_NAME;
    }
    for (size_t i = 0; i < COUNT_OF(bundled) && !doc && !failed(in->err); i++) {
        struct doc *candidate = bundled_doc(in, i);
        if (table_find_header(source, &read_mapping(in, candidate, "")->layout).has_required) {
            doc = candidate;
            name = bundled[i].name;
        }
    }
    if (failed(in->err) || (!doc && !columns))
        return NULL;
    doc = doc ? doc : doc_new(arena, DOC_MAP, columns->where);
    DOC_EACH (column, columns)
        doc_put(doc_ensure(arena, doc, "columns", DOC_MAP), column->key, doc_copy(arena, column));
    struct mapping *mapping = read_mapping(in, doc, name);
    mapping->is_of_nodes |= builder->reads_nodes && !doc_get(doc, "of");
    if (failed(in->err))
        return NULL;
    if (is_sacct)
        sacct_extend_mapping(in, mapping, source, fills_in);
    else
        native_names_adopt(in, mapping, source);
    return failed(in->err) ? NULL : mapping;
}

bool mapping_fits(const struct mapping *mapping, const struct source *source, bool is_recognised)
{
    uint64_t of_events = bit(TIME) | bit(EVENT);
    return table_find_header(source, &mapping->layout).has_required ||
           !(is_recognised ||
             (table_find_header(source, &(struct table_layout){native_columns}).present & of_events) == of_events);
}
