#pragma once

#include "cli/arguments.h"

#define DEFAULT_DATABASE "results/podsim.db"

#define JSON_FLAG \
    { \
        "--json", NULL, "print JSON" \
    }

extern const struct command command_run, command_explain, command_runs, command_plot, command_plugins;
