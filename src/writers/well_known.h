/* The well-known names and values of Kubernetes, and of the add-ons that podsim models. They reveal nothing about a
 * user, so they get no alias. They are listed one by one, because users make up keys of their own under Kubernetes'
 * prefixes. */
#pragma once

#include <stdbool.h>

/* Matches the key of a well-known label or taint, a built-in object, a storage driver, or a word such as "linux". */
bool is_well_known_name(const char *name);

/* Matches a number, a quantity, a date, a boolean, a kind, or one of the enum values of Kubernetes' API. */
bool is_well_known_value(const char *text);

/* Matches the key of a label whose value is a large number that follows from the instance type. */
bool is_measure_of_type(const char *label);

bool is_well_known_resource(const char *name);
bool is_well_known_api_version(const char *version);
