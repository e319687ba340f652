/* Takes from a dump the pods that a recording shows only in part, or not at all. */
#include "model/pod.h"
#include "readers/recordings/reconstruct.h"

int64_t dump_earliest_us(const struct objects *dump)
{
    int64_t created_s = 0;
    FOR_EACH (pod, dump->pods)
        created_s = MAX(created_s, pod->created_s);
    return created_s * SECOND_US;
}

struct recorded_pod pod_from_dump(const struct listed_pod *listed, const struct recording *recording)
{
    struct recorded_pod pod =
        recorded_pod_blank((struct moment){listed->created_s * SECOND_US, BEFORE_RECORDING}, listed->where);
    pod.name = listed->name;
    pod.spec = listed->spec;
    pod.owner = recorded_owner(listed->spec);
    pod.pinned = listed->pinned;
    pod.is_finite = listed->is_finite;
    if (*listed->node) {
        pod.node = listed->node;
        pod.bound = (struct moment){MIN(MAX(listed->start_time_s, listed->created_s) * SECOND_US, recording->start_us),
                                    BEFORE_RECORDING};
    }
    return pod;
}

void add_unseen_pods(const struct objects *dump, struct objects *objects, struct recording *recording)
{
    struct map seen = {0}, listed_namespaces = {0};
    FOR_EACH (pod, recording->pods) {
        map_put(&seen, pod_identity(pod->spec, pod->name), pod);
        /* A watch or a history shows all the pods of a namespace if it shows any from before its start. */
        if (recording->kind != RECORDING_AUDIT && pod->created.order == BEFORE_RECORDING)
            map_put(&listed_namespaces, (uintptr_t)pod->spec->namespace, pod);
    }
    FOR_EACH (listed, dump->pods) {
        if (map_get(&seen, pod_identity(listed->spec, listed->name)))
            continue;
        if (!listed->uid)
            vec_push(&objects->pods, *listed);
        else if (listed->created_s * SECOND_US <= recording->start_us && listed->grace_left_us < 0 &&
                 !map_get(&listed_namespaces, (uintptr_t)listed->spec->namespace))
            vec_push(&recording->pods, pod_from_dump(listed, recording));
    }
    map_free(&seen);
    map_free(&listed_namespaces);
}
