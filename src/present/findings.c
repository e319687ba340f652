/* Chooses the report that suits an experiment. */
#include "present/findings.h"

#include <inttypes.h>

#include "present/capacity/answers.h"
#include "present/caveats.h"
#include "present/change_report.h"
#include "present/comparison.h"
#include "present/refusals.h"
#include "present/summary.h"
#include "present/tune_report.h"
#include "present/verdict.h"
#include "present/version_note.h"
#include "text/json_writer.h"

/* Returns the variant that the answer rests on, or NULL. */
static const struct stored_variant *answered_variant(const struct experiment *experiment)
{
    FOR_EACH (variant, experiment->variants)
        if (doc_text_is(experiment->answer, "variant", variant->name))
            return variant;
    return NULL;
}

void findings_write(struct report *report, const struct experiment *experiment, const struct metric_choice *chosen)
{
    const struct stored_variant *first = experiment->variants.items;
    const char *question = doc_text_at(experiment->answer, "question");
    change_report_write(report, experiment);
    if (*question) {
        (strcmp(question, "fit") == 0        ? answer_write_fit
         : strcmp(question, "size") == 0     ? answer_write_size
         : strcmp(question, "headroom") == 0 ? answer_write_headroom
                                             : answer_write_survival)(report, experiment);
        const struct stored_variant *variant = answered_variant(experiment);
        if (variant && (doc_text_is(experiment->answer, "found", "true") || strcmp(question, "headroom") == 0))
            caveats_write_trailing(report, experiment, variant);
        else if (variant)
            refusals_write(report, variant_most_refused(variant), "");
        version_note_write(report, experiment);
    } else if (experiment->answer && experiment->variants.count == 2 && strcmp(experiment->command, "tune") == 0) {
        tune_report_write(report, experiment, chosen);
        version_note_write(report, experiment);
    } else if (experiment->planned_runs == 1) {
        verdicts_write(report, experiment, &(struct metric_choice){0});
        summary_write(report, experiment, first, first->runs.items);
        comparison_write_tables(report, experiment, chosen, ACROSS_SEEDS);
        caveats_explain_marks(report, experiment);
    } else {
        comparison_write(report, experiment, chosen);
    }
}

void findings_print(const struct experiment *experiment, const struct metric_choice *chosen, FILE *out)
{
    struct report report = {0};
    findings_write(&report, experiment, chosen);
    report_print(&report, out);
    report_free(&report);
    if (experiment->planned_runs == 1 && !doc_get(experiment->answer, "question"))
        fprintf(out, "\nSaved as run %" PRId64 " in %s\n", experiment->variants.items[0].runs.items[0].id,
                store_path(experiment->store));
    else
        fprintf(out, "\nSaved as experiment %" PRId64 " in %s\n", experiment->id, store_path(experiment->store));
}

void findings_print_answer(const struct experiment *experiment, FILE *out)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_integer(json, "experiment_id", experiment->id);
    DOC_EACH (part, experiment->answer)
        json_doc(json, part->key, part);
    version_note_put(json, experiment->variants.items);
    if (answered_variant(experiment))
        refusals_put(json, variant_most_refused(answered_variant(experiment)));
    json_end_map(json);
    json_print_line(json, out);
}
