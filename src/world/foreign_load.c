/* Applies --load to the dumped pods whose owner is not simulated, such as an operator's. The pods of one owner are
 * scaled together, as the replicas of a Deployment are. */
#include "world/internal/foreign_load.h"

#include "base/hash.h"
#include "world/internal/state.h"

struct foreign_owner {
    int64_t found, wanted, seen;
};

static uint64_t owner_hash(const struct pod_spec *spec)
{
    return hash_text(hash_text(hash_text(0, spec->namespace), spec->owner.kind), spec->owner.name);
}

static void add_copy(struct world *world, const struct listed_pod *pod, int64_t number)
{
    struct listed_pod copy = *pod;
    copy.name = arena_format(&world->arena, "%s%c%d", pod->name, COPY_MARK, (int)number);
    copy.spec = pod->spec_for_copies ? pod->spec_for_copies : pod->spec;
    copy.node = copy.nominated_node = world->scenario->catalog->known.empty;
    /* The copy of a running pod is new. The copy of a pod that was pending in the dump is as stuck as that pod. */
    copy.uid = *pod->node ? 0 : pod->uid;
    copy.readiness = pod->is_revision_broken ? pod->readiness : READINESS_READY;
    add_listed_pod(world, &copy, 0);
}

void add_listed_pods_under_load(struct world *world, int64_t latest_start_s)
{
    const struct scenario *scenario = world->scenario;
    struct arena arena = {0};
    struct map owners = {0};
    bool is_scaled = load_is_scaled(&scenario->load);
    FOR_EACH (pod, scenario->pods) {
        if (!is_scaled || !listed_pod_is_foreign(*pod))
            continue;
        uint64_t key = owner_hash((*pod)->spec);
        struct foreign_owner *owner = map_get(&owners, key);
        if (!owner)
            map_put(&owners, key, owner = arena_new(&arena, struct foreign_owner, 1));
        owner->wanted = scale_randomly(++owner->found, load_factor(&scenario->load, (*pod)->spec->namespace),
                                       world_seed(world), key);
    }
    FOR_EACH (pod, scenario->pods) {
        struct foreign_owner *owner =
            is_scaled && listed_pod_is_foreign(*pod) ? map_get(&owners, owner_hash((*pod)->spec)) : NULL;
        int64_t count = owner ? owner->wanted / owner->found + (owner->seen++ < owner->wanted % owner->found) : 1;
        if (count)
            add_listed_pod(world, *pod, latest_start_s);
        for (int64_t number = 2; number <= count; number++)
            add_copy(world, *pod, number);
    }
    map_free(&owners);
    arena_free(&arena);
}
