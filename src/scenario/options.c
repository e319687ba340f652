/* Reads the keys that end a run, date it and choose its engine. */
#include "scenario/options.h"

const struct key option_keys[] = {
    DURATION_KEY("until", struct scenario, until_us, NULL, "stop at this time"),
    DURATION_KEY("arrivalsUntil", struct scenario, arrivals_end_us, NULL,
                 "end the window at this time, leave out the pods that arrive later, and let the others finish"),
    /* The default begins a week, a month and a year. */
    {"startDate", KEY_TEXT, "2024-01-01", "the date of time zero, for CronJobs",
     .otherwise = "the trace's start if it has dates"},
    {"engine", KEY_CHOICE, "fast", "`reference` takes no shortcuts, and gives the same rows",
     .choices = NAMES("fast", "reference")},
    {"kernel", KEY_CHOICE, NULL, "the vector instructions to use", .otherwise = "the best that the processor has",
     .choices = kernel_names},
    FLAG_KEY("checkInvariants", struct scenario, checks_invariants, "false",
             "recompute the cached totals after each instant, which is slow"),
    {0},
};

void options_read(const struct doc *settings, struct scenario *scenario, struct error *err)
{
    struct key_map options = {option_keys, settings, err};
    scenario->until_us = scenario->arrivals_end_us = TIME_NEVER;
    keys_read(option_keys, settings, scenario, err);
    scenario->engine.engine = (enum engine)key_choice(options, "engine");
    scenario->engine.kernel = (enum kernel)key_choice_or(options, "kernel", (int)kernel_best());
    if (!kernel_is_supported(scenario->engine.kernel))
        error_at(err, key_get(options, "kernel")->where, "leave it out, and podsim chooses",
                 "this processor cannot run the %s kernel", kernel_names[scenario->engine.kernel]);
}

void options_read_start_date(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    struct key_map options = {option_keys, settings, in->err};
    bool is_given = key_get(options, "startDate");
    int64_t origin_us = scenario->workload->origin_us;
    scenario->has_start_date = is_given || origin_us;
    scenario->start_date_us =
        is_given || !origin_us ? read_timestamp_us(in, KEY_VALUE(options, "startDate")) : origin_us;
}
