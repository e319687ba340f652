/* FirstInFirstOut, which has no upstream file. It is an example of a queue order. A pod that does not fit keeps its
 * place, but does not block those behind it. */
#include "plugins/registry.h"

/* With equal keys, the order of submission decides. */
static struct queue_key queue_sort(void *state, const struct pod *pod, int64_t timestamp_us)
{
    return (struct queue_key){0, 0};
}

const struct plugin plugin_first_in_first_out = {
    .name = "FirstInFirstOut",
    .summary = "attempts pods in the order of their submission, whatever their priority",
    .points = AT(QUEUE_SORT),
    .dependence = DEPENDS_ON_CLUSTER,
    .queue_sort = queue_sort,
    .overrides_backoff = true,
};
