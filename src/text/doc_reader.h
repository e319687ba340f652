/* Reads documents from a source that holds JSON or YAML. The content decides which, and not the file's name. */
#pragma once

#include "text/doc.h"
#include "text/source.h"

enum {
    DOC_DEPTH_LIMIT = 100,     /* yajl writes fewer than 128 levels, and one document may be written inside another. */
    DOC_ALIAS_LIMIT = 1000000, /* Values that the aliases of one YAML document may expand to. */
    DOC_SIZE_LIMIT = 16 << 20, /* Bytes of one object. The API server takes 3 MiB. */
};

/* `doc` is valid only until the call returns. Setting `err` stops the reading. */
typedef void doc_visitor(void *context, const struct doc *doc, struct error *err);

/* Visits each document. If a document is a list, or has a list under `items`, the items are visited one by one
 * instead, so a dump of any size takes only the memory of one object. An item without a `kind` gets it from the
 * list's kind, if that came before the items. */
bool doc_read_each(struct source *source, doc_visitor *visit, void *context, struct error *err);

/* Like doc_read_each, but streams the lists at `list_keys`, a NULL-terminated array of paths of one or two keys. If
 * `was_cut` is not NULL, JSON that ends in the middle of a document sets it and is not an error. */
bool doc_read_stream(struct source *source, const char *const *list_keys, bool *was_cut, doc_visitor *visit,
                     void *context, struct error *err);

/* Like doc_read_stream. After the items of a document, `visit_rest` gets that document with its streamed lists empty.
 */
bool doc_read_stream_and_rest(struct source *source, const char *const *list_keys, bool *was_cut, doc_visitor *visit,
                              doc_visitor *visit_rest, void *context, struct error *err);

/* Reads a source that holds one document, whole. An empty source gives a DOC_NULL; an error gives NULL. */
struct doc *doc_read_one(struct source *source, struct arena *arena, struct error *err);

/* Like doc_read_one, for text that is in memory and starts at `where`. */
struct doc *doc_read_text(const char *text, struct where where, struct arena *arena, struct error *err);

/* Like doc_read_text, but the text must be JSON and may have any size. Returns NULL on an error, and for an empty
 * text. */
struct doc *doc_read_json(const char *text, struct where where, struct arena *arena, struct error *err);
