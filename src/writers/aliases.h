/* Anonymises names for `podsim convert`. The same name always gets the same alias, and nothing in an alias leads back
 * to the name. */
#pragma once

#include "base/map.h"
#include "text/doc.h"

/* All zero leaves names as they are. */
struct aliases {
    bool are_used;
    struct map numbers;  /* The serial number of each word that has been replaced. */
    struct map numbered; /* The owners whose names end in a number. That number stays in their pods' names too. */
};

/* Registers the name of an object that others are named after. Call this before asking for any alias. */
void aliases_expect_owner(struct aliases *aliases, const char *name);

/* Returns the alias of a name, or of several names with spaces or commas between them. Each word of a name gets its own
 * alias, so that a pod is still named after its owner. Kubernetes' well-known names stay, and so does a small number at
 * the end of a name. The result is the argument itself or is in `arena`, here and in alias_of_value and
 * alias_of_resource. */
const char *alias_of(struct aliases *aliases, struct arena *arena, const char *name);

/* Keeps a number, a date or one of Kubernetes' enum values, and treats any other text as a name. */
const char *alias_of_value(struct aliases *aliases, struct arena *arena, const char *text);

/* Keeps the resources that Kubernetes defines, and a ResourceQuota's prefix "requests." or "limits.". Any other
 * resource gets an alias. */
const char *alias_of_resource(struct aliases *aliases, struct arena *arena, const char *name);

/* Replaces a hash with a serial number, because a guess at the hashed text could be checked against the hash. */
uint64_t alias_of_hash(struct aliases *aliases, uint64_t hash);

void aliases_free(struct aliases *aliases);
