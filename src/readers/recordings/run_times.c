/* Groups run times by how similar their pods are, and draws from the closest group. */
#include "readers/recordings/run_times.h"

#include "base/hash.h"

enum { SIMILARITY_LEVELS = 4 };

struct run_time_pool {
    VEC(int64_t) durations_us;
    bool is_sorted;
};

/* Returns the key of the pod's group at one level of similarity. From level 0 up, a group has the same owner, the same
 * images and requests, the same images, or any pod at all. */
static uint64_t similarity_key(const struct recorded_pod *pod, size_t level)
{
    const struct pod_requests *requests = recorded_requests(pod);
    uint64_t images = hash_address(level, pod->spec->namespace);
    FOR_EACH (image, pod->spec->images)
        images = hash_address(images, *image);
    const uint64_t keys[SIMILARITY_LEVELS] = {pod->spec->owner.type ? pod->owner : hash_address(0, pod->spec),
                                              XXH3_64bits_withSeed(requests, sizeof *requests, images), images, 0};
    return keys[level];
}

void run_times_add(struct run_times *times, const struct recorded_pod *pod, int64_t duration_us)
{
    for (size_t level = 0; level < SIMILARITY_LEVELS; level++) {
        struct run_time_pool *pool = map_get(&times->by_similarity, similarity_key(pod, level));
        if (!pool) {
            map_put(&times->by_similarity, similarity_key(pod, level), pool = g_new0(struct run_time_pool, 1));
            vec_push(&times->pools, pool);
        }
        vec_push(&pool->durations_us, duration_us);
        pool->is_sorted = false;
    }
}

static int compare_descending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

int64_t run_times_draw(struct run_times *times, const struct recorded_pod *pod, int64_t min_us)
{
    for (size_t level = 0; level < SIMILARITY_LEVELS; level++) {
        struct run_time_pool *pool = map_get(&times->by_similarity, similarity_key(pod, level));
        if (!pool)
            continue;
        if (!pool->is_sorted)
            vec_sort(&pool->durations_us, compare_descending);
        pool->is_sorted = true;
        size_t choices = 0;
        while (choices < pool->durations_us.count && pool->durations_us.items[choices] >= min_us)
            choices++;
        if (choices)
            return pool->durations_us.items[hash_text(0, pod->name) % choices];
    }
    return TIME_NEVER;
}

void run_times_free(struct run_times *times)
{
    FOR_EACH (pool, times->pools) {
        vec_free(&(*pool)->durations_us);
        g_free(*pool);
    }
    vec_free(&times->pools);
    map_free(&times->by_similarity);
}
