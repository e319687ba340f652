/* The API server's audit log, at the level Request or RequestResponse. */
#pragma once

#include "readers/recordings/observations.h"

/* All zero but the sightings' intake is ready. */
struct audit_reader {
    struct observations observations;
    int64_t first_us, last_us;
    size_t events, without_bodies, json_patches;
    struct where first;
};

static inline bool is_audit_event(const struct doc *doc)
{
    return doc_get(doc, "auditID") || (doc_get(doc, "verb") && doc_get(doc, "objectRef"));
}

/* Returns the object that the event wrote, if it is whole and neither a pod nor a node. */
const struct doc *audit_read(struct audit_reader *audit, const struct doc *event);

/* Gives the recording its start and its end. */
void audit_finish(struct audit_reader *audit, struct recording *recording);
