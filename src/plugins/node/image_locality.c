/* ImageLocality. Mirrors pkg/scheduler/framework/plugins/imagelocality/image_locality.go. It always uses the current
 * number of nodes that have an image, whereas kube-scheduler refreshes a node's copy of that number only when the
 * node changes. See sumImageScores and calculatePriority there. */
#include "model/features.h"
#include "plugins/registry.h"
#include "sched/cycle.h"

#define MEBIBYTE ((int64_t)1 << 20)

struct wanted_image {
    const struct cached_image *image;
    int64_t credit_bytes;
};

struct state {
    VEC(struct wanted_image) wanted;
};

static void stop(void *state)
{
    vec_free(&((struct state *)state)->wanted);
}

static void want_images(struct state *state, const struct cycle *cycle, symbol_list names)
{
    FOR_EACH (name, names) {
        const struct cached_image *image = cluster_find_image(cycle->cluster, *name);
        if (image && !cycle->sees_empty_nodes)
            vec_push(&state->wanted, (struct wanted_image){image, (int64_t)((double)image->bytes *
                                                                            ((double)image->node_count /
                                                                             (double)cycle->cluster->order.count))});
    }
}

static enum score_plan pre_score(void *context, struct cycle *cycle)
{
    struct state *state = context;
    state->wanted.count = 0;
    want_images(state, cycle, cycle->pod->spec->images);
    if (has_feature(&cycle->cluster->kubernetes, FEATURE_IMAGE_VOLUMES_SCORED))
        want_images(state, cycle, cycle->pod->spec->volume_images);
    return state->wanted.count ? SCORE_EACH_NODE : SCORE_UNIFORM;
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    const struct state *state = context;
    int64_t min_bytes = 23 * MEBIBYTE, max_bytes = 1000 * MEBIBYTE * (int64_t)cycle->pod->spec->images.count, sum = 0;
    FOR_EACH (wanted, state->wanted)
        sum += node_has_image(node, wanted->image) ? MIN(wanted->credit_bytes, max_bytes) : 0;
    return sum <= min_bytes ? 0 : SCORE_MAX * (MIN(sum, max_bytes) - min_bytes) / (max_bytes - min_bytes);
}

const struct plugin plugin_image_locality = {
    .name = "ImageLocality",
    .summary = "favours nodes that already have the pod's images",
    .points = AT(SCORE),
    .state_size = sizeof(struct state),
    .stop = stop,
    .pre_score = pre_score,
    .score = score,
};
