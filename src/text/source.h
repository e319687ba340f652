/* A file's bytes, gunzipped if need be and without a UTF-8 byte-order mark. The path "-" is standard input. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct source;

enum { SOURCE_LINE_LIMIT = 1 << 20 };

/* Borrows `path`. `named_at` is where the user gave it. */
struct source *source_open(const char *path, struct where named_at, struct error *err);

/* Text that is already in memory, and starts at `where`. Borrows both. */
struct source *source_from_text(const char *text, struct where where);

void source_close(struct source *source);

/* The file, and the line that the next byte is on if only whole lines were taken. */
struct where source_where(const struct source *source);

/* What is buffered and not yet taken: after opening, the start of the file. */
const char *source_peek(const struct source *source, size_t *length);

/* These return NULL at the end, and on an error. The bytes last until the next call. A chunk ends with a line where it
 * can, and is without kubectl's warnings and the logs of `kubectl cluster-info dump`. A line has no line ending, and is
 * valid UTF-8. */
const char *source_take_chunk(struct source *source, size_t *length, struct error *err);
const char *source_take_line(struct source *source, size_t *length, struct error *err);

/* Whether the last line taken had a line ending. A file that was cut short has none. */
bool source_line_was_ended(const struct source *source);

/* Reaching the end of a gzip file that was cut short is an error, unless the reader has allowed it. */
void source_allow_cut(struct source *source);
/* Whether the file is gzipped and was cut short. This is certain only once it has been read to its end. */
bool source_was_cut(const struct source *source);

/* XXH64 of the uncompressed bytes read so far. */
uint64_t source_hash(const struct source *source);

/* Returns false, with an error that says so, if the file begins with the byte-order mark of UTF-16. */
bool source_refuse_utf16(const struct source *source, struct error *err);

bool source_check_utf8(const char *text, size_t length, struct where where, struct error *err);
