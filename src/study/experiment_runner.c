/* Plans an experiment's runs, skips those that are already stored or belong to another shard, and gives the rest to
 * the run pool. */
#include "study/experiment_runner.h"

#include "scenario/recorded_settings.h"
#include "scenario/settings.h"
#include "store/records.h"
#include "study/change.h"
#include "text/json_writer.h"
#include "version.h"

void experiment_runner_free(struct experiment_runner *runner)
{
    FOR_EACH (variant, runner->variants)
        vec_free(&(*variant)->measured.runs);
    vec_free(&runner->variants);
    loader_destroy(runner->loader);
    arena_free(&runner->arena);
}

struct variant *experiment_runner_load(struct experiment_runner *runner, const char *name, const struct doc *settings,
                                       const struct doc *changes, struct error *err)
{
    struct doc *own = doc_copy(&runner->arena, settings);
    doc_remove(own, "variants");
    doc_remove(own, "sweep");
    DOC_EACH (change, changes)
        settings_put(&runner->arena, own, change->key, doc_copy(&runner->arena, change), err);
    const struct scenario *scenario =
        failed(err) ? NULL : loader_load(runner->loader, own, name, runner->warnings, err);
    if (!scenario)
        return NULL;
    struct variant variant = {scenario->variant, own, changes, scenario, {scenario->variant}};
    vec_push(&runner->variants, arena_copy(&runner->arena, &variant, sizeof variant));
    return vec_last(&runner->variants);
}

uint64_t variant_fingerprint(uint64_t seed, const struct variant *variant)
{
    uint64_t hash =
        hash_text(hash_text(hash_text(seed, PODSIM_VERSION), variant->name), variant->scenario->settings_json);
    FOR_EACH (input, variant->scenario->inputs)
        hash = hash_mix(hash, input->hash);
    return hash;
}

/* An extender's code is not one of the inputs, so the fingerprint cannot tell whether it has changed since an
 * earlier run. */
static bool calls_extenders(const struct experiment_runner *runner)
{
    FOR_EACH (variant, runner->variants)
        if ((*variant)->scenario->config->default_profile->has_extenders)
            return true;
    return false;
}

bool experiment_runner_check_answered(const struct variant *variant, struct error *err)
{
    return !variant_lacks_policy(&variant->measured) ||
           error_system(err, "check that it is running and see its log; 'podsim run' shows its first failure",
                        "an extender never answered, so there is no answer to give");
}

void experiment_runner_begin(struct experiment_runner *runner, const char *command, uint64_t fingerprint,
                             size_t planned_runs)
{
    struct experiment_record record = {command, runner->command_line,
                                       hash_mix(fingerprint, runner->run_pool.keeps_pods), planned_runs};
    store_begin(runner->run_pool.store);
    if (!runner->has_begun && !runner->reuses_extender_runs && calls_extenders(runner))
        runner->has_retired_runs = record_retirement(runner->run_pool.store, record.fingerprint);
    runner->has_begun = true;
    runner->run_pool.experiment_id = record_experiment(runner->run_pool.store, &record);
    store_commit(runner->run_pool.store);
}

static void record_variants(struct experiment_runner *runner, struct variant *const *variants, size_t count)
{
    store_begin(runner->run_pool.store);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *swept = doc_as_text(variants[i]->swept ? changes_for_record(&runner->arena, variants[i]->swept)
                                                                : &(struct doc){DOC_MAP});
        record_variant(runner->run_pool.store, runner->run_pool.experiment_id, variants[i]->name, swept);
    }
    store_commit(runner->run_pool.store);
}

/* The run is marked as done if it belongs to another shard, or if the database already has it. */
static struct planned_run plan_run(struct experiment_runner *runner, const struct variant *variant, uint64_t seed,
                                   size_t number)
{
    struct planned_run run = {variant->scenario, seed,
                              .done = runner->shard.count && number % runner->shard.count != runner->shard.index};
    if (!run.done && (run.run_id = record_finished_run(runner->run_pool.store, runner->run_pool.experiment_id,
                                                       variant->name, seed))) {
        run.done = true;
        run.metrics = stored_metrics(runner->run_pool.store, run.run_id);
        runner->runs_resumed++;
    }
    return run;
}

bool experiment_runner_run(struct experiment_runner *runner, struct variant *const *variants, size_t count,
                           struct seeds seeds)
{
    record_variants(runner, variants, count);
    /* Order the runs by seed first, so that the variants can be compared on whatever has finished. */
    planned_run_array runs = {0};
    size_t resumed = runner->runs_resumed;
    for (size_t number = 0; number < count * seeds.count; number++)
        vec_push(&runs, plan_run(runner, variants[number % count], seeds.first + number / count, number));
    bool done = !store_failed(runner->run_pool.store) && run_pool_run(&runner->run_pool, &runs);
    for (size_t number = 0; number < runs.count; number++) {
        const struct planned_run *run = &runs.items[number];
        runner->runs_made += run->done && run->run_id;
        if (run->done && run->run_id)
            vec_push(&variants[number % count]->measured.runs,
                     (struct stored_run){run->run_id, (int64_t)run->seed, run->metrics});
    }
    runner->runs_made -= runner->runs_resumed - resumed;
    vec_free(&runs);
    return done;
}

bool experiment_runner_run_all(struct experiment_runner *runner, const char *command, struct seeds seeds,
                               requirement_list requirements)
{
    uint64_t fingerprint = hash_mix(seeds.first, seeds.count);
    FOR_EACH (variant, runner->variants)
        fingerprint = variant_fingerprint(fingerprint, *variant);
    experiment_runner_begin(runner, command, fingerprint, runner->variants.count * seeds.count);

    struct json *json = json_create();
    json_begin_map(json, NULL);
    requirements_put(json, requirements);
    if (runner->shown_metrics)
        json_doc(json, "shown_metrics", runner->shown_metrics);
    /* A run that fails here fails again below, and is reported there. */
    if (runner->before)
        change_put(json, runner->before, runner->variants.items[0]->scenario, seeds.first, runner->run_pool.stop);
    json_end_map(json);
    g_autofree char *answer = json_finish(json);
    store_begin(runner->run_pool.store);
    record_answer(runner->run_pool.store, runner->run_pool.experiment_id,
                  requirements.count || runner->shown_metrics || runner->before ? answer : NULL);
    store_commit(runner->run_pool.store);
    return experiment_runner_run(runner, runner->variants.items, runner->variants.count, seeds);
}

void experiment_runner_conclude(struct experiment_runner *runner, int64_t experiment_id, const char *answer)
{
    store_begin(runner->run_pool.store);
    record_answer(runner->run_pool.store, experiment_id, answer);
    record_conclusion(runner->run_pool.store, experiment_id);
    store_commit(runner->run_pool.store);
}
