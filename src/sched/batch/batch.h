/* The periodic scheduling cycle of kube-batch and Volcano, which Volcano calls a session. It decides which pod is
 * attempted next and which placements stand, and the pipeline chooses the nodes. A cycle runs only if something has
 * changed since the last one. */
#pragma once

#include "sched/batch/policy.h"
#include "sched/queued_pod.h"

struct batch;
struct scheduler;

struct batch *batch_create(const struct batch_policy *policy, struct scheduler *scheduler);
void batch_destroy(struct batch *batch);

void batch_add(struct batch *batch, struct queued_pod *queued);
void batch_remove(struct batch *batch, struct queued_pod *queued);

/* Call this with -1 before a waiting or placed pod is updated, and with 1 afterwards. The pod keeps its turn. */
void batch_count_update(struct batch *batch, const struct queued_pod *queued, int sign);

/* Schedules a cycle if any job is waiting. Pass true if the change may have freed resources. */
void batch_note_change(struct batch *batch, bool may_free_resources);

/* When the next cycle is due, or TIME_NEVER. */
int64_t batch_next_cycle_us(const struct batch *batch);

/* Gives one job its turn, if a cycle is due or under way. The pods that it places are left among the pods waiting at
 * Permit, allowed or rejected, and that list must be empty beforehand. Returns false if there was nothing to do. */
bool batch_run_step(struct batch *batch);
