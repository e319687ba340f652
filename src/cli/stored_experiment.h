/* Shared by the commands that read an experiment from a database: their flags, the loading of the experiment, and
 * the check of its requirements. */
#pragma once

#include "cli/commands.h"
#include "present/headline.h"

extern const struct flag experiment_flags[];

#define METRIC_FLAG \
    { \
        "--metric", "NAME", "show this metric in place of the usual ones", NULL, true \
    }

/* Parses a list in which each item holds metric names separated by commas. */
struct metric_choice read_metric_choice(const struct doc *lists, struct error *err);

/* Loads the experiment that the flags choose. The database is the one that the operand at this index names, or the
 * default one. Call close_experiment whether or not this succeeds. */
bool open_experiment(const struct arguments *arguments, size_t operand, struct experiment *experiment,
                     struct error *err);
void close_experiment(struct experiment *experiment, struct error *err);

/* For a capacity question, keeps only the trial that is its answer. Does nothing if --variant was given. */
void focus_on_answer(const struct arguments *arguments, struct experiment *experiment);

/* Returns the index of the path's suffix among the NULL-terminated `suffixes`, or 0 if `path` is NULL. An unknown
 * suffix is an error. */
int format_of_file(const struct doc *path, const char *const *suffixes, struct error *err);

/* Prints each variant that fails one of the experiment's requirements, and returns the exit status. An unfinished
 * experiment is not judged. */
enum exit_status judge_requirements(struct experiment *experiment);
