/* Replaces names with made-up ones, the same name always alike. Nothing in an alias leads back to the name. */
#pragma once

#include "base/map.h"
#include "text/doc.h"

/* All zero leaves names as they are. */
struct aliases {
    bool are_used;
    struct map numbers;  /* The serial number of each word that has been replaced. */
    struct map numbered; /* The owners' names that end in a number, which then stays in their pods' names too. */
};

/* Tells of an object that others are named after. Call this before asking for any alias. */
void aliases_expect_owner(struct aliases *aliases, const char *name);

/* Each word of a name gets its own alias, so that a pod is still named after its owner. Kubernetes' own names stay, and
 * so does a small number at the end. The text may be several names with spaces or commas between them. The result is
 * in `arena`, as it is for the next two. */
const char *alias_of(struct aliases *aliases, struct arena *arena, const char *name);

/* Keeps a number, a date or one of Kubernetes' choices, and treats any other text as a name. */
const char *alias_of_value(struct aliases *aliases, struct arena *arena, const char *text);

/* Keeps the resources that Kubernetes defines, and the prefix that a quota puts before a resource. */
const char *alias_of_resource(struct aliases *aliases, struct arena *arena, const char *name);

/* A guess at the hashed text could be checked against a hash, so a hash is replaced too. */
uint64_t alias_of_hash(struct aliases *aliases, uint64_t hash);

void aliases_free(struct aliases *aliases);
