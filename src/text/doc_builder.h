/* Turns a parser's events into documents. Private to the JSON and YAML readers. */
#pragma once

#include "base/map.h"
#include "text/doc_reader.h"

struct open_doc {
    struct doc *doc;
    const char *key; /* Of a map: read, and waiting for its value. */
    int key_line;
    const char *anchor;
    size_t size; /* Values within, with aliases expanded. A long text counts as many. */
    int height;
    bool streamed; /* Its elements are visited and dropped. */
};

struct doc_builder {
    doc_visitor *visit;
    void *context;
    struct error *err;
    const char *const *list_keys; /* NULL if no list is streamed. */
    bool *was_cut;                /* NULL unless JSON may stop short. */
    struct where where;           /* The parser keeps the line up to date. */
    struct open_doc open[DOC_DEPTH_LIMIT];
    int depth;
    bool in_streamed_list, had_streamed_list;
    struct arena document_arena, item_arena;
    struct map anchors;
    size_t aliased;
    size_t unvisited_bytes;
    bool takes_any_size;
};

/* source_take_chunk, as long as the object that is being read keeps to its limit. */
const char *doc_builder_take_chunk(struct doc_builder *builder, struct source *source, size_t *length);

/* Each returns false once there is an error. `anchor` may be NULL. */
bool doc_builder_open(struct doc_builder *builder, enum doc_kind kind, const char *anchor);
bool doc_builder_close(struct doc_builder *builder);
bool doc_builder_scalar(struct doc_builder *builder, enum doc_kind kind, const char *text, size_t length, bool quoted,
                        const char *anchor);
bool doc_builder_alias(struct doc_builder *builder, const char *anchor);

void json_parse(struct source *source, struct doc_builder *builder);
void yaml_parse(struct source *source, struct doc_builder *builder);
