/* Computes the bounds that preemption_bounds.h describes. A *lower* pod is one of lower priority than the preemptor. */
#include "plugins/preemption/preemption_bounds.h"

#include "base/lanes.h"
#include "sched/fast/hooks.h"

/* The cases for which a node's free resources are kept: without all lower pods, without the pods of its lowest
 * priority, without the largest of those in each resource, and with all its pods. */
enum level { WITHOUT_LOWER, WITHOUT_LOWEST, WITHOUT_ONE, AS_IT_IS, LEVELS };

/* Amounts are whole numbers that doubles hold exactly. */
struct bounds_block {
    double cpu[LEVELS][WORD_BITS], memory[LEVELS][WORD_BITS];
    /* The lowest priority on the node, negated, and the latest start among the pods of that priority. */
    double negated_lowest[WORD_BITS], latest_start_s[WORD_BITS];
    int32_t second_lowest[WORD_BITS];
    uint64_t versions[WORD_BITS], version;
    uint64_t has_victims; /* Nodes with lower pods, and with a slot for a pod once those are gone. */
    uint64_t has_budgets; /* Nodes where a budget covers a lower pod, which changes the order of reprieves. */
    /* The exact costs for a pod with this `need` are cached. The pods of a job preempt one after another, and the cost
     * on most nodes stays the same in between. */
    struct resources need;
    uint64_t victim_cost_is_known;
    struct victim_cost costs[WORD_BITS];
};

static void compute_node_bounds(struct bounds_block *block, const struct node *node, int32_t priority)
{
    int64_t cpu[LEVELS] = {0}, memory[LEVELS] = {0}, latest_start_s = INT64_MIN, lower = 0;
    int64_t free_cpu = node_free(node, RESOURCE_CPU), free_memory = node_free(node, RESOURCE_MEMORY),
            slots = node_free(node, RESOURCE_PODS);
    int32_t lowest = node->pods.count ? vec_last(&node->pods).priority : 0, second_lowest = INT32_MAX;
    FOR_EACH (nominee, node->nominees) {
        if ((*nominee)->priority >= priority) {
            free_cpu -= (*nominee)->requests.cpu.amount;
            free_memory -= (*nominee)->requests.memory.amount;
            slots--;
        }
    }
    for (size_t i = node->pods.count; i-- && node->pods.items[i].priority < priority; lower++) {
        const struct pod *pod = node->pods.items[i].pod;
        cpu[WITHOUT_LOWER] += pod->requests.cpu.amount;
        memory[WITHOUT_LOWER] += pod->requests.memory.amount;
        if (pod->priority != lowest) {
            second_lowest = MIN(second_lowest, pod->priority);
            continue;
        }
        cpu[WITHOUT_LOWEST] += pod->requests.cpu.amount;
        memory[WITHOUT_LOWEST] += pod->requests.memory.amount;
        cpu[WITHOUT_ONE] = MAX(cpu[WITHOUT_ONE], pod->requests.cpu.amount);
        memory[WITHOUT_ONE] = MAX(memory[WITHOUT_ONE], pod->requests.memory.amount);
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
    block->victim_cost_is_known &= ~bit(offset);
    bits_assign(&block->has_victims, offset, lower && slots + lower > 0);
}

static bool has_budgeted_victims(struct victim_search *search, struct cluster *cluster, const struct node *node,
                                 int32_t priority)
{
    for (size_t i = node->pods.count; i-- && node->pods.items[i].priority < priority;)
        if (victim_has_budget(search, cluster, node->pods.items[i].spec))
            return true;
    return false;
}

static void refresh(struct preemption_bounds *preemption_bounds, struct cluster *cluster, size_t index)
{
    struct bounds_table *table = preemption_bounds->table;
    struct bounds_block *block = &table->blocks.items[index];
    const uint64_t *versions = cluster->columns.versions + index * WORD_BITS;
    block->version = cluster->columns.block_versions[index];
    for (size_t offset = 0; offset < MIN(WORD_BITS, cluster->order.count - index * WORD_BITS); offset++) {
        if (block->versions[offset] == versions[offset])
            continue;
        const struct node *node = cluster->order.items[index * WORD_BITS + offset];
        block->versions[offset] = versions[offset];
        compute_node_bounds(block, node, table->priority);
        if (cluster->budgets.count)
            bits_assign(&block->has_budgets, offset,
                        has_budgeted_victims(preemption_bounds->search, cluster, node, table->priority));
    }
}

bool preemption_bounds_begin(struct preemption_bounds *preemption_bounds, struct victim_search *search,
                             const struct cycle *cycle)
{
    const struct columns *columns = &cycle->cluster->columns;
    if (!cycle_resources_come_first(cycle, &preemption_bounds->need) || !columns->resources[RESOURCE_CPU].exact ||
        !columns->resources[RESOURCE_MEMORY].exact)
        return false;
    if (preemption_bounds->budgets_version != cycle->cluster->budgets_version)
        preemption_bounds->tables_made = 0;
    preemption_bounds->budgets_version = cycle->cluster->budgets_version;
    size_t found = 0, count = MIN(preemption_bounds->tables_made, BOUNDS_TABLES);
    while (found < count && preemption_bounds->tables[found].priority != cycle->pod->priority)
        found++;
    struct bounds_table *table = preemption_bounds->table =
        &preemption_bounds->tables[found < count ? found : preemption_bounds->tables_made++ % BOUNDS_TABLES];
    vec_cover(&table->blocks, columns->blocks);
    if (found == count)
        memset(table->blocks.items, 0, table->blocks.count * sizeof *table->blocks.items);
    table->priority = cycle->pod->priority;
    preemption_bounds->search = search;
    preemption_bounds->bounds_victim_cost = !cycle->pod->requests.gpu_milli && !cycle->pod->spec->other_requests.count;
    return true;
}

/* A request of zero passes even on an overcommitted node. */
static double min_free_for(int64_t request)
{
    return request ? (double)request : -HUGE_VAL;
}

/* Whether the pod would fit if the resources that `level` frees were freed `times` over. */
static bool would_have_resources(const struct bounds_block *block, size_t offset, struct resources need,
                                 enum level level, int64_t times)
{
    double cpu = block->cpu[AS_IT_IS][offset], memory = block->memory[AS_IT_IS][offset];
    return cpu + (block->cpu[level][offset] - cpu) * (double)times >= min_free_for(need.millicpu) &&
           memory + (block->memory[level][offset] - memory) * (double)times >= min_free_for(need.memory_bytes);
}

/* A lower bound on the cost of any set of victims that lets the pod fit. The number of victims is worked out only as
 * far as is needed to compare it with `rival`'s. */
static struct victim_cost min_victim_cost(const struct bounds_block *block, size_t offset, struct resources need,
                                          const struct victim_cost *rival)
{
    int64_t lowest = -(int64_t)block->negated_lowest[offset], second = block->second_lowest[offset];
    if (!would_have_resources(block, offset, need, WITHOUT_LOWEST, 1))
        return (struct victim_cost){0, second, second - INT32_MIN, 1, INT64_MIN};
    int64_t victims = !would_have_resources(block, offset, need, WITHOUT_ONE, rival->victims)       ? rival->victims + 1
                      : !would_have_resources(block, offset, need, WITHOUT_ONE, rival->victims - 1) ? rival->victims
                                                                                                    : 1;
    return (struct victim_cost){0, lowest, victims * (lowest - INT32_MIN), victims,
                                -(int64_t)block->latest_start_s[offset]};
}

/* The cost that victims_find would arrive at if only resources mattered. */
static struct victim_cost exact_victim_cost(const struct bounds_block *block, const struct node *node,
                                            const struct pod *pod)
{
    size_t offset = node->position % WORD_BITS, first = node->pods.count;
    double cpu = block->cpu[WITHOUT_LOWER][offset] - min_free_for(block->need.millicpu);
    double memory = block->memory[WITHOUT_LOWER][offset] - min_free_for(block->need.memory_bytes);
    int64_t slots = node_free(node, RESOURCE_PODS) - 1;
    FOR_EACH (nominee, node->nominees)
        slots -= (*nominee)->priority >= pod->priority;
    for (; first && node->pods.items[first - 1].priority < pod->priority; first--)
        slots++;
    struct victim_cost victim_cost = {.highest_priority = INT64_MIN};
    for (size_t i = first; i < node->pods.count; i++) {
        const struct pod *lower = node->pods.items[i].pod;
        if (slots && (double)lower->requests.cpu.amount <= cpu && (double)lower->requests.memory.amount <= memory) {
            cpu -= (double)lower->requests.cpu.amount;
            memory -= (double)lower->requests.memory.amount;
            slots--;
        } else {
            victim_cost_add_victim(&victim_cost, lower->priority, lower->start_s);
        }
    }
    return victim_cost;
}

/* Whether the node would cost more than `rival`, or cost the same and lose the tie. */
static bool loses(struct bounds_block *block, const struct cycle *cycle, size_t position,
                  const struct victim_cost *rival, uint64_t rival_tie_breaker)
{
    size_t offset = position % WORD_BITS;
    if (!(block->victim_cost_is_known & bit(offset))) {
        struct victim_cost min_cost = min_victim_cost(block, offset, block->need, rival);
        if (victim_cost_compare(&min_cost, rival) > 0)
            return true;
        block->costs[offset] = exact_victim_cost(block, cycle->cluster->order.items[position], cycle->pod);
        block->victim_cost_is_known |= bit(offset);
    }
    int order = victim_cost_compare(&block->costs[offset], rival);
    return order > 0 || (order == 0 && hash_mix(cycle->pod->random_bits,
                                                cycle->cluster->columns.name_hashes[position]) <= rival_tie_breaker);
}

/* Returns the nodes on which the pod would fit without all lower pods. `worse` gets those among them that clearly lose
 * to `rival`, by the first steps of min_victim_cost. */
ALWAYS_INLINE uint64_t screen_block(enum kernel kernel, const struct bounds_block *block, const struct resources *need,
                                    const struct victim_cost *rival, uint64_t *worse)
{
    double cpu = min_free_for(need->millicpu), memory = min_free_for(need->memory_bytes);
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
PER_KERNEL(uint64_t, screen_block,
           (const struct bounds_block *block, const struct resources *need, const struct victim_cost *rival,
            uint64_t *worse),
           block, need, rival, worse);

struct screened_nodes preemption_bounds_screen(struct preemption_bounds *preemption_bounds, struct cycle *cycle,
                                               size_t block, uint64_t asked, const struct victim_cost *to_beat,
                                               uint64_t tie_breaker_to_beat)
{
    const struct columns *columns = &cycle->cluster->columns;
    struct bounds_block *own = &preemption_bounds->table->blocks.items[block];
    if (own->version != columns->block_versions[block])
        refresh(preemption_bounds, cycle->cluster, block);
    to_beat = preemption_bounds->bounds_victim_cost && to_beat && !to_beat->violations ? to_beat : NULL;
    uint64_t worse = 0,
             nodes = asked & screen_block_by_kernel[cycle->kernel](own, &preemption_bounds->need, to_beat, &worse);
    if (own->need.millicpu != preemption_bounds->need.millicpu ||
        own->need.memory_bytes != preemption_bounds->need.memory_bytes)
        own->victim_cost_is_known = 0;
    own->need = preemption_bounds->need;
    FOR_EACH_BIT (offset, to_beat ? nodes & ~worse & ~own->has_budgets : 0)
        worse |= (uint64_t)loses(own, cycle, block * WORD_BITS + offset, to_beat, tie_breaker_to_beat) << offset;
    /* The arrays count the pod's own nomination against it, so its nominated node always gets a what-if. */
    uint64_t nominated = cycle->nominated && cycle->nominated->position / WORD_BITS == block
                             ? asked & bit(cycle->nominated->position)
                             : 0;
    uint64_t barred = 0;
    worse &= ~own->has_budgets & cycle_only_resources_matter(cycle, block, nodes & ~nominated, &barred);
    cycle->blocked_beyond_resources |= barred != 0;
    return (struct screened_nodes){worse, (nodes | nominated) & ~worse & ~barred};
}

void preemption_bounds_free(struct preemption_bounds *preemption_bounds)
{
    for (size_t i = 0; i < BOUNDS_TABLES; i++)
        vec_free(&preemption_bounds->tables[i].blocks);
}
