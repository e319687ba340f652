/* Everything that a run depends on, apart from its seed. A scenario is immutable, so any number of threads may share
 * it. */
#pragma once

#include "architectures/architecture.h"
#include "base/clock.h"
#include "base/warnings.h"
#include "model/objects.h"
#include "model/workload.h"
#include "sched/config.h"
#include "world/fleet.h"
#include "world/module.h"
#include "world/resize.h"
#include "world/usage_model.h"

struct input_file {
    const char *path;
    uint64_t hash;
};

struct namespace_load {
    symbol namespace;
    double factor;
};

/* The settings of --load. A namespace's own factor replaces the general one. */
struct load {
    double factor;
    LIST(struct namespace_load) by_namespace;
    int64_t jitter_us; /* A copy of a pod arrives up to this much later than the pod. */
    bool raises_max_replicas;
};

static inline bool load_is_scaled(const struct load *load)
{
    return load->factor != 1 || load->by_namespace.count;
}

/* Returns the namespace's factor. For a namespace of NULL it returns the greatest factor of all. */
static inline double load_factor(const struct load *load, symbol namespace)
{
    double factor = load->factor;
    FOR_EACH (own, load->by_namespace)
        factor = !namespace ? MAX(factor, own->factor) : own->namespace == namespace ? own->factor : factor;
    return factor;
}

/* Under more load, the name of a pod's copy is the pod's own, this mark, and a number from 2 up. */
#define COPY_MARK '~'

/* Returns amount * factor, rounded up or down at random. For the same seed and key, a greater factor never gives a
 * smaller result. */
static inline int64_t scale_randomly(int64_t amount, double factor, uint64_t seed, uint64_t key)
{
    return (int64_t)((double)amount * factor + hash_fraction(hash_mix(hash_text(seed, "load"), key)));
}

/* The settings of --fill. */
struct fill {
    double ratio;    /* The share of the cluster to request, or 0 without --fill. */
    double capacity; /* In thousandths of a card or a core. */
    bool counts_gpus;
};

/* With --fill, the clock counts one second for each percent of the cluster that has been requested. */
static inline int64_t fill_time_us(double share_asked_for)
{
    return (int64_t)(100 * share_asked_for * (double)SECOND_US + 0.5);
}

/* How many times longer a pod runs if all its input is on other nodes of its rack, or in other racks. */
struct slowdowns {
    double in_rack, remote;
};

/* How the nodes' cost is divided among those who pay. */
struct cost_split {
    symbol label; /* NULL if each namespace pays for its own pods. */
    bool is_asked_for;
    double per_core, per_gibibyte, per_gpu; /* Only their ratio matters. */
};
/* How many Jobs a CronJob has running at some moment. */
struct cron_runs {
    const struct controller_spec *cron_job;
    int64_t jobs;
};
typedef LIST(struct cron_runs) cron_peak;

struct scenario {
    const char *name, *variant;
    const struct catalog *catalog;
    const struct objects *objects;
    VEC(const struct node_spec *) nodes; /* At time zero, by name. */
    VEC(const struct listed_pod *) pods;
    VEC(struct controller_spec) controllers;
    /* The nodes, the workloads and the modules' objects that events apply. A provisioner adds a template node for each
     * of its pools and zones. */
    VEC(const struct doc *) later_documents;
    VEC(struct node_spec *) later_nodes;
    VEC(struct controller_spec *) later_controllers;
    VEC(struct objects *) later_objects; /* What world_replace_supporting gets from events. */
    VEC(struct active_module) modules;   /* Those that run, in the order of the list of modules. */
    const struct fleet *fleet;
    struct map resizes;         /* From a pod_spec to its struct resize, if `requests` changes its pods. */
    LIST(cron_peak) cron_peaks; /* If there are any, the CronJobs play these in place of their schedules. */
    struct usage_model usage;   /* A module that reads real usage sets its `is_measured`. */

    /* Modules fill these in, to tell the world and each other. */
    struct node_autoscaling node_autoscaling;
    bool failures_are_instant; /* A failed node loses its pods at once, and no controller has to notice it. */
    size_t planned_events;     /* How many events the scenario itself has. */
    int64_t last_planned_us;   /* When the last of those events happens. */
    int64_t planned_until_us;  /* When all of them are over. */
    int64_t outage_us;         /* When the scenario's outage begins, or TIME_NEVER. */
    const struct workload *workload;
    struct load load;
    struct fill fill;
    typical_pods typical_pods;
    bool measures_fragmentation;
    struct kubernetes kubernetes;
    const struct scheduler_config *config;
    struct architecture architecture;
    struct slowdowns slowdowns;
    struct engine_options engine;
    int64_t until_us; /* With TIME_NEVER the run goes on until nothing more can happen. */
    int64_t warmup_us;
    int64_t arrivals_end_us;      /* No pod of the trace arrives after this; usually TIME_NEVER. */
    int64_t last_event_us;        /* Of the trace and `events`; TIME_NEVER if all are at time zero. */
    int64_t start_date_us;        /* Since 1970, for CronJobs. */
    int64_t startup_us;           /* From a pod's binding until it is Ready. */
    int64_t shutdown_us;          /* A terminating pod is gone after this, even if its grace period is longer. */
    VEC(int64_t) slice_starts_us; /* Empty unless the metrics are also wanted by slice. */
    bool resubmits, repacks;
    bool has_start_date; /* The start date comes from the input, and is not a default. */
    bool checks_invariants;

    /* These are for storing and reporting the run, and do not affect it. */
    const struct doc *config_doc; /* As a v1 configuration, with whatever podsim skipped. */
    struct cost_split cost_split;
    const char *settings_json;
    VEC(struct input_file) inputs;
    struct warnings warnings;
};

/* Appends a node of each kind that the pools or a provisioner could add. */
static inline void scenario_list_templates(const struct scenario *scenario, node_specs *templates)
{
    FOR_EACH (pool, scenario->fleet->pools)
        vec_append(templates, pool->node_templates);
    FOR_EACH (node, scenario->later_nodes)
        if ((*node)->is_template)
            vec_push(templates, *node);
}

/* Returns what a pod of this spec requests in the scenario, if the input says that it requests this. */
static inline struct pod_requests scenario_requests(const struct scenario *scenario, const struct pod_spec *spec,
                                                    struct pod_requests requests)
{
    const struct resize *resize = map_get(&scenario->resizes, (uintptr_t)spec);
    return resize ? resize_requests(resize, spec, requests) : requests;
}

/* Returns a spec whose containers have the requests that they have in the scenario. No pod may be given it. */
static inline const struct pod_spec *scenario_resized_spec(const struct scenario *scenario, const struct pod_spec *spec)
{
    const struct resize *resize = map_get(&scenario->resizes, (uintptr_t)spec);
    return resize ? &resize->spec : spec;
}

static inline int32_t scenario_max_replicas(const struct scenario *scenario, const struct pod_autoscaler *scaler)
{
    double factor = scenario->load.raises_max_replicas ? MAX(load_factor(&scenario->load, scaler->namespace), 1) : 1;
    return (int32_t)MIN(amount_scaled(scaler->max_replicas, factor), REPLICA_LIMIT);
}

/* Creates an empty view of a cluster, on which the scenario's plugins can run. */
static inline struct cluster *scenario_create_view(const struct scenario *scenario, uint64_t seed)
{
    struct cluster *cluster = cluster_create(scenario->catalog, scenario->objects);
    cluster->kubernetes = scenario->kubernetes;
    devices_set_version(&cluster->devices, &cluster->kubernetes);
    cluster->seed = seed;
    cluster->typical_pods = scenario->typical_pods;
    return cluster;
}

/* Returns the end of the window over which the time-weighted metrics are taken, or TIME_NEVER if the window ends
 * with the run. */
static inline int64_t scenario_window_end_us(const struct scenario *scenario)
{
    if (scenario->fill.ratio > 0)
        return fill_time_us(scenario->fill.ratio);
    return MIN(scenario->until_us != TIME_NEVER ? scenario->until_us : scenario->last_event_us,
               scenario->arrivals_end_us);
}

/* Returns when the sources of endless events stop, such as CronJobs and random failures. That is the window's end,
 * or 0 if the window has no fixed end or the run is a packing experiment. */
static inline int64_t scenario_sources_end_us(const struct scenario *scenario)
{
    return scenario->fill.ratio > 0 || scenario_window_end_us(scenario) == TIME_NEVER
               ? 0
               : scenario_window_end_us(scenario);
}
