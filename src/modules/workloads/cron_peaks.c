/* Plays the peaks of the CronJobs. A peak gives way to the next once the cluster holds it. If the cluster cannot, the
 * run stays at that peak, so that its pods end as never placed. */
#include "modules/workloads/cron_peaks.h"

#include "modules/workloads/workloads.h"
#include "text/field.h"

void cron_peaks_read(struct read_context *in, const struct doc *setting, struct scenario *scenario)
{
    struct map cron_jobs = {0};
    FOR_EACH (controller, scenario->controllers)
        if (controller->kind == CONTROLLER_CRON_JOB)
            map_put(&cron_jobs, (uintptr_t)controller->workload, controller);
    VEC(cron_peak) peaks = {0};
    DOC_EACH (item, field_list(setting, in->err)) {
        VEC(struct cron_runs) runs = {0};
        DOC_EACH (entry, field_strict_map(item, NULL, in->err)) {
            const struct controller_spec *spec = map_get(&cron_jobs, (uintptr_t)catalog_find(in->catalog, entry->key));
            if (spec)
                vec_push(&runs, (struct cron_runs){spec, field_integer(entry, 1, 0, CRON_RUN_LIMIT, in->err)});
            else
                error_at(in->err, entry->where, "write NAMESPACE/CronJob/NAME", "there is no CronJob '%s'", entry->key);
        }
        vec_cover(&peaks, peaks.count);
        arena_keep(&in->catalog->arena, &vec_last(&peaks), &runs);
    }
    arena_keep(&in->catalog->arena, &scenario->cron_peaks, &peaks);
    map_free(&cron_jobs);
}

static int64_t jobs_in(cron_peak peak, const struct controller_spec *spec)
{
    FOR_EACH (runs, peak)
        if (runs->cron_job->workload == spec->workload)
            return runs->jobs;
    return 0;
}

static void on_check(struct world *world, struct timer *timer)
{
    struct cron_peak_player *player = TIMER_OWNER(timer, struct cron_peak_player, timer);
    size_t waiting = 0;
    FOR_EACH (instance, world_pods(world))
        waiting += (*instance)->phase == PHASE_WAITING;
    if (player->has_begun && waiting > player->waiting_before)
        return;
    player->waiting_before = waiting;
    player->has_begun = true;
    cron_peak peak = world_scenario(world)->cron_peaks.items[player->next++];
    /* Starting a Job may add a controller, which moves the list. */
    struct workloads *workloads = workloads_of(world);
    for (size_t i = 0; i < workloads->controllers.count; i++) {
        struct controller *controller = workloads->controllers.items[i];
        if (controller->type == &type_cron_job && !controller->is_deleted && !controller->spec->cron.suspended)
            cron_job_hold(controller, jobs_in(peak, controller->spec));
    }
    cron_peaks_note_change(player, world);
}

void cron_peaks_note_change(struct cron_peak_player *player, struct world *world)
{
    if (player->next < world_scenario(world)->cron_peaks.count && !timer_is_set(&player->timer) &&
        !world_is_finished(world))
        world_set_timer(world, &player->timer, world_now_us(world) + 1, EVENT_TIMER, on_check);
}

void cron_peaks_start(struct cron_peak_player *player, struct world *world)
{
    const struct scenario *scenario = world_scenario(world);
    /* An outage has to meet one peak from its start to its end. */
    if (scenario->outage_us != TIME_NEVER && scenario->cron_peaks.count)
        player->next = scenario->cron_peaks.count - 1;
    cron_peaks_note_change(player, world);
}
