/* The trace format "recording": a watch, an audit log or a Prometheus history of a real cluster. This file passes each
 * document to the reader for its kind. All the files of a scenario make one recording, so its events reach the trace
 * builder only after the last file. */

#include "readers/dumps/device_links.h"
#include "readers/dumps/kinds.h"
#include "readers/dumps/manifests.h"
#include "readers/dumps/missing_volumes.h"
#include "readers/dumps/reduced_object.h"
#include "readers/recordings/audit.h"
#include "readers/recordings/envelopes.h"
#include "readers/recordings/history.h"
#include "readers/recordings/node_status.h"
#include "readers/recordings/readmission.h"
#include "readers/recordings/reconstruct.h"
#include "readers/recordings/replay.h"
#include "readers/recordings/watch.h"
#include "readers/traces/formats.h"

struct recording_reader {
    struct read_context *in;
    struct manifests manifests;
    struct envelopes envelopes;
    struct watch_reader watch;
    struct audit_reader audit;
    struct history history;
    VEC(const struct doc *) other_objects; /* The last state of each Service, PodDisruptionBudget, claim and so on. */
    struct map numbers;                    /* From kind, namespace and name to the index in `other_objects`. */
    const char *first_file;
    struct arena arena;
};

/* Returns whether recorded objects of this kind go into the simulation. Workloads do not, because their pods are in the
 * recording already. DaemonSets do, because nodes that the simulation adds need their pods. */
static bool is_simulated_kind(const char *kind)
{
    return !g_strv_contains(workload_kinds, kind) || strcmp(kind, "DaemonSet") == 0;
}

/* Keeps the latest state of an object that is neither a pod nor a node. `object` may be NULL. */
static void note_other_object(struct recording_reader *reader, const struct doc *object)
{
    const char *kind = object ? kind_of(object) : "";
    if (!*kind || !is_simulated_kind(kind) || !kind_is_used(reader->in->catalog, object, kind, &(struct error){0}))
        return;
    struct arena scratch = {0};
    struct doc *reduced = object_keep(reader->in, &scratch, object, kind);
    doc_remove(doc_ensure(&scratch, reduced, "metadata", DOC_MAP), "deletionTimestamp");
    size_t number =
        map_number(&reader->numbers, hash_text(hash_text(hash_text(0, kind), doc_text_at(object, "metadata.namespace")),
                                               doc_text_at(object, "metadata.name")));
    vec_cover(&reader->other_objects, number);
    if (doc_hash(0, reduced) != doc_hash(0, reader->other_objects.items[number]))
        reader->other_objects.items[number] = doc_copy(&reader->arena, reduced);
    arena_free(&scratch);
}

static void refuse_document(const struct doc *doc, struct error *err)
{
    if (doc_text_is(doc, "status", "error"))
        error_at(err, doc->where, "make the query again; a step that gives over 11,000 points is refused",
                 "Prometheus answered with an error: %s", doc_text_at(doc, "error"));
    else if (doc_get(doc, "metadata") || doc_get(doc, "kind"))
        error_at(err, doc->where,
                 "a dump goes with --cluster, and a configuration with --config; a watch needs kubectl's "
                 "--output-watch-events, or it does not show deletions",
                 "this is a Kubernetes object, not an event");
    else
        error_at(err, doc->where,
                 "JSON traces are the events of kubectl get --watch --output-watch-events, an audit log, or "
                 "Prometheus' reply to a range query",
                 "this is not part of a recording");
}

static void read_document(void *context, const struct doc *doc, struct error *err)
{
    struct recording_reader *reader = context;
    if (is_audit_event(doc))
        note_other_object(reader, audit_read(&reader->audit, doc));
    else if (is_watch_event(doc) || (reader->watch.is_marked && doc_get(doc, "metadata")))
        note_other_object(reader, watch_read(&reader->watch, doc));
    else if (is_history_series(doc))
        history_read_series(&reader->history, doc);
    else
        refuse_document(doc, err);
}

static void read_recording(struct trace_reader *outer, struct source *source)
{
    struct trace_builder *builder = outer->builder;
    struct recording_reader *reader = builder->recording;
    if (!reader) {
        builder->recording = reader = g_new0(struct recording_reader, 1);
        builder->result->has_own_objects = true;
        objects_copy_supporting(&builder->result->own_objects, builder->objects);
        reader->in = reader->history.in = builder->in;
        reader->manifests = manifests_begin(builder->in, &builder->result->own_objects, false);
        reader->watch.observations.pod_reader = reader->audit.observations.pod_reader = &reader->manifests.pod_reader;
        reader->audit.observations.is_unordered = builder->in->catalog->keeps_pod_documents = true;
        reader->first_file = source_where(source).file;
    }
    watch_begin_file(&reader->watch);
    envelopes_read_documents(builder->in, &reader->envelopes, source, read_document, reader);
}

/* Prefers an audit log to a watch, because it is more exact. If the log has no nodes, they come from the watch. */
static struct observations *choose_observations(struct recording_reader *reader, struct recording *recording)
{
    struct observations *watched = &reader->watch.observations, *audited = &reader->audit.observations;
    if (!reader->audit.events) {
        watch_finish(&reader->watch, recording);
        return watched;
    }
    if (watched->pods.count)
        warnings_add(reader->in->warnings, "the pods are taken from the audit log, and not from %s",
                     reader->watch.kinds[WATCHED_PODS].file);
    audited->lacks_node_status = audited->nodes.count && !reader->audit.has_node_status;
    if (!audited->nodes.count && watched->nodes.count) {
        reader->watch.kinds[WATCHED_PODS].file = NULL;
        watch_finish(&reader->watch, recording);
        observations_sort(watched);
        vec_append(&audited->nodes, watched->nodes);
        FOR_EACH (observation, audited->nodes)
            observation->base.at.order = observation->base.at.time_us;
    }
    audit_finish(&reader->audit, recording);
    return audited;
}

/* Makes the recording from the history or the observations, and adds what only the dump shows. */
static void assemble(struct recording_reader *reader, const struct objects *dump, struct objects *objects,
                     struct recording *recording)
{
    struct read_context *in = reader->in;
    bool has_observations =
        reader->audit.events || reader->watch.observations.pods.count || reader->watch.observations.nodes.count;
    if (reader->history.first.file && has_observations) {
        error_at(in->err, (struct where){reader->history.first.file, 0}, "give one or the other",
                 "Prometheus' history cannot be combined with a watch or an audit log");
    } else if (reader->history.first.file) {
        history_finish(&reader->history, dump, objects, recording);
    } else if (!has_observations) {
        error_at(in->err, (struct where){reader->first_file, 0},
                 "a recording needs the pods, and usually the nodes; if this is Prometheus' reply, check the query and "
                 "its times",
                 "the recording shows no pod and no node");
    } else {
        struct observations *observations = choose_observations(reader, recording);
        observations_sort(observations);
        reconstruct_pods(in, observations, dump, objects, recording);
        reconstruct_nodes(in, observations, dump, recording);
        if (observations->lacks_node_status && !failed(in->err))
            node_status_check_resources(in, dump, recording);
    }
    if (failed(in->err))
        return;
    vec_append(&recording->gaps, reader->envelopes.gaps);
    add_unseen_pods(dump, objects, recording);
    add_unseen_nodes(dump, recording);
}

/* Chooses the controllers that run during the replay. Workloads from manifests run alongside the recorded pods. Of the
 * real cluster's controllers only the DaemonSets run, and only on nodes that are not in the recording. A DaemonSet
 * whose object is missing is inferred from its recorded pods. */
static void add_controllers(struct recording_reader *reader, const struct objects *dump, struct objects *objects,
                            const struct recording *recording)
{
    struct map known = {0};
    FOR_EACH (controller, dump->controllers) {
        if (controller->is_dumped && controller->kind != CONTROLLER_DAEMON_SET)
            continue;
        vec_push(&objects->controllers, *controller);
        map_put(&known, hash_address(hash_address(0, controller->namespace), controller->name), controller);
    }
    listed_pods daemons = {0};
    FOR_EACH (pod, recording->pods) {
        const struct pod_spec *spec = pod->spec;
        if (spec->owner.type == OWNER_DAEMON_SET && pod->pinned &&
            !map_get(&known, hash_address(hash_address(0, spec->namespace), spec->owner.name)))
            vec_push(&daemons,
                     (struct listed_pod){pod->name, spec, .node = pod->pinned, .pinned = pod->pinned, .uid = 1,
                                         .created_s = pod->created.time_us / SECOND_US, .where = pod->where});
    }
    manifests_link(&reader->manifests, &daemons);
    FOR_EACH (controller, objects->controllers)
        controller->skips_recorded_nodes = controller->is_dumped;
    vec_free(&daemons);
    map_free(&known);
}

static void add_missing_volumes(struct read_context *in, struct objects *objects, const struct recording *recording)
{
    struct missing_volumes missing = missing_volumes_begin(in, objects);
    FOR_EACH (pod, recording->pods)
        missing_volumes_add(&missing, pod->spec, pod->node);
    missing_volumes_end(&missing);
}

static void finish(struct trace_reader *outer)
{
    struct trace_builder *builder = outer->builder;
    struct recording_reader *reader = builder->recording;
    struct recording *recording = &builder->result->recording;
    struct objects *objects = &builder->result->own_objects;
    const struct objects *dump = builder->objects;
    if (!reader)
        return;
    FOR_EACH (object, reader->other_objects)
        manifests_add_if_new(&reader->manifests, *object);
    objects->devices.is_recorded = true;
    objects->devices.has_changed |= objects->devices.inventory != NULL;
    manifests_make_specs(&reader->manifests, objects);
    if (!failed(reader->in->err))
        assemble(reader, dump, objects, recording);
    if (!failed(reader->in->err)) {
        builder->result->workload.recording = recording;
        builder->objects = objects;
        refresh_recorded_namespace_labels(reader->in, objects, recording);
        device_links_equip_recording(reader->in->catalog, objects, recording);
        recording_replay(builder, recording, objects);
        add_controllers(reader, dump, objects, recording);
        readmit_cluster_objects(reader->in, objects);
        add_missing_volumes(reader->in, objects, recording);
    }
    manifests_end(&reader->manifests);
    watch_free(&reader->watch);
    audit_free(&reader->audit);
    history_free(&reader->history);
    vec_free(&reader->envelopes.gaps);
    vec_free(&reader->other_objects);
    map_free(&reader->numbers);
    arena_free(&reader->arena);
    g_free(reader);
}

const struct trace_format format_recording = {"recording", looks_like_recording, read_recording, finish};
