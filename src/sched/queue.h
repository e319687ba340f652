/* The scheduling queue: who is attempted next, and who waits for what. */
#pragma once

#include "sched/queued_pod.h"

struct queue;

struct queue *queue_create(const struct scheduler_config *config, struct cluster *cluster);
void queue_destroy(struct queue *queue);

void queue_add(struct queue *queue, struct queued_pod *queued, int64_t now_us);
void queue_remove(struct queue *queue, struct queued_pod *queued);

/* The next pod to attempt, or NULL. `*skipped_some` is set if attempts that were bound to fail may have been skipped.
 */
struct queued_pod *queue_pop(struct queue *queue, int64_t now_us, bool *skipped_some);

/* For a scheduler that skips no attempts: the next pod and its place in the order, or NULL. */
struct queued_pod *queue_take(struct queue *queue, struct rank *rank);

void queue_fail(struct queue *queue, struct queued_pod *queued, struct failure failure, int64_t now_us);

/* After an attempt that does not count as a failure. The pod is active again at this whole second; with 0 it is parked.
 */
void queue_put_off(struct queue *queue, struct queued_pod *queued, uint64_t rejectors, int64_t until_us);

/* See permit.h. */
void queue_activate(struct queue *queue, struct queued_pod *queued);
int64_t queue_retry_us(const struct queue *queue, const struct queued_pod *queued);

/* Wakes the waiting pods, up to a priority, that the event may help. */
void queue_wake(struct queue *queue, const struct cluster_event *event, int32_t highest_priority, int64_t now_us);

/* Must be told whenever a node may have gained room for pods up to a priority, or was edited. */
void queue_note_room(struct queue *queue, const struct node *node, int32_t highest_priority);

/* Must be told before a waiting pod's nomination changes. */
void queue_note_nomination(struct queue *queue, struct queued_pod *queued);

/* When a timer next moves a pod, or TIME_NEVER. With `unsettled`, never unless some pod has yet to be attempted on the
 * cluster as it now is. */
int64_t queue_next_timer_us(const struct queue *queue, bool unsettled);
void queue_run_timers(struct queue *queue, int64_t now_us);

/* The scheduler has put a pod on the node, or nominated one to it. */
void queue_note_newcomer(struct queue *queue, const struct node *node);
