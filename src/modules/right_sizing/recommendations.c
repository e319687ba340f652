/* Turns the recommendations of VerticalPodAutoscalers into rules. Mirrors GetContainersResources in
 * vertical-pod-autoscaler/pkg/admission-controller/resource/pod/recommendation of kubernetes/autoscaler. */
#include "model/quantity.h"
#include "modules/right_sizing/rules.h"

static const struct field fields[] = {
    FIELD_MAP("spec", FIELD_MAP("targetRef", {"kind", FIELD_VALUE}, {"name", FIELD_NAME}),
              FIELD_MAP("resourcePolicy", FIELD_MAP("containerPolicies", {"containerName", FIELD_NAME},
                                                    {"mode", FIELD_VALUE}, {"controlledValues", FIELD_VALUE}))),
    FIELD_MAP("status", FIELD_MAP("recommendation", FIELD_MAP("containerRecommendations", {"containerName", FIELD_NAME},
                                                              {"target", FIELD_AMOUNTS}))),
    {0},
};

const struct object_kind right_sizing_kinds[] = {{"VerticalPodAutoscaler", "autoscaling.k8s.io", fields}, {0}};

/* Returns the container's own policy, or else the one for all containers, or NULL. */
static const struct doc *policy_of(const struct doc *object, const char *container)
{
    const struct doc *for_all = NULL;
    DOC_EACH (policy, doc_at(object, "spec.resourcePolicy.containerPolicies")) {
        if (doc_text_is(policy, "containerName", container))
            return policy;
        for_all = doc_text_is(policy, "containerName", "*") ? policy : for_all;
    }
    return for_all;
}

/* The recommender has already applied minAllowed, maxAllowed and controlledResources to the target. */
static void read_autoscaler(struct read_context *in, const struct doc *object, sizing_rules *rules)
{
    DOC_EACH (item, field_list(doc_at(object, "status.recommendation.containerRecommendations"), in->err)) {
        const struct doc *policy = policy_of(object, doc_text_at(item, "containerName"));
        struct sizing_rule rule = {read_namespace(in, object),
                                   read_symbol(in, doc_at(object, "spec.targetRef.kind")),
                                   read_symbol(in, field_required(object, "spec.targetRef.name", in->err)),
                                   .container = read_symbol(in, doc_get(item, "containerName")),
                                   .scales_limits = !doc_text_is(policy, "controlledValues", "RequestsOnly"),
                                   .where = object->where};
        for (size_t i = 0; i < SIZED_RESOURCES; i++) {
            const struct doc *target = doc_at(item, i ? "target.memory" : "target.cpu");
            if (target)
                rule.changes[i] = (struct request_change){
                    REQUEST_SET, .amount = quantity_field(target, i ? RESOURCE_MEMORY : RESOURCE_CPU, 0, in->err)};
        }
        if (!doc_text_is(policy, "mode", "Off"))
            vec_push(rules, rule);
    }
}

void sizing_rules_read_recommendations(const struct module_loading *loading, struct where where, sizing_rules *rules)
{
    size_t before = rules->count;
    FOR_EACH (object, loading->scenario->objects->module_documents)
        if (doc_text_is(*object, "kind", "VerticalPodAutoscaler"))
            read_autoscaler(loading->in, *object, rules);
    if (rules->count == before)
        error_at(loading->in->err, where, "add the output of 'kubectl get vpa -A -o json' with --cluster",
                 "the input has no VerticalPodAutoscaler with a recommendation");
}
