/* A plugin of the test's own, at the points that no built-in plugin uses. */
#include "sched/permit.h"
#include "support/trial.h"

/* Pods whose names start with 'g' wait for each other in pairs; 'r' fails Reserve once, and 'b' PreBind. */
struct pairing {
    GString *log;
    bool refused;
};

static void note(void *context, const char *hook, const struct pod *pod)
{
    g_string_append_printf(((struct pairing *)context)->log, "%s:%s ", hook, pod->name);
}

static void start(void *context, const void *configured, struct cluster *cluster)
{
    ((struct pairing *)context)->log = (GString *)configured;
}

static bool passes(void *context, const struct pod *pod, char initial)
{
    struct pairing *pairing = context;
    bool refuses = *pod->name == initial && !pairing->refused;
    pairing->refused |= refuses;
    return !refuses;
}

static bool reserve(void *context, struct cycle *cycle, const struct node *node)
{
    note(context, "reserve", cycle->pod);
    return passes(context, cycle->pod, 'r');
}

static void unreserve(void *context, const struct pod *pod, const struct node *node)
{
    note(context, "unreserve", pod);
}

static const struct plugin plugin_pairing;

static enum permit permit(void *context, struct cycle *cycle, const struct node *node, int64_t *timeout_us)
{
    *timeout_us = 20 * SECOND_US;
    if (*cycle->pod->name != 'g')
        return PERMIT_ALLOW;
    FOR_EACH (waiting, cycle->permits->waiting)
        permit_allow(waiting, &plugin_pairing);
    return cycle->permits->waiting.count ? PERMIT_ALLOW : PERMIT_WAIT;
}

static bool pre_bind(void *context, const struct pod *pod, const struct node *node)
{
    return passes(context, pod, 'b');
}

static void post_bind(void *context, const struct pod *pod, const struct node *node)
{
    note(context, "bound", pod);
}

static const struct plugin plugin_pairing = {
    .name = "Pairing",
    .state_size = sizeof(struct pairing),
    .start = start,
    .reserve = reserve,
    .unreserve = unreserve,
    .permit = permit,
    .pre_bind = pre_bind,
    .post_bind = post_bind,
};

/* Returns the hooks that were called. */
static const char *run_with_pairing(void **state, const char *trace)
{
    LOAD(NODE("n", 2), trace, .settings = "{until: 100}");
    g_autoptr(GString) log = g_string_new(NULL);
    struct profile profile = *TRIAL->scenario->config->default_profile;
    for (const enum extension_point *point =
             (const enum extension_point[]){POINT_RESERVE, POINT_PERMIT, POINT_PRE_BIND, POINT_POST_BIND, POINT_COUNT};
         *point < POINT_COUNT; point++)
        profile.points[*point].slots[profile.points[*point].count++] = (uint8_t)profile.plugin_count;
    profile.plugins[profile.plugin_count++] = (struct profile_plugin){&plugin_pairing, log};
    struct scheduler_config config = *TRIAL->scenario->config;
    config.profiles.items = config.default_profile = &profile;
    struct scenario scenario = *TRIAL->scenario;
    scenario.config = &config;
    trial_play(TRIAL, &scenario);
    return arena_format(&TRIAL->arena, "%s", log->str);
}

#define COLUMNS "time,name,cpu,duration,priority\n"

static void pod_waits_at_permit_and_holds_its_room(void **state)
{
    run_with_pairing(state, COLUMNS "0,g1,1,10\n1,wide,2,1\n5,g2,1,10\n");
    assert_instance("g1", 1, "n 0 5 15 completed");
    assert_instance("g2", 1, "n 5 5 15 completed");
    assert_instance("wide", 1, "n 1 15 16 completed");
}

static void permit_times_out_and_frees_the_room(void **state)
{
    assert_contains(run_with_pairing(state, COLUMNS "0,g1,1,10\n1,wide,2,500\n"),
                    "reserve:g1 unreserve:g1 reserve:wide bound:wide");
    assert_instance("wide", 1, "n 1 20 - running");
}

static void pod_at_permit_is_turned_away_and_not_deleted_by_a_preemptor(void **state)
{
    run_with_pairing(state, COLUMNS "0,g1,1,10\n1,wide,2,500,9\n");
    assert_instance("wide", 1, "n 1 1 - running");
    assert_instance("g1", 1, "- 0 - - pending");
    assert_true(METRIC(PREEMPTIONS) == 0);
}

static void pod_rejected_after_it_was_assumed_serves_its_backoff(void **state)
{
    assert_string_equal(run_with_pairing(state, COLUMNS "0,r,1,5\n0.5,other,1,50\n"),
                        "reserve:r unreserve:r reserve:other bound:other reserve:r bound:r ");
    assert_instance("r", 1, "n 0 2 7 completed");
    run_with_pairing(state, COLUMNS "0,b,1,5\n0.5,other,1,50\n");
    assert_instance("b", 1, "n 0 2 7 completed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(pod_waits_at_permit_and_holds_its_room),
        TRIAL_TEST(permit_times_out_and_frees_the_room),
        TRIAL_TEST(pod_at_permit_is_turned_away_and_not_deleted_by_a_preemptor),
        TRIAL_TEST(pod_rejected_after_it_was_assumed_serves_its_backoff),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
