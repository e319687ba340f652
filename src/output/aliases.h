/* Replaces names with made-up ones, the same name always alike. Nothing in an alias leads back to the name. */
#pragma once

#include "base/map.h"
#include "text/doc.h"

/* All zero leaves names as they are. */
struct aliases {
    bool are_used;
    struct map numbers;
};

/* Each word of a name gets its own alias, so that a pod is still named after its owner. The result is in `arena`. */
const char *alias_of(struct aliases *aliases, struct arena *arena, const char *name);

/* Replaces all in an object that is not Kubernetes' own vocabulary, a size or a time. */
void aliases_apply(struct aliases *aliases, struct arena *arena, struct doc *object);

void aliases_free(struct aliases *aliases);
