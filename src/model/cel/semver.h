/* Semantic versions, as semver.org's version 2.0.0 defines them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct semver {
    int64_t numbers[3];
    const char *rest; /* What follows the numbers: nothing, "-PRERELEASE", "+BUILD" or both. It points into the text. */
};

bool semver_parse(const char *text, struct semver *version);

/* Returns -1, 0 or 1. Both texts must be valid. */
int semver_compare(const char *left, const char *right);
