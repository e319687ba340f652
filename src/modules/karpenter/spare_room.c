/* Bounds how much of the candidates' requests the other nodes can take, and so what a replacement must hold. */
#include "modules/karpenter/spare_room.h"

static struct size sum_of(struct size left, struct size right)
{
    return (struct size){left.millicpu + right.millicpu, left.bytes + right.bytes};
}

static struct size left_over(struct size size, struct size taken)
{
    return (struct size){MAX(size.millicpu - taken.millicpu, 0), MAX(size.bytes - taken.bytes, 0)};
}

static struct size larger_of(struct size left, struct size right)
{
    return (struct size){MAX(left.millicpu, right.millicpu), MAX(left.bytes, right.bytes)};
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct size *)b)->millicpu, ((const struct size *)a)->millicpu);
}

struct spare_room spare_room_find(const struct karpenter *karpenter)
{
    const struct hosts *hosts = &karpenter->hosts;
    struct spare_room room = {0};
    for (size_t i = 0; i < hosts->nodes.count; i++) {
        struct size gap = {hosts->millicpu.items[i], hosts->bytes.items[i]};
        if (gap.millicpu < 0 || !hosts->nodes.items[i]->is_initialized)
            continue;
        vec_push(&room.gaps, gap);
        room.total = sum_of(room.total, gap);
    }
    vec_sort(&room.gaps, compare_sizes);
    return room;
}

void spare_room_free(struct spare_room *room)
{
    vec_free(&room->gaps);
}

/* Returns a bound on what the gaps can take of the node's pods. The pods come in falling order of CPU, and each can use
 * only the gaps that have as much CPU as it needs. A pod may be split among those. */
static struct size most_taken(const struct spare_room *room, const struct tracked_node *node)
{
    struct size taken = {0}, open = {0};
    int64_t widest_bytes = -1;
    for (size_t i = 0, next = 0; i < node->movers; i++) {
        struct size pod = footprint_size(&node->residents.items[i].requests);
        for (; next < room->gaps.count && room->gaps.items[next].millicpu >= pod.millicpu; next++) {
            open = sum_of(open, room->gaps.items[next]);
            widest_bytes = MAX(widest_bytes, room->gaps.items[next].bytes);
        }
        if (pod.bytes <= widest_bytes)
            taken = (struct size){MIN(taken.millicpu + pod.millicpu, open.millicpu),
                                  MIN(taken.bytes + pod.bytes, open.bytes)};
    }
    return taken;
}

static bool cheaper_machine_holds(const struct karpenter *karpenter, struct size size, double price)
{
    struct footprint requests = {.of[RESOURCE_CPU] = size.millicpu, .of[RESOURCE_MEMORY] = size.bytes};
    FOR_EACH (pool, karpenter->pools) {
        if (!pool_launches_nodes(*pool))
            continue;
        const struct node_pool *spec = (*pool)->spec;
        struct options options = spec->options;
        if (pool_keep_holding(*pool, &options, &requests, (host_ports){0}) &&
            options_offer_below(&spec->space, &options, price))
            return true;
    }
    return false;
}

/* Whether a replacement that holds this could cost less than the nodes. A single node remembers what was too much. */
static bool may_hold(struct size size, struct tracked_node *const *nodes, size_t count)
{
    struct tracked_node *first = *nodes;
    if (!size.millicpu && !size.bytes)
        return true;
    if (count == 1 && first->too_much_version == first->karpenter->pools_version &&
        size.millicpu >= first->too_much.millicpu && size.bytes >= first->too_much.bytes)
        return false;
    if (cheaper_machine_holds(first->karpenter, size, nodes_price(nodes, count)))
        return true;
    if (count == 1) {
        first->too_much = size;
        first->too_much_version = first->karpenter->pools_version;
    }
    return false;
}

bool spare_room_may_pay(const struct spare_room *room, struct tracked_node *const *nodes, size_t count)
{
    struct size moving = {0}, stuck = {0};
    for (size_t i = 0; i < count; i++) {
        /* A plan leaves out the pods that a strict budget holds. */
        if (nodes[i]->has_strict_budget)
            return true;
        moving = sum_of(moving, footprint_size(&nodes[i]->moving));
    }
    struct size left = left_over(moving, room->total);
    if (!may_hold(left, nodes, count))
        return false;
    for (size_t i = 0; i < count; i++)
        stuck = sum_of(stuck, left_over(footprint_size(&nodes[i]->moving), most_taken(room, nodes[i])));
    return may_hold(larger_of(left, stuck), nodes, count);
}
