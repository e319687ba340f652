/* Finds and removes the cluster's objects by their kind and name. */
#pragma once

#include "model/objects.h"

/* Returns the Node, Pod, workload, budget, autoscaler, quota, claim, volume or module's document of this name, as the
 * type that struct object gives for its kind. Returns NULL for other kinds. The result is valid until `objects`
 * changes. */
const void *objects_find(const struct objects *objects, struct object_name name);

/* Removes all that was read from the object, except for a workload's controller. */
void objects_remove(struct objects *objects, struct object_name name);

/* Whether the text is the object's NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME. */
bool object_name_matches(struct object_name name, const char *text);
