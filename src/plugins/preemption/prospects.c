#include "plugins/preemption/prospects.h"

#include "base/lanes.h"

/* What a node would have free: with all lower pods gone; with those of its lowest priority; with the largest of those
 * in each resource; and as it is. */
enum level { WITHOUT_LOWER, WITHOUT_LOWEST, WITHOUT_ONE, AS_IT_IS, LEVELS };

/* Amounts are whole numbers that doubles hold exactly. */
struct prospect_block {
    double cpu[LEVELS][WORD_BITS], memory[LEVELS][WORD_BITS];
    double negated_lowest[WORD_BITS], latest_start_s[WORD_BITS]; /* The lowest priority, and the last of its pods. */
    int32_t second_lowest[WORD_BITS];
    uint64_t versions[WORD_BITS], version;
    uint64_t has_victims; /* And then a place for a pod. */
    uint64_t has_budgets; /* Over its lower pods, which then are spared in another order. */
    /* The pods of a job preempt one after another, and the harm on most nodes stays as it was. */
    struct room need;
    uint64_t harm_is_known;
    struct harm harms[WORD_BITS];
};

static void survey_node(struct prospect_block *block, const struct node *node, int32_t priority)
{
    int64_t cpu[LEVELS] = {0}, memory[LEVELS] = {0}, latest_start_s = INT64_MIN, lower = 0;
    int64_t free_cpu = node_free(node, RESOURCE_CPU), free_memory = node_free(node, RESOURCE_MEMORY),
            slots = node_free(node, RESOURCE_PODS);
    int32_t lowest = node->residents.count ? vec_last(&node->residents).priority : 0, second_lowest = INT32_MAX;
    FOR_EACH (nominee, node->nominees) {
        if ((*nominee)->priority >= priority) {
            free_cpu -= (*nominee)->demand.cpu.amount;
            free_memory -= (*nominee)->demand.memory.amount;
            slots--;
        }
    }
    for (size_t i = node->residents.count; i-- && node->residents.items[i].priority < priority; lower++) {
        const struct pod *pod = node->residents.items[i].pod;
        cpu[WITHOUT_LOWER] += pod->demand.cpu.amount;
        memory[WITHOUT_LOWER] += pod->demand.memory.amount;
        if (pod->priority != lowest) {
            second_lowest = MIN(second_lowest, pod->priority);
            continue;
        }
        cpu[WITHOUT_LOWEST] += pod->demand.cpu.amount;
        memory[WITHOUT_LOWEST] += pod->demand.memory.amount;
        cpu[WITHOUT_ONE] = MAX(cpu[WITHOUT_ONE], pod->demand.cpu.amount);
        memory[WITHOUT_ONE] = MAX(memory[WITHOUT_ONE], pod->demand.memory.amount);
        latest_start_s = MAX(latest_start_s, pod->start_s);
    }
    size_t offset = node->position % WORD_BITS;
    for (enum level level = 0; level < LEVELS; level++) {
        block->cpu[level][offset] = (double)(free_cpu + cpu[level]);
        block->memory[level][offset] = (double)(free_memory + memory[level]);
    }
    block->negated_lowest[offset] = (double)-(int64_t)lowest;
    block->latest_start_s[offset] = (double)latest_start_s;
    block->second_lowest[offset] = second_lowest;
    block->harm_is_known &= ~bit(offset);
    bits_assign(&block->has_victims, offset, lower && slots + lower > 0);
}

static bool has_budgeted_victims(struct victim_search *search, struct cluster *cluster, const struct node *node,
                                 int32_t priority)
{
    for (size_t i = node->residents.count; i-- && node->residents.items[i].priority < priority;)
        if (victim_has_budget(search, cluster, node->residents.items[i].spec))
            return true;
    return false;
}

static void refresh(struct prospects *prospects, struct cluster *cluster, size_t index)
{
    struct prospect_table *table = prospects->table;
    struct prospect_block *block = &table->blocks.items[index];
    const uint64_t *versions = cluster->columns.versions + index * WORD_BITS;
    block->version = cluster->columns.block_versions[index];
    for (size_t offset = 0; offset < MIN(WORD_BITS, cluster->order.count - index * WORD_BITS); offset++) {
        if (block->versions[offset] == versions[offset])
            continue;
        const struct node *node = cluster->order.items[index * WORD_BITS + offset];
        block->versions[offset] = versions[offset];
        survey_node(block, node, table->priority);
        if (cluster->objects->budgets.count)
            bits_assign(&block->has_budgets, offset,
                        has_budgeted_victims(prospects->search, cluster, node, table->priority));
    }
}

bool prospects_begin(struct prospects *prospects, struct victim_search *search, const struct cycle *cycle)
{
    const struct columns *columns = &cycle->cluster->columns;
    if (!cycle_room_comes_first(cycle, &prospects->need) || !columns->resources[RESOURCE_CPU].exact ||
        !columns->resources[RESOURCE_MEMORY].exact)
        return false;
    size_t found = 0, count = MIN(prospects->tables_made, PROSPECT_TABLES);
    while (found < count && prospects->tables[found].priority != cycle->pod->priority)
        found++;
    struct prospect_table *table = prospects->table =
        &prospects->tables[found < count ? found : prospects->tables_made++ % PROSPECT_TABLES];
    vec_cover(&table->blocks, columns->blocks);
    if (found == count)
        memset(table->blocks.items, 0, table->blocks.count * sizeof *table->blocks.items);
    table->priority = cycle->pod->priority;
    prospects->search = search;
    prospects->bounds_harm = !cycle->pod->demand.gpu_milli && !cycle->pod->spec->other_requests.count;
    return true;
}

/* A request of zero passes even on an overcommitted node. */
static double least_amount(int64_t request)
{
    return request ? (double)request : -HUGE_VAL;
}

static bool would_have_room(const struct prospect_block *block, size_t offset, struct room need, enum level level,
                            int64_t times)
{
    double cpu = block->cpu[AS_IT_IS][offset], memory = block->memory[AS_IT_IS][offset];
    return cpu + (block->cpu[level][offset] - cpu) * (double)times >= least_amount(need.millicpu) &&
           memory + (block->memory[level][offset] - memory) * (double)times >= least_amount(need.memory_bytes);
}

/* No set of victims that makes room does less. Their number matters only as far as it compares with `rival`'s. */
static struct harm least_harm(const struct prospect_block *block, size_t offset, struct room need,
                              const struct harm *rival)
{
    int64_t lowest = -(int64_t)block->negated_lowest[offset], second = block->second_lowest[offset];
    if (!would_have_room(block, offset, need, WITHOUT_LOWEST, 1))
        return (struct harm){0, second, second - INT32_MIN, 1, INT64_MIN};
    int64_t victims = !would_have_room(block, offset, need, WITHOUT_ONE, rival->victims)       ? rival->victims + 1
                      : !would_have_room(block, offset, need, WITHOUT_ONE, rival->victims - 1) ? rival->victims
                                                                                               : 1;
    return (struct harm){0, lowest, victims * (lowest - INT32_MIN), victims, -(int64_t)block->latest_start_s[offset]};
}

/* What victims_find would come to, if room were all that mattered. */
static struct harm exact_harm(const struct prospect_block *block, const struct node *node, const struct pod *pod)
{
    size_t offset = node->position % WORD_BITS, first = node->residents.count;
    double cpu = block->cpu[WITHOUT_LOWER][offset] - least_amount(block->need.millicpu);
    double memory = block->memory[WITHOUT_LOWER][offset] - least_amount(block->need.memory_bytes);
    int64_t slots = node_free(node, RESOURCE_PODS) - 1;
    FOR_EACH (nominee, node->nominees)
        slots -= (*nominee)->priority >= pod->priority;
    for (; first && node->residents.items[first - 1].priority < pod->priority; first--)
        slots++;
    struct harm harm = {.highest_priority = INT64_MIN};
    for (size_t i = first; i < node->residents.count; i++) {
        const struct pod *lower = node->residents.items[i].pod;
        if (slots && (double)lower->demand.cpu.amount <= cpu && (double)lower->demand.memory.amount <= memory) {
            cpu -= (double)lower->demand.cpu.amount;
            memory -= (double)lower->demand.memory.amount;
            slots--;
        } else {
            harm_add_victim(&harm, lower->priority, lower->start_s);
        }
    }
    return harm;
}

static bool loses(struct prospect_block *block, const struct cycle *cycle, size_t position, const struct harm *rival,
                  uint64_t rival_draw)
{
    size_t offset = position % WORD_BITS;
    if (!(block->harm_is_known & bit(offset))) {
        struct harm least = least_harm(block, offset, block->need, rival);
        if (harm_compare(&least, rival) > 0)
            return true;
        block->harms[offset] = exact_harm(block, cycle->cluster->order.items[position], cycle->pod);
        block->harm_is_known |= bit(offset);
    }
    int order = harm_compare(&block->harms[offset], rival);
    return order > 0 ||
           (order == 0 && hash_mix(cycle->pod->chance, cycle->cluster->columns.name_hashes[position]) <= rival_draw);
}

/* `worse` gets the nodes that plainly lose to `rival`, by the first steps of least_harm. */
ALWAYS_INLINE uint64_t sift(enum kernel kernel, const struct prospect_block *block, const struct room *need,
                            const struct harm *rival, uint64_t *worse)
{
    double cpu = least_amount(need->millicpu), memory = least_amount(need->memory_bytes);
    uint64_t nodes = block->has_victims &
                     both_at_least(kernel, block->cpu[WITHOUT_LOWER], cpu, block->memory[WITHOUT_LOWER], memory);
    if (!nodes || !rival)
        return nodes;
    enum level level = rival->victims == 1 ? WITHOUT_ONE : WITHOUT_LOWEST;
    double negated = -(double)rival->highest_priority;
    uint64_t level_with = both_at_least(kernel, block->cpu[level], cpu, block->memory[level], memory) &
                          both_at_least(kernel, block->negated_lowest, negated, block->latest_start_s,
                                        rival->victims == 1 ? -(double)rival->negated_start_s : -HUGE_VAL);
    *worse = nodes & ~level_with &
             ~both_at_least(kernel, block->negated_lowest, negated + 1, block->negated_lowest, negated + 1);
    return nodes;
}
PER_KERNEL(uint64_t, sift,
           (const struct prospect_block *block, const struct room *need, const struct harm *rival, uint64_t *worse),
           block, need, rival, worse);

struct outlook prospects_judge(struct prospects *prospects, struct cycle *cycle, size_t block, uint64_t asked,
                               const struct harm *to_beat, uint64_t draw_to_beat)
{
    const struct columns *columns = &cycle->cluster->columns;
    struct prospect_block *own = &prospects->table->blocks.items[block];
    if (own->version != columns->block_versions[block])
        refresh(prospects, cycle->cluster, block);
    to_beat = prospects->bounds_harm && to_beat && !to_beat->violations ? to_beat : NULL;
    uint64_t worse = 0, nodes = asked & sift_by_kernel[cycle->kernel](own, &prospects->need, to_beat, &worse);
    if (own->need.millicpu != prospects->need.millicpu || own->need.memory_bytes != prospects->need.memory_bytes)
        own->harm_is_known = 0;
    own->need = prospects->need;
    FOR_EACH_BIT (offset, to_beat ? nodes & ~worse & ~own->has_budgets : 0)
        worse |= (uint64_t)loses(own, cycle, block * WORD_BITS + offset, to_beat, draw_to_beat) << offset;
    /* A pod does not yield to its own nomination. */
    uint64_t nominated = cycle->nominated && cycle->nominated->position / WORD_BITS == block
                             ? asked & bit(cycle->nominated->position)
                             : 0;
    uint64_t barred = 0;
    worse &= ~own->has_budgets & cycle_only_room_matters(cycle, block, nodes & ~nominated, &barred);
    cycle->blocked_beyond_room |= barred != 0;
    return (struct outlook){worse, (nodes | nominated) & ~worse & ~barred};
}

void prospects_free(struct prospects *prospects)
{
    for (size_t i = 0; i < PROSPECT_TABLES; i++)
        vec_free(&prospects->tables[i].blocks);
}
