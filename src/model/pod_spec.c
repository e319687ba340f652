#include "model/pod_spec.h"

#include "base/clock.h"
#include "model/admission.h"
#include "model/objects.h"

static symbol_list read_images(struct reading *in, const struct doc *spec)
{
    VEC(symbol) names = {0};
    for (const char *const *key = NAMES("initContainers", "containers"); *key; key++) {
        DOC_EACH (container, doc_get(spec, *key)) {
            const char *image = doc_text_at(container, "image"), *last_slash = strrchr(image, '/');
            bool tagged = strchr(last_slash ? last_slash : image, ':');
            vec_push(&names, catalog_intern(in->catalog, tagged ? image : FORMAT("%s:latest", image)));
        }
    }
    symbol_list images;
    arena_keep(&in->catalog->arena, &images, &names);
    return images;
}

static void read_owner(struct reading *in, const struct doc *pod, struct pod_spec *spec)
{
    const struct doc *controller = NULL;
    DOC_EACH (reference, field_list(doc_at(pod, "metadata.ownerReferences"), in->err))
        if (field_bool(doc_get(reference, "controller"), false, in->err))
            controller = reference;
    spec->owner =
        (struct owner){read_symbol(in, doc_get(controller, "kind")), read_symbol(in, doc_get(controller, "name")),
                       read_symbol(in, doc_get(controller, "uid"))};
    spec->is_node_agent = g_strv_contains(NAMES("DaemonSet", "Node"), spec->owner.kind) ||
                          doc_get(doc_at(pod, "metadata.annotations"), "kubernetes.io/config.mirror");
    if (!spec->is_node_agent && controller)
        spec->workload =
            catalog_intern(in->catalog, FORMAT("%s/%s/%s", spec->namespace, spec->owner.kind, spec->owner.name));
    else if (!spec->is_node_agent && doc_get(pod, "template"))
        spec->workload = catalog_intern(in->catalog, FORMAT("%s/%s", spec->namespace, doc_text_at(pod, "template")));
}

static void read_spec(struct reading *in, const struct objects *objects, const struct doc *pod, struct pod_spec *spec)
{
    const struct doc *body = doc_get(pod, "spec");
    const struct doc *affinity =
        field_strict_map(doc_get(body, "affinity"), NAMES("nodeAffinity", "podAffinity", "podAntiAffinity"), in->err);
    spec->namespace = read_namespace(in, pod);
    spec->namespace_labels = objects_namespace_labels(in->catalog, objects, spec->namespace);
    spec->labels = labels_read(in, doc_at(pod, "metadata.labels"));
    spec->scheduler_name = *doc_text_at(body, "schedulerName") ? read_symbol(in, doc_get(body, "schedulerName"))
                                                               : in->catalog->known.default_scheduler;
    spec->node_name = read_symbol(in, doc_get(body, "nodeName"));
    spec->priority = (int32_t)field_integer(doc_get(body, "priority"), 0, INT32_MIN, INT32_MAX, in->err);
    spec->preempts =
        field_choice(doc_get(body, "preemptionPolicy"), 1, NAMES("Never", "PreemptLowerPriority"), in->err);
    spec->gated = doc_first(field_list(doc_get(body, "schedulingGates"), in->err));
    spec->grace_us =
        field_integer(doc_get(body, "terminationGracePeriodSeconds"), 30, 0, TIME_LIMIT_US / SECOND_US, in->err) *
        SECOND_US;
    demand_read(in, pod, &spec->demand, &spec->other_requests);
    spec->ports = host_ports_read(in, body);
    spec->volumes = pod_volumes_read(in, doc_get(body, "volumes"));
    FOR_EACH (volume, spec->volumes)
        spec->has_ephemeral_claims |= volume->claim_template != NULL;
    spec->tolerations = tolerations_read(in, doc_get(body, "tolerations"));
    spec->node_affinity = node_affinity_read(in, doc_get(body, "nodeSelector"), doc_get(affinity, "nodeAffinity"));
    spec->pod_affinity = pod_affinity_read(in, affinity, spec->namespace, spec->labels, doc_get(pod, "admitted"));
    spec->spread = spread_constraints_read(in, doc_get(body, "topologySpreadConstraints"), spec->labels);
    spec->images = read_images(in, body);
    read_owner(in, pod, spec);
    if (doc_first(doc_get(body, "resourceClaims")))
        notices_add_once(
            in->notices, "resource claims",
            "%s:%d: resource claims (dynamic resource allocation) are not modelled; pods are placed without them",
            pod->where.file, pod->where.line);
}

const struct pod_spec *pod_spec_intern(struct reading *in, const struct objects *objects, const struct doc *pod)
{
    struct catalog *catalog = in->catalog;
    uint64_t content = doc_hash((uintptr_t)objects, pod);
    struct pod_spec *spec = map_get(&catalog->specs_by_content, content);
    if (spec)
        return spec;
    struct arena scratch = {0};
    spec = arena_new(&catalog->arena, struct pod_spec, 1);
    if (!doc_get(pod, "admitted"))
        pod = admit_pod(&objects->admission, pod, &scratch, in->err);
    read_spec(in, objects, pod, spec);
    arena_free(&scratch);
    if (failed(in->err))
        return NULL;
    spec->index = (uint32_t)catalog->specs.count;
    vec_push(&catalog->specs, spec);
    map_put(&catalog->specs_by_content, content, spec);
    return spec;
}
