/* Holds the custom resources of the files until the last file has been read, and then turns them into the workloads
 * that podsim simulates. A zeroed struct is empty. */
#pragma once

#include "readers/dumps/custom/descriptions.h"
#include "readers/dumps/found_workloads.h"

struct custom_objects {
    struct arena arena;
    kind_descriptions descriptions;
    VEC(const struct doc *) held;
    struct map owners;             /* The objects that own a pod, a workload or an autoscaler in the files. */
    struct map owners_of_finished; /* Those of them that own a pod that has ended. */
    struct map scaling_from_zero;  /* The indexes of the autoscalers that were made with scalesFromZero. */
};

/* Gets each held object once. `made` lists the objects that stand for it, and is NULL unless its kind is
 * described as one that makes some. */
typedef void custom_object_visitor(void *context, const struct doc *object, struct doc *made);

/* Whether an object that podsim does not otherwise use could make pods. */
bool custom_objects_may_hold(const struct doc *object);
void custom_objects_hold(struct custom_objects *custom, const struct doc *object);

/* Records that the owners of this pod, workload or autoscaler have acted already. */
void custom_objects_note_owners(struct read_context *in, struct custom_objects *custom, const struct doc *object);

/* An object that has a pod template, but no description and no pods, is an error unless `skips_unknown` is set. */
void custom_objects_expand(struct read_context *in, struct custom_objects *custom, struct found_workloads *found,
                           const struct objects *objects, bool skips_unknown, custom_object_visitor *visit,
                           void *context);

void custom_objects_free(struct custom_objects *custom);
