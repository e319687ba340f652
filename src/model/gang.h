/* A gang in one run, as schedulers and plugins see it. The world keeps it up to date. */
#pragma once

#include "model/gang_spec.h"

/* Why a gang's pod waits. */
#define REASON_REST_OF_GANG "the rest of its gang has no place"
#define REASON_SMALL_GANG "too few pods of its gang exist"
#define REASON_NO_GROUP "PodGroup not found"

struct gang {
    const struct gang_spec *spec;
    uint64_t number; /* Rises with each gang of the run. */
    int64_t created_us;
    VEC(const struct pod *) members; /* Those that the API server has, but for gated ones. */
    int32_t bound, terminating;      /* The first includes the second. */
    int32_t finished;                /* They have done their part, and will not come back. */

    /* For a Permit plugin's own use. */
    struct gang_attempts {
        int32_t waiting;
        int32_t failed_members; /* At `member_failed_us`. */
        bool was_rejected;
        int64_t member_failed_us, rejected_us, retry_us;
    } attempts;
};

/* The members that count towards its minimum. */
static inline int32_t gang_strength(const struct gang *gang)
{
    return gang->bound - gang->terminating + gang->finished;
}
