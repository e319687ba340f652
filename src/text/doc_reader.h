/* Reads JSON or YAML, whichever the content is. */
#pragma once

#include "text/doc.h"
#include "text/source.h"

enum {
    DOC_DEPTH_LIMIT = 100,     /* yajl writes under 128 levels, and a document may be written inside another. */
    DOC_ALIAS_LIMIT = 1000000, /* Values that the aliases of one YAML document may expand to. */
    DOC_SIZE_LIMIT = 16 << 20, /* Bytes of one object. The API server takes 3 MiB. */
};

/* `doc` lasts until the call returns. An error stops the reading. */
typedef void doc_visitor(void *context, const struct doc *doc, struct error *err);

/* Visits each document. The elements of a list at the top, or of its `items`, are visited one by one in its place, so
 * a dump of any size takes the memory of one object. An item without a `kind` gets it from a list's that came first. */
bool doc_read_each(struct source *source, doc_visitor *visit, void *context, struct error *err);

/* The same, for the lists at other NULL-terminated paths, of one key or two. If `was_cut` is given, JSON that stops in
 * the middle of a document sets it and is no error. */
bool doc_read_stream(struct source *source, const char *const *list_keys, bool *was_cut, doc_visitor *visit,
                     void *context, struct error *err);

/* Reads a source that holds one document, whole. An empty source gives a DOC_NULL; an error gives NULL. */
struct doc *doc_read_one(struct source *source, struct arena *arena, struct error *err);
struct doc *doc_read_text(const char *text, struct where where, struct arena *arena, struct error *err);

/* For text that must be JSON. NULL if it is empty, too. */
struct doc *doc_read_json(const char *text, struct where where, struct arena *arena, struct error *err);
