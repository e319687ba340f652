/* Builds document trees from a parser's events, and hands each to the visitor. The items of a streamed list are
 * built in an arena of their own, which is reset after each one. YAML's anchors, aliases and merge keys are resolved
 * here. */
#include "text/doc_builder.h"

#include "base/hash.h"

static struct arena *arena_of(struct doc_builder *builder)
{
    return builder->in_streamed_list ? &builder->item_arena : &builder->document_arena;
}

static void forget_document(struct doc_builder *builder)
{
    arena_reset(&builder->document_arena);
    arena_reset(&builder->item_arena);
    map_free(&builder->anchors);
    builder->aliased = builder->unvisited_bytes = 0;
    builder->had_streamed_list = false;
}

/* Makes a shallow copy, which shares its children with the original. */
static struct doc *shallow_copy(struct arena *arena, const struct doc *doc)
{
    return arena_copy(arena, doc, sizeof *doc);
}

/* Visits one item of a list. An item may be a list of objects itself, as when `jq --slurp` has joined several dumps.
 * An item without a kind gets one from its list: a PodList holds Pods. */
static void visit_objects(struct doc_builder *builder, struct doc *item, const char *list_kind)
{
    const struct doc *items = doc_get(item, "items");
    if (items && items->kind == DOC_LIST && g_str_has_suffix(doc_text_at(item, "kind"), "List")) {
        for (const struct doc *inner = items->first; inner && !failed(builder->err); inner = inner->next)
            visit_objects(builder, shallow_copy(&builder->item_arena, inner), doc_text_at(item, "kind"));
        return;
    }
    if (item->kind == DOC_MAP && !doc_get(item, "kind") && g_str_has_suffix(list_kind, "List") &&
        strlen(list_kind) > 4) {
        struct doc *kind = doc_new(&builder->item_arena, DOC_SCALAR, item->where);
        *kind = (struct doc){DOC_SCALAR, .key = "kind",
                             .text = arena_text(&builder->item_arena, list_kind, strlen(list_kind) - 4),
                             .next = item->first, .where = item->where};
        item->first = kind;
    }
    builder->visit(builder->context, item, builder->err);
}

static void visit_item(struct doc_builder *builder, struct doc *item)
{
    visit_objects(builder, item, doc_text_at(builder->open[0].doc, "kind"));
    builder->unvisited_bytes = 0;
    if (!map_count(&builder->anchors)) /* A later item may use an anchor in this one. */
        arena_reset(&builder->item_arena);
}

/* Applies YAML's merge key, `<<`. The last of repeated keys wins, so the merged keys go in front and the map's own
 * keys override them. When several maps are merged, the first of them wins. */
static void merge_keys(struct doc_builder *builder, struct doc *map, const struct doc *from)
{
    if (from->kind == DOC_LIST) {
        DOC_EACH (each, from)
            merge_keys(builder, map, each);
        return;
    }
    if (from->kind != DOC_MAP) {
        error_at(builder->err, builder->where, "write <<: *anchor", "only maps can be merged");
        return;
    }
    struct doc merged = {.kind = DOC_MAP};
    DOC_EACH (child, from)
        doc_append(&merged, child->key, shallow_copy(arena_of(builder), child))->merged = true;
    if (merged.last) {
        merged.last->next = map->first;
        map->first = merged.first;
        map->last = map->last ? map->last : merged.last;
    }
}

/* Drops each merged key that a later key of the same name overrides. */
static void drop_replaced_keys(struct doc *map)
{
    struct map latest = {0};
    DOC_EACH (child, map)
        map_put(&latest, hash_text(0, child->key), child);
    for (struct doc **link = &map->first; *link;) {
        if ((*link)->merged && map_get(&latest, hash_text(0, (*link)->key)) != *link)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    map_free(&latest);
}

/* Deals with a complete value. A whole document or an item of a streamed list is visited. Any other value is added
 * to its parent, where in a map it is alternately a key and that key's value. */
static bool finish_value(struct doc_builder *builder, struct open_doc value)
{
    if (value.anchor)
        map_put(&builder->anchors, hash_text(0, value.anchor), arena_copy(arena_of(builder), &value, sizeof value));
    if (!builder->depth) {
        if (!builder->had_streamed_list && value.doc->kind != DOC_NULL)
            builder->visit(builder->context, value.doc, builder->err);
        else if (builder->had_streamed_list && builder->visit_rest)
            builder->visit_rest(builder->context, value.doc, builder->err);
        forget_document(builder);
        return !failed(builder->err);
    }
    struct open_doc *parent = &builder->open[builder->depth - 1];
    parent->size += value.size + 1;
    parent->height = MAX(parent->height, value.height + 1);
    if (parent->streamed) {
        visit_item(builder, value.doc);
    } else if (parent->doc->kind == DOC_LIST) {
        doc_append(parent->doc, NULL, value.doc);
    } else if (!parent->key) {
        if (!value.doc->text)
            return error_at(builder->err, value.doc->where,
                            "if this is a Helm template, render it first with helm template",
                            "a key must be plain text");
        parent->key = value.doc->text;
        parent->key_line = value.doc->where.line;
    } else {
        value.doc->where.line = parent->key_line;
        if (strcmp(parent->key, "<<") == 0)
            merge_keys(builder, parent->doc, value.doc);
        else
            doc_append(parent->doc, parent->key, value.doc);
        parent->key = NULL;
    }
    return !failed(builder->err);
}

const char *doc_builder_take_chunk(struct doc_builder *builder, struct source *source, size_t *length)
{
    *length = 0;
    if (builder->unvisited_bytes > DOC_SIZE_LIMIT && !builder->ignores_size_limit) {
        error_at(builder->err, builder->where, "no Kubernetes object is this large; is it the right file?",
                 "this object is past the limit of %d MiB", DOC_SIZE_LIMIT >> 20);
        return NULL;
    }
    const char *chunk = source_take_chunk(source, length, builder->err);
    builder->unvisited_bytes += *length;
    return chunk;
}

static bool check_depth(struct doc_builder *builder, int more)
{
    return builder->depth + more <= DOC_DEPTH_LIMIT ||
           error_at(builder->err, builder->where, "no Kubernetes object is this deep; is it the right file?",
                    "nesting is deeper than the limit of %d", DOC_DEPTH_LIMIT);
}

bool doc_builder_open(struct doc_builder *builder, enum doc_kind kind, const char *anchor)
{
    if (!check_depth(builder, 1))
        return false;
    struct arena *arena = arena_of(builder);
    const char *key = builder->depth ? builder->open[builder->depth - 1].key : NULL;
    bool holds_items =
        builder->list_keys &&
        (!builder->depth ||
         (builder->depth <= 2 && key &&
          g_strv_contains(
              builder->list_keys,
              builder->depth == 1 ? key : FORMAT("%s.%s", builder->open[0].key ? builder->open[0].key : "", key))));
    bool streamed = kind == DOC_LIST && holds_items && !builder->in_streamed_list;
    builder->open[builder->depth++] = (struct open_doc){
        .doc = doc_new(arena, kind, builder->where),
        .anchor = anchor ? arena_text(arena, anchor, strlen(anchor)) : NULL,
        .streamed = streamed,
    };
    builder->in_streamed_list |= streamed;
    builder->had_streamed_list |= streamed;
    return true;
}

bool doc_builder_close(struct doc_builder *builder)
{
    struct open_doc value = builder->open[--builder->depth];
    if (value.streamed)
        builder->in_streamed_list = false;
    if (value.doc->first && value.doc->first->merged)
        drop_replaced_keys(value.doc);
    return finish_value(builder, value);
}

bool doc_builder_scalar(struct doc_builder *builder, enum doc_kind kind, const char *text, size_t length, bool quoted,
                        const char *anchor)
{
    struct doc *doc = doc_new(arena_of(builder), kind, builder->where);
    doc->quoted = quoted;
    /* An escape can spell a NUL, which would end the text early. yajl also accepts half a surrogate pair and
     * overlong UTF-8. All of those are replaced. */
    g_autofree char *repaired =
        quoted && !g_utf8_validate_len(text, length, NULL) ? g_utf8_make_valid(text, (gssize)length) : NULL;
    doc->text = arena_text(arena_of(builder), repaired ? repaired : text, repaired ? strlen(repaired) : length);
    return finish_value(builder, (struct open_doc){.doc = doc, .anchor = anchor, .size = length / sizeof *doc});
}

bool doc_builder_alias(struct doc_builder *builder, const char *anchor)
{
    const struct open_doc *target = map_get(&builder->anchors, hash_text(0, anchor));
    if (!target)
        return error_at(builder->err, builder->where, "define it with & before this line, or put the text in quotes",
                        "unknown anchor '*%s'", anchor);
    builder->aliased += target->size + 1;
    if (builder->aliased > DOC_ALIAS_LIMIT)
        return error_at(builder->err, builder->where, "use fewer nested aliases",
                        "aliases expand to more than the limit of %d values", DOC_ALIAS_LIMIT);
    struct open_doc value = {
        .doc = shallow_copy(arena_of(builder), target->doc), .size = target->size, .height = target->height};
    value.doc->merged = false;
    return check_depth(builder, target->height) && finish_value(builder, value);
}
