/* The report of `podsim tune`: the verdict, the tuned settings, and the results in training and on held-out data. */
#include "present/tune_report.h"

#include <math.h>

#include "base/error.h"
#include "present/comparison.h"
#include "present/humanize.h"
#include "present/verdict.h"
#include "text/json_writer.h"
#include "text/number.h"
#include "text/time_text.h"

static struct short_text humanize_stored_mean(const struct doc *means, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    bool is_bound = (info->timing == TIMES_WAITS || info->timing == TIMES_MAKESPAN) &&
                    doc_number_at(means, metric_info(METRIC_PODS_UNSERVED)->name) > 0;
    return mark_lower_bound(is_bound, humanize_value(info->unit, doc_number_at(means, info->name)));
}

char *tune_report_verdict(const struct experiment *experiment)
{
    const struct doc *answer = experiment->answer, *test = doc_get(answer, "held_out");
    enum metric metric = metric_named(doc_text_at(doc_first(doc_get(answer, "objectives")), "metric"));
    GString *text = g_string_new(NULL);
    const struct stored_variant *baseline = experiment->variants.items, *tuned = baseline + 1;
    double unserved = variant_unserved(tuned), before = variant_unserved(baseline);
    const char *test_name = doc_number_at(test, "from_s") > 0 ? "data" : "seeds";
    bool is_changed = doc_first(doc_get(answer, "settings")), has_won = doc_text_is(answer, "beats_baseline", "true");
    g_autofree char *cost = is_changed ? verdict_on_cost(experiment, tuned, baseline) : NULL;
    if (cost)
        g_string_append_printf(text, "%s ", cost);
    if (doc_get(answer, "rejected_settings"))
        g_string_append_printf(text,
                               "The baseline was not beaten: on held-out %s the search's winner leaves %s unserved, "
                               "against the baseline's %s, so keep the baseline.",
                               test_name, humanize_count(unserved, "pod").text, humanize_number(before).text);
    else if (!is_changed)
        g_string_append(text, "The baseline was not beaten: the search found nothing better, so keep it.");
    else if (has_won && unserved == 0 && before > 0)
        g_string_append_printf(text,
                               "The tuned configuration beats the baseline on held-out %s: it serves every pod, and "
                               "the baseline leaves %s unserved.",
                               test_name, humanize_number(before).text);
    else if (metric != METRIC_NONE)
        g_string_append_printf(text, "%s on held-out %s: %s goes from %s to %s%s.",
                               has_won ? "The tuned configuration beats the baseline" : "The baseline was not beaten",
                               test_name, humanize_label(metric).text,
                               humanize_stored_mean(doc_get(test, "baseline"), metric).text,
                               humanize_stored_mean(doc_get(test, "tuned"), metric).text,
                               doc_number_at(test, "difference.low") * doc_number_at(test, "difference.high") < 0
                                   ? ", which could be chance"
                                   : "");
    if (unserved > 0 && !doc_get(answer, "rejected_settings") && !experiment->is_fill)
        g_string_append_printf(text, " It leaves %s unserved, against the baseline's %s.",
                               humanize_count(unserved, "pod").text, humanize_number(before).text);
    const char *subject = has_won || !is_changed ? "It" : "The tuned one";
    if (doc_get(answer, "unmet"))
        g_string_append_printf(text, " %s does not meet %s in %s.", subject, doc_text_at(answer, "unmet"),
                               doc_text_at(answer, "unmet_in"));
    else if (doc_text_is(answer, "requirements_met", "false"))
        g_string_append(
            text, " Whether it meets the requirements on the whole trace is unknown; 'podsim run --require' tells.");
    else if (doc_first(doc_get(answer, "requirements")))
        g_string_append_printf(
            text, " %s meets every requirement%s.", subject,
            doc_text_is(test, "baseline_meets_requirements", "true") ? "" : ", which the baseline does not");
    return g_string_free(text, false);
}

static void add_settings(struct report *report, const struct doc *settings)
{
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Setting", "Tuned value"));
    DOC_EACH (setting, settings) {
        g_autofree char *value = doc_as_text(setting);
        sheet_add(&sheet, CELL_TEXT, setting->key);
        sheet_add(&sheet, CELL_TEXT, value);
    }
    report_add_table(report, &sheet);
}

static void begin_means_table(struct sheet *sheet, const char *first, const struct doc *means, const char *last)
{
    sheet_add(sheet, CELL_TEXT, first);
    DOC_EACH (mean, means)
        if (metric_named(mean->key) != METRIC_NONE)
            sheet_add(sheet, CELL_TEXT, metric_info(metric_named(mean->key))->label);
    sheet_add_headings(sheet, NAMES(last));
}

static void add_means(struct sheet *sheet, const char *name, const struct doc *means)
{
    sheet_add(sheet, CELL_TEXT, name);
    DOC_EACH (mean, means)
        if (metric_named(mean->key) != METRIC_NONE)
            sheet_add(sheet, CELL_FIGURE, humanize_stored_mean(means, metric_named(mean->key)).text);
}

static void add_front(struct report *report, const struct doc *front)
{
    struct sheet sheet = {0};
    begin_means_table(&sheet, "Candidate", doc_get(doc_first(front), "metrics"), "Settings");

    DOC_EACH (candidate, front) {
        g_autofree char *pairs = doc_as_pairs(doc_get(candidate, "settings"));
        g_autofree char *settings = shorten_keys(pairs);
        add_means(&sheet, doc_text_at(candidate, "name"), doc_get(candidate, "metrics"));
        sheet_add(&sheet, CELL_TEXT, *settings ? settings : "unchanged");
    }
    if (doc_first(front))
        report_add(report, BLOCK_HEADING, "The trade-off front, on the training data");
    report_add_table(report, &sheet);
}

static void add_stage_heading(struct report *report, const char *name, const struct doc *stage, const char *part)
{
    double first = doc_number_at(stage, "first_seed"), count = doc_number_at(stage, "seeds");
    report_add(report, BLOCK_HEADING, "%s: %s, %s", name, part,
               count > 1 ? FORMAT("seeds %.0f to %.0f", first, first + count - 1) : FORMAT("seed %.0f", first));
}

void tune_report_write(struct report *report, const struct experiment *experiment, const struct metric_choice *chosen)
{
    const struct doc *answer = experiment->answer, *training = doc_get(answer, "training");
    double cut_s = doc_number_at(answer, "held_out.from_s");
    report->title = g_strdup_printf("%s: the best of %s", experiment->scenario,
                                    humanize_count(doc_number_at(training, "candidates"), "candidate").text);
    g_autofree char *verdict = tune_report_verdict(experiment);
    report_add(report, BLOCK_VERDICT, "%s", verdict);
    add_settings(report, doc_get(answer, "settings"));

    add_stage_heading(report, "Training", training,
                      cut_s > 0 ? FORMAT("the trace before %s", duration_format(cut_s).text) : "the whole workload");
    struct sheet sheet = {0};
    begin_means_table(&sheet, "", doc_get(training, "baseline"), NULL);
    add_means(&sheet, "baseline", doc_get(training, "baseline"));
    add_means(&sheet, "tuned", doc_get(training, "tuned"));
    report_add_table(report, &sheet);
    add_front(report, doc_get(answer, "front"));
    if (doc_text_is(training, "requirements_met", "false"))
        report_add(report, BLOCK_REMARK,
                   "No candidate met the requirements in training, so the winner is the one that came nearest, and "
                   "there is no front of those that do.");
    if (doc_get(answer, "whole_trace")) {
        report_add(report, BLOCK_HEADING, "The whole trace, on the held-out seeds, for the requirements");
        begin_means_table(&sheet, "", doc_get(answer, "whole_trace"), NULL);
        add_means(&sheet, "tuned", doc_get(answer, "whole_trace"));
        report_add_table(report, &sheet);
    }

    add_stage_heading(report, "Held out", doc_get(answer, "held_out"),
                      cut_s > 0 ? FORMAT("the trace from %s on", duration_format(cut_s).text) : "the same workload");
    comparison_write_details(report, experiment, chosen);
    if (!(cut_s > 0))
        report_add(report, BLOCK_REMARK,
                   "No part of the workload was held out, so only the seeds are new to the winner. It may be fitted to "
                   "these very pods.");
}
