/* Decides whether the API server accepts a pod, a resize or a workload object. Mirrors CheckRequest in
 * k8s.io/apiserver/pkg/admission/plugin/resourcequota/controller.go, which runs after the LimitRanges' checks. */
#include "world/internal/state.h"

/* A quota on CPU or memory refuses a pod unless every container states it, or the pod has resources of its own. */
static void append_omissions(GString *list, const struct quota_limit *limit, const struct pod *pod)
{
    const struct pod_resources *resources = &pod->spec->resources;
    if ((limit->resource != RESOURCE_CPU && limit->resource != RESOURCE_MEMORY) ||
        resources->pod_level[SIDE_REQUESTS].count || resources->pod_level[SIDE_LIMITS].count)
        return;
    size_t omissions = 0;
    FOR_EACH (container, resources->containers) {
        if (container_amount(pod, container, limit->is_of_limits ? SIDE_LIMITS : SIDE_REQUESTS, limit->resource) !=
            UNSTATED)
            continue;
        if (!omissions++)
            g_string_append_printf(list, "%s%s", list->len ? "; " : "", limit->name);
        if (*container->name)
            g_string_append_printf(list, "%s%s", omissions > 1 ? "," : " for: ", container->name);
    }
}

static bool omits_resources(const struct namespace_account *account, const struct pod *pod, GString *why)
{
    FOR_EACH (line, account->lines) {
        if (quota_covers_pod(line->quota, pod))
            append_omissions(why, line->limit, pod);
        if (why->len && (line == &vec_last(&account->lines) || line[1].quota != line->quota)) {
            g_string_prepend(why, FORMAT("failed quota: %s: must specify ", line->quota->name));
            return true;
        }
    }
    return false;
}

static bool is_new_claim(const struct world *world, const struct pod *pod, const struct pod_volume *volume)
{
    return volume->claim_template && !volumes_claim_of(&world->cluster->volumes, pod, volume);
}

const char *admission_lasting_refusal(const struct world *world, const struct pod *pod, bool in_full)
{
    const struct namespace_account *account = account_of(world, pod->spec->namespace);
    if (pod->spec->refusal || !account)
        return pod->spec->refusal;
    g_autoptr(GString) why = g_string_new(NULL);
    FOR_EACH (volume, pod->spec->volumes) {
        const char *reason = map_get(&account->refused_claims, (uintptr_t)volume->claim_name);
        if (reason)
            return reason;
        if (is_new_claim(world, pod, volume) &&
            limit_ranges_refuse_claim(&account->bounds, volume->claim_template, why))
            return world_intern(world, why->str);
    }
    /* A dumped pod that an operator submits again would get the defaults that it lacks, so its amounts prove nothing.
     */
    if (limit_ranges_would_default(&account->bounds, pod->spec))
        return NULL;
    return limit_ranges_refuse_pod(&account->bounds, pod, in_full, why) || omits_resources(account, pod, why)
               ? world_intern(world, why->str)
               : NULL;
}

const char *admission_excess(const struct world *world, const struct pod *pod, bool in_full)
{
    const struct namespace_account *account = account_of(world, pod->spec->namespace);
    if (!account)
        return NULL;
    FOR_EACH (line, account->lines) {
        line->asked = line_pod_usage(world, line, pod);
        FOR_EACH (volume, pod->spec->volumes)
            if (line->limit->kind && volume->claim_outlives_pod && is_new_claim(world, pod, volume))
                line->asked += line_object_usage(
                    world, line, &(struct quota_object){.kind = KIND_CLAIM, .claim = volume->claim_template});
    }
    return account_excess(world, account, in_full);
}

void admission_count_new_claims(struct world *world, const struct pod *pod)
{
    FOR_EACH (volume, pod->spec->volumes)
        if (volume->claim_outlives_pod && is_new_claim(world, pod, volume))
            world_count_objects(
                world, (struct quota_object){pod->spec->namespace, KIND_CLAIM, .claim = volume->claim_template}, 1);
}

const char *world_refusal_of(const struct world *world, const struct pod *pod)
{
    const char *reason = admission_lasting_refusal(world, pod, true);
    return reason ? reason : admission_excess(world, pod, true);
}

bool world_quotas_could_admit(const struct world *world, const struct pod *pod)
{
    const struct namespace_account *account = account_of(world, pod->spec->namespace);
    for (size_t i = 0; account && i < account->lines.count; i++)
        if (line_pod_usage(world, &account->lines.items[i], pod) > account->lines.items[i].limit->hard)
            return false;
    return !admission_lasting_refusal(world, pod, false);
}

const char *admission_refusal_of_resize(const struct world *world, const struct pod *pod, const struct pod *resized)
{
    const struct namespace_account *account = account_of(world, pod->spec->namespace);
    if (!account || memcmp(&pod->requests, &resized->requests, sizeof pod->requests) == 0)
        return NULL;
    g_autoptr(GString) why = g_string_new(NULL);
    if (!limit_ranges_would_default(&account->bounds, resized->spec) &&
        limit_ranges_refuse_pod(&account->bounds, resized, true, why))
        return world_intern(world, why->str);
    FOR_EACH (line, account->lines)
        line->asked = line_pod_usage(world, line, resized) - line_pod_usage(world, line, pod);
    return account_excess(world, account, true);
}

const char *world_create_counted(struct world *world, symbol namespace, const char *kind)
{
    const struct namespace_account *account = account_of(world, namespace);
    struct quota_object object = {namespace, kind};
    for (size_t i = 0; account && i < account->lines.count; i++)
        account->lines.items[i].asked = line_object_usage(world, &account->lines.items[i], &object);
    const char *reason = account ? account_excess(world, account, true) : NULL;
    if (!reason)
        world_count_objects(world, object, 1);
    return reason;
}

bool world_counts_kind(const struct world *world, symbol namespace, const char *kind)
{
    const struct namespace_account *account = account_of(world, namespace);
    for (size_t i = 0; account && i < account->lines.count; i++)
        if (g_strcmp0(account->lines.items[i].limit->kind, kind) == 0)
            return true;
    return false;
}
