/* The event queue alone, without a world. A tick of its timing wheel is 2^18 us, and each level has 64 slots. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "world/event_queue.h"

#define TICK_US ((int64_t)1 << 18)

enum { TIMERS = 64, NONE = -1 };

struct fixture {
    struct event_queue queue;
    struct timer timers[TIMERS];
};

static int setup(void **state)
{
    *state = g_new0(struct fixture, 1);
    return 0;
}

static int teardown(void **state)
{
    event_queue_free(&((struct fixture *)*state)->queue);
    g_free(*state);
    return 0;
}

static void set(struct fixture *f, int timer, int64_t time_us, enum event_kind kind)
{
    event_queue_set(&f->queue, &f->timers[timer], time_us, kind, NULL);
}

/* Returns the number of the timer that was taken, or NONE. */
static int take(struct fixture *f, int64_t now_us, enum event_kind last_kind)
{
    const struct timer *timer = event_queue_take(&f->queue, now_us, last_kind);
    return timer ? (int)(timer - f->timers) : NONE;
}

#define assert_empty(f) assert_int_equal(event_queue_next_us(&(f)->queue, TIME_NEVER), TIME_NEVER)
#define assert_next(f, timer, time_us) \
    do { \
        assert_int_equal(event_queue_next_us(&(f)->queue, TIME_NEVER), time_us); \
        assert_int_equal(take(f, time_us, EVENT_TIMER), timer); \
    } while (0)

static void earlier_events_come_first_whatever_their_kind(void **state)
{
    struct fixture *f = *state;
    assert_empty(f);
    set(f, 0, HOUR_US, EVENT_DEPARTURE);
    set(f, 1, 30, EVENT_DEPARTURE);
    set(f, 2, 10, EVENT_TIMER);
    set(f, 3, 20, EVENT_ARRIVAL);
    assert_next(f, 2, 10);
    assert_next(f, 3, 20);
    assert_next(f, 1, 30);
    assert_next(f, 0, HOUR_US);
    assert_empty(f);
}

static void events_of_one_time_come_by_kind(void **state)
{
    struct fixture *f = *state;
    set(f, 0, SECOND_US, EVENT_TIMER);
    set(f, 1, SECOND_US, EVENT_NODE_CHANGE);
    set(f, 2, SECOND_US, EVENT_ARRIVAL);
    set(f, 3, SECOND_US, EVENT_DEPARTURE);
    assert_next(f, 3, SECOND_US);
    assert_next(f, 1, SECOND_US);
    assert_next(f, 2, SECOND_US);
    assert_next(f, 0, SECOND_US);
}

/* The timers are set in the reverse order of their addresses. */
static void events_of_one_time_and_kind_come_in_the_order_of_setting(void **state)
{
    struct fixture *f = *state;
    for (int timer = 9; timer >= 0; timer--)
        set(f, timer, DAY_US, EVENT_ARRIVAL);
    for (int timer = 9; timer >= 0; timer--)
        assert_next(f, timer, DAY_US);
}

static void a_timer_is_set_until_it_is_taken(void **state)
{
    struct fixture *f = *state;
    set(f, 0, 10, EVENT_TIMER);
    assert_true(timer_is_set(&f->timers[0]));
    assert_next(f, 0, 10);
    assert_false(timer_is_set(&f->timers[0]));
}

static void a_cancelled_timer_never_comes(void **state)
{
    struct fixture *f = *state;
    set(f, 0, 10, EVENT_TIMER);
    set(f, 1, 20, EVENT_TIMER);
    set(f, 2, HOUR_US, EVENT_TIMER);
    timer_cancel(&f->timers[0]);
    set(f, 2, TIME_NEVER, EVENT_TIMER);
    assert_false(timer_is_set(&f->timers[2]));
    assert_next(f, 1, 20);
    assert_empty(f);
}

static void a_timer_that_is_set_again_comes_only_at_its_new_time(void **state)
{
    struct fixture *f = *state;
    set(f, 0, 10, EVENT_TIMER);
    set(f, 1, DAY_US, EVENT_TIMER);
    set(f, 0, HOUR_US, EVENT_TIMER);
    set(f, 1, 20, EVENT_TIMER);
    assert_next(f, 1, 20);
    assert_next(f, 0, HOUR_US);
    assert_empty(f);
}

static void a_timer_that_is_set_again_for_the_same_time_goes_to_the_back(void **state)
{
    struct fixture *f = *state;
    set(f, 0, 10, EVENT_TIMER);
    set(f, 1, 10, EVENT_TIMER);
    set(f, 0, 10, EVENT_TIMER);
    assert_next(f, 1, 10);
    assert_next(f, 0, 10);
    assert_empty(f);
}

/* Level L begins at 64^L ticks. Each level gets an event just before that time, at it, and just after it. */
static void events_keep_their_order_across_every_level_of_the_wheel(void **state)
{
    struct fixture *f = *state;
    for (int level = WHEEL_LEVELS - 1; level >= 0; level--)
        for (int i = 2; i >= 0; i--)
            set(f, 3 * level + i, (TICK_US << 6 * level) + i - 1, EVENT_TIMER);
    set(f, TIMERS - 1, TIME_NEVER - 1, EVENT_TIMER);
    for (int level = 0; level < WHEEL_LEVELS; level++)
        assert_int_not_equal(f->queue.occupied[level], 0);
    for (int level = 0; level < WHEEL_LEVELS; level++)
        for (int i = 0; i <= 2; i++)
            assert_next(f, 3 * level + i, (TICK_US << 6 * level) + i - 1);
    assert_next(f, TIMERS - 1, TIME_NEVER - 1);
    assert_empty(f);
}

/* The first event is in the heap. The second is at the very start of a slot, and the third is inside one. */
static void the_limit_hides_only_later_events(void **state)
{
    struct fixture *f = *state;
    const int64_t times_us[] = {10, 64 * TICK_US, DAY_US};
    for (int timer = 0; timer < 3; timer++)
        set(f, timer, times_us[timer], EVENT_TIMER);
    for (int timer = 0; timer < 3; timer++) {
        assert_int_equal(event_queue_next_us(&f->queue, times_us[timer] - 1), TIME_NEVER);
        assert_int_equal(take(f, times_us[timer] - 1, EVENT_TIMER), NONE);
        assert_int_equal(event_queue_next_us(&f->queue, times_us[timer]), times_us[timer]);
        assert_int_equal(take(f, times_us[timer], EVENT_TIMER), timer);
    }
}

static void an_event_of_a_later_kind_than_was_asked_for_stays(void **state)
{
    struct fixture *f = *state;
    set(f, 0, 10, EVENT_ARRIVAL);
    assert_int_equal(take(f, 10, EVENT_NODE_CHANGE), NONE);
    assert_int_equal(take(f, 10, EVENT_ARRIVAL), 0);
}

/* Looking for the next event has turned the wheel a whole day ahead. */
static void an_earlier_event_can_be_set_after_looking_ahead(void **state)
{
    struct fixture *f = *state;
    set(f, 0, DAY_US, EVENT_TIMER);
    assert_int_equal(event_queue_next_us(&f->queue, TIME_NEVER), DAY_US);
    set(f, 1, HOUR_US, EVENT_TIMER);
    assert_next(f, 1, HOUR_US);
    assert_next(f, 0, DAY_US);
}

/* The reference: a list that is kept sorted by insertion. */
struct sorted_list {
    struct listed_event {
        int timer;
        int64_t time_us;
        enum event_kind kind;
    } events[TIMERS];
    size_t count;
};

static void list_cancel(struct sorted_list *list, int timer)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->events[i].timer != timer)
            list->events[kept++] = list->events[i];
    list->count = kept;
}

static bool is_after(struct listed_event a, struct listed_event b)
{
    return a.time_us != b.time_us ? a.time_us > b.time_us : a.kind > b.kind;
}

static void list_set(struct sorted_list *list, struct listed_event event)
{
    list_cancel(list, event.timer);
    size_t at = list->count++;
    for (; at && is_after(list->events[at - 1], event); at--)
        list->events[at] = list->events[at - 1];
    list->events[at] = event;
}

static uint64_t draw(uint64_t *seed, uint64_t bound)
{
    return (*seed = hash_mix(*seed, 1)) % bound;
}

/* A few multiples of a power of two, so that all scales occur, and so do ties. */
static int64_t draw_delay_us(uint64_t *seed)
{
    int64_t multiple = (int64_t)draw(seed, 4);
    return multiple << draw(seed, 48);
}

static void random_operations_give_the_same_events_as_a_sorted_list(void **state)
{
    struct fixture *f = *state;
    struct sorted_list list = {0};
    uint64_t seed = 1;
    int64_t now_us = 0;
    int taken = 0;
    for (int step = 0; step < 20000; step++) {
        int timer = (int)draw(&seed, TIMERS);
        enum event_kind kind = (enum event_kind)draw(&seed, EVENT_TIMER + 1);
        int64_t time_us = now_us + draw_delay_us(&seed);
        uint64_t operation = draw(&seed, 10);
        if (operation < 4) {
            set(f, timer, time_us, kind);
            list_set(&list, (struct listed_event){timer, time_us, kind});
        } else if (operation == 4) {
            timer_cancel(&f->timers[timer]);
            list_cancel(&list, timer);
        } else {
            struct listed_event first = list.events[0];
            bool is_due = list.count && first.time_us <= time_us;
            assert_int_equal(event_queue_next_us(&f->queue, time_us), is_due ? first.time_us : TIME_NEVER);
            now_us = is_due ? first.time_us : time_us;
            int expected = is_due && first.kind <= kind ? first.timer : NONE;
            assert_int_equal(take(f, now_us, kind), expected);
            list_cancel(&list, expected);
            taken += expected != NONE;
        }
    }
    assert_true(taken > 2000);
}

#define QUEUE_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        QUEUE_TEST(earlier_events_come_first_whatever_their_kind),
        QUEUE_TEST(events_of_one_time_come_by_kind),
        QUEUE_TEST(events_of_one_time_and_kind_come_in_the_order_of_setting),
        QUEUE_TEST(a_timer_is_set_until_it_is_taken),
        QUEUE_TEST(a_cancelled_timer_never_comes),
        QUEUE_TEST(a_timer_that_is_set_again_comes_only_at_its_new_time),
        QUEUE_TEST(a_timer_that_is_set_again_for_the_same_time_goes_to_the_back),
        QUEUE_TEST(events_keep_their_order_across_every_level_of_the_wheel),
        QUEUE_TEST(the_limit_hides_only_later_events),
        QUEUE_TEST(an_event_of_a_later_kind_than_was_asked_for_stays),
        QUEUE_TEST(an_earlier_event_can_be_set_after_looking_ahead),
        QUEUE_TEST(random_operations_give_the_same_events_as_a_sorted_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
