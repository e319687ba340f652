/* The backlog skips the retries that would fail, and changes nothing else. Each test drives two queues through the same
 * steps: a plain one under the reference engine, and one with a backlog under the fast engine.
 *
 * In a list of attempts, "a+" says that pod a was placed, and "a-" that it was attempted and failed. */
#include "base/clock.h"
#include "sched/queue.h"
#include "support/trial.h"

enum { PLAIN, FAST, SIDES };

/* Pods are named by one letter. */
struct side {
    struct cluster *cluster;
    struct pipeline *pipeline;
    struct queue *queue;
    struct queued_pod pods['z' - 'a' + 1];
    struct node *nodes['z' - 'a' + 1]; /* Where each pod is. */
};

struct fixture {
    struct trial trial;
    struct side sides[SIDES];
    uint64_t submissions;
};

/* With this configuration a pod is at its longest backoff, and so may enter the backlog, after one failure. */
#define ONE_SECOND_BACKOFF CONFIG("podMaxBackoffSeconds: 1")

static int setup(void **state)
{
    *state = g_new0(struct fixture, 1);
    return 0;
}

static int teardown(void **state)
{
    struct fixture *f = *state;
    for (struct side *side = f->sides; side < f->sides + SIDES; side++) {
        queue_destroy(side->queue);
        pipeline_destroy(side->pipeline);
        cluster_destroy(side->cluster);
    }
    trial_end(&f->trial);
    g_free(f);
    return 0;
}

static int64_t now_of(const struct side *side)
{
    return side->cluster->now_us;
}

static void tell_queue(struct side *side, struct cluster_event event)
{
    queue_note_freed(side->queue, event.node, INT32_MAX);
    queue_wake(side->queue, &event, INT32_MAX, now_of(side));
}

static void add_node(struct fixture *f, const char *name)
{
    FOR_EACH (spec, f->trial.scenario->objects->nodes)
        if (strcmp((*spec)->name, name) == 0)
            for (struct side *side = f->sides; side < f->sides + SIDES; side++)
                tell_queue(side, (struct cluster_event){EVENT_NODE_ADDED, cluster_add_node(side->cluster, *spec)});
}

/* Starts with the node "four" alone. The others can be added later. */
static struct fixture *start(void **state, const char *config)
{
    struct fixture *f = *state;
    trial_load(&f->trial, (struct trial_input){NODE("four", 4) NODE("two", 2)
                                                   NODE_WITH("tainted", "cpu: 9, memory: 1Gi", "",
                                                             ", spec: {taints: [{key: k, effect: NoSchedule}]}")
                                                       POD("model", REQUESTS("cpu: 1")),
                                               .config = config});
    assert_string_equal(f->trial.err.message, "");
    const struct scenario *scenario = f->trial.scenario;
    for (struct side *side = f->sides; side < f->sides + SIDES; side++) {
        struct engine_options options = {side == &f->sides[FAST] ? ENGINE_FAST : ENGINE_REFERENCE};
        side->cluster = cluster_create(loader_catalog(f->trial.loader), scenario->objects);
        side->pipeline = pipeline_create(scenario->config->default_profile, side->cluster, options, NULL);
        side->queue = queue_create(scenario->config, side->cluster);
    }
    add_node(f, "four");
    return f;
}

static void go_to(struct fixture *f, int64_t time_s)
{
    for (struct side *side = f->sides; side < f->sides + SIDES; side++) {
        side->cluster->now_us = time_s * SECOND_US;
        queue_run_timers(side->queue, now_of(side));
    }
}

static void submit(struct fixture *f, char name, int64_t cores, int32_t priority)
{
    f->submissions++;
    for (struct side *side = f->sides; side < f->sides + SIDES; side++) {
        struct queued_pod *queued = &side->pods[name - 'a'];
        *queued = (struct queued_pod){.pod = {.spec = side->cluster->catalog->specs.items[0],
                                              .requests.cpu = {cores * MILLI, cores * MILLI, cores * MILLI},
                                              .priority = priority,
                                              .submission = f->submissions,
                                              .name = ""},
                                      .pipeline = side->pipeline};
        queued->timestamp_us = now_of(side);
        queue_add(side->queue, queued);
    }
}

static void finish(struct fixture *f, char name)
{
    for (struct side *side = f->sides; side < f->sides + SIDES; side++) {
        const struct pod *pod = &side->pods[name - 'a'].pod;
        cluster_remove_pod(side->cluster, side->nodes[name - 'a'], pod);
        tell_queue(side, (struct cluster_event){EVENT_POD_GONE, side->nodes[name - 'a'], pod});
    }
}

/* Attempts every pod that the queue hands out, and returns the list of attempts. */
static const char *attempts(struct fixture *f, int which)
{
    struct side *side = &f->sides[which];
    const char *list = "";
    for (struct queued_pod *queued; (queued = queue_pop(side->queue, now_of(side), &(bool){false}));) {
        const struct decision *decision =
            pipeline_decide(side->pipeline, &(struct question){.pod = &queued->pod, .skips_post_filter = true});
        list = arena_format(&f->trial.arena, "%s%s%c%c", list, *list ? " " : "", 'a' + (int)(queued - side->pods),
                            decision->node ? '+' : '-');
        side->nodes[queued - side->pods] = decision->node;
        if (decision->node)
            cluster_add_pod(side->cluster, decision->node, &queued->pod, 0);
        else
            queue_fail(side->queue, queued, decision->failure, now_of(side));
    }
    return list;
}

#define assert_attempts(f, plain, fast) \
    do { \
        assert_string_equal(attempts(f, PLAIN), plain); \
        assert_string_equal(attempts(f, FAST), fast); \
    } while (0)

static bool is_in_backlog(const struct fixture *f, char name)
{
    return f->sides[FAST].pods[name - 'a'].queue_state == QUEUE_STATE_BACKLOG;
}

/* Fills the node with x and y, of two cores each. */
static struct fixture *start_full(void **state, const char *config)
{
    struct fixture *f = start(state, config);
    submit(f, 'x', 2, 0);
    submit(f, 'y', 2, 0);
    assert_attempts(f, "x+ y+", "x+ y+");
    return f;
}

static void only_pods_that_fit_the_freed_cores_are_attempted(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'a', 3, 0);
    submit(f, 'b', 1, 0);
    submit(f, 'c', 2, 0);
    submit(f, 'd', 1, 0);
    assert_attempts(f, "a- b- c- d-", "a- b- c- d-");
    go_to(f, 10);
    finish(f, 'x');
    assert_attempts(f, "a- b+ c- d+", "b+ d+");
    go_to(f, 20);
    finish(f, 'y');
    assert_attempts(f, "a- c+", "c+");
}

/* The backoffs are 1, 2, 4, 8 and 10 seconds. The timer for unschedulable pods brings about each retry. */
static void pod_enters_only_when_its_backoff_has_stopped_growing(void **state)
{
    struct fixture *f = start_full(state, NULL);
    submit(f, 'a', 3, 0);
    for (int failures = 1; failures <= 5; failures++) {
        assert_attempts(f, "a-", "a-");
        assert_int_equal(is_in_backlog(f, 'a'), failures == 5);
        go_to(f, 330 * failures);
    }
    assert_attempts(f, "a-", "");
}

static void bands_and_new_pods_take_their_turns_by_priority(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'l', 1, 1);
    submit(f, 'm', 2, 1);
    submit(f, 'h', 1, 3);
    assert_attempts(f, "h- l- m-", "h- l- m-");
    assert_true(is_in_backlog(f, 'h') && is_in_backlog(f, 'l'));
    go_to(f, 10);
    finish(f, 'x');
    finish(f, 'y');
    submit(f, 'n', 1, 2);
    assert_attempts(f, "h+ n+ l+ m-", "h+ n+ l+");
}

static void pod_that_failed_at_another_time_joins_after_a_common_retry(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'a', 3, 0);
    assert_attempts(f, "a-", "a-");
    go_to(f, 5);
    submit(f, 'b', 3, 0);
    assert_attempts(f, "b-", "b-");
    assert_false(is_in_backlog(f, 'b'));
    go_to(f, 10);
    finish(f, 'x');
    assert_attempts(f, "a- b-", "b-");
    assert_true(is_in_backlog(f, 'b'));
    go_to(f, 20);
    finish(f, 'y');
    assert_attempts(f, "a+ b-", "a+");
}

/* A pod is retried at the first multiple of 30 s that is more than 300 s after its last failure. */
static void skipped_retry_counts_as_a_failure_for_the_five_minute_timer(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'a', 3, 0);
    assert_attempts(f, "a-", "a-");
    go_to(f, 100);
    finish(f, 'x');
    assert_attempts(f, "a-", "");
    for (struct side *side = f->sides; side < f->sides + SIDES; side++)
        assert_int_equal(queue_next_timer_us(side->queue, false), 420 * SECOND_US);
    go_to(f, 420);
    assert_attempts(f, "a-", "");
    for (struct side *side = f->sides; side < f->sides + SIDES; side++)
        assert_int_equal(queue_next_timer_us(side->queue, false), 750 * SECOND_US);
}

/* The node that is added wakes only c, the one pod that would fit on it when empty. */
static void new_node_splits_off_the_pods_that_it_wakes(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'a', 3, 0);
    submit(f, 'b', 3, 0);
    submit(f, 'c', 2, 0);
    assert_attempts(f, "a- b- c-", "a- b- c-");
    go_to(f, 100);
    add_node(f, "two");
    assert_true(is_in_backlog(f, 'a') && !is_in_backlog(f, 'c'));
    assert_attempts(f, "c+", "c+");
    for (struct side *side = f->sides; side < f->sides + SIDES; side++)
        assert_int_equal(queue_next_timer_us(side->queue, false), 330 * SECOND_US);
}

static void free_cores_behind_a_taint_cause_no_attempt(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'a', 3, 0);
    assert_attempts(f, "a-", "a-");
    go_to(f, 10);
    add_node(f, "tainted");
    assert_attempts(f, "a-", "");
}

static void withdrawn_pod_is_not_handed_out(void **state)
{
    struct fixture *f = start_full(state, ONE_SECOND_BACKOFF);
    submit(f, 'a', 2, 0);
    submit(f, 'b', 2, 0);
    assert_attempts(f, "a- b-", "a- b-");
    for (struct side *side = f->sides; side < f->sides + SIDES; side++)
        queue_remove(side->queue, &side->pods[0]);
    go_to(f, 10);
    finish(f, 'x');
    assert_attempts(f, "b+", "b+");
}

#define BACKLOG_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BACKLOG_TEST(only_pods_that_fit_the_freed_cores_are_attempted),
        BACKLOG_TEST(pod_enters_only_when_its_backoff_has_stopped_growing),
        BACKLOG_TEST(bands_and_new_pods_take_their_turns_by_priority),
        BACKLOG_TEST(pod_that_failed_at_another_time_joins_after_a_common_retry),
        BACKLOG_TEST(skipped_retry_counts_as_a_failure_for_the_five_minute_timer),
        BACKLOG_TEST(new_node_splits_off_the_pods_that_it_wakes),
        BACKLOG_TEST(free_cores_behind_a_taint_cause_no_attempt),
        BACKLOG_TEST(withdrawn_pod_is_not_handed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
