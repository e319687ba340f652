/* Turns the list of modules into an array, and calls the modules' hooks while a scenario is loaded. */
#include "scenario/modules.h"

#include "base/check.h"

#define MODULE(name) extern const struct module module_##name;
#include "scenario/module_list.h"
#undef MODULE

#define MODULE(name) &module_##name,
const struct module *const all_modules[] = {
#include "scenario/module_list.h" /* NOLINT(readability-duplicate-include) */
    NULL,
};
#undef MODULE

#define MODULE(name) INCLUDE_KEYS_AT(&module_##name.keys, NULL),
const struct key module_keys[] = {
#include "scenario/module_list.h" /* NOLINT(readability-duplicate-include) */
    {0},
};

void modules_register_kinds(struct catalog *catalog)
{
    VEC(const struct object_kind *) kinds = {0};
    FOR_EACH_MODULE (module)
        for (const struct object_kind *kind = (*module)->kinds; kind && kind->name; kind++) {
            /* Without its fields, `convert` could not write a custom resource. */
            CHECK(kind->fields || !kind->group);
            vec_push(&kinds, kind);
        }
    arena_keep(&catalog->arena, &catalog->module_kinds, &kinds);
}

void modules_claim_pools(const struct module_loading *loading, symbol_array *names)
{
    FOR_EACH_MODULE (module)
        if ((*module)->claim_pools)
            (*module)->claim_pools(loading, names);
}
const struct doc *modules_add_settings(struct read_context *in, const struct objects *objects,
                                       const struct doc *settings)
{
    FOR_EACH_MODULE (module)
        if ((*module)->add_settings && !failed(in->err))
            settings = (*module)->add_settings(in, objects, settings);
    return settings;
}

void modules_read_cluster(const struct module_loading *loading)
{
    struct read_context *in = loading->in;
    FOR_EACH_MODULE (item) {
        const struct module *module = *item;
        void *settings = arena_alloc(&in->catalog->arena, module->settings_size);
        vec_push(&loading->scenario->modules, (struct active_module){module, settings});
        keys_read(module->keys, loading->document, settings, in->err);
        if (module->read_cluster && !failed(in->err))
            module->read_cluster(loading, settings);
    }
}

void modules_read_events(const struct module_loading *loading)
{
    FOR_EACH (active, loading->scenario->modules)
        if (active->module->read_events && !failed(loading->in->err))
            active->module->read_events(loading, (void *)active->settings);
}

void modules_configure(const struct module_loading *loading)
{
    struct scenario *scenario = loading->scenario;
    size_t kept = 0;
    FOR_EACH (active, scenario->modules)
        if (!failed(loading->in->err) &&
            (!active->module->configure || active->module->configure(loading, (void *)active->settings)))
            scenario->modules.items[kept++] = *active;
    scenario->modules.count = kept;
}
