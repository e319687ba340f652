/* Reads the output of `kubectl get --watch --output-watch-events`. Each event is a WatchEvent, which is defined in
 * staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/watch.go in Kubernetes' source. scripts/record.sh writes the same
 * events, with markers of the types LISTING and END that say when it listed the objects and when it stopped.
 *
 * Events have an order, their resourceVersion, but no time. Times are estimated from timestamps in the objects. */
#pragma once

#include "readers/recordings/observations.h"

/* A resourceVersion, and a time that it is known not to precede. */
struct anchor {
    int64_t version, time_us;
};

enum { WATCHED_PODS, WATCHED_NODES, WATCHED_KINDS };

/* To initialise this, zero it and set `observations.pod_reader`. */
struct watch_reader {
    struct observations observations;
    VEC(struct anchor) anchors;
    struct moment first_change; /* The earliest event that is not part of a listing. All zero until there is one. */
    struct watched_kind {
        const char *file;
        VEC(struct anchor) relistings; /* Where each listing after the first began. */
        /* The highest resourceVersion so far, and the highest before the current run of ADDED events. */
        int64_t last_version, version_before_run;
        int64_t listed_us, ended_us; /* From the markers of record.sh, or 0. */
    } kinds[WATCHED_KINDS];

    /* These are about the file that is being read. */
    bool is_marked, in_listing;
    size_t run_start; /* The first observation of the current run of ADDED events, or SIZE_MAX. */
    int64_t last_anchor_us;
};

void watch_begin_file(struct watch_reader *watch);

static inline bool is_watch_event(const struct doc *doc)
{
    return doc_get(doc, "type") && !doc_get(doc, "metadata") && (doc_get(doc, "object") || doc_get(doc, "time"));
}

/* Reads an event, a marker, or a listed object that follows a marker. Returns the object if it is neither a pod nor a
 * node, and otherwise NULL. */
const struct doc *watch_read(struct watch_reader *watch, const struct doc *doc);

/* Gives the observations their times, and sets the recording's kind, start and end. */
void watch_finish(struct watch_reader *watch, struct recording *recording);
void watch_free(struct watch_reader *watch);
