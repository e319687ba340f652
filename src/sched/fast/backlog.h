/* The fast engine's answer to a backlog.
 *
 * kube-scheduler retries every waiting pod whenever any pod leaves. Starved pods of one priority whose backoff has
 * stopped growing are woken together and fail together, so they share one timestamp, in a *band*. A band remembers
 * which nodes have gained room since it last failed. Only a pod that could fit on one of those is handed out for a real
 * attempt; the others are given the effects of a failure all at once. */
#pragma once

#include "sched/queued_pod.h"

/* Gives back a pod that leaves its band, with its timestamp and rejectors. `rank` is NULL if it is parked. */
typedef void backlog_return(void *context, struct queued_pod *queued, const struct rank *rank);

struct backlog;

struct backlog *backlog_create(const struct scheduler_config *config, struct cluster *cluster,
                               backlog_return *give_back, void *context);
void backlog_destroy(struct backlog *backlog);

/* For a starved pod at its longest backoff that has just failed. False if its band is at another timestamp. */
bool backlog_join(struct backlog *backlog, struct queued_pod *queued, struct failure failure);
void backlog_leave(struct backlog *backlog, struct queued_pod *queued);

/* The node may now have more room for pods up to this priority. */
void backlog_note_room(struct backlog *backlog, const struct node *node, int32_t highest_priority);

/* Gives back the pods whose failure had this node as a witness. */
void backlog_note_change(struct backlog *backlog, const struct node *node);

void backlog_wake(struct backlog *backlog, const struct cluster_event *event, int32_t highest_priority, int64_t now_us);
void backlog_wake_older(struct backlog *backlog, int64_t before_us, int64_t now_us);

/* TIME_NEVER if no band is parked. With `unsettled`, only bands that failed before the cluster last changed count. */
int64_t backlog_oldest_parked_us(const struct backlog *backlog, bool unsettled);

/* Gives back the pods whose rejectors no longer include the room filter. Call it before comparing ranks. */
void backlog_refresh(struct backlog *backlog);

/* Fails the woken pods in order, up to `rival` (NULL: to the end) or to the first that needs a real attempt. That one
 * is taken out and returned. `*failed_some` is set if any pod may have failed. */
struct queued_pod *backlog_advance(struct backlog *backlog, const struct rank *rival, int64_t now_us,
                                   bool *failed_some);
