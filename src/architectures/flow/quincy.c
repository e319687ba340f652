/* Quincy's cost model. It weighs the data that a pod would read from other nodes against the time that the pod has
 * waited or run. */
#include "architectures/flow/round.h"
#include "base/check.h"
#include "cluster/locality.h"

/* One unit of cost is a GiB read from the same rack, a second of running that would be lost, or two seconds of
 * waiting. */
enum { COST_SCALE = 1000 };

/* A pod gets its own arc to each node and rack that holds at least this share of its input. */
#define PREFERRED_SHARE 0.1
/* Keeps the solver's sums within 64 bits. */
#define MAX_COST 1e11

struct host {
    int32_t vertex;
    size_t slots;       /* The most pods of any one class that fit on the node. */
    size_t class_slots; /* How many pods of the current class fit; 0 if the node fails its filters. */
    /* How many of the round's tasks already run on the node. */
    size_t running_tasks;
    const struct task *seen_by;
};

struct builder {
    struct round *round;
    struct cluster *cluster;
    VEC(struct host) hosts; /* Indexed by the node's position. */
    size_t rack_count;
    position_list feasible;
    struct map racks; /* The current class's aggregator vertex for each rack. */
};

static int64_t cost_of(double units)
{
    return (int64_t)MIN(COST_SCALE * units, MAX_COST);
}

static int64_t transfer_cost(const struct input_data *input, struct locality_shares shares)
{
    return cost_of(locality_distance(shares) * (double)input->bytes / (1 << 30));
}

static int64_t run_cost(const struct pod *pod, int64_t now_us)
{
    int64_t run_s = now_us / SECOND_US - pod->start_s;
    return cost_of((double)run_s);
}

bool quincy_might_move(const struct pod *pod, int64_t now_us)
{
    return pod->input && pod->instance_number == 1 &&
           run_cost(pod, now_us) < transfer_cost(pod->input, (struct locality_shares){.remote = 1});
}

static int32_t host_vertex(struct builder *builder, size_t position)
{
    struct host *host = &builder->hosts.items[position];
    if (!host->vertex)
        host->vertex = network_add_vertex(&builder->round->network, 0, builder->cluster->order.items[position]);
    return host->vertex;
}

/* Adds a vertex that leads to the current class's feasible nodes in the rack, or in all racks if `rack` is NULL. */
static int32_t add_aggregator(struct builder *builder, symbol rack)
{
    int32_t vertex = network_add_vertex(&builder->round->network, 0, NULL);
    for (size_t i = 0, slots = 0; i < builder->feasible.count && slots < builder->round->arcs_kept; i++) {
        size_t position = builder->feasible.items[i], capacity = builder->hosts.items[position].class_slots;
        if (rack && builder->cluster->order.items[position]->rack != rack)
            continue;
        network_add_arc(&builder->round->network, vertex, host_vertex(builder, position), capacity, 0);
        slots += capacity;
    }
    return vertex;
}

static int32_t rack_vertex(struct builder *builder, symbol rack)
{
    if (!map_get(&builder->racks, (uintptr_t)rack))
        map_put(&builder->racks, (uintptr_t)rack, GINT_TO_POINTER(add_aggregator(builder, rack)));
    return GPOINTER_TO_INT(map_get(&builder->racks, (uintptr_t)rack));
}

/* Adds arcs from the task to the nodes and racks that hold its input. Returns the cost of running on the worst node
 * of the cluster. */
static int64_t add_preferences(struct builder *builder, const struct task *task)
{
    const struct input_data *input = task->queued->pod.input;
    struct network *network = &builder->round->network;
    struct map racks = {0};
    int64_t worst = 0;
    FOR_EACH (block, input->blocks)
        FOR_EACH (name, *block) {
            const struct node *node = cluster_find_node(builder->cluster, *name);
            if (!node || !node->present || builder->hosts.items[node->position].seen_by == task)
                continue;
            builder->hosts.items[node->position].seen_by = task;
            struct locality_shares near = locality_shares_of(builder->cluster, input, node);
            if (near.local >= PREFERRED_SHARE && builder->hosts.items[node->position].class_slots)
                network_add_arc(network, task->vertex, host_vertex(builder, node->position), 1,
                                transfer_cost(input, near));
            if (map_get(&racks, (uintptr_t)node->rack))
                continue;
            map_put(&racks, (uintptr_t)node->rack, node);
            near = locality_shares_in(builder->cluster, input, NULL, node->rack);
            worst = MAX(worst, transfer_cost(input, near));
            if (near.in_rack >= PREFERRED_SHARE)
                network_add_arc(network, task->vertex, rack_vertex(builder, node->rack), 1, transfer_cost(input, near));
        }
    bool is_in_every_rack = map_count(&racks) == builder->rack_count;
    map_free(&racks);
    return is_in_every_rack ? worst : transfer_cost(input, (struct locality_shares){.remote = 1});
}

static void add_task(struct builder *builder, struct task *task, int32_t anywhere)
{
    struct network *network = &builder->round->network;
    const struct pod *pod = &task->queued->pod;
    int64_t now_us = builder->round->scheduling->now_us;
    CHECK(pod->input || !task->current_node);
    task->vertex = network_add_vertex(network, 1, NULL);
    network_add_arc(network, task->vertex, anywhere, 1, pod->input ? add_preferences(builder, task) : 0);
    /* The extra 1 breaks ties: a running pod stays where it is, and a waiting pod starts. */
    if (task->current_node)
        network_add_arc(
            network, task->vertex, host_vertex(builder, task->current_node->position), 1,
            transfer_cost(pod->input, locality_shares_of(builder->cluster, pod->input, task->current_node)) -
                run_cost(pod, now_us) - 1);
    else
        network_add_arc(network, task->vertex, SINK, 1,
                        cost_of((double)(now_us - task->queued->submitted_us) / SECOND_US / 2) + 1);
}

static void add_class(struct builder *builder, task_list tasks)
{
    const struct queued_pod *example = tasks.items[0].queued;
    builder->feasible = pipeline_list_feasible(example->pipeline, &example->pod);
    if (!builder->feasible.count)
        return;
    FOR_EACH (position, builder->feasible) {
        struct host *host = &builder->hosts.items[*position];
        host->class_slots = node_slots_for(builder->cluster->order.items[*position], &example->pod);
        host->slots = MAX(host->slots, host->class_slots);
    }
    int32_t anywhere = add_aggregator(builder, NULL);
    FOR_EACH (task, tasks)
        add_task(builder, task, anywhere);
    FOR_EACH (position, builder->feasible)
        builder->hosts.items[*position].class_slots = 0;
    map_free(&builder->racks);
}

void quincy_build(struct round *round)
{
    struct builder builder = {round, round->scheduling->cluster};
    struct map racks = {0};
    FOR_EACH (node, builder.cluster->order)
        map_put(&racks, (uintptr_t)(*node)->rack, *node);
    builder.rack_count = map_count(&racks);
    map_free(&racks);
    vec_cover(&builder.hosts, builder.cluster->order.count);
    FOR_EACH (task, round->tasks)
        if (task->current_node)
            builder.hosts.items[task->current_node->position].running_tasks++;
    task_list tasks;
    for (size_t first = 0; (tasks = round_class_at(round, first)).count; first += tasks.count)
        add_class(&builder, tasks);
    FOR_EACH (host, builder.hosts)
        if (host->vertex)
            network_add_arc(&round->network, host->vertex, SINK, MAX(host->slots, host->running_tasks), 0);
    vec_free(&builder.hosts);
}
