/* Adds up a scenario's requests over time, in one pass over its pods and without scheduling them. */
#include "scenario/demand_profile.h"

#include <gsl/gsl_sort_double.h>

#include "model/quantity.h"

enum { PARTS = 1000, LARGEST_KEPT = 100, RESOURCES = AMOUNT_KINDS };

const char *const amount_names[3] = {"CPU", "memory", "GPU"};

struct profiler {
    struct demand_profile profile;
    double window_us;
    /* The window is cut into PARTS parts. When the requests change within a part, `level` gets the change from the
     * next part on, and `partial` gets its share of the rest of that part. */
    double level[RESOURCES][PARTS + 2], partial[RESOURCES][PARTS + 1];
    /* The largest contributions of single pods to the mean. `kept` of them are in use, and they are cut back to
     * LARGEST_KEPT whenever the array is full. */
    double largest[RESOURCES][2 * LARGEST_KEPT];
    size_t kept;
    LIST(const struct node_spec *) elsewhere; /* Pods that could run on one of these nodes are not counted. */
    const struct catalog *only_movable;       /* If this is set, pods that may be tied to their zone are not counted. */
};

static bool names_a_place(const struct requirement *requirement)
{
    return strstr(requirement->key, "zone") || strstr(requirement->key, "hostname");
}

static bool is_movable(const struct catalog *catalog, const struct pod_spec *spec)
{
    const struct toleration *toleration = toleration_for(
        spec->tolerations, &(struct taint){catalog->known.unreachable, catalog->known.empty, EFFECT_NO_EXECUTE});
    bool is_tied = spec->owner.type != OWNER_REPLICA_SET || spec->volumes.count || spec->pod_affinity.required.count ||
                   (toleration && toleration->for_us > 5 * MINUTE_US);
    FOR_EACH (term, spec->pod_affinity.forbidden)
        is_tied |= strcmp(term->topology_key, LABEL_HOSTNAME) != 0;
    FOR_EACH (constraint, spec->spread)
        is_tied |= constraint->hard;
    FOR_EACH (requirement, spec->node_affinity.selector.requirements)
        is_tied |= names_a_place(requirement);
    FOR_EACH (term, spec->node_affinity.required.terms) {
        is_tied |= term->names.count > 0;
        FOR_EACH (requirement, term->labels)
            is_tied |= names_a_place(requirement);
    }
    return !is_tied;
}

struct amounts amounts_of_node(const struct node_spec *node)
{
    return (struct amounts){{(double)node_spec_allocatable(node, RESOURCE_CPU) / MILLI,
                             (double)node_spec_allocatable(node, RESOURCE_MEMORY), (double)node_spec_gpus(node) / MILLI,
                             (double)node_spec_allocatable(node, RESOURCE_PODS)}};
}

struct amounts amounts_of_pod(struct pod_requests requests)
{
    return (struct amounts){{(double)requests.cpu.amount / MILLI, (double)requests.memory.amount,
                             (double)pod_requests_gpus(&requests) / MILLI, 1}};
}

void amounts_add(struct amounts *sum, struct amounts part, double times)
{
    for (size_t i = 0; i < AMOUNT_KINDS; i++)
        sum->of[i] += times * part.of[i];
}

double amounts_in_cores(struct amounts amounts)
{
    return amounts.of[AMOUNT_CPU] + amounts.of[AMOUNT_MEMORY] / (double)((int64_t)4 << 30) +
           16 * amounts.of[AMOUNT_GPU];
}

static void add_node(struct profiler *profiler, const struct node_spec *node)
{
    amounts_add(&profiler->profile.capacity, amounts_of_node(node), 1);
}

static void add_step(struct profiler *profiler, size_t resource, double place, double amount)
{
    size_t part = (size_t)place;
    profiler->level[resource][part + 1] += amount;
    profiler->partial[resource][part] += amount * ((double)part + 1 - place);
}

static void keep_largest(struct profiler *profiler)
{
    for (size_t resource = 0; resource < RESOURCES; resource++) {
        double largest[LARGEST_KEPT];
        gsl_sort_largest(largest, LARGEST_KEPT, profiler->largest[resource], 1, MAX(profiler->kept, LARGEST_KEPT));
        memcpy(profiler->largest[resource], largest, sizeof largest);
    }
    profiler->kept = LARGEST_KEPT;
}

bool node_could_hold(const struct node_spec *node, const struct pod_spec *spec, struct amounts asked)
{
    struct amounts allocatable = amounts_of_node(node);
    for (size_t resource = 0; resource < RESOURCES; resource++)
        if (asked.of[resource] > allocatable.of[resource])
            return false;
    FOR_EACH (other, spec->other_requests)
        if (other->amount >
            MAX(node_spec_allocatable(node, other->resource), node_devices_serving(node, other->resource)))
            return false;
    return pod_claims_could_fit(spec, node);
}

bool node_could_run(const struct node_spec *node, const struct pod_spec *spec, struct amounts asked)
{
    return node_could_hold(node, spec, asked) && node_affinity_allows(&spec->node_affinity, node) &&
           !taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, spec->tolerations);
}

/* Counts `factor` such pods from one time to the other. Returns the requests of one of them. */
static struct amounts add_pod(struct profiler *profiler, const struct pod_spec *spec, struct pod_requests requests,
                              double factor, int64_t from_us, int64_t to_us)
{
    struct amounts asked = amounts_of_pod(requests);
    if (profiler->only_movable && !is_movable(profiler->only_movable, spec))
        return asked;
    FOR_EACH (node, profiler->elsewhere)
        if (node_could_run(*node, spec, asked))
            return asked;
    double from = MIN((double)from_us / profiler->window_us, 1), to = MIN((double)to_us / profiler->window_us, 1);
    if (profiler->kept == 2 * LARGEST_KEPT)
        keep_largest(profiler);
    for (size_t resource = 0; resource < RESOURCES; resource++) {
        double amount = factor * asked.of[resource];
        add_step(profiler, resource, from * PARTS, amount);
        add_step(profiler, resource, to * PARTS, -amount);
        profiler->profile.mean.of[resource] += profiler->largest[resource][profiler->kept] = amount * (to - from);
    }
    profiler->kept++;
    return asked;
}

static void sum_up(struct profiler *profiler)
{
    struct demand_profile *profile = &profiler->profile;
    double fullest = 0, held = 0;
    for (int resource = 0; resource < RESOURCES; resource++) {
        double level = 0, capacity = profile->capacity.of[resource];
        for (size_t part = 0; part < PARTS; part++) {
            level += profiler->level[resource][part];
            profile->peak.of[resource] = MAX(profile->peak.of[resource], level + profiler->partial[resource][part]);
        }
        if ((size_t)resource < COUNT_OF(amount_names) && capacity > 0 &&
            profile->mean.of[resource] / capacity > fullest) {
            fullest = profile->mean.of[resource] / capacity;
            profile->binding = resource;
        }
    }
    keep_largest(profiler);
    for (size_t i = 0; i < LARGEST_KEPT && !profile->pods_holding_half; i++)
        if ((held += profiler->largest[profile->binding][i]) > profile->mean.of[profile->binding] / 2)
            profile->pods_holding_half = i + 1;
}

/* Returns the replicas that a workload with an autoscaler settles at. What it asks for under a demand that varies is
 * known only by running, so this returns its minimum then. */
static double autoscaled_replicas(const struct scenario *scenario, const struct controller_spec *controller,
                                  double load)
{
    const struct pod_autoscaler *scaler = controller->autoscaler;
    double replicas = controller->replicas, needed = controller->replicas_needed * load;
    if (controller->demand.count)
        replicas = 0;
    else if (!controller->observed_demand.count)
        replicas *= load;
    else if (fabs(needed / replicas - 1) > AUTOSCALER_TOLERANCE)
        replicas = needed;
    return CLAMP(replicas, scaler->min_replicas, scenario_max_replicas(scenario, scaler));
}

/* Counts the last of the CronJobs' peaks. It takes the place of their dumped Jobs, which are added to `counted`. */
static void add_cron_peak(struct profiler *profiler, const struct scenario *scenario, bool scaled, struct map *counted)
{
    FOR_EACH (controller, scenario->controllers)
        FOR_EACH (job, controller->cron.running_jobs)
            map_put(counted, (uintptr_t)*job, controller);
    FOR_EACH (runs, vec_last(&scenario->cron_peaks))
        add_pod(profiler, controller_spec_current(runs->cron_job)->spec,
                controller_spec_current(runs->cron_job)->requests,
                (double)(runs->jobs * job_pods_at_once(&runs->cron_job->job)) *
                    (scaled ? load_factor(&scenario->load, runs->cron_job->namespace) : 1),
                0, TIME_NEVER);
}

/* Returns how many of a dumped workload's replicas do not exist, where admission may be the cause. */
static double replicas_kept_out(const struct scenario *scenario, const struct controller_spec *controller,
                                const struct map *pods_found)
{
    bool may_be_refused = controller_spec_current(controller)->spec->refusal;
    FOR_EACH (quota, scenario->objects->tenancy.quotas)
        may_be_refused |= quota->namespace == controller->namespace;
    FOR_EACH (bound, scenario->objects->tenancy.limit_bounds)
        may_be_refused |= bound->namespace == controller->namespace;
    double found = (double)GPOINTER_TO_SIZE(map_get(pods_found, (uintptr_t)controller->workload));
    return may_be_refused && controller->is_dumped && scenario->objects->pods.count
               ? MAX(controller->replicas - controller->replicas_applied - found, 0)
               : 0;
}

/* Counts the controllers' replicas and the other pods of the cluster's files, which last for the whole window. */
static void add_initial_pods(struct profiler *profiler, const struct scenario *scenario, bool scaled)
{
    struct map counted = {0}, pods_found = {0};
    FOR_EACH (pod, scenario->objects->pods)
        if (pod->controller && pod->grace_left_us < 0)
            map_put(&pods_found, (uintptr_t)pod->controller,
                    GSIZE_TO_POINTER(GPOINTER_TO_SIZE(map_get(&pods_found, (uintptr_t)pod->controller)) + 1));
    if (scenario->cron_peaks.count)
        add_cron_peak(profiler, scenario, scaled, &counted);
    FOR_EACH (controller, scenario->controllers) {
        if (!controller_has_replicas(controller) || controller->replicas == AS_MANY_AS_FOUND)
            continue;
        map_put(&counted, (uintptr_t)controller->workload, controller);
        double replicas = controller->replicas * (scaled ? load_factor(&scenario->load, controller->namespace) : 1);
        if (controller->autoscaler && replicas > 0)
            replicas = autoscaled_replicas(scenario, controller, replicas / controller->replicas);
        add_pod(profiler, controller_spec_current(controller)->spec, controller_spec_current(controller)->requests,
                MAX(replicas - replicas_kept_out(scenario, controller, &pods_found), 0), 0, TIME_NEVER);
    }
    FOR_EACH (item, scenario->pods) {
        const struct listed_pod *pod = *item;
        if (!pod->spec->is_node_agent && pod->grace_left_us < 0 && !map_get(&counted, (uintptr_t)pod->controller))
            add_pod(profiler, pod->spec, scenario_requests(scenario, pod->spec, pod->spec->requests),
                    scaled && (pod->controller || listed_pod_is_foreign(pod))
                        ? load_factor(&scenario->load, pod->spec->namespace)
                        : 1,
                    0, TIME_NEVER);
    }
    map_free(&counted);
    map_free(&pods_found);
}

static void take_away_pending(struct profiler *profiler, const struct scenario *scenario)
{
    FOR_EACH (item, scenario->pods) {
        const struct listed_pod *pod = *item;
        if (pod->uid && !*pod->node && !pod->spec->is_node_agent && pod->grace_left_us < 0)
            add_pod(profiler, pod->spec, pod->spec->requests,
                    pod->controller || listed_pod_is_foreign(pod) ? -load_factor(&scenario->load, pod->spec->namespace)
                                                                  : -1,
                    0, TIME_NEVER);
    }
}

enum counted_pods { ALL_PODS, PODS_NOT_PENDING, MOVABLE_PODS };

static struct demand_profile profile_of(const struct scenario *scenario, bool scaled, enum counted_pods counted,
                                        const struct node_spec *const *elsewhere, size_t count)
{
    g_autofree struct profiler *profiler = g_new0(struct profiler, 1);
    profiler->elsewhere.items = elsewhere;
    profiler->elsewhere.count = count;
    profiler->only_movable = counted == MOVABLE_PODS ? scenario->catalog : NULL;
    int64_t end_us = scenario_window_end_us(scenario);
    profiler->window_us = (double)(end_us == TIME_NEVER ? 1 : MAX(end_us, 1));
    FOR_EACH (node, scenario->nodes)
        add_node(profiler, *node);
    add_initial_pods(profiler, scenario, scaled);
    if (counted != ALL_PODS)
        take_away_pending(profiler, scenario);
    struct workload_cursor *cursor = workload_open(scenario->workload, SURVEY_SEED);
    for (const struct trace_event *event; (event = workload_next(cursor));) {
        if (event->kind == TRACE_NODE_JOIN && !event->time_us && !fleet_resizes(scenario->fleet, event->node))
            add_node(profiler, event->node);
        if (event->kind != TRACE_POD)
            continue;
        struct amounts asked =
            add_pod(profiler, event->spec, scenario_requests(scenario, event->spec, trace_event_requests(event)),
                    scaled && !event->spec->is_node_agent ? load_factor(&scenario->load, event->spec->namespace) : 1,
                    event->time_us, time_after(event->time_us, event->duration_us));
        for (size_t resource = 0; resource < RESOURCES && !event->spec->is_node_agent; resource++)
            profiler->profile.sum.of[resource] += asked.of[resource];
    }
    workload_close(cursor);
    sum_up(profiler);
    return profiler->profile;
}

struct demand_profile demand_profile_of(const struct scenario *scenario, bool scaled)
{
    return profile_of(scenario, scaled, ALL_PODS, NULL, 0);
}

struct demand_profile demand_profile_beyond(const struct scenario *scenario, const struct node_spec *const *nodes,
                                            size_t count)
{
    return profile_of(scenario, true, PODS_NOT_PENDING, nodes, count);
}

struct demand_profile demand_profile_movable(const struct scenario *scenario, const struct node_spec *const *nodes,
                                             size_t count)
{
    return profile_of(scenario, true, MOVABLE_PODS, nodes, count);
}

void arrival_times(const struct workload *workload, const size_t *ranks, size_t count, int64_t *times_us)
{
    struct workload_cursor *cursor = workload_open(workload, SURVEY_SEED);
    size_t rank = 0, found = 0;
    for (const struct trace_event *event; found < count && (event = workload_next(cursor));
         rank += event->kind == TRACE_POD)
        while (found < count && event->kind == TRACE_POD && ranks[found] == rank)
            times_us[found++] = event->time_us;
    workload_close(cursor);
}

static size_t arrivals_before(const struct workload *workload, int64_t time_us)
{
    struct workload_cursor *cursor = workload_open(workload, SURVEY_SEED);
    size_t count = 0;
    for (const struct trace_event *event; (event = workload_next(cursor)) && event->time_us < time_us;)
        count += event->kind == TRACE_POD;
    workload_close(cursor);
    return count;
}

struct arrivals arrivals_in_window(const struct scenario *scenario)
{
    size_t first = arrivals_before(scenario->workload, scenario->warmup_us);
    return (struct arrivals){
        first, arrivals_before(scenario->workload, time_after(scenario_window_end_us(scenario), 1)) - first};
}
