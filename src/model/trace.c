/* Stores a trace in a temporary file, and orders it by an external merge sort. Events are buffered, sorted, and
 * written as sorted runs, which a cursor merges as it reads. An input that is already in order makes a single run.
 *
 * A record in the file is its length, the fields of the event that come before `name`, and the texts of `name` and
 * `after`. */
#include "model/trace.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/check.h"

enum {
    SORT_BYTES = 4 << 20,
    READ_BYTES = 3 * TRACE_TEXT_LIMIT, /* Holds the longest record. */
    FIXED_BYTES = offsetof(struct trace_event, name),
};

const char *const trace_kind_names[] = {"pod-delete",  "node-join",  "node-fail",     "node-recover",
                                        "node-cordon", "node-drain", "node-uncordon", "node-update",
                                        "node-remove", "pod-update", "pod",           NULL};

struct sort_key {
    int64_t time_us;
    int rank;
};

struct sorted_run {
    off_t start, end;
};

struct trace {
    int file, write_errno;
    VEC(struct sorted_run) sorted_runs;
    off_t size;
    VEC(char) buffer;
    VEC(size_t) offsets; /* Where each record starts in the buffer. */
    bool buffer_is_sorted;
    struct sort_key last_buffered, last_written;
    int64_t origin_us;
};

static struct sort_key sort_key_of(const struct trace_event *event)
{
    return (struct sort_key){event->time_us, event->kind >= TRACE_POD_UPDATE ? 2 : event->kind != TRACE_POD_DELETE};
}

static int compare_sort_keys(struct sort_key a, struct sort_key b)
{
    return a.time_us != b.time_us ? COMPARE(a.time_us, b.time_us) : COMPARE(a.rank, b.rank);
}

int trace_event_compare(const struct trace_event *a, const struct trace_event *b)
{
    return compare_sort_keys(sort_key_of(a), sort_key_of(b));
}

static size_t decode(const char *record, struct trace_event *event)
{
    uint64_t length = 0;
    memcpy(&length, record, sizeof length);
    memcpy(event, record + sizeof length, FIXED_BYTES);
    event->copy = 0;
    event->name = record + sizeof length + FIXED_BYTES;
    event->after = event->name + strlen(event->name) + 1;
    return length;
}

static struct sort_key sort_key_at(const char *record)
{
    struct trace_event event;
    memcpy(&event, record + sizeof(uint64_t), FIXED_BYTES);
    return sort_key_of(&event);
}

struct trace *trace_create(struct error *err)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "podsim-XXXXXX", NULL);
    int file = g_mkstemp(path);
    if (file < 0) {
        error_system(err, "set TMPDIR to a folder that you can write to", "cannot make a temporary file in %s: %s",
                     g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    g_unlink(path);
    struct trace *trace = g_new0(struct trace, 1);
    trace->file = file;
    trace->buffer_is_sorted = true;
    return trace;
}

void trace_destroy(struct trace *trace)
{
    if (!trace)
        return;
    close(trace->file);
    vec_free(&trace->sorted_runs);
    vec_free(&trace->buffer);
    vec_free(&trace->offsets);
    g_free(trace);
}

static int compare_records(const void *a, const void *b, void *buffer)
{
    return compare_sort_keys(sort_key_at((char *)buffer + *(const size_t *)a),
                             sort_key_at((char *)buffer + *(const size_t *)b));
}

static void sort_buffer(struct trace *trace)
{
    /* GLib's sort is stable. */
    g_qsort_with_data(trace->offsets.items, (int)trace->offsets.count, sizeof(size_t), compare_records,
                      trace->buffer.items);
    char *sorted = g_malloc(trace->buffer.capacity), *end = sorted;
    FOR_EACH (offset, trace->offsets) {
        struct trace_event event;
        size_t length = decode(trace->buffer.items + *offset, &event);
        end = (char *)memcpy(end, trace->buffer.items + *offset, length) + length;
        trace->last_buffered = sort_key_of(&event);
    }
    g_free(trace->buffer.items);
    trace->buffer.items = sorted;
}

static void flush(struct trace *trace)
{
    if (!trace->buffer.count)
        return;
    if (!trace->buffer_is_sorted)
        sort_buffer(trace);
    if (!trace->sorted_runs.count || compare_sort_keys(sort_key_at(trace->buffer.items), trace->last_written) < 0)
        vec_push(&trace->sorted_runs, (struct sorted_run){trace->size, trace->size});
    for (size_t done = 0; done < trace->buffer.count && !trace->write_errno;) {
        ssize_t written = write(trace->file, trace->buffer.items + done, trace->buffer.count - done);
        if (written < 0 && errno != EINTR)
            trace->write_errno = errno;
        done += (size_t)MAX(written, 0);
    }
    vec_last(&trace->sorted_runs).end = trace->size += (off_t)trace->buffer.count;
    trace->last_written = trace->last_buffered;
    trace->buffer.count = trace->offsets.count = 0;
    trace->buffer_is_sorted = true;
}

void trace_append(struct trace *trace, const struct trace_event *event)
{
    size_t name_bytes = strlen(event->name) + 1, after_bytes = event->after ? strlen(event->after) + 1 : 1;
    CHECK(name_bytes <= TRACE_TEXT_LIMIT && after_bytes <= TRACE_TEXT_LIMIT);
    uint64_t length = sizeof length + FIXED_BYTES + name_bytes + after_bytes;
    if (trace->buffer.count + length > SORT_BYTES)
        flush(trace);
    if (trace->buffer.count && compare_sort_keys(sort_key_of(event), trace->last_buffered) < 0)
        trace->buffer_is_sorted = false;
    trace->last_buffered = sort_key_of(event);
    vec_push(&trace->offsets, trace->buffer.count);
    vec_reserve(&trace->buffer, trace->buffer.count + length);
    char *record = trace->buffer.items + trace->buffer.count;
    memcpy(record, &length, sizeof length);
    memcpy(record + sizeof length, event, FIXED_BYTES);
    memcpy(record + sizeof length + FIXED_BYTES, event->name, name_bytes);
    memcpy(record + length - after_bytes, event->after ? event->after : "", after_bytes);
    trace->buffer.count += length;
}

bool trace_seal(struct trace *trace, int64_t origin_us, struct error *err)
{
    flush(trace);
    vec_free(&trace->buffer);
    vec_free(&trace->offsets);
    trace->origin_us = origin_us;
    return !trace->write_errno ||
           error_system(err, "free some space there, or set TMPDIR to another folder",
                        "cannot write a temporary file in %s: %s", g_get_tmp_dir(), g_strerror(trace->write_errno));
}

struct sorted_run_reader {
    struct sorted_run left; /* What has not been read from the file. */
    struct trace_event event;
    size_t start, end;
    char buffer[READ_BYTES];
};

struct trace_cursor {
    const struct trace *trace;
    VEC(struct sorted_run_reader *) readers; /* Sorted by their next events. On a tie, the earlier run comes first. */
    bool started;
};

static bool holds_record(const struct sorted_run_reader *reader)
{
    uint64_t length = 0;
    if (reader->end - reader->start < sizeof length)
        return false;
    memcpy(&length, reader->buffer + reader->start, sizeof length);
    return reader->end - reader->start >= length;
}

static bool advance(const struct trace *trace, struct sorted_run_reader *reader)
{
    while (!holds_record(reader)) {
        if (reader->left.start == reader->left.end)
            return false;
        reader->end -= reader->start;
        memmove(reader->buffer, reader->buffer + reader->start, reader->end);
        reader->start = 0;
        size_t wanted = MIN(READ_BYTES - reader->end, (size_t)(reader->left.end - reader->left.start));
        ssize_t got = pread(trace->file, reader->buffer + reader->end, wanted, reader->left.start);
        CHECK(got > 0);
        reader->end += (size_t)got;
        reader->left.start += got;
    }
    reader->start += decode(reader->buffer + reader->start, &reader->event);
    reader->event.time_us = MAX(reader->event.time_us - trace->origin_us, 0);
    return true;
}

static bool comes_before(const struct sorted_run_reader *a, const struct sorted_run_reader *b)
{
    int order = trace_event_compare(&a->event, &b->event);
    return order ? order < 0 : a->left.end < b->left.end;
}

/* Advances the first reader to its next event, and moves it to its sorted position among the readers. */
static void advance_first(struct trace_cursor *cursor)
{
    struct sorted_run_reader **readers = cursor->readers.items, *first = readers[0];
    if (!advance(cursor->trace, first)) {
        g_free(first);
        vec_erase(&cursor->readers, 0);
        return;
    }
    size_t at = 0;
    for (; at + 1 < cursor->readers.count && comes_before(readers[at + 1], first); at++)
        readers[at] = readers[at + 1];
    readers[at] = first;
}

struct trace_cursor *trace_open(const struct trace *trace)
{
    struct trace_cursor *cursor = g_new0(struct trace_cursor, 1);
    cursor->trace = trace;
    FOR_EACH (sorted_run, trace->sorted_runs) {
        struct sorted_run_reader *reader = g_new(struct sorted_run_reader, 1);
        reader->left = *sorted_run;
        reader->start = reader->end = 0;
        vec_insert(&cursor->readers, 0, reader);
        advance_first(cursor);
    }
    return cursor;
}

void trace_close(struct trace_cursor *cursor)
{
    if (!cursor)
        return;
    FOR_EACH (reader, cursor->readers)
        g_free(*reader);
    vec_free(&cursor->readers);
    g_free(cursor);
}

const struct trace_event *trace_next(struct trace_cursor *cursor)
{
    if (cursor->started && cursor->readers.count)
        advance_first(cursor);
    cursor->started = true;
    return cursor->readers.count ? &cursor->readers.items[0]->event : NULL;
}
