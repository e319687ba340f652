/* The backlog lets the fast engine skip retries that are sure to fail.
 *
 * kube-scheduler retries every pod that lacks resources whenever any pod leaves a node. With many pods waiting, nearly
 * all of those attempts fail, and all that a failure does to a pod is to give it a new timestamp. Starved pods (see
 * starvation.h) of one priority, once their backoff has stopped growing, are woken together and fail together. So they
 * can share one timestamp, and a group that does is called a *band*. In the versions in which a woken pod serves its
 * backoff, pods that failed in different seconds stay out of step, so one priority can have several bands.
 *
 * A band remembers the nodes on which resources have been freed since its pods last failed. When the band is woken,
 * only a pod that could fit on one of those nodes is handed out for a real attempt, at the very place in the queue's
 * order that it would have had. All the pods before it are given the effects of a failure in one step. Whenever the
 * backlog cannot be sure how a pod would fare, it gives the pod back to the ordinary queue. */
#pragma once

#include "sched/queued_pod.h"

/* Receives a pod that leaves the backlog, with its timestamp and rejectors brought up to date. `rank` is the pod's
 * place in the order if it has been woken, and NULL if it belongs among the unschedulable pods. */
typedef void backlog_return(void *context, struct queued_pod *queued, const struct rank *rank);

struct backlog;

struct backlog *backlog_create(const struct scheduler_config *config, struct cluster *cluster,
                               backlog_return *give_back, void *context);
void backlog_destroy(struct backlog *backlog);

/* Adds a starved pod that has just failed and is at its longest backoff. Returns false if the pod cannot share its
 * band's state, because the band is awake, or last failed at another time or on other nodes. */
bool backlog_join(struct backlog *backlog, struct queued_pod *queued, struct failure failure);

/* Takes the pod out, and gives it back to the queue. */
void backlog_leave(struct backlog *backlog, struct queued_pod *queued);

/* Records that the node may have more free resources for pods up to this priority. It wakes nothing. */
void backlog_note_freed(struct backlog *backlog, const struct node *node, int32_t highest_priority);

/* Gives back the pods whose failure had this node as a witness, because their rejectors may have changed with it. */
void backlog_note_change(struct backlog *backlog, const struct node *node);

/* Wakes the bands, up to a priority, that the event may help. */
void backlog_wake(struct backlog *backlog, const struct cluster_event *event, int32_t highest_priority, int64_t now_us);

/* Wakes the pods that last failed before `before_us`. This is for the five-minute timer. */
void backlog_wake_older(struct backlog *backlog, int64_t before_us, int64_t now_us);

/* The oldest timestamp among the pods that have not been woken, or TIME_NEVER. */
int64_t backlog_oldest_unschedulable_us(const struct backlog *backlog);

/* Whether some pod that is not about to be attempted failed before the cluster last changed. */
bool backlog_is_unsettled(const struct backlog *backlog);

/* These are for the versions in which a woken pod serves its backoff. The first returns the earliest second in which
 * such a backoff ends, or TIME_NEVER. The second releases the pods whose backoff has ended. */
int64_t backlog_first_backoff_end_us(const struct backlog *backlog);
void backlog_flush_backoff(struct backlog *backlog, int64_t now_us);

/* After the nodes have changed, updates the rejectors of the woken pods, and gives back those that may no longer be
 * starved. Call it before comparing ranks. */
void backlog_refresh(struct backlog *backlog);

/* Fails the woken pods in the queue's order. It stops at `rival`, the rank of the ordinary queue's first pod (NULL if
 * that is empty), or at the first pod that needs a real attempt. That pod is taken out and returned; otherwise the
 * result is NULL. `*failed_some` is set if any pod may have failed. */
struct queued_pod *backlog_advance(struct backlog *backlog, const struct rank *rival, int64_t now_us,
                                   bool *failed_some);
