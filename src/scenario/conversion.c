/* Restores what a Conversion object holds, so that a converted scenario replays as its original did. */
#include "scenario/conversion.h"

#include "model/pod_doc.h"
#include "model/quantity.h"
#include "scenario/followed_version.h"
#include "text/field.h"

/* If several Conversions have the value, the last one's counts. */
static const struct doc *value_at(const struct doc *conversions, const char *path)
{
    const struct doc *value = NULL;
    DOC_EACH (conversion, conversions)
        value = doc_at(conversion, path) ? doc_at(conversion, path) : value;
    return value;
}

/* Returns the pod spec under `template` in `holder`, or NULL on an error. */
static const struct pod_spec *read_template(struct read_context *in, const struct objects *objects,
                                            const struct doc *holder)
{
    const struct doc *template = field_map(field_required(holder, "template", in->err), in->err);
    if (!template)
        return NULL;
    struct arena scratch = {0};
    const struct doc *reduced = pod_doc_reduce(&scratch, template, true, in->err);
    const struct pod_spec *spec = failed(in->err) ? NULL : pod_spec_intern(in, objects, reduced);
    arena_free(&scratch);
    return spec;
}

static struct revision read_revision(struct read_context *in, const struct objects *objects, const struct doc *doc)
{
    const struct pod_spec *spec = read_template(in, objects, doc);
    if (!spec)
        return (struct revision){0};
    return (struct revision){
        spec, spec->requests, read_symbol(in, doc_get(doc, "name")),
        (int32_t)field_integer(doc_get(doc, "replicas"), AS_MANY_AS_FOUND, 0, REPLICA_LIMIT, in->err)};
}

/* Replaces the controller's revisions. Pods may refer to the present ones by index, so it must not get fewer. */
static void read_revisions(struct read_context *in, const struct objects *objects, const struct doc *doc,
                           struct controller_spec *controller)
{
    size_t min_count = MAX(controller->revisions.count, 1);
    READ_LIST(in, struct revision, controller->revisions, item, doc_get(doc, "revisions"),
              read_revision(in, objects, item));
    if (controller->revisions.count < min_count)
        error_at(in->err, doc->where, "convert the recording again", "%s lacks some of its revisions",
                 controller->workload);
}

static struct controller_spec read_daemon_set(struct read_context *in, const struct doc *doc, symbol name)
{
    struct controller_spec controller =
        controller_spec_read(in, doc, catalog_intern(in->catalog, "DaemonSet"), read_namespace(in, doc), name);
    controller.is_dumped = controller.skips_recorded_nodes = true;
    controller.is_inferred = field_bool(doc_get(doc, "inferred"), false, in->err);
    controller.only_nodes = read_symbols(in, doc_get(doc, "onlyNodes"));
    return controller;
}

/* An entry with a spec is a recorded DaemonSet. Any other entry refers to a manifest among the cluster's files.
 * Controllers create their pods in the order of the list, so each is moved to its end, which leaves them in the order
 * of the entries. */
static void restore_controller(struct read_context *in, const struct doc *entry, struct objects *objects)
{
    symbol name = read_symbol(in, field_required(entry, "metadata.name", in->err)),
           workload = workload_symbol(in->catalog, read_namespace(in, entry), doc_text_at(entry, "kind"), name);
    size_t at = 0;
    while (at < objects->controllers.count && objects->controllers.items[at].workload != workload)
        at++;
    bool is_there = at < objects->controllers.count;
    if (!is_there && !doc_get(entry, "spec"))
        return;
    struct controller_spec controller = is_there ? objects->controllers.items[at] : read_daemon_set(in, entry, name);
    /* A DaemonSet of the same name that has been added to the files is used in place of the recorded one. */
    if (!is_there || (doc_get(entry, "revisions") && !doc_get(entry, "spec")))
        read_revisions(in, objects, entry, &controller);
    if (failed(in->err))
        return;
    if (is_there)
        vec_erase(&objects->controllers, at);
    vec_push(&objects->controllers, controller);
}

/* When there is a recording, no controller is inferred from the owners of the pods in the cluster's files. A converted
 * recording is a plain trace, so the controllers that were inferred from its file have to be dropped. */
static void drop_inferred_controllers(struct objects *objects, const char *file)
{
    size_t kept = 0;
    FOR_EACH (controller, objects->controllers)
        if (!controller->is_inferred || g_strcmp0(controller->where.file, file) != 0)
            objects->controllers.items[kept++] = *controller;
    objects->controllers.count = kept;
}

/* A namespace counts as a tenant, and can be named in settings, if any pod spec is in it. */
static void add_idle_namespace(struct read_context *in, const struct objects *objects, const struct doc *name)
{
    struct arena scratch = {0};
    struct doc *pod = pod_doc_blank(&scratch, name->where);
    pod_doc_set(&scratch, pod, "metadata", "namespace", field_text(name, "", in->err));
    pod_spec_intern(in, objects, pod);
    arena_free(&scratch);
}

void conversion_restore_objects(struct read_context *in, const struct doc *conversions, struct objects *objects)
{
    DOC_EACH (conversion, conversions) {
        field_choice(doc_get(conversion, "kind"), 0, NAMES("Conversion"), in->err);
        field_strict_map(doc_get(conversion, "spec"),
                         NAMES("startDate", "kubernetes", "resources", "idleNamespaces", "recording", "generated"),
                         in->err);
        DOC_EACH (name, field_list(doc_at(conversion, "spec.idleNamespaces"), in->err))
            add_idle_namespace(in, objects, name);
        if (doc_at(conversion, "spec.recording"))
            drop_inferred_controllers(objects, conversion->where.file);
        DOC_EACH (entry, field_list(doc_at(conversion, "spec.recording.controllers"), in->err))
            if (field_map(entry, in->err))
                restore_controller(in, entry, objects);
    }
}

struct kubernetes_version conversion_version(const struct doc *conversions, struct error *err)
{
    return version_read(value_at(conversions, "spec.kubernetes"), err);
}

int64_t conversion_start_date_us(struct read_context *in, const struct doc *conversions)
{
    return read_timestamp_us(in, value_at(conversions, "spec.startDate"));
}

/* Returns the survey, which is what podsim worked out about a generated workload before a run. It comes from seed 1,
 * whichever seed was written out. Returns NULL if the trace has been cut or added to, as the survey then no longer
 * describes it. */
static const struct doc *survey_of(const struct doc *conversions, const struct workload *workload)
{
    const struct doc *survey = value_at(conversions, "spec.generated.survey");
    return doc_number_at(survey, "events") == (double)workload->event_count ? survey : NULL;
}

static int64_t read_amount(struct read_context *in, const struct doc *map, const char *key)
{
    return field_integer(doc_get(map, key), 0, 0, QUANTITY_LIMIT, in->err);
}

void conversion_restore_workload(struct read_context *in, const struct doc *conversions, struct workload *workload)
{
    const struct doc *recording = value_at(conversions, "spec.recording"), *survey = survey_of(conversions, workload);
    if (recording && !workload->is_recorded) {
        workload->is_recorded = true;
        workload->shutdown_us = field_duration_us(doc_get(recording, "shutdownSeconds"), TIME_NEVER, in->err);
        READ_LIST(in, struct image, workload->images, item, doc_get(recording, "images"),
                  ((struct image){read_symbol(in, doc_get(item, "name")), read_amount(in, item, "sizeBytes")}));
    }
    if (!survey)
        return;
    workload->shares_gpus = field_bool(doc_get(survey, "sharesGpus"), false, in->err);
    workload->shapes.count = 0;
    DOC_EACH (size, field_list(doc_get(survey, "podSizes"), in->err))
        if (workload->shapes.count < SHAPE_SAMPLE_SIZE)
            vec_push(&workload->shapes,
                     (struct shape){read_amount(in, size, "millicpu"), read_amount(in, size, "memoryBytes"),
                                    read_amount(in, size, "gpuMilli")});
}

symbol_list conversion_generated_gangs(struct read_context *in, const struct doc *conversions)
{
    return read_symbols(in, value_at(conversions, "spec.generated.gangStreams"));
}

static struct typical_pod read_typical_pod(struct read_context *in, const struct objects *objects,
                                           const struct doc *doc)
{
    const struct pod_spec *spec = doc_get(doc, "template") ? read_template(in, objects, doc) : NULL;
    return (struct typical_pod){read_amount(in, doc, "millicpu"), read_amount(in, doc, "cards"),
                                field_integer(doc_get(doc, "cardMilli"), 0, 0, MILLI, in->err),
                                spec ? &spec->node_affinity : NULL,
                                field_number(doc_get(doc, "weight"), 0, 0, 1, in->err)};
}

typical_pods conversion_typical_pods(struct read_context *in, const struct doc *conversions,
                                     const struct scenario *scenario)
{
    typical_pods pods;
    READ_LIST(in, struct typical_pod, pods, item, doc_get(survey_of(conversions, scenario->workload), "typicalPods"),
              read_typical_pod(in, scenario->objects, item));
    return pods;
}

const struct need *conversion_need(struct read_context *in, const struct doc *conversions,
                                   const struct workload *workload)
{
    const struct doc *needs = field_list(doc_get(survey_of(conversions, workload), "needs"), in->err);
    struct need *need = needs ? arena_new(&in->catalog->arena, struct need, 1) : NULL;
    DOC_EACH (item, needs) {
        int resource = catalog_resource(in->catalog, doc_text_at(item, "resource"), item->where, in->err);
        if (resource == RESOURCE_UNTRACKED)
            continue;
        need->mean[resource] = field_number(doc_get(item, "mean"), 0, 0, 1e30, in->err);
        need->largest[resource] = read_amount(in, item, "largest");
    }
    return need;
}

void conversion_restore_slices(struct read_context *in, const struct doc *conversions, struct scenario *scenario)
{
    const struct doc *slices = doc_get(survey_of(conversions, scenario->workload), "slices"),
                     *starts = field_list(doc_get(slices, "startsUs"), in->err);
    if (doc_count(starts) != scenario->slice_starts_us.count ||
        doc_number_at(slices, "fromUs") != (double)scenario->warmup_us ||
        doc_number_at(slices, "toUs") != (double)scenario_window_end_us(scenario))
        return;
    size_t slice = 0;
    int64_t earliest_us = scenario->warmup_us;
    DOC_EACH (start, starts) {
        earliest_us = field_integer(start, 0, earliest_us, scenario_window_end_us(scenario), in->err);
        scenario->slice_starts_us.items[slice++] = earliest_us++;
    }
}
