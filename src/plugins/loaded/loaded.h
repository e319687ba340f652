/* Plugins from shared libraries, behind include/podsim/plugin.h. */
#pragma once

#include "podsim/plugin.h"
#include "sched/plugin.h"

struct loaded_plugin {
    struct plugin plugin;
    const struct podsim_plugin *own;
};

/* library.c. Adds the library's plugin to the registry for the rest of the process. Call it before any thread runs. */
const struct plugin *plugin_load(const char *path, struct where where, struct error *err);

/* adapter.c */
struct loaded_plugin plugin_adapt(const struct podsim_plugin *own);
