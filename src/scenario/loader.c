/* Loads a scenario step by step; loader_load, at the end, gives the order. The parts that are costly to read (the
 * cluster's files, the workload, the nodes and the configuration) are cached under a hash of the settings that they
 * depend on, so that the variants of an experiment share them. */
#include "scenario/loader.h"

#include "base/check.h"
#include "base/clock.h"
#include "base/hash.h"
#include "config/config.h"
#include "config/presets.h"
#include "instances/cloud.h"
#include "plugins/loaded/loaded.h"
#include "readers/dumps/manifests.h"
#include "readers/overlay/overlay.h"
#include "readers/pool_settings.h"
#include "readers/traces/formats.h"
#include "readers/traces/traces.h"
#include "scenario/architecture.h"
#include "scenario/conversion.h"
#include "scenario/cost_split.h"
#include "scenario/followed_version.h"
#include "scenario/jobs.h"
#include "scenario/modules.h"
#include "scenario/options.h"
#include "scenario/pools/pools.h"
#include "scenario/recorded_settings.h"
#include "scenario/scenario_checks.h"
#include "scenario/scenario_keys.h"
#include "scenario/settings.h"
#include "scenario/shaping.h"
#include "scenario/typical_pods.h"
#include "scenario/usage.h"
#include "text/doc_reader.h"

struct loaded_cluster {
    struct objects objects;
    struct doc *tables;      /* The paths of the files that are tables, which are read with the traces. */
    struct doc *conversions; /* The Conversion objects among the files. */
    struct provenance provenance;
};

struct loaded_config {
    const struct doc *doc;
    struct provenance provenance;
};

struct loaded_fleet {
    struct fleet fleet;
    struct type_list types;
    struct provenance provenance;
};

struct loader {
    struct catalog *catalog;
    struct map parts;       /* The cache: each loaded part, by a hash of the settings that it depends on. */
    VEC(uint64_t) readings; /* The features of each version for which the input had to be read. */
    struct kubernetes_version last_shown; /* By the input of the last scenario. */
    VEC(struct loaded_cluster *) clusters;
    VEC(struct loaded_workload *) workloads;
    VEC(struct loaded_config *) configs;
    VEC(struct loaded_fleet *) fleets;
    VEC(struct scenario *) scenarios;
    bool calls_extenders;
    /* The scenario is being converted. It may be replayed under any configuration, so the loader works out
     * everything that some configuration could need. */
    bool is_converting;
    struct provenance plugins;
};

struct loader *loader_create(void)
{
    struct loader *loader = g_new0(struct loader, 1);
    loader->catalog = catalog_create();
    modules_register_kinds(loader->catalog);
    return loader;
}

void loader_keep_documents(struct loader *loader)
{
    loader->is_converting = loader->catalog->keeps_documents = true;
    loader->catalog->keeps_annotations = false;
}

void loader_allow_extenders(struct loader *loader)
{
    loader->calls_extenders = loader->catalog->keeps_documents = loader->catalog->keeps_annotations = true;
}

void loader_load_plugin(struct loader *loader, const struct doc *path, struct error *err)
{
    g_autofree char *content = NULL;
    size_t length = 0;
    if (plugin_load(path->text, path->where, err) && g_file_get_contents(path->text, &content, &length, NULL) &&
        content)
        vec_push(&loader->plugins.files,
                 (struct input_file){catalog_intern(loader->catalog, path->text), XXH64(content, length, 0)});
}

void loader_destroy(struct loader *loader)
{
    if (!loader)
        return;
    FOR_EACH (cluster, loader->clusters) {
        objects_free(&(*cluster)->objects);
        provenance_free(&(*cluster)->provenance);
    }
    FOR_EACH (workload, loader->workloads)
        loaded_workload_free(*workload);
    FOR_EACH (config, loader->configs)
        provenance_free(&(*config)->provenance);
    FOR_EACH (fleet, loader->fleets) {
        fleet_free(&(*fleet)->fleet);
        type_list_free(&(*fleet)->types);
        provenance_free(&(*fleet)->provenance);
    }
    FOR_EACH (scenario, loader->scenarios) {
        vec_free(&(*scenario)->nodes);
        vec_free(&(*scenario)->pods);
        vec_free(&(*scenario)->controllers);
        map_free(&(*scenario)->resizes);
        vec_free(&(*scenario)->later_nodes);
        vec_free(&(*scenario)->later_documents);
        vec_free(&(*scenario)->later_controllers);
        FOR_EACH (objects, (*scenario)->later_objects)
            objects_free(*objects);
        vec_free(&(*scenario)->later_objects);
        vec_free(&(*scenario)->modules);
        vec_free(&(*scenario)->inputs);
        vec_free(&(*scenario)->slice_starts_us);
        warnings_free(&(*scenario)->warnings);
    }
    vec_free(&loader->readings);
    vec_free(&loader->clusters);
    vec_free(&loader->workloads);
    vec_free(&loader->configs);
    vec_free(&loader->fleets);
    vec_free(&loader->scenarios);
    provenance_free(&loader->plugins);
    map_free(&loader->parts);
    catalog_destroy(loader->catalog);
    g_free(loader);
}

static uint64_t hash_paths(uint64_t hash, struct read_context *in, const struct doc *setting)
{
    if (setting && setting->kind != DOC_LIST)
        return hash_address(hash, setting_path(in, setting));
    DOC_EACH (item, setting)
        hash = hash_address(hash, setting_path(in, item));
    return hash;
}

/* Gives the scenario the input files and the warnings of a part that it uses. */
static void add_provenance(struct scenario *scenario, const struct provenance *provenance)
{
    FOR_EACH (file, provenance->files) {
        /* A file may be listed twice, and then the later hash counts. A table among the cluster's files is only
         * recognised there, and is read whole with the traces. */
        size_t at = 0;
        while (at < scenario->inputs.count && scenario->inputs.items[at].path != file->path)
            at++;
        vec_cover(&scenario->inputs, at);
        scenario->inputs.items[at] = *file;
    }
    warnings_append(&scenario->warnings, &provenance->warnings);
}

struct cluster_reading {
    struct manifests manifests;
    struct doc *tables;
};

static void read_cluster_file(void *context, struct source *source)
{
    struct cluster_reading *reading = context;
    struct read_context *in = reading->manifests.in;
    struct where where = {source_where(source).file, 0};
    if (alibaba_2023_read_nodes(in, source, reading->manifests.objects))
        return;
    if (!formats_accept_cluster_file(source))
        manifests_read(&reading->manifests, source);
    else if (g_file_test(where.file, G_FILE_TEST_IS_REGULAR))
        doc_append(reading->tables, NULL, doc_new_scalar(&in->catalog->arena, where.file, where));
    else
        error_at(in->err, where, "give it with --trace, or save it to a file",
                 "a table of nodes cannot come through a pipe");
}

/* Numbers the readings of the input. Versions share one unless they differ in a feature that a reader has asked for.
 * Every part is cached under its cluster, so the cluster's key is the only one that needs the number. */
static size_t find_reading(struct loader *loader)
{
    size_t number = 0;
    while (number < loader->readings.count && !catalog_reads_alike(loader->catalog, loader->readings.items[number]))
        number++;
    if (number == loader->readings.count)
        vec_push(&loader->readings, loader->catalog->kubernetes.features);
    return number;
}

static const struct loaded_cluster *load_cluster(struct loader *loader, struct read_context *outer,
                                                 const struct doc *files, bool skips_unknown)
{
    uint64_t key =
        hash_paths(hash_address(hash_text(skips_unknown, "cluster"), loader->catalog->pool_label), outer, files);
    key = hash_mix(hash_mix(key, loader->catalog->keeps_pod_documents), find_reading(loader));
    struct loaded_cluster *cluster = map_get(&loader->parts, key);
    if (cluster)
        return cluster;
    map_put(&loader->parts, key, cluster = arena_new(&loader->catalog->arena, struct loaded_cluster, 1));
    vec_push(&loader->clusters, cluster);
    struct read_context in = {loader->catalog, &cluster->provenance.warnings, outer->err};
    cluster->tables = doc_new(&loader->catalog->arena, DOC_LIST, (struct where){0});
    struct cluster_reading reading = {manifests_begin(&in, &cluster->objects, false), cluster->tables};
    reading.manifests.conversions = cluster->conversions =
        doc_new(&loader->catalog->arena, DOC_LIST, (struct where){0});
    read_paths(&in, files, &cluster->provenance, read_cluster_file, &reading);
    manifests_expand(&reading.manifests, skips_unknown);
    manifests_make_specs(&reading.manifests, &cluster->objects);
    manifests_link(&reading.manifests, &cluster->objects.pods);
    manifests_end(&reading.manifests);
    conversion_restore_objects(&in, cluster->conversions, &cluster->objects);
    return cluster;
}

/* Returns the cluster with the objects of cluster.apply laid over it. */
static const struct loaded_cluster *load_applied(struct loader *loader, struct read_context *outer,
                                                 const struct doc *settings, const struct loaded_cluster *base)
{
    const struct doc *paths = doc_at(settings, "cluster.apply");
    if (!paths || failed(outer->err))
        return base;
    uint64_t key = doc_hash(hash_paths(hash_address(hash_text(0, "apply"), base), outer, paths),
                            doc_at(settings, "cluster.namespace"));
    struct loaded_cluster *cluster = map_get(&loader->parts, key);
    if (cluster)
        return cluster;
    map_put(&loader->parts, key, cluster = arena_new(&loader->catalog->arena, struct loaded_cluster, 1));
    vec_push(&loader->clusters, cluster);
    *cluster = (struct loaded_cluster){.tables = base->tables, .conversions = base->conversions};
    objects_copy(&cluster->objects, &base->objects);
    vec_append(&cluster->provenance.files, base->provenance.files);
    warnings_append(&cluster->provenance.warnings, &base->provenance.warnings);
    struct read_context in = {loader->catalog, &cluster->provenance.warnings, outer->err};
    struct object_changes changes = {0};
    overlay_apply(&in, overlay_request_read(settings, paths, &cluster->provenance, in.err), &cluster->objects,
                  &changes);
    object_changes_free(&changes);
    return cluster;
}

struct type_reading {
    struct read_context *in;
    struct type_list *types;
};

static void read_type_file(void *context, struct source *source)
{
    const struct type_reading *reading = context;
    type_list_read(reading->in, source, reading->types);
}

/* The setting is a cloud's name or a path. */
static struct type_list load_types(struct read_context *in, const struct doc *setting, struct provenance *provenance)
{
    struct type_list types = {cloud_named(field_text(setting, "", in->err))};
    if (!setting || types.only_cloud || failed(in->err))
        return types;
    if (!strpbrk(setting->text, "./") && !g_file_test(setting_path(in, setting), G_FILE_TEST_EXISTS))
        error_at(in->err, setting->where, "give aws, gcp, azure or a CSV file", "unknown catalog '%s'", setting->text);
    else
        read_path(in, setting, provenance, read_type_file, &(struct type_reading){in, &types});
    return types;
}

static void load_nodes(struct loader *loader, struct read_context *in, const struct doc *settings,
                       const struct loaded_cluster *cluster, const struct loaded_workload *workload,
                       struct scenario *scenario)
{
    const struct doc *pools = doc_at(settings, "cluster.pools"), *zones = doc_at(settings, "cluster.zones"),
                     *catalog = doc_at(settings, "cluster.catalog");
    bool with_autoscaler = pools_may_autoscale(settings, in->err);
    uint64_t key = hash_paths(doc_hash(doc_hash(hash_address(with_autoscaler, workload), pools), zones), in, catalog);
    symbol_array provisioned = {0};
    modules_claim_pools(&(struct module_loading){in, settings, scenario, workload}, &provisioned);
    FOR_EACH (name, provisioned)
        key = hash_address(key, *name);
    key = doc_hash(key, doc_at(settings, "cluster.spotDiscount"));
    struct loaded_fleet *fleet = map_get(&loader->parts, key);
    if (!fleet) {
        map_put(&loader->parts, key, fleet = arena_new(&loader->catalog->arena, struct loaded_fleet, 1));
        vec_push(&loader->fleets, fleet);
        struct read_context own = {in->catalog, &fleet->provenance.warnings, in->err};
        fleet->types = load_types(&own, catalog, &fleet->provenance);
        fleet->types.spot_discount =
            key_number_or((struct key_map){scenario_keys, settings, in->err}, "cluster.spotDiscount", 0);
        pools_read(&own,
                   (struct fleet_request){
                       pools, zones, &fleet->types, with_autoscaler, {provisioned.items, provisioned.count}},
                   scenario->objects, workload, conversion_need(in, cluster->conversions, scenario->workload),
                   &fleet->fleet);
    }
    vec_free(&provisioned);
    add_provenance(scenario, &fleet->provenance);
    vec_append(&scenario->nodes, fleet->fleet.nodes);
    scenario->fleet = &fleet->fleet;
}

static uint64_t hash_values(uint64_t hash, const struct key *keys, const struct doc *map)
{
    for (const struct key *key = keys; key->name; key++)
        hash = key->included ? hash_values(hash, *key->included, map)
                             : doc_hash(hash_text(hash, key->name), doc_get(map, key->name));
    return hash;
}

static const struct loaded_workload *load_workload(struct loader *loader, struct read_context *outer,
                                                   const struct doc *settings, const struct loaded_cluster *cluster)
{
    uint64_t key = hash_paths(hash_address(0, cluster), outer, doc_at(settings, "workload.traces"));
    key = doc_hash(doc_hash(key, doc_at(settings, "cluster.mapping")), doc_at(settings, "cluster.columns"));
    key = hash_values(key, workload_event_keys, doc_get(settings, "workload"));
    /* Most workloads do not depend on the pools, and can be shared by variants that change them. */
    uint64_t key_with_pools = doc_hash(hash_text(key, "pools"), doc_at(settings, "cluster.pools"));
    struct loaded_workload *workload = map_get(&loader->parts, key);
    if (workload || (workload = map_get(&loader->parts, key_with_pools)))
        return workload;
    vec_push(&loader->workloads, workload = arena_new(&loader->catalog->arena, struct loaded_workload, 1));
    struct read_context in = {loader->catalog, &workload->provenance.warnings, outer->err};
    workload->workload.origin_us = conversion_start_date_us(&in, cluster->conversions);
    traces_read(&in, settings, cluster->tables, &cluster->objects, workload);
    const struct recording *recording = workload->workload.recording;
    workload->workload.is_recorded = recording;
    workload->workload.shutdown_us = recording ? recording->shutdown_us : TIME_NEVER;
    if (!failed(in.err)) {
        conversion_restore_workload(&in, cluster->conversions, &workload->workload);
        jobs_link_in_time_order(&workload->workload, conversion_generated_gangs(&in, cluster->conversions));
    }
    map_put(&loader->parts, workload->depends_on_pools ? key_with_pools : key, workload);
    return workload;
}

struct config_reading {
    struct read_context *in;
    struct loaded_config *config;
};

static void read_config_file(void *context, struct source *source)
{
    const struct config_reading *reading = context;
    reading->config->doc = config_find(reading->in, source);
}

/* The setting is a preset's name, a path, or the configuration itself. */
static const struct doc *load_config_doc(struct loader *loader, struct read_context *in, const struct doc *setting,
                                         struct scenario *scenario)
{
    if (setting && setting->kind == DOC_MAP)
        return setting;
    const struct key *key = key_find(scenario_keys, "config");
    const struct preset *preset = preset_named(field_text(setting, key->fallback, in->err));
    if (preset)
        return doc_read_text(preset->yaml, (struct where){preset->name, 1}, &loader->catalog->arena, in->err);
    CHECK(setting);
    symbol path = setting_path(in, setting);
    struct loaded_config *config = map_get(&loader->parts, hash_address(0, path));
    if (!config) {
        map_put(&loader->parts, hash_address(0, path),
                config = arena_new(&loader->catalog->arena, struct loaded_config, 1));
        vec_push(&loader->configs, config);
        if (!g_file_test(path, G_FILE_TEST_EXISTS) &&
            !g_regex_match_simple("/|^-$|\\.[a-z]+$", setting->text, G_REGEX_RAW, 0)) {
            g_autoptr(GPtrArray) names = key_list_choices(key);
            error_unknown(in->err, setting->where, "preset or file", setting->text, (const char *const *)names->pdata);
        }
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            error_at(in->err, setting->where, "name the file in it", "'%s' is a folder", path);
        read_path(in, setting, &config->provenance, read_config_file, &(struct config_reading){in, config});
    }
    add_provenance(scenario, &config->provenance);
    return config->doc;
}

static struct config_request load_config(struct loader *loader, struct read_context *in, const struct doc *settings,
                                         struct scenario *scenario)
{
    const struct doc *doc = load_config_doc(loader, in, architecture_config_setting(in, settings), scenario);
    struct config_request request = config_request_read(doc, settings, in->err);
    request.calls_extenders = loader->calls_extenders;
    add_provenance(scenario, &loader->plugins);
    return request;
}

struct loaded_input {
    const struct loaded_cluster *cluster;
    const struct loaded_workload *workload; /* NULL if the cluster could not be read. */
};

static struct loaded_input load_input(struct loader *loader, struct read_context *in, const struct doc *settings)
{
    bool skips_unknown = field_bool(doc_get(settings, "skipUnknown"), false, in->err);
    const struct loaded_cluster *cluster =
        load_applied(loader, in, settings, load_cluster(loader, in, doc_at(settings, "cluster.files"), skips_unknown));
    return (struct loaded_input){cluster, failed(in->err) ? NULL : load_workload(loader, in, settings, cluster)};
}

/* The version decides how some fields are read, but only reading the input shows its version. So the input is read for
 * the catalog's version first. The second load finds it in the cache, unless the two versions read it differently. */
static struct loaded_input load_input_for_its_version(struct loader *loader, struct read_context *in,
                                                      const struct doc *settings)
{
    struct loaded_input input = load_input(loader, in, settings);
    if (!input.workload || failed(in->err))
        return input;
    const struct loaded_workload *workload = input.workload;
    loader->last_shown = conversion_version(input.cluster->conversions, in->err);
    if (!loader->last_shown.minor)
        loader->last_shown = version_in_input(
            workload->has_own_objects ? &workload->own_objects : &input.cluster->objects, &workload->workload);
    loader->catalog->kubernetes = kubernetes_follow(loader->last_shown);
    return load_input(loader, in, settings);
}

/* Whether fragmentation is measured must not depend on the configuration, or variants could not be compared. */
static void load_typical_pods(struct loader *loader, struct read_context *in, const struct loaded_cluster *cluster,
                              struct scenario *scenario)
{
    scenario->measures_fragmentation = scenario->workload->shares_gpus || scenario->fill.counts_gpus;
    if (!scenario->measures_fragmentation && !config_needs(scenario->config, NEEDS_TYPICAL_PODS) &&
        !loader->is_converting)
        return;
    uint64_t key = hash_address(hash_text(0, "typical"), scenario->workload);
    const typical_pods *known = map_get(&loader->parts, key);
    scenario->typical_pods = known ? *known : conversion_typical_pods(in, cluster->conversions, scenario);
    if (!scenario->typical_pods.count)
        scenario->typical_pods = typical_pods_find(in, scenario);
    map_put(&loader->parts, key, &scenario->typical_pods);
}

/* A scenario without a file or a name is named after its last trace, or else after its last cluster file. */
static void read_name(struct read_context *in, const struct doc *settings, struct scenario *scenario)
{
    const struct doc *paths =
        doc_at(settings, doc_at(settings, "workload.traces") ? "workload.traces" : "cluster.files");
    const struct doc *path = paths && paths->last ? paths->last : paths;
    g_autofree char *input_name = g_path_get_basename(path && path->kind == DOC_SCALAR ? path->text : "scenario");
    scenario->name = catalog_intern(in->catalog, field_text(doc_get(settings, "name"), input_name, in->err));
}

const struct scenario *loader_load(struct loader *loader, const struct doc *settings, const char *variant,
                                   const struct warnings *earlier, struct error *err)
{
    struct scenario *scenario = arena_new(&loader->catalog->arena, struct scenario, 1);
    vec_push(&loader->scenarios, scenario);
    struct read_context in = {loader->catalog, &scenario->warnings, err};
    scenario->catalog = loader->catalog;
    scenario->outage_us = TIME_NEVER;
    scenario->variant = catalog_intern(loader->catalog, variant);
    warnings_append(&scenario->warnings, earlier);
    settings_check(settings, err);
    options_read(settings, scenario, err);
    struct key_map top = {scenario_keys, settings, err};
    scenario->resubmits = key_flag(top, "workload.resubmit");
    scenario->repacks = key_flag(top, "cluster.repack");
    struct kubernetes_version named = version_read(doc_get(settings, "kubernetes"), err);
    loader->catalog->kubernetes = kubernetes_follow(named.minor ? named : loader->last_shown);
    struct config_request request = load_config(loader, &in, settings, scenario);
    /* Reading the input may take long, so a mistake in the configuration is reported first. */
    if (!failed(err))
        config_check(loader->catalog, &request, err);
    loader->catalog->pool_label =
        doc_at(settings, "cluster.poolLabel") ? read_symbol(&in, doc_at(settings, "cluster.poolLabel")) : NULL;
    loader->catalog->keeps_pod_documents |= doc_at(settings, "workload.traces") != NULL;
    struct loaded_input input =
        named.minor ? load_input(loader, &in, settings) : load_input_for_its_version(loader, &in, settings);
    scenario->kubernetes = loader->catalog->kubernetes;
    if (kubernetes_is_unknown(&scenario->kubernetes))
        warnings_add(in.warnings, "podsim does not know Kubernetes %s, and decides as %s does",
                     kubernetes_version_text(scenario->kubernetes.stated).text,
                     kubernetes_version_text(scenario->kubernetes.followed).text);
    if (!failed(err))
        scenario->config = config_resolve(&in, &request, &scenario->config_doc);
    if (failed(err) || !input.workload)
        return NULL;
    const struct loaded_cluster *cluster = input.cluster;
    const struct loaded_workload *workload = input.workload;
    add_provenance(scenario, &cluster->provenance);
    add_provenance(scenario, &workload->provenance);
    scenario->workload = &workload->workload;
    scenario_check_applied(&in, &cluster->objects, scenario->workload);
    scenario->objects = workload->has_own_objects ? &workload->own_objects : &cluster->objects;
    const struct doc *given = settings;
    settings = modules_add_settings(&in, scenario->objects, given);
    if (!failed(err))
        load_nodes(loader, &in, settings, cluster, workload, scenario);
    if (failed(err))
        return NULL;
    options_read_start_date(&in, settings, scenario);
    struct module_loading loading = {&in, settings, scenario, workload};
    modules_read_cluster(&loading);
    scenario_check(&in, settings, scenario, workload);
    modules_read_events(&loading);
    pools_price_later_nodes(&in, scenario);
    shaping_settle_window(&in, scenario);
    if (!failed(err))
        shaping_read(&in, settings, scenario);
    conversion_restore_slices(&in, cluster->conversions, scenario);
    modules_configure(&loading);
    if (!failed(err)) {
        scenario_check_claims(&in, scenario);
        load_typical_pods(loader, &in, cluster, scenario);
        architecture_read(&in, settings, scenario);
        usage_read(&in, settings, scenario);
        cost_split_read(settings, scenario, err);
    }
    scenario->settings_json = settings_json_for_record(&loader->catalog->arena, given, scenario);
    read_name(&in, settings, scenario);
    return failed(err) ? NULL : scenario;
}

struct catalog *loader_catalog(struct loader *loader)
{
    return loader->catalog;
}
