/* Builds error messages, and suggests the right name for a misspelt one. */
#include "base/error.h"

#include "base/address.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *format_into(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return buffer;
}

G_GNUC_PRINTF(5, 0)
static void record(struct error *err, enum error_kind kind, struct where where, const char *hint, const char *format,
                   va_list arguments)
{
    if (failed(err))
        return;
    g_autofree char *whole = g_strdup_vprintf(format, arguments), *safe = text_without_credentials(whole);
    const char *text = FORMAT("%s", safe);
    err->kind = kind;
    if (where.file && where.line)
        format_into(err->message, sizeof err->message, "%s:%d: %s", where.file, where.line, text);
    else if (where.file)
        format_into(err->message, sizeof err->message, "%s: %s", where.file, text);
    else
        g_strlcpy(err->message, text, sizeof err->message);
    g_strlcpy(err->hint, hint ? hint : "", sizeof err->hint);
}

bool error_at(struct error *err, struct where where, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(err, ERROR_INPUT, where, hint, format, arguments);
    va_end(arguments);
    return false;
}

bool error_system(struct error *err, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(err, ERROR_SYSTEM, (struct where){0}, hint, format, arguments);
    va_end(arguments);
    return false;
}

enum { LONGEST_COMPARED = 64 };

/* The number of edits between two names, ignoring case. Swapping two neighbouring letters counts as one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *nearest_name(const char *given, const char *const *known)
{
    size_t length = strlen(given), best_distance = MIN(length / 3, 3) + 1;
    const char *best = NULL, *same_start = NULL;
    for (; *known; known++) {
        size_t shorter = MIN(length, strlen(*known)), gap = MAX(length, strlen(*known)) - shorter;
        size_t distance = gap < best_distance ? edit_distance(given, *known) : gap;
        if (distance < best_distance) {
            best_distance = distance;
            best = *known;
        }
        if (!same_start && shorter >= 3 && g_ascii_strncasecmp(given, *known, shorter) == 0)
            same_start = *known;
    }
    return best ? best : same_start;
}

bool error_unknown(struct error *err, struct where where, const char *what, const char *given, const char *const *known)
{
    const char *nearest = nearest_name(given, known);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    const char *hint = nearest ? FORMAT("did you mean '%s'?", nearest)
                       : *all  ? FORMAT("choose from: %s", all)
                               : "the input defines none";
    return error_at(err, where, hint, "unknown %s '%s'", what, given);
}

bool error_pass_on(struct error *err, const struct error *from)
{
    if (failed(from) && !failed(err))
        *err = *from;
    return !failed(from);
}
