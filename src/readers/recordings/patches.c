/* Applies patches to pods and nodes. Strategic merge patches are specified in
 * contributors/devel/sig-api-machinery/strategic-merge-patch.md, in kubernetes/community. */
#include "readers/recordings/patches.h"

#include "base/vec.h"

/* The most values that one operation may copy or move. Without a limit, each operation could double the object. */
enum { COPY_LIMIT = 1000 };

const struct doc *patch_entry(const struct doc *map, const char *key)
{
    DOC_EACH (entry, map && map->kind == DOC_MAP ? map : NULL)
        if (strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

/* Returns the key by which the items of this list are merged, or NULL if the list replaces the old one. Containers can
 * be neither added nor removed, so merging them is right for every kind of patch. Gates can only be removed, so a list
 * of them without a directive names those that stay. */
static const char *merge_key_of(const struct doc *list)
{
    bool has_directive = false;
    DOC_EACH (item, list) {
        if (doc_text_is(item, "$patch", "replace"))
            return NULL;
        has_directive |= doc_get(item, "$patch") != NULL;
    }
    if (strcmp(list->key, "conditions") == 0)
        return "type";
    return has_directive || g_strv_contains(NAMES("containers", "initContainers"), list->key) ? "name" : NULL;
}

static void merge_map(struct arena *arena, struct doc *map, const struct doc *patch);

static void merge_list(struct arena *arena, struct doc *list, const struct doc *patch)
{
    const char *key = merge_key_of(patch);
    if (!key)
        list->first = list->last = NULL;
    DOC_EACH (item, patch) {
        struct doc *old = key ? list->first : NULL;
        while (old && !doc_text_is(old, key, doc_text_at(item, key)))
            old = old->next;
        if (old && doc_text_is(item, "$patch", "delete"))
            doc_detach(list, old);
        else if (old && old->kind == DOC_MAP && item->kind == DOC_MAP)
            merge_map(arena, old, item);
        else if (!doc_get(item, "$patch"))
            doc_append(list, NULL, doc_copy(arena, item));
    }
}

static void merge_map(struct arena *arena, struct doc *map, const struct doc *patch)
{
    if (doc_text_is(patch, "$patch", "replace"))
        map->first = map->last = NULL;
    DOC_EACH (entry, patch) {
        if (*entry->key == '$')
            continue;
        const char *key = arena_text(arena, entry->key, strlen(entry->key));
        struct doc *old = (struct doc *)doc_get(map, key);
        if (entry->kind == DOC_NULL || doc_text_is(entry, "$patch", "delete")) {
            doc_remove(map, key);
        } else if (entry->kind == DOC_SCALAR) {
            doc_put(map, key, doc_copy(arena, entry));
        } else {
            old = old && old->kind == entry->kind ? old : doc_put(map, key, doc_new(arena, entry->kind, entry->where));
            (entry->kind == DOC_MAP ? merge_map : merge_list)(arena, old, entry);
        }
    }
}

static bool is_index(const char *token)
{
    return strcmp(token, "-") == 0 || (*token && !token[strspn(token, "0123456789")]);
}

static struct doc *child_at(const struct doc *parent, const char *token)
{
    if (parent->kind != DOC_LIST)
        return (struct doc *)doc_get(parent, token);
    struct doc *child = g_ascii_isdigit(*token) ? parent->first : NULL;
    for (uint64_t index = g_ascii_strtoull(token, NULL, 10); child && index; index--)
        child = child->next;
    return child;
}

/* Removes the first token from a JSON pointer, and returns it without its escapes. */
static const char *take_token(struct arena *arena, const char **pointer)
{
    const char *at = *pointer + 1;
    *pointer = at + strcspn(at, "/");
    char *token = arena_text(arena, at, (size_t)(*pointer - at)), *end = token;
    for (; at < *pointer; at++)
        *end++ = (char)(*at != '~' || at + 1 == *pointer ? *at : *++at == '1' ? '/' : '~');
    *end = '\0';
    return token;
}

/* What a JSON pointer refers to. */
struct target {
    struct doc *parent; /* NULL if the pointer leads through an item that a list lacks. */
    const char *token;
    struct doc *value; /* Or NULL. */
};

/* Creates the maps on the way, because the object keeps a map only if podsim reads something in it. */
static struct target find_target(struct arena *arena, struct doc *object, const char *pointer)
{
    struct target target = {.value = object};
    for (int depth = 0; *pointer == '/' && depth < 16; depth++) {
        const char *token = take_token(arena, &pointer);
        if (!target.value && (!target.parent || target.parent->kind != DOC_MAP))
            return (struct target){0};
        struct doc *parent = target.value
                                 ? target.value
                                 : doc_put(target.parent, target.token,
                                           doc_new(arena, is_index(token) ? DOC_LIST : DOC_MAP, object->where));
        target = (struct target){parent, token, child_at(parent, token)};
    }
    return *pointer || !target.parent || target.parent->kind < DOC_LIST ? (struct target){0} : target;
}

/* Puts the value in the target's place. In a list, the item that was there moves back. */
static void insert(struct target target, struct doc *value)
{
    if (target.parent->kind == DOC_MAP) {
        doc_put(target.parent, target.token, value);
    } else if (!target.value) {
        doc_append(target.parent, NULL, value);
    } else {
        struct doc **link = &target.parent->first;
        while (*link != target.value)
            link = &(*link)->next;
        value->next = *link;
        *link = value;
    }
}

static size_t size_of(const struct doc *doc)
{
    size_t size = 1;
    DOC_EACH (child, doc)
        size += size_of(child);
    return size;
}

static bool apply_operation(struct arena *arena, struct doc *object, const struct doc *operation)
{
    const char *name = doc_text_at(operation, "op");
    const struct doc *value = doc_get(operation, "value");
    if (strcmp(name, "test") == 0)
        return true;
    if (g_strv_contains(NAMES("move", "copy"), name)) {
        struct target source = find_target(arena, object, doc_text_at(operation, "from"));
        if (!(value = source.value) || size_of(value) > COPY_LIMIT)
            return false;
        if (strcmp(name, "move") == 0)
            doc_detach(source.parent, source.value);
    }
    struct target target = find_target(arena, object, doc_text_at(operation, "path"));
    bool removes = strcmp(name, "remove") == 0;
    if (!target.parent || (removes && !target.value && target.parent->kind == DOC_LIST))
        return false;
    if (value && !removes)
        insert(target, doc_copy(arena, value));
    if (target.value && (removes || (target.parent->kind == DOC_LIST ? strcmp(name, "replace") == 0 : !value)))
        doc_detach(target.parent, target.value);
    return true;
}

bool patch_apply(struct arena *arena, struct doc *object, const struct doc *patch)
{
    bool is_applied = true;
    if (patch->kind == DOC_MAP)
        merge_map(arena, object, patch);
    DOC_EACH (operation, patch->kind == DOC_LIST ? patch : NULL)
        is_applied &= apply_operation(arena, object, operation);
    return is_applied;
}

const struct doc *patch_values(struct arena *arena, const struct doc *patch)
{
    if (!patch || patch->kind != DOC_LIST)
        return patch;
    struct doc *values = doc_new(arena, DOC_MAP, patch->where);
    patch_apply(arena, values, patch);
    return values;
}

static bool is_within(const char *pointer, const char *outer)
{
    return g_str_has_prefix(pointer, outer) && (!pointer[strlen(outer)] || pointer[strlen(outer)] == '/');
}

/* podsim keeps only some of an object's conditions, so an index into them means nothing. */
static bool can_affect(const struct doc *operation, const char *const *paths)
{
    const char *pointer = doc_text_at(operation, "path");
    while (*paths && !is_within(pointer, *paths) && !is_within(*paths, pointer))
        paths++;
    return *paths && !g_str_has_prefix(pointer, "/status/conditions/") && !doc_text_is(operation, "op", "test");
}

struct doc *patch_select(struct arena *arena, const struct doc *patch, const char *const *paths)
{
    struct doc *copy = doc_new(arena, patch->kind, patch->where);
    DOC_EACH (operation, patch->kind == DOC_LIST ? patch : NULL)
        if (can_affect(operation, paths))
            doc_append(copy, NULL, doc_copy(arena, operation));
    for (; patch->kind == DOC_MAP && *paths; paths++) {
        const char *key = *paths, *section = take_token(arena, &key);
        const struct doc *entry = patch_entry(doc_get(patch, section), ++key);
        if (entry)
            doc_append(doc_ensure(arena, copy, section, DOC_MAP), key, doc_copy(arena, entry));
    }
    return copy->first ? copy : NULL;
}
