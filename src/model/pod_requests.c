/* Works out a pod's effective requests and limits. Mirrors PodRequests and PodLimits in
 * k8s.io/component-helpers/resource/helpers.go. */
#include "model/pod_requests.h"

#include "base/bits.h"
#include "model/features.h"
#include "model/quantity.h"

/* The state for adding up one resource. `side` is "requests" or "limits". A container that does not name the
 * resource counts as `assumed_milli`, and `named` records whether anything did name it. */
struct sum {
    const struct doc *pod;
    const char *side, *resource;
    int64_t assumed_milli;
    bool named;
    struct error *err;
};

static void raise_to(struct sum *sum, const struct doc *list, int64_t *milli)
{
    const struct doc *value = doc_get(field_map(list, sum->err), sum->resource);
    const char *text = field_text(value, NULL, sum->err);
    if (text) {
        int64_t found = quantity_read_milli(text, sum->resource, value->where, sum->err);
        *milli = MAX(*milli, found);
        sum->named = true;
    }
}

static const struct doc *find_by(const struct doc *list, const char *key, const char *text)
{
    DOC_EACH (item, list)
        if (doc_text_is(item, key, text))
            return item;
    return NULL;
}

/* During an in-place resize, a running container holds the larger of what it has and what it asks for. */
static int64_t container_milli(struct sum *sum, const struct doc *container, const char *statuses)
{
    int64_t milli = -1;
    const struct doc *status = statuses && strcmp(sum->side, "requests") == 0
                                   ? find_by(doc_at(sum->pod, statuses), "name", doc_text_at(container, "name"))
                                   : NULL;
    bool resizing = doc_get(status, "resources");
    if (resizing) {
        raise_to(sum, doc_at(status, "resources.requests"), &milli);
        raise_to(sum, doc_get(status, "allocatedResources"), &milli);
    }
    if (!resizing || !doc_text_is(find_by(doc_at(sum->pod, "status.conditions"), "type", "PodResizePending"), "reason",
                                  "Infeasible"))
        raise_to(sum, doc_get(doc_get(container, "resources"), sum->side), &milli);
    return milli < 0 ? sum->assumed_milli : milli;
}

/* Init containers run one at a time, each beside the sidecars that started before it. The total is the larger of
 * that peak and the sum of the containers and the sidecars. */
static __int128_t containers_milli(struct sum *sum)
{
    __int128_t running = 0, peak = 0;
    DOC_EACH (container, doc_at(sum->pod, "spec.initContainers")) {
        bool sidecar = is_sidecar(container);
        __int128_t together =
            running + container_milli(sum, container, sidecar ? "status.initContainerStatuses" : NULL);
        peak = MAX(peak, together);
        running = sidecar ? together : running;
    }
    DOC_EACH (container, doc_at(sum->pod, "spec.containers"))
        running += container_milli(sum, container, "status.containerStatuses");
    return MAX(running, peak);
}

bool containers_total(const struct doc *pod, const char *side, const char *resource, __int128_t *milli,
                      struct error *err)
{
    struct sum sum = {pod, side, resource, .err = err};
    *milli = containers_milli(&sum);
    return sum.named;
}

static int64_t pod_total(struct sum *sum, int resource, bool with_pod_level)
{
    __int128_t total = containers_milli(sum);
    int64_t pod_level = -1, overhead = 0;
    if (with_pod_level && is_pod_level_resource(sum->resource))
        raise_to(sum, doc_get(doc_at(sum->pod, "spec.resources"), sum->side), &pod_level);
    total = pod_level < 0 ? total : pod_level;
    if (total || strcmp(sum->side, "requests") == 0)
        raise_to(sum, doc_at(sum->pod, "spec.overhead"), &overhead);
    return quantity_to_unit(total + overhead, resource, sum->pod->where, sum->err);
}

static bool has_sidecar(const struct doc *pod)
{
    DOC_EACH (container, doc_at(pod, "spec.initContainers"))
        if (is_sidecar(container))
            return true;
    return false;
}

/* What a placed pod counts for in NodeResourcesFit's score, in the versions that leave sidecars out of the sum. They
 * count only in the peak of the init containers, where the assumed value replaces a whole total that names nothing.
 * Mirrors calculateResource in pkg/scheduler/framework/types.go of Kubernetes 1.31. */
static int64_t total_without_sidecars(struct sum *sum, int resource)
{
    struct sum stated = {sum->pod, sum->side, sum->resource, .err = sum->err};
    __int128_t sidecars = 0, peak = 0, running = 0;
    bool sidecars_name_it = false;
    DOC_EACH (container, doc_at(sum->pod, "spec.initContainers")) {
        stated.named = sidecars_name_it;
        __int128_t together = sidecars + container_milli(&stated, container, NULL);
        peak = MAX(peak, stated.named ? together : sum->assumed_milli);
        if (is_sidecar(container)) {
            sidecars = together;
            sidecars_name_it = stated.named;
        }
    }
    DOC_EACH (container, doc_at(sum->pod, "spec.containers"))
        running += container_milli(sum, container, NULL);
    int64_t overhead = 0;
    raise_to(sum, doc_at(sum->pod, "spec.overhead"), &overhead);
    return quantity_to_unit(MAX(running, peak) + overhead, resource, sum->pod->where, sum->err);
}

static struct request read_request(struct read_context *in, const struct doc *pod, int resource, int64_t assumed_milli)
{
    const char *name = in->catalog->resources[resource].name;
    struct sum real = {pod, "requests", name, .err = in->err}, assumed = real,
               limits = {pod, "limits", name, .err = in->err};
    assumed.assumed_milli = assumed_milli;
    struct request request = {.amount = pod_total(&real, resource, true),
                              .scored = pod_total(&assumed, resource, false),
                              .limit = pod_total(&limits, resource, true)};
    request.placed = doc_first(doc_at(pod, "spec.resources.requests")) && real.named ? request.amount : request.scored;
    if (assumed_milli && has_sidecar(pod) && !read_has_feature(in, FEATURE_PLACED_SIDECARS_SCORED))
        request.placed = total_without_sidecars(&assumed, resource);
    return request;
}

int64_t pod_requests_pod_level_excess(struct read_context *in, const struct doc *pod, int resource)
{
    struct sum sum = {pod, "requests", in->catalog->resources[resource].name, .err = in->err};
    return doc_at(pod, "spec.resources") ? pod_total(&sum, resource, true) - pod_total(&sum, resource, false) : 0;
}

static void note_resources(struct read_context *in, const struct doc *list, uint64_t *seen)
{
    DOC_EACH (entry, field_map(list, in->err)) {
        int resource = catalog_resource(in->catalog, entry->key, entry->where, in->err);
        if (resource > RESOURCE_PODS)
            *seen |= bit((size_t)resource);
        else /* The API server refuses these too. */
            error_unknown(in->err, entry->where, "resource", entry->key,
                          NAMES("cpu", "memory", "ephemeral-storage", "hugepages-2Mi", "nvidia.com/gpu"));
    }
}

static uint64_t requested_resources(struct read_context *in, const struct doc *pod)
{
    uint64_t seen = 0;
    for (const char *const *path = NAMES("spec.containers", "spec.initContainers"); *path; path++) {
        DOC_EACH (container, field_list(doc_at(pod, *path), in->err)) {
            const struct doc *resources =
                field_strict_map(doc_get(container, "resources"), NAMES("requests", "limits", "claims"), in->err);
            note_resources(in, doc_get(resources, "requests"), &seen);
        }
    }
    note_resources(in, doc_at(pod, "spec.resources.requests"), &seen);
    note_resources(in, doc_at(pod, "spec.overhead"), &seen);
    return seen;
}

void pod_requests_read(struct read_context *in, const struct doc *pod, struct pod_requests *requests,
                       other_requests *others)
{
    uint64_t rest = requested_resources(in, pod) & ~(bit(RESOURCE_CPU) | bit(RESOURCE_MEMORY) | bit(RESOURCE_GPU));
    requests->cpu = read_request(in, pod, RESOURCE_CPU, ASSUMED_MILLICPU);
    requests->memory = read_request(in, pod, RESOURCE_MEMORY, (int64_t)ASSUMED_MEMORY_BYTES * MILLI);
    requests->gpu_milli = read_request(in, pod, RESOURCE_GPU, 0).amount;
    VEC(struct other_request) found = {0};
    FOR_EACH_BIT (resource, rest) {
        struct request request = read_request(in, pod, (int)resource, 0);
        if (request.amount || request.scored)
            vec_push(&found, (struct other_request){(int)resource, request.amount, request.scored});
    }
    arena_keep(&in->catalog->arena, others, &found);
}
