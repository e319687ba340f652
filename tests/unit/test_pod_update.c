/* Updates to pods. Which updates wake a pod is what was observed of kube-scheduler 1.34.3.
 * PODSIM_TEST_SEEDS=FIRST-LAST tries other random scenarios. */
#include "support/random_scenario.h"
#include "support/script.h"

#define CPU(cores) REQUESTS("cpu: " #cores)
#define LABELLED(name, labels, spec) OBJECT("Pod", name, ", labels: {" labels "}", ", spec: {" spec "}")
#define UPDATE(at_s, pod) APPLY(at_s, "Pod", pod)
#define TAINTED(name) NODE_WITH(name, "cpu: 4, memory: 9Gi", "", ", spec: {taints: [{key: t, effect: NoSchedule}]}")
#define TOLERATES(key) ", tolerations: [{key: " key ", operator: Exists}]"
#define GATED ", schedulingGates: [{name: hold}]"
#define ON(node) ", nodeName: " node
#define WEB_ON_HOST "topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}"
#define AFFINITY(kind) ", affinity: {" kind ": {requiredDuringSchedulingIgnoredDuringExecution: [{" WEB_ON_HOST "}]}}"
#define SPREAD(rest) ", topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " rest "}]"
#define QUOTA(hard) OBJECT("ResourceQuota", "q", "", ", spec: {hard: {" hard "}}")
#define PAIR OBJECT("PodGroup", "g", "", ", apiVersion: scheduling.x-k8s.io/v1alpha1, spec: {minMember: 2}")
#define MEMBER(name, spec) LABELLED(name, "scheduling.x-k8s.io/pod-group: g", CPU(1) spec)
#define HEADER "time,name,cpu,duration,priority\n"

static void any_new_toleration_wakes_a_pod_that_a_taint_rejected(void **state)
{
    LOAD(TAINTED("n") POD("p", CPU(1)));
    const char *seen = PLAY(UPDATE(10, POD("p", CPU(1) TOLERATES("other"))), LOOK(11, "p"),
                            UPDATE(20, POD("p", CPU(1) TOLERATES("t"))));
    assert_string_equal(seen, "2 attempts, the last at 10; ");
    assert_instance("p", 1, "n 0 20 - running");
}

static void only_a_toleration_of_the_cordon_wakes_a_pod_that_a_cordon_rejected(void **state)
{
    LOAD(NODE_WITH("n", "cpu: 4, memory: 9Gi", "", ", spec: {unschedulable: true}") POD("p", CPU(1)));
    const char *seen = PLAY(UPDATE(10, POD("p", CPU(1) TOLERATES("other"))), LOOK(11, "p"),
                            UPDATE(20, POD("p", CPU(1) TOLERATES("node.kubernetes.io/unschedulable"))));
    assert_string_equal(seen, "1 attempts, the last at 0; ");
    assert_instance("p", 1, "n 0 20 - running");
}

static void label_that_no_rejector_reads_wakes_nothing(void **state)
{
    LOAD(TAINTED("n") POD("p", CPU(1)));
    assert_string_equal(PLAY(UPDATE(10, LABELLED("p", "a: b", CPU(1))), LOOK(11, "p")), "1 attempts, the last at 0; ");
}

static void running_pod_that_gains_the_label_wakes_an_affinity(void **state)
{
    LOAD(NODE("n", 4) POD("r", CPU(1) ON("n")) POD("p", CPU(1) AFFINITY("podAffinity")));
    const char *seen = PLAY(UPDATE(10, LABELLED("r", "app: other", CPU(1))), LOOK(11, "p"),
                            UPDATE(20, LABELLED("r", "app: web", CPU(1))));
    assert_string_equal(seen, "1 attempts, the last at 0; ");
    assert_instance("p", 1, "n 0 20 - running");
    assert_instance("r", 1, "n 0 0 - running");
}

static void running_pod_that_loses_the_label_wakes_an_anti_affinity(void **state)
{
    LOAD(NODE("n", 4) LABELLED("r", "app: web", CPU(1) ON("n")) POD("p", CPU(1) AFFINITY("podAntiAffinity")));
    PLAY(UPDATE(10, POD("r", CPU(1))));
    assert_instance("p", 1, "n 0 10 - running");
}

/* The pod is flushed at the first half minute after it has been unschedulable for five minutes. */
static void own_labels_do_not_wake_a_pod_that_an_affinity_rejected(void **state)
{
    LOAD(NODE("n", 4) POD("r", CPU(1) ON("n") AFFINITY("podAntiAffinity")) LABELLED("p", "app: web", CPU(1)));
    PLAY(UPDATE(10, POD("p", CPU(1))));
    assert_instance("p", 1, "n 0 330 - running");
}

static void labels_of_either_pod_wake_a_spread_constraint(void **state)
{
    LOAD(NODE("n", 4) TAINTED("m") LABELLED("r", "app: web", CPU(1) ON("n"))
             LABELLED("p", "app: web", CPU(1) SPREAD(WEB_ON_HOST)));
    PLAY(UPDATE(10, POD("r", CPU(1))));
    assert_instance("p", 1, "n 0 10 - running");
    LOAD(NODE("n", 4) TAINTED("m") LABELLED("r", "app: web", CPU(1) ON("n"))
             LABELLED("p", "app: web", CPU(1) SPREAD(WEB_ON_HOST)));
    PLAY(UPDATE(20, POD("p", CPU(1) SPREAD(WEB_ON_HOST))));
    assert_instance("p", 1, "n 0 20 - running");
}

static void toleration_wakes_a_spread_constraint_only_if_it_honors_taints(void **state)
{
#define HONORING SPREAD("topologyKey: missing, nodeTaintsPolicy: Honor")
#define IGNORING SPREAD("topologyKey: missing")
    LOAD(NODE("n", 4) POD("p", CPU(1) HONORING) POD("q", CPU(1) IGNORING));
    const char *seen = PLAY(UPDATE(10, POD("p", CPU(1) HONORING TOLERATES("t"))),
                            UPDATE(10, POD("q", CPU(1) IGNORING TOLERATES("t"))), LOOK(11, "p"), LOOK(11, "q"));
    assert_string_equal(seen, "2 attempts, the last at 10; 1 attempts, the last at 0; ");
}

static void shrinking_wakes_only_the_pods_that_request_that_resource(void **state)
{
    LOAD(NODE("n", 4) POD("r", REQUESTS("cpu: 3, memory: 2Gi") ON("n")) POD("p", CPU(2)));
    const char *seen = PLAY(UPDATE(10, POD("r", REQUESTS("cpu: 3500m, memory: 1Gi"))), LOOK(11, "p"),
                            UPDATE(20, POD("r", REQUESTS("cpu: 2, memory: 1Gi"))));
    assert_string_equal(seen, "1 attempts, the last at 0; ");
    assert_instance("p", 1, "n 0 20 - running");
}

static void waiting_pod_wakes_when_it_shrinks_or_selects_other_nodes(void **state)
{
    LOAD(NODE("n", 4) POD("p", CPU(6)) POD("q", CPU(1) ", nodeSelector: {disk: ssd}"));
    PLAY(UPDATE(10, POD("p", CPU(3))), UPDATE(20, POD("q", CPU(1))));
    assert_instance("p", 1, "n 0 10 - running");
    assert_instance("q", 1, "n 0 20 - running");
}

static void pod_that_loses_its_gates_keeps_the_place_of_its_submission(void **state)
{
    LOAD(NODE("n", 1) POD("early", CPU(1) GATED), HEADER "10,late,1,5\n");
    PLAY(UPDATE(5, LABELLED("early", "a: b", CPU(1) GATED)), UPDATE(10, POD("early", CPU(1))));
    assert_instance("early", 1, "n 0 10 - running");
    assert_string_equal(trial_row(TRIAL, "early", 1)->wait_reason, "scheduling gates");
    assert_instance("late", 1, "- 10 - - pending");
}

static void pod_joins_its_gang_when_it_loses_its_gates(void **state)
{
    for (const char *const *config = NAMES("{config: coscheduling}", "{config: volcano}"); *config; config++) {
        LOAD(NODE("n", 4) PAIR MEMBER("p", "") MEMBER("q", GATED), .settings = *config);
        PLAY(UPDATE(10, MEMBER("q", "")));
        assert_instance("p", 1, "n 0 10 - running");
        assert_instance("q", 1, "n 0 10 - running");
    }
}

/* No profile takes `q`, so `p` waits at Permit for the whole timeout of 60 s. It holds 3 of the 4 cores from 10 on. */
static void pod_that_waits_at_permit_holds_its_new_requests(void **state)
{
    LOAD(NODE("n", 4) PAIR MEMBER("p", "") MEMBER("q", ", schedulerName: nobody"), HEADER "20,other,2\n",
         .settings = "{config: coscheduling, until: 100}");
    PLAY(UPDATE(10, LABELLED("p", "scheduling.x-k8s.io/pod-group: g", CPU(3))));
    assert_instance("other", 1, "n 20 60 - running");
}

/* The victim takes 30 s to terminate. Shrinking wakes the preemptor, which then goes on waiting for it. */
static void preemptor_keeps_its_nomination(void **state)
{
    LOAD(NODE("n", 4), HEADER "0,victim,4,,0\n10,p,4,,5\n");
    const char *seen =
        PLAY(UPDATE(15, LABELLED("p", "a: b", CPU(4))), LOOK(16, "p"), UPDATE(20, POD("p", CPU(3))), LOOK(21, "p"));
    assert_string_equal(seen,
                        "1 attempts, the last at 10, nominated to n; 2 attempts, the last at 20, nominated to n; ");
    assert_instance("p", 1, "n 10 40 - running");
}

static void terminating_pod_frees_what_it_gives_up(void **state)
{
    LOAD(NODE("n", 4), HEADER "0,victim,4,,0\n10,p,2,,5\n");
    PLAY(UPDATE(15, POD("victim", CPU(2))));
    assert_instance("p", 1, "n 10 15 - running");
    assert_instance("victim", 1, "n 0 0 40 preempted");
}

static void quota_admits_a_held_pod_when_either_pod_shrinks(void **state)
{
    LOAD(NODE("n", 9) QUOTA("requests.cpu: 4"), HEADER "0,r,3\n0,p,2\n0,q,2\n");
    PLAY(UPDATE(10, POD("q", CPU(1))), UPDATE(20, POD("r", CPU(1))));
    assert_instance("q", 1, "n 0 10 - running");
    assert_instance("p", 1, "n 0 20 - running");
}

static void quota_refuses_a_resize_beyond_it(void **state)
{
    LOAD(NODE("n", 9) QUOTA("requests.cpu: 4"), HEADER "0,p,1\n20,q,3\n");
    PLAY(UPDATE(10, POD("p", CPU(5))));
    assert_instance("q", 1, "n 20 20 - running");
}

static void quota_admits_a_refused_pod_once_it_states_the_resource(void **state)
{
    LOAD(NODE("n", 9) QUOTA("requests.memory: 4Gi"), HEADER "0,p,1\n");
    PLAY(UPDATE(10, POD("p", REQUESTS("cpu: 1, memory: 1Gi"))));
    assert_instance("p", 1, "n 0 10 - running");
}

static void drain_goes_on_when_a_pod_leaves_its_budget(void **state)
{
    LOAD(NODE("n", 4) LABELLED("r", "app: web", CPU(1) ON("n")) BUDGET("web", "minAvailable: 1"),
         "time,event,name\n10,node-drain,n\n");
    PLAY(UPDATE(22, POD("r", CPU(1))));
    assert_instance("r", 1, "n 0 0 55 evicted");
}

static void allocation_follows_a_resize(void **state)
{
    LOAD(NODE("n", 4) POD("r", CPU(1) ON("n")), .settings = "{until: 100}");
    PLAY(UPDATE(25, POD("r", CPU(3))));
    assert_near(METRIC(CPU_ALLOCATION), (25 * 1 + 75 * 3) / 400.0, 1e-12);
}

/* Until 10, `first` is in a transaction and `second` is in the job queue. Their scheduler keeps them both. */
static void architecture_commits_a_pod_as_it_then_is(void **state)
{
    LOAD(NODE("n", 4) TEMPLATE("t", "app: ours", CPU(9)), "time,name,template\n0,first,t\n1,second,t\n",
         .settings = "{schedulers: [{name: s, takes: {labels: {app: ours}}, decisionTime: {perJob: 10s}}]}");
    PLAY(UPDATE(5, LABELLED("first", "app: other", CPU(1))), UPDATE(5, LABELLED("second", "app: other", CPU(1))));
    assert_instance("first", 1, "n 0 10 - running");
    assert_instance("second", 1, "n 1 20 - running");
}

static void scheduler_takes_a_pod_once_its_labels_match(void **state)
{
    LOAD(NODE("n", 4) POD("p", CPU(1)),
         .settings = "{schedulers: [{name: s, takes: {labels: {app: ours}}, decisionTime: {perJob: 10s}}]}");
    PLAY(UPDATE(5, LABELLED("p", "app: ours", CPU(1))));
    assert_instance("p", 1, "n 0 15 - running");
}

enum { VARIANTS = 6, UPDATES = 250, QUEUE_STATES = QUEUE_STATE_TRANSACTION + 1 };

/* How many updates met a pod in each state. */
struct coverage {
    size_t by_queue_state[QUEUE_STATES], by_phase[PHASE_TERMINATING + 1], orphans, nominated, held;
};

struct shuffling {
    uint32_t originals; /* The catalog has this many specs of the input, and then VARIANTS variants of each. */
    struct resource_quota quota;
    struct budget budget;
    struct coverage *coverage;
};

struct shuffler {
    const struct shuffling *settings;
    struct world *world;
    GRand *random;
    int updates_left;
    struct timer periodic, after_binding;
};

static int below(GRand *random, size_t limit)
{
    return g_rand_int_range(random, 0, (int32_t)limit);
}

static void add_variants(struct catalog *catalog, GRand *random)
{
    struct toleration any = {catalog->known.empty, catalog->known.empty, EFFECTS_ALL, true, TIME_NEVER};
    size_t originals = catalog->specs.count;
    for (size_t i = 0; i < originals * VARIANTS; i++) {
        struct pod_spec *spec = pod_spec_add(catalog, catalog->specs.items[i / VARIANTS]);
        spec->gated &= !below(random, 3);
        if (below(random, 2))
            spec->labels = labels_with(&catalog->arena, spec->labels, catalog_intern(catalog, "app"),
                                       catalog_intern(catalog, FORMAT("a%d", below(random, 4))));
        if (!below(random, 3))
            spec->tolerations = (toleration_list){arena_copy(&catalog->arena, &any, sizeof any), 1};
        if (!below(random, 3))
            spec->node_affinity.selector = catalog->specs.items[below(random, originals)]->node_affinity.selector;
    }
}

/* Pods seldom wait at Permit, so those are preferred. Otherwise the choice must not depend on the queue's state,
 * because only the fast engine has a backlog. */
static struct pod_instance *choose_pod(const struct shuffler *shuffler)
{
    instance_list pods = world_pods(shuffler->world);
    FOR_EACH (instance, pods)
        if ((*instance)->queued.queue_state == QUEUE_STATE_PERMIT && below(shuffler->random, 2))
            return *instance;
    enum phase phase = below(shuffler->random, 2) ? PHASE_WAITING : PHASE_BLOCKED + below(shuffler->random, 5);
    size_t first = (size_t)below(shuffler->random, pods.count + 1);
    for (size_t i = 0; i < pods.count; i++)
        if (pods.items[(first + i) % pods.count]->phase == phase)
            return pods.items[(first + i) % pods.count];
    return NULL;
}

static void update_a_pod(struct shuffler *shuffler)
{
    const struct shuffling *settings = shuffler->settings;
    struct pod_instance *instance = choose_pod(shuffler);
    if (!instance)
        return;
    uint32_t index = instance_pod(instance)->spec->index;
    size_t original = index < settings->originals ? index : (index - settings->originals) / VARIANTS;
    size_t variant = settings->originals + original * VARIANTS + (size_t)below(shuffler->random, VARIANTS);
    const struct pod_spec *spec = world_scenario(shuffler->world)->catalog->specs.items[variant];
    struct pod_requests requests = instance_pod(instance)->requests;
    if (below(shuffler->random, 2))
        request_override(&requests.cpu, 500 * (int64_t)below(shuffler->random, 7));
    if (requests.gpu_milli && !below(shuffler->random, 3))
        requests.gpu_milli = 250 << below(shuffler->random, 4);
    if (!instance_can_update(instance, spec))
        return;
    struct coverage *coverage = settings->coverage;
    coverage->by_phase[instance->phase]++;
    coverage->by_queue_state[instance->queued.queue_state]++;
    coverage->orphans += instance->phase >= PHASE_RUNNING && instance->is_orphan;
    coverage->nominated += instance->queued.nominated != NULL;
    coverage->held += instance->quota_state == QUOTA_HELD;
    world_update_pod(shuffler->world, instance, spec, requests);
}

static void change_an_object(struct shuffler *shuffler)
{
    struct object object = below(shuffler->random, 2)
                               ? (struct object){"ResourceQuota", &shuffler->settings->quota}
                               : (struct object){"PodDisruptionBudget", &shuffler->settings->budget};
    assert_true((below(shuffler->random, 3) ? world_delete_object : world_apply_object)(shuffler->world, object));
}

static void on_period(struct world *world, struct timer *timer)
{
    struct shuffler *shuffler = TIMER_OWNER(timer, struct shuffler, periodic);
    if (!below(shuffler->random, 10))
        change_an_object(shuffler);
    for (int burst = below(shuffler->random, 3); burst >= 0; burst--)
        update_a_pod(shuffler);
    int64_t mean_gap_us = MIN(world_scenario(world)->last_event_us, DAY_US) / UPDATES * 2 + MILLISECOND_US;
    if (--shuffler->updates_left > 0)
        world_set_timer(world, timer, world_now_us(world) + mean_gap_us * below(shuffler->random, 3), EVENT_TIMER,
                        on_period);
}

static void on_binding(struct world *world, struct timer *timer)
{
    update_a_pod(TIMER_OWNER(timer, struct shuffler, after_binding));
}

/* An update straight after a binding meets pods that are ready, or in the middle of a batch cycle. */
static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    struct shuffler *shuffler = state;
    if (event == POD_EVENT_BOUND && shuffler->updates_left > 0 && !below(shuffler->random, 4))
        world_set_timer(shuffler->world, &shuffler->after_binding, world_now_us(shuffler->world), EVENT_TIMER,
                        on_binding);
}

static void start(void *state, const void *settings, struct world *world)
{
    struct shuffler *shuffler = state;
    *shuffler = (struct shuffler){settings, world, g_rand_new_with_seed((uint32_t)world_seed(world)), UPDATES};
    world_set_timer(world, &shuffler->periodic, 0, EVENT_TIMER, on_period);
}

static void stop(void *state)
{
    g_rand_free(((struct shuffler *)state)->random);
}

static const struct module module_shuffler = {.name = "shuffler",
                                              .state_size = sizeof(struct shuffler),
                                              .start = start,
                                              .pod_changed = pod_changed,
                                              .stop = stop};

static void shuffle(struct trial *trial, struct trial_input input, struct coverage *coverage)
{
    trial_load(trial, input);
    assert_string_equal(trial->err.message, "");
    struct catalog *catalog = loader_catalog(trial->loader);
    symbol namespace = catalog->known.default_namespace, name = catalog_intern(catalog, "shuffled");
    symbol app = catalog_intern(catalog, "a3");
    struct quota_limit limit = {RESOURCE_CPU, false, 20 * (int64_t)MILLI, "exceeded", "requests.cpu"};
    struct requirement has_app = {catalog_intern(catalog, "app"), MATCH_IN, {&app, 1}};
    struct shuffling settings = {(uint32_t)catalog->specs.count,
                                 {namespace, name, {&limit, 1}},
                                 {namespace, name, {true, {&has_app, 1}}, {.present = true, .value = 2}},
                                 coverage};
    GRand *random = g_rand_new_with_seed((uint32_t)trial->seed);
    add_variants(catalog, random);
    g_rand_free(random);
    trial_play_with_module(trial, &module_shuffler, &settings);
}

static void engines_agree_under_random_updates(void **state)
{
    char *end = NULL;
    const char *seeds = g_getenv("PODSIM_TEST_SEEDS");
    uint32_t first = (uint32_t)strtoul(seeds ? seeds : "1-45", &end, 10), last = (uint32_t)strtoul(end + 1, NULL, 10);
    struct coverage coverage = {0};
    for (uint32_t seed = first; seed <= last; seed++) {
        /* Three in seven scenarios have the policies, because only those have gangs and batch cycles. */
        struct arena arena = {0};
        struct trial_input input = random_scenario(&arena, seed, MIN(RESOURCES_ONLY + seed % 7, WITH_POLICIES));
        bool has_architecture = seed % 3 == 0 && !(input.config && strstr(input.config, "actions"));
        shuffle(TRIAL, has_architecture ? random_architecture(&arena, seed, input) : input, &coverage);
        arena_free(&arena);
    }
    /* A few seeds of the user's choice need not reach every state. */
    for (int queue_state = 0; !seeds && queue_state < QUEUE_STATES; queue_state++)
        if (!coverage.by_queue_state[queue_state])
            fail_msg("no update met a pod in queue state %d", queue_state);
    for (int phase = PHASE_BLOCKED; !seeds && phase <= PHASE_TERMINATING; phase++)
        assert_true(coverage.by_phase[phase]);
    assert_true(seeds || (coverage.orphans && coverage.nominated && coverage.held));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(any_new_toleration_wakes_a_pod_that_a_taint_rejected),
        TRIAL_TEST(only_a_toleration_of_the_cordon_wakes_a_pod_that_a_cordon_rejected),
        TRIAL_TEST(label_that_no_rejector_reads_wakes_nothing),
        TRIAL_TEST(running_pod_that_gains_the_label_wakes_an_affinity),
        TRIAL_TEST(running_pod_that_loses_the_label_wakes_an_anti_affinity),
        TRIAL_TEST(own_labels_do_not_wake_a_pod_that_an_affinity_rejected),
        TRIAL_TEST(labels_of_either_pod_wake_a_spread_constraint),
        TRIAL_TEST(toleration_wakes_a_spread_constraint_only_if_it_honors_taints),
        TRIAL_TEST(shrinking_wakes_only_the_pods_that_request_that_resource),
        TRIAL_TEST(waiting_pod_wakes_when_it_shrinks_or_selects_other_nodes),
        TRIAL_TEST(pod_that_loses_its_gates_keeps_the_place_of_its_submission),
        TRIAL_TEST(pod_joins_its_gang_when_it_loses_its_gates),
        TRIAL_TEST(pod_that_waits_at_permit_holds_its_new_requests),
        TRIAL_TEST(preemptor_keeps_its_nomination),
        TRIAL_TEST(terminating_pod_frees_what_it_gives_up),
        TRIAL_TEST(quota_admits_a_held_pod_when_either_pod_shrinks),
        TRIAL_TEST(quota_refuses_a_resize_beyond_it),
        TRIAL_TEST(quota_admits_a_refused_pod_once_it_states_the_resource),
        TRIAL_TEST(drain_goes_on_when_a_pod_leaves_its_budget),
        TRIAL_TEST(allocation_follows_a_resize),
        TRIAL_TEST(architecture_commits_a_pod_as_it_then_is),
        TRIAL_TEST(scheduler_takes_a_pod_once_its_labels_match),
        TRIAL_TEST(engines_agree_under_random_updates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
