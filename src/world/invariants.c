/* The slow checks: no node is put over its capacity, and no pod is unaccounted for. */
#include "base/check.h"
#include "world/state.h"

void world_check_binding(const struct proposal *proposal)
{
    const struct node *node = proposal->node;
    /* A profile may leave out the filter for resources, or have it ignore some. */
    struct room need = pipeline_least_room(proposal->applicant->pipeline, &proposal->applicant->pod);
    CHECK(!need.millicpu || (node_free(node, RESOURCE_CPU) >= 0 && node_free(node, RESOURCE_PODS) >= 0));
    CHECK(!need.memory_bytes || node_free(node, RESOURCE_MEMORY) >= 0);
    CHECK(!need.gpu_milli || node_free(node, RESOURCE_GPU) >= 0);
}

void world_check(struct world *world)
{
    cluster_check(world->cluster);
    size_t alive = 0, on_nodes = 0;
    FOR_EACH (item, world->lives) {
        const struct life *life = *item;
        alive += life->phase != PHASE_GONE;
        on_nodes += (life->phase >= PHASE_RUNNING && !life->is_orphan) ||
                    (life->phase == PHASE_WAITING && life->applicant.standing == STANDING_PERMIT);
        CHECK(life->phase != PHASE_WAITING || life->applicant.standing != STANDING_OUTSIDE || world->looping.count);
        CHECK(life->phase != PHASE_WAITING || life->applicant.standing != STANDING_READY);
        CHECK(life->phase != PHASE_BETWEEN || alarm_is_set(&life->alarm) || life_pod(life)->pinned);
        CHECK(life->phase != PHASE_TERMINATING || alarm_is_set(&life->alarm) || life->is_halted);
        CHECK(life->phase < PHASE_RUNNING || life->is_orphan ||
              life->is_halted == world->machines.items[life->node->id]->failed);
    }
    FOR_EACH (node, world->cluster->nodes) {
        FOR_EACH (resident, (*node)->residents) {
            const struct life *life = life_of(resident->pod);
            CHECK(life->node == *node || life->applicant.standing == STANDING_PERMIT);
            CHECK(resident->terminating == (life->phase == PHASE_TERMINATING));
            on_nodes--;
        }
    }
    CHECK(world->pods_created == world->pods_gone + alive && !on_nodes);
}
