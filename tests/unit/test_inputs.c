/* Files as people save them, and the messages for bad ones. */
#include "model/quantity.h"
#include "support/trial.h"
#include "text/time_text.h"

static void quantities_are_exact_and_round_up(void **state)
{
    static const struct {
        const char *text;
        int resource;
        int64_t amount;
    } cases[] = {
        {"500m", RESOURCE_CPU, 500},  {"0.0001", RESOURCE_CPU, 1},    {".5", RESOURCE_CPU, 500},
        {"5.", RESOURCE_CPU, 5000},   {"0.29", RESOURCE_CPU, 290},    {"1.1Ki", RESOURCE_MEMORY, 1127},
        {"100m", RESOURCE_MEMORY, 1}, {"1E3", RESOURCE_MEMORY, 1000}, {" 2G ", RESOURCE_MEMORY, 2000000000},
        {"0.25", RESOURCE_GPU, 250},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(quantity_read(cases[i].text, cases[i].resource, "size", (struct where){0}, &TRIAL->err),
                         cases[i].amount);
    assert_false(failed(&TRIAL->err));
    for (const char *const *text = NAMES("", "1K", "2GB", "1 Gi", "-1", "1e", "1E", "Mi", "1e999999999999"); *text;
         text++) {
        struct error err = {0};
        quantity_read(*text, RESOURCE_MEMORY, "size", (struct where){0}, &err);
        assert_true(failed(&err));
    }
}

static void durations_take_units_and_clock_form(void **state)
{
    for (const char *const *text =
             NAMES("5400", "90m", "1h30m", "1.5h", "1 hour 30 min", "1:30:00", "5.4e3", "0.0625d");
         *text; text++) {
        int64_t duration_us = 0;
        assert_true(duration_read(*text, "time", (struct where){0}, &duration_us, &TRIAL->err));
        assert_int_equal(duration_us, 90 * MINUTE_US);
    }
}

static void trace_reads_the_same_however_it_was_saved(void **state)
{
    static const char *const traces[] = {
        "time,name,cpu,duration\n0,a,1.5,10\n2.5,b,1,1\n",
        "\xEF\xBB\xBFTime, Name ,CPU,Duration\r\n0,a,1.5,10\r\n\r\n2.5,\"b\",1,1\r\n",
        "Monday's pods\n\ntime;name;cpu;duration\n0;a;1,5;10\n;;;\n2,5;b;1;1\n",
        "duration\tcpu\tname\ttime\n1s\t1000m\tb\t2500ms\n10\t1500m\ta\t0\n",
        "time,name,cpu,duration\n2026-03-01T23:59:59Z,a,1.5,10\n2026-03-02 01:00:01.5+01:00,b,1,1\n",
        "time,name,cpu,duration\n25/03/2026 09:00:00,a,1.5,10\n25/03/2026 9:00:02.5 AM,b,1,1\n",
        "time,name,cpu,duration\n1790000000,a,1.5,10\n1790000002.5,b,1,1",
    };
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        RUN(NODE("n", 2), traces[i]);
        assert_instance("b", 1, "n 2.5 10 11 completed");
    }
}

static void large_unsorted_trace_is_sorted_on_disk(void **state)
{
    enum { PODS = 300000 };
    g_autoptr(GString) trace = g_string_new("time,name,cpu,duration\n");
    for (int64_t i = 0; i < PODS; i++)
        g_string_append_printf(trace, "%d,p%d,1,1\n", (int)(i * 7919 % PODS), (int)i);
    RUN(NODE("n", 1), trace->str, .settings = "{checkInvariants: false}");
    assert_true(METRIC(PODS_COMPLETED) == PODS && METRIC(WAIT_MAX) == 0);
}

static void bad_traces_are_refused_with_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"name,cpu\na,1\n", "trace.csv:1: there is no 'time' column"},
        {"time,memroy\n0,1Gi\n", "trace.csv:1: unknown column 'memroy'"},
        {"time,memory\n0,1Gi\n\n1,2GB\n", "trace.csv:4: bad memory '2GB'"},
        {"time,cpu\n,1\n", "trace.csv:2: this row has no time"},
        {"time,cpu\n-1,1\n", "is negative"},
        {"time,cpu\n0,1,2\n", "this row has 3 cells"},
        {"time,cpu\n0,\"1,500\"\n", "is ambiguous"},
        {"time\n03/04/2026\n", "is ambiguous"},
        {"time\n2026-02-30\n", "bad time"},
        {"time\n5\n2026-02-03\n", "is a date, but others are not"},
        {"time,gpu\n0,1.5\n", "neither whole cards nor a share"},
        {"time,priority\n0,high\n", "bad priority"},
        {"time,duration,end\n0,1,1\n", "both a duration and an end"},
        {"time,end\n5,4\n", "end is before its time"},
        {"time,event,name\n0,node-fial,n\n", "unknown event"},
        {"time,event,name\n0,node-fail,m\n", "trace.csv:2: unknown node 'm'"},
        {"time,event,name\n0,node-join,m\n", "joins without a size"},
        {"time,event,name\n0,pod-delete,ghost\n", "no pod is called ghost"},
        {"time,name,after\n0,a,b\n", "no pod is called b"},
        {"time,template\n0,web\n", "unknown template 'web'"},
        {"time,name\n0,caf\xe9\n", "UTF-8"},
        {"sn,cpu_milli,memory_mib,gpu\nn,1,1,0\n", "a list of nodes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(cases[i][1], NODE("n", 1), cases[i][0]);
        assert_true(*TRIAL->err.hint);
    }
}

static void bad_clusters_and_scenarios_are_refused(void **state)
{
    assert_refused("cluster.yaml:4: there is already another Node called n", NODE("n", 1) NODE("n", 2));
    assert_refused("unknown kind 'node'", "kind: node\n");
    assert_refused("cluster.yaml:2", "kind: Node\n metadata: [\n");
    assert_refused("cluster.yaml:2", "{\"kind\": \"Node\",\n \"metadata\": }");
    assert_refused("not a Kubernetes object", "time,cpu\n0,1\n");
    assert_refused("unknown key 'nodeSelecter'", POD("p", "nodeSelecter: {a: b}, " REQUESTS("")));
    assert_refused("the PriorityClass x is not in the input", POD("p", "priorityClassName: x, " REQUESTS("")));
    assert_refused("unknown key 'untill'", .settings = "{untill: 5}");
    assert_refused("unknown key 'cpus'", .settings = "{cluster: {pools: {p: {count: 1, cpus: 1}}}}");
    assert_refused("past the limit", .settings = "{cluster: {pools: {p: {count: 2000000, cpu: 1}}}}");
    assert_refused("unknown preset or file 'most-alocated'", .settings = "{config: most-alocated}");
}

static void cells_override_the_template(void **state)
{
    RUN(ZONED_NODE("a", 4, "a") ZONED_NODE("b", 4, "b")
            TEMPLATE("t", "", "nodeSelector: {topology.kubernetes.io/zone: a}, " REQUESTS("cpu: 3")),
        "time,name,template,cpu,zone\n0,p,t,,\n1,q,t,,\n2,r,t,1,\n3,s,t,,b\n");
    assert_instance("q", 1, "- 1 - - pending");
    assert_instance("r", 1, "a 2 2 - running");
    assert_instance("s", 1, "b 3 3 - running");
}

static void pools_take_turns_over_zones_and_can_copy_a_node(void **state)
{
    RUN(NODE("model", 7), "time,name,cpu,zone\n0,p,7,y\n",
        .settings = "{cluster: {pools: {g: {count: 3, like: model, zones: [x, y]}}}}");
    assert_instance("p", 1, "g-0002 0 0 - running");
}

static void alibaba_lists_are_read_as_published(void **state)
{
    RUN("sn,cpu_milli,memory_mib,gpu,model\nt4,8000,8192,1,T4\nv100,8000,8192,2,V100\nplain,500,8192,0,\n",
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_"
        "time\n"
        "job,1000,1024,1,500,T4|A10,LS,Running,10,50,20\nunrun,1000,1024,1,300,T4,BE,Pending,12,13,\nservice,1000,1024,"
        "2,1000,,LS,Running,15,900,15\n");
    assert_instance("job", 1, "t4 10 10 40 completed");
    assert_instance("unrun", 1, "t4 12 12 42 completed");
    assert_instance("service", 1, "v100 15 15 900 completed");
    assert_true(trial_warned(TRIAL, "1 pods never ran"));
}

static void what_a_spreadsheet_adds_or_loses_is_warned_of(void **state)
{
    RUN(.cluster = "sn,cpu_milli,memory_mib,gpu\na,1000,1024,0\nb,1000,1024,0\nTotal,2000,2048,0\n",
        .trace = "time,cpu\n0,1\n");
    assert_near(METRIC(NODES_MEAN), 2, 0);
    assert_true(trial_warned(TRIAL, ":4: this row is taken for a total"));

    RUN(.cluster = "\n", .trace = "time,cpu\n");
    assert_true(trial_warned(TRIAL, "holds no objects") && trial_warned(TRIAL, "has a header, but no rows"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(quantities_are_exact_and_round_up),
        TRIAL_TEST(durations_take_units_and_clock_form),
        TRIAL_TEST(trace_reads_the_same_however_it_was_saved),
        TRIAL_TEST(large_unsorted_trace_is_sorted_on_disk),
        TRIAL_TEST(bad_traces_are_refused_with_their_line),
        TRIAL_TEST(bad_clusters_and_scenarios_are_refused),
        TRIAL_TEST(cells_override_the_template),
        TRIAL_TEST(pools_take_turns_over_zones_and_can_copy_a_node),
        TRIAL_TEST(alibaba_lists_are_read_as_published),
        TRIAL_TEST(what_a_spreadsheet_adds_or_loses_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
