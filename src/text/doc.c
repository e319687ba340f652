/* Reads, edits, copies and hashes document trees. */
#include "text/doc.h"

#include <math.h>

#include "base/hash.h"
#include "text/number.h"

size_t doc_count(const struct doc *doc)
{
    size_t count = 0;
    DOC_EACH (child, doc)
        count++;
    return count;
}

static struct doc *find(const struct doc *map, const char *key, size_t length)
{
    struct doc *found = NULL;
    if (map && map->kind == DOC_MAP)
        for (struct doc *child = map->first; child; child = child->next)
            if (child->key[0] == key[0] && strncmp(child->key, key, length) == 0 && !child->key[length])
                found = child;
    return found && found->kind != DOC_NULL ? found : NULL;
}

const struct doc *doc_get(const struct doc *map, const char *key)
{
    return find(map, key, strlen(key));
}

const struct doc *doc_at(const struct doc *map, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        map = find(map, path, (size_t)(dot - path));
    return doc_get(map, path);
}

const char *doc_text_at(const struct doc *map, const char *path)
{
    const struct doc *value = *path ? doc_at(map, path) : map;
    return value && value->kind == DOC_SCALAR ? value->text : "";
}

bool doc_text_is(const struct doc *map, const char *path, const char *text)
{
    return strcmp(doc_text_at(map, path), text) == 0;
}

struct doc *doc_new(struct arena *arena, enum doc_kind kind, struct where where)
{
    struct doc *doc = arena_new(arena, struct doc, 1);
    doc->kind = kind;
    doc->where = where;
    return doc;
}

struct doc *doc_new_scalar(struct arena *arena, const char *text, struct where where)
{
    struct doc *doc = doc_new(arena, DOC_SCALAR, where);
    doc->text = arena_text(arena, text, strlen(text));
    return doc;
}

struct doc *doc_new_string(struct arena *arena, const char *text, struct where where)
{
    struct doc *doc = doc_new_scalar(arena, text, where);
    doc->quoted = true;
    return doc;
}

struct doc *doc_append(struct doc *parent, const char *key, struct doc *child)
{
    if (parent->kind != (key ? DOC_MAP : DOC_LIST))
        return child;
    child->key = key;
    child->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    return parent->last = child;
}

struct doc *doc_put(struct doc *map, const char *key, struct doc *child)
{
    if (map->kind != DOC_MAP)
        return child;
    struct doc *old = find(map, key, strlen(key));
    if (!old) {
        doc_remove(map, key);
        return doc_append(map, key, child);
    }
    child->key = old->key;
    child->next = old->next;
    *old = *child;
    return old;
}

struct doc *doc_ensure(struct arena *arena, struct doc *map, const char *key, enum doc_kind kind)
{
    struct doc *child = find(map, key, strlen(key));
    return child ? child : doc_put(map, key, doc_new(arena, kind, map->where));
}

void doc_detach(struct doc *parent, const struct doc *child)
{
    struct doc *before = NULL;
    for (struct doc *other = parent->first; other != child; other = other->next)
        before = other;
    *(before ? &before->next : &parent->first) = child->next;
    if (parent->last == child)
        parent->last = before;
}

void doc_remove(struct doc *map, const char *key)
{
    DOC_EACH (child, map->kind == DOC_MAP ? map : NULL)
        if (strcmp(child->key, key) == 0)
            doc_detach(map, child);
}

static const char *copy_text(struct arena *arena, const char *text)
{
    return text ? arena_text(arena, text, strlen(text)) : NULL;
}

struct doc *doc_copy(struct arena *arena, const struct doc *doc)
{
    if (!doc)
        return NULL;
    struct doc *copy = doc_new(arena, doc->kind, doc->where);
    copy->quoted = doc->quoted;
    copy->key = copy_text(arena, doc->key);
    copy->text = copy_text(arena, doc->text);
    DOC_EACH (child, doc) {
        struct doc *child_copy = doc_copy(arena, child);
        doc_append(copy, doc->kind == DOC_MAP ? child_copy->key : NULL, child_copy);
    }
    return copy;
}

void doc_copy_keys(struct arena *arena, struct doc *to, const struct doc *from, const char *const *keys)
{
    for (; *keys; keys++)
        if (doc_get(from, *keys))
            doc_append(to, *keys, doc_copy(arena, doc_get(from, *keys)));
}

void doc_merge(struct arena *arena, struct doc *map, const struct doc *overlay)
{
    DOC_EACH (child, overlay) {
        struct doc *old = find(map, child->key, strlen(child->key));
        if (old && old->kind == DOC_MAP && child->kind == DOC_MAP) {
            doc_merge(arena, old, child);
        } else {
            struct doc *copy = doc_copy(arena, child);
            doc_put(map, copy->key, copy);
        }
    }
}

uint64_t doc_hash(uint64_t seed, const struct doc *doc)
{
    if (!doc)
        return hash_mix(seed, DOC_NULL);
    uint64_t content = doc->text ? hash_text(0, doc->text) : 0;
    DOC_EACH (child, doc)
        content = doc->kind == DOC_MAP ? content + doc_hash(hash_text(0, child->key), child) : doc_hash(content, child);
    return hash_mix(hash_mix(seed, doc->kind), content);
}

double doc_number_at(const struct doc *map, const char *path)
{
    const struct doc *value = *path ? doc_at(map, path) : map;
    double number = NAN;
    return value && value->kind == DOC_SCALAR && number_parse_real(value->text, &number) ? number : NAN;
}
