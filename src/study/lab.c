#include "study/lab.h"

#include "input/recorded_settings.h"
#include "input/settings.h"
#include "store/records.h"
#include "text/json_writer.h"
#include "version.h"

void lab_free(struct lab *lab)
{
    FOR_EACH (variant, lab->variants)
        vec_free(&(*variant)->measured.runs);
    vec_free(&lab->variants);
    loader_destroy(lab->loader);
    arena_free(&lab->arena);
}

struct variant *lab_load(struct lab *lab, const char *name, const struct doc *settings, const struct doc *changes,
                         struct error *err)
{
    struct doc *own = doc_copy(&lab->arena, settings);
    doc_remove(own, "variants");
    doc_remove(own, "sweep");
    DOC_EACH (change, changes)
        settings_put(&lab->arena, own, change->key, doc_copy(&lab->arena, change), err);
    const struct scenario *scenario = failed(err) ? NULL : loader_load(lab->loader, own, name, lab->notices, err);
    if (!scenario)
        return NULL;
    struct variant variant = {scenario->variant, own, changes, scenario, {scenario->variant}};
    vec_push(&lab->variants, arena_copy(&lab->arena, &variant, sizeof variant));
    return vec_last(&lab->variants);
}

uint64_t variant_fingerprint(uint64_t seed, const struct variant *variant)
{
    uint64_t hash =
        hash_text(hash_text(hash_text(seed, PODSIM_VERSION), variant->name), variant->scenario->settings_json);
    FOR_EACH (input, variant->scenario->inputs)
        hash = hash_mix(hash, input->hash);
    return hash;
}

/* An extender's code is not among the inputs, so it may have changed since an earlier run. */
static bool calls_extenders(const struct lab *lab)
{
    FOR_EACH (variant, lab->variants)
        if ((*variant)->scenario->config->default_profile->has_extenders)
            return true;
    return false;
}

bool lab_check_answered(const struct variant *variant, struct error *err)
{
    return !variant_lacks_policy(&variant->measured) ||
           error_system(err, "check that it is running and see its log; 'podsim run' shows its first failure",
                        "an extender never answered, so there is no answer to give");
}

void lab_begin(struct lab *lab, const char *command, uint64_t fingerprint, size_t planned_runs)
{
    struct experiment_record record = {command, lab->command_line, hash_mix(fingerprint, lab->runner.keeps_pods),
                                       planned_runs};
    store_begin(lab->runner.store);
    if (!lab->has_begun && !lab->reuses_extender_runs && calls_extenders(lab))
        lab->has_retired_runs = record_retirement(lab->runner.store, record.fingerprint);
    lab->has_begun = true;
    lab->runner.experiment_id = record_experiment(lab->runner.store, &record);
    store_commit(lab->runner.store);
}

static void record_variants(struct lab *lab, struct variant *const *variants, size_t count)
{
    store_begin(lab->runner.store);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *swept = doc_as_text(variants[i]->swept ? changes_for_record(&lab->arena, variants[i]->swept)
                                                                : &(struct doc){DOC_MAP});
        record_variant(lab->runner.store, lab->runner.experiment_id, variants[i]->name, swept);
    }
    store_commit(lab->runner.store);
}

static struct job plan_job(struct lab *lab, const struct variant *variant, uint64_t seed, size_t number)
{
    struct job job = {variant->scenario, seed,
                      .done = lab->shard.count && number % lab->shard.count != lab->shard.index};
    if (!job.done &&
        (job.run_id = record_finished_run(lab->runner.store, lab->runner.experiment_id, variant->name, seed))) {
        job.done = true;
        job.metrics = stored_metrics(lab->runner.store, job.run_id);
        lab->runs_resumed++;
    }
    return job;
}

bool lab_run(struct lab *lab, struct variant *const *variants, size_t count, struct seeds seeds)
{
    record_variants(lab, variants, count);
    /* Seed by seed, so that whatever has finished can be compared. */
    job_array jobs = {0};
    size_t resumed = lab->runs_resumed;
    for (size_t number = 0; number < count * seeds.count; number++)
        vec_push(&jobs, plan_job(lab, variants[number % count], seeds.first + number / count, number));
    bool done = !store_failed(lab->runner.store) && runner_run(&lab->runner, &jobs);
    for (size_t number = 0; number < jobs.count; number++) {
        const struct job *job = &jobs.items[number];
        lab->runs_made += job->done && job->run_id;
        if (job->done && job->run_id)
            vec_push(&variants[number % count]->measured.runs,
                     (struct stored_run){job->run_id, (int64_t)job->seed, job->metrics});
    }
    lab->runs_made -= lab->runs_resumed - resumed;
    vec_free(&jobs);
    return done;
}

bool lab_run_all(struct lab *lab, const char *command, struct seeds seeds, limit_list limits)
{
    uint64_t fingerprint = hash_mix(seeds.first, seeds.count);
    FOR_EACH (variant, lab->variants)
        fingerprint = variant_fingerprint(fingerprint, *variant);
    lab_begin(lab, command, fingerprint, lab->variants.count * seeds.count);

    struct json *json = json_create();
    json_begin_map(json, NULL);
    limits_put(json, limits);
    if (lab->shown_metrics)
        json_doc(json, "shown_metrics", lab->shown_metrics);
    json_end_map(json);
    g_autofree char *answer = json_finish(json);
    store_begin(lab->runner.store);
    record_answer(lab->runner.store, lab->runner.experiment_id, limits.count || lab->shown_metrics ? answer : NULL);
    store_commit(lab->runner.store);
    return lab_run(lab, lab->variants.items, lab->variants.count, seeds);
}

void lab_conclude(struct lab *lab, int64_t experiment_id, const char *answer)
{
    store_begin(lab->runner.store);
    record_answer(lab->runner.store, experiment_id, answer);
    record_conclusion(lab->runner.store, experiment_id);
    store_commit(lab->runner.store);
}
