/* An operator gives each replica a disk of its own, as a StatefulSet does. A copy that used its original's claim would
 * be tied to that disk's zone, and could not run beside it. So each claim that only one pod uses becomes a template for
 * that pod's copies, unless it can be mounted on many nodes. */
#include "readers/dumps/copied_claims.h"

#include "model/pod_revision.h"

struct claim_use {
    const struct claim *claim;
    size_t pods;
};

static struct claim_use *use_of(const struct map *uses, const struct pod_spec *spec, const struct pod_volume *volume)
{
    return volume->claim_name ? map_get(uses, hash_address(hash_address(0, spec->namespace), volume->claim_name))
                              : NULL;
}

static const struct pod_spec *spec_for_copies(struct catalog *catalog, const struct map *uses,
                                              const struct pod_spec *spec)
{
    VEC(struct claim) own = {0};
    FOR_EACH (volume, spec->volumes) {
        const struct claim_use *use = use_of(uses, spec, volume);
        if (use && use->pods == 1 && !(use->claim->terms.access & (ACCESS_READ_MANY | ACCESS_MANY)))
            vec_push(&own, (struct claim){spec->namespace, volume->name, catalog->known.empty, catalog->known.empty,
                                          use->claim->terms});
    }
    claim_list templates = {0};
    arena_keep(&catalog->arena, &templates, &own);
    return templates.count ? pod_spec_for_any_ordinal(catalog, spec, "", templates) : NULL;
}

void copied_claims_prepare(struct catalog *catalog, const struct storage *storage, listed_pods *pods)
{
    struct arena arena = {0};
    struct map uses = {0};
    FOR_EACH (claim, storage->claims)
        map_put(&uses, hash_address(hash_address(0, claim->namespace), claim->name),
                arena_copy(&arena, &(struct claim_use){claim}, sizeof(struct claim_use)));
    FOR_EACH (pod, *pods) {
        FOR_EACH (volume, pod->spec->volumes) {
            struct claim_use *use = use_of(&uses, pod->spec, volume);
            if (use)
                use->pods++;
        }
    }
    FOR_EACH (pod, *pods)
        if (listed_pod_is_foreign(pod) && *pod->node)
            pod->spec_for_copies = spec_for_copies(catalog, &uses, pod->spec);
    map_free(&uses);
    arena_free(&arena);
}
