/* A number or a percentage, like Kubernetes' IntOrString in maxUnavailable. A zeroed struct is an absent value. */
#pragma once

#include "text/doc.h"

struct int_or_percent {
    bool present, is_percent;
    int32_t value;
};

struct int_or_percent int_or_percent_read(const struct doc *value, struct int_or_percent fallback, struct error *err);

static inline int64_t int_or_percent_rounded_up(struct int_or_percent int_or_percent, int64_t whole)
{
    return int_or_percent.is_percent ? (int_or_percent.value * whole + 99) / 100 : int_or_percent.value;
}

static inline int64_t int_or_percent_rounded_down(struct int_or_percent int_or_percent, int64_t whole)
{
    return int_or_percent.is_percent ? int_or_percent.value * whole / 100 : int_or_percent.value;
}
