/* Runs the trials of a capacity question, and checks each against the requirements. */
#include "study/capacity/planner.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "study/capacity/losses.h"
#include "study/capacity/pool_costs.h"
#include "study/statistics.h"
#include "text/field.h"
#include "text/json_writer.h"

enum { FIRST_SEEDS = 2 };

size_t planner_pool_index(const struct planner *planner, symbol pool)
{
    size_t index = 0;
    while (index < planner->pools.count && planner->pools.items[index]->name != pool)
        index++;
    return index;
}

void planner_complete_requirements(struct planner *planner)
{
    bool has_window = scenario_window_end_us(planner->base->scenario) != 0, covers_unserved = false;
    VEC(struct metric_requirement) requirements = {0};
    vec_append(&requirements, planner->requirements);
    FOR_EACH (requirement, requirements) {
        enum timing timing = metric_info(requirement->metric)->timing;
        requirement->forbids_unserved =
            requirement->is_upper && requirement->bound <= 0 &&
            (requirement->metric == METRIC_PODS_NEVER_PLACED || requirement->metric == METRIC_PODS_PENDING_FINAL);
        covers_unserved |=
            requirement->forbids_unserved || requirement_allows_unserved(requirement) ||
            requirement->metric == METRIC_PODS_UNSERVED ||
            (has_window && requirement->is_upper && timing != NOT_A_TIMING && timing != TIMES_RECOVERIES);
    }
    /* With a trace, pods that no node could ever run do not count against a size. Pods from manifests do count,
     * because the question itself adds them. */
    if (!covers_unserved && has_window && requirements.count)
        vec_push(&requirements, (struct metric_requirement){"pods_unserved<=0", METRIC_PODS_UNSERVED, true});
    else if (!covers_unserved)
        vec_push(&requirements, (struct metric_requirement){"pods_never_placed<=0", METRIC_PODS_NEVER_PLACED, true,
                                                            .forbids_unserved = true});
    arena_keep(&planner->runner->arena, &planner->requirements, &requirements);
}

void planner_begin(struct planner *planner, const char *command, uint64_t options)
{
    const struct loss_plan *plan = &planner->plan;
    uint64_t hash =
        variant_fingerprint(hash_mix(hash_mix(planner->seeds.first, planner->seeds.count), options), planner->base);
    hash = hash_mix(
        hash_mix(hash, (uint64_t)plan->within_us),
        hash_mix(4 * plan->worst_nodes + 2 * (size_t)plan->each_zone + plan->each_node, plan->max_single_nodes));
    FOR_EACH (requirement, planner->requirements)
        hash = hash_text(hash, requirement->text);
    FOR_EACH (pool, planner->pools)
        hash = hash_text(hash, (*pool)->name);
    /* Plan more runs than will ever be made, so that the experiment can be resumed until it is concluded. */
    experiment_runner_begin(planner->runner, command, hash, INT32_MAX);
}

/* A question that sizes no pool begins by running the cluster as it is. */
static void put_clusters(const struct planner *planner, struct json *json, const struct variant *chosen)
{
    const struct variant *today = NULL;
    FOR_EACH (variant, planner->runner->variants)
        today = !today && (*variant)->measured.runs.count ? *variant : today;
    if (!today || !chosen)
        return;
    json_begin_map(json, "today");
    cluster_put(json, today);
    json_end_map(json);
    json_begin_map(json, "cluster");
    cluster_put(json, chosen);
    json_end_map(json);
}

struct json *planner_begin_answer(const struct planner *planner, const char *question, const struct variant *chosen)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_string(json, "question", question);
    json_string(json, "variant", chosen ? chosen->name : NULL);
    json_integer(json, "seeds", (int64_t)planner->seeds.count);
    requirements_put(json, planner->requirements);
    loss_plan_put(json, &planner->plan);
    if (!planner->pools.count)
        put_clusters(planner, json, chosen);
    if (planner->cron_jobs)
        json_doc(json, "cron_jobs", planner->cron_jobs);
    return json;
}

bool planner_conclude(struct planner *planner, struct json *answer)
{
    json_end_map(answer);
    g_autofree char *text = json_finish(answer);
    if (!planner->has_stopped)
        experiment_runner_conclude(planner->runner, planner->runner->run_pool.experiment_id, text);
    return !planner->has_stopped;
}

void planner_free(struct planner *planner)
{
    vec_append(&planner->trials, planner->trials_apart);
    vec_free(&planner->trials_apart);
    FOR_EACH (trial, planner->trials)
        vec_free(&(*trial)->losses);
    vec_free(&planner->trials);
}

/* Whether the runs so far already rule out a requirement, whatever the other seeds give. No metric is negative, so
 * one value x among n seeds puts the interval's upper end at x * (1 + t) / n or above, where t is Student's
 * quantile. That factor is capped at 1. */
static bool is_ruled_out(const struct planner *planner, const struct variant *variant, requirement_list requirements)
{
    double seeds = (double)planner->seeds.count,
           share = MIN((1 + gsl_cdf_tdist_Qinv((1 - CONFIDENCE) / 2, seeds - 1)) / seeds, 1);
    FOR_EACH (requirement, requirements)
        FOR_EACH (run, variant->measured.runs)
            if (requirement->is_upper && !requirement_is_harder_with_nodes(requirement) &&
                (share * run->metrics.values[requirement->metric] > requirement->bound ||
                 metric_is_unbounded(&run->metrics, requirement->metric)))
                return true;
    return false;
}

struct variant *planner_run(struct planner *planner, const char *name, const struct doc *settings,
                            const struct doc *changes, requirement_list stop_early)
{
    struct variant *variant =
        planner->has_stopped ? NULL : experiment_runner_load(planner->runner, name, settings, changes, planner->err);
    struct seeds first = {planner->seeds.first,
                          stop_early.count ? MIN(planner->seeds.count, FIRST_SEEDS) : planner->seeds.count};
    struct seeds rest = {first.first + first.count, planner->seeds.count - first.count};
    planner->has_stopped = !variant || !experiment_runner_run(planner->runner, &variant, 1, first) ||
                           !experiment_runner_check_answered(variant, planner->err) ||
                           (rest.count && !is_ruled_out(planner, variant, stop_early) &&
                            !experiment_runner_run(planner->runner, &variant, 1, rest));
    return planner->has_stopped ? NULL : variant;
}

static struct doc *times(struct arena *arena, const struct doc *factor, double load, struct where where)
{
    return doc_new_scalar(arena, FORMAT("%.12g", load * field_number(factor, 1, 0, INFINITY, &(struct error){0})),
                          where);
}

void planner_reload_base(struct planner *planner)
{
    const struct variant *base =
        experiment_runner_load(planner->runner, planner->base->name, planner->settings, NULL, planner->err);
    planner->base = base ? base : planner->base;
}

/* Gives the pool the type, and takes away the settings that would override its size or its price. */
static void change_type(struct arena *arena, struct doc *changes, symbol pool, symbol type)
{
    doc_append(changes, arena_format(arena, "cluster.pools.%s.instanceType", pool),
               doc_new_string(arena, type, changes->where));
    for (const char *const *key = NAMES("cpu", "memory", "gpu", "pricePerHour"); *key; key++)
        doc_append(changes, arena_format(arena, "cluster.pools.%s.%s", pool, *key),
                   doc_new(arena, DOC_NULL, changes->where));
}

/* Returns the settings that give the pools these sizes, unless `sizes` is NULL, and multiply the scenario's load. */
static struct doc *changes_for(const struct planner *planner, const struct sizes *sizes, double load)
{
    struct arena *arena = &planner->runner->arena;
    struct where where = {"capacity", 0};
    struct doc *changes = doc_new(arena, DOC_MAP, where);
    for (size_t i = 0; sizes && i < planner->pools.count; i++)
        doc_append(changes, arena_format(arena, "cluster.pools.%s.count", planner->pools.items[i]->name),
                   doc_new_scalar(arena, FORMAT("%zu", sizes->of[i]), where));
    for (size_t i = 0; sizes && i < planner->pools.count; i++)
        if (sizes->types[i])
            change_type(arena, changes, planner->pools.items[i]->name, sizes->types[i]);
    const struct doc *own = doc_at(planner->settings, "workload.load");
    if (own && own->kind == DOC_MAP) {
        struct doc *factors = doc_append(changes, "workload.load", doc_new(arena, DOC_MAP, where));
        doc_append(factors, "*", times(arena, NULL, load, where));
        DOC_EACH (factor, own)
            doc_put(factors, factor->key, times(arena, factor, load, where));
    } else if (load != 1 || !planner->pools.count) {
        doc_append(changes, "workload.load", times(arena, own, load, where));
    }
    return changes;
}

const struct scenario *planner_scenario(struct planner *planner, double load)
{
    const struct variant *variant = load == 1 ? planner->base
                                              : experiment_runner_load(planner->runner, "", planner->settings,
                                                                       changes_for(planner, NULL, load), planner->err);
    planner->has_stopped |= !variant;
    return variant ? variant->scenario : NULL;
}

static char *name_of(const struct planner *planner, struct sizes sizes, double load)
{
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < planner->pools.count; i++)
        g_string_append_printf(name, "%s%s=%zu%s%s", i ? ", " : "", planner->pools.items[i]->name, sizes.of[i],
                               sizes.types[i] ? " " : "", sizes.types[i] ? sizes.types[i] : "");
    if (load != 1 || !name->len)
        g_string_append_printf(name, "%sload=%g", name->len ? ", " : "", load);
    if (planner->name_prefix)
        g_string_prepend(name, planner->name_prefix);
    return g_string_free(name, false);
}

static void check_requirements(struct planner *planner, struct trial *trial)
{
    FOR_EACH (requirement, planner->requirements) {
        if (variant_lacks_metric(&trial->variant->measured, requirement->metric)) {
            planner->has_stopped = true;
            metric_refuse_unknown(requirement->metric, planner->err);
        }
        if (requirement_is_met(requirement, &trial->variant->measured))
            continue;
        trial->unmet = !trial->unmet || (trial->is_enough && !requirement_is_harder_with_nodes(requirement))
                           ? requirement
                           : trial->unmet;
        trial->is_enough &= requirement_is_harder_with_nodes(requirement);
    }
}

static void judge(struct planner *planner, struct trial *trial)
{
    check_requirements(planner, trial);
    if (trial->is_enough)
        losses_try(planner, trial, true);
    trial->is_enough &= !trial->fatal || trial->fatal->pods_short_of_resources == 0;
    trial->is_met = !trial->unmet && !trial->fatal;
}

const struct trial *planner_trial_apart(struct planner *planner, const char *name, const struct doc *settings)
{
    struct trial *trial =
        arena_copy(&planner->runner->arena, &(struct trial){.load = 1, .is_enough = true}, sizeof *trial);
    vec_push(&planner->trials_apart, trial);
    if ((trial->variant = planner_run(planner, name, settings, NULL, (requirement_list){0})))
        judge(planner, trial);
    return trial;
}

const struct trial *planner_trial(struct planner *planner, struct sizes sizes, double load)
{
    FOR_EACH (known, planner->trials)
        if ((*known)->load == load && memcmp(&(*known)->sizes, &sizes, sizeof sizes) == 0)
            return *known;
    g_autofree char *name = name_of(planner, sizes, load);
    struct trial *trial =
        arena_copy(&planner->runner->arena, &(struct trial){sizes, load, .is_enough = true}, sizeof *trial);
    if (!(trial->variant =
              planner_run(planner, name, planner->settings, changes_for(planner, &sizes, load), planner->requirements)))
        return trial;
    vec_push(&planner->trials, trial);
    judge(planner, trial);
    return trial;
}
