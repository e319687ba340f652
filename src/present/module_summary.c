/* Fills in the modules' summary lines, and writes their tables of results with and without the module. */
#include "present/module_summary.h"

#include "base/check.h"
#include "metrics/metric_table.h"
#include "present/humanize.h"
#include "scenario/modules.h"

static gboolean put_metric(const GMatchInfo *match, GString *out, gpointer context)
{
    const struct metrics *metrics = context;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *noun = g_match_info_fetch(match, 2);
    enum metric metric = metric_named(name);
    CHECK(metric != METRIC_NONE);
    g_string_append(out,
                    *noun ? humanize_count(metrics->values[metric], noun).text : humanize_metric(metrics, metric).text);
    return false;
}

/* Replaces each {METRIC} and {METRIC:noun}. The caller frees the result. */
static char *fill_in(const char *text, const struct metrics *metrics)
{
    g_autoptr(GRegex) placeholder = g_regex_new("\\{(\\w+):?([^}]*)\\}", 0, 0, NULL);
    return g_regex_replace_eval(placeholder, text, -1, 0, 0, put_metric, (void *)metrics, NULL);
}

void module_summary_add_facts(struct sheet *sheet, const struct metrics *metrics)
{
    FOR_EACH_MODULE (item) {
        const struct module *module = *item;
        bool did_something = false;
        for (size_t i = 0; module->summary.label && module->metrics[i].info.name; i++)
            did_something |= metrics->values[module_first_metric(module) + i] > 0;
        if (!did_something)
            continue;
        g_autofree char *text = fill_in(module->summary.text, metrics);
        sheet_add_fact(sheet, module->summary.label, "%s", text);
    }
}

static void add_baseline(struct report *report, const struct module *module, const struct metrics *metrics)
{
    enum metric first = module_first_metric(module);
    bool was_measured = false;
    for (size_t i = 0; module->metrics[i].info.name; i++)
        was_measured |= module->metrics[i].baseline_of && metrics->values[first + i] >= 0;
    if (!was_measured)
        return;
    g_autofree char *heading = fill_in(module->summary.baseline_heading, metrics);
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES(module->summary.label, "without", heading));
    for (size_t i = 0; module->metrics[i].info.name; i++) {
        if (!module->metrics[i].baseline_of)
            continue;
        sheet_add(&sheet, CELL_TEXT, module->metrics[i].baseline_label);
        sheet_add(&sheet, CELL_FIGURE, humanize_metric(metrics, (enum metric)(first + i)).text);
        sheet_add(&sheet, CELL_FIGURE, humanize_metric(metrics, metric_named(module->metrics[i].baseline_of)).text);
    }
    report_add_table(report, &sheet);
}

void module_summary_add_baselines(struct report *report, const struct metrics *metrics)
{
    FOR_EACH_MODULE (module)
        if ((*module)->wants_baseline)
            add_baseline(report, *module, metrics);
}
