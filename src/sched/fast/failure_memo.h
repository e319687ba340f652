/* Skips attempts that would repeat a failure. Many waiting pods are alike, and are retried at the same instant. Once
 * one of a class has failed, the others fail in the same way for as long as nothing in the cluster changes. */
#pragma once

#include "sched/fast/state.h"
#include "sched/queued_pod.h"

/* Remembers a failure if the decision is `repeatable`. `wait_reason` is NULL if this attempt did not work one out. */
void failure_memo_store(const struct queued_pod *queued, const struct decision *decision, const char *wait_reason);

/* Returns how an attempt on the pod would fail, or NULL if the attempt has to be made. */
const struct failure_memo *failure_memo_find(const struct queued_pod *queued);
