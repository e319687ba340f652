/* What the API server does to a new pod: defaulting, then the default admission plugins. */
#pragma once

#include "base/vec.h"
#include "text/doc.h"

/* The objects that admission consults, as documents. */
struct admission {
    VEC(const struct doc *) priority_classes, runtime_classes, limit_ranges;
};

/* The pod as it would be stored. A pod that would be refused is an error. */
const struct doc *admit_pod(const struct admission *admission, const struct doc *pod, struct arena *arena,
                            struct error *err);

bool admission_knows_priority_class(const struct admission *admission, const char *name);
bool admission_knows_runtime_class(const struct admission *admission, const char *name);

/* `fallback` if there is no class of this name. */
int32_t admission_priority_of(const struct admission *admission, const char *name, int32_t fallback);
