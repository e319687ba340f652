/* Checks pods and gangs against empty nodes, and caches the answers. */
#include "metrics/placeable.h"

#include <math.h>

/* The cached answer for a class of pods. */
struct known_class {
    const struct machine *machine; /* A machine that could run such a pod, or NULL. */
    bool fits_a_pool;
    uint64_t node_version; /* If nothing could run it: the cluster's node_version at that time, plus 1. */
};

/* The DaemonSets come first among the controllers. Those of a recording are not subtracted, because their pods are
 * already in its trace. */
struct amounts allocatable_beside_daemons(const struct scenario *scenario, const struct node_spec *node)
{
    struct amounts free_resources = amounts_of_node(node);
    FOR_EACH (controller, scenario->controllers) {
        if (controller->kind != CONTROLLER_DAEMON_SET)
            break;
        struct amounts taken = amounts_of_pod(controller_spec_current(controller)->requests);
        for (size_t i = 0;
             !controller->skips_recorded_nodes && daemon_set_should_run_on(controller, node) && i < AMOUNT_KINDS; i++)
            free_resources.of[i] = MAX(free_resources.of[i] - taken.of[i], 0);
    }
    return free_resources;
}

size_t placeable_growth(const struct placeable *placeable, const struct pool *pool)
{
    size_t nodes = world_pool_size(placeable->world, pool).nodes;
    bool can_grow = pool_is_elastic(pool) || symbols_contain(placeable->sized_pools, pool->name);
    return can_grow && pool->max_nodes > nodes ? pool->max_nodes - nodes : 0;
}

/* Returns how many times `asked` fits into `free_resources`. The small factor allows for amounts such as 0.1, which
 * doubles cannot hold exactly. */
static double copies_in(struct amounts free_resources, struct amounts asked)
{
    double copies = INFINITY;
    for (size_t i = 0; i < AMOUNT_KINDS; i++)
        copies = asked.of[i] > 0 ? MIN(copies, floor(free_resources.of[i] / asked.of[i] * (1 + 1e-12))) : copies;
    return copies;
}

bool pod_fits_in(const struct pod *pod, const struct node_spec *node, struct amounts free_resources)
{
    struct amounts asked = amounts_of_pod(pod->requests);
    return copies_in(free_resources, asked) >= 1 && node_could_hold(node, pod->spec, asked) &&
           node_affinity_allows(&pod->spec->node_affinity, node) &&
           !taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, pod->spec->tolerations);
}

/* Whether the pod would fit if the node were empty. A dumped node may have been cordoned or NotReady only at the
 * moment of the dump, so the taints for those states do not count. */
static bool could_run_on(const struct scenario *scenario, const struct pod *pod, const struct node_spec *node)
{
    if (!node_could_hold(node, pod->spec, amounts_of_pod(pod->requests)) || (pod->pinned && pod->pinned != node->name))
        return false;
    struct arena arena = {0};
    struct node_spec fresh = *node;
    if (node->taints.count)
        node_spec_clear_state(&arena, &fresh);
    /* A pod that names its node meets only the kubelet's checks. */
    bool fits = instance_of(pod)->names_its_node
                    ? node_affinity_allows(&pod->spec->node_affinity, node) &&
                          !taints_untolerated(fresh.taints, EFFECT_NO_EXECUTE, pod->spec->tolerations)
                    : pod_fits_in(pod, &fresh,
                                  pod->spec->is_node_agent ? amounts_of_node(node)
                                                           : allocatable_beside_daemons(scenario, node));
    arena_free(&arena);
    return fits;
}

/* Whether the machine existed or was booting at some time since the instance arrived. */
static bool was_there(const struct machine *machine, const struct pod_instance *instance)
{
    return machine->exists || machine->is_booting || machine->removed_us > instance->arrived_us;
}

static struct known_class find_a_place(const struct world *world, const struct pod_instance *instance)
{
    const struct scenario *scenario = world_scenario(world);
    if (world_could_provision(world, instance_pod(instance)))
        return (struct known_class){.fits_a_pool = true};
    FOR_EACH (pool, scenario->fleet->pools)
        FOR_EACH (node_template, pool->node_templates)
            if ((pool->is_declared || pool->is_autoscaled) &&
                could_run_on(scenario, instance_pod(instance), *node_template))
                return (struct known_class){.fits_a_pool = true};
    FOR_EACH (machine, world_machines(world))
        if (was_there(*machine, instance) && could_run_on(scenario, instance_pod(instance), (*machine)->node->spec))
            return (struct known_class){*machine};
    return (struct known_class){.node_version = world_cluster(world)->node_version + 1};
}

bool pod_is_placeable(struct placeable *placeable, const struct pod_instance *instance)
{
    const struct world *world = placeable->world;
    const struct pod *pod = instance_pod(instance);
    if (pod->spec->gated || (!instance->queued.pipeline && !world_quotas_could_admit(world, pod)))
        return false;
    /* A larger pool would have kept the node that the pod names. */
    if (instance->names_its_node && !fleet_cutoff_us(world_scenario(world)->fleet, pod->pinned))
        return true;
    struct known_class *known = map_get(&placeable->by_class, pod_class(pod));
    if (!known)
        map_put(&placeable->by_class, pod_class(pod), known = g_new0(struct known_class, 1));
    bool still_holds = known->machine
                           ? was_there(known->machine, instance)
                           : known->fits_a_pool || known->node_version == world_cluster(world)->node_version + 1;
    if (!still_holds)
        *known = find_a_place(world, instance);
    return known->machine || known->fits_a_pool;
}

/* The requests of a gang's placeable members: the minimum of each resource, and the sum. */
struct gang_requests {
    struct amounts min, sum;
    int32_t members, unplaceable;
};

static void add_member(struct placeable *placeable, struct gang_requests *requests, const struct pod_instance *member)
{
    if (!member->node && !pod_is_placeable(placeable, member)) {
        requests->unplaceable++;
        return;
    }
    struct amounts asked = amounts_of_pod(instance_pod(member)->requests);
    for (size_t i = 0; i < AMOUNT_KINDS; i++) {
        requests->min.of[i] = requests->members ? MIN(requests->min.of[i], asked.of[i]) : asked.of[i];
        requests->sum.of[i] += asked.of[i];
    }
    requests->members++;
}

/* What some nodes could hold of a gang: how many of its smallest members, and how much in all. */
struct gang_capacity {
    double members;
    struct amounts sum;
};

static void add_nodes(struct gang_capacity *total, const struct gang_requests *requests, struct amounts free_resources,
                      double count)
{
    double members = copies_in(free_resources, requests->min);
    total->members += count * members;
    for (size_t i = 0; members > 0 && i < AMOUNT_KINDS; i++)
        total->sum.of[i] += count * free_resources.of[i];
}

static bool has_capacity_for_gang(struct placeable *placeable, const struct pod_instance *member,
                                  const struct gang_requests *requests)
{
    const struct scenario *scenario = world_scenario(placeable->world);
    int32_t min_members = instance_pod(member)->gang->spec->min_members;
    struct gang_capacity free_resources = {0};
    if (world_could_provision(placeable->world, instance_pod(member)))
        return true;
    FOR_EACH (machine, world_machines(placeable->world))
        if (was_there(*machine, member))
            add_nodes(&free_resources, requests, allocatable_beside_daemons(scenario, (*machine)->node->spec), 1);
    FOR_EACH (pool, scenario->fleet->pools)
        FOR_EACH (node_template, pool->node_templates)
            add_nodes(&free_resources, requests, allocatable_beside_daemons(scenario, *node_template),
                      (double)placeable_growth(placeable, pool));
    /* The sum of the requests has to fit only if the gang needs all of these members. */
    return free_resources.members >= min_members &&
           (requests->members > min_members || copies_in(free_resources.sum, requests->sum) >= 1);
}

bool gang_is_placeable(struct placeable *placeable, const struct pod_instance *member)
{
    enum { YES = 1, NO };
    const struct gang_run *run = gang_run_of(member);
    size_t known = GPOINTER_TO_SIZE(map_get(&placeable->by_gang, run->gang.number));
    if (known)
        return known == YES;
    struct gang_requests requests = {0};
    FOR_EACH (pod, run->gang.members)
        add_member(placeable, &requests, instance_of(*pod));
    if (!member->gang_position)
        add_member(placeable, &requests, member);
    const struct gang_spec *spec = run->gang.spec;
    /* A controller may always create more members, but a trace has a fixed number. */
    int32_t max_members = spec->traced_pods  ? spec->traced_pods - requests.unplaceable
                          : requests.members ? INT32_MAX
                                             : 0;
    bool is_placeable = max_members >= spec->min_members && has_capacity_for_gang(placeable, member, &requests);
    map_put(&placeable->by_gang, run->gang.number, GSIZE_TO_POINTER(is_placeable ? YES : NO));
    return is_placeable;
}

void placeable_free(struct placeable *placeable)
{
    map_free_with(&placeable->by_class, g_free);
    map_free(&placeable->by_gang);
}
