/* The size index's tree. It is an array with the root at 1, and the children of node n at 2n and 2n + 1. */
#include "sched/fast/size_index.h"

static const struct size_bound nothing = {{INT64_MAX, INT64_MAX, INT64_MAX}, UINT64_MAX};

static struct size_bound leaf_bound(const struct bucket *bucket)
{
    return bucket ? (struct size_bound){bucket->need, bucket->members.items[bucket->first].submission} : nothing;
}

static void combine(struct size_bound *tree, size_t at)
{
    const struct size_bound *a = &tree[2 * at], *b = a + 1;
    tree[at] = (struct size_bound){
        {MIN(a->need.millicpu, b->need.millicpu), MIN(a->need.memory_bytes, b->need.memory_bytes),
         MIN(a->need.gpu_milli, b->need.gpu_milli)},
        MIN(a->submission, b->submission),
    };
}

/* Updates the path from one leaf to the root. If the slot is beyond the leaves, the tree is rebuilt at twice the
 * size. */
static void update(struct size_index *index, size_t slot)
{
    if (slot < index->leaves) {
        index->tree[index->leaves + slot] = leaf_bound(index->slots.items[slot]);
        for (size_t at = (index->leaves + slot) / 2; at; at /= 2)
            combine(index->tree, at);
        return;
    }
    index->leaves = MAX(2 * index->leaves, 1);
    index->tree = g_renew(struct size_bound, index->tree, 2 * index->leaves);
    for (size_t i = 0; i < index->leaves; i++)
        index->tree[index->leaves + i] = leaf_bound(i < index->slots.count ? index->slots.items[i] : NULL);
    for (size_t at = index->leaves - 1; at; at--)
        combine(index->tree, at);
}

/* The place of the first member that was not submitted before `submission`. */
static size_t lower_bound(const struct bucket *bucket, uint64_t submission)
{
    size_t low = bucket->first, high = bucket->members.count;
    if (low < high && bucket->members.items[low].submission >= submission)
        return low;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bucket->members.items[middle].submission < submission)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct bucket *add_bucket(struct size_index *index, uint64_t class, struct resources need)
{
    struct bucket *bucket = g_new(struct bucket, 1);
    *bucket = (struct bucket){.class = class,
                              .need = need,
                              .slot = index->free_slots.count ? index->free_slots.items[--index->free_slots.count]
                                                              : index->slots.count};
    vec_cover(&index->slots, bucket->slot);
    index->slots.items[bucket->slot] = bucket;
    map_put(&index->by_class, class, bucket);
    return bucket;
}

void size_index_add(struct size_index *index, struct queued_pod *queued, uint64_t class, struct resources need)
{
    struct bucket *bucket = map_get(&index->by_class, class);
    bucket = bucket ? bucket : add_bucket(index, class, need);
    struct member member = {queued->pod.submission, queued};
    size_t at = lower_bound(bucket, member.submission);
    bool leads = at == bucket->first;
    if (leads && bucket->first)
        bucket->members.items[--bucket->first] = member;
    else
        vec_insert(&bucket->members, at, member);
    if (leads)
        update(index, bucket->slot);
    queued->bucket = bucket;
    index->pod_count++;
}

static void free_bucket(struct bucket *bucket)
{
    if (bucket)
        vec_free(&bucket->members);
    g_free(bucket);
}

void size_index_remove(struct size_index *index, struct queued_pod *queued)
{
    struct bucket *bucket = queued->bucket;
    size_t at = lower_bound(bucket, queued->pod.submission), slot = bucket->slot;
    index->pod_count--;
    if (at != bucket->first) {
        vec_erase(&bucket->members, at);
        return;
    }
    size_t left = bucket->members.count - ++bucket->first;
    if (!left) {
        index->slots.items[slot] = NULL;
        vec_push(&index->free_slots, slot);
        map_remove(&index->by_class, bucket->class);
        free_bucket(bucket);
    } else if (bucket->first > left) {
        memmove(bucket->members.items, bucket->members.items + bucket->first, left * sizeof(struct member));
        bucket->members.count = left;
        bucket->first = 0;
    }
    update(index, slot);
}

void size_index_free(struct size_index *index)
{
    FOR_EACH (bucket, index->slots)
        free_bucket(*bucket);
    vec_free(&index->slots);
    vec_free(&index->free_slots);
    map_free(&index->by_class);
    g_free(index->tree);
}

/* Searches the child with the earlier pod first, because a find there usually rules out the other child. */
static void search_below(const struct size_index *index, size_t at, struct size_search *search)
{
    const struct size_bound *tree = index->tree;
    if (tree[at].submission >= search->end || !resources_cover(search->available, tree[at].need))
        return;
    if (at < index->leaves) {
        size_t earlier = 2 * at + (tree[2 * at + 1].submission < tree[2 * at].submission);
        search_below(index, earlier, search);
        search_below(index, earlier ^ 1, search);
        return;
    }
    struct bucket *bucket = index->slots.items[at - index->leaves];
    size_t place = lower_bound(bucket, search->begin);
    if (place < bucket->members.count && bucket->members.items[place].submission < search->end &&
        search->accepts(search, bucket)) {
        search->end = bucket->members.items[place].submission;
        search->found = bucket->members.items[place].queued;
    }
}

void size_index_search(const struct size_index *index, struct size_search *search)
{
    if (index->leaves)
        search_below(index, 1, search);
}
