/* DefaultBinder. Mirrors pkg/scheduler/framework/plugins/defaultbinder/default_binder.go. Simon is the name of the
 * binder in the FGD paper's simulator. See Bind there. */
#include "plugins/registry.h"

/* There is nothing to do here, because the world makes the binding once a plugin has accepted the pod. */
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

const struct plugin plugin_simon = {
    .name = "Simon",
    .summary = "binds every pod, under the name that the FGD paper's configurations use",
    .points = AT(BIND),
    .bind = bind,
};
