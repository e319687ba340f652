/* Makes up the PersistentVolumeClaims and PersistentVolumes that a dump's pods use but that the dump lacks. They must
 * exist in the real cluster, so each is taken to be bound, and reachable from every node. */
#pragma once

#include "model/objects.h"

struct missing_volumes {
    struct read_context *in;
    struct storage *storage;
    bool had_claims;   /* The files hold at least one PersistentVolumeClaim. */
    struct map claims; /* The set of known claims, by namespace and name. */
};

/* Starts by making up the volumes that dumped claims are bound to. */
struct missing_volumes missing_volumes_begin(struct read_context *in, struct objects *objects);

/* Makes up the claims that a pod from a real cluster uses, and their volumes. It makes none if the pod never ran there
 * and the files do hold claims, because the pod's claims may then really be missing. */
void missing_volumes_add(struct missing_volumes *missing, const struct pod_spec *spec, bool has_run);

void missing_volumes_end(struct missing_volumes *missing);
