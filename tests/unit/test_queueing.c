/* Queueing theory knows the answers for these workloads. */
#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/random.h"
#include "support/trial.h"

#define SERVICE_S 100.0

/* Each pod takes a whole node, so the nodes are the servers of an M/M/c queue. */
static void run_mmc(struct trial *trial, int servers, double load, int pods, const char *config)
{
    gsl_rng *random_bits = random_stream(1, "test");
    g_autoptr(GString) trace = g_string_new("time,cpu,duration\n");
    double time_s = 0;
    for (int i = 0; i < pods; i++) {
        time_s += gsl_ran_exponential(random_bits, SERVICE_S / (servers * load));
        g_string_append_printf(trace, "%.6f,1,%.6f\n", time_s, gsl_ran_exponential(random_bits, SERVICE_S));
    }
    gsl_rng_free(random_bits);
    trial_run(trial, (struct trial_input){
                         .trace = trace->str,
                         .settings = FORMAT(
                             "{config: %s, checkInvariants: false, cluster: {pools: {server: {count: %d, cpu: 1}}}}",
                             config, servers)});
}

/* The chance of having to wait. */
static double erlang_c(int servers, double load)
{
    double blocking = 1;
    for (int k = 1; k <= servers; k++)
        blocking = servers * load * blocking / (k + servers * load * blocking);
    return blocking / (1 - load * (1 - blocking));
}

static double erlang_wait_s(int servers, double load)
{
    return erlang_c(servers, load) * SERVICE_S / (servers * (1 - load));
}

static void mean_wait_follows_erlang_c(void **state)
{
    assert_near(erlang_c(2, 0.5), 1.0 / 3, 1e-12);
    static const struct {
        int servers;
        double load;
    } cases[] = {{1, 0.5}, {4, 0.7}, {10, 0.8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_mmc(TRIAL, cases[i].servers, cases[i].load, 400000, "default");
        assert_near(METRIC(WAIT_MEAN) / erlang_wait_s(cases[i].servers, cases[i].load), 1, 0.05);
        assert_near(METRIC(CPU_ALLOCATION), cases[i].load, 0.01);
    }
}

static void first_in_first_out_has_the_exponential_tail(void **state)
{
    run_mmc(TRIAL, 4, 0.7, 400000, "fifo");
    assert_near(METRIC(WAIT_P90) / (log(erlang_c(4, 0.7) / 0.1) * SERVICE_S / (4 * 0.3)), 1, 0.05);
}

static void queue_length_and_waits_obey_littles_law(void **state)
{
    run_mmc(TRIAL, 3, 0.9, 20000, "default");
    /* Over a window that holds every wait, the law is exact. */
    struct scenario longer = *TRIAL->scenario;
    longer.until_us = 2 * longer.workload->last_event_us;
    trial_play(TRIAL, &longer);
    assert_true(METRIC(QUEUE_MEAN) > 1);
    assert_near(METRIC(QUEUE_MEAN), METRIC(PODS_SUBMITTED) / METRIC(WINDOW) * METRIC(WAIT_MEAN), 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(mean_wait_follows_erlang_c),
        TRIAL_TEST(first_in_first_out_has_the_exponential_tail),
        TRIAL_TEST(queue_length_and_waits_obey_littles_law),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
