/* Gathers the pods of one round, groups them by class, and has a cost model build their network. */
#include "architectures/flow/round.h"

/* This many arcs take about a gigabyte in the solver. Classes that come after the limit wait for the next round. */
enum { MAX_ARCS = 8000000 };

/* Whether the pod's placement depends on where other pods go, which a flow network cannot express. */
static bool depends_on_others(const struct queued_pod *queued)
{
    const struct pod_spec *spec = queued->pod.spec;
    FOR_EACH (constraint, spec->spread)
        if (constraint->hard)
            return true;
    return queued->nominated || queued->pod.gang || spec->pod_affinity.required.count ||
           spec->pod_affinity.forbidden.count;
}

static void add_task(struct round *round, struct map *classes, struct task task)
{
    task.class = map_number(classes, pod_class(&task.queued->pod));
    task.place = round->tasks.count;
    vec_push(&round->tasks, task);
}

static void add_movable_pods(struct round *round, struct map *classes)
{
    FOR_EACH (node, round->scheduling->cluster->order)
        FOR_EACH (placed, (*node)->pods) {
            struct queued_pod *queued = queued_pod_of(placed->pod);
            if (quincy_might_move(placed->pod, round->scheduling->now_us) && !placed->terminating &&
                queued->comes_back && queued->pipeline && queued->queue_state == QUEUE_STATE_NONE &&
                !depends_on_others(queued))
                add_task(round, classes,
                         (struct task){queued, *node, placed->cards,
                                       devices_holding_of(&round->scheduling->cluster->devices, placed->pod)});
        }
}

static int compare_tasks(const void *a, const void *b)
{
    const struct task *left = a, *right = b;
    return left->class != right->class ? COMPARE(left->class, right->class) : COMPARE(left->place, right->place);
}

static void gather(struct round *round)
{
    struct scheduling *scheduling = round->scheduling;
    struct map classes = {0};
    for (struct queued_job *job = job_queue_first(scheduling, scheduling->workers.items[0].job_queue); job;
         job = job_queue_next(job))
        for (struct queued_pod *queued = job->first; queued; queued = queued->next) {
            if (depends_on_others(queued))
                vec_push(&round->placed_singly, queued);
            else
                add_task(round, &classes, (struct task){queued});
        }
    if (scheduling->architecture->flow.migrates)
        add_movable_pods(round, &classes);
    vec_sort(&round->tasks, compare_tasks);
    map_free(&classes);
}

void round_build(struct round *round, struct scheduling *scheduling, bool prunes)
{
    *round = (struct round){scheduling};
    cluster_refresh(scheduling->cluster);
    gather(round);
    round->arcs_kept = prunes ? round->tasks.count : SIZE_MAX;
    network_add_vertex(&round->network, 0, NULL);
    FOR_EACH (task, round->tasks)
        if (task->current_node)
            cluster_remove_pod(scheduling->cluster, task->current_node, &task->queued->pod);
    (scheduling->architecture->kind == ARCHITECTURE_QUINCY ? quincy_build : poseidon_build)(round);
    FOR_EACH (task, round->tasks) {
        scheduling->cluster->devices.next_holding = task->devices;
        if (task->current_node)
            cluster_add_pod(scheduling->cluster, task->current_node, &task->queued->pod, task->cards);
    }
}

void round_free(struct round *round)
{
    vec_free(&round->tasks);
    vec_free(&round->placed_singly);
    network_free(&round->network);
}

task_list round_class_at(const struct round *round, size_t first)
{
    size_t end = first;
    while (end < round->tasks.count && round->tasks.items[end].class == round->tasks.items[first].class)
        end++;
    return end > first && round->network.arcs.count < MAX_ARCS ? (task_list){&round->tasks.items[first], end - first}
                                                               : (task_list){0};
}

static int64_t at_most(int64_t slots, int64_t free, int64_t request)
{
    return request > 0 && (__int128_t)slots * request > free ? free / request : slots;
}

size_t node_slots_for(const struct node *node, const struct pod *pod)
{
    int64_t slots = pod->spec->ports.count ? 1 : MIN(node_free(node, RESOURCE_PODS), INT32_MAX);
    slots = at_most(slots, node_free(node, RESOURCE_CPU), pod->requests.cpu.amount);
    slots = at_most(slots, node_free(node, RESOURCE_MEMORY), pod->requests.memory.amount);
    slots = at_most(slots, node_free(node, RESOURCE_GPU), pod->requests.gpu_milli);
    FOR_EACH (other, pod->spec->other_requests)
        slots = at_most(slots, node_free(node, other->resource), other->amount);
    return (size_t)MAX(slots, 1);
}
