/* Fills in the Conversion object: the start date, the order of resources, and facts about a recording or a
 * generator. */
#include "writers/conversion_doc.h"

#include <inttypes.h>

#include "model/generator.h"
#include "model/pod_doc.h"
#include "scenario/followed_version.h"
#include "scenario/pools/pool_sizing.h"
#include "text/time_text.h"
#include "writers/object_docs.h"

static void put_int_or_percent(struct arena *arena, struct doc *map, const char *key, struct int_or_percent amount)
{
    if (amount.present)
        doc_put_text(arena, map, key, FORMAT("%d%s", amount.value, amount.is_percent ? "%" : ""));
}

static void put_rollout(struct arena *arena, struct doc *spec, const struct rollout *rollout)
{
    struct doc *strategy = doc_ensure(arena, spec, "updateStrategy", DOC_MAP),
               *rolling = doc_ensure(arena, strategy, "rollingUpdate", DOC_MAP);
    doc_put_text(arena, strategy, "type", NAMES("RollingUpdate", "Recreate", "OnDelete")[rollout->strategy]);
    put_int_or_percent(arena, rolling, "maxSurge", rollout->surge);
    put_int_or_percent(arena, rolling, "maxUnavailable", rollout->unavailable);
    doc_put_number(arena, spec, "minReadySeconds", rollout->min_ready_us / SECOND_US);
}

/* Writes a recorded DaemonSet as podsim understood it. What it puts on new nodes was learnt from its pods, and that
 * cannot be done again once they are only rows of the trace. */
static void put_daemon_set(struct arena *arena, struct doc *doc, const struct controller_spec *controller)
{
    put_rollout(arena, doc_ensure(arena, doc, "spec", DOC_MAP), &controller->rollout);
    if (controller->is_inferred)
        doc_put_text(arena, doc, "inferred", "true");
    FOR_EACH (node, controller->only_nodes)
        doc_add_text(arena, doc, "onlyNodes", *node);
}

/* Returns whether a manifest's controller took some of its revisions from a dump's ReplicaSets or pods. Those objects
 * are not written when there is a recording, so the revisions must be. */
static bool has_dumped_revisions(const struct controller_spec *controller)
{
    const struct revision *current = controller_spec_current(controller);
    return controller->revisions.count > 1 || current->replicas != AS_MANY_AS_FOUND ||
           doc_get(current->spec->doc, "admitted");
}

static void put_revisions(struct arena *arena, struct doc *doc, const struct controller_spec *controller)
{
    FOR_EACH (revision, controller->revisions) {
        struct doc *item = doc_add_item(arena, doc, "revisions");
        doc_put_text(arena, item, "name", revision->name);
        if (revision->replicas != AS_MANY_AS_FOUND)
            doc_put_number(arena, item, "replicas", revision->replicas);
        doc_put(item, "template", template_doc(arena, revision->spec));
    }
}

static void put_recording(struct arena *arena, struct doc *recording, const struct scenario *scenario)
{
    if (scenario->workload->shutdown_us != TIME_NEVER)
        doc_put_number(arena, recording, "shutdownSeconds", scenario->workload->shutdown_us / SECOND_US);
    FOR_EACH (image, scenario->workload->images) {
        struct doc *item = doc_add_item(arena, recording, "images");
        doc_put_text(arena, item, "name", image->name);
        doc_put_number(arena, item, "sizeBytes", image->bytes);
    }
    FOR_EACH (controller, scenario->objects->controllers) {
        struct doc *item = doc_add_item(arena, recording, "controllers");
        doc_put_text(arena, item, "kind", controller->kind_name);
        pod_doc_set(arena, item, "metadata", "name", controller->name);
        pod_doc_set(arena, item, "metadata", "namespace", controller->namespace);
        if (controller->skips_recorded_nodes)
            put_daemon_set(arena, item, controller);
        if (controller->skips_recorded_nodes || has_dumped_revisions(controller))
            put_revisions(arena, item, controller);
    }
}

static void put_typical_pod(struct arena *arena, struct doc *doc, const struct catalog *catalog,
                            const struct typical_pod *pod)
{
    doc_put_number(arena, doc, "millicpu", pod->millicpu);
    doc_put_number(arena, doc, "cards", pod->cards);
    doc_put_number(arena, doc, "cardMilli", pod->card_milli);
    doc_put_text(arena, doc, "weight", FORMAT("%.17g", pod->weight));
    FOR_EACH (spec, catalog->specs)
        if (pod->affinity == &(*spec)->node_affinity)
            doc_put(doc, "template", template_doc(arena, *spec));
}

static void put_needs(struct arena *arena, struct doc *survey, const struct scenario *scenario)
{
    struct need need = need_measure(scenario->workload);
    for (int resource = 0; resource < scenario->catalog->resource_count; resource++) {
        struct doc *item = doc_add_item(arena, survey, "needs");
        doc_put_text(arena, item, "resource", scenario->catalog->resources[resource].name);
        doc_put_text(arena, item, "mean", FORMAT("%.17g", need.mean[resource]));
        doc_put_number(arena, item, "largest", need.largest[resource]);
    }
}

static void put_slices(struct arena *arena, struct doc *slices, const struct scenario *scenario)
{
    doc_put_number(arena, slices, "fromUs", scenario->warmup_us);
    doc_put_number(arena, slices, "toUs", scenario_window_end_us(scenario));
    FOR_EACH (start_us, scenario->slice_starts_us)
        doc_add_text(arena, slices, "startsUs", FORMAT("%" PRId64, *start_us));
}

/* Writes the statistics of the workload at the fixed seed that the loader uses. Stranding, fragmentation, slices and
 * the size of a pool for a load all depend on that seed's pods, which the rows of another seed do not show. */
static void put_survey(struct arena *arena, struct doc *survey, const struct scenario *scenario, uint64_t seed)
{
    int64_t events = 0;
    struct workload_cursor *cursor = workload_open(scenario->workload, seed);
    while (workload_next_row(cursor))
        events++;
    workload_close(cursor);
    doc_put_number(arena, survey, "events", events);
    doc_put_text(arena, survey, "sharesGpus", scenario->workload->shares_gpus ? "true" : "false");
    FOR_EACH (shape, scenario->workload->shapes) {
        struct doc *size = doc_add_item(arena, survey, "podSizes");
        doc_put_number(arena, size, "millicpu", shape->millicpu);
        doc_put_number(arena, size, "memoryBytes", shape->memory_bytes);
        doc_put_number(arena, size, "gpuMilli", shape->gpu_milli);
    }
    FOR_EACH (pod, scenario->typical_pods)
        put_typical_pod(arena, doc_add_item(arena, survey, "typicalPods"), scenario->catalog, pod);
    put_needs(arena, survey, scenario);
    if (scenario->slice_starts_us.count)
        put_slices(arena, doc_ensure(arena, survey, "slices", DOC_MAP), scenario);
}

static void put_generated(struct arena *arena, struct doc *spec, const struct scenario *scenario, uint64_t seed)
{
    FOR_EACH (stream, scenario->workload->generator->streams)
        if (stream->is_gang || stream->specs.items[0]->group)
            doc_add_text(arena, doc_ensure(arena, spec, "generated", DOC_MAP), "gangStreams", stream->name);
    if (seed != SURVEY_SEED)
        put_survey(arena, doc_ensure(arena, doc_ensure(arena, spec, "generated", DOC_MAP), "survey", DOC_MAP), scenario,
                   seed);
}

/* Keeps the order of the extended resources. A pod that lacks several resources is reported as waiting for the one that
 * the input named first. */
static void put_resources(struct arena *arena, struct doc *spec, const struct catalog *catalog)
{
    enum { FIRST = RESOURCE_GPU + 1 };
    for (int resource = FIRST; catalog->resource_count - FIRST > 1 && resource < catalog->resource_count; resource++)
        doc_add_text(arena, spec, "resources", catalog->resources[resource].name);
}

/* Lists the namespaces whose pods were all left out, for example by a window or a sample. They still count as
 * tenants. */
static void put_idle_namespaces(struct arena *arena, struct doc *spec, const struct scenario *scenario, uint64_t seed)
{
    struct map seen = {0};
    struct workload_cursor *cursor = workload_open(scenario->workload, seed);
    for (const struct trace_event *event; (event = workload_next_row(cursor));)
        if (event->kind == TRACE_POD)
            map_put(&seen, (uintptr_t)event->spec->namespace, scenario);
    workload_close(cursor);
    FOR_EACH (pod, scenario->objects->pods)
        map_put(&seen, (uintptr_t)pod->spec->namespace, scenario);
    FOR_EACH (controller, scenario->objects->controllers)
        map_put(&seen, (uintptr_t)controller->namespace, scenario);
    FOR_EACH (pod_spec, scenario->catalog->specs) {
        if (!map_get(&seen, (uintptr_t)(*pod_spec)->namespace))
            doc_add_text(arena, spec, "idleNamespaces", (*pod_spec)->namespace);
        map_put(&seen, (uintptr_t)(*pod_spec)->namespace, scenario);
    }
    map_free(&seen);
}

/* Keeps a version that a setting named, or that only a recording's later nodes show. */
static void put_version(struct arena *arena, struct doc *spec, const struct scenario *scenario)
{
    struct version_text stated = kubernetes_version_text(scenario->kubernetes.stated),
                        shown = kubernetes_version_text(version_in_input(scenario->objects, NULL));
    if (strcmp(stated.text, shown.text) != 0)
        doc_put(spec, "kubernetes", doc_new_string(arena, stated.text, spec->where));
}

struct doc *conversion_doc(struct arena *arena, const struct scenario *scenario, uint64_t seed)
{
    const struct workload *workload = scenario->workload;
    struct doc *object = object_doc(arena, "Conversion", NULL, NULL),
               *spec = doc_ensure(arena, object, "spec", DOC_MAP);
    doc_put_text(arena, object, "apiVersion", "podsim/v1");
    if (workload->origin_us)
        doc_put_text(
            arena, spec, "startDate",
            FORMAT("%.19s.%06" PRId64 "Z", date_format(workload->origin_us).text, workload->origin_us % SECOND_US));
    put_version(arena, spec, scenario);
    put_resources(arena, spec, scenario->catalog);
    put_idle_namespaces(arena, spec, scenario, seed);
    if (workload->is_recorded)
        put_recording(arena, doc_ensure(arena, spec, "recording", DOC_MAP), scenario);
    if (workload->generator)
        put_generated(arena, spec, scenario, seed);
    return spec->first ? object : NULL;
}
