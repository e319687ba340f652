/* What the API server does to a new pod: defaulting, then the default admission plugins. */
#pragma once

#include "base/vec.h"
#include "text/doc.h"

/* The objects that admission consults, as documents. */
struct admission {
    VEC(const struct doc *) priority_classes, runtime_classes, limit_ranges;
};

/* Returns a copy of the pod as the API server would store it. Sets an error if the API server would refuse the pod. */
const struct doc *admit_pod(const struct admission *admission, const struct doc *pod, struct arena *arena,
                            struct error *err);

bool admission_knows_priority_class(const struct admission *admission, const char *name);
bool admission_knows_runtime_class(const struct admission *admission, const char *name);

/* Returns the value of the PriorityClass with this name, or `fallback` if the input has none. */
int32_t admission_priority_of(const struct admission *admission, const char *name, int32_t fallback);
