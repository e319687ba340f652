/* Rebuilds an audit event from a Cloud Logging entry. The entry has one time, a gRPC status and no request URI. */
#include "readers/recordings/gke.h"

#include <math.h>

#include "base/vec.h"

bool is_gke_entry(const struct doc *doc)
{
    return doc_get(doc, "protoPayload") || (doc_get(doc, "logName") && doc_get(doc, "timestamp"));
}

const char *gke_cluster(struct arena *arena, const struct doc *entry)
{
    const struct doc *labels = doc_at(entry, "resource.labels");
    return doc_get(labels, "cluster_name")
               ? arena_format(arena, "%s/%s/%s", doc_text_at(labels, "project_id"), doc_text_at(labels, "location"),
                              doc_text_at(labels, "cluster_name"))
               : "";
}

static void put_text(struct arena *arena, struct doc *map, const char *key, const char *text)
{
    if (text && *text)
        doc_put(map, key, doc_new_string(arena, text, map->where));
}

/* A body is a protobuf Struct, in which every number is a double. So 30 may be written as 30.0 or 3E1. */
static void restore_integers(struct arena *arena, struct doc *doc)
{
    double number = doc->text && !doc->quoted && strpbrk(doc->text, ".eE") ? doc_number_at(doc, "") : NAN;
    if (fabs(number) < 1e18 && number == floor(number))
        doc->text = arena_format(arena, "%.0f", number);
    for (struct doc *child = doc->first; child; child = child->next)
        restore_integers(arena, child);
}

/* A body's @type is like core.k8s.io/v1.Pod, or is k8s.io/Patch. A Struct cannot be a list, so a JSON patch is lost. */
static void put_body(struct arena *arena, struct doc *event, const char *key, const struct doc *body)
{
    if (!body || (body->kind == DOC_MAP && doc_count(body) <= (doc_get(body, "@type") ? 1 : 0)))
        return;
    struct doc *copy = doc_put(event, key, doc_copy(arena, body));
    const char *kind = strrchr(doc_text_at(body, "@type"), '.');
    restore_integers(arena, copy);
    if (kind && !strchr(kind, '/') && !doc_get(copy, "kind"))
        put_text(arena, copy, "kind", kind + 1);
}

/* Reads a resourceName such as core/v1/namespaces/shop/pods/web-1/binding, or core/v1/nodes/a. */
static void read_resource_name(struct arena *arena, struct doc *reference, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    char **part = parts + MIN(g_strv_length(parts), 2);
    if (g_strv_length(part) > 2 && strcmp(*part, "namespaces") == 0 &&
        !doc_text_is(reference, "resource", "namespaces")) {
        put_text(arena, reference, "namespace", part[1]);
        part += 2;
    }
    if (*part && part[1]) {
        put_text(arena, reference, "name", part[1]);
        put_text(arena, reference, "subresource", part[2]);
    }
}

/* Reads a methodName such as io.k8s.core.v1.pods.binding.create. Returns false if it has another form. */
static bool read_method(struct arena *arena, struct doc *event, struct doc *reference, const char *method)
{
    g_auto(GStrv) words = g_strsplit(method, ".", -1);
    size_t count = g_strv_length(words), version = 1;
    while (version < count && !(words[version][0] == 'v' && g_ascii_isdigit(words[version][1])))
        version++;
    if (version + 3 > count)
        return false;
    put_text(arena, reference, "apiGroup", g_str_has_prefix(method, "io.k8s.core.") ? "" : words[version - 1]);
    put_text(arena, reference, "resource", words[version + 1]);
    put_text(arena, reference, "subresource", version + 3 < count ? words[version + 2] : "");
    put_text(arena, event, "verb", words[count - 1]);
    return true;
}

const struct doc *gke_audit_event(struct arena *arena, const struct doc *entry)
{
    const struct doc *payload = doc_get(entry, "protoPayload"), *operation = doc_get(entry, "operation");
    struct doc *event = doc_new(arena, DOC_MAP, entry->where),
               *reference = doc_ensure(arena, event, "objectRef", DOC_MAP);
    if (!g_strv_contains(NAMES("", "k8s.io"), doc_text_at(payload, "serviceName")) ||
        !read_method(arena, event, reference, doc_text_at(payload, "methodName")))
        return NULL;
    for (const char *const *body = NAMES("request.metadata", "response.metadata"); *body; body++) {
        put_text(arena, reference, "namespace", doc_text_at(doc_at(payload, *body), "namespace"));
        put_text(arena, reference, "name", doc_text_at(doc_at(payload, *body), "name"));
    }
    read_resource_name(arena, reference, doc_text_at(payload, "resourceName"));
    put_text(arena, event, "auditID",
             doc_get(operation, "id") ? doc_text_at(operation, "id") : doc_text_at(entry, "insertId"));
    put_text(arena, event, "stageTimestamp", doc_text_at(entry, "timestamp"));
    put_text(arena, doc_ensure(arena, event, "user", DOC_MAP), "username",
             doc_text_at(payload, "authenticationInfo.principalEmail"));
    /* A request that takes long has a first entry and a last one. */
    if (doc_text_is(operation, "first", "true") && !doc_text_is(operation, "last", "true"))
        put_text(arena, event, "stage", "ResponseStarted");
    if (doc_number_at(payload, "status.code") > 0 || doc_text_is(payload, "response.status", "Failure"))
        doc_put(doc_ensure(arena, event, "responseStatus", DOC_MAP), "code",
                doc_new_scalar(arena, "400", entry->where));
    put_body(arena, event, "requestObject", doc_get(payload, "request"));
    put_body(arena, event, "responseObject", doc_get(payload, "response"));
    return event;
}
