/* The words that belong to Kubernetes, or to an add-on that podsim models, and that so tell nothing about a user. They
 * are listed one by one, because users make up keys of their own under Kubernetes' prefixes. */
#pragma once

#include <stdbool.h>

/* A label's or a taint's key, a built-in object, a storage driver, or a word such as "linux". */
bool vocabulary_has_name(const char *name);

/* A number, a quantity, a date, a truth value, a kind, or one of the choices that a field offers. */
bool vocabulary_has_value(const char *text);

bool vocabulary_has_resource(const char *name);
bool vocabulary_has_api_version(const char *version);
