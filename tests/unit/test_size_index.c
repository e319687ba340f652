/* The size index finds the earliest waiting pod that could fit into some free resources. */
#include "sched/fast/size_index.h"
#include "support/trial.h"

enum { POD_LIMIT = 200, NONE = -1 };

/* A pod's submission number is its place in `pods`. */
struct fixture {
    struct size_index index;
    struct queued_pod pods[POD_LIMIT];
};

struct counting_search {
    struct size_search search;
    uint64_t refused_class;
    int buckets_offered;
};

static int setup(void **state)
{
    *state = g_new0(struct fixture, 1);
    return 0;
}

static int teardown(void **state)
{
    size_index_free(&((struct fixture *)*state)->index);
    g_free(*state);
    return 0;
}

static uint64_t class_of(int64_t cpu, int64_t memory, int64_t gpu)
{
    return (uint64_t)(cpu * 1000000 + memory * 1000 + gpu);
}

static void add(struct fixture *f, size_t number, int64_t cpu, int64_t memory, int64_t gpu)
{
    f->pods[number].pod.submission = number;
    size_index_add(&f->index, &f->pods[number], class_of(cpu, memory, gpu), (struct resources){cpu, memory, gpu});
}

static bool accepts(struct size_search *search, struct bucket *bucket)
{
    struct counting_search *counting = (struct counting_search *)search;
    counting->buckets_offered++;
    return bucket->class != counting->refused_class;
}

static int64_t run_search(const struct fixture *f, struct counting_search *counting)
{
    counting->search.accepts = accepts;
    size_index_search(&f->index, &counting->search);
    return counting->search.found ? (int64_t)counting->search.found->pod.submission : NONE;
}

static int64_t first_that_fits(const struct fixture *f, int64_t cpu, int64_t memory, int64_t gpu)
{
    return run_search(f, &(struct counting_search){{0, UINT64_MAX, {cpu, memory, gpu}}});
}

static void earliest_pod_that_fits_is_found(void **state)
{
    struct fixture *f = *state;
    assert_int_equal(first_that_fits(f, 9, 9, 9), NONE);
    add(f, 3, 1, 1, 0);
    add(f, 1, 8, 1, 0);
    add(f, 2, 4, 1, 0);
    assert_int_equal(first_that_fits(f, 8, 1, 0), 1);
    assert_int_equal(first_that_fits(f, 7, 1, 0), 2);
    assert_int_equal(first_that_fits(f, 3, 1, 0), 3);
    assert_int_equal(first_that_fits(f, 0, 1, 0), NONE);
}

static void one_pod_has_to_fit_in_all_three_resources(void **state)
{
    struct fixture *f = *state;
    add(f, 1, 5, 1, 1);
    add(f, 2, 1, 5, 1);
    add(f, 3, 1, 1, 5);
    assert_int_equal(first_that_fits(f, 4, 4, 4), NONE);
    assert_int_equal(first_that_fits(f, 5, 1, 1), 1);
    assert_int_equal(first_that_fits(f, 1, 5, 1), 2);
    assert_int_equal(first_that_fits(f, 1, 1, 5), 3);
}

static void range_includes_its_beginning_and_not_its_end(void **state)
{
    struct fixture *f = *state;
    add(f, 30, 1, 1, 0);
    add(f, 10, 1, 1, 0);
    add(f, 20, 1, 1, 0);
    assert_int_equal(run_search(f, &(struct counting_search){{20, 99, {1, 1, 0}}}), 20);
    assert_int_equal(run_search(f, &(struct counting_search){{21, 31, {1, 1, 0}}}), 30);
    assert_int_equal(run_search(f, &(struct counting_search){{21, 30, {1, 1, 0}}}), NONE);
}

static void refused_bucket_gives_way_to_the_next(void **state)
{
    struct fixture *f = *state;
    add(f, 1, 1, 1, 0);
    add(f, 2, 1, 1, 0);
    add(f, 3, 2, 1, 0);
    assert_int_equal(run_search(f, &(struct counting_search){{0, 99, {9, 9, 0}}, class_of(1, 1, 0)}), 3);
}

static void removed_pod_is_not_found_until_it_is_added_again(void **state)
{
    struct fixture *f = *state;
    for (size_t number = 1; number <= 5; number++)
        add(f, number, number == 4 ? 2 : 1, 1, 0);
    size_index_remove(&f->index, &f->pods[2]);
    size_index_remove(&f->index, &f->pods[1]);
    assert_int_equal(first_that_fits(f, 2, 1, 0), 3);
    add(f, 1, 1, 1, 0);
    assert_int_equal(first_that_fits(f, 2, 1, 0), 1);
    size_index_remove(&f->index, &f->pods[1]);
    size_index_remove(&f->index, &f->pods[3]);
    assert_int_equal(first_that_fits(f, 2, 1, 0), 4);
    assert_int_equal(first_that_fits(f, 1, 1, 0), 5);
    size_index_remove(&f->index, &f->pods[5]);
    assert_int_equal(first_that_fits(f, 1, 1, 0), NONE);
    assert_int_equal(f->index.pod_count, 1);
}

static void new_class_takes_the_slot_of_an_emptied_one(void **state)
{
    struct fixture *f = *state;
    add(f, 1, 1, 1, 0);
    size_index_remove(&f->index, &f->pods[1]);
    add(f, 2, 7, 1, 0);
    assert_int_equal(f->index.slots.count, 1);
    assert_int_equal(first_that_fits(f, 6, 1, 0), NONE);
    assert_int_equal(first_that_fits(f, 7, 1, 0), 2);
}

/* Pod n needs 200 - n, so 100 of the 200 buckets fit. The later pods are added first. */
static void search_offers_one_bucket_of_200(void **state)
{
    struct fixture *f = *state;
    for (size_t number = POD_LIMIT; number--;)
        add(f, number, POD_LIMIT - (int64_t)number, 1, 0);
    struct counting_search counting = {{0, UINT64_MAX, {100, 1, 0}}};
    assert_int_equal(run_search(f, &counting), 100);
    assert_int_equal(counting.buckets_offered, 1);
}

#define INDEX_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        INDEX_TEST(earliest_pod_that_fits_is_found),
        INDEX_TEST(one_pod_has_to_fit_in_all_three_resources),
        INDEX_TEST(range_includes_its_beginning_and_not_its_end),
        INDEX_TEST(refused_bucket_gives_way_to_the_next),
        INDEX_TEST(removed_pod_is_not_found_until_it_is_added_again),
        INDEX_TEST(new_class_takes_the_slot_of_an_emptied_one),
        INDEX_TEST(search_offers_one_bucket_of_200),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
