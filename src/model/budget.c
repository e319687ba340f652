/* Reads a PodDisruptionBudget. */
#include "model/budget.h"

#include "text/field.h"

static const char *read_failure(const struct doc *object)
{
    if (doc_text_is(condition_of(object, "DisruptionAllowed"), "reason", "SyncFailed"))
        return "its status says SyncFailed";
    return doc_number_at(object, "status.observedGeneration") < doc_number_at(object, "metadata.generation")
               ? "its status is older than its spec"
               : NULL;
}

struct budget budget_read(struct read_context *in, const struct doc *object)
{
    const struct doc *spec =
        field_strict_map(doc_get(object, "spec"),
                         NAMES("selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"), in->err);
    struct budget budget = {
        .namespace = read_namespace(in, object),
        .name = read_symbol(in, field_required(object, "metadata.name", in->err)),
        .selector = selector_read(in, doc_get(spec, "selector")),
        .min_available = int_or_percent_read(doc_get(spec, "minAvailable"), (struct int_or_percent){0}, in->err),
        .max_unavailable = int_or_percent_read(doc_get(spec, "maxUnavailable"), (struct int_or_percent){0}, in->err),
        .always_evicts_unhealthy = field_choice(doc_get(spec, "unhealthyPodEvictionPolicy"), 0,
                                                NAMES("IfHealthyBudget", "AlwaysAllow"), in->err),
        .disruptions_allowed =
            (int32_t)field_integer(doc_at(object, "status.disruptionsAllowed"), 0, 0, INT32_MAX, in->err),
        .failure = read_failure(object),
    };
    if (budget.min_available.present && budget.max_unavailable.present)
        error_at(in->err, spec->where, "keep one of them", "the budget %s has both minAvailable and maxUnavailable",
                 budget.name);
    if (doc_text_is(object, "apiVersion", "policy/v1beta1") && selector_is_empty(&budget.selector))
        budget.selector.present = false;
    VEC(symbol) disrupted = {0};
    DOC_EACH (pod, field_map(doc_at(object, "status.disruptedPods"), in->err))
        vec_push(&disrupted, catalog_intern(in->catalog, pod->key));
    arena_keep(&in->catalog->arena, &budget.disrupted_pods, &disrupted);
    return budget;
}
