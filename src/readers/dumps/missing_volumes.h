/* A dump often lacks the claims and volumes that its pods use. They exist all the same, so they are made up, as ones
 * that every node can reach. */
#pragma once

#include "model/objects.h"

struct missing_volumes {
    struct read_context *in;
    struct storage *storage;
    bool had_claims;
    struct map claims;
};

/* Makes up the volumes that dumped claims are bound to. */
struct missing_volumes missing_volumes_begin(struct read_context *in, struct objects *objects);

/* For the spec of a pod from a real cluster. If it never ran there, and the files do hold claims, its own may truly be
 * missing. */
void missing_volumes_add(struct missing_volumes *missing, const struct pod_spec *spec, bool has_run);

void missing_volumes_end(struct missing_volumes *missing);
