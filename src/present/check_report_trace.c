/* The part of the report of `podsim check` that describes the trace. */
#include "present/check_report.h"
#include "present/humanize.h"
#include "text/time_text.h"

#define COUNT(count, noun) (humanize_count((double)(count), noun).text)

static const char *const kind_names[] = {"CPU", "memory", "GPU", "pods"};

static void add_amount(struct sheet *sheet, size_t kind, double amount)
{
    sheet_add(sheet, CELL_FIGURE,
              kind == POD_MEASURE_MEMORY ? humanize_bytes(amount).text : humanize_number(amount).text);
}

static void add_demand(struct report *report, const struct inventory *inventory)
{
    const struct trace_profile *profile = &inventory->profile;
    const double capacity[AMOUNT_KINDS] = {(double)inventory->nodes.millicpu / 1000,
                                           (double)inventory->nodes.memory_bytes,
                                           (double)inventory->nodes.gpu_milli / 1000, (double)inventory->nodes.pods};
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Demand if no pod waited", "mean", "peak",
                                     inventory->nodes.count ? "mean of capacity" : NULL, "peak of capacity"));
    for (size_t kind = 0; kind < AMOUNT_KINDS; kind++) {
        if (profile->peak.of[kind] == 0)
            continue;
        sheet_add(&sheet, CELL_TEXT, kind_names[kind]);
        add_amount(&sheet, kind, profile->mean.of[kind]);
        add_amount(&sheet, kind, profile->peak.of[kind]);
        for (int is_peak = 0; is_peak < 2 && inventory->nodes.count; is_peak++)
            sheet_add(&sheet, CELL_FIGURE,
                      capacity[kind] > 0
                          ? FORMAT("%.1f%%", 100 * (is_peak ? profile->peak : profile->mean).of[kind] / capacity[kind])
                          : "has none");
    }
    report_add_table(report, &sheet);
}

static void add_percentiles(struct report *report, const struct trace_profile *profile)
{
    static const char *const names[POD_MEASURES] = {"CPU", "memory", "GPU, if it has any", "run time, if it ends"};
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("One pod's", "least", "median", "p90", "p99", "most"));
    for (size_t measure = 0; measure < POD_MEASURES; measure++) {
        const double *values = profile->percentiles[measure];
        if (!(values[PERCENTILES - 1] > 0))
            continue;
        sheet_add(&sheet, CELL_TEXT, names[measure]);
        for (size_t i = 0; i < PERCENTILES; i++) {
            if (measure == POD_MEASURE_DURATION)
                sheet_add(&sheet, CELL_FIGURE, duration_format(values[i]).text);
            else
                add_amount(&sheet, measure, values[i]);
        }
    }
    report_add_table(report, &sheet);
}

static void add_reader_report(struct report *report, const struct reader_report *reader)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("", ""));
    sheet_add_fact(&sheet, "Read", "%s as %s. %s", COUNT(reader->rows, "row"), reader->format,
                   reader->remark ? reader->remark : "");
    FOR_EACH (omission, reader->omissions)
        sheet_add_fact(&sheet, omission == reader->omissions.items ? "Left out" : "", "%s %s",
                       humanize_number((double)omission->rows).text, omission->reason);
    FOR_EACH (assumed, reader->assumptions)
        sheet_add_fact(&sheet, assumed == reader->assumptions.items ? "Assumed" : "", "%s=%s: %s", assumed->key,
                       assumed->value->text, assumed->meaning);
    report_add_table(report, &sheet);
}

void check_report_write_trace(struct report *report, const struct inventory *inventory)
{
    const struct trace_profile *profile = &inventory->profile;
    FOR_EACH (reader, inventory->scenario->workload->reports)
        if (reader->rows && strcmp(reader->format, "native") != 0)
            add_reader_report(report, reader);
    if (inventory->traced.count) {
        add_demand(report, inventory);
        add_percentiles(report, profile);
    }
    if (inventory->scenario->workload->generator)
        report_add(report, BLOCK_VERDICT, "The generated events are those of seed %d.", SURVEY_SEED);
    if (profile->gangs)
        report_add(report, BLOCK_VERDICT, "Gangs: %s of %s.", humanize_number((double)profile->gangs).text,
                   COUNT(profile->jobs, "job"));
    if (profile->endless_pods)
        report_add(report, BLOCK_VERDICT, "Without an end: %s.", COUNT(profile->endless_pods, "pod"));
    if (profile->unplaceable_pods)
        report_add(report, BLOCK_VERDICT, "No node, even an empty one, can take %s; the first is %s.",
                   COUNT(profile->unplaceable_pods, "pod"), profile->first_unplaceable);
    if (profile->failed_nodes)
        report_add(report, BLOCK_VERDICT, "Failures: %s, and at most %zu at once.",
                   COUNT(profile->failed_nodes, "node"), profile->peak_nodes_down);
}
