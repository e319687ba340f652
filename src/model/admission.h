/* What the API server does to a new pod: defaulting, then the default admission plugins. */
#pragma once

#include "model/read_context.h"

/* The objects that admission consults, as documents. */
struct admission {
    VEC(const struct doc *) priority_classes, runtime_classes, limit_ranges;
    bool skips_unknown; /* A class of which the input says nothing is guessed, and is no error. */
};

/* Returns the API server's message if the pod names a class that does not exist, or else NULL. That is known only if
 * the input lists other classes of the kind. */
const char *admission_absent_class(struct catalog *catalog, const struct admission *admission, const struct doc *pod);
/* Sets an error, or with `skips_unknown` warns, if the pod names a class and the input lists none of the kind. */
void admission_require_classes(struct read_context *in, const struct admission *admission, const struct doc *pod);

/* Returns a copy of the pod as the API server would store it. Sets an error if the pod contradicts itself. A class
 * that is not known adds nothing to the pod. */
const struct doc *admit_pod(const struct admission *admission, const struct doc *pod, struct arena *arena,
                            struct error *err);

bool admission_knows_priority_class(const struct admission *admission, const char *name);
bool admission_knows_runtime_class(const struct admission *admission, const char *name);

/* Returns the value of the PriorityClass with this name, or `fallback` if the input has none. */
int32_t admission_priority_of(const struct admission *admission, const char *name, int32_t fallback);
