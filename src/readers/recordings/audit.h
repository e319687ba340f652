/* Reads the API server's audit log, written at the level Request or RequestResponse. Each entry is an audit.k8s.io/v1
 * Event, which is defined in staging/src/k8s.io/apiserver/pkg/apis/audit/v1/types.go in Kubernetes' source. */
#pragma once

#include "readers/recordings/observations.h"

/* To initialise this, zero it and set `observations.pod_reader` and `observations.is_unordered`. */
struct audit_reader {
    struct observations observations;
    int64_t first_us, last_us;
    /* The numbers of entries: all of them, writes to pods and nodes that were logged without a body, and deletions of
     * collections that were logged with neither their URI nor their result. */
    size_t events, without_bodies, without_selectors;
    bool has_pod_status, has_node_status; /* It shows what kubelets write to that subresource. */
    bool has_versions;                    /* The response to a pod's creation has had a resourceVersion. */
    struct map seen;    /* The set of the writes so far. A log that was shipped or exported twice repeats some. */
    struct where first; /* The place of the first entry. */
};

static inline bool is_audit_event(const struct doc *doc)
{
    return doc_get(doc, "auditID") || (doc_get(doc, "verb") && doc_get(doc, "objectRef"));
}

/* Reads one entry. A write to a pod or a node becomes an observation. If the entry shows the whole of some other object
 * that it wrote, that object is returned; otherwise the result is NULL. */
const struct doc *audit_read(struct audit_reader *audit, const struct doc *event);

/* Sets the recording's kind, start and end. Reports an error if the log shows no whole pod, and warns of entries that
 * could not be used. */
void audit_finish(struct audit_reader *audit, struct recording *recording);
void audit_free(struct audit_reader *audit);
