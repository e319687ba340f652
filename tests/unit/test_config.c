/* Configurations: what kube-scheduler refuses, old versions, Policy files and overrides. */
#include "support/trial.h"

#define ARGS(plugin, args) PROFILE("pluginConfig: [{name: " plugin ", args: {" args "}}]")
#define PLUGINS(lists) PROFILE("plugins: {" lists "}")

/* The default profile's plugins at a point, with the weights of scores. */
static const char *enabled_at(struct trial *trial, enum extension_point point)
{
    assert_string_equal(trial->err.message, "");
    const struct profile *profile = trial->scenario->config->default_profile;
    const char *text = "";
    for (size_t i = 0; i < profile->points[point].count; i++) {
        const struct profile_plugin *entry = &profile->plugins[profile->points[point].slots[i]];
        text = arena_format(&trial->arena, "%s%s%s%s", text, i ? " " : "", entry->plugin->name,
                            point == POINT_SCORE ? FORMAT("=%d", entry->weight) : "");
    }
    return text;
}

static bool packs(void **state)
{
    return strcmp(EXPLAIN(POD("p", REQUESTS("cpu: 1, memory: 1Gi")))->node, "small") == 0;
}
#define TWO_SIZES NODE_WITH("small", "cpu: 2, memory: 2Gi", "", "") NODE_WITH("large", "cpu: 8, memory: 8Gi", "", "")

static void invalid_configurations_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {CONFIG("profile: []"), "config.yaml:1: unknown key 'profile'"},
        {CONFIG_AS("v1alpha1", ""), "unknown apiVersion"},
        {CONFIG("parallelism: 0"), "bad parallelism"},
        {CONFIG("percentageOfNodesToScore: 101"), "bad percentageOfNodesToScore"},
        {CONFIG("podInitialBackoffSeconds: 11"), "must be at least podInitialBackoffSeconds"},
        {CONFIG("profiles: [{schedulerName: a}, {schedulerName: a}]"), "two profiles are called a"},
        {CONFIG("profiles: [{schedulerName: a}, {percentageOfNodesToScore: 5}]"), "has no schedulerName"},
        {CONFIG("profiles: [{schedulerName: a}, {schedulerName: b, plugins: {queueSort: {disabled: [{name: '*'}], "
                "enabled: [{name: FirstInFirstOut}]}}}]"),
         "same for all profiles"},
        {CONFIG("extenders: [{urlPrefix: 'http://127.0.0.1:1'}]"), "may not call the extender at http://127.0.0.1:1"},
        {PLUGINS("scores: {}"), "unknown key 'scores'"},
        {PLUGINS("score: {enabled: [{name: NodeResourceFit}]}"), "does not have the plugin 'NodeResourceFit'"},
        {PLUGINS("filter: {enabled: [{name: EBSLimits}]}"), "'EBSLimits'"},
        {PLUGINS("score: {enabled: [{name: NodePorts}]}"), "does not extend score"},
        {PLUGINS("score: {enabled: [{name: ImageLocality}, {name: ImageLocality}]}"), "enabled twice"},
        {PLUGINS("score: {enabled: [{name: ImageLocality, weight: -1}]}"), "bad weight"},
        {PLUGINS("score: {enabled: [ImageLocality]}"), "must be a map"},
        {PLUGINS("queueSort: {disabled: [{name: '*'}]}"), "exactly one queueSort"},
        {PLUGINS("queueSort: {enabled: [{name: FirstInFirstOut}]}"), "exactly one queueSort"},
        {PLUGINS("bind: {disabled: [{name: DefaultBinder}]}"), "at least one bind plugin"},
        {PROFILE("pluginConfig: [{name: NodeAffinity}, {name: NodeAffinity}]"), "names NodeAffinity twice"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {resources: [{name: cpu}]}"), "has no type"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 101}]}"),
         "bad weight"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {type: RequestedToCapacityRatio}"),
         "has no requestedToCapacityRatio"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: "
                                  "[{utilization: 5}, {utilization: 5}]}}"),
         "increasing order"},
        {ARGS("NodeResourcesFit", "ignoredResourceGroups: [a/b]"), "can't contain '/'"},
        {ARGS("NodeResourcesFit", "kind: NodeAffinityArgs"), "not arguments for NodeResourcesFit"},
        {ARGS("NodeResourcesBalancedAllocation", "resources: [{name: cpu, weight: 2}]"), "bad weight"},
        {ARGS("NodeResourcesBalancedAllocation", "resources: [{name: cpu}, {name: cpu}]"), "listed twice"},
        {ARGS("InterPodAffinity", "hardPodAffinityWeight: 101"), "bad hardPodAffinityWeight"},
        {ARGS("DefaultPreemption", "minCandidateNodesPercentage: 0, minCandidateNodesAbsolute: 0"),
         "zero at the same time"},
        {ARGS("PodTopologySpread",
              "defaultConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: DoNotSchedule}]"),
         "allows no defaultConstraints"},
        {ARGS("PodTopologySpread", "defaultingType: List, defaultConstraints: [{maxSkew: 0, topologyKey: k, "
                                   "whenUnsatisfiable: DoNotSchedule}]"),
         "bad maxSkew"},
        {ARGS("VolumeBinding", "bindTimeoutSeconds: -1"), "bad bindTimeoutSeconds"},
        {ARGS("VolumeBinding", "shape: [{utilization: 0, score: 0}]"), "shape"},
        {ARGS("NodeAffinity", "addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
                              "[{matchExpressions: [{key: k, operator: Near}]}]}}"),
         "unknown operator"},
        {"{kind: Policy, priorities: [{name: EqualPriority, weight: 0}]}", "bad weight"},
        {"{kind: Policy, predicates: [{name: Mystery}]}", "does not have the predicate 'Mystery'"},
        {NODE("n", 1), "no scheduler configuration"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][1], .config = cases[i][0]);
}

static void misspelt_plugin_gets_a_suggestion(void **state)
{
    LOAD(.config = PLUGINS("score: {enabled: [{name: NodeResourceFit}]}"));
    assert_contains(TRIAL->err.hint, "did you mean 'NodeResourcesFit'?");
    LOAD(.settings = "{weights: {ImageLocalty: 2}}");
    assert_contains(TRIAL->err.hint, "did you mean 'ImageLocality'?");
    LOAD(.config = PLUGINS("score: {disabled: [{name: ImageLocalty}]}"));
    assert_true(trial_warned(TRIAL, "disabling 'ImageLocalty' does nothing"));
}

static void weight_override_changes_nothing_else(void **state)
{
    LOAD(.settings = "{weights: {NodeResourcesFit: 5, ImageLocality: 0}}");
    assert_string_equal(enabled_at(TRIAL, POINT_SCORE),
                        "NodeResourcesFit=5 TaintToleration=3 NodeAffinity=2 VolumeBinding=1 PodTopologySpread=2 "
                        "InterPodAffinity=2 NodeResourcesBalancedAllocation=1");
    assert_contains(enabled_at(TRIAL, POINT_FILTER),
                    "NodeUnschedulable NodeName TaintToleration NodeAffinity NodePorts NodeResourcesFit");
}

static void argument_override_builds_on_the_defaults(void **state)
{
    LOAD(TWO_SIZES, .settings = "{args: {NodeResourcesFit: {scoringStrategy: {type: MostAllocated}}}}");
    assert_true(packs(state));
    LOAD(TWO_SIZES, .settings = "{args: {NodeResourcesFit: {scoringStrategy: {resources: {cpu: {weight: 3}}}}}}");
    assert_int_equal(explained_score(EXPLAIN(POD("p", REQUESTS("cpu: 2, memory: 0"))), "small", "NodeResourcesFit"),
                     25);
}

static void old_plugin_names_become_strategies(void **state)
{
    LOAD(TWO_SIZES,
         .config =
             CONFIG_AS("v1beta1", "profiles: [{plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}]}}}]"));
    assert_null(strstr(enabled_at(TRIAL, POINT_SCORE), "NodeResourcesFit"));
    assert_contains(enabled_at(TRIAL, POINT_FILTER), "NodeResourcesFit");
    LOAD(TWO_SIZES, .config = CONFIG_AS(
                        "v1beta1", "profiles: [{plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}], "
                                   "enabled: [{name: NodeResourcesMostAllocated, weight: 4}]}}}]"));
    assert_contains(enabled_at(TRIAL, POINT_SCORE), "NodeResourcesFit=4");
    assert_true(packs(state));
    LOAD(.config = CONFIG_AS("v1beta3", "profiles: [{plugins: {score: {disabled: [{name: "
                                        "NodeResourcesLeastAllocated}]}, filter: {enabled: [{name: EBSLimits}]}}}]"));
    assert_contains(enabled_at(TRIAL, POINT_SCORE), "NodeResourcesFit=1");
}

static void configuration_is_found_in_a_config_map(void **state)
{
    LOAD(TWO_SIZES, .config = "kind: ServiceAccount\n---\nkind: ConfigMap\ndata:\n  other: text\n  conf: |\n    " ARGS(
                        "NodeResourcesFit", "scoringStrategy: {type: MostAllocated}") "\n");
    assert_true(packs(state));
    assert_refused("config.yaml:4: unknown key 'x'",
                   .config = "kind: ConfigMap\ndata:\n  conf: |\n    " CONFIG("x: 1") "\n");
}

static void pods_without_a_scheduler_go_to_the_first_or_the_chosen_profile(void **state)
{
    static const char config[] = CONFIG("profiles: [{schedulerName: spread}, {schedulerName: pack, pluginConfig: "
                                        "[{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]");
    RUN(TWO_SIZES POD("stray", "schedulerName: volcano, " REQUESTS("")), "time\n0\n", config);
    assert_instance("stray", 1, "- 0 - - pending");
    assert_true(trial_warned(TRIAL, "go to 'spread'") && trial_warned(TRIAL, "no pod goes to the profile 'pack'") &&
                trial_warned(TRIAL, "the scheduler 'volcano'"));
    assert_false(packs(state));
    LOAD(TWO_SIZES, .config = config, .settings = "{profile: pack}");
    assert_true(packs(state));
}

static void skip_unknown_drops_and_restores(void **state)
{
    LOAD(.config =
             CONFIG("extenders: [{urlPrefix: u}], profiles: [{plugins: {queueSort: {disabled: [{name: '*'}], enabled: "
                    "[{name: Sorter}]}, bind: {disabled: [{name: '*'}], enabled: [{name: Binder}]}, permit: {enabled: "
                    "[{name: NodeWeight}]}}, pluginConfig: [{name: NodeWeight, args: {colour: red}}]}]"),
         .settings = "{skipUnknown: true}");
    assert_string_equal(enabled_at(TRIAL, POINT_QUEUE_SORT), "PrioritySort");
    assert_string_equal(enabled_at(TRIAL, POINT_BIND), "DefaultBinder");
    for (const char *const *part = NAMES("'Sorter'", "'Binder'", "extender at u", "NodeWeight's permit hook",
                                         "argument 'colour'", "PrioritySort takes its place");
         *part; part++)
        assert_true(trial_warned(TRIAL, *part));
    assert_refused("does not extend score", .config = PLUGINS("score: {enabled: [{name: NodePorts}]}"),
                   .settings = "{skipUnknown: true}");
}

static void policy_maps_to_todays_plugins(void **state)
{
    LOAD(TWO_SIZES, .config = "{kind: Policy, predicates: [{name: PodFitsResources}], priorities: [{name: "
                              "MostRequestedPriority, weight: 3}, {name: BalancedResourceAllocation, weight: 2}]}");
    assert_string_equal(enabled_at(TRIAL, POINT_FILTER), "NodeUnschedulable NodeResourcesFit DynamicResources");
    assert_string_equal(enabled_at(TRIAL, POINT_SCORE), "NodeResourcesBalancedAllocation=2 NodeResourcesFit=3");
    assert_true(packs(state) && trial_warned(TRIAL, "BalancedResourceAllocation is approximated"));
    LOAD(.config = "{kind: Policy, priorities: []}");
    assert_string_equal(enabled_at(TRIAL, POINT_SCORE), "");
    LOAD(ZONED_NODE("small", 1, "a") NODE("large", 8),
         .config = "{kind: Policy, predicates: [{name: Zoned, argument: {labelsPresence: {labels: "
                   "[topology.kubernetes.io/zone], presence: true}}}]}");
    assert_true(packs(state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TEST(invalid_configurations_are_refused),
        TRIAL_TEST(misspelt_plugin_gets_a_suggestion),
        TRIAL_TEST(weight_override_changes_nothing_else),
        TRIAL_TEST(argument_override_builds_on_the_defaults),
        TRIAL_TEST(old_plugin_names_become_strategies),
        TRIAL_TEST(configuration_is_found_in_a_config_map),
        TRIAL_TEST(pods_without_a_scheduler_go_to_the_first_or_the_chosen_profile),
        TRIAL_TEST(skip_unknown_drops_and_restores),
        TRIAL_TEST(policy_maps_to_todays_plugins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
