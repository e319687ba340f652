/* Opens a plugin's shared library, checks what it defines, and registers it. */
#include <dlfcn.h>

#include "plugins/loaded/loaded.h"
#include "plugins/registry.h"

enum { LOADED_PLUGIN_LIMIT = 16 };

static size_t count_loaded(void)
{
    size_t count = 0;
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++)
        count += entry->plugin->configure_loaded != NULL;
    return count;
}

static bool check(const struct podsim_plugin *own, const char *path, struct where where, struct error *err)
{
    if (!own)
        return error_at(err, where, "define it as examples/plugin/keep_gpus_free.c does",
                        "%s does not define podsim_plugin", path);
    if (!own->version || own->version > PODSIM_PLUGIN_VERSION)
        return error_at(err, where, "set .version = PODSIM_PLUGIN_VERSION, and build it with this podsim's header",
                        "%s is for version %u of the plugin interface, but this podsim has version %d", path,
                        own->version, PODSIM_PLUGIN_VERSION);
    if (!own->name || !g_regex_match_simple("^[A-Za-z][A-Za-z0-9_-]*\\z", own->name, G_REGEX_RAW, 0))
        return error_at(err, where, "use letters, digits, - and _", "the plugin in %s has no proper name", path);
    if (plugin_named(own->name))
        return error_at(err, where, "give it another name", "there is already a plugin called %s", own->name);
    return own->filter || own->score || own->queue_order ||
           error_at(err, where, "set .filter, .score or .queue_order",
                    "the plugin %s has no hook that decides anything", own->name);
}

const struct plugin *plugin_load(const char *path, struct where where, struct error *err)
{
    /* A bare name would be looked for among the system's libraries. */
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    void *library = dlopen(whole, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_at(err, where, "build it with cc -shared -fPIC", "cannot load the plugin: %s", dlerror());
        return NULL;
    }
    const struct podsim_plugin *own = dlsym(library, "podsim_plugin");
    if (!check(own, path, where, err))
        return NULL;
    if (count_loaded() == LOADED_PLUGIN_LIMIT) {
        error_at(err, where, "load fewer", "the plugins are past the limit of %d", LOADED_PLUGIN_LIMIT);
        return NULL;
    }
    struct loaded_plugin adapted = plugin_adapt(own), *kept = g_memdup2(&adapted, sizeof adapted);
    plugin_register(&kept->plugin);
    return &kept->plugin;
}
