/* Reads GKE's audit log, which Cloud Logging keeps as LogEntry objects with an AuditLog under protoPayload. See
 * cloud.google.com/kubernetes-engine/docs/how-to/audit-logging and .../docs/concepts/audit-policy. */
#pragma once

#include "text/doc.h"

/* Whether this is any entry of Cloud Logging. An export may hold other logs too. */
bool is_gke_entry(const struct doc *doc);

/* Returns the entry as the API server's audit event, or NULL if it is not about a request to the API server. */
const struct doc *gke_audit_event(struct arena *arena, const struct doc *entry);

/* Names the entry's cluster, or returns "". */
const char *gke_cluster(struct arena *arena, const struct doc *entry);
