/* The command `podsim check`, which reads the inputs and describes them without running anything. */
#include "cli/commands.h"
#include "cli/setup.h"
#include "present/check_report.h"

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    flags_refuse(arguments, NAMES("--engine"), "check schedules nothing", err);
    const struct variant *variant = setup_begin(&setup, arguments, err) ? setup_load(&setup, err) : NULL;
    if (variant) {
        struct inventory inventory;
        struct report report = {0};
        inventory_build(&inventory, variant->scenario);
        check_report_write(&report, &inventory);
        if (flag_value(arguments, "--json"))
            check_report_print_json(&inventory, stdout);
        else
            report_print(&report, stdout);
        report_free(&report);
        inventory_free(&inventory);
    }
    setup_end(&setup, err);
    return EXIT_DONE;
}

const struct command command_check = {
    .name = "check",
    .operands = "[SCENARIO]",
    .summary = "read the inputs without running, and say what they hold and lack",
    .description = "Reads a scenario's inputs, and prints their totals, what is ignored, and which kinds a dump "
                   "lacks,\nwith the kubectl line that fetches them.",
    .example =
        "podsim check scenarios/web-and-batch.yaml\nkubectl get nodes,pods -A -o json | podsim check --cluster -",
    .max_operands = 1,
    .flags = {FLAGS(CONFIG_FLAG), input_flags, simulating_flags},
    .run = run,
};
