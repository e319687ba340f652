/* Parses the amounts and durations that Slurm's sacct prints. sacct_fields.h says where they are specified. */
#include "readers/traces/sacct_fields.h"

#include "base/bits.h"
#include "model/quantity.h"
#include "text/number.h"

const char *const sacct_field_names[] = {"JobID",    "JobName",    "User",       "State",     "Submit",    "Eligible",
                                         "Start",    "End",        "Elapsed",    "NodeList",  "NNodes",    "NCPUS",
                                         "JobIDRaw", "ElapsedRaw", "AllocNodes", "ReqNodes",  "AllocCPUS", "ReqCPUS",
                                         "ReqMem",   "AllocTRES",  "ReqTRES",    "AllocGRES", "ReqGRES",   NULL};

enum { MEBIBYTE = 1 << 20 };

/* For each native column: its name among the trackable resources (TRES), and the fields that state it, best first. */
static const struct measure {
    int target;
    const char *tres;
    size_t field_count;
    enum sacct_field fields[6];
} measures[] = {
    {COUNT,
     "node",
     6,
     {SACCT_ALLOC_TRES, SACCT_NNODES, SACCT_ALLOC_NODES, SACCT_NODE_LIST, SACCT_REQ_TRES, SACCT_REQ_NODES}},
    {CPU, "cpu", 5, {SACCT_ALLOC_TRES, SACCT_ALLOC_CPUS, SACCT_NCPUS, SACCT_REQ_TRES, SACCT_REQ_CPUS}},
    {MEMORY, "mem", 3, {SACCT_ALLOC_TRES, SACCT_REQ_MEM, SACCT_REQ_TRES}},
    {GPU, "gres/gpu", 4, {SACCT_ALLOC_TRES, SACCT_ALLOC_GRES, SACCT_REQ_TRES, SACCT_REQ_GRES}},
};

static const struct measure *measure_of(int target)
{
    static const struct measure none = {0};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (measures[i].target == target)
            return &measures[i];
    return &none;
}

uint64_t sacct_fields_for(int target)
{
    const struct measure *measure = measure_of(target);
    uint64_t fields = 0;
    for (size_t i = 0; i < measure->field_count; i++)
        fields |= bit(measure->fields[i]);
    return fields;
}

static int64_t refuse_cell(const struct table_row *job, enum sacct_field field)
{
    error_at(job->err, job->where, "give the values as sacct --parsable2 prints them", "bad %s '%s'", job->names[field],
             job->cells[field]);
    return 0;
}

/* Slurm's suffixes are powers of 1024, also for counts: 1K is 1024 nodes. A bare number counts in `bare_unit`. */
static int64_t read_number(const struct table_row *job, enum sacct_field field, const char *text, uint64_t bare_unit)
{
    static const char suffixes[] = "KMGTP";
    struct decimal number;
    const char *end = decimal_parse(text, &number);
    if (!end || number.negative)
        return refuse_cell(job, field);
    const char *suffix = *end ? strchr(suffixes, g_ascii_toupper(*end)) : NULL;
    uint64_t unit = suffix ? (uint64_t)1 << (10 * (suffix - suffixes + 1)) : bare_unit;
    int64_t amount = 0;
    if (end[suffix != NULL] || !decimal_scale(number, unit, ROUND_UP, QUANTITY_LIMIT, &amount))
        return refuse_cell(job, field);
    return amount;
}

/* Multiplies without overflow. A product past the limit stays past it, and is refused when the pods are made. */
static int64_t multiply(int64_t amount, int64_t factor)
{
    return (int64_t)MIN((__int128_t)amount * factor, QUANTITY_LIMIT + 1);
}

static int64_t count_nodes(const struct table_row *job)
{
    int64_t nodes = sacct_amount(job, COUNT, SACCT_ANY_FIELD, 0);
    return MAX(nodes, 1);
}

/* Reads one resource from a list such as "cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=16G". An entry with a type after a colon
 * is part of the entry without a type, so the typed entries count only if that one is missing. */
static int64_t read_tres(const struct table_row *job, enum sacct_field field, const struct measure *measure)
{
    g_auto(GStrv) entries = g_strsplit(job->cells[field], ",", -1);
    size_t length = strlen(measure->tres);
    int64_t of_all_types = 0;
    for (char **entry = entries; *entry; entry++) {
        const char *equals = strchr(g_strstrip(*entry), '=');
        if (!equals)
            return refuse_cell(job, field);
        if (g_ascii_strncasecmp(*entry, measure->tres, length) != 0)
            continue;
        if (equals == *entry + length)
            return read_number(job, field, equals + 1, measure->target == MEMORY ? MEBIBYTE : 1);
        if ((*entry)[length] == ':')
            of_all_types = MIN(of_all_types, QUANTITY_LIMIT) + read_number(job, field, equals + 1, 1);
    }
    return of_all_types;
}

/* Counts the GPUs in a list of generic resources, such as "gpu:2" or "gpu:tesla:2", which older versions of Slurm print
 * as a separate field. An entry without a count means 1. A request is for each node. */
static int64_t read_gres(const struct table_row *job, enum sacct_field field)
{
    g_auto(GStrv) entries = g_strsplit(job->cells[field], ",", -1);
    int64_t gpus = 0;
    for (char **entry = entries; *entry; entry++) {
        const char *last = strrchr(*entry, ':');
        if (strcmp(*entry, "gpu") == 0 || g_str_has_prefix(*entry, "gpu:"))
            gpus = MIN(gpus, QUANTITY_LIMIT) +
                   (last && g_ascii_isdigit(last[1]) ? read_number(job, field, last + 1, 1) : 1);
    }
    return field == SACCT_REQ_GRES ? multiply(gpus, count_nodes(job)) : gpus;
}

/* Older versions of Slurm end the request with n if it is for each node, and with c if it is for each CPU. Newer ones
 * print the job's total, and some print a number with a question mark if the job has no request. */
static int64_t read_requested_memory(const struct table_row *job, int64_t cpus)
{
    g_autofree char *text = g_strdup(table_number(job, SACCT_REQ_MEM));
    char *last = text + strlen(text) - 1, scope = g_ascii_tolower(*last);
    if (strchr(text, '?'))
        return 0;
    if (scope == 'n' || scope == 'c')
        *last = '\0';
    return multiply(read_number(job, SACCT_REQ_MEM, text, MEBIBYTE), scope == 'c' && cpus           ? cpus
                                                                     : scope == 'c' || scope == 'n' ? count_nodes(job)
                                                                                                    : 1);
}

/* Counts the numbers in a range such as "[01-04,07]", and moves `at` from the opening bracket to the closing one.
 * Returns 0 if the range is malformed. */
static int64_t count_range(const char **at)
{
    int64_t count = 0;
    char *end = NULL;
    do {
        uint64_t first = g_ascii_strtoull(*at + 1, &end, 10),
                 last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;
        if (last < first || last - first > NODE_LIMIT)
            return 0;
        count += (int64_t)(last - first + 1);
        *at = end;
    } while (*end == ',');
    return *end == ']' ? count : 0;
}

/* Counts the hosts in a list such as "gpu[01-04,07],big1". */
static int64_t read_node_list(const struct table_row *job)
{
    int64_t nodes = 0, of_this_name = 1;
    for (const char *at = job->cells[SACCT_NODE_LIST]; *at; at++) {
        if (*at == '[' && !(of_this_name = multiply(of_this_name, count_range(&at))))
            return refuse_cell(job, SACCT_NODE_LIST);
        if (*at == ',') {
            nodes = MIN(nodes, QUANTITY_LIMIT) + of_this_name;
            of_this_name = 1;
        }
    }
    return nodes + of_this_name;
}

static int64_t read_field(const struct table_row *job, enum sacct_field field, const struct measure *measure,
                          int64_t cpus)
{
    switch (field) {
    case SACCT_ALLOC_TRES:
    case SACCT_REQ_TRES:
        return read_tres(job, field, measure);
    case SACCT_ALLOC_GRES:
    case SACCT_REQ_GRES:
        return read_gres(job, field);
    case SACCT_REQ_MEM:
        return read_requested_memory(job, cpus);
    case SACCT_NODE_LIST:
        return read_node_list(job);
    default:
        return read_number(job, field, table_number(job, field), 1);
    }
}

int64_t sacct_amount(const struct table_row *job, int target, uint64_t fields, int64_t cpus)
{
    const struct measure *measure = measure_of(target);
    int64_t amount = 0;
    for (size_t i = 0; i < measure->field_count && !amount; i++)
        if (fields & bit(measure->fields[i]) && !table_is_missing(job, measure->fields[i]))
            amount = read_field(job, measure->fields[i], measure, cpus);
    return amount;
}

void sacct_refuse_serial_date(const struct table_row *row, size_t column)
{
    const char *cell = row->cells[column];
    if (strspn(cell, "0123456789") == 5 && (cell[5] == '.' || cell[5] == ','))
        error_at(row->err, row->where, "give the export as sacct wrote it, or save the column formatted as dates",
                 "%s '%s' is a spreadsheet's day number, not a date", row->names[column], cell);
}

const char *sacct_respell_duration(struct arena *arena, const char *text)
{
    if (g_ascii_strcasecmp(text, "UNLIMITED") == 0 || g_ascii_strcasecmp(text, "Partition_Limit") == 0)
        return "";
    /* Slurm's longest form is DD-HH:MM:SS, and it leaves out the hours before the minutes or the seconds. */
    const char *dash = strchr(text, '-'), *clock = dash ? dash + 1 : text;
    return duration_has_two_parts(clock) ? arena_format(arena, "%.*s0:%s", (int)(clock - text), text, clock) : text;
}
