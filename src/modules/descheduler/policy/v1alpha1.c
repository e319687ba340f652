/* Converts a v1alpha1 DeschedulerPolicy to v1alpha2. Each enabled strategy becomes a profile of its own. Upstream
 * ran them in no fixed order, so the order in the file is kept. Mirrors pkg/api/v1alpha1/conversion.go,
 * V1alpha1ToInternal, of the descheduler 0.29. See V1alpha1ToInternal there. */
#include "modules/descheduler/policy/policy.h"

/* The `args` of one profile's strategy and of its DefaultEvictor, as they are being filled in. */
struct conversion {
    struct arena *arena;
    struct doc *arguments, *evictor;
};

/* Puts one of a strategy's `params` where v1alpha2 has it. */
static void convert_parameter(struct conversion *at, const struct doc *parameter, enum strategy_kind kind,
                              struct error *err)
{
    const char *key = parameter->key;
    struct doc *copy = doc_copy(at->arena, parameter);
    if (g_strv_contains(NAMES("nodeResourceUtilizationThresholds", "podsHavingTooManyRestarts", "podLifeTime",
                              "removeDuplicates", "failedPods"),
                        key)) {
        DOC_EACH (inner, field_map(parameter, err))
            doc_put(at->arguments, strcmp(inner->key, "podStatusPhases") == 0 ? "states" : inner->key,
                    doc_copy(at->arena, inner));
    } else if (g_str_has_prefix(key, "thresholdPriority")) {
        doc_put(doc_ensure(at->arena, at->evictor, "priorityThreshold", DOC_MAP),
                g_str_has_suffix(key, "ClassName") ? "name" : "value", copy);
    } else if (strcmp(key, "nodeFit") == 0) {
        doc_put(at->evictor, key, copy);
    } else if (strcmp(key, "includeSoftConstraints") == 0) {
        struct doc *constraints = doc_ensure(at->arena, at->arguments, "constraints", DOC_LIST);
        doc_append(constraints, NULL, doc_new_string(at->arena, "DoNotSchedule", parameter->where));
        if (field_bool(parameter, false, err))
            doc_append(constraints, NULL, doc_new_string(at->arena, "ScheduleAnyway", parameter->where));
    } else {
        bool is_utilization = kind == STRATEGY_LOW_UTILIZATION || kind == STRATEGY_HIGH_UTILIZATION;
        doc_put(at->arguments, is_utilization && strcmp(key, "namespaces") == 0 ? "evictableNamespaces" : key, copy);
    }
}

const struct doc *policy_from_v1alpha1(struct read_context *in, const struct doc *policy)
{
    struct arena *arena = &in->catalog->arena;
    const char *const *of_evictor = NAMES("evictLocalStoragePods", "evictSystemCriticalPods", "evictFailedBarePods",
                                          "evictDaemonSetPods", "ignorePvcPods");
    struct doc *converted = doc_copy(arena, policy);
    doc_remove(converted, "strategies");
    for (const char *const *key = of_evictor; *key; key++)
        doc_remove(converted, *key);
    DOC_EACH (strategy, field_strict_map(doc_get(policy, "strategies"), strategy_names, in->err)) {
        field_strict_map(strategy, NAMES("enabled", "weight", "params"), in->err);
        if (!field_bool(doc_get(strategy, "enabled"), false, in->err) || failed(in->err))
            continue;
        struct doc *name = doc_new_string(arena, strategy->key, strategy->where),
                   *profile = doc_append(doc_ensure(arena, converted, "profiles", DOC_LIST), NULL,
                                         doc_new(arena, DOC_MAP, strategy->where));
        enum strategy_kind kind = (enum strategy_kind)field_choice(name, 0, strategy_names, in->err);
        doc_append(
            profile_ensure_list(arena, profile, kind >= FIRST_BALANCING_STRATEGY ? "balance" : "deschedule", "enabled"),
            NULL, name);
        struct conversion at = {arena, profile_ensure_args(arena, profile, name->text),
                                profile_ensure_args(arena, profile, "DefaultEvictor")};
        doc_copy_keys(arena, at.evictor, policy, of_evictor);
        DOC_EACH (parameter, field_map(doc_get(strategy, "params"), in->err))
            convert_parameter(&at, parameter, kind, in->err);
    }
    return converted;
}
