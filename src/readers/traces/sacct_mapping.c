/* Recognises the output of Slurm's sacct (see the manual page sacct(1)), and builds a mapping for the fields it has. */
#include "readers/traces/sacct_mapping.h"

#include "base/bits.h"
#include "readers/traces/native_names.h"

static const struct table_layout layout = {sacct_field_names};

/* sacct does not put these in quotes, even when they hold its separator. */
static const char *const free_text_fields[] = {"JobName",      "Constraints",   "Comment", "SubmitLine", "WorkDir",
                                               "AdminComment", "SystemComment", "Extra",   NULL};

/* Other batch systems' tables have columns such as JobID, Start and End too. To be sure, require a name that only Slurm
 * uses, or sacct's separator. */
bool sacct_recognises(const struct source *source, bool is_expected)
{
    struct table_header header = table_find_header(source, &layout);
    uint64_t both_counts = bit(SACCT_NNODES) | bit(SACCT_NCPUS);
    bool has_own_name = header.present >> SACCT_JOB_ID_RAW || (header.present & both_counts) == both_counts;
    bool is_native = table_find_header(source, &(struct table_layout){native_columns, 1}).has_required;
    if (is_native || is_expected)
        return !is_native && header.known;
    return has_own_name ? header.known >= 2 : header.separator == '|' && header.known >= 3;
}

/* If the user's mapping takes an amount from one of Slurm's fields, read it as Slurm spells it. CPUs, memory and GPUs
 * are then totals for the job, which its pods share. */
static void adapt_named_column(struct mapping *mapping, int target)
{
    struct mapped_column *column = &mapping->targets[target];
    FOR_EACH_BIT (field, column->source == NO_COLUMN || column->values ? 0 : sacct_fields_for(target)) {
        if (mapping->sacct_places[field] != column->source)
            continue;
        column->is_total = target != COUNT;
        column->sacct_fields = column->factor ? 0 : bit(field);
    }
}

static void fill_in(struct mapping *mapping, int target, uint64_t fields)
{
    if (!mapping_gives(mapping, target)) {
        mapping->targets[target].sacct_fields = fields;
        mapping->targets[target].is_total = fields && mapping_resource_of(target) != RESOURCE_UNTRACKED;
    }
}

static void fill_in_times(struct mapping *mapping, uint64_t present)
{
    uint64_t arrivals = present & (bit(SACCT_SUBMIT) | bit(SACCT_ELIGIBLE) | bit(SACCT_START)),
             both_ends = bit(SACCT_START) | bit(SACCT_END),
             run_times = present & (bit(SACCT_ELAPSED) | bit(SACCT_ELAPSED_RAW));
    if (arrivals && !mapping_gives(mapping, TIME) && !mapping_gives(mapping, START))
        mapping->targets[TIME].source = mapping->sacct_places[bits_lowest(arrivals)];
    if (!mapping_gives(mapping, END))
        fill_in(mapping, DURATION, run_times ? run_times : (present & both_ends) == both_ends ? both_ends : 0);
}

/* Pods without a size or an end would give results that look sound and mean nothing. A user who names columns has
 * chosen what is read, and gets no such error. */
static void refuse_missing_fields(struct read_context *in, const struct mapping *mapping, struct where where,
                                  bool has_named_columns)
{
    const char *missing = NULL;
    if (!mapping_gives(mapping, TIME) && !mapping_gives(mapping, START))
        missing = "when its jobs came (Submit)";
    else if (!has_named_columns && !mapping_gives(mapping, DURATION))
        missing = "how long its jobs ran (Elapsed, or Start and End)";
    else if (!has_named_columns && !mapping_gives(mapping, CPU) && !mapping_gives(mapping, MEMORY) &&
             !mapping_gives(mapping, GPU))
        missing = "how large its jobs were (AllocTRES or AllocCPUS)";
    if (missing)
        error_at(
            in->err, where,
            "export it with sacct --parsable2 --format JobID,User,Submit,Start,End,Elapsed,State,AllocTRES, or name "
            "other columns with --column",
            "this export of sacct does not say %s", missing);
}

static const char *write_note(struct read_context *in, const struct mapping *mapping, uint64_t present)
{
    g_autoptr(GString) note =
        g_string_new("a job is a gang with a pod for each of its nodes, which share its resources");
    if (!(present & bit(SACCT_SUBMIT)) && mapping->targets[TIME].source != NO_COLUMN)
        g_string_append_printf(note, "; there is no Submit field, so jobs arrive at their %s",
                               mapping->sources[mapping->targets[TIME].source]);
    if (!mapping_gives(mapping, COUNT))
        g_string_append(note, "; there is no NNodes field, so each job is one pod");
    if (!mapping_gives(mapping, CPU))
        g_string_append(note, "; there is no AllocCPUS field, so jobs ask for no CPU, and memory for each CPU counts "
                              "once for each node");
    if (!mapping_gives(mapping, MEMORY))
        g_string_append(note, "; there is no ReqMem field, so jobs ask for no memory");
    if (!(present & (bit(SACCT_JOB_ID) | bit(SACCT_JOB_ID_RAW) | bit(SACCT_USER))))
        g_string_append(note, "; there is no JobID field, so any job steps count as jobs");
    return arena_text(&in->catalog->arena, note->str, note->len);
}

void sacct_extend_mapping(struct read_context *in, struct mapping *mapping, const struct source *source, bool fills_in)
{
    struct table_header header = table_find_header(source, &layout);
    struct where where = {source_where(source).file, header.line + 1};
    mapping->is_sacct = true;
    if (header.separator == '|' && !header.has_quotes)
        mapping->layout.unquoted_text_columns = free_text_fields;
    for (size_t field = 0; field < SACCT_FIELDS; field++)
        mapping->sacct_places[field] = header.present & bit(field)
                                           ? mapping_place_column(mapping, sacct_field_names[field], where, in->err)
                                           : NO_COLUMN;
    bool has_named_columns = false;
    for (int target = 0; target < TARGETS; target++) {
        has_named_columns |= mapping_gives(mapping, target);
        adapt_named_column(mapping, target);
    }
    if (!fills_in) {
        native_names_adopt(in, mapping, source);
        return;
    }
    mapping->makes_gangs = true;
    fill_in_times(mapping, header.present);
    fill_in(mapping, NAME, header.present & (bit(SACCT_JOB_ID) | bit(SACCT_JOB_ID_RAW)));
    if (!mapping_gives(mapping, NAMESPACE))
        mapping->targets[NAMESPACE].source = mapping->sacct_places[SACCT_USER];
    /* A column with a native name, such as cpu, was added by hand, and is left for native_names_adopt. */
    uint64_t native = table_find_header(source, &(struct table_layout){native_columns}).present;
    for (int target = 0; target < NATIVE_COLUMNS; target++)
        if (!(native & bit((size_t)target)))
            fill_in(mapping, target, header.present & sacct_fields_for(target));
    has_named_columns |= (native & (bit(CPU) | bit(MEMORY) | bit(GPU) | bit(DURATION))) != 0;
    refuse_missing_fields(in, mapping, where, has_named_columns);
    native_names_adopt(in, mapping, source);
    mapping->note = mapping->note ? mapping->note : write_note(in, mapping, header.present);
}
