/* Declares every command, and the flags that many of them share. main.c lists the commands. */
#pragma once

#include "cli/arguments.h"

#define DEFAULT_DATABASE "results/podsim.db"

#define DATABASE_FLAG \
    { \
        "--output", "FILE", "the database to add to (default: " DEFAULT_DATABASE ")", .letter = 'o' \
    }
#define JSON_FLAG \
    { \
        "--json", NULL, "print JSON" \
    }

extern const struct command command_run, command_compare, command_tune, command_explain, command_report, command_export,
    command_merge, command_runs, command_plot, command_plugins, command_schema, command_check, command_verify,
    command_convert, command_generate, command_capacity_fit, command_capacity_size, command_capacity_headroom,
    command_capacity_survive;
