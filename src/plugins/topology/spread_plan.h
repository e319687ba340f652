/* A pod spec's topology spread constraints, which are its own or the default ones, each with the domain counter that it
 * reads. */
#pragma once

#include "cluster/cluster.h"

struct spread_defaults {
    spread_constraints constraints;
    bool from_system;
};

struct spread_rule {
    struct spread_constraint constraint;
    const struct topology *topology;
    const struct domain_counter *counter;
    bool matches_self;
    bool by_host; /* A soft constraint on the hostname, which is counted node by node. */
};
typedef LIST(struct spread_rule) spread_rules;

struct spread_plan {
    spread_rules hard, soft; /* DoNotSchedule and ScheduleAnyway. */
    /* Whether the soft rules ignore nodes that lack a key. The hard rules always need all keys. */
    bool needs_all_keys;
};

/* The plan lives in the cluster's arena. */
const struct spread_plan *spread_plan_create(struct cluster *cluster, const struct spread_defaults *defaults,
                                             const struct pod_spec *spec);

static inline bool spread_has_all_keys(spread_rules rules, const struct node *node)
{
    FOR_EACH (rule, rules)
        if (topology_domain(rule->topology, node) == NO_DOMAIN)
            return false;
    return true;
}
