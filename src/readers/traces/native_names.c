/* Decides whether a column with a native name can be trusted to have its native meaning. */
#include "readers/traces/native_names.h"

#include "base/bits.h"

/* What podsim would take these columns for. In other tables the same names often mean something else: a Unix group, the
 * node on which a job happened to run, or a rank in which 1 comes first. */
static const char *const ambiguous_meanings[NATIVE_COLUMNS] = {
    [TIME] = "when the pod arrives",
    [GROUP] = "the pod's gang, whose pods run only together",
    [NODE] = "the only node that the pod may run on",
    [ZONE] = "the only zones that the pod may run in",
    [COUNT] = "how many pods the row stands for",
    [PRIORITY] = "the pod's priority, by which it preempts pods with lower numbers",
    [QUEUE] = "the pod's Volcano queue",
    [AFTER] = "the pods that must finish first",
    [TEMPLATE] = "the object that lends its labels and spec",
    [PODS] = "how many pods the node can hold",
};

/* `present` is the set of native columns whose names the table has. */
static bool is_ambiguous(const struct mapping *mapping, int target, uint64_t present)
{
    if (mapping->is_of_nodes)
        return target == PODS;
    if (target == TIME)
        return mapping_gives(mapping, START);
    if (target == GROUP)
        return !(present & bit(MIN_MEMBERS)) && !mapping_gives(mapping, MIN_MEMBERS);
    return ambiguous_meanings[target] && target != PODS;
}

static int native_target_of(const char *name)
{
    return table_find_column(&(struct table_layout){native_columns}, name, strlen(name));
}

/* A table is taken to be written for podsim if it has more columns that are unambiguously native than foreign ones. */
static bool is_written_for_podsim(const struct mapping *mapping, const char *const *names, uint64_t present)
{
    size_t plain = 0, foreign = 0;
    for (; *names; names++) {
        int target = native_target_of(*names);
        foreign += target == NO_COLUMN;
        plain += target != NO_COLUMN && !is_ambiguous(mapping, target, present);
    }
    return plain > foreign;
}

/* Some of sacct's fields have native names but other meanings. Group is a Unix group, Priority is a score that grows
 * while a job waits, and End is not a fixed end time. */
static bool is_slurms_own(const struct mapping *mapping, int target)
{
    return mapping->is_sacct &&
           (target == GROUP || target == PRIORITY || (target == END && mapping_gives(mapping, DURATION)));
}

static void add_to_list(GString *list, const char *name)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

void native_names_adopt(struct read_context *in, struct mapping *mapping, const struct source *source)
{
    struct table_header header = table_find_header(source, &mapping->layout);
    if (!header.known)
        header = table_find_header(source, &(struct table_layout){native_columns});
    if (!header.has_required && mapping->layout.required)
        return;
    g_auto(GStrv) names =
        mapping->layout.row_pattern ? g_strdupv((char **)mapping->sources) : table_header_cells(source, header);
    struct where where = {source_where(source).file, header.line + 1};
    uint64_t present = 0, taken = 0;
    for (char **name = names; *name; name++)
        present |= native_target_of(*name) == NO_COLUMN ? 0 : bit((size_t)native_target_of(*name));
    for (int target = 0; target < TARGETS; target++)
        taken |= mapping->targets[target].source == NO_COLUMN ? 0 : bit((size_t)mapping->targets[target].source);
    bool is_for_podsim = is_written_for_podsim(mapping, (const char *const *)names, present);
    g_autoptr(GString) adopted = g_string_new(NULL), unread = g_string_new(NULL);
    for (char **name = names; *name && !failed(in->err); name++) {
        int target = native_target_of(*name), place = table_find_column(&mapping->layout, *name, strlen(*name));
        if (target == NO_COLUMN || mapping_gives(mapping, target) || is_slurms_own(mapping, target) ||
            (place != NO_COLUMN && taken & bit((size_t)place))) {
            if (place == NO_COLUMN)
                add_to_list(unread, *name);
            continue;
        }
        struct mapped_column *column = &mapping->targets[target];
        column->is_ambiguous =
            is_ambiguous(mapping, target, present) && !(is_for_podsim && strcmp(*name, native_columns[target]) == 0);
        column->source =
            mapping_place_column(mapping, arena_text(&in->catalog->arena, *name, strlen(*name)), where, in->err);
        if (!column->is_ambiguous)
            add_to_list(adopted, *name);
    }
    mapping->adopted_names = arena_text(&in->catalog->arena, adopted->str, adopted->len);
    mapping->unread_names = arena_text(&in->catalog->arena, unread->str, unread->len);
}

void native_names_refuse_ambiguous(const struct mapping *mapping, const struct table_row *row, int target)
{
    const struct mapped_column *column = &mapping->targets[target];
    if (!column->is_ambiguous || !*row->cells[column->source])
        return;
    const char *name = row->names[column->source], *key = native_columns[target],
               *flag = mapping->is_of_nodes ? "--set 'cluster.columns." : "--column '";
    error_at(row->err, row->where,
             FORMAT("if it means that, add %s%s=%s'; to leave it unread, add %s%s={value: \"\"}'", flag, key, name,
                    flag, key),
             "the mapping does not say what the column '%s' means; in podsim's own traces it is %s", name,
             ambiguous_meanings[target]);
}
