/* Infers a node's readiness from its taints, which is the reverse of doNoScheduleTaintingPass in
 * pkg/controller/nodelifecycle/node_lifecycle_controller.go, and notices when its size is missing. */
#include "readers/recordings/node_status.h"

#include "model/node_doc.h"
#include "model/pod.h"

/* Admission gives every new node the not-ready taint, which the request to create the node does not show. So for this
 * long, that taint in a patch is no sign that the node has failed. */
#define REGISTRATION_US MINUTE_US

enum readiness_taint readiness_taint_of(const struct doc *node)
{
    enum readiness_taint found = TAINTED_NEITHER;
    DOC_EACH (taint, doc_at(node, "spec.taints")) {
        if (doc_text_is(taint, "key", "node.kubernetes.io/unreachable"))
            return TAINTED_UNREACHABLE;
        if (doc_text_is(taint, "key", "node.kubernetes.io/not-ready"))
            found = TAINTED_NOT_READY;
    }
    return found;
}

bool node_status_follow_taints(struct arena *arena, struct doc *node, struct taint_patch patch)
{
    enum readiness_taint taint = readiness_taint_of(node);
    bool is_ready = g_strv_contains(NAMES("", "True"), doc_text_at(condition_of(node, "Ready"), "status")),
         recovers = !is_ready && !taint && (patch.before || !patch.has_status),
         fails = is_ready && taint && !patch.before && (taint == TAINTED_UNREACHABLE || patch.age_us > REGISTRATION_US);
    if (recovers || fails)
        node_doc_set_ready(arena, node, recovers ? "True" : "Unknown");
    return recovers || fails;
}

static bool ever_has(const struct recorded_node *node, int resource)
{
    FOR_EACH (state, node->states)
        if (state->spec && node_spec_allocatable(state->spec, resource))
            return true;
    return false;
}

/* Returns a resource that the pod asks for and its node never has, or -1. */
static int missing_resource(const struct catalog *catalog, const struct recorded_pod *recorded,
                            const struct recorded_node *node)
{
    struct pod pod = {recorded->spec, recorded->spec->requests};
    for (int resource = 0; resource < catalog->resource_count; resource++)
        if (pod_request(&pod, resource).amount && !ever_has(node, resource))
            return resource;
    return -1;
}

void node_status_check_resources(struct read_context *in, const struct objects *objects,
                                 const struct recording *recording)
{
    struct map nodes = {0};
    FOR_EACH (node, recording->nodes)
        map_put(&nodes, (uintptr_t)node->name, node);
    /* A dump shows all that its nodes have. */
    FOR_EACH (node, objects->nodes)
        map_remove(&nodes, (uintptr_t)(*node)->name);
    FOR_EACH (pod, recording->pods) {
        const struct recorded_node *node = pod->binding_is_seen ? map_get(&nodes, (uintptr_t)pod->node) : NULL;
        int resource = node ? missing_resource(in->catalog, pod, node) : -1;
        if (resource < 0)
            continue;
        const char *problem =
            FORMAT("the audit log lacks nodes/status, so it does not show the %s of the node %s, where "
                   "the pod %s got some",
                   in->catalog->resources[resource].name, node->name, pod->name);
        if (objects->admission.skips_unknown)
            warnings_add(in->warnings, "%s", problem);
        else
            error_at(in->err, pod->where,
                     "log nodes/* too, or add a dump of the nodes with --cluster; or --skip-unknown leaves such pods "
                     "waiting",
                     "%s", problem);
        break;
    }
    map_free(&nodes);
}
