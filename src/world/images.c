/* A node's status gains the images of the pods that the node runs. Mirrors Images in pkg/kubelet/nodestatus/setters.go,
 * which lists a node's largest images. Only scores depend on images, so a report wakes no pod and needs no timer. */
#include "world/internal/state.h"

/* The kubelet's defaults for nodeStatusUpdateFrequency and nodeStatusMaxImages. */
#define STATUS_PERIOD_US (10 * SECOND_US)
enum { MAX_IMAGES = 50 };

struct image_pull {
    const struct machine *machine;
    const struct image *image;
    int64_t pulled_us;
};

static void learn_sizes(struct images *images, image_list list)
{
    FOR_EACH (image, list) {
        const struct image *known = map_get(&images->sizes, (uintptr_t)image->name);
        if (!known || known->bytes < image->bytes)
            map_put(&images->sizes, (uintptr_t)image->name, image);
    }
}

void images_init(struct world *world)
{
    FOR_EACH (node, world->scenario->objects->nodes)
        learn_sizes(&world->images, (*node)->images);
    learn_sizes(&world->images, world->scenario->workload->images);
}

void images_free(struct images *images)
{
    map_free(&images->sizes);
    vec_free(&images->pulls);
}

static bool is_listed(const struct cluster *cluster, const struct node *node, symbol name)
{
    const struct cached_image *image = cluster_find_image(cluster, name);
    return image && node_has_image(node, image);
}

void images_note_start(struct world *world, const struct pod_instance *instance)
{
    /* The input already says what the kubelet reported of the pods that were running at time zero. */
    bool was_running = instance->was_found_placed && !instance->bound_us;
    if (was_running || instance->readiness == READINESS_NEVER_STARTS)
        return;
    FOR_EACH (name, instance_pod(instance)->spec->images) {
        const struct image *image = map_get(&world->images.sizes, (uintptr_t)*name);
        if (image && !is_listed(world->cluster, instance->node, *name))
            vec_push(&world->images.pulls,
                     (struct image_pull){world->machines.items[instance->node->id], image, world->now_us});
    }
}

/* A status lists an image under its digest and under its tag, one after the other. Returns whether the name at this
 * index may belong to the same image as the one before it. */
static bool is_further_name(image_list list, size_t index)
{
    const struct image *image = &list.items[index];
    return index && image[-1].bytes == image->bytes && !strchr(image[-1].name, '@') != !strchr(image->name, '@');
}

/* Adds the image to the node's list. In a full list it takes the place of the smallest image, if it is larger. A list
 * that is longer than the default limit shows that the limit was lifted. */
static void add_image(struct cluster *cluster, const struct node *node, const struct image *image)
{
    image_list old = cluster_node_images(cluster, node);
    size_t count = 0, smallest = 0;
    for (size_t i = 0; i < old.count; i += i + 1 < old.count && is_further_name(old, i + 1) ? 2 : 1) {
        count++;
        smallest = old.items[i].bytes < old.items[smallest].bytes ? i : smallest;
    }
    if (count == MAX_IMAGES && image->bytes <= old.items[smallest].bytes)
        return;
    VEC(struct image) list = {0};
    for (size_t i = 0; i < old.count; i++)
        if (count != MAX_IMAGES || (i != smallest && !(i == smallest + 1 && is_further_name(old, i))))
            vec_push(&list, old.items[i]);
    vec_push(&list, *image);
    cluster_set_images(cluster, node, (image_list){list.items, list.count});
    vec_free(&list);
}

void images_report(struct world *world)
{
    struct images *images = &world->images;
    for (; images->reported < images->pulls.count; images->reported++) {
        const struct image_pull *pull = &images->pulls.items[images->reported];
        const struct machine *machine = pull->machine;
        if (world->now_us - pull->pulled_us < STATUS_PERIOD_US)
            return;
        if (machine->exists && machine->node->present && machine->joined_us <= pull->pulled_us &&
            !is_listed(world->cluster, machine->node, pull->image->name))
            add_image(world->cluster, machine->node, pull->image);
    }
    images->pulls.count = images->reported = 0;
}
