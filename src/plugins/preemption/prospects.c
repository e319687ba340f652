#include "plugins/preemption/prospects.h"

struct two_amounts {
    int64_t millicpu, memory_bytes;
};

struct prospect {
    uint64_t version;
    struct two_amounts room; /* With all lower pods gone; negative if there are none, or no place for a pod. */
};

/* The pods of a node's lowest priority. */
struct cheapest_pods {
    struct two_amounts free, sum, largest;
    int64_t latest_start_s;
    int32_t priority, next_priority;
};

static void add(struct two_amounts *sum, const struct pod *pod, int sign)
{
    sum->millicpu += sign * pod->demand.cpu.amount;
    sum->memory_bytes += sign * pod->demand.memory.amount;
}

G_GNUC_NO_INLINE static void survey_node(struct prospect_table *table, const struct node *node, uint64_t version)
{
    struct cheapest_pods cheapest = {{node_free(node, RESOURCE_CPU), node_free(node, RESOURCE_MEMORY)},
                                     .latest_start_s = INT64_MIN,
                                     .next_priority = INT32_MAX};
    int64_t slots = node_free(node, RESOURCE_PODS), lower = 0;
    FOR_EACH (nominee, node->nominees) {
        if ((*nominee)->priority >= table->priority) {
            add(&cheapest.free, *nominee, -1);
            slots--;
        }
    }
    struct two_amounts room = cheapest.free;
    for (size_t i = node->residents.count; i-- && node->residents.items[i].priority < table->priority; lower++) {
        const struct pod *pod = node->residents.items[i].pod;
        add(&room, pod, 1);
        if (lower && pod->priority != cheapest.priority) {
            cheapest.next_priority = MIN(cheapest.next_priority, pod->priority);
            continue;
        }
        cheapest.priority = pod->priority;
        add(&cheapest.sum, pod, 1);
        cheapest.largest = (struct two_amounts){MAX(cheapest.largest.millicpu, pod->demand.cpu.amount),
                                                MAX(cheapest.largest.memory_bytes, pod->demand.memory.amount)};
        cheapest.latest_start_s = MAX(cheapest.latest_start_s, pod->start_s);
    }
    /* A request of zero passes even on an overcommitted node. */
    table->prospects.items[node->position] = (struct prospect){
        version, lower && slots + lower > 0 ? (struct two_amounts){MAX(room.millicpu, 0), MAX(room.memory_bytes, 0)}
                                            : (struct two_amounts){-1, -1}};
    table->cheapest.items[node->position] = cheapest;
}

bool prospects_begin(struct prospects *prospects, const struct cycle *cycle)
{
    if (!cycle_room_comes_first(cycle, &prospects->need))
        return false;
    size_t found = 0, count = MIN(prospects->tables_made, PROSPECT_TABLES);
    while (found < count && prospects->tables[found].priority != cycle->pod->priority)
        found++;
    struct prospect_table *table = prospects->table =
        &prospects->tables[found < count ? found : prospects->tables_made++ % PROSPECT_TABLES];
    vec_cover(&table->prospects, cycle->cluster->order.count);
    vec_cover(&table->cheapest, cycle->cluster->order.count);
    if (found == count)
        memset(table->prospects.items, 0, table->prospects.count * sizeof *table->prospects.items);
    table->priority = cycle->pod->priority;
    prospects->bounds_harm = !cycle->cluster->objects->budgets.count && !cycle->pod->demand.gpu_milli &&
                             !cycle->pod->spec->other_requests.count;
    return true;
}

static bool covers(struct two_amounts amounts, int64_t times, struct two_amounts shortfall)
{
    return (__int128_t)amounts.millicpu * times >= shortfall.millicpu &&
           (__int128_t)amounts.memory_bytes * times >= shortfall.memory_bytes;
}

/* No set of victims that makes room does less. Their number matters only as far as it compares with `rival`'s. */
static struct harm least_harm(const struct cheapest_pods *cheapest, struct room need, const struct harm *rival)
{
    struct two_amounts shortfall = {need.millicpu ? need.millicpu - cheapest->free.millicpu : 0,
                                    need.memory_bytes ? need.memory_bytes - cheapest->free.memory_bytes : 0};
    if (!covers(cheapest->sum, 1, shortfall))
        return (struct harm){0, cheapest->next_priority, (int64_t)cheapest->next_priority - INT32_MIN, 1, INT64_MIN};
    int64_t victims = !covers(cheapest->largest, rival->victims, shortfall)       ? rival->victims + 1
                      : !covers(cheapest->largest, rival->victims - 1, shortfall) ? rival->victims
                                                                                  : 1;
    return (struct harm){0, cheapest->priority, victims * ((int64_t)cheapest->priority - INT32_MIN), victims,
                         -cheapest->latest_start_s};
}

enum outlook prospects_judge(struct prospects *prospects, const struct cycle *cycle, size_t position,
                             const struct harm *to_beat, uint64_t draw_to_beat)
{
    const struct columns *columns = &cycle->cluster->columns;
    const struct prospect *prospect = &prospects->table->prospects.items[position];
    /* A pod does not yield to its own nomination. */
    if (cycle->nominated && cycle->nominated->position == position)
        return OUTLOOK_OPEN;
    if (prospect->version != columns->versions[position])
        survey_node(prospects->table, cycle->cluster->order.items[position], columns->versions[position]);
    if ((prospect->room.millicpu < prospects->need.millicpu) |
        (prospect->room.memory_bytes < prospects->need.memory_bytes))
        return OUTLOOK_NO_ROOM;
    if (!to_beat || !prospects->bounds_harm)
        return OUTLOOK_OPEN;
    struct harm least = least_harm(&prospects->table->cheapest.items[position], prospects->need, to_beat);
    int order = harm_compare(&least, to_beat);
    bool loses =
        order > 0 || (order == 0 && hash_mix(cycle->pod->chance, columns->name_hashes[position]) <= draw_to_beat);
    return loses && cycle_only_room_matters(cycle, position) ? OUTLOOK_WORSE : OUTLOOK_OPEN;
}

void prospects_free(struct prospects *prospects)
{
    for (size_t i = 0; i < PROSPECT_TABLES; i++) {
        vec_free(&prospects->tables[i].prospects);
        vec_free(&prospects->tables[i].cheapest);
    }
}
