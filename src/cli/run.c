#include "cli/setup.h"
#include "present/summary.h"
#include "present/wording.h"
#include "store/records.h"

static void print_results(struct setup *setup, struct error *err)
{
    struct experiment experiment;
    if (experiment_load(setup->runner.store, (struct experiment_choice){setup->runner.experiment_id}, &experiment,
                        err)) {
        const struct stored_variant *variant = &experiment.variants.items[0];
        bool as_json = flag_value(setup->arguments, "--json");
        g_autofree char *remark = remark_on_load(&variant->runs.items[0].metrics);
        if (remark && as_json)
            notices_add(&experiment.warnings, "%s", remark);
        print_warnings(&experiment.warnings, &setup->printed);
        FOR_EACH (run, variant->runs) {
            fputs(as_json || run == variant->runs.items ? "" : "\n", stdout);
            if (as_json)
                summary_print_json(run, stdout);
            else
                summary_print(&experiment, variant, run, stdout);
        }
    }
    experiment_free(&experiment);
}

static enum exit_status simulate(struct setup *setup, const struct scenario *scenario, struct error *err)
{
    struct runner *runner = &setup->runner;
    job_array jobs = {0};
    /* A scenario's `seeds` are for comparing. */
    for (size_t i = 0; i < (doc_get(setup->overrides, "seeds") ? setup->seeds : 1); i++)
        vec_push(&jobs, (struct job){scenario, setup->first_seed + i});
    store_begin(runner->store);
    runner->experiment_id = record_experiment(
        runner->store, &(struct experiment_record){"run", setup->arguments->command_line, 0, jobs.count});
    record_variant(runner->store, runner->experiment_id, scenario->variant, "{}");
    runner->keeps_pods = true;
    bool done = store_commit(runner->store) && setup_run(setup, &jobs);
    vec_free(&jobs);
    if (done)
        print_results(setup, err);
    else if (!store_failed(runner->store))
        fputs("Interrupted. The run is marked so in the database; repeat the command to make it again.\n", stderr);
    return done ? EXIT_DONE : EXIT_INTERRUPTED;
}

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    const struct scenario *scenario =
        setup_begin(&setup, arguments, err)
            ? setup_load(&setup, setup.settings, setup_variant_name(&setup, doc_get(setup.settings, "config")), err)
            : NULL;
    enum exit_status status = scenario && setup_open_store(&setup, err) ? simulate(&setup, scenario, err) : EXIT_FAILED;
    setup_end(&setup, err);
    return status;
}

const struct command command_run = {
    .name = "run",
    .operands = "[SCENARIO]",
    .summary = "replay a trace, print a summary and store the results",
    .description = "Replays a trace on a cluster, prints a summary, and adds the run to a database.\nGive a scenario "
                   "file, flags, or both; flags win.",
    .example = "podsim run scenarios/web-and-batch.yaml\npodsim run --cluster nodes.yaml --trace pods.csv --config "
               "most-allocated -o packed.db",
    .most_operands = 1,
    .flags = {FLAGS(CONFIG_FLAG), scenario_flags, running_flags},
    .run = run,
};
