/* A version of Kubernetes. model/features.h says what each version does differently. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Minor versions: 34 stands for 1.34. The default is followed if neither the user nor the input names a version. */
enum { KUBERNETES_OLDEST = 30, KUBERNETES_DEFAULT = 34, KUBERNETES_NEWEST = 36 };

/* The patch number of a version that is written without one. */
enum { PATCH_UNSTATED = 999 };

struct kubernetes_version {
    int minor, patch; /* Both are 0 if there is no version. */
};

/* The version that a scenario follows. */
struct kubernetes {
    struct kubernetes_version followed;
    struct kubernetes_version stated; /* What was asked for, or shown by the input. podsim may not know it. */
    uint64_t features;                /* A bit for each enum feature that is on. */
};

struct version_text {
    char text[32];
};

/* Reads 1.33, v1.33.4, or a kubelet's version with a vendor's suffix, such as v1.33.4-eks-99d6cc0 or v1.33.4+k3s1.
 * Returns false if the text is none of these. */
bool kubernetes_version_parse(const char *text, struct kubernetes_version *version);

/* Gives "1.33.4", or "1.33" if the patch is unstated. */
struct version_text kubernetes_version_text(struct kubernetes_version version);

static inline bool kubernetes_version_precedes(struct kubernetes_version a, struct kubernetes_version b)
{
    return a.minor != b.minor ? a.minor < b.minor : a.patch < b.patch;
}

/* Follows the stated version, or the nearest one that podsim knows. Without a version it follows the default. */
struct kubernetes kubernetes_follow(struct kubernetes_version stated);

/* Whether the stated version is older or newer than all those that podsim knows. */
static inline bool kubernetes_is_unknown(const struct kubernetes *kubernetes)
{
    return kubernetes->stated.minor && kubernetes->stated.minor != kubernetes->followed.minor;
}
