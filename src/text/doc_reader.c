/* Decides whether a source is JSON or YAML, and runs the right parser on it. */
#include "text/doc_reader.h"

#include "text/doc_builder.h"

/* YAML's flow style begins with a brace too, but JSON's first key is quoted. */
static bool looks_like_json(const struct source *source)
{
    size_t length = 0;
    const char *text = source_peek(source, &length);
    bool in_map = false;
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_isspace(text[i]))
            continue;
        if (in_map)
            return text[i] == '"';
        if (text[i] != '{' && text[i] != '[')
            return false;
        in_map = text[i] == '{';
    }
    return false;
}

static bool parse(struct source *source, bool is_json, struct doc_builder start)
{
    struct doc_builder *builder = g_memdup2(&start, sizeof start);
    builder->where = source_where(source);
    (is_json ? json_parse : yaml_parse)(source, builder);
    arena_free(&builder->document_arena);
    arena_free(&builder->item_arena);
    map_free(&builder->anchors);
    g_free(builder);
    return !failed(start.err);
}

bool doc_read_stream(struct source *source, const char *const *list_keys, bool *was_cut, doc_visitor *visit,
                     void *context, struct error *err)
{
    return parse(source, looks_like_json(source), (struct doc_builder){visit, context, err, list_keys, was_cut});
}

bool doc_read_stream_and_rest(struct source *source, const char *const *list_keys, bool *was_cut, doc_visitor *visit,
                              doc_visitor *visit_rest, void *context, struct error *err)
{
    return parse(source, looks_like_json(source),
                 (struct doc_builder){visit, context, err, list_keys, was_cut, .visit_rest = visit_rest});
}

bool doc_read_each(struct source *source, doc_visitor *visit, void *context, struct error *err)
{
    return doc_read_stream(source, NAMES("items"), NULL, visit, context, err);
}

struct only_document {
    struct arena *arena;
    struct doc *doc;
};

static void keep_only_document(void *context, const struct doc *doc, struct error *err)
{
    struct only_document *only = context;
    if (only->doc)
        error_at(err, doc->where, "this file takes one document; remove the '---' between them",
                 "a second document starts here");
    else
        only->doc = doc_copy(only->arena, doc);
}

struct doc *doc_read_one(struct source *source, struct arena *arena, struct error *err)
{
    struct only_document only = {.arena = arena};
    if (!doc_read_stream(source, NULL, NULL, keep_only_document, &only, err))
        return NULL;
    return only.doc ? only.doc : doc_new(arena, DOC_NULL, source_where(source));
}

struct doc *doc_read_text(const char *text, struct where where, struct arena *arena, struct error *err)
{
    struct source *source = source_from_text(text, where);
    struct doc *doc = doc_read_one(source, arena, err);
    source_close(source);
    return doc;
}

struct doc *doc_read_json(const char *text, struct where where, struct arena *arena, struct error *err)
{
    struct source *source = source_from_text(text, where);
    struct only_document only = {.arena = arena};
    bool is_read =
        parse(source, true, (struct doc_builder){keep_only_document, &only, err, .ignores_size_limit = true});
    source_close(source);
    return is_read ? only.doc : NULL;
}
