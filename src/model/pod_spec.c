/* Reads a reduced pod document into a pod_spec, which equal pods share. */
#include "model/pod_spec.h"

#include "base/clock.h"
#include "model/admission.h"
#include "model/objects.h"
#include "model/pod_doc.h"
#include "model/pod_features.h"
#include "model/quantity.h"

/* An image without a tag has the tag `latest`. */
static symbol intern_image(struct catalog *catalog, const char *image)
{
    const char *last_slash = strrchr(image, '/');
    bool tagged = strchr(last_slash ? last_slash : image, ':');
    return catalog_intern(catalog, tagged ? image : FORMAT("%s:latest", image));
}

static symbol_list read_volume_images(struct read_context *in, const struct doc *spec)
{
    VEC(symbol) names = {0};
    DOC_EACH (volume, doc_get(spec, "volumes"))
        if (doc_get(volume, "image"))
            vec_push(&names, intern_image(in->catalog, doc_text_at(volume, "image.reference")));
    symbol_list images;
    arena_keep(&in->catalog->arena, &images, &names);
    return images;
}

static symbol_list read_images(struct read_context *in, const struct doc *spec)
{
    VEC(symbol) names = {0};
    for (const char *const *key = NAMES("initContainers", "containers"); *key; key++)
        DOC_EACH (container, doc_get(spec, *key))
            vec_push(&names, intern_image(in->catalog, doc_text_at(container, "image")));
    symbol_list images;
    arena_keep(&in->catalog->arena, &images, &names);
    return images;
}

symbol deployment_of_replica_set(struct catalog *catalog, const char *replica_set, const char *hash)
{
    if (!hash || !g_str_has_suffix(replica_set, FORMAT("-%s", hash)))
        return NULL;
    return catalog_intern(catalog, FORMAT("%.*s", (int)(strlen(replica_set) - strlen(hash) - 1), replica_set));
}

static enum owner_type type_of(const char *kind)
{
    static const char *const kinds[] = {"", "ReplicaSet", "StatefulSet", "Job", "DaemonSet", "Node"};
    enum owner_type type = OWNER_NONE;
    while (type < OWNER_OTHER && strcmp(kinds[type], kind) != 0)
        type++;
    return strcmp(kind, "ReplicationController") == 0 ? OWNER_REPLICA_SET : type;
}

static void read_owner(struct read_context *in, const struct doc *pod, struct pod_spec *spec)
{
    const struct doc *controller = controller_of(in, pod);
    struct owner *owner = &spec->owner;
    *owner = (struct owner){type_of(doc_text_at(controller, "kind")), doc_get(pod, "ownerExists"),
                            read_symbol(in, doc_get(controller, "kind")), read_symbol(in, doc_get(controller, "name")),
                            read_symbol(in, doc_get(controller, "uid"))};
    if (annotation_of(pod, ANNOTATION_MIRROR))
        owner->type = OWNER_NODE;
    spec->is_node_agent = owner->type == OWNER_DAEMON_SET || owner->type == OWNER_NODE;
    symbol deployment = deployment_of_replica_set(
        in->catalog, owner->name, labels_get(spec->labels, catalog_find(in->catalog, LABEL_TEMPLATE_HASH)));
    if (!spec->is_node_agent && controller)
        spec->workload = workload_symbol(in->catalog, spec->namespace, deployment ? "Deployment" : owner->kind,
                                         deployment ? deployment : owner->name);
    else if (!spec->is_node_agent && *doc_text_at(pod, "template"))
        spec->workload = catalog_intern(in->catalog, FORMAT("%s/%s", spec->namespace, doc_text_at(pod, "template")));
}

static void read_containers(struct read_context *in, const struct doc *body, struct pod_spec *spec)
{
    VEC(struct container) containers = {0};
    for (const char *const *key = NAMES("containers", "initContainers"); *key; key++)
        DOC_EACH (item, doc_get(body, *key))
            if (**key == 'c' || is_sidecar(item))
                vec_push(&containers,
                         (struct container){
                             read_symbol(in, doc_get(item, "name")),
                             quantity_field(doc_at(item, "resources.requests.cpu"), RESOURCE_CPU, 0, in->err),
                             quantity_field(doc_at(item, "resources.requests.memory"), RESOURCE_MEMORY, 0, in->err),
                             quantity_field(doc_at(item, "resources.limits.cpu"), RESOURCE_CPU, 0, in->err),
                             quantity_field(doc_at(item, "resources.limits.memory"), RESOURCE_MEMORY, 0, in->err),
                             **key != 'c'});
    arena_keep(&in->catalog->arena, &spec->containers, &containers);
}

static int64_t read_init_peak(struct read_context *in, const struct doc *body, int resource)
{
    int64_t sidecars = 0, peak = 0;
    DOC_EACH (item, doc_get(body, "initContainers")) {
        const struct doc *requests = doc_at(item, "resources.requests");
        int64_t own = quantity_field(doc_get(requests, in->catalog->resources[resource].name), resource, 0, in->err);
        if (is_sidecar(item))
            sidecars += own;
        else
            peak = MAX(peak, sidecars + own);
    }
    return peak;
}

int64_t pod_spec_running_request(const struct pod_spec *spec, symbol container, int resource)
{
    bool is_cpu = resource == RESOURCE_CPU, is_complete = true;
    int64_t sum = 0, excess = *container ? 0 : is_cpu ? spec->pod_level_millicpu : spec->pod_level_bytes;
    FOR_EACH (own, spec->containers) {
        if (*container && own->name != container)
            continue;
        sum += is_cpu ? own->millicpu : own->memory_bytes;
        is_complete &= (is_cpu ? own->millicpu : own->memory_bytes) > 0;
    }
    return is_complete || excess ? sum + excess : 0;
}

/* Karpenter ignores any value but `true` and a duration as Go spells it. */
static int64_t read_do_not_disrupt_us(const struct doc *value)
{
    const char *text = value && value->text ? value->text : "";
    if (strcmp(text, "true") == 0)
        return TIME_NEVER;
    return *text && strchr("hms", text[strlen(text) - 1]) ? field_duration_us(value, 0, &(struct error){0}) : 0;
}

static void read_evictability(const struct doc *pod, struct pod_spec *spec)
{
    const struct doc *stated = annotation_of(pod, ANNOTATION_SAFE_TO_EVICT);
    const char *text = stated ? stated->text : NULL;
    spec->evictability = g_strcmp0(text, "true") == 0    ? EVICTABLE_ALWAYS
                         : g_strcmp0(text, "false") == 0 ? EVICTABLE_NEVER
                                                         : EVICTABLE_BY_RULES;
    spec->has_evict_annotation = annotation_of(pod, ANNOTATION_DESCHEDULE);
    spec->prefers_no_eviction = annotation_of(pod, ANNOTATION_PREFER_NO_EVICTION);
    DOC_EACH (volume, doc_at(pod, "spec.volumes")) {
        bool is_local = doc_get(volume, "emptyDir") || doc_get(volume, "hostPath");
        spec->has_local_volume |= is_local;
        spec->has_local_disk |= is_local && !doc_text_is(volume, "emptyDir.medium", "Memory");
    }
}

/* The cluster autoscaler ignores a delay that it cannot parse, such as one without a unit. */
static void read_autoscaler_annotations(const struct doc *pod, struct pod_spec *spec)
{
    spec->has_daemon_set_annotation = doc_text_is(annotation_of(pod, ANNOTATION_DAEMON_SET_POD), "", "true");
    const char *delay = doc_text_at(annotation_of(pod, ANNOTATION_SCALE_UP_DELAY), "");
    if (*delay && strchr("smh", delay[strlen(delay) - 1]))
        spec->scale_up_delay_us =
            field_duration_us(annotation_of(pod, ANNOTATION_SCALE_UP_DELAY), 0, &(struct error){0});
}

static bool has_cross_namespace_affinity(const struct doc *affinity)
{
    for (const char *const *key = NAMES("podAffinity", "podAntiAffinity"); *key; key++) {
        DOC_EACH (terms, doc_get(affinity, *key)) {
            DOC_EACH (item, terms) {
                const struct doc *term = doc_get(item, "podAffinityTerm") ? doc_get(item, "podAffinityTerm") : item;
                if (doc_first(doc_get(term, "namespaces")) || doc_get(term, "namespaceSelector"))
                    return true;
            }
        }
    }
    return false;
}

static void read_spec(struct read_context *in, const struct objects *objects, const struct doc *pod,
                      struct pod_spec *spec)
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
    spec->group = gang_named_by(in, pod);
    spec->queue = annotation_of(pod, ANNOTATION_QUEUE) ? read_symbol(in, annotation_of(pod, ANNOTATION_QUEUE)) : NULL;
    spec->priority_class = read_symbol(in, doc_get(body, "priorityClassName"));
    spec->priority = (int32_t)field_integer(doc_get(body, "priority"), 0, INT32_MIN, INT32_MAX, in->err);
    spec->preempts =
        field_choice(doc_get(body, "preemptionPolicy"), 1, NAMES("Never", "PreemptLowerPriority"), in->err);
    spec->gated = doc_first(field_list(doc_get(body, "schedulingGates"), in->err));
    spec->grace_us =
        field_integer(doc_get(body, "terminationGracePeriodSeconds"), 30, 0, TIME_LIMIT_US / SECOND_US, in->err) *
        SECOND_US;
    spec->deadline_us = field_integer(doc_get(body, "activeDeadlineSeconds"), 0, 1, INT32_MAX, in->err) * SECOND_US;
    pod_requests_read(in, pod, &spec->requests, &spec->other_requests);
    spec->pod_level_millicpu = pod_requests_pod_level_excess(in, pod, RESOURCE_CPU);
    spec->pod_level_bytes = pod_requests_pod_level_excess(in, pod, RESOURCE_MEMORY);
    spec->overhead_millicpu = quantity_field(doc_at(body, "overhead.cpu"), RESOURCE_CPU, 0, in->err);
    spec->ports = host_ports_read(in, body);
    spec->volumes = pod_volumes_read(in, doc_get(body, "volumes"));
    FOR_EACH (volume, spec->volumes)
        spec->has_own_claims |= volume->claim_template != NULL;
    spec->tolerations = tolerations_read(in, doc_get(body, "tolerations"));
    spec->node_affinity = node_affinity_read(in, doc_get(body, "nodeSelector"), doc_get(affinity, "nodeAffinity"));
    spec->pod_affinity = pod_affinity_read(in, affinity, spec->namespace, spec->labels, doc_get(pod, "admitted"));
    spec->spread = spread_constraints_read(in, doc_get(body, "topologySpreadConstraints"), spec->labels);
    spec->images = read_images(in, body);
    spec->volume_images = read_volume_images(in, body);
    read_owner(in, pod, spec);
    read_containers(in, body, spec);
    spec->init_peaks[0] = read_init_peak(in, body, RESOURCE_CPU);
    spec->init_peaks[1] = read_init_peak(in, body, RESOURCE_MEMORY);
    spec->resources = pod_resources_read(in, body);
    spec->has_cross_namespace_affinity = has_cross_namespace_affinity(affinity);
    read_evictability(pod, spec);
    spec->do_not_disrupt_us = read_do_not_disrupt_us(annotation_of(pod, ANNOTATION_DO_NOT_DISRUPT));
    read_autoscaler_annotations(pod, spec);
    spec->deletion_cost =
        (int32_t)field_integer(annotation_of(pod, ANNOTATION_DELETION_COST), 0, INT32_MIN, INT32_MAX, in->err);
    spec->has_resource_claims = doc_first(doc_get(body, "resourceClaims"));
    spec->claims = pod_claims_read(in, pod);
    if (!objects->devices.is_being_read)
        pod_claims_link(in, objects, spec);
}

const struct pod_spec *pod_spec_intern(struct read_context *in, const struct objects *objects, const struct doc *pod)
{
    struct catalog *catalog = in->catalog;
    uint64_t content = doc_hash(hash_address(objects->version, objects), pod);
    struct pod_spec *spec = map_get(&catalog->specs_by_content, content);
    while (spec && !catalog_reads_alike(catalog, spec->features))
        spec = map_get(&catalog->specs_by_content, content = hash_mix(content, spec->features));
    if (spec)
        return spec;
    struct arena scratch = {0};
    struct pod_spec read = {.features = catalog->kubernetes.features};
    if (!doc_get(pod, "admitted"))
        read.refusal = admission_absent_class(catalog, &objects->admission, pod);
    if (!doc_get(pod, "admitted") && !doc_get(pod, "defaulted")) {
        admission_require_classes(in, &objects->admission, pod);
        pod = admit_pod(&objects->admission, pod, &scratch, in->err);
    }
    read_spec(in, objects, pod_without_ignored_fields(in, &scratch, pod), &read);
    if (catalog->keeps_documents || catalog->keeps_pod_documents || !doc_get(pod, "admitted"))
        read.doc = doc_copy(&catalog->arena, pod);
    arena_free(&scratch);
    if (failed(in->err))
        return NULL;
    map_put(&catalog->specs_by_content, content, spec = pod_spec_add(catalog, &read));
    return spec;
}

struct pod_spec *pod_spec_add(struct catalog *catalog, const struct pod_spec *like)
{
    struct pod_spec *spec = arena_copy(&catalog->arena, like, sizeof *like);
    spec->index = (uint32_t)catalog->specs.count;
    vec_push(&catalog->specs, spec);
    return spec;
}

struct selector pod_spec_owner_selector(struct arena *arena, const struct pod_spec *spec)
{
    VEC(struct requirement) shared = {0};
    FOR_EACH (label, spec->labels)
        if (!label_names_one_pod(label->key) && strcmp(label->key, LABEL_REVISION_HASH) != 0)
            vec_push(&shared, (struct requirement){label->key, MATCH_IN, {&label->value, 1}});
    struct selector selector = {true};
    arena_keep(arena, &selector.requirements, &shared);
    return selector;
}
