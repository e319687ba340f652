/* Builds the documents of Nodes, Pods, pod templates and PersistentVolumeClaims from podsim's own structs. */
#include "writers/object_docs.h"

#include <inttypes.h>

#include "model/node_doc.h"
#include "model/pod_doc.h"
#include "model/quantity.h"
#include "readers/dumps/reduced_object.h"
#include "text/doc_reader.h"
#include "text/json_writer.h"
#include "text/time_text.h"
#include "writers/fields.h"

void doc_put_text(struct arena *arena, struct doc *map, const char *key, const char *text)
{
    doc_put(map, key, doc_new_string(arena, text, map->where));
}

void doc_put_number(struct arena *arena, struct doc *map, const char *key, int64_t number)
{
    doc_put(map, key, doc_new_scalar(arena, FORMAT("%" PRId64, number), map->where));
}

struct doc *doc_add_item(struct arena *arena, struct doc *map, const char *key)
{
    return doc_append(doc_ensure(arena, map, key, DOC_LIST), NULL, doc_new(arena, DOC_MAP, map->where));
}

void doc_add_text(struct arena *arena, struct doc *map, const char *key, const char *text)
{
    doc_append(doc_ensure(arena, map, key, DOC_LIST), NULL, doc_new_string(arena, text, map->where));
}

static void put_date(struct arena *arena, struct doc *object, const char *section, const char *key, int64_t time_s)
{
    pod_doc_set(arena, object, section, key, date_format(time_s * SECOND_US).text);
}

struct doc *object_doc(struct arena *arena, const char *kind, const char *namespace, const char *name)
{
    struct doc *object = doc_new(arena, DOC_MAP, (struct where){0});
    doc_put_text(arena, object, "apiVersion", "v1");
    doc_put_text(arena, object, "kind", kind);
    if (name)
        pod_doc_set(arena, object, "metadata", "name", name);
    if (namespace)
        pod_doc_set(arena, object, "metadata", "namespace", namespace);
    return object;
}

static void note_avoided_controllers(struct arena *arena, struct aliases *aliases, symbol_list controllers,
                                     struct doc *node)
{
    struct doc *entries = doc_new(arena, DOC_MAP, node->where);
    FOR_EACH (controller, controllers) {
        const char *uid = strchr(*controller, '/') + 1;
        struct doc *signature =
            doc_ensure(arena, doc_add_item(arena, entries, "preferAvoidPods"), "podSignature", DOC_MAP);
        pod_doc_set(arena, signature, "podController", "kind",
                    alias_of_value(aliases, arena, FORMAT("%.*s", (int)(uid - *controller) - 1, *controller)));
        pod_doc_set(arena, signature, "podController", "uid", alias_of(aliases, arena, uid));
    }
    struct json *json = json_create();
    json_doc(json, NULL, entries);
    g_autofree char *text = json_finish(json);
    pod_doc_annotate(arena, node, ANNOTATION_AVOID_PODS, text);
}

struct doc *node_doc(struct arena *arena, const struct catalog *catalog, struct aliases *aliases,
                     const struct node_spec *node, const char *name)
{
    struct doc *doc = node_spec_doc(arena, catalog, node);
    pod_doc_set(arena, doc, "metadata", "name", name);
    if (node->created_s)
        put_date(arena, doc, "metadata", "creationTimestamp", node->created_s);
    if (node->is_template)
        pod_doc_annotate(arena, doc, ANNOTATION_TEMPLATE, "true");
    if (node->is_derived)
        pod_doc_annotate(arena, doc, ANNOTATION_DERIVED, "true");
    if (node->is_recorded)
        pod_doc_annotate(arena, doc, ANNOTATION_RECORDED, "true");
    if (strcmp(node->original, name) != 0)
        pod_doc_annotate(arena, doc, ANNOTATION_COPY_OF, node->original);
    if (node->avoided_controllers.count)
        note_avoided_controllers(arena, aliases, node->avoided_controllers, doc);
    return doc;
}

static void put_selector(struct arena *arena, struct doc *spec, const struct selector *selector)
{
    struct doc *doc = doc_ensure(arena, spec, "selector", DOC_MAP);
    FOR_EACH (requirement, selector->requirements) {
        struct doc *expression = doc_add_item(arena, doc, "matchExpressions");
        doc_put_text(arena, expression, "key", requirement->key);
        doc_put_text(arena, expression, "operator",
                     NAMES("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")[requirement->test]);
        FOR_EACH (value, requirement->values)
            doc_add_text(arena, expression, "values", *value);
    }
}

struct doc *claim_doc(struct arena *arena, const struct claim *claim)
{
    static const char *const modes[] = {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"};
    const struct volume_terms *terms = &claim->terms;
    struct doc *doc = object_doc(arena, "PersistentVolumeClaim", claim->namespace, claim->name),
               *spec = doc_ensure(arena, doc, "spec", DOC_MAP);
    if (claim->is_dumped)
        pod_doc_set(arena, doc, "metadata", "uid", claim->name);
    if (claim->bind_completed)
        pod_doc_annotate(arena, doc, "pv.kubernetes.io/bind-completed", "yes");
    if (*claim->volume_name)
        doc_put_text(arena, spec, "volumeName", claim->volume_name);
    if (terms->storage_class)
        doc_put_text(arena, spec, "storageClassName", terms->storage_class);
    if (*terms->attributes_class)
        doc_put_text(arena, spec, "volumeAttributesClassName", terms->attributes_class);
    if (terms->block)
        doc_put_text(arena, spec, "volumeMode", "Block");
    if (terms->bytes)
        pod_doc_set(arena, doc_ensure(arena, spec, "resources", DOC_MAP), "requests", "storage",
                    quantity_format(terms->bytes, RESOURCE_MEMORY).text);
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (terms->access >> i & 1)
            doc_add_text(arena, spec, "accessModes", modes[i]);
    if (claim->selector.present)
        put_selector(arena, spec, &claim->selector);
    return doc;
}

/* A StatefulSet gives each pod claims of its own, which the spec's document does not show. They are written as
 * ephemeral volumes, with an annotation that says that the claim outlives the pod. */
static void put_own_claims(struct arena *arena, struct doc *body, pod_volumes volumes)
{
    FOR_EACH (volume, volumes) {
        if (!volume->claim_outlives_pod)
            continue;
        DOC_EACH (old, doc_get(body, "volumes"))
            if (doc_text_is(old, "name", volume->name))
                doc_detach(doc_ensure(arena, body, "volumes", DOC_LIST), old);
        struct doc *item = doc_add_item(arena, body, "volumes"), *claim = claim_doc(arena, volume->claim_template);
        doc_put_text(arena, item, "name", volume->name);
        pod_doc_annotate(arena, claim, ANNOTATION_OUTLIVES_POD, "true");
        doc_put(doc_ensure(arena, item, "ephemeral", DOC_MAP), "volumeClaimTemplate", claim);
    }
}

/* A spec that was derived from another shares that one's document. So the labels, the gates and the claims, which may
 * differ, are taken from the spec itself. */
static struct doc *spec_doc(struct arena *arena, const struct pod_spec *spec)
{
    struct doc *pod = pod_doc_restore(arena, spec->doc), *metadata = doc_ensure(arena, pod, "metadata", DOC_MAP),
               *body = doc_ensure(arena, pod, "spec", DOC_MAP);
    doc_remove(metadata, "labels");
    FOR_EACH (label, spec->labels)
        pod_doc_set(arena, metadata, "labels", label->key, label->value);
    if (!spec->gated)
        doc_remove(body, "schedulingGates");
    put_own_claims(arena, body, spec->volumes);
    pod_doc_annotate(arena, pod, doc_get(spec->doc, "admitted") ? ANNOTATION_ADMITTED : ANNOTATION_DEFAULTED, "true");
    return pod;
}

struct doc *template_doc(struct arena *arena, const struct pod_spec *spec)
{
    struct doc *template = spec_doc(arena, spec);
    pod_doc_annotate(arena, template, ANNOTATION_TEMPLATE_OF, doc_text_at(spec->doc, "template"));
    return template;
}

/* Ties a pod to one node by node affinity, as the DaemonSet controller does. */
static void pin(struct arena *arena, struct doc *pod, symbol node)
{
    static const char text[] =
        "{spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
        "[{matchFields: [{key: metadata.name, operator: In, values: []}]}]}}}}}";
    struct doc *affinity = doc_read_text(text, pod->where, arena, &(struct error){0}), *values = affinity;
    while (values->last)
        values = values->last;
    doc_append(values, NULL, doc_new_string(arena, node, pod->where));
    doc_merge(arena, pod, affinity);
}

static void put_termination(struct arena *arena, struct doc *pod, const struct listed_pod *listed)
{
    put_date(arena, pod, "metadata", "deletionTimestamp", listed->created_s);
    doc_put_number(arena, doc_ensure(arena, pod, "metadata", DOC_MAP), "deletionGracePeriodSeconds",
                   listed->grace_left_us / SECOND_US);
    if (!listed->preempted)
        return;
    struct doc *condition = doc_add_item(arena, doc_ensure(arena, pod, "status", DOC_MAP), "conditions");
    doc_put_text(arena, condition, "type", "DisruptionTarget");
    doc_put_text(arena, condition, "status", "True");
    doc_put_text(arena, condition, "reason", "PreemptionByScheduler");
}

/* Writes the least status from which the reader comes to the same conclusion. */
static void put_readiness(struct arena *arena, struct doc *pod, enum readiness readiness)
{
    struct doc *status = doc_ensure(arena, pod, "status", DOC_MAP),
               *condition = doc_add_item(arena, status, "conditions");
    doc_put_text(arena, status, "phase", readiness == READINESS_NEVER_READY ? "Running" : "Pending");
    doc_put_text(arena, condition, "type", "Ready");
    doc_put_text(arena, condition, "status", "False");
    if (readiness_is_broken(readiness))
        doc_put_number(arena, doc_add_item(arena, status, "containerStatuses"), "restartCount", 1);
}

struct doc *listed_pod_doc(struct arena *arena, const struct listed_pod *listed, size_t number)
{
    struct doc *pod = object_doc(arena, "Pod", NULL, listed->name);
    doc_merge(arena, pod, spec_doc(arena, listed->spec));
    if (listed->uid)
        pod_doc_set(arena, pod, "metadata", "uid", FORMAT("%zu", number));
    if (listed->created_s)
        put_date(arena, pod, "metadata", "creationTimestamp", listed->created_s);
    if (listed->grace_left_us >= 0)
        put_termination(arena, pod, listed);
    if (*listed->node)
        pod_doc_set(arena, pod, "spec", "nodeName", listed->node);
    else if (listed->pinned)
        pin(arena, pod, listed->pinned);
    if (listed->readiness != READINESS_READY)
        put_readiness(arena, pod, listed->readiness);
    if (listed->is_finite)
        pod_doc_set(arena, pod, "spec", "restartPolicy", "Never");
    if (listed->start_time_s)
        put_date(arena, pod, "status", "startTime", listed->start_time_s);
    if (*listed->nominated_node)
        pod_doc_set(arena, pod, "status", "nominatedNodeName", listed->nominated_node);
    return pod;
}
