/* Waiting pods in buckets by class, under a tree that finds the earliest one that could fit in some room. */
#pragma once

#include "sched/queued_pod.h"

struct member {
    uint64_t submission;
    struct queued_pod *queued;
};

struct bucket {
    uint64_t class;
    struct resources need;
    VEC(struct member) members; /* By submission, from `first` on. */
    size_t first, slot;
    /* For the index's owner: */
    struct band *band;
    uint64_t rejectors, failed_as_of;
    bool is_stopped_locally, has_witnesses;
};

/* The least of everything below a node of the tree. */
struct size_bound {
    struct resources need;
    uint64_t submission;
};

/* All zero is empty. */
struct size_index {
    VEC(struct bucket *) slots; /* NULL where free. */
    VEC(size_t) free_slots;
    struct size_bound *tree;
    size_t leaves, pod_count;
    struct map by_class;
};

/* Sets the applicant's bucket. */
void size_index_add(struct size_index *index, struct queued_pod *queued, uint64_t class, struct resources need);

/* An emptied bucket is freed. */
void size_index_remove(struct size_index *index, struct queued_pod *queued);

void size_index_free(struct size_index *index);

static inline struct queued_pod *bucket_head(const struct bucket *bucket)
{
    return bucket->members.items[bucket->first].queued;
}

struct size_search {
    uint64_t begin, end;   /* Submission numbers. `end` drops to that of each pod found. */
    struct resources room; /* `accepts` may shrink it. */
    bool (*accepts)(struct size_search *search, struct bucket *bucket);
    struct queued_pod *found;
};

/* Finds the pod with the least submission number in the range whose bucket fits the room and is accepted. */
void size_index_search(const struct size_index *index, struct size_search *search);
