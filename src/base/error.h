/* Errors are values that the caller owns. The first one sticks, so a reader may go on and look once at the end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* A place in the user's input. A flag has its name as `file` and no line. */
struct where {
    const char *file;
    int line;
};

enum error_kind {
    ERROR_NONE,
    ERROR_INPUT,  /* The user can mend it. */
    ERROR_SYSTEM, /* A disk, a database or another program failed. */
};

enum { ERROR_TEXT_BYTES = 1024 };

struct error {
    enum error_kind kind;
    char message[2 * ERROR_TEXT_BYTES]; /* Begins with the place. */
    char hint[ERROR_TEXT_BYTES];
};

static inline bool failed(const struct error *err)
{
    return err->kind != ERROR_NONE;
}

/* These return false, for `return error_at(...)`. The hint may be NULL. */
bool error_at(struct error *err, struct where where, const char *hint, const char *format, ...) G_GNUC_PRINTF(4, 5);
bool error_system(struct error *err, const char *hint, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Passes on the error of `from`, if it has one. Returns whether it has none. */
bool error_pass_on(struct error *err, const struct error *from);

/* "unknown WHAT 'given'", with the nearest of the NULL-terminated `known` names as the hint, or else all of them. */
bool error_unknown(struct error *err, struct where where, const char *what, const char *given,
                   const char *const *known);

/* The name that `given` is probably a misspelling of, or NULL. */
const char *nearest_name(const char *given, const char *const *known);

/* Formats into a buffer that lasts until the end of the enclosing block. Long text is cut. */
#define FORMAT(...) format_into((char[ERROR_TEXT_BYTES]){0}, ERROR_TEXT_BYTES, __VA_ARGS__)
const char *format_into(char *buffer, size_t size, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* "FILE:LINE", or a flag's name. */
#define PLACE(where) ((where).line ? FORMAT("%s:%d", (where).file, (where).line) : (where).file)
