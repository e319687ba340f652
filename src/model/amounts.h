/* Lists of resources with a quantity for each, like Kubernetes' ResourceList. */
#pragma once

#include "model/read_context.h"

struct amount {
    int resource;
    int64_t value;
};
typedef LIST(struct amount) amount_list;

/* Reads a map such as {cpu: 4, nvidia.com/gpu: 2}. As in a quota, "requests.cpu" is another way to write "cpu". */
amount_list amounts_read(struct read_context *in, const struct doc *map);

static inline int64_t amounts_get(amount_list amounts, int resource, int64_t fallback)
{
    FOR_EACH (amount, amounts)
        if (amount->resource == resource)
            return amount->value;
    return fallback;
}
