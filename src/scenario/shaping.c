/* Reads and checks the load, the fill, the warm-up and the slices, and finds the end of the window. */
#include "scenario/shaping.h"

#include "model/quantity.h"
#include "modules/module.h"
#include "scenario/demand_profile.h"
#include "text/time_text.h"

enum { SLICE_LIMIT = 100, FILL_LIMIT = 100, FILLED_POD_LIMIT = 10000000, LOADED_POD_LIMIT = 100000000 };

const struct key load_keys[] = {
    {"load", KEY_NUMBER, "1",
     "a factor that [scales the load](inputs.md#scaling-the-load), or one for each namespace, with `'*'` for the "
     "others",
     .max = LOAD_LIMIT, .entries = EACH_IS(KEY_NUMBER, "1", .max = LOAD_LIMIT)},
    {"jitter", KEY_DURATION, NULL, "how much later the copies that `load` makes may arrive",
     .otherwise = "1% of the trace's length, at most 1h"},
    {"raiseMaxReplicas", KEY_FLAG, "false", "whether `load` also multiplies each HPA's `maxReplicas`",
     .otherwise = "true in `capacity size` and `headroom`"},
    {"fill", KEY_NUMBER, NULL,
     "[pack pods](inputs.md#filling-the-cluster) that ask for this many times the cluster's GPUs or CPU, with no clock",
     .min = 0.001, .max = FILL_LIMIT},
    {0},
};

const struct key window_keys[] = {
    {"warmup", KEY_DURATION, "0", "[leave this much of the start](comparing.md#warm-up) out of the metrics"},
    {"slices", KEY_INTEGER, NULL, "also measure this many [slices](comparing.md#slices) with equal numbers of arrivals",
     .min = 2, .max = SLICE_LIMIT},
    {0},
};

void shaping_settle_window(struct read_context *in, struct scenario *scenario)
{
    int64_t last_us = MAX(scenario->workload->last_event_us, scenario->planned_until_us);
    FOR_EACH (controller, scenario->controllers)
        FOR_EACH (curve, controller->demand)
            last_us = MAX(last_us, vec_last(&curve->points).time_us);
    scenario->last_event_us =
        last_us || !(scenario->workload->event_count + scenario->planned_events) ? last_us : TIME_NEVER;
    if (scenario->until_us == TIME_NEVER && last_us && scenario->last_planned_us == last_us)
        warnings_add(in->warnings,
                     "the window ends with the event at %s, so means over time and costs leave out what follows from "
                     "it; lengthen it with --until",
                     duration_format(to_seconds(last_us)).text);
    /* Warn if the window is over a tenth longer than the recording. Dividing avoids an overflow. */
    if (scenario->until_us != TIME_NEVER && scenario->workload->is_recorded &&
        scenario->until_us / 11 > scenario->workload->last_event_us / 10)
        warnings_add(in->warnings, "the recording ends at %s, and no pod of it arrives in the rest of the window",
                     duration_format(to_seconds(scenario->workload->last_event_us)).text);
}

static bool has_pods_in(const struct catalog *catalog, symbol namespace)
{
    FOR_EACH (spec, catalog->specs)
        if ((*spec)->namespace == namespace)
            return true;
    return false;
}

static void read_factors(struct read_context *in, const struct doc *setting, struct load *load)
{
    const struct key *key = key_find(load_keys, "load");
    bool is_by_namespace = setting && setting->kind == DOC_MAP;
    load->factor = key_read_number(key, is_by_namespace ? NULL : setting, 0, in->err);
    if (!is_by_namespace)
        return;
    VEC(struct namespace_load) factors = {0};
    DOC_EACH (entry, field_strict_map(setting, NULL, in->err)) {
        struct namespace_load own = {catalog_intern(in->catalog, entry->key),
                                     key_read_number(key->entries, entry, 0, in->err)};
        if (strcmp(entry->key, "*") == 0)
            load->factor = own.factor;
        else if (has_pods_in(in->catalog, own.namespace))
            vec_push(&factors, own);
        else
            error_at(in->err, entry->where, "name a namespace of the workload, or '*' for all others",
                     "no pod is in the namespace '%s'", entry->key);
    }
    arena_keep(&in->catalog->arena, &load->by_namespace, &factors);
}

/* Tells the user how much of the cluster the pods ask for, with and without the load factors. */
static void describe_load(struct read_context *in, const struct scenario *scenario)
{
    /* How many replicas a HorizontalPodAutoscaler asks for under this load is known only by running. */
    FOR_EACH (controller, scenario->controllers)
        if (controller->autoscaler && controller->demand.count)
            return;
    struct demand_profile before = demand_profile_of(scenario, false), after = demand_profile_of(scenario, true);
    int resource = after.binding;
    double percent = 100 / after.capacity.of[resource];
    if (after.capacity.of[resource] > 0)
        warnings_add(in->warnings,
                     "the load takes %s demand from a mean of %.4g%% of the cluster to %.4g%%, and from a peak of "
                     "%.4g%% to %.4g%%, before jitter",
                     amount_names[resource], percent * before.mean.of[resource], percent * after.mean.of[resource],
                     percent * before.peak.of[resource], percent * after.peak.of[resource]);
    if (after.pods_holding_half && after.pods_holding_half * 50 <= scenario->workload->pod_count)
        warnings_add(in->warnings,
                     "%zu of the trace's %zu pods hold over half of its %s demand, so more load mostly means more "
                     "copies of those",
                     after.pods_holding_half, scenario->workload->pod_count, amount_names[resource]);
}

static void read_load(struct read_context *in, const struct doc *workload, struct scenario *scenario)
{
    scenario->load.jitter_us = key_duration_us_or((struct key_map){load_keys, workload, in->err}, "jitter",
                                                  MIN(scenario->workload->last_event_us / 100, HOUR_US));
    scenario->load.raises_max_replicas = key_flag((struct key_map){load_keys, workload, in->err}, "raiseMaxReplicas");
    read_factors(in, doc_get(workload, "load"), &scenario->load);
    if (!scenario->load.by_namespace.count && scenario->load.factor > 1)
        check_run_size(in, doc_get(workload, "load"), scenario->load.factor * (double)scenario->workload->pod_count,
                       LOADED_POD_LIMIT, "pods under this load", "use less load, or a part of the trace");
    if (load_is_scaled(&scenario->load) && !failed(in->err))
        describe_load(in, scenario);
}

static void read_fill(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    const struct doc *setting = doc_at(settings, "workload.fill");
    double ratio = key_read_number(key_find(load_keys, "fill"), setting, 0, in->err);
    for (const char *const *key = NAMES("workload.load", "until", "arrivalsUntil", "warmup", "slices"); *key; key++)
        if (doc_at(settings, *key))
            error_at(in->err, doc_at(settings, *key)->where,
                     "a packing experiment has no clock and sets its own load; leave one of the two out",
                     "fill cannot be combined with %s", *key);
    struct demand_profile profile = demand_profile_of(scenario, false);
    size_t resource = profile.capacity.of[AMOUNT_GPU] > 0 ? AMOUNT_GPU : AMOUNT_CPU;
    if (profile.capacity.of[resource] == 0 || profile.sum.of[resource] == 0)
        error_at(in->err, setting->where,
                 "fill needs nodes from time zero, and a trace whose pods ask for their GPUs or, if they have none, "
                 "their CPU",
                 profile.capacity.of[resource] == 0 ? "the cluster has no %s to fill"
                                                    : "no pod of the trace asks for any %s",
                 amount_names[resource]);
    else if (ratio * profile.capacity.of[resource] / profile.sum.of[resource] * (double)scenario->workload->pod_count >
             FILLED_POD_LIMIT)
        error_at(in->err, setting->where, "use fewer nodes", "the pods needed for this fill are past the limit of %d",
                 FILLED_POD_LIMIT);
    scenario->fill = (struct fill){ratio, profile.capacity.of[resource] * MILLI, resource == AMOUNT_GPU};
}

static void read_slices(struct read_context *in, const struct doc *setting, struct scenario *scenario)
{
    size_t count = (size_t)key_read_integer(key_find(window_keys, "slices"), setting, 1, in->err), ranks[SLICE_LIMIT];
    struct arrivals arrivals = arrivals_in_window(scenario);
    for (size_t i = 0; i < count; i++)
        ranks[i] = arrivals.first + i * arrivals.count / count;
    vec_cover(&scenario->slice_starts_us, count - 1);
    int64_t *starts_us = scenario->slice_starts_us.items;
    arrival_times(scenario->workload, ranks, count, starts_us);
    for (size_t i = 1; i < count; i++)
        if (starts_us[i] <= starts_us[i - 1] || starts_us[i] >= scenario_window_end_us(scenario))
            error_at(in->err, setting->where,
                     arrivals.count < count ? "ask for fewer slices"
                                            : "ask for fewer slices, or leave a crowded start out with --warmup",
                     "the %zu arrivals cannot be cut into %zu slices: %s", arrivals.count, count,
                     arrivals.count < count ? "there are too few" : "too many come at one time");
}

void shaping_read(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    read_load(in, doc_get(settings, "workload"), scenario);
    if (doc_at(settings, "workload.fill"))
        read_fill(in, settings, scenario);
    const struct doc *warmup = doc_get(settings, "warmup");
    int64_t end_us = scenario_window_end_us(scenario);
    scenario->warmup_us = key_duration_us((struct key_map){window_keys, settings, in->err}, "warmup");
    if (scenario->warmup_us && (scenario->warmup_us >= end_us || end_us == TIME_NEVER))
        error_at(in->err, warmup->where, "shorten it, or lengthen the window with --until",
                 "the warm-up covers the whole window, which ends at %s",
                 duration_format(end_us == TIME_NEVER ? 0 : to_seconds(end_us)).text);
    if (doc_get(settings, "slices") && !failed(in->err))
        read_slices(in, doc_get(settings, "slices"), scenario);
}
