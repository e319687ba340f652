/* The descheduler's own test of whether a pod fits a node. Unlike the scheduler's, it ignores pod affinity, spread
 * constraints, host ports, volumes and the anti-affinity of other pods. Mirrors NodeFit in the descheduler's
 * pkg/descheduler/node/node.go, and PodRequestsAndLimits in pkg/utils/pod.go. */
#include "modules/descheduler/pass.h"

static int64_t largest_init_request(const struct pod_spec *spec, int resource)
{
    int64_t largest = 0;
    FOR_EACH (container, spec->resources.containers)
        if (container->role == CONTAINER_INIT)
            largest = MAX(largest, amounts_get(container->sides[SIDE_REQUESTS], resource, 0));
    return largest;
}

/* Returns how much of the spec's request for CPU or memory the descheduler overlooks. It takes a sidecar for an init
 * container that ends before the pod runs, and it does not read pod-level resources. */
static int64_t overlooked_request(const struct pod_spec *spec, int resource)
{
    bool is_cpu = resource == RESOURCE_CPU;
    int64_t ordinary = 0, sidecars = 0, largest_sidecar = 0;
    FOR_EACH (container, spec->containers) {
        int64_t amount = is_cpu ? container->millicpu : container->memory_bytes;
        *(container->is_sidecar ? &sidecars : &ordinary) += amount;
        largest_sidecar = MAX(largest_sidecar, container->is_sidecar ? amount : 0);
    }
    int64_t pod_level = is_cpu ? spec->pod_level_millicpu : spec->pod_level_bytes;
    if (!sidecars)
        return pod_level;
    /* A change of the requests lowers the peak, but leaves what the init containers state as it was. */
    int64_t peak = spec->init_peaks[!is_cpu], init = MIN(peak, largest_init_request(spec, resource));
    return pod_level + MAX(ordinary + sidecars, peak) - MAX(ordinary, MAX(largest_sidecar, init));
}

int64_t descheduler_request(const struct pod *pod, int resource)
{
    if (resource == RESOURCE_PODS)
        return 1;
    int64_t amount = pod_request(pod, resource).amount;
    if (resource != RESOURCE_CPU && resource != RESOURCE_MEMORY)
        return amount;
    int64_t stated = resource == RESOURCE_CPU ? pod->spec->requests.cpu.amount : pod->spec->requests.memory.amount,
            overlooked = MIN(overlooked_request(pod->spec, resource), stated);
    /* If a trace's row overrides the request, the containers share the change in proportion. */
    return overlooked > 0 ? amount - (int64_t)((__int128_t)amount * overlooked / stated) : amount;
}

const int64_t *pass_requested(struct pass *pass, const struct node *node)
{
    struct seen_node *seen = &pass->seen[node->id];
    if (seen->requested)
        return seen->requested;
    seen->requested = arena_new(&pass->arena, int64_t, (size_t)world_scenario(pass->world)->catalog->resource_count);
    FOR_EACH (placed, node->pods) {
        /* The scheduler has reserved room for this pod, but has not bound it yet. */
        if (!instance_of(placed->pod)->node)
            continue;
        FOR_EACH_BIT (resource, bit(RESOURCE_CPU) | bit(RESOURCE_MEMORY) | bit(RESOURCE_GPU) | bit(RESOURCE_PODS))
            seen->requested[resource] += descheduler_request(placed->pod, (int)resource);
        FOR_EACH (other, placed->spec->other_requests)
            seen->requested[other->resource] += other->amount;
    }
    return seen->requested;
}

static bool has_room(struct pass *pass, const struct pod *pod, const struct node *node)
{
    const int64_t *requested = pass_requested(pass, node);
    uint64_t resources = bit(RESOURCE_CPU) | bit(RESOURCE_MEMORY) | bit(RESOURCE_GPU) | bit(RESOURCE_PODS);
    FOR_EACH (other, pod->spec->other_requests)
        resources |= bit((size_t)other->resource);
    FOR_EACH_BIT (resource, resources) {
        int64_t amount = descheduler_request(pod, (int)resource);
        if (amount && amount > node->allocatable[resource] - requested[resource])
            return false;
    }
    return true;
}

bool anti_affinity_matches(const struct pod_term *term, const struct pod *pod, const struct pod *other)
{
    symbol namespace = other->spec->namespace;
    return (term->namespaces.count ? symbols_contain(term->namespaces, namespace)
                                   : namespace == pod->spec->namespace) &&
           selector_matches(&term->selector, other->spec->labels) && strcmp(pod->name, other->name) != 0;
}

/* Only the pods on this very node count, whatever the term's topology key is. */
static bool holds_a_pod_to_avoid(const struct node *node, const struct pod *pod)
{
    FOR_EACH (term, pod->spec->pod_affinity.forbidden) {
        if (!labels_get(node->spec->labels, term->topology_key))
            continue;
        FOR_EACH (other, node->pods)
            if (instance_of(other->pod)->node && anti_affinity_matches(term, pod, other->pod))
                return true;
    }
    return false;
}

bool pass_fits(struct pass *pass, const struct pod_instance *instance, const struct node *node)
{
    const struct pod *pod = instance_pod(instance);
    /* A DaemonSet's pod has a node affinity for its own node. */
    if (node != instance->node && (pod->spec->owner.type == OWNER_DAEMON_SET || !has_room(pass, pod, node)))
        return false;
    return !node->cordoned && node_affinity_allows(&pod->spec->node_affinity, node->spec) &&
           !taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, pod->spec->tolerations) &&
           !holds_a_pod_to_avoid(node, pod);
}

bool pass_fits_elsewhere(struct pass *pass, const struct pod_instance *instance, const node_array *nodes)
{
    FOR_EACH (node, *nodes)
        if (*node != instance->node && pass_fits(pass, instance, *node))
            return true;
    return false;
}
