/* The scheduling queue, which decides which pod is attempted next. Mirrors PriorityQueue in
 * pkg/scheduler/backend/queue/scheduling_queue.go, with its activeQ, backoffQ and unschedulablePods. To *wake* a pod is
 * to move it from unschedulablePods to one of the other two. */
#pragma once

#include "sched/queued_pod.h"

struct queue;

struct queue *queue_create(const struct scheduler_config *config, struct cluster *cluster);
void queue_destroy(struct queue *queue);

/* Puts a pod in the activeQ, at the place that its timestamp gives it. */
void queue_add(struct queue *queue, struct queued_pod *queued);
void queue_remove(struct queue *queue, struct queued_pod *queued);

/* Takes out the next pod to attempt, or returns NULL. `*skipped_some` is set if the backlog may have skipped attempts
 * that were sure to fail. */
struct queued_pod *queue_pop(struct queue *queue, int64_t now_us, bool *skipped_some);

/* queue_pop for a scheduler that skips no attempts. It also gives the pod's place in the order. */
struct queued_pod *queue_take(struct queue *queue, struct rank *rank);

/* Takes a pod back after a failed attempt, as AddUnschedulableIfNotPresent does. A failure without rejectors is an
 * error, and the pod is then retried after a backoff without waiting for an event. */
void queue_fail(struct queue *queue, struct queued_pod *queued, struct failure failure, int64_t now_us);

/* Takes a pod back after an attempt that does not count as a failure. The pod is active again at `until_us`, which is a
 * whole second. With 0, it waits among the unschedulable pods. */
void queue_defer(struct queue *queue, struct queued_pod *queued, uint64_t rejectors, int64_t until_us);

/* Does the work of permit_activate. */
void queue_activate(struct queue *queue, struct queued_pod *queued);

/* Does the work of permit_retry_us. */
int64_t queue_retry_us(const struct queue *queue, const struct queued_pod *queued);

/* Wakes the pods, up to a priority, that the event may help, as MoveAllToActiveOrBackoffQueue does. */
void queue_wake(struct queue *queue, const struct cluster_event *event, int32_t highest_priority, int64_t now_us);

/* Wakes this one pod if it is unschedulable, and the event may help it. */
void queue_wake_one(struct queue *queue, struct queued_pod *queued, const struct cluster_event *event, int64_t now_us);

/* Call this whenever a node was edited, or may have more free resources for pods up to a priority. */
void queue_note_freed(struct queue *queue, const struct node *node, int32_t highest_priority);

/* Call this before a waiting pod's nomination, spec or requests change. */
void queue_note_changing_pod(struct queue *queue, struct queued_pod *queued);

/* When a timer next moves a pod, or TIME_NEVER. With `unsettled`, the answer is TIME_NEVER if every waiting pod has
 * already failed on the cluster as it now is. */
int64_t queue_next_timer_us(const struct queue *queue, bool unsettled);

/* Does the work of flushBackoffQCompleted and flushUnschedulablePodsLeftover. */
void queue_run_timers(struct queue *queue, int64_t now_us);

/* Call this when the scheduler has put a pod on the node, or nominated one to it. */
void queue_note_pod_added(struct queue *queue, const struct node *node);
