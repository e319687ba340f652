/* The scenario's rules for what pods really use, as opposed to what they request. */
#pragma once

#include "model/demand_curve.h"
#include "model/pod_spec.h"

/* CPU and memory, in this order. */
enum { USED_RESOURCES = 2 };

enum distribution { DISTRIBUTION_LOGNORMAL, DISTRIBUTION_NORMAL, DISTRIBUTION_UNIFORM };

/* The share of its request that a pod uses. With a deviation, each pod draws a share of its own. */
struct usage_share {
    enum distribution distribution;
    double mean, deviation;
};

/* A rule applies to a pod that matches each of the namespace, the workload and the labels that it gives. */
struct usage_rule {
    symbol namespace, workload;
    struct selector labels;
    struct usage_share shares[USED_RESOURCES];
    demand_curves series; /* Factors on the usage over time, in thousandths. */
    int64_t repeat_us;    /* The period with which the series repeat, or TIME_NEVER. */
};

struct usage_model {
    bool is_given;    /* The input says what some pods use. The others use what they request. */
    bool is_measured; /* A plugin reads the telemetry. */
    int64_t interval_us;
    double overload_share;         /* A node is overloaded if its pods want more than this share of it. */
    LIST(struct usage_rule) rules; /* The first rule that matches a pod applies. */
};

static inline bool usage_rule_matches(const struct usage_rule *rule, const struct pod_spec *spec)
{
    const char *name = spec->workload ? strrchr(spec->workload, '/') + 1 : spec->owner.name;
    return (!rule->namespace || rule->namespace == spec->namespace) &&
           (!rule->workload || strcmp(rule->workload, name) == 0) &&
           (!rule->labels.present || selector_matches(&rule->labels, spec->labels));
}
