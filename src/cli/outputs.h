/* Keeps a command from writing over a file that it reads, or that the runs which it reads were made from. Each of these
 * returns false, with an error, if `path` is such a file. */
#pragma once

#include "cli/arguments.h"
#include "store/store.h"
#include "study/experiment_runner.h"

/* For a command that loads scenarios: the files of all the lab's variants, and any that the command line names. */
bool outputs_spare_inputs(const char *path, const struct arguments *arguments, const struct experiment_runner *runner,
                          struct error *err);
/* For a command that reads a database: the inputs of all its runs. */
bool outputs_spare_recorded_inputs(const char *path, struct store *store, struct error *err);

/* Opens a database, and tells the user if it has to wait for another program. */
struct store *open_database(const char *path, enum store_mode mode, struct error *err);
