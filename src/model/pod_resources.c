/* Reads the resources of a pod's containers, and adds them up as podRequests and podLimits do in
 * plugin/pkg/admission/limitranger/admission.go. */
#include "model/pod_resources.h"

#include "model/pod.h"
#include "model/quantity.h"

static void read_sides(struct read_context *in, const struct doc *holder, amount_list *sides)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        VEC(struct amount) found = {0};
        DOC_EACH (entry, field_map(doc_at(holder, NAMES("resources.requests", "resources.limits")[side]), in->err)) {
            int resource = catalog_resource(in->catalog, entry->key, entry->where, in->err);
            if (resource != RESOURCE_UNTRACKED && entry->kind != DOC_NULL)
                vec_push(&found, (struct amount){resource, quantity_field(entry, resource, 0, in->err)});
        }
        arena_keep(&in->catalog->arena, &sides[side], &found);
    }
}

struct pod_resources pod_resources_read(struct read_context *in, const struct doc *body)
{
    VEC(struct container_resources) containers = {0};
    for (int is_init = 1; is_init >= 0; is_init--) {
        int index = 0;
        DOC_EACH (item, doc_get(body, is_init ? "initContainers" : "containers")) {
            enum container_role role = !is_init           ? CONTAINER_ORDINARY
                                       : is_sidecar(item) ? CONTAINER_SIDECAR
                                                          : CONTAINER_INIT;
            vec_push(&containers, (struct container_resources){read_symbol(in, doc_get(item, "name")), role, index++});
            read_sides(in, item, vec_last(&containers).sides);
        }
    }
    struct pod_resources resources;
    arena_keep(&in->catalog->arena, &resources.containers, &containers);
    read_sides(in, body, resources.pod_level);
    return resources;
}

/* Returns the part that `stated` has in the pod's present total. If the spec has no total to share out, the part that
 * `takes_all` gets the whole. */
static int64_t share_of(const struct pod *pod, int64_t stated, enum resource_side side, int resource, bool takes_all)
{
    struct request now = pod_request(pod, resource),
                   before = pod_request(&(struct pod){.spec = pod->spec, .requests = pod->spec->requests}, resource);
    if (memcmp(&now, &before, sizeof now) == 0)
        return stated;
    /* A GPU's limit is always its request. */
    bool is_request = side == SIDE_REQUESTS || resource == RESOURCE_GPU;
    int64_t total = is_request ? now.amount : now.limit, old_total = is_request ? before.amount : before.limit;
    if (!old_total)
        return takes_all && (total || is_request) ? total : stated;
    return stated == UNSTATED ? UNSTATED : (int64_t)((__int128_t)stated * total / old_total);
}

int64_t container_amount(const struct pod *pod, const struct container_resources *container, enum resource_side side,
                         int resource)
{
    int64_t amount = share_of(pod, amounts_get(container->sides[side], resource, UNSTATED), side, resource,
                              container->role == CONTAINER_ORDINARY && !container->index);
    if (side == SIDE_REQUESTS || amount == UNSTATED)
        return amount;
    /* As in request_override, a request that has been changed raises its limit. */
    int64_t stated = amounts_get(container->sides[SIDE_REQUESTS], resource, UNSTATED),
            request = share_of(pod, stated, SIDE_REQUESTS, resource, false);
    return request == stated ? amount : MAX(amount, request);
}

int64_t pod_amount(const struct pod *pod, enum resource_side side, int resource)
{
    int64_t pod_level = amounts_get(pod->spec->resources.pod_level[side], resource, UNSTATED);
    if (pod_level != UNSTATED)
        return share_of(pod, pod_level, side, resource, true);
    int64_t running = 0, peak = UNSTATED;
    FOR_EACH (container, pod->spec->resources.containers) {
        int64_t amount = container_amount(pod, container, side, resource);
        if (amount == UNSTATED)
            continue;
        peak = MAX(peak, saturating_add(running, amount));
        running = container->role == CONTAINER_INIT ? running : saturating_add(running, amount);
    }
    return peak;
}
