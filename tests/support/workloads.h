/* Workload objects in YAML's flow style, and questions about the pods that they made. */
#pragma once

#include "support/trial.h"

#define POD_TEMPLATE(app, cpu, spec) \
    "template: {metadata: {labels: {app: " app "}}, spec: {" REQUESTS("cpu: " #cpu) spec "}}"
#define WORKLOAD(kind, name, cpu, rest) \
    OBJECT(kind, name, "", ", spec: {selector: {matchLabels: {app: " name "}}, " POD_TEMPLATE(name, cpu, "") rest "}")
#define BUDGET(app, rule) \
    OBJECT("PodDisruptionBudget", app, "", ", spec: {selector: {matchLabels: {app: " app "}}, " rule "}")
#define OWNED_BY(kind, name) ", ownerReferences: [{kind: " kind ", name: " name ", controller: true}]"

/* Of the pods whose names begin with `prefix`. */
size_t trial_count(const struct trial *trial, const char *prefix, enum outcome outcome);
/* Their arrivals in seconds, rising, as in "0 0 10.001". */
const char *trial_arrivals(struct trial *trial, const char *prefix);
/* The most that were on nodes at once. */
size_t trial_most_at_once(const struct trial *trial, const char *prefix);
const struct workload_total *trial_workload(const struct trial *trial, const char *name);

/* As in "10 p 0>1, 785 p 1>0": the time, the pool or the workload, and its size before and after. */
const char *trial_event_log(struct trial *trial);
/* As in "15:4 30:8": each time at which a pod autoscaler acted, and the replicas that it set. */
const char *trial_replicas(struct trial *trial);

#define assert_event_log(expected) assert_string_equal(trial_event_log(TRIAL), expected)
#define assert_replicas(expected) assert_string_equal(trial_replicas(TRIAL), expected)
#define assert_arrivals(prefix, expected) assert_string_equal(trial_arrivals(TRIAL, prefix), expected)
#define assert_count(prefix, outcome, expected) \
    assert_int_equal(trial_count(TRIAL, prefix, OUTCOME_##outcome), expected)
