/* Errors are values that the caller owns. Only the first error is kept, so a reader may carry on after one and check
 * `failed` once at the end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* A place in the user's input. For a command-line flag, `file` is the flag's name and `line` is 0. */
struct where {
    const char *file;
    int line;
};

enum error_kind {
    ERROR_NONE,
    ERROR_INPUT,  /* The user can fix it by changing the input. */
    ERROR_SYSTEM, /* A disk, a database or another program failed. */
};

enum { ERROR_TEXT_BYTES = 1024 };

struct error {
    enum error_kind kind;
    char message[2 * ERROR_TEXT_BYTES]; /* Begins with the file and line, if they are known. */
    char hint[ERROR_TEXT_BYTES];
};

static inline bool failed(const struct error *err)
{
    return err->kind != ERROR_NONE;
}

/* Records a fault in the user's input. The hint may be NULL. Returns false, so that callers can `return
 * error_at(...)`. */
bool error_at(struct error *err, struct where where, const char *hint, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Records the failure of a disk, a database or another program. The hint may be NULL. Returns false. */
bool error_system(struct error *err, const char *hint, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Copies the error in `from` to `err`, unless `err` already has one. Returns true if `from` has no error. */
bool error_pass_on(struct error *err, const struct error *from);

/* Records "unknown WHAT 'given'". The hint suggests the nearest of the NULL-terminated `known` names, or lists them
 * all if none is near. Returns false. */
bool error_unknown(struct error *err, struct where where, const char *what, const char *given,
                   const char *const *known);

/* The name that `given` is probably a misspelling of, or NULL. */
const char *nearest_name(const char *given, const char *const *known);

/* Formats into a buffer that lasts until the end of the enclosing block. Long text is cut. */
#define FORMAT(...) format_into((char[ERROR_TEXT_BYTES]){0}, ERROR_TEXT_BYTES, __VA_ARGS__)

/* Like snprintf, but returns the buffer. */
const char *format_into(char *buffer, size_t size, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A NULL-terminated array of strings, which lasts until the end of the enclosing block. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Formats a `struct where` as "FILE:LINE", or as just the file's or the flag's name if it has no line. */
#define PLACE(where) ((where).line ? FORMAT("%s:%d", (where).file, (where).line) : (where).file)
