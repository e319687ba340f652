/* Decides whether a configuration is that of a recording's scheduler. */
#pragma once

#include "sim/verify/verification.h"
#include "study/inference/inference.h"

enum match {
    MATCH_YES,
    MATCH_TOO_FEW_AGREE,
    MATCH_BEATEN, /* Another configuration explains the recording clearly better. */
    /* With these two it is unknown. */
    MATCH_NOTHING_JUDGED,
    MATCH_UNTOLD, /* The recording cannot even tell spreading from packing. */
};

/* `is_inferred` says that the verified configuration is the inference's own result. */
static inline enum match match_of(const struct verification *found, const struct inference *inference, bool is_inferred)
{
    enum { LEAST_PERCENT_AGREED = 95, LEAST_CONTESTED = 50 };
    if (!found->decisions)
        return MATCH_NOTHING_JUDGED;
    if (100 * found->agreed < LEAST_PERCENT_AGREED * found->decisions)
        return MATCH_TOO_FEW_AGREE;
    if (inference->is_clearly_better && !is_inferred)
        return MATCH_BEATEN;
    return (inference->obstacle ? found->contested >= LEAST_CONTESTED : inference->tells_direction) ? MATCH_YES
                                                                                                    : MATCH_UNTOLD;
}
