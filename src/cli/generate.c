/* The command `podsim generate`, which writes a synthetic workload as a native trace. */
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/setup.h"
#include "present/humanize.h"
#include "text/json_writer.h"
#include "text/output_file.h"
#include "writers/native_writer.h"

#define STREAM "workload.generate.streams.job."

static void print_result(const struct arguments *arguments, const char *path, size_t rows)
{
    if (!flag_value(arguments, "--json")) {
        printf("Wrote %s to %s.\n", humanize_count((double)rows, "event").text, path);
        return;
    }
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_string(json, "trace", path);
    json_integer(json, "events", (int64_t)rows);
    json_end_map(json);
    json_print_line(json, stdout);
}

static void write_trace(const struct setup *setup, const struct scenario *scenario, struct error *err)
{

    const char *path = field_text(flag_value(setup->arguments, "--output"), "-", err);
    if (strcmp(path, "-") == 0) {
        native_write_generated(scenario->workload->generator, setup->seeds.first, stdout);
        return;
    }
    FILE *out = outputs_check_not_input(path, setup->arguments, &setup->runner, err) ? output_open(path, err) : NULL;
    if (!out)
        return;
    size_t rows = native_write_generated(scenario->workload->generator, setup->seeds.first, out);
    output_close(out, path, err);
    if (!failed(err))
        print_result(setup->arguments, path, rows);
}

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    if (!arguments_operand(arguments, 0) && !flag_value(arguments, "--set"))
        flag_required(arguments, "--length", err);
    if (strcmp(field_text(flag_value(arguments, "--output"), "-", err), "-") == 0)
        flags_refuse(arguments, NAMES("--json"), "the trace itself goes to standard output unless -o names a file",
                     err);
    if (setup_begin(&setup, arguments, err) && !doc_at(setup.settings, "workload.generate"))
        error_at(err, (struct where){0}, "see 'podsim generate --help'", "the scenario has no workload.generate");
    setup.is_quiet = true;
    const struct variant *variant = failed(err) ? NULL : setup_load(&setup, err);
    if (variant) {
        FOR_EACH (text, variant->scenario->warnings.texts)
            if (!g_str_has_prefix(*text, "the cluster has no nodes"))
                fprintf(stderr, "warning: %s\n", *text);
        write_trace(&setup, variant->scenario, err);
    }
    setup_end(&setup, err);
    return EXIT_DONE;
}

const struct command command_generate = {
    .name = "generate",
    .operands = "[SCENARIO]",
    .summary = "write a synthetic workload as a native trace",
    .description =
        "Writes what a scenario's workload.generate draws for one seed. The flags describe one stream of jobs "
        "without a\nscenario. A VALUE is a constant, a list to choose from, or a distribution; see docs/generating.md.",
    .example = "podsim generate scenarios/web-and-batch/workload.yaml --seed 2 -o tuesday.csv.gz\n"
               "podsim generate --length 6h --per-hour 500 --cpu '[1, 2, 4]' --memory 4Gi --duration '{distribution: "
               "exponential, mean: 20m}'",
    .max_operands = 1,
    .flags = {FLAGS(
        {"--output", "FILE", "where to write, compressed if it ends in .gz (default: standard output)", .letter = 'o'},
        {"--length", "DURATION", "for how long jobs arrive", "workload.generate.length"},
        {"--per-hour", "N", "how many, on average", STREAM "perHour"},
        {"--cpu", "VALUE", "each pod's cores", STREAM "cpu"}, {"--memory", "VALUE", "its memory", STREAM "memory"},
        {"--gpu", "VALUE", "its GPUs", STREAM "gpu"},
        {"--duration", "VALUE", "its run time (default: it never ends)", STREAM "duration"},
        {"--resample", "PATH", "draw sizes and run times together from this trace", STREAM "resample"},
        {"--cluster", "PATH", "the templates that streams name, and the nodes that fail", "cluster.files", true},
        {"--seed", "N", "which workload to draw", "seed"}, {"--set", "KEY=VALUE", "set a scenario key", NULL, true},
        JSON_FLAG)},
    .run = run,
};
