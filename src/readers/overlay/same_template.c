/* Hashes a pod template without what an API server or a controller adds to it. */
#include "readers/overlay/same_template.h"

#include "base/hash.h"
#include "model/quantity.h"

/* Pairs of a key and the value that it has by default. */
static const char *const defaults[] = {"schedulerName",
                                       "default-scheduler",
                                       "terminationGracePeriodSeconds",
                                       "30",
                                       "protocol",
                                       "TCP",
                                       "hostNetwork",
                                       "false",
                                       "volumeMode",
                                       "Filesystem",
                                       NULL};

static bool is_added(const struct doc *value, const char *parent)
{
    for (const char *const *pair = defaults; *pair; pair += 2)
        if (strcmp(value->key, pair[0]) == 0 && g_strcmp0(value->text, pair[1]) == 0)
            return true;
    if (strcmp(parent, "labels") == 0)
        return g_regex_match_simple("(^|[-/])(pod-template-hash|controller-uid|job-name)$", value->key, G_REGEX_RAW, 0);
    /* Only a pod's labels and a few of its annotations bear on scheduling, and a port only if it is the host's. */
    return g_strv_contains(NAMES("namespace", "creationTimestamp"), value->key) ||
           (strcmp(parent, "ports") == 0 && strcmp(value->key, "name") == 0);
}

/* Returns 0 for a value that says nothing, such as an empty map. `parent` is the key of the map or list around it. */
static uint64_t hash_of(const struct doc *value, const char *parent)
{
    if (value->kind == DOC_SCALAR && g_strv_contains(NAMES("requests", "limits", "overhead"), parent))
        return 1 + (uint64_t)quantity_read_milli(value->text, parent, value->where, &(struct error){0});
    if (value->kind == DOC_SCALAR)
        return *value->text ? hash_text(0, value->text) : 0;
    const char *own_key = value->key ? value->key : parent;
    uint64_t hash = 0;
    DOC_EACH (child, value) {
        uint64_t part = child->key && is_added(child, own_key) ? 0 : hash_of(child, own_key);
        if (part)
            hash = child->key ? hash + hash_text(part, child->key) : hash_mix(hash, part);
    }
    return hash;
}

bool templates_are_same(const struct doc *a, const struct doc *b)
{
    return hash_of(a, "") == hash_of(b, "");
}
