/* Collects the objects of dynamic resource allocation. */
#include "model/devices/device_objects.h"

const char *const device_kinds[] = {"DeviceClass",           "ResourceSlice",   "ResourceClaim",
                                    "ResourceClaimTemplate", "DeviceTaintRule", NULL};

static void read_quotas(struct read_context *in, struct device_objects *objects, const struct doc *object)
{
    DOC_EACH (limit, field_map(doc_at(object, "spec.hard"), in->err)) {
        const char *suffix = strstr(limit->key, ".deviceclass.resource.k8s.io/devices");
        if (!suffix && strcmp(limit->key, "count/resourceclaims.resource.k8s.io") != 0)
            continue;
        vec_push(
            &objects->quotas,
            (struct device_quota){
                read_namespace(in, object),
                read_symbol(in, doc_at(object, "metadata.name")),
                suffix ? catalog_intern(in->catalog, FORMAT("%.*s", (int)(suffix - limit->key), limit->key)) : NULL,
                {arena_format(&in->catalog->arena, "the quota on %s is not simulated", limit->key), limit->where}});
    }
}

bool device_objects_read(struct read_context *in, struct device_objects *objects, const char *kind,
                         const struct doc *object)
{
    if (strcmp(kind, "ResourceQuota") == 0)
        read_quotas(in, objects, object);
    if (!g_strv_contains(device_kinds, kind))
        return false;
    if (strcmp(kind, "DeviceClass") == 0)
        vec_push(&objects->classes, device_class_read(in, object));
    else if (strcmp(kind, "ResourceSlice") == 0)
        vec_push(&objects->slices, resource_slice_read(in, object));
    else if (strcmp(kind, "DeviceTaintRule") == 0)
        vec_push(&objects->taint_rules, device_taint_rule_read(in, object));
    else
        vec_push(&objects->claims, resource_claim_read(in, object, strcmp(kind, "ResourceClaimTemplate") == 0));
    objects->has_changed = true;
    return true;
}

void device_objects_append(struct device_objects *objects, const struct device_objects *more)
{
    vec_append(&objects->classes, more->classes);
    vec_append(&objects->slices, more->slices);
    vec_append(&objects->claims, more->claims);
    vec_append(&objects->taint_rules, more->taint_rules);
    vec_append(&objects->quotas, more->quotas);
    objects->has_changed |= more->has_changed;
    objects->is_recorded |= more->is_recorded;
    objects->inventory = more->inventory;
}

void device_objects_free(struct device_objects *objects)
{
    vec_free(&objects->classes);
    vec_free(&objects->slices);
    vec_free(&objects->claims);
    vec_free(&objects->taint_rules);
    vec_free(&objects->quotas);
}
