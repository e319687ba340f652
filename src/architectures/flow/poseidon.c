/* Poseidon's cost model. Each node has a slot for each further pod that would fit on it. A class of pods has an arc
 * to each slot, whose cost is the load that the node has when the slots before it are full. */
#include "architectures/flow/round.h"

enum { COST_SCALE = 1000, UNSCHEDULED_COST = 2560000, MAX_COST = 5 * COST_SCALE };

static const char *const preference_plugins[] = {"NodeAffinity", "InterPodAffinity", "TaintToleration"};

/* A candidate arc from the current class of pods to one slot of a node. */
struct slot_arc {
    uint32_t position, slot;
    int32_t cost;
};

/* The CPU and memory that are in use on a node, and its allocatable amounts. */
struct machine_load {
    double millicpu, bytes, all_millicpu, all_bytes;
};

struct builder {
    struct round *round;
    VEC(struct machine_load) machines; /* Indexed by the node's position. */
    VEC(int32_t) penalties;            /* The cost of missed preferences, indexed like the list of feasible nodes. */
    VEC(struct slot_arc) arcs;
    struct map slots; /* The vertex of each slot, by the node's position and the slot's number. */
};

static void read_machine_loads(struct builder *builder)
{
    const struct scheduling *scheduling = builder->round->scheduling;
    FOR_EACH (item, scheduling->cluster->order) {
        const struct node *node = *item;
        struct machine_load machine = {
            (double)node->requested.amounts[RESOURCE_CPU], (double)node->requested.amounts[RESOURCE_MEMORY],
            (double)MAX(node->allocatable[RESOURCE_CPU], 1), (double)MAX(node->allocatable[RESOURCE_MEMORY], 1)};
        struct node_load load = telemetry_of_node(&scheduling->cluster->telemetry, node->id);
        if (scheduling->architecture->flow.weighs_usage && load.is_known) {
            machine.millicpu = load.latest_millicpu;
            machine.bytes = load.latest_bytes;
        }
        vec_push(&builder->machines, machine);
    }
}

static int32_t load_cost(const struct machine_load *machine, const struct pod *pod, size_t slot)
{
    double cpu = (machine->millicpu + (double)slot * (double)pod->requests.cpu.amount) / machine->all_millicpu;
    double memory = (machine->bytes + (double)slot * (double)pod->requests.memory.amount) / machine->all_bytes;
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

/* Only the `arcs_kept` cheapest arcs are kept. Returns the highest cost among them, and sets `ties` to how many arcs
 * of that cost may be kept. */
static int32_t cutoff(const struct builder *builder, size_t *ties)
{
    uint32_t counts[MAX_COST + 1] = {0};
    FOR_EACH (arc, builder->arcs)
        counts[arc->cost]++;
    int32_t cost = 0;
    for (*ties = builder->round->arcs_kept; cost < MAX_COST && counts[cost] < *ties; cost++)
        *ties -= counts[cost];
    return cost;
}

static void list_arcs(struct builder *builder, const struct pod *pod, position_list feasible)
{
    builder->arcs.count = 0;
    for (size_t i = 0; i < feasible.count; i++)
        vec_push(&builder->arcs, (struct slot_arc){feasible.items[i], 0,
                                                   builder->penalties.items[i] +
                                                       load_cost(&builder->machines.items[feasible.items[i]], pod, 0)});
    /* A node's later slots cost more, except that truncation can take off 1. So stop at the first slot that costs
     * more than 1 above the cutoff. */
    size_t ties;
    int32_t bound = cutoff(builder, &ties) + 1;
    for (size_t i = 0; i < feasible.count; i++) {
        struct slot_arc arc = builder->arcs.items[i];
        size_t slots =
            arc.cost > bound ? 0 : node_slots_for(builder->round->scheduling->cluster->order.items[arc.position], pod);
        while (++arc.slot < MIN(slots, builder->round->arcs_kept) && arc.cost <= bound) {
            arc.cost = builder->penalties.items[i] + load_cost(&builder->machines.items[arc.position], pod, arc.slot);
            vec_push(&builder->arcs, arc);
        }
    }
}

static int32_t slot_vertex(struct builder *builder, struct slot_arc arc)
{
    struct network *network = &builder->round->network;
    uint64_t key = (uint64_t)(arc.position + 1) << 32 | arc.slot;
    int32_t vertex = GPOINTER_TO_INT(map_get(&builder->slots, key));
    if (vertex)
        return vertex;
    vertex = network_add_vertex(network, 0, builder->round->scheduling->cluster->order.items[arc.position]);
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
    list_arcs(builder, &example->pod, feasible);
    int32_t vertex = network_add_vertex(network, (int32_t)tasks.count, NULL);
    FOR_EACH (task, tasks)
        task->vertex = vertex;
    /* network_follow takes the arcs in reverse order, so adding this arc first means that the pods which stay
     * unscheduled are the last in the job queue. */
    network_add_arc(network, vertex, SINK, tasks.count, UNSCHEDULED_COST);
    size_t ties;
    int32_t max_cost = cutoff(builder, &ties);
    FOR_EACH (arc, builder->arcs) {
        if (arc->cost > max_cost || (arc->cost == max_cost && !ties))
            continue;
        ties -= arc->cost == max_cost;
        network_add_arc(network, vertex, slot_vertex(builder, *arc), 1, arc->cost);
    }
}

void poseidon_build(struct round *round)
{
    struct builder builder = {round};
    read_machine_loads(&builder);
    task_list tasks;
    for (size_t first = 0; (tasks = round_class_at(round, first)).count; first += tasks.count)
        add_class(&builder, tasks);
    vec_free(&builder.machines);
    vec_free(&builder.penalties);
    vec_free(&builder.arcs);
    map_free(&builder.slots);
}
