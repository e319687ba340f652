/* Splits the trace and the budget between the search and the test, runs both, and stores the answer as JSON. */
#include "study/tuning.h"

#include "base/bits.h"
#include "scenario/demand_profile.h"
#include "scenario/recorded_settings.h"
#include "text/json_writer.h"

enum { MIN_ARRIVALS = 20, MAX_TEST_SEEDS = 10 };

/* Returns the time after which `held_out_share` of the pods arrive, or 0 if the trace cannot be cut. */
static int64_t find_cut_us(const struct scenario *scenario, double held_out_share)
{
    int64_t end_us = scenario_window_end_us(scenario), cut_us = 0;
    struct arrivals arrivals = arrivals_in_window(scenario);
    size_t rank = arrivals.first + (size_t)((1 - held_out_share) * (double)arrivals.count);
    if (held_out_share > 0 && arrivals.count >= MIN_ARRIVALS && scenario->fill.ratio == 0)
        arrival_times(scenario->workload, &rank, 1, &cut_us);
    return cut_us > scenario->warmup_us + 1 && cut_us < end_us ? cut_us : 0;
}

static struct doc *with_time(struct arena *arena, const struct doc *settings, const char *key, int64_t time_us)
{
    struct doc *copy = doc_copy(arena, settings);
    if (time_us > 0)
        doc_put(copy, key, doc_new_scalar(arena, number_format(to_seconds(time_us)).text, settings->where));
    return copy;
}

/* Whether the winner is also run on the whole trace. A requirement is meant for the whole trace, and could hold on
 * the held-out part alone. */
static bool checks_whole_trace(const struct tuning *tuning)
{
    return tuning->cut_us && tuning->search.requirements.count;
}

/* Tunes only the default profile. Other profiles have other purposes, and the scenario may have no pods to judge
 * them by. */
static void keep_to_one_profile(struct tuning *tuning, const struct scheduler_config *config)
{
    struct arena *arena = &tuning->search.runner->arena;
    if (config->profiles.count < 2 || doc_get(tuning->settings, "profile"))
        return;
    struct doc *settings = doc_copy(arena, tuning->settings);
    doc_put(settings, "profile", doc_new_string(arena, config->default_profile->name, settings->where));
    tuning->settings = settings;
}

static void split_budget(struct tuning *tuning, struct error *err)
{
    struct search *search = &tuning->search;
    search->seeds.count = search->seeds.count ? search->seeds.count : CLAMP(tuning->budget / 60, 1, 5);
    tuning->test_seeds =
        (struct seeds){search->seeds.first + search->seeds.count, CLAMP(tuning->budget / 12, 3, MAX_TEST_SEEDS)};
    size_t testing = (2 + checks_whole_trace(tuning)) * tuning->test_seeds.count,
           min = testing + 2 * search->seeds.count;
    if (tuning->budget < min)
        error_at(err, (struct where){"--budget", 0}, FORMAT("allow at least %zu runs, or use fewer seeds", min),
                 "%zu runs are too few to try one candidate and test it", tuning->budget);
    else
        search->max_candidates = (tuning->budget - testing) / search->seeds.count;
}

bool tuning_prepare(struct tuning *tuning, struct error *err)
{
    struct search *search = &tuning->search;
    struct experiment_runner *runner = search->runner;
    const struct variant *whole = experiment_runner_load(runner, "baseline", tuning->settings, NULL, err);
    if (!whole)
        return false;
    keep_to_one_profile(tuning, whole->scenario->config);
    tuning->cut_us = find_cut_us(whole->scenario, tuning->held_out_share);
    split_budget(tuning, err);
    if (tuning->cut_us) {
        int64_t end_us = scenario_window_end_us(whole->scenario);
        search->held_out_shares[TOTAL_OVER_PODS] = tuning->held_out_share;
        search->held_out_shares[TOTAL_OVER_TIME] =
            (double)(end_us - tuning->cut_us) / (double)(end_us - whole->scenario->warmup_us);
    }
    /* Stop the arrivals at the cut, but not the run. Otherwise any pod that happened to be waiting at the cut would
     * count as unserved. */
    struct doc *training = with_time(&runner->arena, tuning->settings, "arrivalsUntil", tuning->cut_us - 1);
    doc_remove(training, "slices");
    search->settings = training;
    search->parameters = parameters_for(&runner->arena, whole->scenario, tuning->ranges);
    if (!search->parameters.count || search->parameters.count > PARAMETER_LIMIT)
        error_at(err, (struct where){0}, "name the settings to search with --vary",
                 search->parameters.count ? "the settings to vary are past the limit of %d"
                                          : "the configuration has no score to tune",
                 PARAMETER_LIMIT);
    uint64_t hash =
        doc_hash(variant_fingerprint(hash_mix(search->seeds.first, search->seeds.count), whole), tuning->ranges);
    for (size_t i = 0; i < search->objective_count; i++)
        hash = hash_mix(hash, 2 * search->objectives[i].metric + (search->objectives[i].direction > 0));
    FOR_EACH (requirement, search->requirements)
        hash = hash_text(hash, requirement->text);
    tuning->fingerprint = hash_mix(hash_mix(hash, tuning->budget), (uint64_t)tuning->cut_us);
    return !failed(err) && search_check(search, err) &&
           (tuning->baseline = experiment_runner_load(
                runner, "baseline", with_time(&runner->arena, tuning->settings, "warmup", tuning->cut_us), NULL, err));
}

static bool leaves_pods_unserved(const struct variant *variant)
{
    return variant_unserved(&variant->measured) > 0;
}

static void put_means(struct json *json, const char *key, const struct search *search, const struct variant *variant,
                      bool with_unserved)
{
    uint64_t listed[METRIC_LIMIT / WORD_BITS + 1] = {0};
    json_begin_map(json, key);
    for (size_t i = 0; i < search->objective_count + search->requirements.count; i++) {
        enum metric metric = i < search->objective_count
                                 ? search->objectives[i].metric
                                 : search->requirements.items[i - search->objective_count].metric;
        if (!bits_has(listed, metric))
            json_number(json, metric_info(metric)->name, variant_mean(&variant->measured, metric));
        bits_assign(listed, metric, true);
    }
    if (!bits_has(listed, METRIC_PODS_UNSERVED) && with_unserved)
        json_number(json, metric_info(METRIC_PODS_UNSERVED)->name, variant_unserved(&variant->measured));
    json_end_map(json);
}

static void put_stage(struct json *json, const struct search *search, const struct variant *baseline,
                      const struct variant *tuned, struct seeds seeds)
{
    json_integer(json, "first_seed", (int64_t)seeds.first);
    json_integer(json, "seeds", (int64_t)seeds.count);
    bool with_unserved = leaves_pods_unserved(baseline) || leaves_pods_unserved(tuned);
    put_means(json, "baseline", search, baseline, with_unserved);
    put_means(json, "tuned", search, tuned, with_unserved);
}

static void put_front(struct json *json, const struct search *search)
{
    VEC(const struct candidate *) front = {0};
    FOR_EACH (candidate, search->candidates) {
        size_t at = front.count;
        while (at && front.items[at - 1]->costs[0] > candidate->costs[0])
            at--;
        if (search->objective_count > 1 && search_is_on_front(search, candidate))
            vec_insert(&front, at, candidate);
    }
    bool with_unserved = false;
    FOR_EACH (candidate, front)
        with_unserved |= leaves_pods_unserved((*candidate)->variant);
    json_begin_list(json, "front");
    FOR_EACH (candidate, front) {
        json_begin_map(json, NULL);
        json_string(json, "name", (*candidate)->variant->name);
        json_doc(json, "settings", changes_for_record(&search->runner->arena, (*candidate)->variant->swept));
        put_means(json, "metrics", search, (*candidate)->variant, with_unserved);
        json_end_map(json);
    }
    json_end_list(json);
    vec_free(&front);
}

static void put_question(struct json *json, const struct search *search)
{
    json_begin_list(json, "objectives");
    for (size_t i = 0; i < search->objective_count; i++) {
        json_begin_map(json, NULL);
        json_string(json, "metric", metric_info(search->objectives[i].metric)->name);
        json_string(json, "goal", search->objectives[i].direction < 0 ? "minimize" : "maximize");
        json_end_map(json);
    }
    json_end_list(json);
    requirements_put(json, search->requirements);
}

/* Returns the first requirement that the variant fails in the held-out test, or NULL. If the trace was cut,
 * requirements on totals are left to the run on the whole trace. */
static const struct metric_requirement *unmet_in_test(const struct tuning *tuning, const struct variant *variant)
{
    FOR_EACH (requirement, tuning->search.requirements)
        if (!(tuning->cut_us && metric_info(requirement->metric)->summation) &&
            !requirement_is_met(requirement, &variant->measured))
            return requirement;
    return NULL;
}

/* Decides between the tuned variant and the baseline, and returns the answer as JSON, which the caller frees.
 * `whole` is the winner on the whole trace, or NULL. */
static char *build_answer(struct tuning *tuning, const struct candidate *best, const struct variant *whole)
{
    const struct search *search = &tuning->search;
    struct stored_variant pair[] = {tuning->baseline->measured, tuning->tuned->measured};
    enum metric goal = search->objectives[0].metric;
    struct interval gain =
        variant_difference(&(struct experiment){.variants = {pair, 2}}, &pair[1], goal, ACROSS_SEEDS).individual;
    double more_unserved = search_penalizes_unserved(search) ? variant_unserved(&pair[1]) - variant_unserved(&pair[0]) +
                                                                   variant_mean(&pair[1], METRIC_PODS_UNPLACEABLE) -
                                                                   variant_mean(&pair[0], METRIC_PODS_UNPLACEABLE)
                                                             : 0;
    /* Reject a winner that serves fewer pods in the test. */
    tuning->chosen = more_unserved > 0 ? tuning->baseline : tuning->tuned;
    const struct metric_requirement *unmet_on_whole =
        whole ? requirements_first_unmet(search->requirements, &whole->measured) : NULL;
    const struct metric_requirement *unmet = unmet_on_whole ? unmet_on_whole : unmet_in_test(tuning, tuning->chosen);
    /* Only the winner was run on the whole trace, so the baseline is not known to meet the requirements there. */
    tuning->meets_requirements = !unmet && !(whole && tuning->chosen == tuning->baseline);
    bool has_gained = (search->objectives[0].direction < 0 ? gain.high < 0 : gain.low > 0) &&
                      !(search_penalizes_unserved(search) && variant_serves_less(&pair[1], &pair[0], goal)) &&
                      !variant_gains_by_replacing(&pair[1], &pair[0], goal);
    bool serves_all_at_last = more_unserved < 0 && variant_unserved(&pair[1]) == 0;
    bool beats_baseline = more_unserved <= 0 && (has_gained || serves_all_at_last);

    struct json *json = json_create();
    json_begin_map(json, NULL);
    put_question(json, search);
    json_bool(json, "beats_baseline", beats_baseline);
    json_bool(json, "requirements_met", tuning->meets_requirements);
    json_string(json, "unmet", unmet ? unmet->text : NULL);
    json_string(json, "unmet_in", unmet_on_whole ? "the whole trace" : unmet ? "the held-out test" : NULL);
    if (whole)
        put_means(json, "whole_trace", search, whole, leaves_pods_unserved(whole));
    json_doc(json, "settings",
             tuning->chosen == tuning->tuned ? changes_for_record(&search->runner->arena, best->variant->swept)
                                             : &(struct doc){DOC_MAP});
    json_doc(json, "rejected_settings",
             tuning->chosen == tuning->tuned ? NULL : changes_for_record(&search->runner->arena, best->variant->swept));
    const struct profile *profile = tuning->chosen->scenario->config->default_profile;
    json_begin_map(json, "weights");
    for (size_t slot = 0; slot < profile->plugin_count; slot++)
        if (profile->plugins[slot].plugin->score)
            json_integer(json, profile->plugins[slot].plugin->name, profile_score_weight(profile, slot));
    json_end_map(json);
    json_begin_map(json, "training");
    json_integer(json, "candidates", (int64_t)search->candidates.count - 1);
    json_bool(json, "requirements_met", best->violation == 0);
    json_string(json, "winner", best->variant->name);
    put_stage(json, search, search->candidates.items[0].variant, best->variant, search->seeds);
    json_end_map(json);
    json_begin_map(json, "held_out");
    json_number(json, "from_s", to_seconds(tuning->cut_us));
    put_stage(json, search, tuning->baseline, tuning->tuned, tuning->test_seeds);
    json_bool(json, "baseline_meets_requirements", !unmet_in_test(tuning, tuning->baseline));
    json_begin_map(json, "difference");
    interval_put(json, gain);
    json_end_map(json);
    json_end_map(json);
    put_front(json, search);
    json_end_map(json);
    return json_finish(json);
}

bool tuning_run(struct tuning *tuning, struct error *err)
{
    struct search *search = &tuning->search;
    struct experiment_runner *runner = search->runner;
    experiment_runner_begin(runner, "tune-search", tuning->fingerprint, tuning->budget);
    int64_t search_id = runner->run_pool.experiment_id;
    if (!search_run(search, err))
        return false;
    const struct candidate *best = search_best(search);
    if (!(tuning->tuned =
              experiment_runner_load(runner, "tuned", tuning->baseline->settings, best->variant->swept, err)))
        return false;
    struct variant *whole = NULL;
    int64_t check_id = 0;
    if (checks_whole_trace(tuning)) {
        experiment_runner_begin(runner, "tune-check", tuning->fingerprint, tuning->test_seeds.count + 1);
        check_id = runner->run_pool.experiment_id;
        if (!(whole = experiment_runner_load(runner, "tuned", tuning->settings, best->variant->swept, err)) ||
            !experiment_runner_run(runner, &whole, 1, tuning->test_seeds))
            return false;
    }
    /* Each of the experiments plans one run more than it makes. It therefore counts as unfinished, and can be
     * resumed, until all of them are concluded below. */
    experiment_runner_begin(runner, "tune", tuning->fingerprint, 2 * tuning->test_seeds.count + 1);
    if (!experiment_runner_run(runner, (struct variant *[]){tuning->baseline, tuning->tuned}, 2, tuning->test_seeds) ||
        !experiment_runner_check_answered(tuning->tuned, err))
        return false;
    g_autofree char *answer = build_answer(tuning, best, whole);
    experiment_runner_conclude(runner, search_id, NULL);
    experiment_runner_conclude(runner, check_id, NULL);
    experiment_runner_conclude(runner, runner->run_pool.experiment_id, answer);
    return true;
}

void tuning_free(struct tuning *tuning)
{
    parameters_free(&tuning->search.parameters);
    vec_free(&tuning->search.candidates);
}
