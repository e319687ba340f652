/* The command `podsim compare`, which runs several variants on the same seeds and compares them. */
#include "cli/setup.h"
#include "cli/stored_experiment.h"
#include "present/comparison.h"
#include "present/findings.h"
#include "study/sweep.h"
#include "text/number.h"

enum { DEFAULT_SEEDS = 10 };

static struct shard read_shard(const struct doc *flag, struct error *err)
{
    if (!flag)
        return (struct shard){0};
    g_auto(GStrv) parts = g_strsplit(flag->text, "/", 2);
    int64_t index = 0, count = 0;
    if (!parts[1] || !number_parse_integer(parts[0], &index) || !number_parse_integer(parts[1], &count) || index < 1 ||
        index > count)
        error_at(err, flag->where, "write I/N with I from 1 to N, such as 2/4", "bad shard '%s'", flag->text);
    return (struct shard){(size_t)index - 1, (size_t)count};
}

static bool prepare(struct setup *setup, struct error *err)
{
    struct arguments *arguments = setup->arguments;
    struct experiment_runner *runner = &setup->runner;
    setup->seeds.count = setup->seeds.count ? setup->seeds.count : DEFAULT_SEEDS;
    runner->shard = read_shard(flag_value(arguments, "--shard"), err);
    runner->shown_metrics = flag_value(arguments, "--metric");
    runner->run_pool.keeps_pods = flag_value(arguments, "--keep-pods");
    DOC_EACH (flag, flag_value(arguments, "--sweep"))
        sweep_read_flag(&arguments->arena, flag, doc_ensure(&arguments->arena, setup->settings, "sweep", DOC_MAP), err);
    if (failed(err) || !sweep_expand(runner, setup->settings, setup->overrides, flag_value(arguments, "--config"),
                                     setup->seeds.count, err))
        return false;
    if (runner->shard.count > runner->variants.count * setup->seeds.count)
        error_at(err, (struct where){"--shard", 0}, "use fewer shards", "there are more shards than the %zu runs",
                 runner->variants.count * setup->seeds.count);
    return !failed(err);
}

static enum exit_status compare(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    struct experiment experiment = {0};
    struct metric_choice chosen = read_metric_choice(flag_value(arguments, "--metric"), err);
    enum exit_status status = EXIT_INTERRUPTED;
    if (setup_begin(&setup, arguments, err) && prepare(&setup, err) && setup_run_variants(&setup, &experiment, err)) {
        if (flag_value(arguments, "--json"))
            comparison_print_json(&experiment, stdout);
        else if (experiment.run_count == experiment.planned_runs)
            findings_print(&experiment, &chosen, stdout);
        else
            printf("%s holds %zu of the %zu runs. Join the shards with 'podsim merge'.\n", store_path(experiment.store),
                   experiment.run_count, experiment.planned_runs);
        status = judge_requirements(&experiment);
    }
    experiment_free(&experiment);
    setup_end(&setup, err);
    return status;
}

const struct command command_compare = {
    .name = "compare",
    .operands = "[SCENARIO]",
    .summary = "compare configurations or sweep settings, with confidence intervals",
    .description =
        "Runs every variant on the same seeds (default: 10), and says where each is better or worse than the "
        "first.\nVariants come from --config or the scenario's variants, times the grid of any sweep.\n"
        "Repeat an interrupted command to resume it.",
    .example = "podsim compare scenarios/web-and-batch.yaml --config default --config most-allocated\n"
               "podsim compare scenarios/web-and-batch.yaml --config most-allocated --sweep "
               "weights.NodeResourcesFit=1,2,5 --slices 10",
    .max_operands = 1,
    .flags = {FLAGS({"--config", "PATH", "a configuration, Policy or preset; the first is the baseline", NULL, true},
                    {"--sweep", "KEY=VALUES", "try each value of a scenario key: 1,2,5 or 1..5 or 0.5..2:0.25", NULL,
                     true},
                    METRIC_FLAG, {"--shard", "I/N", "make only the I-th of N shares of the runs; see 'podsim merge'"},
                    {"--keep-pods", NULL, "store a row for every pod, as 'podsim run' does"}),
              input_flags, simulating_flags, running_flags},
    .run = compare,
};
