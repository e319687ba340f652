/* Keeps a command from overwriting its own inputs, or the inputs of the runs that it reads. Also opens databases for
 * the commands. */
#pragma once

#include "cli/arguments.h"
#include "store/store.h"
#include "study/experiment_runner.h"

/* For a command that loads scenarios. Returns false, with an error, if `path` is an input of any of the runner's
 * variants, or a file that the command line or the settings name. */
bool outputs_check_not_input(const char *path, const struct arguments *arguments,
                             const struct experiment_runner *runner, struct error *err);

/* For a command that reads a database. Returns false, with an error, if `path` is an input of any run in it. */
bool outputs_check_not_recorded_input(const char *path, struct store *store, struct error *err);

/* Opens a database, and tells the user if it has to wait for another program. */
struct store *open_database(const char *path, enum store_mode mode, struct error *err);
