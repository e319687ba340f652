/* The fuzz target for whole inputs: it splits the bytes into a scenario and its files, loads them, and runs a few
 * steps. */
#include <glib/gstdio.h>

#include "base/check.h"
#include "fuzz/targets.h"
#include "metrics/meter.h"
#include "scenario/loader.h"
#include "scenario/settings.h"

enum { MOST_FILES = 16, MOST_NODES = 100, MOST_STEPS = 200 };

static const struct {
    const char *prefix, *key;
    bool is_list;
} roles[] = {{"cluster", "cluster.files", true},
             {"trace", "workload.traces", true},
             {"config", "config"},
             {"mapping", "workload.mapping"},
             {"descheduler", "descheduler.policy"}};

static void simulate(const struct scenario *scenario)
{
    struct results results = {0};
    struct world *world = world_create(scenario, 1, NULL);
    struct meter *meter = meter_create(world, scenario, (struct meter_options){0}, &results);
    world_start(world);
    int steps = 0;
    while (steps < MOST_STEPS && world_step(world))
        steps++;
    if (steps < MOST_STEPS) {
        world_finish(world);
        meter_report(meter);
    }
    meter_destroy(meter);
    world_destroy(world);
    results_free(&results);
}

static void name_files(struct arena *arena, struct doc *settings, const GPtrArray *paths, struct error *err)
{
    for (size_t role = 0; role < COUNT_OF(roles); role++) {
        struct doc *list = doc_new(arena, DOC_LIST, settings->where);
        for (guint i = 1; i < paths->len; i++)
            if (g_str_has_prefix(strrchr(paths->pdata[i], '/') + 1, roles[role].prefix))
                doc_append(list, NULL, doc_new_string(arena, paths->pdata[i], settings->where));
        if (list->first)
            settings_put(arena, settings, roles[role].key, roles[role].is_list ? list : list->last, err);
    }
}

static void load(const GPtrArray *paths)
{
    struct arena arena = {0};
    struct error err = {0};
    struct loader *loader = loader_create();
    struct doc *settings = settings_read(&arena, paths->pdata[0], &err);
    if (settings)
        name_files(&arena, settings, paths, &err);
    const struct scenario *scenario =
        failed(&err) ? NULL : loader_load(loader, settings, "fuzz", &(struct warnings){0}, &err);
    if (scenario && scenario->nodes.count <= MOST_NODES)
        simulate(scenario);
    loader_destroy(loader);
    arena_free(&arena);
}

void fuzz_bundle(const char *text)
{
    g_autofree char *folder = g_dir_make_tmp("podsim-fuzz-XXXXXX", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", BUNDLE_MARK, MOST_FILES);
    for (char **part = parts; *part; part++) {
        size_t length = part == parts ? 0 : strspn(*part, "abcdefghijklmnopqrstuvwxyz0123456789.");
        const char *name = g_ascii_islower(**part) && length ? FORMAT("%.*s", (int)MIN(length, 30), *part) : "SCENARIO";
        char *path = g_build_filename(folder, name, NULL);
        g_ptr_array_add(paths, path);
        CHECK(g_file_set_contents_full(path, *part + length + ((*part)[length] == '\n'), -1, G_FILE_SET_CONTENTS_NONE,
                                       0600, NULL));
    }
    load(paths);
    for (guint i = 0; i < paths->len; i++)
        g_unlink(paths->pdata[i]);
    g_rmdir(folder);
}
