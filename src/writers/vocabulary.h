/* The well-known names and values of Kubernetes, and of the add-ons that podsim models. They reveal nothing about a
 * user, so they get no alias. They are listed one by one, because users make up keys of their own under Kubernetes'
 * prefixes. */
#pragma once

#include <stdbool.h>

/* Matches the key of a well-known label or taint, a built-in object, a storage driver, or a word such as "linux". */
bool vocabulary_has_name(const char *name);

/* Matches a number, a quantity, a date, a boolean, a kind, or one of the enum values of Kubernetes' API. */
bool vocabulary_has_value(const char *text);

bool vocabulary_has_resource(const char *name);
bool vocabulary_has_api_version(const char *version);
