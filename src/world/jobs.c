/* Decides which pods make one job, for the schedulers that place whole jobs. A job is a gang, or the pods that
 * arrive in the same instant from one controller or from one row of a trace. */
#include "world/internal/state.h"

/* This bit keeps the ids of gangs apart from those of other jobs. */
#define GANG_JOB_BIT ((uint64_t)1 << 63)

/* Returns a hash of the pod's controller or row of the trace, or 0 if it has neither. */
static uint64_t origin_of(const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    const char *mark = instance->is_traced ? strrchr(pod->name, MEMBER_MARK) : NULL;
    if (!mark)
        return *pod->spec->owner.name ? pod_spec_family(pod->spec) : 0;
    /* In a name such as a#3~2, the part after the pod's number tells the copies under --load apart. */
    uint64_t row = XXH3_64bits_withSeed(pod->name, (size_t)(mark - pod->name), (uintptr_t)pod->spec->namespace);
    return hash_text(row, mark + 1 + strspn(mark + 1, "0123456789"));
}

uint64_t jobs_assign(struct world *world, const struct pod_instance *instance)
{
    struct jobs *jobs = &world->jobs;
    if (instance_pod(instance)->gang)
        return GANG_JOB_BIT | instance_pod(instance)->gang->number;
    uint64_t origin = origin_of(instance);
    if (!origin)
        return 0;
    if (jobs->instant_us != world->now_us) {
        map_free(&jobs->earlier);
        *jobs = (struct jobs){world->now_us, .count = jobs->count};
    }
    if (origin == jobs->latest_origin)
        return jobs->latest;
    if (jobs->latest)
        map_put(&jobs->earlier, jobs->latest_origin, GSIZE_TO_POINTER(jobs->latest));
    uint64_t known = GPOINTER_TO_SIZE(map_get(&jobs->earlier, origin));
    jobs->latest_origin = origin;
    return jobs->latest = known ? known : ++jobs->count;
}

bool instance_is_service(const struct pod_instance *instance)
{
    enum owner_type owner = instance_pod(instance)->spec->owner.type;
    return owner == OWNER_REPLICA_SET || owner == OWNER_STATEFUL_SET ||
           (owner != OWNER_JOB && instance->duration_us == TIME_NEVER);
}
