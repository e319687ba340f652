/* The command `podsim run`, which simulates one variant and prints a summary. */
#include "cli/setup.h"
#include "cli/stored_experiment.h"
#include "present/findings.h"
#include "present/humanize.h"
#include "present/summary.h"
#include "study/change.h"

static void print_json(struct setup *setup, struct experiment *experiment)
{
    const struct stored_variant *variant = experiment->variants.items;
    g_autofree char *remark = remark_on_load(&variant->runs.items[0].metrics);
    if (remark)
        warnings_add(&experiment->warnings, "%s", remark);
    print_warnings(&experiment->warnings, &setup->printed);
    FOR_EACH (run, variant->runs)
        summary_print_json(experiment->store, variant, run,
                           run == variant->runs.items ? doc_get(experiment->answer, "change") : NULL, stdout);
}

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    struct experiment experiment = {0};
    enum exit_status status = EXIT_INTERRUPTED;
    bool is_ready = setup_begin(&setup, arguments, err) && setup_load(&setup, err);
    /* The scenario's `seeds` are meant for `podsim compare`, so run one seed unless the user overrides them. */
    setup.seeds.count = doc_get(setup.overrides, "seeds") ? setup.seeds.count : 1;
    setup.runner.run_pool.keeps_pods = true;
    if (is_ready) {
        setup.runner.before = change_load_before(&setup.runner, setup.runner.variants.items[0], &setup.warnings);
        print_warnings(&setup.warnings, &setup.printed);
    }
    if (is_ready && setup_run_variants(&setup, &experiment, err)) {
        if (flag_value(arguments, "--json"))
            print_json(&setup, &experiment);
        else
            findings_print(&experiment, &(struct metric_choice){0}, stdout);
        status = judge_requirements(&experiment);
    }
    experiment_free(&experiment);
    setup_end(&setup, err);
    return status;
}

const struct command command_run = {
    .name = "run",
    .operands = "[SCENARIO]",
    .summary = "replay a trace, print a summary and store the results",
    .description = "Replays a trace on a cluster, prints a summary, and adds the run to a database.\n"
                   "Give a scenario file, flags, or both; flags win.",
    .example = "podsim run scenarios/web-and-batch.yaml\n"
               "podsim run --cluster nodes.yaml --trace pods.csv --config most-allocated -o packed.db",
    .max_operands = 1,
    .flags = {FLAGS(CONFIG_FLAG), input_flags, simulating_flags, running_flags},
    .run = run,
};
