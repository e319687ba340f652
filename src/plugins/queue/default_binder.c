#include "plugins/registry.h"

/* The world makes the binding once a plugin has taken the pod. */
static bool bind(void *state, const struct pod *pod, const struct node *node)
{
    return true;
}

const struct plugin plugin_default_binder = {
    .name = "DefaultBinder",
    .summary = "binds every pod",
    .points = AT(BIND),
    .bind = bind,
};
