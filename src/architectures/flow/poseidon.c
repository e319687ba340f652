/* Poseidon's cost model: a class of pods reaches each slot of a machine at the load that the machine would then have.
 */
#include "architectures/flow/round.h"

enum { COST_SCALE = 1000, UNSCHEDULED_COST = 2560000, GREATEST_COST = 5 * COST_SCALE };

static const char *const preference_plugins[] = {"NodeAffinity", "InterPodAffinity", "TaintToleration"};

struct way {
    uint32_t position, slot;
    int32_t cost;
};

/* What is in use, and the size. */
struct gauge {
    double millicpu, bytes, all_millicpu, all_bytes;
};

struct builder {
    struct round *round;
    VEC(struct gauge) gauges; /* By position. */
    VEC(int32_t) penalties;   /* By place among the feasible nodes. */
    VEC(struct way) ways;
    struct map slots; /* Vertices, by position and slot. */
};

static void read_gauges(struct builder *builder)
{
    const struct scheduling *scheduling = builder->round->scheduling;
    FOR_EACH (item, scheduling->cluster->order) {
        const struct node *node = *item;
        struct gauge gauge = {
            (double)node->requested.amounts[RESOURCE_CPU], (double)node->requested.amounts[RESOURCE_MEMORY],
            (double)MAX(node->allocatable[RESOURCE_CPU], 1), (double)MAX(node->allocatable[RESOURCE_MEMORY], 1)};
        struct node_load load = telemetry_of_node(&scheduling->cluster->telemetry, node->id);
        if (scheduling->architecture->flow.weighs_usage && load.is_known) {
            gauge.millicpu = load.latest_millicpu;
            gauge.bytes = load.latest_bytes;
        }
        vec_push(&builder->gauges, gauge);
    }
}

static int32_t load_cost(const struct gauge *gauge, const struct pod *pod, size_t slot)
{
    double cpu = (gauge->millicpu + (double)slot * (double)pod->requests.cpu.amount) / gauge->all_millicpu;
    double memory = (gauge->bytes + (double)slot * (double)pod->requests.memory.amount) / gauge->all_bytes;
    cpu = MIN(cpu, 1);
    memory = MIN(memory, 1);
    return (int32_t)(COST_SCALE * (cpu + memory) / 2) + (int32_t)(COST_SCALE * (cpu - memory) * (cpu - memory) / 4);
}

static void weigh_preferences(struct builder *builder, struct pipeline *pipeline, size_t count)
{
    builder->penalties.count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(&builder->penalties, 0);
    for (size_t plugin = 0; plugin < COUNT_OF(preference_plugins); plugin++) {
        const int64_t *scores = pipeline_scores_by(pipeline, preference_plugins[plugin]);
        int64_t best = 0;
        for (size_t i = 0; scores && i < count; i++)
            best = MAX(best, scores[i]);
        for (size_t i = 0; scores && i < count; i++)
            builder->penalties.items[i] += (int32_t)((best - scores[i]) * COST_SCALE / SCORE_MAX);
    }
}

/* The cost of the last of the ways that are kept. `ties` gets how many of that cost are. */
static int32_t cutoff(const struct builder *builder, size_t *ties)
{
    uint32_t counts[GREATEST_COST + 1] = {0};
    FOR_EACH (way, builder->ways)
        counts[way->cost]++;
    int32_t cost = 0;
    for (*ties = builder->round->arcs_kept; cost < GREATEST_COST && counts[cost] < *ties; cost++)
        *ties -= counts[cost];
    return cost;
}

static void list_ways(struct builder *builder, const struct pod *pod, position_list feasible)
{
    builder->ways.count = 0;
    for (size_t i = 0; i < feasible.count; i++)
        vec_push(&builder->ways, (struct way){feasible.items[i], 0,
                                              builder->penalties.items[i] +
                                                  load_cost(&builder->gauges.items[feasible.items[i]], pod, 0)});
    /* Costs rise with the slot, but for the 1 that truncation can take off. */
    size_t ties;
    int32_t bound = cutoff(builder, &ties) + 1;
    for (size_t i = 0; i < feasible.count; i++) {
        struct way way = builder->ways.items[i];
        size_t slots =
            way.cost > bound ? 0 : node_slots_for(builder->round->scheduling->cluster->order.items[way.position], pod);
        while (++way.slot < MIN(slots, builder->round->arcs_kept) && way.cost <= bound) {
            way.cost = builder->penalties.items[i] + load_cost(&builder->gauges.items[way.position], pod, way.slot);
            vec_push(&builder->ways, way);
        }
    }
}

static int32_t slot_vertex(struct builder *builder, struct way way)
{
    struct network *network = &builder->round->network;
    uint64_t key = (uint64_t)(way.position + 1) << 32 | way.slot;
    int32_t vertex = GPOINTER_TO_INT(map_get(&builder->slots, key));
    if (vertex)
        return vertex;
    vertex = network_add_vertex(network, 0, builder->round->scheduling->cluster->order.items[way.position]);
    network_add_arc(network, vertex, SINK, 1, 0);
    map_put(&builder->slots, key, GINT_TO_POINTER(vertex));
    return vertex;
}

static void add_class(struct builder *builder, task_list tasks)
{
    struct network *network = &builder->round->network;
    const struct queued_pod *example = tasks.items[0].queued;
    position_list feasible = pipeline_list_feasible(example->pipeline, &example->pod);
    if (!feasible.count)
        return;
    weigh_preferences(builder, example->pipeline, feasible.count);
    list_ways(builder, &example->pod, feasible);
    int32_t vertex = network_add_vertex(network, (int32_t)tasks.count, NULL);
    FOR_EACH (task, tasks)
        task->vertex = vertex;
    /* The last arc is followed first, so the pods that stay unscheduled are the last in line. */
    network_add_arc(network, vertex, SINK, tasks.count, UNSCHEDULED_COST);
    size_t ties;
    int32_t greatest = cutoff(builder, &ties);
    FOR_EACH (way, builder->ways) {
        if (way->cost > greatest || (way->cost == greatest && !ties))
            continue;
        ties -= way->cost == greatest;
        network_add_arc(network, vertex, slot_vertex(builder, *way), 1, way->cost);
    }
}

void poseidon_build(struct round *round)
{
    struct builder builder = {round};
    read_gauges(&builder);
    task_list tasks;
    for (size_t first = 0; (tasks = round_class_at(round, first)).count; first += tasks.count)
        add_class(&builder, tasks);
    vec_free(&builder.gauges);
    vec_free(&builder.penalties);
    vec_free(&builder.ways);
    map_free(&builder.slots);
}
