/* The command `podsim verify`, which checks podsim's decisions against a recording of a real scheduler. */
#include "cli/commands.h"
#include "cli/setup.h"
#include "present/verify_report.h"
#include "text/field.h"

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

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    size_t max_shown = (size_t)field_integer(flag_value(arguments, "--top"), 20, 0, INT32_MAX, err);
    if (flag_value(arguments, "--json"))
        flags_refuse(arguments, NAMES("--top"), "the JSON lists every disagreement", err);
    bool is_ready = setup_begin(&setup, arguments, err);
    setup.is_quiet = true;
    const struct variant *variant = is_ready ? setup_load(&setup, err) : NULL;
    if (variant && can_be_verified(variant->scenario, err)) {
        struct verification verification;
        warnings_append(&setup.printed, &variant->scenario->workload->recording->replay_warnings);
        print_warnings(&variant->scenario->warnings, &setup.printed);
        verify(variant->scenario, &verification);
        struct report report = {0};
        verify_report_write(&report, &verification, max_shown);
        if (flag_value(arguments, "--json"))
            verify_report_print_json(&verification, stdout);
        else
            report_print(&report, stdout);
        report_free(&report);
        verification_free(&verification);
    }
    setup_end(&setup, err);
    return EXIT_DONE;
}

const struct command command_verify = {
    .name = "verify",
    .operands = "[SCENARIO]",
    .summary = "check podsim and a configuration against a recording of the real scheduler",
    .description = "Follows a recording, and asks at each real binding whether that node was among podsim's best.\nIt "
                   "explains each disagreement, and exits 0 whatever it finds.",
    .example = "podsim verify --trace recording/ --config scheduler.yaml\npodsim verify --cluster dump.json --trace "
               "audit.log --config scheduler.yaml",
    .max_operands = 1,
    .flags = {FLAGS({"--top", "N", "how many disagreements to show (default: 20)"}, CONFIG_FLAG), input_flags},
    .run = run,
};
