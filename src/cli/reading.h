/* What the commands that read a database have in common. */
#pragma once

#include "cli/commands.h"
#include "present/headline.h"

extern const struct flag reading_flags[];

#define METRIC_FLAG \
    { \
        "--metric", "NAME", "show this metric in place of the usual ones", NULL, true \
    }

/* Each item holds names, separated by commas. */
struct metric_choice read_metric_choice(const struct doc *lists, struct error *err);

/* Loads the experiment that the flags choose from the database that the operand names, or from the default one.
 * Call close_experiment whether or not this succeeds. */
bool open_experiment(const struct arguments *arguments, size_t operand, struct experiment *experiment,
                     struct error *err);
void close_experiment(struct experiment *experiment, struct error *err);
/* Of a capacity question's probes, keeps the one that it settled on, unless --variant has chosen. */
void focus_on_answer(const struct arguments *arguments, struct experiment *experiment);

/* The index of the file's suffix among the NULL-terminated ones. */
int format_of_file(const struct doc *path, const char *const *suffixes, struct error *err);

/* Names each variant that misses one of the experiment's requirements. An unfinished experiment is not judged. */
enum exit_status judge_requirements(struct experiment *experiment);
