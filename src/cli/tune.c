/* The command `podsim tune`, which searches for better scheduler settings. */
#include "cli/outputs.h"
#include "cli/setup.h"
#include "present/findings.h"
#include "present/tune_report.h"
#include "study/sweep.h"
#include "study/tuned_config.h"
#include "study/tuning.h"
#include "text/json_writer.h"
#include "text/output_file.h"

enum { DEFAULT_BUDGET = 200, BUDGET_LIMIT = 100000 };

/* Keeps the objectives in the order in which they were typed, because the first one picks the winner. */
static void read_objectives(const struct arguments *arguments, struct search *search, struct error *err)
{
    DOC_EACH (flag, arguments->flags) {
        bool minimizes = strcmp(flag->key, "--minimize") == 0;
        DOC_EACH (name, minimizes || strcmp(flag->key, "--maximize") == 0 ? flag : NULL) {
            struct objective objective = {metric_read(name->text, name->where, err),
                                          minimizes ? LOWER_IS_BETTER : HIGHER_IS_BETTER};
            if (search->objective_count == OBJECTIVE_LIMIT ||
                (search->objective_count && search->objectives[0].metric == objective.metric))
                error_at(err, name->where, "hold the others with --require",
                         "tune takes one objective, or two different ones");
            else
                search->objectives[search->objective_count++] = objective;
        }
    }
    if (!search->objective_count)
        flag_required(arguments, "--minimize", err);
}

static bool prepare(struct setup *setup, struct tuning *tuning, struct error *err)
{
    struct arguments *arguments = setup->arguments;
    setup_take_first_variant(setup, err);
    struct doc *ranges = doc_new(&arguments->arena, DOC_MAP, (struct where){0});
    DOC_EACH (flag, flag_value(arguments, "--vary"))
        sweep_read_flag(&arguments->arena, flag, ranges, err);
    *tuning = (struct tuning){
        .search = {.runner = &setup->runner,
                   .requirements = setup->requirements,
                   /* The scenario's `seeds` are meant for `podsim compare`, so ignore them. */
                   .seeds = {setup->seeds.first, doc_get(setup->overrides, "seeds") ? setup->seeds.count : 0}},
        .ranges = ranges,
        .budget = (size_t)field_integer(flag_value(arguments, "--budget"), DEFAULT_BUDGET, 1, BUDGET_LIMIT, err),
        .held_out_share = field_number(flag_value(arguments, "--holdout"), 0.3, 0, 0.9, err),
        .settings = setup->settings,
    };
    read_objectives(arguments, &tuning->search, err);
    const struct doc *output = flag_value(arguments, "--out-config");
    if (!output)
        flags_refuse(arguments, NAMES("--scheduler-name"), "it is for the file that --out-config writes", err);
    if (flag_value(arguments, "--scheduler-name"))
        tuned_config_check_name(flag_value(arguments, "--scheduler-name"), err);
    if (doc_at(setup->settings, "workload.fill"))
        flags_refuse(arguments, NAMES("--holdout"), "a fill has no part to hold out", err);
    return !failed(err) && (!output || output_check(output->text, err)) && tuning_prepare(tuning, err) &&
           (!output || outputs_check_not_input(output->text, arguments, &setup->runner, err));
}

static void write_config(struct setup *setup, const struct tuning *tuning, const struct experiment *experiment,
                         const char *path, struct error *err)
{
    struct warnings warnings = {0};
    g_autofree char *verdict = tune_report_verdict(experiment);
    const char *name = field_text(flag_value(setup->arguments, "--scheduler-name"), NULL, err);
    g_autofree char *text =
        tuned_config_text(tuning->chosen, FORMAT("Written by podsim tune. %s", verdict), name, &warnings);
    print_warnings(&warnings, &setup->printed);
    warnings_free(&warnings);
    if (output_write(path, text, err) && !flag_value(setup->arguments, "--json"))
        printf("Configuration written to %s%s\n", path,
               name ? FORMAT(", for a second scheduler. A pod opts in with spec.schedulerName: %s", name) : "");
}

static enum exit_status tune(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    struct tuning tuning = {0};
    struct experiment experiment = {0};
    enum exit_status status = EXIT_INTERRUPTED;
    if (setup_begin(&setup, arguments, err) && prepare(&setup, &tuning, err) &&
        setup_start_runs(&setup, tuning.budget, err) &&
        setup_finish_runs(&setup, tuning_run(&tuning, err), &experiment, err)) {
        if (flag_value(arguments, "--json"))
            findings_print_answer(&experiment, stdout);
        else
            findings_print(&experiment, &(struct metric_choice){0}, stdout);
        if (flag_value(arguments, "--out-config"))
            write_config(&setup, &tuning, &experiment, flag_value(arguments, "--out-config")->text, err);
        status = tuning.meets_requirements ? EXIT_DONE : EXIT_UNMET;
    }
    experiment_free(&experiment);
    tuning_free(&tuning);
    setup_end(&setup, err);
    return status;
}

const struct command command_tune = {
    .name = "tune",
    .operands = "[SCENARIO]",
    .summary = "search for better score weights, and test the winner on held-out data",
    .description =
        "Searches the score weights, the scoring strategy and its resource weights on the start of the trace,\n"
        "then tests the winner against the baseline on the rest of it and on new seeds.\n"
        "With two objectives the first picks the winner, and the trade-off front is listed.",
    .example = "podsim tune scenarios/web-and-batch.yaml --minimize nodes_used_mean --require 'wait_p99_s<=30' "
               "--out-config tuned.yaml\n"
               "podsim tune scenarios/web-and-batch.yaml --minimize wait_mean_s --vary weights.NodeResourcesFit=1..10",
    .max_operands = 1,
    .flags = {FLAGS({"--minimize", "METRIC", "what to make small", NULL, true},
                    {"--maximize", "METRIC", "what to make large", NULL, true},
                    {"--vary", "KEY=RANGE", "search only these settings: 1..10 or LeastAllocated,MostAllocated", NULL,
                     true},
                    {"--budget", "N", "the most runs to make, the test's included (default: 200)"},
                    {"--holdout", "SHARE", "the share of the arrivals that the search never sees (default: 0.3)"},
                    {"--out-config", "FILE", "write the configuration with the tuned values"},
                    {"--scheduler-name", "NAME", "write it for a second scheduler of this name, beside a managed one"},
                    CONFIG_FLAG),
              input_flags, simulating_flags, running_flags},
    .run = tune,
};
