/* The slow checks: no node is put over its capacity, and no pod is unaccounted for. */
#include "base/check.h"
#include "world/internal/state.h"

void world_check_binding(const struct proposal *proposal)
{
    const struct node *node = proposal->node;
    if (proposal->queued->may_overcommit)
        return;
    /* A profile may leave out the filter for resources, or have it ignore some. */
    struct resources need = pipeline_min_free_resources(proposal->queued->pipeline, &proposal->queued->pod);
    CHECK(!need.millicpu || (node_free(node, RESOURCE_CPU) >= 0 && node_free(node, RESOURCE_PODS) >= 0));
    CHECK(!need.memory_bytes || node_free(node, RESOURCE_MEMORY) >= 0);
    CHECK(!need.gpu_milli || node_free(node, RESOURCE_GPU) >= 0);
}

void world_check(struct world *world)
{
    cluster_check(world->cluster);
    size_t alive = 0, on_nodes = 0;
    FOR_EACH (item, world->instances) {
        const struct pod_instance *instance = *item;
        alive += instance->phase != PHASE_GONE;
        on_nodes += (instance->phase >= PHASE_RUNNING && !instance->is_orphan) ||
                    (instance->phase == PHASE_WAITING && instance->queued.queue_state == QUEUE_STATE_PERMIT);
        CHECK(instance->phase != PHASE_WAITING || instance->queued.queue_state != QUEUE_STATE_NONE ||
              world->looping.count);
        CHECK(instance->phase != PHASE_WAITING || instance->queued.queue_state != QUEUE_STATE_READY);
        CHECK(instance->phase != PHASE_BETWEEN || timer_is_set(&instance->timer) || instance_pod(instance)->pinned);
        CHECK(instance->phase != PHASE_TERMINATING || timer_is_set(&instance->timer) || instance->is_node_down);
        CHECK(instance->phase < PHASE_RUNNING || instance->is_orphan ||
              instance->is_node_down == world->machines.items[instance->node->id]->failed);
    }
    FOR_EACH (node, world->cluster->nodes) {
        FOR_EACH (placed, (*node)->pods) {
            const struct pod_instance *instance = instance_of(placed->pod);
            CHECK(instance->node == *node || instance->queued.queue_state == QUEUE_STATE_PERMIT);
            CHECK(placed->terminating == (instance->phase == PHASE_TERMINATING));
            on_nodes--;
        }
    }
    CHECK(world->pods_created == world->pods_gone + alive && !on_nodes);
}
