/* The periodic cycle of kube-batch and Volcano. It decides which pod is attempted next, and which placements stand; the
 * pipeline decides where. A cycle is run only if something has changed since the last one. */
#pragma once

#include "sched/batch/policy.h"
#include "sched/queued_pod.h"

struct batch;
struct scheduler;

struct batch *batch_create(const struct batch_policy *policy, struct scheduler *scheduler);
void batch_destroy(struct batch *batch);

void batch_add(struct batch *batch, struct queued_pod *queued);
void batch_remove(struct batch *batch, struct queued_pod *queued);
void batch_note_change(struct batch *batch, bool may_give_room);

/* Or TIME_NEVER. */
int64_t batch_next_cycle_us(const struct batch *batch);

/* Gives one job its turn, if a cycle is due or under way, and leaves its pods at the Permit desk, allowed or rejected.
 * The desk must be empty. Returns false if there was nothing to do. */
bool batch_take_turn(struct batch *batch);
