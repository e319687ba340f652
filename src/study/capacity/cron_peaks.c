/* Chooses the CronJobs that a question has to hold, and writes their peaks as a setting and for the answer. */
#include "study/capacity/cron_peaks.h"

#include "study/capacity/cron_calendar.h"
#include "text/time_text.h"

static bool follows_schedules(const struct planner *planner)
{
    const struct scenario *scenario = planner->base->scenario;
    bool is_about_time = false;
    FOR_EACH (requirement, planner->requirements)
        is_about_time |= metric_info(requirement->metric)->timing != NOT_A_TIMING &&
                         metric_info(requirement->metric)->timing != TIMES_RECOVERIES;
    return scenario->workload->pod_count || (is_about_time && scenario_sources_end_us(scenario));
}

/* Whether the answer can depend on the CronJob. It cannot if no node could ever run its pods, or if they run only in
 * pools that have nodes and are not being sized. */
static bool is_in_question(const struct planner *planner, const struct controller_spec *cron_job)
{
    const struct revision *revision = controller_spec_current(cron_job);
    bool can_run = false, runs_elsewhere = false;
    FOR_EACH (pool, planner->base->scenario->fleet->pools) {
        FOR_EACH (node, pool->node_templates) {
            if (!node_could_run(*node, revision->spec, amounts_of_pod(revision->requests)))
                continue;
            if (!planner->pools.count || planner_pool_index(planner, pool->name) < planner->pools.count)
                return true;
            can_run = true;
            runs_elsewhere |= pool->count || pool_is_elastic(pool);
        }
    }
    return can_run && !runs_elsewhere;
}

static void add_name(struct arena *arena, struct doc *summary, const char *key, const struct controller_spec *spec)
{
    doc_append(doc_ensure(arena, summary, key, DOC_LIST), NULL, doc_new_string(arena, spec->workload, summary->where));
}

/* Returns the peak as `cronJobPeaks` takes it, and adds its description to the list `described`. */
static struct doc *write_peak(struct arena *arena, const struct cron_calendar *calendar, int64_t minute,
                              struct doc *described)
{
    struct doc *peak = doc_new(arena, DOC_MAP, described->where);
    struct amounts sum = {0};
    FOR_EACH (entry, calendar->entries) {
        int64_t jobs = calendar_entry_jobs(entry, minute);
        if (jobs)
            doc_append(peak, entry->spec->workload, doc_new_scalar(arena, FORMAT("%d", (int)jobs), peak->where));
        amounts_add(&sum, amounts_of_pod(controller_spec_current(entry->spec)->requests), (double)(jobs * entry->pods));
    }
    struct doc *row = doc_append(described, NULL, doc_new(arena, DOC_MAP, peak->where));
    doc_append(row, "at", doc_new_string(arena, date_format(calendar->start_us + minute * MINUTE_US).text, row->where));
    for (size_t i = 0; i < AMOUNT_KINDS; i++)
        doc_append(row, NAMES("cpu", "memory_bytes", "gpu", "pods")[i],
                   doc_new_scalar(arena, FORMAT("%.15g", sum.of[i]), row->where));
    doc_append(row, "jobs", doc_copy(arena, peak));
    return peak;
}

bool planner_hold_cron_peaks(struct planner *planner)
{
    const struct scenario *scenario = planner->base->scenario;
    if (scenario->cron_peaks.count || follows_schedules(planner))
        return true;
    struct arena *arena = &planner->runner->arena;
    struct where where = {"capacity", 0};
    struct doc *summary = doc_new(arena, DOC_MAP, where), *peaks = doc_new(arena, DOC_LIST, where);
    struct cron_calendar calendar = {0};
    FOR_EACH (controller, scenario->controllers) {
        if (controller->kind != CONTROLLER_CRON_JOB || controller->cron.suspended)
            continue;
        /* A manifest's CronJob always counts, because the question itself adds it. */
        if (controller->is_dumped && !is_in_question(planner, controller))
            add_name(arena, summary, "left_out", controller);
        else
            cron_calendar_add(&calendar, controller);
    }
    if (calendar.entries.count || summary->first) {
        cron_calendar_find_peaks(&calendar, scenario->start_date_us);
        FOR_EACH (minute, calendar.peaks)
            doc_append(peaks, NULL,
                       write_peak(arena, &calendar, *minute, doc_ensure(arena, summary, "peaks", DOC_LIST)));
        FOR_EACH (entry, calendar.entries)
            if (!entry->has_run_time)
                add_name(arena, summary, "without_run_time", entry->spec);
        doc_put(planner->settings, "cronJobPeaks", peaks);
        planner->cron_jobs = summary;
        planner_reload_base(planner);
    }
    cron_calendar_free(&calendar);
    return !failed(planner->err);
}
