/* Flags, and the commands that take them. */
#pragma once

#include <stdio.h>

#include "base/warnings.h"
#include "text/field.h"

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_BAD_INPUT, EXIT_UNMET, EXIT_INTERRUPTED = 130 };

struct flag {
    const char *name;  /* With its dashes. */
    const char *value; /* What help calls it; NULL for a switch. */
    const char *help;
    const char *key; /* The scenario's key that it sets, if any. */
    bool repeats;
    char letter;
};

/* Ends with a NULL name. */
#define FLAGS(...) ((const struct flag[]){__VA_ARGS__, {NULL}})

enum { FLAG_GROUP_LIMIT = 5 };

struct arguments {
    const struct command *command;
    char **words; /* The whole command line. */
    struct doc *operands;
    struct doc *flags;          /* By name: a list for one that repeats, and "true" for a switch. */
    const struct doc *scenario; /* The scenario file's settings, once it has been read. */
    bool wants_help;
    struct arena arena;
};

struct command {
    const char *name, *operands, *summary, *description, *example;
    void (*print_choices)(FILE *out); /* Goes on from the description. May be NULL. */
    size_t least_operands, most_operands;
    const struct flag *flags[FLAG_GROUP_LIMIT];
    /* An error in `err` overrides the status. */
    enum exit_status (*run)(struct arguments *arguments, struct error *err);
};

/* `argv` is the whole command line. Free the arena whether or not this succeeds. */
bool arguments_parse(const struct command *command, char **argv, struct arguments *arguments, struct error *err);

const struct doc *arguments_operand(const struct arguments *arguments, size_t index);
/* The command line as it can be pasted into a shell to make the whole experiment, and not one shard of it. It holds no
 * credentials. Call this once any plugins are loaded. */
const char *arguments_for_record(struct arguments *arguments);

static inline const struct doc *flag_value(const struct arguments *arguments, const char *name)
{
    return doc_get(arguments->flags, name);
}

/* NULL, after an error that says what is missing, if the flag was not given. */
const struct doc *flag_required(const struct arguments *arguments, const char *name, struct error *err);
/* Refuses those of the NULL-terminated flags that were given. `why` says why they cannot apply. */
void flags_refuse(const struct arguments *arguments, const char *const *names, const char *why, struct error *err);

void command_print_help(const struct command *command, FILE *out);

void print_warnings(const struct warnings *warnings, struct warnings *already_printed);
