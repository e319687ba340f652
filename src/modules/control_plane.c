#include "modules/control_plane.h"

#include "modules/autoscaling/cluster_autoscaler.h"
#include "modules/autoscaling/pod_autoscalers.h"
#include "modules/descheduler/descheduler.h"
#include "modules/nodes/node_health.h"
#include "modules/nodes/random_failures.h"
#include "modules/nodes/spot.h"
#include "modules/nodes/taint_eviction.h"
#include "modules/script.h"

struct control_plane {
    struct workloads workloads;
    struct budgets budgets;
    struct drains drains;
    struct node_health health;
    struct taint_eviction tainted;
    struct failure_source failures;
    struct spot_market spot;
    struct pod_autoscalers pod_autoscalers;
    struct cluster_autoscaler *autoscaler; /* Or NULL. */
    struct descheduler descheduler;
    struct script script;
};

static void on_pod(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    struct control_plane *plane = context;
    if (instance->conditions == instance->conditions_before && event != POD_EVENT_BOUND)
        return;
    if (plane->budgets.statuses.count)
        budgets_note_pod(&plane->budgets, instance);
    if (instance->member)
        workloads_note_pod(instance->member, event);
    if (plane->autoscaler)
        cluster_autoscaler_note_pod(plane->autoscaler, instance, event);
    if (plane->drains.under_way.count)
        drains_note_pod(&plane->drains, instance);
    if (plane->tainted.node_count && instance->node)
        taint_eviction_note_pod(&plane->tainted, instance);
}

static void on_machine(void *context, const struct machine *machine, int64_t now_us)
{
    struct control_plane *plane = context;
    node_health_note(&plane->health, machine);
    taint_eviction_note_machine(&plane->tainted, machine);
    drains_note_machine(&plane->drains, machine);
    failure_source_note(&plane->failures, machine);
    workloads_note_machine(&plane->workloads, machine);
    spot_market_note(&plane->spot, machine);
    if (plane->autoscaler)
        cluster_autoscaler_note_machine(plane->autoscaler, machine);
}

static void on_replicas(void *context, symbol service, int64_t change, int64_t now_us)
{
    struct control_plane *plane = context;
    budgets_note_scaling(&plane->budgets);
    drains_retry(&plane->drains);
}

struct control_plane *control_plane_start(struct world *world)
{
    struct control_plane *plane = g_new0(struct control_plane, 1);
    plane->drains = (struct drains){world, &plane->budgets};
    plane->health.world = plane->tainted.world = plane->failures.world = plane->spot.world = world;
    budgets_init(&plane->budgets, world);
    workloads_init(&plane->workloads, world);
    plane->autoscaler =
        world->scenario->autoscaling.is_on ? cluster_autoscaler_create(&plane->workloads, &plane->drains) : NULL;
    world_observe(world, (struct observer){plane, .pod_changed = on_pod, .machine_changed = on_machine,
                                           .replicas_changed = on_replicas});
    world_populate(world, &(struct adopter){&plane->workloads, workloads_adopt});
    /* The workloads count their pods before any is lost with a node that is down from the start. */
    workloads_start(&plane->workloads);
    node_health_start(&plane->health);
    pod_autoscalers_start(&plane->pod_autoscalers, &plane->workloads);
    script_start(&plane->script, world, &plane->workloads, &plane->drains);
    descheduler_start(&plane->descheduler, &plane->workloads, &plane->budgets);
    return plane;
}

void control_plane_destroy(struct control_plane *plane)
{
    cluster_autoscaler_destroy(plane->autoscaler);
    descheduler_free(&plane->descheduler);
    pod_autoscalers_free(&plane->pod_autoscalers);
    vec_free(&plane->spot.by_node);
    workloads_free(&plane->workloads);
    budgets_free(&plane->budgets);
    drains_free(&plane->drains);
    node_health_free(&plane->health);
    taint_eviction_free(&plane->tainted);
    vec_free(&plane->failures.by_node);
    g_free(plane);
}

size_t control_plane_finish(struct control_plane *plane)
{
    script_finish(&plane->script);
    workloads_finish(&plane->workloads);
    return drains_finish(&plane->drains);
}

struct workloads *control_plane_workloads(struct control_plane *plane)
{
    return &plane->workloads;
}
