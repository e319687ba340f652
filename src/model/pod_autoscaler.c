/* Reads a HorizontalPodAutoscaler in its v1, v2beta and v2 forms, with the API server's defaults. */
#include "model/pod_autoscaler.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "model/controller_spec.h"
#include "model/quantity.h"
#include "text/field.h"

static double read_amount(struct read_context *in, const struct doc *value)
{
    if (!value)
        return 1;
    int64_t milli = quantity_read_milli(field_text(value, "1", in->err), value->key, value->where, in->err);
    if (!milli)
        error_at(in->err, value->where, "write what each pod should have to bear", "%s must be above zero", value->key);
    return (double)milli;
}

/* Returns the value at `path`, or else at `old_path`, where autoscaling/v2beta1 has it. */
static const struct doc *either(const struct doc *source, const char *path, const char *old_path)
{
    return doc_at(source, path) ? doc_at(source, path) : doc_at(source, old_path);
}

static struct scaling_metric read_metric(struct read_context *in, const struct doc *doc)
{
    enum { RESOURCE, CONTAINER_RESOURCE, PODS };
    int type = field_choice(field_required(doc, "type", in->err), RESOURCE,
                            NAMES("Resource", "ContainerResource", "Pods", "Object", "External"), in->err);
    const struct doc *source =
        field_required(doc, NAMES("resource", "containerResource", "pods", "object", "external")[type], in->err);
    const struct doc *name = type < PODS ? doc_get(source, "name") : either(source, "metric.name", "metricName");
    const struct doc *percent =
        type < PODS ? either(source, "target.averageUtilization", "targetAverageUtilization") : NULL;
    const struct doc *average = either(source, "target.averageValue", "targetAverageValue");
    const struct doc *total = type > PODS ? either(source, "target.value", "targetValue") : NULL;
    struct scaling_metric metric = {read_symbol(in, name), read_symbol(in, doc_get(source, "container")), type <= PODS,
                                    percent   ? TARGET_UTILIZATION
                                    : average ? TARGET_AVERAGE_VALUE
                                              : TARGET_VALUE};
    if (!name || !(percent || average || total))
        error_at(in->err, doc->where,
                 "write it like {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: "
                 "60}}}",
                 "this metric has no %s", name ? "target" : "name");
    else if (type < PODS)
        field_choice(name, 0, NAMES("cpu", "memory"), in->err);
    if (!failed(in->err))
        metric.target = percent ? (double)field_integer(percent, 1, 1, INT32_MAX, in->err)
                                : read_amount(in, average ? average : total);
    return metric;
}

/* A status only informs, so a value that podsim cannot take, such as a negative one, counts as missing. */
static double read_observed(const struct doc *value)
{
    struct error unusable = {0};
    int64_t milli = value && value->text ? quantity_read_milli(value->text, "", value->where, &unusable) : -1;
    return milli < 0 || failed(&unusable) ? NAN : (double)milli;
}

static struct observed_metric read_observed_metric(struct read_context *in, const struct doc *doc)
{
    const struct doc *source = NULL;
    for (const char *const *key = NAMES("resource", "containerResource", "pods", "object", "external"); *key; key++)
        source = source ? source : doc_get(doc, *key);
    const struct doc *name =
        doc_get(source, "name") ? doc_get(source, "name") : either(source, "metric.name", "metricName");
    return (struct observed_metric){
        read_symbol(in, name),
        read_symbol(in, doc_get(source, "container")),
        !doc_get(doc, "object") && !doc_get(doc, "external"),
        read_observed(either(source, "current.averageUtilization", "currentAverageUtilization")) / MILLI,
        read_observed(either(source, "current.averageValue", "currentAverageValue")),
        read_observed(either(source, "current.value", "currentValue")),
    };
}

static struct autoscaler_status read_status(struct read_context *in, const struct doc *doc)
{
    struct autoscaler_status status = {
        (int32_t)field_integer(doc_get(doc, "currentReplicas"), 0, 0, INT32_MAX, in->err)};
    /* The controller leaves an empty entry, or null, for a metric that it could not get. */
    VEC(struct observed_metric) metrics = {0};
    DOC_EACH (item, doc_get(doc, "currentMetrics"))
        vec_push(&metrics, read_observed_metric(in, item));
    if (doc_get(doc, "currentCPUUtilizationPercentage"))
        vec_push(&metrics, (struct observed_metric){
                               catalog_intern(in->catalog, "cpu"), in->catalog->known.empty, true,
                               read_observed(doc_get(doc, "currentCPUUtilizationPercentage")) / MILLI, NAN, NAN});
    arena_keep(&in->catalog->arena, &status.metrics, &metrics);
    return status;
}

static struct scaling_policy read_policy(struct read_context *in, const struct doc *doc)
{
    field_strict_map(doc, NAMES("type", "value", "periodSeconds"), in->err);
    return (struct scaling_policy){
        field_choice(field_required(doc, "type", in->err), 0, NAMES("Pods", "Percent"), in->err),
        (int32_t)field_integer(field_required(doc, "value", in->err), 1, 1, INT32_MAX, in->err),
        field_integer(field_required(doc, "periodSeconds", in->err), 1, 1, 1800, in->err) * SECOND_US,
    };
}

static struct scaling_rules read_rules(struct read_context *in, const struct doc *doc, bool is_up)
{
    static const struct scaling_policy defaults[] = {{true, 100, 15 * SECOND_US}, {false, 4, 15 * SECOND_US}};
    field_strict_map(doc, NAMES("stabilizationWindowSeconds", "selectPolicy", "policies", "tolerance"), in->err);
    struct scaling_rules rules = {
        field_integer(doc_get(doc, "stabilizationWindowSeconds"), is_up ? 0 : 300, 0, 3600, in->err) * SECOND_US,
        (enum policy_choice)field_choice(doc_get(doc, "selectPolicy"), SELECT_POLICY_MAX,
                                         NAMES("Max", "Min", "Disabled"), in->err),
        {defaults, is_up ? 2 : 1},
    };
    if (doc_first(field_list(doc_get(doc, "policies"), in->err)))
        READ_LIST(in, struct scaling_policy, rules.policies, item, doc_get(doc, "policies"), read_policy(in, item));
    if (doc_get(doc, "tolerance"))
        warnings_add_once(in->warnings, "tolerance",
                          "%s: an autoscaler's own tolerance is ignored, as it is by Kubernetes before 1.35",
                          PLACE(doc->where));
    return rules;
}

struct pod_autoscaler pod_autoscaler_read(struct read_context *in, const struct doc *object)
{
    const struct doc *spec = field_strict_map(
        field_required(object, "spec", in->err),
        NAMES("scaleTargetRef", "minReplicas", "maxReplicas", "metrics", "behavior", "targetCPUUtilizationPercentage"),
        in->err);
    const struct doc *behavior = field_strict_map(doc_get(spec, "behavior"), NAMES("scaleUp", "scaleDown"), in->err);
    struct pod_autoscaler scaler = {
        .namespace = read_namespace(in, object),
        .name = read_symbol(in, doc_at(object, "metadata.name")),
        .min_replicas = (int32_t)field_integer(doc_get(spec, "minReplicas"), 1, 0, REPLICA_LIMIT, in->err),
        .has_behavior = behavior,
        .is_dumped = doc_at(object, "metadata.uid"),
        .up = read_rules(in, doc_get(behavior, "scaleUp"), true),
        .down = read_rules(in, doc_get(behavior, "scaleDown"), false),
        .status = read_status(in, doc_get(object, "status")),
        .custom_owner = custom_owner_of(in, object),
        .where = object->where,
    };
    int64_t max_replicas =
        field_integer(field_required(spec, "maxReplicas", in->err), 1, MAX(scaler.min_replicas, 1), INT32_MAX, in->err);
    scaler.max_replicas = (int32_t)MIN(max_replicas, REPLICA_LIMIT);
    scaler.workload = workload_symbol(in->catalog, scaler.namespace,
                                      field_text(field_required(spec, "scaleTargetRef.kind", in->err), "", in->err),
                                      field_text(field_required(spec, "scaleTargetRef.name", in->err), "", in->err));
    READ_LIST(in, struct scaling_metric, scaler.metrics, item, doc_get(spec, "metrics"), read_metric(in, item));
    if (!scaler.metrics.count) {
        struct scaling_metric cpu = {
            catalog_intern(in->catalog, "cpu"), in->catalog->known.empty, true, TARGET_UTILIZATION,
            (double)field_integer(doc_get(spec, "targetCPUUtilizationPercentage"), 80, 1, INT32_MAX, in->err)};
        scaler.metrics.items = arena_copy(&in->catalog->arena, &cpu, sizeof cpu);
        scaler.metrics.count = 1;
    }
    return scaler;
}
