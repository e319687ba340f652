/* A module is a controller that runs beside the scheduler, such as the descheduler. It lives in one folder of
 * src/modules, and exports one const table of this type. Members that it does not need stay zero. docs/code.md has a
 * recipe for adding one. */
#pragma once

#include "world/machine.h"
#include "world/object.h"
#include "world/pod_instance.h"

struct doc;
struct key;
struct listed_pod;
struct module_loading;
struct module_metric;
struct object_kind;
struct objects;
struct read_context;
struct results;

/* A line in the summary of a run, which is shown if any of the module's metrics is above zero. In the text, {METRIC}
 * stands for a metric's value, and {METRIC:noun} for a count such as "3 evictions". */
struct summary_line {
    const char *label, *text;
    const char
        *baseline_heading; /* Heads the column with the module, in the table that compares it with its baseline. */
};

struct module {
    const char *name;

    /* What the module adds to podsim. Each table ends with a row of zeroes. */
    const struct key *keys; /* Keys at the top level of a scenario. */
    const struct object_kind *kinds;
    const struct module_metric *metrics;
    struct summary_line summary;
    const char *const *headline; /* A comparison shows these metrics, if the module's first metric is above zero. */

    /* Loading a scenario. The settings start as zeroes, and then get the values of the stored keys. They are shared by
     * all the runs of the scenario, and cannot change once it is loaded. The hooks are called in this order. */
    size_t settings_size;
    /* The cluster's files are read. Returns the scenario's keys, or a copy with further ones that the objects imply. */
    const struct doc *(*add_settings)(struct read_context *in, const struct objects *objects,
                                      const struct doc *settings);
    /* The scenario has its objects. A module that launches nodes of its own choice adds the names of the pools that it
     * manages, or EVERY_POOL. */
    void (*claim_pools)(const struct module_loading *loading, symbol_array *names);
    /* The scenario has its nodes. The module may add workloads or rules for the pools. */
    void (*read_cluster)(const struct module_loading *loading, void *settings);
    /* The cluster has been checked. The module may plan events, which can make the window longer. */
    void (*read_events)(const struct module_loading *loading, void *settings);
    /* The window and the load are known. Returns whether the module runs; without this hook it always does. */
    bool (*configure)(const struct module_loading *loading, void *settings);
    /* If this returns true, the scenario also runs without the module, for the metrics that have `baseline_of`. */
    bool (*wants_baseline)(const void *settings);

    /* Running. The state starts as zeroes, and belongs to one run. The hooks are first called in this order. */
    size_t state_size;
    /* The world is still empty. The other modules' state exists, but may not be initialised yet. */
    void (*init)(void *state, const void *settings, struct world *world);
    /* A pod of the input has an owner. No observer has heard of the pod yet. */
    void (*adopt_pod)(void *state, struct pod_instance *instance, const struct listed_pod *listed);
    /* All the nodes and pods of time zero exist. No module has started yet. */
    void (*adoption_done)(void *state);
    /* The module may now change the world, and set its first timers. */
    void (*start)(void *state, const void *settings, struct world *world);

    /* These hear of a change just after it. They may set timers, but must not change the world themselves. A pod is
     * reported when it is bound or updated, and whenever its conditions change. */
    void (*pod_changed)(void *state, const struct pod_instance *instance, enum pod_event event);
    void (*machine_changed)(void *state, const struct machine *machine);
    void (*replicas_changed)(void *state, symbol workload);
    /* An object of any kind was added, replaced or deleted. Returns whether this module handles that kind. It may
     * change the world. */
    bool (*object_changed)(void *state, const struct object *object, bool is_deleted);

    /* For a module with `claim_pools`: whether it could launch a node that holds the pod, if it had no limits. */
    bool (*could_provision)(void *state, const struct pod *pod);

    /* For a node autoscaler. These append whole sentences: why the node is not removed or what is to become of it, and
     * why no node is added for the pod or which one would be. They append nothing about a node that the module does
     * not manage, and must not change the course of the run. The pod need not be part of the world. */
    void (*explain_node)(void *state, const struct machine *machine, GString *why);
    void (*explain_pod)(void *state, const struct pod *pod, GString *why);

    /* The run is over, but its pods are still there. The module may warn of what it has left unfinished. */
    void (*finish)(void *state);
    /* `metrics` has a place for each row of the module's table of metrics. */
    void (*report)(void *state, double *metrics, struct results *results);
    /* Frees what the state holds. */
    void (*stop)(void *state);
};

/* A module that runs in a scenario. */
struct active_module {
    const struct module *module;
    const void *settings;
};
