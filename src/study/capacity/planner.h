/* What the capacity questions share: they probe a scenario at other sizes and loads, and store every probe. */
#pragma once

#include "scenario/demand_profile.h"
#include "study/experiment_runner.h"

enum { SIZED_POOL_LIMIT = 8 };

/* What a cluster has to survive. All zero is nothing. */
struct loss_plan {
    bool each_zone, each_node;
    size_t worst_nodes;
    size_t most_single_nodes;
    int64_t within_us;
};

struct loss {
    const char *name;
    struct variant *variant;
    int64_t worst_run;
    double pods_without_room, pods_late, pods_stuck; /* In that run. */
};

struct sizes {
    size_t of[SIZED_POOL_LIMIT];
};

struct trial {
    struct sizes sizes;
    double load; /* Times the scenario's own. */
    struct variant *variant;
    const struct limit *unmet; /* One that more nodes could help to meet comes first. */
    VEC(struct loss) losses;
    const struct loss *fatal; /* Likewise. */
    bool is_enough;           /* All that more nodes could help with is met. */
    bool is_met;
};

struct planner {
    /* The caller fills these in. */
    struct experiment_runner *runner;
    struct doc *settings;
    const struct variant *base;
    limit_list limits;
    struct seeds seeds;
    struct loss_plan plan;
    struct error *err;

    LIST(const struct pool *) pools; /* Those that are being sized. */
    VEC(struct trial *) trials;
    bool has_stopped; /* By Ctrl-C or an error. No probe is valid from then on. */
};

/* Too few nodes meet most requirements by leaving pods unserved. So that is ruled out, unless the user says how much of
 * it is allowed, or limits a wait, which unserved pods fail by themselves. */
void planner_complete_limits(struct planner *planner);
/* `options` tells the question from others on the same scenario. */
void planner_begin(struct planner *planner, const char *command, uint64_t options);
/* Opens the answer's map, with what every answer has. `chosen` may be NULL. */
struct json *planner_begin_answer(const struct planner *planner, const char *question, const struct variant *chosen);
/* Closes it, and stores it. Returns false if the planner has stopped. */
bool planner_conclude(struct planner *planner, struct json *answer);
void planner_free(struct planner *planner);

/* Runs it unless that has been done. */
const struct trial *planner_trial(struct planner *planner, struct sizes sizes, double load);
/* With `give_up`, the later seeds are spared once the first show that these limits cannot be met. */
struct variant *planner_run(struct planner *planner, const char *name, const struct doc *settings,
                            const struct doc *changes, limit_list give_up);
/* The scenario at this load, without running it. NULL on an error. */
const struct scenario *planner_scenario(struct planner *planner, double load);

void planner_put_trials(const struct planner *planner, struct json *json);
void planner_put_sizes(const struct planner *planner, struct json *json, struct sizes sizes);
/* What the probe fails on, in words. It lasts as long as the lab. */
const char *trial_failure(struct planner *planner, const struct trial *trial);
/* Names a pod that is never placed and the reason, or is "". Likewise. */
const char *trial_diagnosis(struct planner *planner, const struct trial *trial);
