/* Takes the audit event out of a record of Azure Monitor, or rebuilds it from a row's columns. */
#include "readers/recordings/aks.h"

#include "base/bits.h"
#include "base/vec.h"
#include "text/doc_reader.h"

/* The portal's CSV has [UTC] after the name of each column of times. */
const struct table_layout aks_layout = {
    NAMES("log_s", "AuditId", "Stage", "Verb", "RequestUri", "ObjectRef", "ResponseStatus", "RequestObject",
          "ResponseObject", "User", "RequestReceivedTime", "RequestReceivedTime [UTC]", "StageReceivedTime",
          "StageReceivedTime [UTC]", "TimeGenerated", "TimeGenerated [UTC]", "_ResourceId"),
    .ignores_others = true};

/* The columns of AKSAudit. Where two give the same field, the later one counts. */
static const struct {
    const char *column, *field;
    bool is_dynamic;
} columns[] = {{"AuditId", "auditID"},
               {"Stage", "stage"},
               {"Verb", "verb"},
               {"RequestUri", "requestURI"},
               {"RequestReceivedTime", "requestReceivedTimestamp"},
               {"TimeGenerated", "stageTimestamp"},
               {"StageReceivedTime", "stageTimestamp"},
               {"User", "user", true},
               {"ObjectRef", "objectRef", true},
               {"ResponseStatus", "responseStatus", true},
               {"RequestObject", "requestObject", true},
               {"ResponseObject", "responseObject", true}};

bool is_aks_record(const struct doc *doc)
{
    return (doc_get(doc, "category") && doc_get(doc, "properties")) || doc_get(doc, "log_s") ||
           doc_get(doc, "AuditId") || doc_get(doc, "TimeGenerated") ||
           (doc_get(doc, "Verb") && doc_get(doc, "ObjectRef"));
}

const char *aks_cluster(struct arena *arena, const struct doc *record)
{
    const char *id = doc_text_at(record, doc_get(record, "resourceId") ? "resourceId" : "_ResourceId");
    g_autofree char *lower = g_ascii_strdown(id, -1);
    return arena_format(arena, "%s", lower);
}

/* Most exports write a dynamic value as JSON in a string. Returns NULL for any other string, such as the az command's
 * "None", or the "skipped-too-big-size-object" that stands in for a large body. */
static struct doc *dynamic_value(struct arena *arena, const struct doc *value)
{
    if (!value || value->kind != DOC_SCALAR)
        return doc_copy(arena, value);
    return *value->text == '{' || *value->text == '['
               ? doc_read_json(value->text, value->where, arena, &(struct error){0})
               : NULL;
}

const struct doc *aks_audit_event(struct arena *arena, const struct doc *record)
{
    if (doc_get(record, "properties"))
        return doc_get(dynamic_value(arena, doc_get(record, "properties")), "log");
    if (!doc_get(record, "Verb"))
        return doc_get(record, "log_s");
    struct doc *event = doc_new(arena, DOC_MAP, record->where);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const struct doc *cell = doc_get(record, columns[i].column);
        struct doc *value = columns[i].is_dynamic ? dynamic_value(arena, cell) : doc_copy(arena, cell);
        if (value && !(value->text && g_strv_contains(NAMES("", "None"), value->text)))
            doc_put(event, columns[i].field, value);
    }
    doc_ensure(arena, event, "objectRef", DOC_MAP);
    return event;
}

const struct doc *aks_record_of_list(struct arena *arena, const struct doc *table, const struct doc *row)
{
    struct doc *record = doc_new(arena, DOC_MAP, row->where);
    const struct doc *column = doc_first(doc_get(table, "columns"));
    for (const struct doc *cell = row->first; cell && column; cell = cell->next, column = column->next)
        doc_append(record, doc_text_at(column, "name"), doc_copy(arena, cell));
    return record;
}

static bool has_column(struct table_header header, const char *name)
{
    return header.present & bit((size_t)table_find_column(&aks_layout, name, strlen(name)));
}

bool is_aks_csv(const struct source *source)
{
    struct table_header header = table_find_header(source, &aks_layout);
    return has_column(header, "log_s") || (has_column(header, "Verb") && has_column(header, "ObjectRef"));
}

const struct doc *aks_record_of_row(struct arena *arena, const struct table_row *row)
{
    struct doc *record = doc_new(arena, DOC_MAP, row->where);
    for (size_t i = 0; aks_layout.columns[i]; i++)
        if (*row->cells[i])
            doc_put(record, arena_text(arena, aks_layout.columns[i], strcspn(aks_layout.columns[i], " ")),
                    doc_new_string(arena, row->cells[i], row->where));
    return record;
}
