/* Turns podsim's nodes, pods and claims back into Kubernetes objects, from which its readers get the same values again.
 * The results are in `arena`, and still have the user's own names; writers/redact.h replaces those when a conversion is
 * anonymised. */
#pragma once

#include "world/scenario.h"
#include "writers/aliases.h"

/* Starts an object. `namespace` is NULL for a kind that has none, and `name` is NULL for an object that needs none. */
struct doc *object_doc(struct arena *arena, const char *kind, const char *namespace, const char *name);

/* Sets a key of the map to a string. Borrows `key`. */
void doc_put_text(struct arena *arena, struct doc *map, const char *key, const char *text);

/* Sets a key of the map to a number. Borrows `key`. */
void doc_put_number(struct arena *arena, struct doc *map, const char *key, int64_t number);

/* Adds the text to the list at `key`. */
void doc_add_text(struct arena *arena, struct doc *map, const char *key, const char *text);

/* Adds an empty map to the list at `key`, and returns it. */
struct doc *doc_add_item(struct arena *arena, struct doc *map, const char *key);

/* Makes a Node called `name`. Its preferAvoidPods annotation is JSON inside a string, which redact_object cannot look
 * into, so the controllers listed there get their aliases here. */
struct doc *node_doc(struct arena *arena, const struct catalog *catalog, struct aliases *aliases,
                     const struct node_spec *node, const char *name);

/* Makes a Pod. If the pod had a uid, it gets `number` as its uid. */
struct doc *listed_pod_doc(struct arena *arena, const struct listed_pod *listed, size_t number);

/* Makes a pod template whose pods have this spec. */
struct doc *template_doc(struct arena *arena, const struct pod_spec *spec);

/* Makes a PersistentVolumeClaim, which can also serve as a template for one. */
struct doc *claim_doc(struct arena *arena, const struct claim *claim);
