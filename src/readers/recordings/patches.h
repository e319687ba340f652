/* Applies the patches that an audit log shows without their outcome. A list is a JSON patch (RFC 6902). A map is a JSON
 * merge patch (RFC 7386), a strategic merge patch or a server-side apply; the log does not say which. */
#pragma once

#include "text/doc.h"

/* Returns a copy of the part of the patch that can affect `paths`, or NULL if there is none. `paths` is
 * NULL-terminated, and each has two keys, as in "/spec/taints". */
struct doc *patch_select(struct arena *arena, const struct doc *patch, const char *const *paths);

/* Patches a pod or a node, which may lack the fields that podsim does not read. Returns false if an operation of a JSON
 * patch could not be applied. The other operations still are. */
bool patch_apply(struct arena *arena, struct doc *object, const struct doc *patch);

/* Returns a map of the values that the patch sets, as far as they can be told without the object. */
const struct doc *patch_values(struct arena *arena, const struct doc *patch);

/* Like doc_get, but also finds a null value, which is how a patch removes a key. */
const struct doc *patch_entry(const struct doc *map, const char *key);
