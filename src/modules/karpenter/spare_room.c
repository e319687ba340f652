/* Bounds how much of the candidates' requests the other nodes can take, and so what a replacement must hold. */
#include "modules/karpenter/spare_room.h"

static int compare_gaps(const void *a, const void *b)
{
    return COMPARE(((const struct size *)b)->millicpu, ((const struct size *)a)->millicpu);
}

struct spare_room spare_room_find(struct karpenter *karpenter)
{
    const struct hosts *hosts = &karpenter->hosts;
    struct spare_room room = {karpenter};
    for (size_t i = 0; i < hosts->nodes.count; i++) {
        struct size gap = {hosts->millicpu.items[i], hosts->bytes.items[i]};
        if (gap.millicpu < karpenter->smallest.millicpu || gap.bytes < karpenter->smallest.bytes ||
            !hosts->nodes.items[i]->is_initialized)
            continue;
        vec_push(&room.gaps, gap);
        room.total = (struct size){room.total.millicpu + gap.millicpu, room.total.bytes + gap.bytes};
    }
    vec_sort(&room.gaps, compare_gaps);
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
    size_t next = 0;
    for (size_t i = 0; i < node->movers; i++) {
        const int64_t *requests = node->residents.items[i].requests.of;
        for (; next < room->gaps.count && room->gaps.items[next].millicpu >= requests[RESOURCE_CPU]; next++) {
            struct size gap = room->gaps.items[next];
            open = (struct size){open.millicpu + gap.millicpu, open.bytes + gap.bytes};
            widest_bytes = MAX(widest_bytes, gap.bytes);
        }
        if (requests[RESOURCE_MEMORY] <= widest_bytes)
            taken = (struct size){MIN(taken.millicpu + requests[RESOURCE_CPU], open.millicpu),
                                  MIN(taken.bytes + requests[RESOURCE_MEMORY], open.bytes)};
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
        if (!pool_keep_holding(*pool, &options, &requests, (host_ports){0}))
            continue;
        for (enum capacity_type kind = 0; kind < CAPACITY_TYPES; kind++) {
            const uint64_t *dear = types_costing_at_least(spec->space.table, kind, price);
            for (size_t i = 0; options_allow(&options, kind) && i < spec->space.table->words; i++)
                if (options.types[i] & ~dear[i])
                    return true;
        }
    }
    return false;
}

static struct size left_over(struct size moving, struct size taken)
{
    return (struct size){MAX(moving.millicpu - taken.millicpu, 0), MAX(moving.bytes - taken.bytes, 0)};
}

static bool is_known_too_much(const struct tracked_node *node, struct size size)
{
    return node->too_much_version == node->karpenter->pools_version && size.millicpu >= node->too_much.millicpu &&
           size.bytes >= node->too_much.bytes;
}

bool spare_room_may_pay(const struct spare_room *room, struct tracked_node *const *nodes, size_t count)
{
    const struct karpenter *karpenter = room->karpenter;
    struct size moving = {0}, taken = {0};
    double price = 0;
    for (size_t i = 0; i < count; i++) {
        /* A plan leaves out the pods that a strict budget holds. */
        if (nodes[i]->has_strict_budget || world_scenario(karpenter->world)->engine.engine != ENGINE_FAST)
            return true;
        moving = (struct size){moving.millicpu + nodes[i]->moving.of[RESOURCE_CPU],
                               moving.bytes + nodes[i]->moving.of[RESOURCE_MEMORY]};
        price += nodes[i]->price;
    }
    if (count == 1 && is_known_too_much(*nodes, left_over(moving, room->total)))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct size own = most_taken(room, nodes[i]);
        taken = (struct size){MIN(taken.millicpu + own.millicpu, room->total.millicpu),
                              MIN(taken.bytes + own.bytes, room->total.bytes)};
    }
    struct size left = left_over(moving, taken);
    if (count == 1 && is_known_too_much(*nodes, left))
        return false;
    if ((!left.millicpu && !left.bytes) || cheaper_machine_holds(karpenter, left, price))
        return true;
    if (count == 1) {
        (*nodes)->too_much = left;
        (*nodes)->too_much_version = karpenter->pools_version;
    }
    return false;
}
