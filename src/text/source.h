/* An input stream: a file's bytes, gunzipped if need be and without a UTF-8 byte-order mark. The path "-" is
 * standard input. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct source;

enum { SOURCE_LINE_LIMIT = 1 << 20 };

/* Borrows `path`. `named_at` is where the user gave the path, for the error. Returns NULL on an error. */
struct source *source_open(const char *path, struct where named_at, struct error *err);

/* Makes a source from a copy of text that is already in memory, and starts at `where`. Borrows the file name. */
struct source *source_from_text(const char *text, struct where where);

/* Makes a source that has just been opened keep a copy of its bytes, for source_open_copy. */
void source_begin_copy(struct source *source);

/* Returns the copy, which the caller closes. Returns NULL if it grew too large or could not be written. */
FILE *source_take_copy(struct source *source);

/* Like source_open, but reads the copy that was made of `path`. */
struct source *source_open_copy(const char *path, FILE *copy, struct where named_at, struct error *err);

void source_close(struct source *source);

/* The file, and the line that the next byte is on. Only source_take_line advances the line. */
struct where source_where(const struct source *source);

/* Returns the bytes that are buffered and not yet taken. Just after opening, they are the start of the file. */
const char *source_peek(const struct source *source, size_t *length);

/* Returns the next bytes, which are valid until the next call, or NULL at the end and on an error. A chunk ends at
 * the end of a line where it can. kubectl's warnings and the logs of `kubectl cluster-info dump` are blanked out. */
const char *source_take_chunk(struct source *source, size_t *length, struct error *err);

/* Returns the next line, which is valid until the next call, or NULL at the end and on an error. The line is valid
 * UTF-8, and has no line ending. */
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

/* Returns false, with an error at `where`, if the text is not valid UTF-8. */
bool source_check_utf8(const char *text, size_t length, struct where where, struct error *err);
