/* Joins a recording's playback to the pipelines of a scheduler configuration. */
#include "sim/verify/follower.h"

void follower_init(struct follower *follower, const struct scenario *scenario)
{
    *follower = (struct follower){scenario, scenario->workload->recording};
    struct cluster *cluster = scenario_create_view(scenario, 0);
    playback_init(&follower->playback, follower->recording, cluster);
    FOR_EACH (profile, scenario->config->profiles)
        vec_push(&follower->pipelines, pipeline_create(profile, cluster, scenario->engine, &follower->permits));
}

void follower_free(struct follower *follower)
{
    FOR_EACH (pipeline, follower->pipelines)
        pipeline_destroy(*pipeline);
    vec_free(&follower->pipelines);
    playback_free(&follower->playback);
    cluster_destroy(follower->playback.cluster);
}

static const struct profile *profile_for(const struct follower *follower, const struct recorded_pod *pod)
{
    return config_profile_for(follower->scenario->config, follower->scenario->catalog, pod->spec->scheduler_name);
}

struct binding follower_seek_binding(struct follower *follower, size_t position)
{
    playback_seek(&follower->playback, position);
    const struct step *step = follower_step(follower, position);
    const struct playback_pod *pod = &follower->playback.pods.items[step->subject];
    const struct profile *profile = profile_for(follower, follower_pod(follower, step));
    const struct node *node = cluster_find_node(follower->playback.cluster, follower_pod(follower, step)->node);
    return (struct binding){profile ? follower->pipelines.items[profile - follower->scenario->config->profiles.items]
                                    : NULL,
                            {&pod->pod, pod->shown_nominated, .skips_post_filter = true, .examines_all = true},
                            node && node->present ? node : NULL};
}

/* Pods with preferences are often rare, and they alone show the weights of the affinity plugins. So they are thinned
 * out apart from the others. */
step_positions follower_pick_bindings(const struct follower *follower, size_t limit)
{
    step_positions picked = {0};
    size_t totals[2] = {0}, seen[2] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t position = 0; position < follower->playback.steps.count; position++) {
            if (!follower_sees_binding(follower, position))
                continue;
            const struct recorded_pod *pod = follower_pod(follower, follower_step(follower, position));
            if (pod->pinned || profile_for(follower, pod) != follower->scenario->config->default_profile)
                continue;
            bool prefers = pod->spec->node_affinity.preferred.count || pod->spec->pod_affinity.preferred.count;
            size_t share = prefers ? limit / 3 : limit;
            if (!pass)
                totals[prefers]++;
            else if (seen[prefers]++ * share % MAX(totals[prefers], 1) < share)
                vec_push(&picked, position);
        }
    }
    return picked;
}
