/* The command `podsim verify`, which checks podsim's decisions against a recording of a real scheduler. */
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/setup.h"
#include "present/verify_report.h"
#include "study/tuned_config.h"
#include "text/field.h"
#include "text/output_file.h"

static bool can_be_verified(const struct scenario *scenario, struct error *err)
{
    const struct recording *recording = scenario->workload->recording;
    if (!recording)
        return error_at(err, (struct where){0},
                        "give watches or an audit log with --trace; scripts/record.sh makes them",
                        "verify needs a recording of a real cluster");
    if (recording->kind == RECORDING_HISTORY)
        return error_at(err, (struct where){0}, "verify a watch or an audit log; scripts/record.sh makes a watch",
                        "Prometheus' history cannot be verified: it lacks the pods' constraints, short-lived pods, and "
                        "the order of events");
    if (!recording->nodes.count)
        return error_at(err, (struct where){0}, "add a watch of the nodes with --trace, or a dump with --cluster",
                        "the recording has no nodes");
    return true;
}

static void write_config(struct setup *setup, const struct variant *inferred, const struct verified *verified,
                         const char *path, struct error *err)
{
    struct warnings warnings = {0};
    bool matches = match_of(&verified->found, &verified->inference, true) == MATCH_YES;
    g_autofree char *text = tuned_config_text(
        inferred,
        FORMAT("Written by podsim verify --infer. Of a recording's %zu bindings, %zu agree with it%s.",
               verified->found.decisions, verified->found.agreed,
               matches ? "" : ", which does not show that it is the scheduler's"),
        NULL, &warnings);
    print_warnings(&warnings, &setup->printed);
    warnings_free(&warnings);
    if (output_write(path, text, err) && !flag_value(setup->arguments, "--json"))
        printf("\nConfiguration written to %s\n", path);
}

static void verify_and_print(struct setup *setup, const struct variant *variant, size_t max_shown, struct error *err)
{
    struct verified verified = {.inference = infer(&setup->runner, variant),
                                .is_inferred = flag_value(setup->arguments, "--infer")};
    if (verified.is_inferred && verified.inference.obstacle)
        error_at(err, (struct where){0}, "record for longer, or leave out --config",
                 "nothing can be inferred, because %s", verified.inference.obstacle);
    else if (verified.is_inferred)
        variant =
            experiment_runner_load(&setup->runner, variant->name, variant->settings, verified.inference.changes, err);
    if (failed(err))
        return;
    verify(variant->scenario, &verified.found);
    struct report report = {0};
    verify_report_write(&report, &verified, max_shown);
    if (flag_value(setup->arguments, "--json"))
        verify_report_print_json(&verified, stdout);
    else
        report_print(&report, stdout);
    report_free(&report);
    if (flag_value(setup->arguments, "--out-config"))
        write_config(setup, variant, &verified, flag_value(setup->arguments, "--out-config")->text, err);
    verification_free(&verified.found);
}

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    size_t max_shown = (size_t)field_integer(flag_value(arguments, "--top"), 20, 0, INT32_MAX, err);
    const struct doc *output = flag_value(arguments, "--out-config");
    if (flag_value(arguments, "--json"))
        flags_refuse(arguments, NAMES("--top"), "the JSON lists every disagreement", err);
    if (!flag_value(arguments, "--infer"))
        flags_refuse(arguments, NAMES("--out-config"), "it writes what --infer finds", err);
    bool is_ready = setup_begin(&setup, arguments, err) && (!output || output_check(output->text, err));
    setup.is_quiet = true;
    const struct variant *variant = is_ready ? setup_load(&setup, err) : NULL;
    if (variant && can_be_verified(variant->scenario, err) &&
        (!output || outputs_check_not_input(output->text, arguments, &setup.runner, err))) {
        warnings_append(&setup.printed, &variant->scenario->workload->recording->replay_warnings);
        print_warnings(&variant->scenario->warnings, &setup.printed);
        verify_and_print(&setup, variant, max_shown, err);
    }
    setup_end(&setup, err);
    return EXIT_DONE;
}

const struct command command_verify = {
    .name = "verify",
    .operands = "[SCENARIO]",
    .summary = "check or infer a configuration from a recording of the real scheduler",
    .description = "Follows a recording, and asks at each real binding whether that node was among podsim's best.\nIt "
                   "explains each disagreement, and exits 0 whatever it finds.",
    .example = "podsim verify --trace recording/ --config scheduler.yaml\npodsim verify --cluster dump.json --trace "
               "audit.log --infer --out-config today.yaml",
    .max_operands = 1,
    .flags = {FLAGS({"--infer", NULL, "find the strategy, weights and version that best explain the recording"},
                    {"--out-config", "FILE", "write the configuration that --infer finds"},
                    {"--top", "N", "how many disagreements to show (default: 20)"}, CONFIG_FLAG),
              input_flags},
    .run = run,
};
