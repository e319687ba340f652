/* Reads each Kubernetes object of a file, and hands it to the reader for its kind. */
#include "readers/dumps/manifests.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/alibaba_gpus.h"
#include "model/pod_doc.h"
#include "readers/dumps/copied_claims.h"
#include "readers/dumps/custom/expression.h"
#include "readers/dumps/custom/queued_workloads.h"
#include "readers/dumps/custom/scale_targets.h"
#include "readers/dumps/device_links.h"
#include "readers/dumps/kinds.h"
#include "readers/dumps/missing_classes.h"
#include "readers/dumps/missing_volumes.h"
#include "readers/dumps/owners.h"
#include "readers/dumps/reduced_object.h"
#include "readers/dumps/unready_pods.h"
#include "text/doc_reader.h"
#include "text/field.h"
#include "text/foreign_file.h"

struct manifests manifests_begin(struct read_context *in, struct objects *objects, bool for_judging)
{
    objects->devices.is_being_read = true;
    return (struct manifests){in, objects, pod_reader_begin(in, objects, for_judging)};
}

static void read_pod(struct manifests *manifests, const struct doc *object)
{
    struct read_context *in = manifests->in;
    if (!manifests->pod_reader.keeps_nodes &&
        g_strv_contains(NAMES("Succeeded", "Failed"), doc_text_at(object, "status.phase"))) {
        manifests->objects->finished_pods++;
        tenancy_count_dumped(&manifests->objects->tenancy, read_namespace(in, object), "Pod");
        if (found_workloads_note_finished(in, &manifests->workloads, object) && in->catalog->keeps_documents)
            vec_push(&manifests->objects->documents, finished_pod_reduce(&in->catalog->arena, object));
        return;
    }
    const char *name = doc_text_at(object, "metadata.name"), *prefix = doc_text_at(object, "metadata.generateName");
    struct listed_pod pod = pod_reader_read(&manifests->pod_reader, object, false);
    pod.name = *name ? arena_text(&in->catalog->arena, name, strlen(name))
                     : arena_format(&in->catalog->arena, "%s%zu", *prefix ? prefix : "pod-",
                                    manifests->objects->pods.count + 1);
    unready_pods_read(&pod, object);
    vec_push(&manifests->objects->pods, pod);
}

static symbol name_of(struct manifests *manifests, const struct doc *object)
{
    return read_symbol(manifests->in, field_required(object, "metadata.name", manifests->in->err));
}

static void add_template(struct manifests *manifests, const struct doc *object, symbol kind, const struct doc *reduced)
{
    if (reduced)
        vec_push(&manifests->objects->templates, (struct pod_template){kind, read_namespace(manifests->in, object),
                                                                       name_of(manifests, object), reduced});
}

/* Keeps the selector of a Service or a controller, from which the default spreading finds a pod's peers. */
static void add_group(struct manifests *manifests, const struct doc *object, symbol kind, struct selector selector)
{
    if (selector.present)
        vec_push(&manifests->objects->groups, (struct owner_selector){kind, read_namespace(manifests->in, object),
                                                                      name_of(manifests, object), selector});
}

static void read_workload(struct manifests *manifests, const struct doc *object, symbol kind, struct doc *kept)
{
    struct read_context *in = manifests->in;
    const struct found_workload *workload =
        found_workloads_add(in, &manifests->workloads, object, kind, field_map(template_of(object, kind), in->err));
    add_template(manifests, object, kind, workload->template);
    if (workload->spec.is_dumped)
        tenancy_count_dumped(&manifests->objects->tenancy, workload->spec.namespace, kind);
    if (g_strv_contains(NAMES("ReplicaSet", "StatefulSet", "ReplicationController"), kind))
        add_group(manifests, object, kind, workload->selector);
    if (kept && workload->stated_duration_us != TIME_NEVER)
        pod_doc_annotate(&in->catalog->arena, kept, ANNOTATION_DURATION,
                         FORMAT("%.6f", to_seconds(workload->stated_duration_us)));
}

static void read_of_kind(struct manifests *manifests, const struct doc *object, symbol kind)
{
    struct read_context *in = manifests->in;
    struct objects *objects = manifests->objects;
    struct arena *arena = &in->catalog->arena;
    struct doc *kept = in->catalog->keeps_documents && !g_strv_contains(NAMES("Node", "Pod"), kind)
                           ? object_keep(in, arena, object, kind)
                           : NULL;
    if (kept)
        vec_push(&objects->documents, kept);
    const struct object_kind *module_kind = module_kind_of(in->catalog, object, kind);
    if (module_kind && module_kind->read) {
        module_kind->read(in, objects, object);
    } else if (module_kind) {
        vec_push(&objects->module_documents, doc_copy(arena, object));
    } else if (g_strv_contains(workload_kinds, kind)) {
        read_workload(manifests, object, kind, kept);
    } else if (strcmp(kind, "PodTemplate") == 0) {
        const struct doc *template = field_map(template_of(object, kind), in->err);
        if (template)
            add_template(manifests, object, kind,
                         pod_doc_keep_annotations(in, arena, pod_doc_reduce(arena, template, true, in->err), template));
    } else if (strcmp(kind, "Service") == 0) {
        add_group(manifests, object, kind, selector_read_map(in, doc_at(object, "spec.selector")));
    } else if (strcmp(kind, "Node") == 0) {
        vec_push(&objects->nodes, node_spec_read(in, object));
        int64_t heartbeat_us = read_timestamp_us(in, doc_get(condition_of(object, "Ready"), "lastHeartbeatTime"));
        manifests->heartbeat_s = MAX(manifests->heartbeat_s, heartbeat_us / SECOND_US);
    } else if (strcmp(kind, "Pod") == 0) {
        read_pod(manifests, object);
    } else if (strcmp(kind, "Namespace") == 0) {
        label_set labels = labels_read(in, doc_at(object, "metadata.labels"));
        map_put(&objects->namespace_labels, (uintptr_t)name_of(manifests, object),
                arena_copy(arena, &labels, sizeof labels));
    } else if (strcmp(kind, "PriorityClass") == 0) {
        vec_push(&objects->admission.priority_classes, object_reduce(arena, object, kind, in->err));
    } else if (strcmp(kind, "RuntimeClass") == 0) {
        vec_push(&objects->admission.runtime_classes, object_reduce(arena, object, kind, in->err));
    } else if (strcmp(kind, "LimitRange") == 0) {
        vec_push(&objects->admission.limit_ranges, object_reduce(arena, object, kind, in->err));
        limit_range_read(in, object, &objects->tenancy.limit_bounds);
    } else if (strcmp(kind, "PodGroup") == 0) {
        const struct gang_spec *gang = gang_spec_read(in, object);
        map_put(&objects->gangs, gang_identity(gang->namespace, gang->name), gang);
    } else if (!device_objects_read(in, &objects->devices, kind, object) &&
               !tenancy_read_object(in, &objects->tenancy, kind, object)) {
        storage_read_object(in, &objects->storage, kind, object);
    }
}

static uint64_t identity_of(struct manifests *manifests, const struct doc *object, const char *kind)
{
    return hash_text(hash_text((uintptr_t)read_namespace(manifests->in, object), kind),
                     doc_text_at(object, "metadata.name"));
}

/* Whether the object has been read before, as happens when dumps overlap. Two different objects of the same kind and
 * name are an error. */
static bool is_repeat(struct manifests *manifests, const struct doc *object, const char *kind)
{
    const char *name = doc_text_at(object, "metadata.name"), *uid = doc_text_at(object, "metadata.uid");
    if (!*name || manifests->pod_reader.keeps_nodes)
        return false;
    uint64_t key = identity_of(manifests, object, kind), content = (*uid ? hash_text(0, uid) : doc_hash(0, object)) | 1;
    uint64_t earlier = GPOINTER_TO_SIZE(map_get(&manifests->objects->seen, key));
    if (earlier && earlier != content)
        error_at(manifests->in->err, object->where,
                 "remove or rename one of them; to replace the other, give this file with --apply",
                 "there is already another %s called %s", kind, name);
    map_put(&manifests->objects->seen, key, GSIZE_TO_POINTER(content));
    return earlier;
}

/* Returns the object's API group, if that is why podsim ignores it. */
static symbol other_group_of(struct manifests *manifests, const struct doc *object, const char *kind)
{
    const char *version = doc_text_at(object, "apiVersion");
    const kind_descriptions *descriptions = &manifests->custom.descriptions;
    if (kind_descriptions_find(descriptions, object) ||
        !(kind_name_is_known(manifests->in->catalog, kind) || kind_descriptions_name(descriptions, kind)))
        return NULL;
    return catalog_intern(manifests->in->catalog, FORMAT("%.*s", (int)strcspn(version, "/"), version));
}

static void count_kind(struct manifests *manifests, const struct doc *object, const char *kind, bool is_used)
{
    symbol group = is_used ? NULL : other_group_of(manifests, object, kind);
    FOR_EACH (known, manifests->objects->kinds) {
        if (known->is_used == is_used && known->other_group == group && strcmp(known->kind, kind) == 0) {
            known->count++;
            return;
        }
    }
    vec_push(&manifests->objects->kinds,
             (struct kind_count){catalog_intern(manifests->in->catalog, kind), 1, is_used, group});
}

/* The API server names an object that has only a generateName by adding five random letters. Here the letters depend
 * on how many such objects came before, so that the names are the same in every run. */
static const struct doc *with_generated_name(struct manifests *manifests, struct arena *arena, const struct doc *object,
                                             const char *kind)
{
    const char *prefix = doc_text_at(object, "metadata.generateName");
    if (*doc_text_at(object, "metadata.name") || !*prefix)
        return object;
    uint64_t family = hash_text(hash_text(hash_text(0, read_namespace(manifests->in, object)), kind), prefix);
    size_t tries = GPOINTER_TO_SIZE(map_get(&manifests->generated_names, family));
    struct doc *named = doc_copy(arena, object);
    do
        pod_doc_set(arena, named, "metadata", "name",
                    FORMAT("%s%s", prefix, name_suffix_of(hash_mix(family, ++tries), 5).text));
    while (map_get(&manifests->objects->seen, identity_of(manifests, named, kind)));
    map_put(&manifests->generated_names, family, GSIZE_TO_POINTER(tries));
    return named;
}

static void note_name(struct manifests *manifests, const struct doc *object, const char *kind)
{
    struct object_name name = object_name_read(manifests->in, object, kind);
    if (manifests->before_reading)
        manifests->before_reading(manifests->context, name);
    vec_push(&manifests->objects->names, name);
}

static void read_used_object(struct manifests *manifests, const struct doc *object, const char *kind)
{
    struct arena scratch = {0};
    /* read_pod numbers the pods that have no name. */
    if (strcmp(kind, "Pod") != 0)
        object = with_generated_name(manifests, &scratch, object, kind);
    if (template_of(object, kind) && alibaba_gpus_are_annotated(object)) {
        object = doc_copy(&scratch, object);
        alibaba_gpus_copy_to_template(&scratch, object, (struct doc *)template_of(object, kind));
    }
    if (!is_repeat(manifests, object, kind)) {
        count_kind(manifests, object, kind, true);
        if (strcmp(kind, "Pod") != 0)
            note_name(manifests, object, kind);
        read_of_kind(manifests, object, catalog_intern(manifests->in->catalog, kind));
    }
    arena_free(&scratch);
}

/* Keeps a custom resource for manifests_expand, because its description or its pods may be in a later file. */
static void hold_custom_object(struct manifests *manifests, const struct doc *object, const char *kind)
{
    struct arena scratch = {0};
    custom_objects_hold(&manifests->custom, with_generated_name(manifests, &scratch, object, kind));
    arena_free(&scratch);
}

/* Adds the objects that modules derive from this one. They are numbered, because they only need distinct names. */
static void derive_objects(struct manifests *manifests, const struct doc *object, const char *kind)
{
    struct catalog *catalog = manifests->in->catalog;
    FOR_EACH (own, catalog->module_kinds) {
        struct doc *derived = (*own)->derive ? (*own)->derive(&catalog->arena, object, kind) : NULL;
        if (!derived)
            continue;
        doc_put(derived, "apiVersion", doc_new_string(&catalog->arena, FORMAT("%s/v1", (*own)->group), object->where));
        doc_put(derived, "kind", doc_new_string(&catalog->arena, (*own)->name, object->where));
        pod_doc_set(&catalog->arena, derived, "metadata", "name",
                    FORMAT("derived-%zu", manifests->objects->module_documents.count));
        vec_push(&manifests->objects->module_documents, derived);
        if (catalog->keeps_documents)
            vec_push(&manifests->objects->documents, derived);
    }
}

static void read_object(void *context, const struct doc *object, struct error *err)
{
    struct manifests *manifests = context;
    const char *kind = kind_of(object);
    manifests->documents++;
    if (!*kind && foreign_file_refuse_log_entry(object, err))
        return;
    derive_objects(manifests, object, kind);
    if (object->kind != DOC_MAP) {
        error_at(err, object->where, "give JSON or YAML as kubectl writes it; a trace goes with --trace",
                 "this is not a Kubernetes object");
    } else if ((doc_get(object, "type") && (doc_get(object, "object") || doc_get(object, "time")) &&
                !doc_get(object, "metadata")) ||
               doc_get(object, "auditID") || doc_at(object, "data.resultType")) {
        error_at(err, object->where, "give it with --trace", "this is a recording, not a dump");
    } else if (!*kind && (doc_get(object, "metadata") || doc_get(object, "spec"))) {
        warnings_add_once(manifests->in->warnings, "no kind",
                          "%s: objects without a kind are left out, unless their fields show what they are",
                          PLACE(object->where));
    } else if (!*kind) {
        error_at(err, object->where,
                 "objects have a kind and metadata; a scenario file goes without a flag, and a Helm chart must be "
                 "rendered with helm template",
                 "this is not a Kubernetes object");
    } else if (is_kind_description(object)) {
        kind_descriptions_add(&manifests->custom.descriptions, &manifests->custom.arena, object, err);
        vec_push(&manifests->objects->kind_descriptions, doc_copy(&manifests->in->catalog->arena, object));
    } else if (manifests->conversions && doc_text_is(object, "apiVersion", "podsim/v1")) {
        doc_append(manifests->conversions, NULL, doc_copy(&manifests->in->catalog->arena, object));
        DOC_EACH (name, doc_at(object, "spec.resources")) /* Shortages are reported in this order. */
            catalog_resource(manifests->in->catalog, field_text(name, "", err), name->where, err);
    } else if (!kind_is_used(manifests->in->catalog, object, kind, err)) {
        if (custom_objects_may_hold(object))
            hold_custom_object(manifests, object, kind);
        else if (!g_str_has_suffix(kind, "List"))
            count_kind(manifests, object, kind, false);
    } else {
        if (g_strv_contains(workload_kinds, kind) || g_strv_contains(NAMES("Pod", "HorizontalPodAutoscaler"), kind))
            custom_objects_note_owners(manifests->in, &manifests->custom, object);
        read_used_object(manifests, object, kind);
    }
}

void manifests_add(struct manifests *manifests, const struct doc *object)
{
    read_object(manifests, object, manifests->in->err);
}

void manifests_add_if_new(struct manifests *manifests, const struct doc *object)
{
    if (!map_get(&manifests->objects->seen, identity_of(manifests, object, kind_of(object))))
        read_object(manifests, object, manifests->in->err);
}

void manifests_read(struct manifests *manifests, struct source *source)
{
    doc_read_each(source, read_object, manifests, manifests->in->err);
    if (!manifests->documents)
        manifests->empty_file = source_where(source).file;
}

/* Reads the objects that stand for a custom resource. One whose name is taken gets the resource's kind as a suffix. */
static void read_made_objects(void *context, const struct doc *object, struct doc *all)
{
    struct manifests *manifests = context;
    const char *kind = kind_of(object);
    if (all && is_repeat(manifests, object, FORMAT("%s of %s", kind, doc_text_at(object, "apiVersion"))))
        return;
    count_kind(manifests, object, kind, all);
    /* A custom resource whose kind is also one of Kubernetes' own, as Volcano's Job is, goes by its workloads' names.
     */
    if (!kind_is_used(manifests->in->catalog, &(struct doc){DOC_MAP}, kind, &(struct error){0}))
        note_name(manifests, object, kind);
    g_autofree char *suffix = g_ascii_strdown(kind, -1);
    for (struct doc *made = all ? all->first : NULL; made; made = made->next) {
        if (map_get(&manifests->objects->seen, identity_of(manifests, made, kind_of(made))))
            pod_doc_set(&manifests->custom.arena, made, "metadata", "name",
                        FORMAT("%s-%s", doc_text_at(made, "metadata.name"), suffix));
        size_t autoscalers = manifests->objects->autoscalers.count;
        if (kind_is_used(manifests->in->catalog, made, kind_of(made), manifests->in->err))
            read_used_object(manifests, made, kind_of(made));
        if (manifests->objects->autoscalers.count > autoscalers && expression_is_true(doc_get(made, "scalesFromZero")))
            map_put(&manifests->custom.scaling_from_zero, autoscalers, manifests);
    }
}

void manifests_expand(struct manifests *manifests, bool skips_unknown)
{
    struct read_context *in = manifests->in;
    manifests->objects->admission.skips_unknown = skips_unknown;
    custom_objects_expand(in, &manifests->custom, &manifests->workloads, manifests->objects, skips_unknown,
                          read_made_objects, manifests);
    scale_targets_resolve(in, &manifests->workloads, manifests->objects);
    for (size_t i = 0; i < manifests->objects->autoscalers.count; i++)
        if (map_get(&manifests->custom.scaling_from_zero, i))
            scale_target_raise_from_zero(in, &manifests->workloads, manifests->objects,
                                         &manifests->objects->autoscalers.items[i]);
    if (!manifests->pod_reader.keeps_nodes)
        queued_workloads_refuse(in, &manifests->workloads, skips_unknown);
}

void manifests_make_specs(struct manifests *manifests, const struct objects *cluster)
{
    if (manifests->empty_file && !manifests->documents)
        warnings_add(manifests->in->warnings, "%s holds no objects", manifests->empty_file);
    pod_reader_finish(&manifests->pod_reader);
    if (cluster == manifests->objects) {
        missing_classes_settle(manifests->in, &manifests->workloads, manifests->objects);
        device_links_make(manifests->in, manifests->objects, manifests->pod_reader.first_spec);
    }
    FOR_EACH (pod, manifests->objects->pods)
        if (!pod->spec && !failed(manifests->in->err))
            pod->spec = pod_spec_intern(manifests->in, cluster, pod->reduced);
}

/* Makes placeholders for the volumes that dumped pods and templates use and the input lacks. */
static void add_missing_volumes(struct manifests *manifests)
{
    struct objects *objects = manifests->objects;
    struct missing_volumes missing = missing_volumes_begin(manifests->in, objects);
    FOR_EACH (pod, objects->pods)
        if (pod->uid)
            missing_volumes_add(&missing, pod->spec, *pod->node);
    FOR_EACH (controller, objects->controllers)
        if (controller->is_dumped)
            missing_volumes_add(&missing, controller_spec_current(controller)->spec, false);
    FOR_EACH (template, objects->templates) {
        if (!doc_get(template->reduced, "admitted") || doc_get(template->reduced, "template") ||
            !doc_at(template->reduced, "spec.volumes"))
            continue;
        struct pod_spec spec = {.namespace = template->namespace,
                                .volumes = pod_volumes_read(manifests->in, doc_at(template->reduced, "spec.volumes"))};
        missing_volumes_add(&missing, &spec, true);
    }
    missing_volumes_end(&missing);
}

void manifests_link(struct manifests *manifests, listed_pods *pods)
{
    if (!failed(manifests->in->err))
        owners_link(manifests->in, &manifests->workloads, pods, manifests->objects);
    if (failed(manifests->in->err))
        return;
    add_missing_volumes(manifests);
    copied_claims_prepare(manifests->in->catalog, &manifests->objects->storage, &manifests->objects->pods);
    unready_pods_settle(manifests->in, manifests->objects, pods, manifests->heartbeat_s);
}

void manifests_end(struct manifests *manifests)
{
    found_workloads_free(&manifests->workloads);
    custom_objects_free(&manifests->custom);
    map_free(&manifests->generated_names);
}

struct doc *template_pod_doc(struct arena *arena, const struct pod_template *template, const char *namespace)
{
    struct doc *pod = doc_copy(arena, template->reduced);
    pod_doc_set(arena, pod, "metadata", "namespace", namespace ? namespace : template->namespace);
    if (!doc_get(pod, "template"))
        doc_put(pod, "template", doc_new_string(arena, FORMAT("%s/%s", template->kind, template->name), pod->where));
    return pod;
}
