/* Kubernetes' "a number or a percentage". All zero is absent. */
#pragma once

#include "text/doc.h"

struct portion {
    bool present, is_percent;
    int32_t value;
};

struct portion portion_read(const struct doc *value, struct portion fallback, struct error *err);

static inline int64_t portion_rounded_up(struct portion portion, int64_t whole)
{
    return portion.is_percent ? (portion.value * whole + 99) / 100 : portion.value;
}

static inline int64_t portion_rounded_down(struct portion portion, int64_t whole)
{
    return portion.is_percent ? portion.value * whole / 100 : portion.value;
}
