/* Makes up the claims and volumes that a dump lacks, and warns once that it did so. */
#include "readers/dumps/missing_volumes.h"

#include "base/hash.h"

static uint64_t claim_key(symbol namespace, symbol name)
{
    return hash_address(hash_address(0, namespace), name);
}

/* `kinds` is what the warning tells the user to pass to kubectl get. */
static void add_volume(struct missing_volumes *missing, const struct claim *claim, const char *kinds)
{
    struct persistent_volume volume = {claim->volume_name, claim->namespace, claim->name, claim->terms,
                                       .is_placeholder = true};
    vec_push(&missing->storage->volumes, volume);
    warnings_add_once(missing->in->warnings, "missing volumes",
                      "the input lacks the volume behind the claim %s/%s; such volumes are taken to be reachable from "
                      "every node. If they are tied to zones or nodes, add the output of 'kubectl get %s -A -o json'",
                      claim->namespace, claim->name, kinds);
}

struct missing_volumes missing_volumes_begin(struct read_context *in, struct objects *objects)
{
    struct missing_volumes missing = {in, &objects->storage, objects_kind(objects, "PersistentVolumeClaim")};
    struct map volumes = {0};
    FOR_EACH (volume, objects->storage.volumes)
        map_put(&volumes, (uintptr_t)volume->name, objects);
    FOR_EACH (claim, objects->storage.claims) {
        map_put(&missing.claims, claim_key(claim->namespace, claim->name), objects);
        if (claim->is_dumped && *claim->volume_name && !claim->lost &&
            !map_get(&volumes, (uintptr_t)claim->volume_name))
            add_volume(&missing, claim, "pv");
    }
    map_free(&volumes);
    return missing;
}

void missing_volumes_add(struct missing_volumes *missing, const struct pod_spec *spec, bool has_run)
{
    struct catalog *catalog = missing->in->catalog;
    FOR_EACH (volume, spec->volumes) {
        if (!volume->claim_name || (missing->had_claims && !has_run) ||
            map_get(&missing->claims, claim_key(spec->namespace, volume->claim_name)))
            continue;
        symbol none = catalog->known.empty,
               name = catalog_intern(catalog, FORMAT("%s/%s", spec->namespace, volume->claim_name));
        struct claim claim = {spec->namespace,        volume->claim_name, name, none, {none, none},
                              .bind_completed = true, .is_dumped = true};
        vec_push(&missing->storage->claims, claim);
        map_put(&missing->claims, claim_key(claim.namespace, claim.name), catalog);
        add_volume(missing, &claim, "pvc,pv");
    }
}

void missing_volumes_end(struct missing_volumes *missing)
{
    map_free(&missing->claims);
}
