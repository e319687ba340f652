/* Detects the envelope around a recording's documents, and removes it. */
#include "readers/recordings/envelopes.h"

#include "readers/recordings/aks.h"
#include "readers/recordings/gke.h"
#include "text/table.h"

/* The columns of the CSV that CloudWatch's console exports. */
static const struct table_layout console_layout = {
    NAMES("message", "timestamp", "log_stream", "log_stream_name", "log"), 1};

enum envelope { NO_RECORDING, DOCUMENTS, DATED_LINES, TABLE, AKS_TABLE };

struct envelope_reader {
    struct read_context *in;
    struct envelopes *envelopes;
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
    if (g_regex_match_simple("\\A([[{]\\s*[]\"{[}]|---|(apiVersion|kind|object|type|items|insertId):\\s)", start,
                             G_REGEX_RAW, 0))
        return DOCUMENTS;
    if (g_regex_match_simple("(?i)log_s|ObjectRef", start, G_REGEX_RAW, 0) && is_aks_csv(source))
        return AKS_TABLE;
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

/* One project or workspace holds the logs of all its clusters, and their pods and nodes must not be mixed. */
static void check_cluster(struct envelope_reader *reader, const char *name, struct where where)
{
    symbol *known = &reader->envelopes->cluster;
    if (*name && !*known)
        *known = catalog_intern(reader->in->catalog, name);
    else if (*name && strcmp(name, *known) != 0)
        error_at(reader->in->err, where, "export the log of one cluster",
                 "this entry is of the cluster %s, and earlier ones are of %s", name, *known);
}

/* Visits the audit event from a cloud's entry. It may be NULL, or still be text. */
static void visit_event(struct envelope_reader *reader, const struct doc *event, const char *cluster)
{
    if (!event)
        return;
    check_cluster(reader, cluster, event->where);
    if (event->kind == DOC_SCALAR)
        visit_message(reader, event->text, event->where);
    else
        reader->visit(reader->context, event, reader->in->err);
}

static void visit_aks_record(struct envelope_reader *reader, const struct doc *record)
{
    visit_event(reader, aks_audit_event(&reader->arena, record), aks_cluster(&reader->arena, record));
    arena_reset(&reader->arena);
}

static void visit_document(void *context, const struct doc *doc, struct error *err)
{
    struct envelope_reader *reader = context;
    const struct doc *message = message_in(doc);
    if (is_gke_entry(doc)) {
        visit_event(reader, gke_audit_event(&reader->arena, doc), gke_cluster(&reader->arena, doc));
    } else if (is_aks_record(doc)) {
        visit_aks_record(reader, doc);
    } else if (is_aks_table(doc)) {
        DOC_EACH (row, doc_get(doc, "rows"))
            visit_aks_record(reader, aks_record_of_list(&reader->arena, doc, row));
    } else if (message && message->kind == DOC_SCALAR) {
        visit_message(reader, message->text, message->where);
    } else if (!message || doc_get(message, "auditID")) {
        reader->visit(reader->context, message ? message : doc, err);
    }
    arena_reset(&reader->arena);
}

/* Passes on a server's own word that its reply is partial. A history comes in many replies, so each reason is told
 * once. */
static void note_partial(struct envelope_reader *reader, struct where where, const char *reason)
{
    const char *gap =
        catalog_intern(reader->in->catalog, FORMAT("whatever the server left out of a reply: %s", reason));
    FOR_EACH (known, reader->envelopes->gaps)
        if (*known == gap)
            return;
    vec_push(&reader->envelopes->gaps, gap);
    warnings_add(reader->in->warnings,
                 "%s: this reply may be partial, so pods and nodes may be missing or end early; fetch it again. The "
                 "server says: %s",
                 where.file, reason);
}

/* Looks at what a reply says beside its items. Prometheus and Thanos have `warnings`, VictoriaMetrics has `isPartial`,
 * and Azure Monitor has `error`. */
static void visit_reply(void *context, const struct doc *reply, struct error *err)
{
    struct envelope_reader *reader = context;
    DOC_EACH (warning, doc_get(reply, "warnings"))
        note_partial(reader, reply->where, doc_text_at(warning, ""));
    if (doc_text_is(reply, "isPartial", "true"))
        note_partial(reader, reply->where, "isPartial is true");
    if (doc_at(reply, "error.message"))
        note_partial(reader, reply->where, doc_text_at(reply, "error.message"));
    if (doc_text_is(reply, "status", "error"))
        reader->visit(reader->context, reply, err);
}

static void visit_row(void *context, const struct table_row *row)
{
    struct envelope_reader *reader = context;
    visit_message(reader, row->cells[0], row->where);
    arena_reset(&reader->arena);
}

static void visit_aks_row(void *context, const struct table_row *row)
{
    struct envelope_reader *reader = context;
    const struct doc *record = aks_record_of_row(&reader->arena, row);
    const char *time =
        doc_text_at(record, doc_get(record, "StageReceivedTime") ? "StageReceivedTime" : "TimeGenerated");
    /* The portal writes dates in the style of the browser's language. */
    if (doc_get(record, "Verb") &&
        date_parse(time, &(enum date_order){DATE_ORDER_UNKNOWN}, &(int64_t){0}) == DATE_AMBIGUOUS)
        error_at(row->err, row->where,
                 "export the table with 'az monitor log-analytics query', which writes dates like 2026-01-31T09:30:00Z",
                 "the time '%s' could have its day or its month first", time);
    else
        visit_aks_record(reader, record);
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
        arena_reset(&reader->arena);
    }
}

void envelopes_read_documents(struct read_context *in, struct envelopes *envelopes, struct source *source,
                              doc_visitor *visit, void *context)
{
    struct envelope_reader reader = {in, envelopes, visit, context};
    const char *file = source_where(source).file;
    enum envelope envelope = envelope_of(source);
    bool was_cut = false;
    if (envelope == TABLE)
        table_read(source, &console_layout, visit_row, &reader, in->warnings, in->err);
    else if (envelope == AKS_TABLE)
        table_read(source, &aks_layout, visit_aks_row, &reader, in->warnings, in->err);
    else if (envelope == DATED_LINES)
        read_dated_lines(&reader, source);
    else
        doc_read_stream_and_rest(
            source, NAMES("items", "events", "logEvents", "results", "data.result", "entries", "records", "tables"),
            &was_cut, visit_document, visit_reply, &reader, in->err);
    if (was_cut || source_was_cut(source))
        warnings_add(in->warnings, "%s stops in the middle of a document; what came before is used", file);
    if (reader.broken)
        warnings_add(in->warnings, "%s: %zu entries are not whole JSON, and are left out; CloudWatch cuts long ones",
                     file, reader.broken);
    arena_free(&reader.arena);
}
