/* Reads and writes versions of Kubernetes, and chooses the one to follow. */
#include "model/kubernetes.h"

#include "model/features.h"

/* Takes a number of up to three digits off the start of the text. */
static bool take_number(const char **text, int *number)
{
    size_t digits = strspn(*text, "0123456789");
    if (!digits || digits > 3)
        return false;
    for (*number = 0; digits--; ++*text)
        *number = *number * 10 + (**text - '0');
    return true;
}

bool kubernetes_version_parse(const char *text, struct kubernetes_version *version)
{
    struct kubernetes_version read = {0, PATCH_UNSTATED};
    text += *text == 'v';
    if (!g_str_has_prefix(text, "1."))
        return false;
    text += strlen("1.");
    if (!take_number(&text, &read.minor) || !read.minor)
        return false;
    if (*text == '.') {
        text++;
        if (!take_number(&text, &read.patch))
            return false;
    }
    if (*text && *text != '-' && *text != '+')
        return false;
    *version = read;
    return true;
}

struct version_text kubernetes_version_text(struct kubernetes_version version)
{
    struct version_text out;
    if (version.patch == PATCH_UNSTATED)
        g_snprintf(out.text, sizeof out.text, "1.%d", version.minor);
    else
        g_snprintf(out.text, sizeof out.text, "1.%d.%d", version.minor, version.patch);
    return out;
}

struct kubernetes kubernetes_follow(struct kubernetes_version stated)
{
    int minor = stated.minor ? CLAMP(stated.minor, KUBERNETES_OLDEST, KUBERNETES_NEWEST) : KUBERNETES_DEFAULT;
    struct kubernetes_version followed = {minor, minor == stated.minor ? stated.patch : PATCH_UNSTATED};
    return (struct kubernetes){followed, stated, features_of(followed)};
}
