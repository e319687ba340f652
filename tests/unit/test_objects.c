/* Objects that are applied to a running world, or deleted from it. */
#include "support/script.h"

#define CPU(cores) REQUESTS("cpu: " #cores)
#define HEADER "time,name,cpu,duration,priority\n"
#define CORDONED(name) NODE_WITH(name, "cpu: 4, memory: 9Gi", "", ", spec: {unschedulable: true}")
#define QUOTA(name, hard) OBJECT("ResourceQuota", name, "", ", spec: {hard: {" hard "}}")
#define RUNNING(name, node) OBJECT("Pod", name, ", labels: {app: " name "}", ", spec: {" CPU(1) ", nodeName: " node "}")
#define WEB(cpu, rest) WORKLOAD("Deployment", "web", cpu, rest)
#define SCALER(min, max) \
    OBJECT("HorizontalPodAutoscaler", "web", "", \
           ", spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: " #min ", maxReplicas: " #max "}")
#define JOB OBJECT("Job", "job", ", annotations: {podsim/duration: 100}", ", spec: {" POD_TEMPLATE("job", 1, "") "}")
#define HPA "HorizontalPodAutoscaler"
#define PDB "PodDisruptionBudget"

static void node_joins_and_grows(void **state)
{
    LOAD(NODE("a", 1), HEADER "0,p,2\n0,q,3\n");
    PLAY(APPLY(10, "Node", NODE("b", 2)), APPLY(20, "Node", NODE("b", 5)));
    assert_instance("p", 1, "b 0 10 - running");
    assert_instance("q", 1, "b 0 20 - running");
}

static void node_is_cordoned_and_uncordoned_by_its_manifest(void **state)
{
    LOAD(NODE("a", 4), HEADER "15,p,1\n");
    PLAY(APPLY(10, "Node", CORDONED("a")), APPLY(20, "Node", NODE("a", 4)));
    assert_instance("p", 1, "a 15 20 - running");
}

/* The garbage collector deletes the pod on its third pass, and it makes one every 20 s. */
static void deleted_node_loses_its_pods(void **state)
{
    LOAD(NODE("a", 4) RUNNING("p", "a"));
    PLAY(DELETE(10, "Node", NODE("a", 4)), DELETE(11, "Node", NODE("a", 4)), DELETE(12, "Node", NODE("unknown", 4)));
    assert_instance("p", 1, "a 0 0 60 lost");
}

static void pod_is_created_and_deleted(void **state)
{
    LOAD(NODE("a", 4));
    PLAY(DELETE(5, "Pod", POD("p", CPU(1))), APPLY(10, "Pod", POD("p", CPU(1))), APPLY(15, "Pod", POD("p", CPU(1))),
         DELETE(20, "Pod", POD("p", CPU(1))));
    assert_instance("p", 1, "a 10 10 50 deleted");
    assert_int_equal(TRIAL->rows.count, 1);
}

static void pod_that_names_its_node_wakes_an_affinity(void **state)
{
    LOAD(NODE("a", 4)
             POD("p", CPU(1) ", affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                             "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: r}}}]}}"));
    PLAY(APPLY(10, "Pod", RUNNING("r", "a")));
    assert_instance("r", 1, "a 10 10 - running");
    assert_instance("p", 1, "a 0 10 - running");
}

static void pod_that_cannot_be_updated_is_replaced(void **state)
{
    LOAD(NODE("a", 4) POD("p", CPU(1)));
    PLAY(APPLY(10, "Pod", POD("p", CPU(1) ", schedulingGates: [{name: hold}]")));
    assert_count("p", DELETED, 1);
    assert_count("p", PENDING, 1);
}

static void new_quota_counts_the_pods_that_are_there(void **state)
{
    LOAD(NODE("a", 9), HEADER "0,first,2,50\n20,second,2,10\n21,small,1,10\n");
    PLAY(APPLY(10, "ResourceQuota", QUOTA("q", "requests.cpu: 3")));
    assert_instance("second", 1, "a 20 50 60 completed");
    assert_instance("small", 1, "a 21 21 31 completed");
}

static void raised_quota_admits_held_pods_oldest_first(void **state)
{
    LOAD(NODE("a", 9) QUOTA("q", "pods: 1") QUOTA("other", "requests.cpu: 3"), HEADER "0,p,1\n1,q,1\n2,r,1\n3,s,1\n");
    PLAY(APPLY(10, "ResourceQuota", QUOTA("q", "pods: 2")), DELETE(20, "ResourceQuota", QUOTA("q", "pods: 2")));
    assert_instance("q", 1, "a 1 10 - running");
    assert_instance("r", 1, "a 2 20 - running");
    assert_instance("s", 1, "- 3 - - pending");
}

static void changed_quota_admits_a_pod_that_it_refused(void **state)
{
    LOAD(NODE("a", 9) QUOTA("q", "requests.memory: 1Gi"), HEADER "0,p,1\n");
    PLAY(APPLY(10, "ResourceQuota", QUOTA("q", "requests.cpu: 1")));
    assert_instance("p", 1, "a 0 10 - running");
}

/* A drain tries again every 5 s, and a pod takes 30 s to terminate. */
static void blocked_drain_goes_on_when_the_budget_relaxes_or_goes(void **state)
{
    LOAD(NODE("a", 4) RUNNING("p", "a") RUNNING("q", "a") BUDGET("p", "minAvailable: 1") BUDGET("q", "minAvailable: 1"),
         "time,event,name\n10,node-drain,a\n");
    PLAY(APPLY(22, PDB, BUDGET("p", "minAvailable: 0")), DELETE(101, PDB, BUDGET("q", "minAvailable: 1")));
    assert_instance("p", 1, "a 0 0 55 evicted");
    assert_instance("q", 1, "a 0 0 135 evicted");
}

static void new_budget_blocks_a_drain(void **state)
{
    LOAD(NODE("a", 4) RUNNING("p", "a"), "time,event,name\n10,node-drain,a\n");
    PLAY(APPLY(5, PDB, BUDGET("p", "minAvailable: 1")));
    assert_instance("p", 1, "a 0 0 - running");
    assert_true(trial_warned(TRIAL, "it needs 1 healthy pods and has 1"));
}

/* The first preemption fills the caches. Without a budget the second would take `mid`, whose priority is lower. */
static void preemption_sees_a_new_budget(void **state)
{
    LOAD(NODE("a", 1) NODE("b", 1) NODE("c", 1) TEMPLATE("mid", "app: mid", CPU(1)),
         "time,name,template,cpu,priority\n0,low,,1,1\n0,mid,mid,1,2\n0,high,,1,3\n10,first,,1,9\n100,second,,1,9\n");
    PLAY(APPLY(50, PDB, BUDGET("mid", "minAvailable: 1")));
    assert_string_equal(trial_row(TRIAL, "first", 1)->node, trial_row(TRIAL, "low", 1)->node);
    assert_string_equal(trial_row(TRIAL, "second", 1)->node, trial_row(TRIAL, "high", 1)->node);
}

/* The retries come 5 ms times a power of two after the first refusal, less 15 ms. */
static void raised_quota_admits_replicas_at_their_next_retry(void **state)
{
    LOAD(NODE("a", 9) QUOTA("q", "pods: 0") WEB(1, ", replicas: 2"));
    PLAY(APPLY(26, "ResourceQuota", QUOTA("q", "pods: 5")));
    assert_count("web", RUNNING, 2);
    FOR_EACH (row, TRIAL->rows)
        assert_int_equal(row->arrived_us, 40945 * MILLISECOND_US);
}

static void deployment_is_created_scaled_and_deleted(void **state)
{
    LOAD(NODE("a", 9));
    PLAY(APPLY(10, "Deployment", WEB(1, ", replicas: 2")), APPLY(20, "Deployment", WEB(1, ", replicas: 3")),
         APPLY(30, "Deployment", WEB(1, "")), DELETE(40, "Deployment", WEB(1, "")));
    assert_arrivals("web", "10 10 20");
    FOR_EACH (row, TRIAL->rows)
        assert_int_equal(row->ended_us, 70 * SECOND_US);
}

static void new_template_rolls_out(void **state)
{
    LOAD(NODE("a", 9) WEB(1, ", replicas: 2, strategy: {type: Recreate}"));
    PLAY(APPLY(10, "Deployment", WEB(2, ", replicas: 2, strategy: {type: Recreate}")));
    assert_arrivals("web", "0 0 40.001 40.001");
    assert_count("web", DELETED, 2);
}

static void daemon_set_follows_its_new_node_selector(void **state)
{
#define AGENT(node) \
    OBJECT("DaemonSet", "agent", "", \
           ", spec: {" POD_TEMPLATE("agent", 1, ", nodeSelector: {kubernetes.io/hostname: " node "}") "}")
    LOAD(NODE("a", 4) NODE("b", 4) AGENT("a"));
    PLAY(APPLY(10, "DaemonSet", AGENT("b")));
    assert_arrivals("agent", "0 10");
    assert_count("agent", DELETED, 1);
    assert_string_equal(vec_last(&TRIAL->rows).node, "b");
}

static void job_is_replaced_with_its_copies(void **state)
{
    LOAD(NODE("a", 9) JOB, .settings = "{until: 500, workload: {load: 2}}");
    PLAY(APPLY(10, "Job", JOB));
    assert_arrivals("job", "0 0 10 10");
    assert_count("job", DELETED, 2);
    assert_count("job", COMPLETED, 2);
}

static void deleted_cron_job_starts_no_more_jobs(void **state)
{
#define CRON \
    OBJECT("CronJob", "cron", ", annotations: {podsim/duration: 50}", \
           ", spec: {schedule: '* * * * *', jobTemplate: {spec: {" POD_TEMPLATE("cron", 1, "") "}}}")
    LOAD(NODE("a", 9), .settings = "{until: 10m, startDate: '2025-01-01T00:00:00Z'}");
    PLAY(APPLY(10, "CronJob", CRON), DELETE(130, "CronJob", CRON));
    assert_arrivals("cron", "60 120");
    assert_count("cron", DELETED, 1);
}

static void autoscaler_is_added_replaced_and_deleted(void **state)
{
    LOAD(NODE("a", 9) WEB(1, ", replicas: 1"), .settings = "{until: 10m}");
    PLAY(APPLY(10, HPA, SCALER(3, 9)), APPLY(50, HPA, SCALER(1, 2)), DELETE(100, HPA, SCALER(1, 2)),
         APPLY(110, "Deployment", WEB(1, ", replicas: 5")));
    assert_replicas("10:3 50:2");
    assert_count("web", RUNNING, 5);
}

static void autoscaler_finds_a_target_that_comes_later_or_again(void **state)
{
    LOAD(NODE("a", 9) SCALER(3, 9), .settings = "{until: 10m}");
    PLAY(APPLY(10, "Deployment", WEB(1, "")), DELETE(50, "Deployment", WEB(1, "")),
         APPLY(100, "Deployment", WEB(1, "")));
    assert_replicas("10:3 100:3");
    assert_count("web", RUNNING, 3);
}

/* Against the usual target of 80%, a demand of 4 cores needs 5 pods of one core, and 10 pods of half a core. */
static void applied_deployment_keeps_its_demand(void **state)
{
    LOAD(NODE("a", 99) WEB(1, ", replicas: 5") SCALER(1, 20),
         .settings = "{until: 20m, controllers: {web: {demand: {cpu: 4}}}}");
    PLAY(APPLY(100, "Deployment", WEB(500m, "")));
    assert_count("web", RUNNING, 10);
}

static void unknown_kind_is_not_handled(void **state)
{
    LOAD(NODE("a", 1));
    struct world *world = world_create(TRIAL->scenario, 1, NULL);
    world_start(world);
    uint64_t progress = world_progress(world)->count;
    assert_false(world_apply_object(world, (struct object){"ConfigMap"}));
    assert_int_equal(world_progress(world)->count, progress);
    assert_true(world_delete_object(world, (struct object){"Node", TRIAL->scenario->nodes.items[0]}));
    assert_int_equal(world_progress(world)->count, progress + 1);
    world_destroy(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(node_joins_and_grows),
        TRIAL_TEST(node_is_cordoned_and_uncordoned_by_its_manifest),
        TRIAL_TEST(deleted_node_loses_its_pods),
        TRIAL_TEST(pod_is_created_and_deleted),
        TRIAL_TEST(pod_that_names_its_node_wakes_an_affinity),
        TRIAL_TEST(pod_that_cannot_be_updated_is_replaced),
        TRIAL_TEST(new_quota_counts_the_pods_that_are_there),
        TRIAL_TEST(raised_quota_admits_held_pods_oldest_first),
        TRIAL_TEST(changed_quota_admits_a_pod_that_it_refused),
        TRIAL_TEST(blocked_drain_goes_on_when_the_budget_relaxes_or_goes),
        TRIAL_TEST(new_budget_blocks_a_drain),
        TRIAL_TEST(preemption_sees_a_new_budget),
        TRIAL_TEST(raised_quota_admits_replicas_at_their_next_retry),
        TRIAL_TEST(deployment_is_created_scaled_and_deleted),
        TRIAL_TEST(new_template_rolls_out),
        TRIAL_TEST(daemon_set_follows_its_new_node_selector),
        TRIAL_TEST(job_is_replaced_with_its_copies),
        TRIAL_TEST(deleted_cron_job_starts_no_more_jobs),
        TRIAL_TEST(autoscaler_is_added_replaced_and_deleted),
        TRIAL_TEST(autoscaler_finds_a_target_that_comes_later_or_again),
        TRIAL_TEST(applied_deployment_keeps_its_demand),
        TRIAL_TEST(unknown_kind_is_not_handled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
