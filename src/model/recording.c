/* Sums up and frees a recording. */
#include "model/recording.h"

struct recorded_totals recording_totals(const struct recording *recording)
{
    struct recorded_totals totals = {recording->pods.count};
    FOR_EACH (pod, recording->pods) {
        totals.unbound += !pod->node;
        totals.preemptions += pod->disruption == DISRUPTION_PREEMPTED;
        if (!pod->binding_is_seen)
            continue;
        double wait_s = to_seconds(MAX(pod->bound.time_us - pod->created.time_us, 0));
        totals.wait_mean_s += (wait_s - totals.wait_mean_s) / (double)++totals.bindings;
        totals.wait_max_s = MAX(totals.wait_max_s, wait_s);
    }
    return totals;
}

void recording_free(struct recording *recording)
{
    FOR_EACH (node, recording->nodes)
        vec_free(&node->states);
    FOR_EACH (pod, recording->pods)
        vec_free(&pod->updates);
    vec_free(&recording->nodes);
    vec_free(&recording->pods);
    vec_free(&recording->nominations);
    vec_free(&recording->gaps);
    warnings_free(&recording->replay_warnings);
}
