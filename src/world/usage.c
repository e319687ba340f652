/* Works out what each pod and node really uses, and plays the metrics server, whose measurements plugins can read. */
#include <gsl/gsl_cdf.h>

#include "world/internal/state.h"

/* A node's mean CPU usage is taken over this long. */
#define AVERAGED_US (15 * MINUTE_US)

static const char *const curve_names[USED_RESOURCES] = {"cpu", "memory"};

/* A pod that is up. All that a recount needs is copied here, so that it reads the pods in one sweep. */
struct running_pod {
    struct pod_instance *instance;
    uint32_t node;
    int64_t drawn[USED_RESOURCES], limits[USED_RESOURCES], counted[USED_RESOURCES];
};

/* The pods of one workload whose usage follows the same rule or the same demand curve. */
struct usage_group {
    const struct usage_rule *rule;
    const struct controller_spec *controller;
    size_t workload; /* The workload's number in the cluster's telemetry. */
    VEC(struct running_pod) pods_up;
    int64_t holds_until_us; /* When the values below next change. It is 0 after a pod has come up or gone down. */
    size_t cursors[USED_RESOURCES];          /* How far each curve has been read. */
    double factors[USED_RESOURCES];          /* The present values of the rule's series. */
    double shares_of_demand[USED_RESOURCES]; /* Each pod's part of the demand, or NaN without a demand curve. */
};

struct node_use {
    int64_t wanted[USED_RESOURCES], given[USED_RESOURCES]; /* `given` is capped at the node's allocatable. */
    bool is_overloaded, is_recounted;                      /* The latter means that `given` is out of date. */
    int64_t *history, history_sum;                         /* The latest measurements of CPU, in a ring buffer. */
    size_t measurements;
};

void usage_init(struct world *world)
{
    const struct usage_model *model = &world->scenario->usage;
    struct usage *usage = &world->usage;
    usage->is_on = model->is_given || model->is_measured;
    FOR_EACH (rule, model->rules)
        usage->varies |= rule->series.count > 0;
    FOR_EACH (controller, world->scenario->controllers) {
        usage->varies |= controller->demand.count > 0;
        if (usage->is_on && controller->demand.count)
            map_put(&usage->by_source, (uintptr_t)controller->workload, controller);
    }
}

void usage_free(struct usage *usage)
{
    FOR_EACH (group, usage->groups)
        vec_free(&(*group)->pods_up);
    vec_free(&usage->groups);
    vec_free(&usage->by_spec);
    vec_free(&usage->nodes);
    vec_free(&usage->workloads);
    map_free(&usage->by_source);
}

/* Reads the group's curves at the start of the current interval. */
static void read_curves(const struct world *world, struct usage_group *group)
{
    int64_t interval_us = world->scenario->usage.interval_us, time_us = world->now_us / interval_us * interval_us;
    group->holds_until_us = TIME_NEVER;
    for (size_t i = 0; i < USED_RESOURCES; i++) {
        const struct controller_spec *controller = group->controller;
        const struct demand_curve *demand = controller ? demand_curve_of(controller->demand, curve_names[i]) : NULL,
                                  *series = group->rule ? demand_curve_of(group->rule->series, curve_names[i]) : NULL;
        size_t *cursor = &group->cursors[i];
        group->factors[i] = 1;
        group->shares_of_demand[i] = NAN;
        if (demand) {
            double milli =
                demand_curve_at(demand, cursor, time_us, load_factor(&world->scenario->load, controller->namespace));
            group->shares_of_demand[i] =
                milli / (i ? MILLI : 1) /
                (double)MAX(group->pods_up.count ? (int64_t)group->pods_up.count : controller->replicas, 1);
            group->holds_until_us = MIN(group->holds_until_us, demand_curve_next_us(demand, *cursor));
        } else if (series) {
            int64_t within_us = time_us % group->rule->repeat_us;
            *cursor = series->points.items[*cursor].time_us > within_us ? 0 : *cursor;
            group->factors[i] = demand_curve_at(series, cursor, within_us, 1) / MILLI;
            group->holds_until_us =
                MIN(group->holds_until_us,
                    time_us - within_us + MIN(demand_curve_next_us(series, *cursor), group->rule->repeat_us));
        }
    }
}

static struct usage_group *group_of(struct world *world, const struct pod_spec *spec)
{
    struct usage *usage = &world->usage;
    vec_cover(&usage->by_spec, spec->index);
    if (usage->by_spec.items[spec->index])
        return usage->by_spec.items[spec->index];
    struct usage_group own = {.controller = map_get(&usage->by_source, (uintptr_t)spec->workload),
                              .workload = telemetry_workload_of(&world->cluster->telemetry, spec)};
    FOR_EACH (rule, world->scenario->usage.rules)
        own.rule = !own.rule && usage_rule_matches(rule, spec) ? rule : own.rule;
    /* All the revisions of a controller are in one group, because they share its demand. */
    uint64_t key = hash_address(own.workload, own.controller ? NULL : own.rule);
    struct usage_group *group = map_get(&usage->by_source, key);
    if (!group) {
        map_put(&usage->by_source, key, group = arena_copy(&world->arena, &own, sizeof own));
        vec_push(&usage->groups, group);
        vec_cover(&usage->workloads, group->workload);
        read_curves(world, group);
    }
    return usage->by_spec.items[spec->index] = group;
}

/* Turns random bits into a share of the request, with the rule's mean and standard deviation. */
static double draw_share(struct usage_share share, uint64_t random_bits)
{
    double fraction = hash_fraction(random_bits) + 0x1p-33;
    if (share.deviation == 0 || share.mean == 0)
        return share.mean;
    if (share.distribution == DISTRIBUTION_UNIFORM)
        return share.mean + share.deviation * sqrt(3) * (2 * fraction - 1);
    if (share.distribution == DISTRIBUTION_NORMAL)
        return share.mean + gsl_cdf_gaussian_Pinv(fraction, share.deviation);
    double variance = log1p(pow(share.deviation / share.mean, 2));
    return gsl_cdf_lognormal_Pinv(fraction, log(share.mean) - variance / 2, sqrt(variance));
}

static int64_t *stated_amount(struct stated_usage *usage, size_t index)
{
    return index ? &usage->memory_bytes : &usage->millicpu;
}

/* Rounds the amount, and caps it at the pod's limit. A limit of 0 means that there is none. */
static int64_t within_limit(double amount, int64_t limit)
{
    return llround(CLAMP(amount, 0, (double)(limit ? limit : QUANTITY_LIMIT >> 10)));
}

/* Draws the pod's usage, unless the trace states it. The draw depends only on the seed and the pod's identity, so it
 * is the same in each instance of the pod and in each variant. */
static void draw_usage(const struct world *world, struct pod_instance *instance, const struct usage_rule *rule)
{
    const struct pod *pod = instance_pod(instance);
    for (size_t i = 0; i < USED_RESOURCES; i++) {
        if (*stated_amount(&instance->usage, i))
            continue;
        uint64_t random_bits = hash_mix(hash_text(world->seed + i, "usage"), pod_identity(pod->spec, pod->name));
        double request = (double)pod_request(pod, RESOURCE_CPU + (int)i).amount;
        *stated_amount(&instance->usage, i) =
            1 + within_limit(request * (rule ? draw_share(rule->shares[i], random_bits) : 1), 0);
    }
}

static int64_t amount_used(const struct usage_group *group, size_t index, int64_t drawn, int64_t limit)
{
    double share = group->shares_of_demand[index];
    return within_limit(isnan(share) ? (double)(drawn - 1) * group->factors[index] : share, limit);
}

int64_t world_pod_usage(struct world *world, const struct pod_instance *instance, int resource)
{
    size_t i = (size_t)(resource - RESOURCE_CPU);
    struct stated_usage usage = instance->usage;
    return amount_used(group_of(world, instance_pod(instance)->spec), i, *stated_amount(&usage, i),
                       pod_request(instance_pod(instance), resource).limit);
}

static struct node_use *use_of(struct usage *usage, uint32_t node)
{
    vec_cover(&usage->nodes, node);
    return &usage->nodes.items[node];
}

void usage_note_node(struct world *world, const struct node *node)
{
    struct usage *usage = &world->usage;
    struct node_use *use = use_of(usage, node->id);
    usage->overloaded_nodes -= use->is_overloaded;
    use->is_overloaded = use->is_recounted = false;
    for (size_t i = 0; i < USED_RESOURCES; i++) {
        int64_t allocatable = node->allocatable[RESOURCE_CPU + i], given = MIN(use->wanted[i], allocatable);
        usage->used[i] += given - use->given[i];
        use->given[i] = given;
        use->is_overloaded |= (double)use->wanted[i] > world->scenario->usage.overload_share * (double)allocatable;
    }
    usage->overloaded_nodes += use->is_overloaded;
}

/* Brings what is counted for the pod to what it now uses, or to nothing if it is not up. */
static void count_pod(struct usage *usage, const struct usage_group *group, struct running_pod *pod, bool is_up)
{
    struct node_use *use = use_of(usage, pod->node);
    use->is_recounted = true;
    for (size_t i = 0; i < USED_RESOURCES; i++) {
        int64_t change = (is_up ? amount_used(group, i, pod->drawn[i], pod->limits[i]) : 0) - pod->counted[i];
        pod->counted[i] += change;
        use->wanted[i] += change;
        usage->workloads.items[group->workload].used_millicpu += i ? 0 : (double)change;
    }
}

void usage_note_pod(struct world *world, struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    struct usage_group *group = group_of(world, pod->spec);
    int sign = contribution_change(instance, CONDITION_SERVING);
    draw_usage(world, instance, group->rule);
    if (sign > 0) {
        instance->usage_place = (uint32_t)group->pods_up.count;
        vec_push(&group->pods_up, (struct running_pod){instance,
                                                       instance->node->id,
                                                       {instance->usage.millicpu, instance->usage.memory_bytes},
                                                       {pod->requests.cpu.limit, pod->requests.memory.limit}});
    }
    struct running_pod *own = &group->pods_up.items[instance->usage_place];
    count_pod(&world->usage, group, own, sign > 0);
    if (sign < 0) {
        *own = group->pods_up.items[--group->pods_up.count];
        own->instance->usage_place = instance->usage_place;
    }
    group->holds_until_us = group->controller ? 0 : group->holds_until_us;
    world->usage.workloads.items[group->workload].requested_millicpu += (double)(sign * pod->requests.cpu.placed);
    usage_note_node(world, instance->node);
}

static void recount(struct world *world)
{
    struct usage *usage = &world->usage;
    FOR_EACH (group, usage->groups) {
        if (world->now_us < (*group)->holds_until_us && world->scenario->engine.engine == ENGINE_FAST)
            continue;
        read_curves(world, *group);
        FOR_EACH (pod, (*group)->pods_up)
            count_pod(usage, *group, pod, true);
    }
    for (size_t id = 0; id < usage->nodes.count; id++)
        if (usage->nodes.items[id].is_recounted)
            usage_note_node(world, world->cluster->nodes.items[id]);
}

static struct node_load measure_node(struct world *world, const struct machine *machine)
{
    struct node_use *use = use_of(&world->usage, machine->node->id);
    size_t kept = (size_t)MAX(AVERAGED_US / world->scenario->usage.interval_us, 1);
    if (!machine->exists || machine->failed) {
        use->measurements = 0;
        use->history_sum = 0;
        return (struct node_load){0};
    }
    use->history = use->history ? use->history : arena_new(&world->arena, int64_t, kept);
    int64_t *oldest = &use->history[use->measurements % kept];
    use->history_sum += use->given[0] - (use->measurements++ < kept ? 0 : *oldest);
    *oldest = use->given[0];
    return (struct node_load){true, (double)use->given[0], (double)use->given[1],
                              (double)use->history_sum / (double)MIN(use->measurements, kept)};
}

/* Takes one measurement of all nodes and workloads, and puts it in the cluster's telemetry. */
static void measure(struct world *world)
{
    struct telemetry *telemetry = &world->cluster->telemetry;
    telemetry->measurements++;
    telemetry->measured_us = world->now_us;
    telemetry->nodes.count = telemetry->workloads.count = 0;
    FOR_EACH (machine, world->machines)
        vec_push(&telemetry->nodes, measure_node(world, *machine));
    vec_append(&telemetry->workloads, world->usage.workloads);
    FOR_EACH (listener, world->cluster->listeners)
        if (listener->measured)
            listener->measured(listener->context);
}

/* Within the window, usage is worked out once in each interval. After the window only plugins care about it, so
 * measuring starts AVERAGED_US before each event. */
int64_t usage_plan(struct world *world, int64_t next_event_us)
{
    struct usage *usage = &world->usage;
    const struct usage_model *model = &world->scenario->usage;
    if ((usage->varies || model->is_measured) && usage->earliest_us < scenario_sources_end_us(world->scenario))
        return usage->due_us = usage->earliest_us;
    if (!model->is_measured || next_event_us == TIME_NEVER)
        return usage->due_us = TIME_NEVER;
    int64_t from_us = MAX(world->now_us + model->interval_us, next_event_us - AVERAGED_US);
    return usage->due_us = from_us / model->interval_us * model->interval_us;
}

void usage_tick(struct world *world)
{
    struct usage *usage = &world->usage;
    if (world->now_us != usage->due_us)
        return;
    usage->earliest_us = time_after(world->now_us, world->scenario->usage.interval_us);
    if (usage->varies) {
        notify_changing(world);
        recount(world);
    }
    if (world->scenario->usage.is_measured)
        measure(world);
}
