/* Applicants in the order of their ranks. All zero is empty. */
#pragma once

#include "sched/applicant.h"

struct ranked {
    struct rank rank;
    struct applicant *applicant;
};
typedef VEC(struct ranked) rank_heap;

void rank_heap_push(rank_heap *heap, struct applicant *applicant, struct rank rank);
void rank_heap_remove(rank_heap *heap, const struct applicant *applicant);
