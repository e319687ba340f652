/* Whether a pod can join a node or a NodeClaim. Mirrors CanAdd in existingnode.go and nodeclaim.go, under
 * pkg/controllers/provisioning/scheduling. */
#include "modules/karpenter/plan.h"

#include "modules/karpenter/pool_options.h"

#define FOR_EACH_PLANNED(other, plan, last) \
    for (const struct planned_pod *other = planned_pod_numbered(plan, last); other; \
         other = planned_pod_numbered(plan, other->previous))

static const struct planned_pod *planned_pod_numbered(const struct plan *plan, uint32_t number)
{
    return number ? &plan->pods.items[number - 1] : NULL;
}

static bool ports_conflict(host_ports wanted, const struct host_port *taken, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (host_ports_conflict(wanted, &taken[i]))
            return true;
    return false;
}

static bool planned_ports_conflict(const struct plan *plan, uint32_t last_planned, host_ports wanted)
{
    FOR_EACH_PLANNED (other, plan, wanted.count ? last_planned : 0)
        if (ports_conflict(wanted, other->pod->spec->ports.items, other->pod->spec->ports.count))
            return true;
    return false;
}

/* Counts the group's pods on a claim or, if it is not NULL, on the node. */
static int32_t count_on_host(const struct plan *plan, const struct topology_group *group,
                             const struct tracked_node *node, uint32_t last_planned)
{
    int32_t count = 0;
    FOR_EACH_PLANNED (other, plan, last_planned)
        count += group_counts(group, other->rules);
    for (size_t i = 0; node && i < node->residents.count; i++) {
        const struct resident *resident = &node->residents.items[i];
        count += (!resident->is_terminating || group->type == GROUP_INVERSE) && group_counts(group, resident->rules);
    }
    return count;
}

/* Returns where a volume of the pod can be, or NULL if it can be anywhere. */
static const struct node_terms *reach_of(const struct attempt *attempt, const struct pod_volume *volume)
{
    const struct live_claim *claim =
        volumes_claim_of(&world_cluster(attempt->karpenter->world)->volumes, attempt->pod, volume);
    const struct node_terms *terms = !claim          ? NULL
                                     : claim->volume ? &claim->volume->spec->affinity
                                     : claim->class  ? &claim->class->allowed_topologies
                                                     : NULL;
    return terms && terms->terms.count ? terms : NULL;
}

/* Karpenter overlooks the hostname in a volume's affinity, because it takes that for a local disk which is made anew.
 */
static bool is_overlooked(const struct attempt *attempt, const struct requirement *requirement)
{
    return requirement->key == world_scenario(attempt->karpenter->world)->catalog->known.hostname;
}

static bool node_reaches_volumes(const struct attempt *attempt, label_set labels)
{
    FOR_EACH (volume, attempt->pod->spec->volumes) {
        const struct node_terms *terms = reach_of(attempt, volume);
        bool reaches = !terms;
        for (size_t i = 0; !reaches && i < terms->terms.count; i++) {
            reaches = true;
            FOR_EACH (requirement, terms->terms.items[i].labels)
                reaches &= is_overlooked(attempt, requirement) ||
                           requirement_holds(requirement, labels_get(labels, requirement->key));
        }
        if (!reaches)
            return false;
    }
    return true;
}

static bool narrow_to_volumes(const struct attempt *attempt, const struct option_space *space, struct options *options)
{
    FOR_EACH (volume, attempt->pod->spec->volumes) {
        const struct node_terms *terms = reach_of(attempt, volume);
        bool reaches = !terms;
        for (size_t i = 0; !reaches && i < terms->terms.count; i++) {
            struct options narrowed = *options;
            reaches = true;
            FOR_EACH (requirement, terms->terms.items[i].labels)
                reaches =
                    reaches && (is_overlooked(attempt, requirement) || options_require(space, &narrowed, requirement));
            *options = reaches ? narrowed : *options;
        }
        if (!reaches)
            return false;
    }
    return true;
}

static void add_disks(const struct volumes *volumes, const struct pod *pod, symbol driver, struct map *disks)
{
    FOR_EACH (volume, pod->spec->volumes) {
        struct attached_disk disk = volumes_disk_of(volumes, pod, volume);
        if (disk.csi.driver == driver)
            map_number(disks, disk.disk);
    }
}

/* A node that is still starting has no CSINode, and so no limit. */
static bool exceeds_volume_limits(const struct plan *plan, const struct pod *pod, const struct tracked_node *node)
{
    const struct volumes *volumes = &world_cluster(plan->karpenter->world)->volumes;
    const struct node_volumes *own = node->is_initialized ? volumes_of_node(volumes, node->machine->node) : NULL;
    bool exceeds = false;
    for (size_t i = 0; own && own->limits && i < own->limits->limits.count; i++) {
        const struct attach_limit *limit = &own->limits->limits.items[i];
        struct map disks = {0};
        add_disks(volumes, pod, limit->driver, &disks);
        if (map_count(&disks) && limit->count >= 0) {
            FOR_EACH (placed, node->machine->node->pods)
                add_disks(volumes, placed->pod, limit->driver, &disks);
            FOR_EACH_PLANNED (other, plan, node->last_planned)
                add_disks(volumes, other->pod, limit->driver, &disks);
            exceeds |= (int64_t)map_count(&disks) > limit->count;
        }
        map_free(&disks);
    }
    return exceeds;
}

static bool has_other_resources(const struct plan *plan, const struct pod *pod, const struct tracked_node *node)
{
    FOR_EACH (request, pod->spec->other_requests) {
        int64_t free = node->is_initialized ? node_free(node->machine->node, request->resource) : 0;
        FOR_EACH_PLANNED (other, plan, node->last_planned)
            free -= pod_request(other->pod, request->resource).amount;
        if (request->resource >= FOOTPRINT_RESOURCES && request->amount > free)
            return false;
    }
    return true;
}

bool node_takes_pod(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                    const struct tracked_node *node)
{
    const struct pod_spec *spec = attempt->rules->spec;
    label_set labels = node->counted_spec->labels;
    for (int i = RESOURCE_EPHEMERAL_STORAGE; i < FOOTPRINT_RESOURCES; i++)
        if (pod->requests.of[i] && pod->requests.of[i] > node->free.of[i])
            return false;
    const struct node *real = node->machine->node;
    if (node->counted_taints.count &&
        taints_untolerated(node->counted_taints, stage_taint_effects(attempt->stage), spec->tolerations))
        return false;
    FOR_EACH (requirement, attempt->stage->requirements)
        if (!requirement_holds(requirement, labels_get(labels, requirement->key)))
            return false;
    struct topology_group *group = NULL;
    for (size_t i = 0; (group = group_numbered(attempt, i)); i++)
        if (group->is_by_node
                ? !group_allows_count(group, attempt, count_on_host(plan, group, node, node->last_planned))
                : !group_allows_domain(group, attempt, labels_get(labels, group->key)))
            return false;
    return (!spec->ports.count || !(ports_conflict(spec->ports, real->ports.items, real->ports.count) ||
                                    planned_ports_conflict(plan, node->last_planned, spec->ports))) &&
           (!pod->rules->has_other_resources || has_other_resources(plan, pod->pod, node)) &&
           (!spec->volumes.count ||
            (node_reaches_volumes(attempt, labels) && !exceeds_volume_limits(plan, pod->pod, node)));
}

bool pool_keep_holding(const struct live_pool *pool, struct options *options, const struct footprint *requests,
                       host_ports ports)
{
    const struct type_table *table = pool->spec->space.table;
    uint64_t any = 0;
    FOR_EACH (overhead, pool->overheads) {
        uint64_t holding[TYPE_WORDS];
        struct footprint all = overhead->requests;
        footprint_add(&all, requests, 1);
        memcpy(holding, overhead->types, table->words * sizeof *holding);
        bool holds = !ports_conflict(ports, overhead->ports.items, overhead->ports.count) &&
                     types_keep_holding(table, holding, &all);
        any = 0;
        for (size_t i = 0; i < table->words; i++)
            any |= options->types[i] &= ~overhead->types[i] | (holds ? holding[i] : 0);
    }
    return any;
}

static void avoid_lost_zones(const struct world *world, const struct option_space *space, struct options *options)
{
    FOR_EACH (lost, world_lost_zones(world))
        if (lost->until_us > world_now_us(world))
            options_require(
                space, options,
                &(struct requirement){world_scenario(world)->catalog->known.zone, MATCH_NOT_IN, {&lost->name, 1}});
}

static const char *const unsatisfiable[] = {"unsatisfiable topology constraint for topology spread",
                                            "unsatisfiable topology constraint for pod affinity",
                                            "unsatisfiable topology constraint for pod anti-affinity",
                                            "unsatisfiable topology constraint for another pod's anti-affinity"};

static const char *narrow(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                          struct planned_claim *claim)
{
    const struct node_pool *pool = claim->spec;
    const struct pod_spec *spec = attempt->rules->spec;
    const struct options *suitable = stage_options(attempt->karpenter, attempt->rules, attempt->stage, pool);
    if (!suitable && taints_untolerated(pool->taints, stage_taint_effects(attempt->stage), spec->tolerations))
        return "did not tolerate taint";
    if (!suitable || !options_intersect(&pool->space, &claim->options, suitable))
        return "incompatible requirements";
    if (planned_ports_conflict(plan, claim->last_planned, spec->ports))
        return "its host ports are in use";
    if (!narrow_to_volumes(attempt, &pool->space, &claim->options))
        return "incompatible volume requirements";
    struct topology_group *group = NULL;
    for (size_t i = 0; (group = group_numbered(attempt, i)); i++)
        if (group->is_by_node
                ? !group_allows_count(group, attempt, count_on_host(plan, group, NULL, claim->last_planned))
                : !group_narrow(group, attempt, &pool->space, &claim->options))
            return unsatisfiable[group->type];
    avoid_lost_zones(attempt->karpenter->world, &pool->space, &claim->options);
    if (!claim->options.choices[CHOICE_ZONE] ||
        (claim->options.choices[CHOICE_CAPACITY_TYPE] != pool->options.choices[CHOICE_CAPACITY_TYPE] &&
         !options_keep_cheaper(&pool->space, &claim->options, INFINITY)))
        return "no instance type has the required offering";
    footprint_add(&claim->requests, &pod->requests, 1);
    if (!pod->rules->has_other_resources &&
        pool_keep_holding(claim->pool, &claim->options, &claim->requests, spec->ports))
        return NULL;
    return spec->ports.count ? "no instance type has enough resources, or a DaemonSet has its host ports"
                             : "no instance type has enough resources";
}

static const char *check_min_values(const struct planned_claim *claim)
{
    return pool_unmet_min_values(claim->spec, &claim->options, claim->min_values) ? "minValues requirement is not met"
                                                                                  : NULL;
}

const char *claim_add_pod(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                          struct planned_claim *claim)
{
    const char *reason = narrow(plan, attempt, pod, claim);
    return reason ? reason : check_min_values(claim);
}

struct size claim_room(const struct planned_claim *claim)
{
    const struct type_table *table = claim->spec->space.table;
    struct size most = {0};
    FOR_EACH (overhead, claim->pool->overheads) {
        FOR_EACH_TYPE (i, table, claim->options.types) {
            const struct node_spec *type = table->types.items[i].node;
            if (bits_has(overhead->types, i))
                most = (struct size){
                    MAX(most.millicpu, node_spec_allocatable(type, RESOURCE_CPU) - overhead->requests.of[RESOURCE_CPU]),
                    MAX(most.bytes,
                        node_spec_allocatable(type, RESOURCE_MEMORY) - overhead->requests.of[RESOURCE_MEMORY])};
        }
    }
    return (struct size){most.millicpu - claim->requests.of[RESOURCE_CPU],
                         most.bytes - claim->requests.of[RESOURCE_MEMORY]};
}

struct footprint pool_room(const struct live_pool *pool)
{
    struct footprint room = pool->spec->limits;
    footprint_add(&room, &pool->usage, -1);
    return room;
}

static bool keep_within_limits(const struct node_pool *pool, const struct footprint *room, struct options *options)
{
    const struct type_table *table = pool->space.table;
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        if (room->of[i] < table->largest.of[i])
            FOR_EACH_TYPE (type, table, options->types)
                bits_assign(options->types, type, table->types.items[type].capacity.of[i] <= room->of[i]);
    return options_count_types(&pool->space, options);
}

const char *claim_open(const struct plan *plan, const struct attempt *attempt, const struct planned_pod *pod,
                       struct live_pool *pool, const struct footprint *room, struct planned_claim *claim)
{
    const struct node_pool *spec = pool->spec;
    *claim = (struct planned_claim){pool, spec, spec->options};
    if (pool->staying_nodes == spec->max_nodes)
        return "node limits have been exhausted for nodepool";
    if (!keep_within_limits(spec, room, &claim->options))
        return "all available instance types exceed limits for nodepool";
    const char *reason = narrow(plan, attempt, pod, claim);
    for (size_t i = 0; !reason && i < spec->min_values.count; i++)
        claim->min_values[i] = attempt->karpenter->settings->relaxes_min_values
                                   ? pool_count_values(spec, &claim->options, spec->min_values.items[i])
                                   : spec->min_values.items[i].count;
    return reason ? reason : check_min_values(claim);
}
