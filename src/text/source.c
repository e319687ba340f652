/* Buffered reading through zlib, which passes uncompressed files through as they are. */
#include "text/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

#include "text/kubectl_output.h"

enum { BUFFER_BYTES = SOURCE_LINE_LIMIT + 2, READ_BYTES = 256 * 1024, COPY_LIMIT_BYTES = 1 << 30 };

struct source {
    gzFile file; /* NULL for a source that was made from text in memory. */
    FILE *copy;  /* NULL unless a copy is being kept. */
    size_t copied_bytes;
    XXH64_state_t *hash;
    struct where where;
    char *buffer;
    size_t start, end;
    char line_ending;
    bool line_was_ended, in_logs;
    bool is_utf16, is_cut, allows_cut;
};

static void add_to_copy(struct source *source, const char *bytes, size_t length)
{
    if (source->copy &&
        ((source->copied_bytes += length) > COPY_LIMIT_BYTES || fwrite(bytes, 1, length, source->copy) != length)) {
        fclose(source->copy);
        source->copy = NULL;
    }
}

/* Returns whether any bytes were added. */
static bool refill(struct source *source, struct error *err)
{
    if (!source->file)
        return false;
    source->end -= source->start;
    memmove(source->buffer, source->buffer + source->start, source->end);
    source->start = 0;
    int got = gzread(source->file, source->buffer + source->end, (unsigned)MIN(BUFFER_BYTES - source->end, READ_BYTES));
    int code = Z_OK;
    gzerror(source->file, &code);
    struct where file = {source->where.file, 0};
    if (code == Z_ERRNO)
        return error_at(err, file, "give the path of a readable file", "cannot read it: %s", g_strerror(errno));
    /* zlib reports a file that was cut short together with the last bytes that it could unpack. Those bytes are
     * handed on first, because a recording is useful up to the cut. */
    source->is_cut |= code == Z_BUF_ERROR;
    if ((code != Z_OK && code != Z_BUF_ERROR) || (source->is_cut && !got && !source->allows_cut))
        return error_at(err, file, "copy or compress it again", "the gzip data is damaged or cut short");
    XXH64_update(source->hash, source->buffer + source->end, (size_t)got);
    add_to_copy(source, source->buffer + source->end, (size_t)got);
    source->end += (size_t)got;
    return got > 0;
}

static void look_at_start(struct source *source)
{
    source->is_utf16 =
        source->end >= 2 && (memcmp(source->buffer, "\xFF\xFE", 2) == 0 || memcmp(source->buffer, "\xFE\xFF", 2) == 0);
    if (source->end >= 3 && memcmp(source->buffer, "\xEF\xBB\xBF", 3) == 0)
        source->start = 3;
    bool only_returns = !memchr(source->buffer, '\n', source->end) && memchr(source->buffer, '\r', source->end);
    source->line_ending = only_returns ? '\r' : '\n';
}

static struct source *create(struct where where)
{
    struct source *source = g_new0(struct source, 1);
    source->where = where;
    source->hash = XXH64_createState();
    XXH64_reset(source->hash, 0);
    return source;
}

static struct source *start_reading(gzFile file, const char *path, struct where named_at, struct error *err)
{
    if (!file) {
        error_at(err, named_at, "check the path; in a scenario, paths are relative to the scenario file",
                 "cannot open '%s': %s", path, g_strerror(errno));
        return NULL;
    }
    struct source *source = create((struct where){strcmp(path, "-") == 0 ? "standard input" : path, 1});
    source->file = file;
    source->buffer = g_malloc(BUFFER_BYTES);
    if (!refill(source, err) && failed(err)) {
        source_close(source);
        return NULL;
    }
    look_at_start(source);
    kubectl_blank_leading_warnings(source->buffer + source->start, source->buffer + source->end);
    return source;
}

struct source *source_open(const char *path, struct where named_at, struct error *err)
{
    return start_reading(strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe"), path,
                         named_at, err);
}

void source_begin_copy(struct source *source)
{
    source->copy = tmpfile();
    if (source->copy)
        setvbuf(source->copy, NULL, _IONBF, 0);
    add_to_copy(source, source->buffer, source->end);
}

FILE *source_take_copy(struct source *source)
{
    return g_steal_pointer(&source->copy);
}

struct source *source_open_copy(const char *path, FILE *copy, struct where named_at, struct error *err)
{
    return start_reading(lseek(fileno(copy), 0, SEEK_SET) == 0 ? gzdopen(dup(fileno(copy)), "rb") : NULL, path,
                         named_at, err);
}

struct source *source_from_text(const char *text, struct where where)
{
    struct source *source = create(where);
    source->buffer = g_strdup(text);
    source->end = strlen(text);
    XXH64_update(source->hash, text, source->end);
    look_at_start(source);
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->file)
        gzclose(source->file);
    if (source->copy)
        fclose(source->copy);
    XXH64_freeState(source->hash);
    g_free(source->buffer);
    g_free(source);
}

struct where source_where(const struct source *source)
{
    return source->where;
}

const char *source_peek(const struct source *source, size_t *length)
{
    *length = source->end - source->start;
    return source->buffer + source->start;
}

const char *source_take_chunk(struct source *source, size_t *length, struct error *err)
{
    if (!memchr(source->buffer + source->start, '\n', source->end - source->start) && !refill(source, err) &&
        (failed(err) || source->start == source->end))
        return NULL;
    char *chunk = source->buffer + source->start;
    const char *ending = memrchr(chunk, '\n', source->end - source->start);
    *length = ending ? (size_t)(ending - chunk) + 1 : source->end - source->start;
    source->start += *length;
    kubectl_blank_logs(chunk, chunk + *length, &source->in_logs);
    if (source->file)
        kubectl_blank_warnings(chunk, chunk + *length);
    return chunk;
}

bool source_refuse_utf16(const struct source *source, struct error *err)
{
    return !source->is_utf16 ||
           error_at(err, (struct where){source->where.file, 1},
                    "save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'; the > of Windows PowerShell and "
                    "a spreadsheet's Unicode Text both write UTF-16",
                    "this file is UTF-16 text, not UTF-8");
}

bool source_check_utf8(const char *text, size_t length, struct where where, struct error *err)
{
    return g_utf8_validate_len(text, length, NULL) ||
           error_at(err, where, "save the file as UTF-8 text (in a spreadsheet: CSV UTF-8)", "this is not UTF-8 text");
}

const char *source_take_line(struct source *source, size_t *length, struct error *err)
{
    const char *ending = NULL;
    while (!(ending = memchr(source->buffer + source->start, source->line_ending, source->end - source->start))) {
        if (source->end - source->start > SOURCE_LINE_LIMIT) {
            error_at(err, source->where, "is this a table with one row to a line?",
                     "the line is longer than the limit of %d MiB", SOURCE_LINE_LIMIT >> 20);
            return NULL;
        }
        if (!refill(source, err))
            break;
    }
    const char *line = source_peek(source, length);
    if (failed(err) || !*length)
        return NULL;
    if (ending)
        *length = (size_t)(ending - line);
    source->start += *length + (ending != NULL);
    source->line_was_ended = ending != NULL;
    *length -= *length && line[*length - 1] == '\r';
    if (!source_check_utf8(line, *length, source->where, err))
        return NULL;
    source->where.line += source->where.line < G_MAXINT;
    return line;
}

bool source_line_was_ended(const struct source *source)
{
    return source->line_was_ended;
}

void source_allow_cut(struct source *source)
{
    source->allows_cut = true;
}

bool source_was_cut(const struct source *source)
{
    return source->is_cut;
}

uint64_t source_hash(const struct source *source)
{
    return XXH64_digest(source->hash);
}
