/* The workloads whose pods were refused, as sentences and as JSON. */
#include "present/refusals.h"

#include "present/humanize.h"

enum { MAX_NAMED = 3 };

void refusals_write(struct report *report, const struct stored_run *run, const char *prefix)
{
    for (size_t i = 0; i < MIN(run->refusals.count, MAX_NAMED); i++, prefix = "") {
        const struct stored_refusal *row = &run->refusals.items[i];
        struct short_text pods = humanize_count((double)(row->pods ? row->pods : row->most), "pod");
        if (row->was_in_dump)
            report_add(report, BLOCK_VERDICT,
                       "%s%s already lacks %s in the dump, which the verdict leaves out. The API server says: %s.",
                       prefix, row->workload, pods.text, row->reason);
        else if (row->pods)
            report_add(report, BLOCK_VERDICT, "%s%s lacks %s that the API server refuses to create: %s.", prefix,
                       row->workload, pods.text, row->reason);
        else
            report_add(report, BLOCK_VERDICT, "%s%s lacked up to %s for a time, because the API server refused: %s.",
                       prefix, row->workload, pods.text, row->reason);
    }
    if (run->refusals.count > MAX_NAMED)
        report_add(report, BLOCK_VERDICT, "The same goes for %s; --json has all.",
                   humanize_count((double)(run->refusals.count - MAX_NAMED), "more workload").text);
}

void refusals_put(struct json *json, const struct stored_run *run)
{
    json_begin_list(json, "refused");
    FOR_EACH (row, run->refusals) {
        json_begin_map(json, NULL);
        json_string(json, "workload", row->workload);
        json_integer(json, "pods", row->pods);
        json_integer(json, "most_pods", row->most);
        json_bool(json, "already_in_dump", row->was_in_dump);
        json_string(json, "reason", row->reason);
        json_end_map(json);
    }
    json_end_list(json);
}
