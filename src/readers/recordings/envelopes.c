/* Detects the envelope around a recording's documents, and removes it. */
#include "readers/recordings/envelopes.h"

#include "text/table.h"

/* The columns of the CSV that CloudWatch's console exports. */
static const struct table_layout console_layout = {
    NAMES("message", "timestamp", "log_stream", "log_stream_name", "log"), 1};

enum envelope { NO_RECORDING, DOCUMENTS, DATED_LINES, TABLE };

struct envelope_reader {
    struct read_context *in;
    doc_visitor *visit;
    void *context;
    size_t broken; /* The number of entries that are not complete JSON. */
    struct arena arena;
};

static enum envelope envelope_of(const struct source *source)
{
    size_t length = 0;
    const char *text = source_peek(source, &length);
    for (; length && g_ascii_isspace(*text); length--)
        text++;
    g_autofree char *start = g_strndup(text, MIN(length, 4096));
    if (g_regex_match_simple("\\A([[{]\\s*[]\"{[}]|---|(apiVersion|kind|object|type|items):\\s)", start, G_REGEX_RAW,
                             0))
        return DOCUMENTS;
    if (!memmem(text, length, "audit.k8s.io", strlen("audit.k8s.io")))
        return NO_RECORDING;
    return table_find_header(source, &console_layout).has_required && !g_ascii_isdigit(*start) ? TABLE : DATED_LINES;
}

bool looks_like_recording(const struct source *source)
{
    return envelope_of(source) != NO_RECORDING;
}

/* Parses one log message, if it is an audit entry. A log group also holds the control plane's plain logs, which are
 * skipped. CloudWatch truncates very long entries, and those are counted. */
static void visit_message(struct envelope_reader *reader, const char *text, struct where where)
{
    if (*text != '{' || !strstr(text, "\"auditID\""))
        return;
    struct error problem = {0};
    const struct doc *event = doc_read_text(text, where, &reader->arena, &problem);
    if (event)
        reader->visit(reader->context, event, reader->in->err);
    reader->broken += !event;
    arena_reset(&reader->arena);
}

/* Returns the message inside a CloudWatch log event or query result, or NULL if `doc` is neither. */
static const struct doc *message_in(const struct doc *doc)
{
    DOC_EACH (field, doc->kind == DOC_LIST ? doc : NULL)
        if (doc_text_is(field, "field", "@message"))
            return doc_get(field, "value");
    return doc_get(doc, "@message")    ? doc_get(doc, "@message")
           : doc_get(doc, "timestamp") ? doc_get(doc, "message")
                                       : NULL;
}

static void visit_document(void *context, const struct doc *doc, struct error *err)
{
    struct envelope_reader *reader = context;
    const struct doc *message = message_in(doc);
    if (message && message->kind == DOC_SCALAR)
        visit_message(reader, message->text, message->where);
    else if (!message || doc_get(message, "auditID"))
        reader->visit(reader->context, message ? message : doc, err);
}

static void visit_row(void *reader, const struct table_row *row)
{
    visit_message(reader, row->cells[0], row->where);
}

/* Reads CloudWatch's export to S3, which has one entry on each line, with its time in front. */
static void read_dated_lines(struct envelope_reader *reader, struct source *source)
{
    struct where where = source_where(source);
    size_t length = 0;
    source_allow_cut(source);
    for (const char *line; !failed(reader->in->err) && (line = source_take_line(source, &length, reader->in->err));
         where = source_where(source)) {
        const char *brace = memchr(line, '{', length);
        g_autofree char *message = brace ? g_strndup(brace, length - (size_t)(brace - line)) : NULL;
        if (message)
            visit_message(reader, message, where);
    }
}

void envelopes_read_documents(struct read_context *in, struct source *source, doc_visitor *visit, void *context)
{
    struct envelope_reader reader = {in, visit, context};
    const char *file = source_where(source).file;
    enum envelope envelope = envelope_of(source);
    bool was_cut = false;
    if (envelope == TABLE)
        table_read(source, &console_layout, visit_row, &reader, in->warnings, in->err);
    else if (envelope == DATED_LINES)
        read_dated_lines(&reader, source);
    else
        doc_read_stream(source, NAMES("items", "events", "logEvents", "results", "data.result"), &was_cut,
                        visit_document, &reader, in->err);
    if (was_cut || source_was_cut(source))
        warnings_add(in->warnings, "%s stops in the middle of a document; what came before is used", file);
    if (reader.broken)
        warnings_add(in->warnings, "%s: %zu entries are not whole JSON, and are left out; CloudWatch cuts long ones",
                     file, reader.broken);
    arena_free(&reader.arena);
}
