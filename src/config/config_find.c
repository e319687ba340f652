/* Finds the scheduler configuration among the documents of a file, or inside a ConfigMap. */
#include "config/config.h"
#include "config/config_doc.h"
#include "text/doc_reader.h"

struct search {
    struct arena *arena;
    const struct doc *found;
};

static bool is_config(const struct doc *doc)
{
    return config_is_volcanos(doc) || doc_text_is(doc, "kind", "KubeSchedulerConfiguration") ||
           (doc_text_is(doc, "kind", "Policy") && !strchr(doc_text_at(doc, "apiVersion"), '.'));
}

void config_map_read_each(const struct doc *object, const char *pattern, doc_visitor *visit, void *context,
                          struct error *err)
{
    DOC_EACH (entry, doc_text_is(object, "kind", "ConfigMap") ? doc_get(object, "data") : NULL) {
        if (entry->kind != DOC_SCALAR ||
            !g_regex_match_simple(pattern, entry->text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            continue;
        /* A block of text starts on the line after its key. */
        struct source *inner = source_from_text(entry->text, (struct where){entry->where.file, entry->where.line + 1});
        doc_read_each(inner, visit, context, err);
        source_close(inner);
    }
}

static void visit_document(void *context, const struct doc *doc, struct error *err)
{
    struct search *search = context;
    if (is_config(doc) && search->found)
        error_at(err, doc->where, FORMAT("keep one to a file; the first is on line %d", search->found->where.line),
                 "this is a second scheduler configuration");
    else if (is_config(doc))
        search->found = doc_copy(search->arena, doc);
    config_map_read_each(doc, "kind\"?\\s*:\\s*[\"']?(KubeSchedulerConfiguration|Policy)\\b|^actions:", visit_document,
                         search, err);
}

const struct doc *config_find(struct read_context *in, struct source *source)
{
    struct search search = {&in->catalog->arena};
    struct where start = source_where(source);
    if (doc_read_each(source, visit_document, &search, in->err) && !search.found)
        error_at(in->err, start,
                 "the file needs a document with kind: KubeSchedulerConfiguration or kind: Policy, or with Volcano's "
                 "actions and tiers, or a ConfigMap that holds one",
                 "there is no scheduler configuration in this file");
    return failed(in->err) ? NULL : search.found;
}
