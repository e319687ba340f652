/* Turns the entries of an audit log into observations of pods and nodes. audit.h says where the format is specified. */
#include "readers/recordings/audit.h"

#include "base/hash.h"
#include "model/pod_doc.h"
#include "readers/recordings/collections.h"
#include "text/field.h"

struct entry {
    const struct doc *event, *request, *response;
    const char *verb, *subresource, *name;
    struct observation base;
};

static bool is(const char *text, const char *wanted)
{
    return strcmp(text, wanted) == 0;
}

/* Returns the object as it stood after the request, or NULL if the entry does not have all of it. */
static const struct doc *whole_object(const struct entry *entry, const char *kind)
{
    if (doc_text_is(entry->response, "kind", kind))
        return entry->response;
    return (is(entry->verb, "create") || is(entry->verb, "update")) && doc_text_is(entry->request, "kind", kind)
               ? entry->request
               : NULL;
}

static int64_t version_of(struct read_context *in, const struct doc *object)
{
    return field_integer(*doc_text_at(object, "metadata.resourceVersion") ? doc_at(object, "metadata.resourceVersion")
                                                                          : NULL,
                         0, 0, INT64_MAX, in->err);
}

static bool has_no_grace(const struct entry *entry)
{
    return doc_text_is(entry->request, "gracePeriodSeconds", "0") ||
           g_regex_match_simple("[?&]gracePeriodSeconds=0(&|$)", doc_text_at(entry->event, "requestURI"), G_REGEX_RAW,
                                0);
}

/* Returns whether the request removed the pod from the API server, and did not merely start its grace period. */
static bool removes_at_once(const struct entry *entry)
{
    const struct doc *pod = whole_object(entry, "Pod");
    /* The response to a deletecollection lists the pods as they were before it. */
    if (is(entry->verb, "deletecollection"))
        return has_no_grace(entry) || !*doc_text_at(pod, "spec.nodeName");
    if (pod && doc_at(pod, "metadata.deletionTimestamp"))
        return doc_text_is(pod, "metadata.deletionGracePeriodSeconds", "0");
    return is(entry->verb, "delete") && (entry->response || has_no_grace(entry));
}

/* The API server takes only these parts from the body of a request, and leaves the others as they are. */
static uint8_t parts_written(const struct entry *entry)
{
    if (doc_text_is(entry->response, "kind", "Pod") || is(entry->verb, "create"))
        return ALL_PARTS;
    return is(entry->subresource, "resize")   ? PART_CONTAINERS
           : is(entry->subresource, "status") ? PART_METADATA | PART_STATUS
                                              : ALL_PARTS & ~PART_STATUS;
}

static bool deletes(const struct entry *entry)
{
    return g_str_has_prefix(entry->verb, "delete");
}

/* Returns whether the request may change the pod's spec or labels. */
static bool is_edit(const struct entry *entry)
{
    return !deletes(entry) && !is(entry->subresource, "status") &&
           !doc_at(entry->response, "metadata.deletionTimestamp") && entry->request &&
           (entry->request->kind == DOC_LIST || doc_get(entry->request, "spec") ||
            doc_at(entry->request, "metadata.labels"));
}

/* Moves the observation to when its request arrived, if the entry says. */
static void date_by_arrival(struct read_context *in, const struct entry *entry, struct observation *observation)
{
    int64_t received_us = read_timestamp_us(in, doc_get(entry->event, "requestReceivedTimestamp"));
    if (received_us)
        observation->at = (struct moment){received_us, received_us};
}

static symbol namespace_of(struct read_context *in, const struct entry *entry)
{
    const struct doc *namespace = doc_at(entry->event, "objectRef.namespace");
    return namespace ? read_symbol(in, namespace) : read_namespace(in, entry->request);
}

static void read_whole_pod(struct audit_reader *audit, struct pod_observation observation, const struct doc *pod)
{
    struct arena scratch = {0};
    const char *name = doc_text_at(pod, "metadata.name");
    observation.name = *name ? name : *observation.name ? observation.name : doc_text_at(pod, "metadata.generateName");
    observation.flags |= observation.name == doc_text_at(pod, "metadata.generateName") ? OBSERVED_UNNAMED : 0;
    /* The body of a request may omit the namespace, which is in the request's URL. */
    if (!doc_at(pod, "metadata.namespace")) {
        struct doc *copy = doc_copy(&scratch, pod);
        pod_doc_set(&scratch, copy, "metadata", "namespace", observation.namespace);
        pod = copy;
    }
    observations_add_pod(&audit->observations, observation, pod, true);
    arena_free(&scratch);
}

static void read_pod(struct audit_reader *audit, const struct entry *entry)
{
    struct read_context *in = audit->observations.pod_reader->in;
    const char *uid = doc_text_at(entry->event, "objectRef.uid");
    const struct doc *whole = whole_object(entry, "Pod");
    struct pod_observation observation = {entry->base,
                                          entry->name,
                                          namespace_of(in, entry),
                                          .uid = *uid ? hash_text(0, uid) : 0,
                                          .parts = parts_written(entry),
                                          .where = entry->event->where};
    observation.base.is_gone = removes_at_once(entry);
    observation.base.version = whole == entry->response ? version_of(in, whole) : 0;
    observation.flags = deletes(entry)                                      ? OBSERVED_DELETING
                        : is(entry->subresource, "resize")                  ? OBSERVED_RESIZE
                        : is(entry->verb, "create") && !*entry->subresource ? OBSERVED_CREATION
                                                                            : 0;
    if (observation.flags & OBSERVED_CREATION && whole && whole == entry->response) {
        audit->has_versions |= observation.base.version != 0;
        observation.flags |= observation.base.version || doc_get(entry->event, "requestURI") ? 0 : OBSERVED_UNSTORED;
    }
    /* Date a creation or a binding by when its request arrived. That is the closest that the log comes to the time of
     * the scheduler's decision. Also, a pod may be bound before the entry for its creation is complete. The same goes
     * for the entry of an edit that lets it be bound. */
    if ((is(entry->verb, "create") && !is(entry->subresource, "eviction")) || is_edit(entry))
        date_by_arrival(in, entry, &observation.base);
    if (is(entry->subresource, "binding")) {
        observation.node =
            *doc_text_at(entry->request, "target.name") ? read_symbol(in, doc_at(entry->request, "target.name")) : NULL;
    } else if (is(entry->subresource, "eviction")) {
        observation.flags = OBSERVED_DELETING;
        observation.disruption = DISRUPTION_EVICTED;
    }
    if (whole)
        read_whole_pod(audit, observation, whole);
    else if (*observation.name && !(observation.flags & OBSERVED_CREATION))
        observations_add_pod(&audit->observations, observation, is(entry->verb, "patch") ? entry->request : NULL,
                             false);
}

static void read_node(struct audit_reader *audit, const struct entry *entry)
{
    struct read_context *in = audit->observations.pod_reader->in;
    const struct doc *whole = whole_object(entry, "Node"), *name = doc_at(whole, "metadata.name");
    struct node_observation observation = {entry->base,
                                           name ? read_symbol(in, name) : catalog_intern(in->catalog, entry->name),
                                           .is_patch = !whole,
                                           .is_creation = is(entry->verb, "create"),
                                           .is_request = whole != entry->response,
                                           .is_status = is(entry->subresource, "status")};
    observation.base.is_gone = deletes(entry) && !doc_first(doc_at(whole, "metadata.finalizers"));
    observation.base.version = observation.is_request ? 0 : version_of(in, whole);
    /* A node that waited for its finalizers goes with the last of them. */
    observation.base.is_gone |=
        doc_at(whole, "metadata.deletionTimestamp") && !doc_first(doc_at(whole, "metadata.finalizers"));
    if (whole || observation.base.is_gone || (is(entry->verb, "patch") && entry->request))
        observations_add_node(&audit->observations, observation,
                              whole                      ? whole
                              : observation.base.is_gone ? NULL
                                                         : entry->request);
}

/* A deletecollection lists the objects when it arrives, and then deletes them one by one, which may take long. */
static void read_collection(struct audit_reader *audit, struct entry entry, bool is_of_pods)
{
    struct read_context *in = audit->observations.pod_reader->in;
    const struct doc *list = entry.response;
    date_by_arrival(in, &entry, &entry.base);
    DOC_EACH (item, field_list(doc_get(list, "items"), in->err)) {
        struct arena scratch = {0};
        struct doc *object = doc_copy(&scratch, item);
        doc_put(object, "kind", doc_new_string(&scratch, is_of_pods ? "Pod" : "Node", item->where));
        entry.response = object;
        (is_of_pods ? read_pod : read_node)(audit, &entry);
        arena_free(&scratch);
    }
    if (doc_get(list, "items") || doc_text_is(list, "kind", is_of_pods ? "PodList" : "NodeList"))
        return;
    audit->without_selectors += !doc_get(entry.event, "requestURI") &&
                                !g_str_has_suffix(doc_text_at(entry.event, "user.username"), ":namespace-controller");
    entry.base.collection = collection_read(in, entry.event);
    entry.base.is_gone = !is_of_pods || has_no_grace(&entry);
    if (is_of_pods)
        vec_push(&audit->observations.pods,
                 (struct pod_observation){entry.base, "", namespace_of(in, &entry), .where = entry.event->where});
    else
        vec_push(&audit->observations.nodes, (struct node_observation){entry.base});
}

/* Returns whether the entry is for a write that completed, succeeded and was not a dry run. */
static bool took_effect(const struct entry *entry, struct error *err)
{
    const struct doc *event = entry->event;
    return g_strv_contains(NAMES("", "ResponseComplete"), doc_text_at(event, "stage")) &&
           g_strv_contains(NAMES("create", "update", "patch", "delete", "deletecollection"), entry->verb) &&
           field_integer(doc_at(event, "responseStatus.code"), 200, 0, INT32_MAX, err) < 300 &&
           !strstr(doc_text_at(event, "requestURI"), "dryRun=") && !doc_first(doc_get(entry->request, "dryRun")) &&
           !doc_first(doc_at(entry->request, "deleteOptions.dryRun"));
}

/* A client may choose its own audit IDs, so an ID alone does not tell one write from another. */
static bool is_repeated(struct audit_reader *audit, const struct entry *entry)
{
    const char *id = doc_text_at(entry->event, "auditID");
    uint64_t write = hash_text(hash_text((uint64_t)entry->base.at.time_us, id), entry->verb);
    size_t known = map_count(&audit->seen);
    return *id && map_number(&audit->seen, doc_hash(hash_text(hash_text(write, entry->name), entry->subresource),
                                                    entry->request)) < known;
}

/* Returns the request's or the response's body. A body that was too large to keep may have been replaced by a text. */
static const struct doc *body_of(const struct doc *event, const char *key)
{
    const struct doc *body = doc_get(event, key);
    return body && body->kind != DOC_SCALAR ? body : NULL;
}

/* The scheduler writes a pod's status too, but only while the pod waits. */
static bool is_from_kubelet(const struct doc *body)
{
    return body->kind == DOC_LIST || doc_at(body, "status.containerStatuses") ||
           !g_strv_contains(NAMES("", "Pending"), doc_text_at(body, "status.phase"));
}

static struct entry read_entry(struct read_context *in, const struct doc *event)
{
    const struct doc *stamp = doc_get(event, "stageTimestamp");
    int64_t time_us = read_timestamp_us(in, stamp ? stamp : field_required(event, "requestReceivedTimestamp", in->err));
    struct entry entry = {event,
                          body_of(event, "requestObject"),
                          body_of(event, "responseObject"),
                          doc_text_at(event, "verb"),
                          doc_text_at(event, "objectRef.subresource"),
                          doc_text_at(event, "objectRef.name"),
                          {{time_us, time_us}}};
    /* A server-side apply is a patch, even when it creates the object. */
    if (is(entry.verb, "patch") && !*entry.subresource && doc_text_is(event, "responseStatus.code", "201") &&
        doc_get(entry.request, "apiVersion"))
        entry.verb = "create";
    return entry;
}

const struct doc *audit_read(struct audit_reader *audit, const struct doc *event)
{
    struct read_context *in = audit->observations.pod_reader->in;
    struct entry entry = read_entry(in, event);
    if (!audit->events++)
        audit->first = event->where;
    audit->first_us = audit->first_us ? MIN(audit->first_us, entry.base.at.time_us) : entry.base.at.time_us;
    audit->last_us = MAX(audit->last_us, entry.base.at.time_us);
    if (!took_effect(&entry, in->err))
        return NULL;
    const char *resource = *doc_text_at(event, "objectRef.apiGroup") ? "" : doc_text_at(event, "objectRef.resource");
    /* Some schedulers bind through the older resource "bindings". */
    entry.subresource = is(resource, "bindings") ? "binding" : entry.subresource;
    bool is_pod = is(resource, "pods") || is(resource, "bindings");
    if (!is_pod && !is(resource, "nodes"))
        return deletes(&entry) || !doc_at(entry.response, "metadata.uid") ? NULL : entry.response;
    if (!g_strv_contains(NAMES("", "status", "binding", "eviction", "resize"), entry.subresource) ||
        is_repeated(audit, &entry))
        return NULL;
    bool has_body = entry.request || entry.response;
    audit->without_bodies += !has_body && !deletes(&entry);
    if (has_body && is(entry.subresource, "status")) {
        audit->has_pod_status |= is_pod && is_from_kubelet(entry.response ? entry.response : entry.request);
        audit->has_node_status |= !is_pod;
    }
    if (is(entry.verb, "deletecollection"))
        read_collection(audit, entry, is_pod);
    else
        (is_pod ? read_pod : read_node)(audit, &entry);
    return NULL;
}
