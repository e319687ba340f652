/* `kubectl get --watch --output-watch-events`, and what scripts/record.sh writes. */
#pragma once

#include "readers/recordings/observations.h"

/* A resource version, and a time that it is known not to precede. */
struct anchor {
    int64_t version, time_us;
};

enum { WATCHED_PODS, WATCHED_NODES, WATCHED_KINDS };

/* All zero but the sightings' intake is ready. */
struct watch_reader {
    struct observations observations;
    VEC(struct anchor) anchors;
    struct moment first_change; /* All zero until there is one. */
    struct watched_kind {
        const char *file;
        VEC(struct anchor) relistings; /* Where each listing after the first began. */
        int64_t last_version, version_before_run;
        int64_t listed_us, ended_us; /* The times are the recorder's, or 0. */
    } kinds[WATCHED_KINDS];

    /* Of the file that is being read. */
    bool is_marked, in_listing;
    size_t run_start; /* The first sighting of the present run of ADDED events. */
    int64_t last_anchor_us;
};

void watch_begin_file(struct watch_reader *watch);

static inline bool is_watch_event(const struct doc *doc)
{
    return doc_get(doc, "type") && !doc_get(doc, "metadata") && (doc_get(doc, "object") || doc_get(doc, "time"));
}

/* Reads an event or, after the recorder's mark, a listed object. Returns the object if it is neither a pod nor a node.
 */
const struct doc *watch_read(struct watch_reader *watch, const struct doc *doc);

/* Gives the sightings their times, and the recording its start and its end. */
void watch_finish(struct watch_reader *watch, struct recording *recording);
void watch_free(struct watch_reader *watch);
