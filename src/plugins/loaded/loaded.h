/* Plugins that are loaded from shared libraries, and written against include/podsim/plugin.h. */
#pragma once

#include "podsim/plugin.h"
#include "sched/plugin.h"

struct loaded_plugin {
    struct plugin plugin;
    const struct podsim_plugin *own;
};

/* Adds the library's plugin to the registry for the rest of the process. Call it before any thread runs. Returns NULL
 * and fills `err` on failure. */
const struct plugin *plugin_load(const char *path, struct where where, struct error *err);

/* Wraps a library's table in the table of a built-in plugin. */
struct loaded_plugin plugin_adapt(const struct podsim_plugin *own);
