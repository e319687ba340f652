/* Adds up the CronJobs' requests minute by minute. No single moment is the worst for every cluster, so there is a peak
 * for each resource, for each set of nodes that the pods select, and for each pod that is larger than the others. */
#include "study/capacity/cron_calendar.h"

#include "scenario/demand_profile.h"

/* LONG_DAYS is enough for every day of the month to fall on every weekday, and for each change of daylight saving. */
enum { SHORT_DAYS = 15, LONG_DAYS = 732, DAY_MINUTES = 24 * 60, LONGEST_RUN = 7 * DAY_MINUTES, PEAK_LIMIT = 24 };

void cron_calendar_add(struct cron_calendar *calendar, const struct controller_spec *spec)
{
    const struct job_spec *job = &spec->job;
    int64_t longest_us = job->durations_are_guessed || !job->durations_us.count ? TIME_NEVER : 0;
    FOR_EACH (duration_us, job->durations_us)
        longest_us = MAX(longest_us, *duration_us);
    double run_us = MIN((double)job_waves(job) * ((double)longest_us + (double)spec->startup_us),
                        (double)MIN(job->deadline_us, TIME_LIMIT_US));
    struct calendar_entry entry = {spec, longest_us != TIME_NEVER || job->deadline_us != TIME_NEVER,
                                   job_pods_at_once(job), MAX(((int64_t)run_us + MINUTE_US - 1) / MINUTE_US, 1)};
    if (entry.pods)
        vec_push(&calendar->entries, entry);
}

/* Returns the first minute from `minute` on, and before `end`, in which a Job starts. Returns `end` if none does. */
static int64_t next_start(const struct calendar_entry *entry, int64_t minute, int64_t end)
{
    for (; minute < end; minute += 60 - minute % 60) {
        uint64_t ahead = entry->starts[minute / 60] >> (minute % 60);
        if (ahead)
            return MIN(minute + (int64_t)bits_lowest(ahead), end);
    }
    return end;
}

int64_t calendar_entry_jobs(const struct calendar_entry *entry, int64_t minute)
{
    int64_t jobs = 0;
    if (entry->constant_jobs)
        return entry->constant_jobs;
    for (int64_t start = MAX(minute - entry->minutes + 1, 0) - 1;
         (start = next_start(entry, start + 1, minute + 1)) <= minute;)
        jobs++;
    return MIN(jobs, entry->spec->cron.concurrency == CONCURRENCY_ALLOW ? CRON_RUN_LIMIT : 1);
}

/* Fills in when the entry's Jobs start. Where that cannot be known, they are taken to run at all times. That is so for
 * an @every schedule, and for Jobs that the concurrencyPolicy delays. */
static void list_starts(const struct cron_calendar *calendar, struct calendar_entry *entry)
{
    const struct cron *schedule = &entry->spec->cron.schedule;
    bool may_overlap = entry->spec->cron.concurrency == CONCURRENCY_ALLOW && entry->has_run_time;
    int64_t shortest_gap_us = schedule->every_us;
    if (!schedule->every_us) {
        entry->starts = g_new0(uint64_t, (size_t)calendar->minutes / 60);
        cron_mark_starts(schedule, calendar->start_us, entry->starts, (size_t)calendar->minutes / 60);
        int64_t last = -calendar->minutes, gap = calendar->minutes;
        for (int64_t start = -1; (start = next_start(entry, start + 1, calendar->minutes)) < calendar->minutes;) {
            gap = MIN(gap, start - last);
            last = start;
        }
        if (last < 0 || (entry->has_run_time && entry->minutes <= (may_overlap ? LONGEST_RUN : MIN(gap, LONGEST_RUN))))
            return;
        shortest_gap_us = gap * MINUTE_US;
    }
    entry->constant_jobs =
        may_overlap ? MIN((entry->minutes * MINUTE_US + shortest_gap_us - 1) / shortest_gap_us, CRON_RUN_LIMIT) : 1;
}

static struct amounts pod_amounts(const struct calendar_entry *entry)
{
    return amounts_of_pod(controller_spec_current(entry->spec)->requests);
}

/* Entries with the same key may run on the same nodes. It is never 0. */
static uint64_t placement_of(const struct calendar_entry *entry)
{
    const struct pod_spec *spec = controller_spec_current(entry->spec)->spec;
    uint64_t hash = node_affinity_hash(0, &spec->node_affinity);
    FOR_EACH (toleration, spec->tolerations)
        hash = hash_address(hash_address(hash, toleration->key), toleration->value);
    return hash | 1;
}

/* Returns a whole number, so that sums are exact. The kind AMOUNT_KINDS stands for all resources together. */
static int64_t pod_weight(const struct calendar_entry *entry, size_t kind)
{
    struct amounts amounts = pod_amounts(entry);
    return (int64_t)(kind == AMOUNT_KINDS    ? 1000 * amounts_in_cores(amounts) + 1
                     : kind == AMOUNT_MEMORY ? amounts.of[kind] / (1 << 20)
                                             : 1000 * amounts.of[kind]);
}

/* Adds up one kind of amount over the entries of one placement, or over all if `placement` is 0. What runs at all
 * times is left out. Returns whether anything was added. */
static bool add_up(const struct cron_calendar *calendar, uint64_t placement, size_t kind, int64_t *level)
{
    bool has_any = false;
    memset(level, 0, sizeof *level * (size_t)(calendar->minutes + 1));
    FOR_EACH (entry, calendar->entries) {
        int64_t weight = MIN(pod_weight(entry, kind), INT32_MAX) * MIN(entry->pods, UINT16_MAX);
        if (entry->constant_jobs || !weight || (placement && placement != placement_of(entry)))
            continue;
        for (int64_t start = -1; (start = next_start(entry, start + 1, calendar->minutes)) < calendar->minutes;) {
            level[start] += weight;
            level[MIN(start + entry->minutes, calendar->minutes)] -= weight;
            has_any = true;
        }
    }
    for (int64_t minute = 1; has_any && minute < calendar->minutes; minute++)
        level[minute] += level[minute - 1];
    return has_any;
}

/* Adds a peak, unless an earlier one has all of its Jobs. */
static void add_peak(struct cron_calendar *calendar, int64_t minute)
{
    FOR_EACH (peak, calendar->peaks) {
        bool is_within = true;
        FOR_EACH (entry, calendar->entries)
            is_within = is_within && calendar_entry_jobs(entry, minute) <= calendar_entry_jobs(entry, *peak);
        if (is_within)
            return;
    }
    if (calendar->peaks.count < PEAK_LIMIT)
        vec_insert(&calendar->peaks, 0, minute);
}

/* Returns the minute at which `level` is highest. Among several, it takes the one at which `total` is highest. */
static int64_t highest_minute(const struct cron_calendar *calendar, const int64_t *level, const int64_t *total)
{
    int64_t best = 0;
    for (int64_t minute = 1; minute < calendar->minutes; minute++)
        if (level[minute] > level[best] || (level[minute] == level[best] && total[minute] > total[best]))
            best = minute;
    return best;
}

static void add_resource_peaks(struct cron_calendar *calendar, uint64_t placement, const int64_t *total)
{
    int64_t *level = g_new(int64_t, (size_t)calendar->minutes + 1);
    for (size_t kind = 0; kind < AMOUNT_KINDS && calendar->peaks.count < PEAK_LIMIT; kind++)
        if (add_up(calendar, placement, kind, level))
            add_peak(calendar, highest_minute(calendar, level, total));
    g_free(level);
}

/* Whether some peak has a pod for the same nodes that is at least as large as the entry's. */
static bool is_covered(const struct cron_calendar *calendar, const struct calendar_entry *entry)
{
    FOR_EACH (other, calendar->entries) {
        bool is_larger = placement_of(other) == placement_of(entry);
        for (size_t kind = 0; kind < AMOUNT_KINDS; kind++)
            is_larger &= pod_amounts(other).of[kind] >= pod_amounts(entry).of[kind];
        FOR_EACH (peak, calendar->peaks)
            if (is_larger && calendar_entry_jobs(other, *peak))
                return true;
    }
    return false;
}

static int compare_pod_sizes(const void *a, const void *b)
{
    const struct calendar_entry *left = a, *right = b;
    int order = COMPARE(pod_weight(right, AMOUNT_KINDS), pod_weight(left, AMOUNT_KINDS));
    return order ? order : strcmp(left->spec->workload, right->spec->workload);
}

void cron_calendar_find_peaks(struct cron_calendar *calendar, int64_t start_date_us)
{
    bool is_weekly = true;
    FOR_EACH (entry, calendar->entries)
        is_weekly &= cron_repeats_weekly(&entry->spec->cron.schedule);
    calendar->start_us = start_date_us / HOUR_US * HOUR_US;
    calendar->minutes = (int64_t)(is_weekly ? SHORT_DAYS : LONG_DAYS) * DAY_MINUTES;
    vec_sort(&calendar->entries, compare_pod_sizes);
    FOR_EACH (entry, calendar->entries)
        list_starts(calendar, entry);
    int64_t *total = g_new(int64_t, (size_t)calendar->minutes + 1);
    add_up(calendar, 0, AMOUNT_KINDS, total);
    add_peak(calendar, highest_minute(calendar, total, total));
    add_resource_peaks(calendar, 0, total);
    struct map placements = {0};
    FOR_EACH (entry, calendar->entries) {
        if (entry->constant_jobs)
            continue;
        if (!map_get(&placements, placement_of(entry)))
            add_resource_peaks(calendar, placement_of(entry), total);
        map_put(&placements, placement_of(entry), entry);
        if (calendar->peaks.count == PEAK_LIMIT || is_covered(calendar, entry))
            continue;
        int64_t best = -1;
        for (int64_t start = -1; (start = next_start(entry, start + 1, calendar->minutes)) < calendar->minutes;)
            for (int64_t minute = start; minute < MIN(start + entry->minutes, calendar->minutes); minute++)
                best = best < 0 || total[minute] > total[best] ? minute : best;
        if (best >= 0)
            add_peak(calendar, best);
    }
    map_free(&placements);
    g_free(total);
}

void cron_calendar_free(struct cron_calendar *calendar)
{
    FOR_EACH (entry, calendar->entries)
        g_free(entry->starts);
    vec_free(&calendar->entries);
    vec_free(&calendar->peaks);
}
