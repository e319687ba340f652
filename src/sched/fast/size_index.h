/* Finds the earliest waiting pod that could fit into some free resources, without looking at every pod. Pods of one
 * class share a bucket. The buckets are the leaves of a binary tree, in which each node holds the smallest needs and
 * the earliest submission below it. A search skips every subtree that needs too much or comes too late. */
#pragma once

#include "sched/queued_pod.h"

struct member {
    uint64_t submission;
    struct queued_pod *queued;
};

struct bucket {
    uint64_t class;
    struct resources need;
    VEC(struct member) members; /* Sorted by submission. The entries before `first` are unused. */
    size_t first, slot;
    /* The remaining fields belong to the backlog. */
    struct band *band;
    uint64_t rejectors, failed_as_of;
    bool is_stopped_locally, has_witnesses;
};

/* The minimum of each field over the buckets below one node of the tree. */
struct size_bound {
    struct resources need;
    uint64_t submission;
};

/* An index that is all zeroes is empty. */
struct size_index {
    VEC(struct bucket *) slots; /* The leaves' buckets, with NULL for a free leaf. */
    VEC(size_t) free_slots;
    struct size_bound *tree;
    size_t leaves, pod_count;
    struct map by_class;
};

/* Adds the pod, and sets its `bucket`. All pods of one class must have the same `need`. */
void size_index_add(struct size_index *index, struct queued_pod *queued, uint64_t class, struct resources need);

/* Removes the pod, and frees its bucket if that is left empty. */
void size_index_remove(struct size_index *index, struct queued_pod *queued);

void size_index_free(struct size_index *index);

static inline struct queued_pod *bucket_head(const struct bucket *bucket)
{
    return bucket->members.items[bucket->first].queued;
}

struct size_search {
    /* The range of submission numbers, without `end`, which drops to that of each pod found. */
    uint64_t begin, end;
    struct resources available; /* What the pod has to fit into. `accepts` may lower it. */
    bool (*accepts)(struct size_search *search, struct bucket *bucket);
    struct queued_pod *found;
};

/* Sets `found` to the earliest pod in the range whose bucket fits into `available` and is accepted, if there is one. */
void size_index_search(const struct size_index *index, struct size_search *search);
