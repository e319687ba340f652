/* Describes commands and their flags, and parses the command line. */
#pragma once

#include <stdio.h>

#include "base/warnings.h"
#include "text/field.h"

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_BAD_INPUT, EXIT_UNMET, EXIT_INTERRUPTED = 130 };

struct flag {
    const char *name;  /* Includes the dashes. */
    const char *value; /* What the help calls its value; NULL for a switch. */
    const char *help;
    const char *key; /* The scenario key that it sets, if any. */
    bool repeats;
    char letter;
    bool takes_maps; /* Each value of a flag that repeats may be a map in YAML. */
};

/* An array of flags, terminated by one with a NULL name. */
#define FLAGS(...) ((const struct flag[]){__VA_ARGS__, {NULL}})

enum { FLAG_GROUP_LIMIT = 5 };

struct arguments {
    const struct command *command;
    char **words; /* The whole command line. */
    struct doc *operands;
    /* Maps each flag's name to its value. A flag that repeats has a list, and a switch has "true". */
    struct doc *flags;
    const struct doc *scenario; /* The scenario file's settings, once it has been read. */
    bool wants_help;
    struct arena arena;
};

struct command {
    const char *name, *operands, *summary, *description, *example;
    void (*print_choices)(FILE *out); /* Prints more help after the description. May be NULL. */
    size_t min_operands, max_operands;
    const struct flag *flags[FLAG_GROUP_LIMIT];
    /* If this sets `err`, the error decides the exit status and the returned value is ignored. */
    enum exit_status (*run)(struct arguments *arguments, struct error *err);
};

/* Parses `argv`, which is the whole command line. Free `arguments->arena` whether or not this succeeds. */
bool arguments_parse(const struct command *command, char **argv, struct arguments *arguments, struct error *err);

/* Returns NULL if there is no such operand. */
const struct doc *arguments_operand(const struct arguments *arguments, size_t index);

/* Returns the command line to store with an experiment. It can be pasted into a shell, and leaves out credentials
 * and --shard, so that it makes the whole experiment. Call this after any plugins are loaded. */
const char *arguments_for_record(struct arguments *arguments);

static inline const struct doc *flag_value(const struct arguments *arguments, const char *name)
{
    return doc_get(arguments->flags, name);
}

/* Returns the flag's value. If the flag was not given, it reports an error and returns NULL. */
const struct doc *flag_required(const struct arguments *arguments, const char *name, struct error *err);

/* Reports an error if any of the NULL-terminated flags was given. `why` says why they cannot apply. */
void flags_refuse(const struct arguments *arguments, const char *const *names, const char *why, struct error *err);

void command_print_help(const struct command *command, FILE *out);

/* Prints the warnings that are not yet in `already_printed` to standard error, and adds them to it. */
void print_warnings(const struct warnings *warnings, struct warnings *already_printed);
