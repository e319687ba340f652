/* Turns the entries of an audit log into observations of pods and nodes. audit.h says where the format is specified. */
#include "readers/recordings/audit.h"

#include "base/hash.h"
#include "model/pod_doc.h"
#include "text/field.h"

struct entry {
    const struct doc *event, *request, *response;
    const char *verb, *subresource;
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

/* Returns whether the request removed the pod from the API server, and did not merely start its grace period. */
static bool removes_at_once(const struct entry *entry)
{
    const struct doc *pod = whole_object(entry, "Pod");
    if (pod && doc_at(pod, "metadata.deletionTimestamp"))
        return doc_text_is(pod, "metadata.deletionGracePeriodSeconds", "0");
    return is(entry->verb, "delete") && (entry->response || doc_text_is(entry->request, "gracePeriodSeconds", "0") ||
                                         g_regex_match_simple("[?&]gracePeriodSeconds=0(&|$)",
                                                              doc_text_at(entry->event, "requestURI"), G_REGEX_RAW, 0));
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
    struct pod_observation observation = {entry->base, doc_text_at(entry->event, "objectRef.name"),
                                          read_symbol(in, doc_at(entry->event, "objectRef.namespace")),
                                          .uid = *uid ? hash_text(0, uid) : 0, .where = entry->event->where};
    observation.base.is_gone = removes_at_once(entry);
    observation.flags = is(entry->verb, "delete")                           ? OBSERVED_DELETING
                        : is(entry->verb, "create") && !*entry->subresource ? OBSERVED_CREATION
                                                                            : 0;
    /* Date a creation or a binding by when its request arrived. That is the closest that the log comes to the time of
     * the scheduler's decision. Also, a pod may be bound before the entry for its creation is complete. */
    int64_t received_us = is(entry->verb, "create") && !is(entry->subresource, "eviction")
                              ? read_timestamp_us(in, doc_get(entry->event, "requestReceivedTimestamp"))
                              : 0;
    if (received_us)
        observation.base.at = (struct moment){received_us, received_us};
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
    struct node_observation observation = {
        entry->base, read_symbol(in, name ? name : doc_at(entry->event, "objectRef.name")), .is_patch = !whole};
    observation.base.is_gone = is(entry->verb, "delete") && !doc_at(whole, "metadata.finalizers");
    observation.is_creation = is(entry->verb, "create");
    if (whole || observation.base.is_gone ||
        (is(entry->verb, "patch") && entry->request && entry->request->kind == DOC_MAP))
        observations_add_node(&audit->observations, observation,
                              whole                      ? whole
                              : observation.base.is_gone ? NULL
                                                         : entry->request);
}

/* Returns whether the entry is for a write that completed, succeeded and was not a dry run. */
static bool took_effect(const struct entry *entry, struct error *err)
{
    const struct doc *event = entry->event;
    return g_strv_contains(NAMES("", "ResponseComplete"), doc_text_at(event, "stage")) &&
           g_strv_contains(NAMES("create", "update", "patch", "delete"), entry->verb) &&
           field_integer(doc_at(event, "responseStatus.code"), 200, 0, INT32_MAX, err) < 300 &&
           !strstr(doc_text_at(event, "requestURI"), "dryRun=") && !doc_get(entry->request, "dryRun") &&
           !doc_at(entry->request, "deleteOptions.dryRun");
}

const struct doc *audit_read(struct audit_reader *audit, const struct doc *event)
{
    struct read_context *in = audit->observations.pod_reader->in;
    const struct doc *stamp = doc_get(event, "stageTimestamp");
    int64_t time_us = read_timestamp_us(in, stamp ? stamp : field_required(event, "requestReceivedTimestamp", in->err));
    struct entry entry = {event,
                          doc_get(event, "requestObject"),
                          doc_get(event, "responseObject"),
                          doc_text_at(event, "verb"),
                          doc_text_at(event, "objectRef.subresource"),
                          {{time_us, time_us}}};
    if (!audit->events++)
        audit->first = event->where;
    audit->first_us = audit->first_us ? MIN(audit->first_us, time_us) : time_us;
    audit->last_us = MAX(audit->last_us, time_us);
    if (!took_effect(&entry, in->err))
        return NULL;
    const char *resource = *doc_text_at(event, "objectRef.apiGroup") ? "" : doc_text_at(event, "objectRef.resource");
    if (!is(resource, "pods") && !is(resource, "nodes"))
        return is(entry.verb, "delete") || !doc_at(entry.response, "metadata.uid") ? NULL : entry.response;
    if (!g_strv_contains(NAMES("", "status", "binding", "eviction"), entry.subresource))
        return NULL;
    audit->without_bodies += !entry.request && !entry.response && !is(entry.verb, "delete");
    audit->json_patches += entry.request && entry.request->kind == DOC_LIST && !entry.response;
    (is(resource, "pods") ? read_pod : read_node)(audit, &entry);
    return NULL;
}

void audit_finish(struct audit_reader *audit, struct recording *recording)
{
    struct read_context *in = audit->observations.pod_reader->in;
    bool has_pod = false;
    FOR_EACH (observation, audit->observations.pods)
        has_pod |= observation->spec || observation->reduced;
    if (!has_pod)
        error_at(in->err, (struct where){audit->first.file, 0},
                 "the audit policy must log writes to pods, pods/* and nodes at the level Request or RequestResponse",
                 audit->without_bodies ? "the audit log has pods only at the level Metadata, without what they ask for"
                                       : "the audit log shows no pod");
    if (audit->without_bodies)
        warnings_add(in->warnings,
                     "%s: %zu writes to pods and nodes are logged at the level Metadata, so what they did is missed",
                     audit->first.file, audit->without_bodies);
    if (audit->json_patches)
        warnings_add(in->warnings,
                     "%s: %zu JSON patches to pods and nodes are logged without their outcome, and are left out",
                     audit->first.file, audit->json_patches);
    recording->kind = RECORDING_AUDIT;
    recording->start_us = audit->first_us;
    recording->end_us = audit->last_us;
    recording->resolution_us = 0;
}
