/* Lists the nodes that can take pods, with what each has free, so that a plan finds the first with room quickly. */
#include "modules/karpenter/karpenter.h"

void hosts_note_size(struct karpenter *karpenter, struct size size)
{
    struct size *smallest = &karpenter->hosts.smallest;
    karpenter->hosts.is_stale |= size.millicpu < smallest->millicpu || size.bytes < smallest->bytes;
    *smallest = (struct size){MIN(smallest->millicpu, size.millicpu), MIN(smallest->bytes, size.bytes)};
}

static void update_block(struct hosts *hosts, size_t block)
{
    int64_t millicpu = -1, bytes = -1;
    for (size_t i = block * HOST_BLOCK; i < MIN((block + 1) * HOST_BLOCK, hosts->nodes.count); i++) {
        millicpu = MAX(millicpu, hosts->millicpu.items[i]);
        bytes = MAX(bytes, hosts->bytes.items[i]);
    }
    hosts->most_millicpu.items[block] = millicpu;
    hosts->most_bytes.items[block] = bytes;
}

static void copy_room(struct hosts *hosts, const struct tracked_node *node)
{
    bool is_open = node->free.of[RESOURCE_PODS] > 0 && !node->is_candidate &&
                   node->free.of[RESOURCE_CPU] >= hosts->smallest.millicpu &&
                   node->free.of[RESOURCE_MEMORY] >= hosts->smallest.bytes;
    hosts->millicpu.items[node->position] = is_open ? node->free.of[RESOURCE_CPU] : -1;
    hosts->bytes.items[node->position] = is_open ? node->free.of[RESOURCE_MEMORY] : -1;
}

void hosts_update(struct hosts *hosts, const struct tracked_node *node)
{
    bool was_closed = hosts->millicpu.items[node->position] < 0;
    copy_room(hosts, node);
    if (!was_closed || hosts->millicpu.items[node->position] >= 0)
        update_block(hosts, node->position / HOST_BLOCK);
}

void hosts_list(struct karpenter *karpenter)
{
    struct hosts *hosts = &karpenter->hosts;
    size_t count = karpenter->by_name.count;
    vec_cover(&hosts->millicpu, count);
    vec_cover(&hosts->bytes, count);
    vec_cover(&hosts->most_millicpu, count / HOST_BLOCK);
    vec_cover(&hosts->most_bytes, count / HOST_BLOCK);
    hosts->nodes.count = 0;
    for (int is_initialized = 1; is_initialized >= 0; is_initialized--) {
        FOR_EACH (node, karpenter->by_name) {
            if ((*node)->state != NODE_STAYING || (*node)->is_initialized != is_initialized)
                continue;
            (*node)->position = hosts->nodes.count;
            vec_push(&hosts->nodes, *node);
            copy_room(hosts, *node);
        }
    }
    for (size_t block = 0; block * HOST_BLOCK < hosts->nodes.count; block++)
        update_block(hosts, block);
    hosts->is_stale = false;
}

void hosts_free(struct hosts *hosts)
{
    vec_free(&hosts->nodes);
    vec_free(&hosts->millicpu);
    vec_free(&hosts->bytes);
    vec_free(&hosts->most_millicpu);
    vec_free(&hosts->most_bytes);
}
