/* Turns what podsim has read back into documents, from which its readers get the same again. The results are in
 * `arena`, and still have their own names. */
#pragma once

#include "world/scenario.h"
#include "writers/aliases.h"

/* `namespace` is NULL for a kind that has none, and `name` for an object that needs none. */
struct doc *object_doc(struct arena *arena, const char *kind, const char *namespace, const char *name);

/* These borrow `key`. */
void doc_put_text(struct arena *arena, struct doc *map, const char *key, const char *text);
void doc_put_number(struct arena *arena, struct doc *map, const char *key, int64_t number);

/* Adds the text to the list at `key`. */
void doc_add_text(struct arena *arena, struct doc *map, const char *key, const char *text);

/* Adds an empty map to the list at `key`, and returns it. */
struct doc *doc_add_item(struct arena *arena, struct doc *map, const char *key);

/* The Node is called `name`. The controllers that it avoids are listed in a text of JSON, and get their aliases here.
 */
struct doc *node_doc(struct arena *arena, const struct catalog *catalog, struct aliases *aliases,
                     const struct node_spec *node, const char *name);

/* A pod that had a uid gets `number` for one. */
struct doc *listed_pod_doc(struct arena *arena, const struct listed_pod *listed, size_t number);

/* A pod template whose pods have this spec. */
struct doc *template_doc(struct arena *arena, const struct pod_spec *spec);

/* A PersistentVolumeClaim, or a template for one. */
struct doc *claim_doc(struct arena *arena, const struct claim *claim);
