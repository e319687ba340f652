/* The capacity planner, which the questions of `podsim capacity` share. It runs trials of a scenario at other sizes
 * and loads, and stores each of them. The output and the manual call a trial a "probe". */
#pragma once

#include "scenario/demand_profile.h"
#include "study/experiment_runner.h"

enum { SIZED_POOL_LIMIT = 48 };

/* The failures that a cluster has to survive. All zero means none. */
struct loss_plan {
    bool each_zone, each_node;
    size_t worst_nodes;      /* How many of the largest nodes fail at once. */
    size_t max_single_nodes; /* With `each_node`, about how many nodes to try at most. */
    int64_t within_us;       /* The time that workloads have to recover, or TIME_NEVER. */
};

/* The result of one failure, such as that of a zone. */
struct loss {
    const char *name;
    struct variant *variant;
    int64_t worst_run;
    /* The pods missing at the deadline in `worst_run`, by cause. */
    double pods_short_of_resources, pods_late, pods_stuck;
    bool has_unknown_volumes;   /* On some seed, a lost pod has a volume that the input lacks. */
    bool needs_unknown_volumes; /* The same for a workload that is not stuck anyway, so that a size depends on it. */
};

/* The number of nodes in each of the planner's pools, and their instance type. That is NULL for a pool's own nodes. */
struct sizes {
    size_t of[SIZED_POOL_LIMIT];
    symbol types[SIZED_POOL_LIMIT];
};

struct trial {
    struct sizes sizes;
    double load; /* A multiple of the scenario's own load. */
    struct variant *variant;
    /* A requirement that fails, or NULL. One that more nodes could help to meet is preferred. */
    const struct metric_requirement *unmet;
    VEC(struct loss) losses;
    /* The worst loss that leaves pods without room or late, or NULL. One that more nodes could help with is
     * preferred. */
    const struct loss *fatal;
    bool is_enough; /* Everything that more nodes could help with is met. */
    bool is_met;    /* No requirement fails, and no loss is fatal. */
};

struct planner {
    /* The caller fills these in. */
    struct experiment_runner *runner;
    struct doc *settings;
    const struct variant *base;
    requirement_list requirements;
    struct seeds seeds;
    struct loss_plan plan;
    struct error *err;

    LIST(const struct pool *) pools; /* The pools that are being sized. */
    const struct doc *cron_jobs;     /* What the answer says of the CronJobs' peaks, or NULL. */
    VEC(struct trial *) trials, trials_apart;
    const char *name_prefix; /* Sets its trials' names apart from another planner's in the same experiment, or NULL. */
    bool has_stopped;        /* Set by Ctrl-C or an error. Trials are not valid from then on. */
};

/* Returns the pool's index among the pools being sized, or their count if it is not one of them. */
size_t planner_pool_index(const struct planner *planner, symbol pool);

/* Adds a requirement that no pod goes unserved, because a cluster that is too small meets most requirements by
 * leaving pods unserved. Nothing is added if the user says how many may be unserved, or bounds a wait, which
 * unserved pods fail anyway. */
void planner_complete_requirements(struct planner *planner);

/* Begins or resumes the question's experiment. `options` is a hash of whatever distinguishes this question from
 * others on the same scenario. */
void planner_begin(struct planner *planner, const char *command, uint64_t options);

/* Opens the answer's JSON map, and writes the keys that every answer has. `chosen` may be NULL. */
struct json *planner_begin_answer(const struct planner *planner, const char *question, const struct variant *chosen);

/* Closes, stores and frees the answer. Returns false, and stores nothing, if the planner has stopped. */
bool planner_conclude(struct planner *planner, struct json *answer);
void planner_free(struct planner *planner);

/* Returns the trial at these sizes and this load, and runs it first if it is new. */
const struct trial *planner_trial(struct planner *planner, struct sizes sizes, double load);

/* Runs and judges a trial with settings of its own. It is not among the planner's trials, so no search finds it. */
const struct trial *planner_trial_apart(struct planner *planner, const char *name, const struct doc *settings);

/* Loads the base again, after a change to the planner's settings. It stays as it was on an error. */
void planner_reload_base(struct planner *planner);

/* Loads a variant and runs it on the planner's seeds. The later seeds are skipped if the first ones show that a
 * requirement in `stop_early` cannot be met. Returns NULL if the planner has stopped. */
struct variant *planner_run(struct planner *planner, const char *name, const struct doc *settings,
                            const struct doc *changes, requirement_list stop_early);

/* Loads the scenario at this load without running it. Returns NULL on an error. */
const struct scenario *planner_scenario(struct planner *planner, double load);

void planner_put_trials(const struct planner *planner, struct json *json);
void planner_put_sizes(const struct planner *planner, struct json *json, const struct trial *trial);

/* Returns what the pools being sized cost in the trial, by the hour. */
double trial_pools_cost(const struct planner *planner, const struct trial *trial);

/* Describes why the trial fails. The runner owns the text. */
const char *trial_failure(struct planner *planner, const struct trial *trial);

/* Names a pod that the trial never places, and the reason. Returns "" if there is none. The runner owns the text. */
const char *trial_diagnosis(struct planner *planner, const struct trial *trial);
