/* Ties the objects of dynamic resource allocation to the nodes and pods, once all the files have been read. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

/* Makes the inventory if the objects have changed, and gives each node its devices. It also looks up the claims of the
 * specs from the catalog's `first_spec` on. */
void device_links_make(struct read_context *in, struct objects *objects, size_t first_spec);

/* Gives every state of the recording's nodes its devices. Call it after device_links_make. */
void device_links_equip_recording(struct catalog *catalog, const struct objects *objects, struct recording *recording);

/* For a file of pods that has claims or templates of its own: returns a stand-in for `cluster` that has those too. */
const struct objects *device_links_with_pod_file(struct read_context *in, const struct objects *cluster,
                                                 const struct objects *file);

/* Makes a run use the claims of the file, which the cluster lacks. The spec must have been made with the stand-in. */
void device_links_mark_pod_file(const struct pod_spec *spec, const struct objects *file);
