/* A gang in one run, as schedulers and plugins see it. The world keeps it up to date. */
#pragma once

#include "model/gang_spec.h"

/* The reasons that are given for a gang's pod that waits. */
#define REASON_REST_OF_GANG "the rest of its gang has no place"
#define REASON_SMALL_GANG "too few pods of its gang exist"
#define REASON_NO_GROUP "PodGroup not found"

struct gang {
    const struct gang_spec *spec;
    uint64_t number; /* Rises with each gang of the run. */
    int64_t created_us;
    VEC(const struct pod *) members; /* Its pods that exist in the API server, except those with scheduling gates. */
    int32_t bound, terminating;      /* `bound` includes the terminating pods. */
    int32_t finished;                /* Pods that have done their part, and will not come back. */

    /* For a Permit plugin's own use. */
    struct gang_attempts {
        int32_t waiting;
        int32_t failed_members; /* How many members failed at `member_failed_us`. */
        bool was_rejected;
        int64_t member_failed_us, rejected_us, retry_us;
    } attempts;
};

/* How many members count towards the gang's minimum. */
static inline int32_t gang_counted_members(const struct gang *gang)
{
    return gang->bound - gang->terminating + gang->finished;
}
