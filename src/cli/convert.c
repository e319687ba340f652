/* The command `podsim convert`, which writes any input as a native trace and a cluster file. */
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/setup.h"
#include "present/humanize.h"
#include "readers/pool_settings.h"
#include "text/json_writer.h"
#include "text/output_file.h"
#include "writers/native_writer.h"

struct destination {
    const char *trace, *cluster;
};

/* A path that ends in .csv or .csv.gz names the trace, and the cluster file goes beside it. Any other path names a
 * folder for both. */
static struct destination destination_of(struct arena *arena, const char *path)
{
    if (g_str_has_suffix(path, ".csv") || g_str_has_suffix(path, ".csv.gz"))
        return (struct destination){
            path, arena_format(arena, "%.*s.cluster.yaml", (int)(g_strrstr(path, ".csv") - path), path)};
    const char *slash = g_str_has_suffix(path, "/") ? "" : "/";
    return (struct destination){arena_format(arena, "%s%strace.csv", path, slash),
                                arena_format(arena, "%s%scluster.yaml", path, slash)};
}

static void print_result(const struct arguments *arguments, struct destination to, size_t rows, size_t objects)
{
    if (!flag_value(arguments, "--json")) {
        printf("Wrote %s to %s, and %s to %s.\n", humanize_count((double)rows, "event").text, to.trace,
               humanize_count((double)objects, "object").text, to.cluster);
        return;
    }
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_string(json, "trace", to.trace);
    json_string(json, "cluster", to.cluster);
    json_integer(json, "events", (int64_t)rows);
    json_integer(json, "objects", (int64_t)objects);
    json_end_map(json);
    json_print_line(json, stdout);
}

static void write_files(const struct arguments *arguments, const struct scenario *scenario, uint64_t seed,
                        struct destination to, struct error *err)
{

    FILE *objects = !output_check(to.trace, err) ? NULL : output_open(to.cluster, err),
         *events = objects ? output_open(to.trace, err) : NULL;
    struct aliases aliases = {flag_value(arguments, "--anonymize") || flag_value(arguments, "--anonymise")};
    struct cluster_file cluster = {scenario, &aliases, objects};
    size_t rows = 0;
    if (events) {
        cluster_file_write(&cluster, seed);
        rows = native_write(&cluster, seed, events);
        output_close(events, to.trace, err);
    }
    if (objects)
        output_close(objects, to.cluster, err);
    if (!failed(err))
        print_result(arguments, to, rows, cluster.objects);
    cluster_file_free(&cluster);
    aliases_free(&aliases);
}

static void warn_of_setting(const char *key)
{
    fprintf(stderr, "warning: the scenario's %s is a setting, and is not written out\n", key);
}

/* Warns about each setting that a replay of the written files will need again. That is all of them, except those
 * that only choose and read the input. */
static void warn_of_settings(const struct doc *settings, const struct scenario *scenario)
{
    DOC_EACH (setting, settings)
        if (!g_strv_contains(NAMES("name", "cluster", "workload", "variants", "sweep", "seeds", "kubernetes"),
                             setting->key))
            warn_of_setting(setting->key);
    for (const char *const *key = NAMES("workload.load", "workload.jitter", "workload.fill", "workload.resubmit",
                                        "cluster.repack", "cluster.poolLabel", "cluster.catalog");
         *key; key++)
        if (doc_at(settings, *key))
            warn_of_setting(*key);
    DOC_EACH (pool, doc_at(settings, "cluster.pools")) {
        const struct pool *made =
            map_get(&scenario->fleet->pools_by_name, (uintptr_t)catalog_find(scenario->catalog, pool->key));
        bool replaces_nodes = made && !made->node_templates.items[0]->is_derived;
        bool makes_nodes = (pool_describes_nodes(pool) && !replaces_nodes) || doc_get(pool, "load");
        if (!makes_nodes || doc_get(pool, "max") || doc_get(pool, "spot") || doc_get(pool, "idleWatts"))
            warn_of_setting(FORMAT("cluster.pools.%s", pool->key));
    }
}

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    const struct doc *path = flag_required(arguments, "--output", err);
    flags_refuse(arguments, NAMES("--engine"), "convert schedules nothing", err);
    flags_refuse(arguments, NAMES("--apply", "--namespace"), "give it when you replay the written files", err);
    bool is_ready = setup_begin(&setup, arguments, err);
    if (is_ready && doc_at(setup.settings, "cluster.apply")) {
        warn_of_setting("cluster.apply");
        doc_remove((struct doc *)doc_get(setup.settings, "cluster"), "apply");
    }
    loader_keep_documents(setup.runner.loader);
    const struct variant *variant = is_ready ? setup_load(&setup, err) : NULL;

    struct destination to = variant ? destination_of(&arguments->arena, path->text) : (struct destination){0};
    if (variant && outputs_check_not_input(to.trace, arguments, &setup.runner, err) &&
        outputs_check_not_input(to.cluster, arguments, &setup.runner, err)) {
        warn_of_settings(setup.settings, variant->scenario);
        write_files(arguments, variant->scenario, setup.seeds.first, to, err);
    }
    setup_end(&setup, err);
    return EXIT_DONE;
}

const struct command command_convert = {
    .name = "convert",
    .operands = "[SCENARIO]",
    .summary = "write a recording, a dump or any trace as a native trace and a cluster file",
    .description =
        "Writes trace.csv and cluster.yaml, which replay like the inputs, and hold only what bears on scheduling.",
    .example = "podsim convert --trace recording/ -o monday --anonymize\npodsim run --cluster monday/cluster.yaml "
               "--trace monday/trace.csv",
    .max_operands = 1,
    .flags = {FLAGS({"--output", "PATH", "a folder; or NAME.csv[.gz], which gets NAME.cluster.yaml beside it",
                     .letter = 'o'},
                    {"--anonymize", NULL, "replace every word but Kubernetes' own with a made-up one"},
                    {"--anonymise", NULL, "the same"}),
              input_flags},
    .run = run,
};
