/* Runs a scenario that a test spells out as text, through the same readers as a user's files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "metrics/metric_table.h"
#include "scenario/loader.h"
#include "sim/sim.h"

struct trial_input {
    const char *cluster, *trace, *config;
    const char *settings; /* YAML, laid over the rest. */
    const char *demand;   /* For them to name as demand.csv. */
};

struct trial_row {
    const char *name, *node;
    uint32_t instance;
    int64_t arrived_us, bound_us, ended_us; /* -1 if there is none. */
    enum outcome outcome;
    const char *wait_reason;
};

struct trial {
    char *folder;
    struct loader *loader;
    const struct scenario *scenario; /* NULL if the input was refused. */
    uint64_t seed;
    struct error err;
    struct results results;
    VEC(struct trial_row) rows;
    struct explanation *explanation;
    struct arena arena;
};

/* Each of these first ends whatever the trial held. */
void trial_load(struct trial *trial, struct trial_input input);
void trial_run(struct trial *trial, struct trial_input input);
void trial_end(struct trial *trial);

/* Runs a scenario that need not be the trial's own. */
void trial_play(struct trial *trial, const struct scenario *scenario);

/* Judges the pod against the loaded cluster. */
const struct explanation *trial_explain(struct trial *trial, const char *pod);
const struct explained_node *explained_node(const struct explanation *explanation, const char *name);
int64_t explained_score(const struct explanation *explanation, const char *node, const char *plugin);

const struct trial_row *trial_row(const struct trial *trial, const char *name, uint32_t instance);

/* Describes one instance of a pod as "NODE ARRIVED BOUND ENDED OUTCOME", in seconds, with "-" for what it lacks. */
const char *trial_instance(struct trial *trial, const char *name, uint32_t instance);

/* Writes out the last run's rows, metrics and samples, with every digit. The caller frees the text. */
char *trial_describe(const struct trial *trial);
/* Takes those texts of the reference engine and of the fast one, and fails at the first line in which they differ. */
void assert_engines_agree(const char *expected, const char *got, uint32_t seed);

bool trial_warned(const struct trial *trial, const char *part);

int trial_setup(void **state);
int trial_teardown(void **state);

#define TRIAL_TEST(test) cmocka_unit_test_setup_teardown(test, trial_setup, trial_teardown)

/* Inside such a test: */
#define TRIAL ((struct trial *)*state)
#define LOAD(...) trial_load(TRIAL, (struct trial_input){__VA_ARGS__})
#define RUN(...) trial_run(TRIAL, (struct trial_input){__VA_ARGS__})
#define EXPLAIN(pod) trial_explain(TRIAL, pod)
#define METRIC(name) (TRIAL->results.metrics.values[METRIC_##name])
#define MODULE_METRIC(name) (TRIAL->results.metrics.values[metric_named(name)])
#define assert_instance(name, instance, expected) assert_string_equal(trial_instance(TRIAL, name, instance), expected)
#define assert_refused(part, ...) (LOAD(__VA_ARGS__), assert_contains(TRIAL->err.message, part))

#define assert_contains(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)
#define assert_near(value, expected, tolerance) assert_near_at(value, expected, tolerance, __FILE__, __LINE__)
void assert_near_at(double value, double expected, double tolerance, const char *file, int line);

/* Objects in YAML's flow style. Arguments that add keys begin with a comma, or are "". */
#define OBJECT(kind, name, metadata, rest) "---\n{kind: " kind ", metadata: {name: " name metadata "}" rest "}\n"
#define NODE_WITH(name, sizes, labels, rest) \
    OBJECT("Node", name, ", labels: {kubernetes.io/hostname: " name labels "}", \
           ", status: {allocatable: {pods: 110, " sizes "}}" rest)
#define NODE(name, cpu) NODE_WITH(name, "cpu: " #cpu ", memory: 100Gi", "", "")
#define ZONED_NODE(name, cpu, zone) \
    NODE_WITH(name, "cpu: " #cpu ", memory: 100Gi", ", topology.kubernetes.io/zone: " zone, "")
#define REQUESTS(sizes) "containers: [{name: c, resources: {requests: {" sizes "}}}]"
#define POD(name, spec) OBJECT("Pod", name, "", ", spec: {" spec "}")
#define DUMPED_POD(name, metadata, spec, status) \
    OBJECT("Pod", name, ", uid: " name metadata, ", spec: {" spec "}, status: {" status "}")
#define TEMPLATE(name, labels, spec) \
    OBJECT("PodTemplate", name, "", ", template: {metadata: {labels: {" labels "}}, spec: {" spec "}}")
#define CONFIG_AS(version, rest) \
    "{apiVersion: kubescheduler.config.k8s.io/" version ", kind: KubeSchedulerConfiguration, " rest "}"
#define CONFIG(rest) CONFIG_AS("v1", rest)
#define PROFILE(body) CONFIG("profiles: [{" body "}]")
