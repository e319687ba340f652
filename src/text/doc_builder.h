/* Turns a parser's events into documents. Private to the JSON and YAML readers. */
#pragma once

#include "base/map.h"
#include "text/doc_reader.h"

/* A value that is being built. */
struct open_doc {
    struct doc *doc;
    const char *key; /* In a map: the key that has been read and is waiting for its value. */
    int key_line;
    const char *anchor;
    size_t size; /* How many values it holds, with aliases expanded. A long text counts as several. */
    int height;
    bool streamed; /* It is a list whose items are visited one by one and then dropped. */
};

struct doc_builder {
    doc_visitor *visit;
    void *context;
    struct error *err;
    const char *const *list_keys; /* The paths of the lists to stream; NULL if none is streamed. */
    bool *was_cut;                /* Set if the JSON ends early; NULL if that is an error. */
    struct where where;           /* The parser keeps the line up to date. */
    struct open_doc open[DOC_DEPTH_LIMIT];
    int depth;
    bool in_streamed_list, had_streamed_list;
    struct arena document_arena, item_arena;
    struct map anchors;
    /* How many values the aliases of this document have expanded to. */
    size_t aliased;
    /* The bytes read since the last visit, which DOC_SIZE_LIMIT bounds. */
    size_t unvisited_bytes;
    bool ignores_size_limit;
    doc_visitor *visit_rest; /* Or NULL. */
};

/* Calls source_take_chunk, but fails if the object that is being read has grown past DOC_SIZE_LIMIT. */
const char *doc_builder_take_chunk(struct doc_builder *builder, struct source *source, size_t *length);

/* A parser calls these four for its events. Each returns false once there is an error. An `anchor` is NULL for a
 * value that has none. */
bool doc_builder_open(struct doc_builder *builder, enum doc_kind kind, const char *anchor);
bool doc_builder_close(struct doc_builder *builder);
bool doc_builder_scalar(struct doc_builder *builder, enum doc_kind kind, const char *text, size_t length, bool quoted,
                        const char *anchor);
bool doc_builder_alias(struct doc_builder *builder, const char *anchor);

/* Parses the whole source as JSON, and sends the events to the builder. */
void json_parse(struct source *source, struct doc_builder *builder);

/* Parses the whole source as YAML, and sends the events to the builder. */
void yaml_parse(struct source *source, struct doc_builder *builder);
