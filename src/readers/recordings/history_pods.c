/* Turns the kube_pod_* series of a Prometheus history into recorded pods. The series lack most of a pod's spec, so a
 * pod takes its spec from a dump if that has the same pod or the same owner. */
#include "base/hash.h"
#include "model/node_doc.h"
#include "model/pod_doc.h"
#include "readers/dumps/found_workloads.h"
#include "readers/dumps/pod_reader.h"
#include "readers/recordings/history.h"
#include "text/time_text.h"

struct history_converter {
    struct history *history;
    struct objects *objects;
    struct recording *recording;
    struct map dumped_specs;    /* The dump's specs, by pod uid, by owner, by workload and by job_family. */
    struct map nodes;           /* The recorded nodes, by name. */
    struct map unknown_classes; /* The missing PriorityClasses that have been reported. */
    size_t without_dumped_spec, without_requests;
};

static uint64_t family_key(struct catalog *catalog, symbol namespace, symbol job)
{
    return hash_address(1, job_family(catalog, namespace, job));
}

static void index_dumped_specs(struct history_converter *converter, const struct objects *dump)
{
    struct catalog *catalog = converter->history->in->catalog;
    FOR_EACH (controller, dump->controllers) {
        const struct pod_spec *spec = controller_spec_current(controller)->spec;
        map_put(&converter->dumped_specs,
                controller->kind >= CONTROLLER_JOB ? family_key(catalog, controller->namespace, controller->name)
                                                   : (uintptr_t)controller->workload,
                spec);
    }
    FOR_EACH (pod, dump->pods) {
        if (pod->uid)
            map_put(&converter->dumped_specs, pod->uid, pod->spec);
        if (pod->spec->owner.type != OWNER_NONE && pod->spec->owner.type != OWNER_STATEFUL_SET &&
            pod->spec->owner.type != OWNER_NODE)
            map_put(&converter->dumped_specs, recorded_owner(pod->spec), pod->spec);
    }
}

/* Returns the dump's spec for the same pod, or else for the same owner, or else for the same workload. Returns NULL if
 * the dump has none of them. `own` is the spec that the series give. */
static const struct pod_spec *dumped_spec_for(struct history_converter *converter, const struct history_pod *pod,
                                              const struct pod_spec *own)
{
    struct catalog *catalog = converter->history->in->catalog;
    const struct owner *owner = &own->owner;
    symbol workload =
        own->workload ? own->workload : workload_symbol(catalog, own->namespace, owner->kind, owner->name);
    const uint64_t keys[] = {pod->uid, recorded_owner(own),
                             owner->type == OWNER_JOB ? family_key(catalog, own->namespace, owner->name)
                                                      : (uintptr_t)workload};
    const struct pod_spec *dumped_spec = NULL;
    for (size_t i = 0; i < COUNT_OF(keys) && !dumped_spec; i++)
        dumped_spec = map_get(&converter->dumped_specs, keys[i]);
    return dumped_spec;
}

/* For a history without kube_pod_tolerations. A DaemonSet's pod or a static pod is taken to tolerate everything, and
 * any other pod to tolerate the taints that its node had at first. */
static void guess_tolerations(struct history_converter *converter, const struct history_pod *pod)
{
    struct arena *arena = &converter->history->arena;
    const struct recorded_node *node = map_get(&converter->nodes, (uintptr_t)pod->node);
    struct doc *tolerations = doc_ensure(arena, doc_ensure(arena, pod->doc, "spec", DOC_MAP), "tolerations", DOC_LIST);
    bool is_agent = g_strv_contains(NAMES("DaemonSet", "Node"),
                                    doc_text_at(controller_of(converter->history->in, pod->doc), "kind"));
    if (is_agent)
        doc_append(doc_append(tolerations, NULL, doc_new(arena, DOC_MAP, pod->doc->where)), "operator",
                   doc_new_string(arena, "Exists", pod->doc->where));
    for (size_t i = 0; node && !is_agent && i < node->states.items[0].spec->taints.count; i++) {
        symbol key = node->states.items[0].spec->taints.items[i].key;
        if (taint_follows_from_state(key))
            continue;
        struct doc *toleration = doc_append(tolerations, NULL, doc_new(arena, DOC_MAP, pod->doc->where));
        doc_append(toleration, "key", doc_new_string(arena, key, pod->doc->where));
        doc_append(toleration, "operator", doc_new_string(arena, "Exists", pod->doc->where));
    }
}

/* Makes a spec from the pod's series alone. Returns NULL on an error. */
static const struct pod_spec *own_spec(struct history_converter *converter, const struct history_pod *pod,
                                       const char *class)
{
    struct read_context *in = converter->history->in;
    struct arena *arena = &converter->history->arena, scratch = {0};
    struct doc *spec = doc_ensure(arena, pod->doc, "spec", DOC_MAP),
               *metadata = doc_ensure(arena, pod->doc, "metadata", DOC_MAP);
    const struct doc *owner = controller_of(in, pod->doc);
    if (!doc_get(spec, "containers"))
        doc_append(doc_ensure(arena, spec, "containers", DOC_LIST), NULL, doc_new(arena, DOC_MAP, spec->where));
    /* The name of a Deployment's ReplicaSet ends in the pod-template-hash that its pods are labelled with. */
    if (doc_text_is(owner, "kind", "ReplicaSet") &&
        g_regex_match_simple(".-[a-z0-9]{5,10}$", doc_text_at(owner, "name"), G_REGEX_RAW, 0))
        pod_doc_set(arena, metadata, "labels", LABEL_TEMPLATE_HASH, strrchr(doc_text_at(owner, "name"), '-') + 1);
    if (*class)
        pod_doc_set(arena, pod->doc, "spec", "priorityClassName", class);
    else
        doc_remove(spec, "priorityClassName");
    struct doc *reduced = pod_doc_reduce(&scratch, pod->doc, true, in->err);
    const struct pod_spec *own = failed(in->err) ? NULL : pod_spec_intern(in, converter->objects, reduced);
    arena_free(&scratch);
    return own;
}

/* Prefers the dump's spec to the one from the series, but keeps the series' requests if they differ. */
static void choose_spec(struct history_converter *converter, const struct history_pod *pod,
                        struct recorded_pod *recorded)
{
    struct history *history = converter->history;
    symbol class = catalog_intern(history->in->catalog, doc_text_at(pod->doc, "spec.priorityClassName"));
    bool has_requests = doc_at(pod->doc, "spec.containers"),
         knows_class = !*class || admission_knows_priority_class(&converter->objects->admission, class);
    if (!history->has_tolerations)
        guess_tolerations(converter, pod);
    const struct pod_spec *own = own_spec(converter, pod, knows_class ? class : "");
    const struct pod_spec *dumped_spec = own ? dumped_spec_for(converter, pod, own) : NULL;
    if (!own)
        return;
    recorded->spec = dumped_spec ? dumped_spec : own;
    recorded->requests = dumped_spec && has_requests &&
                                 (own->requests.cpu.amount != dumped_spec->requests.cpu.amount ||
                                  own->requests.memory.amount != dumped_spec->requests.memory.amount ||
                                  own->requests.gpu_milli != dumped_spec->requests.gpu_milli)
                             ? &own->requests
                             : NULL;
    recorded->owner = recorded_owner(own);
    converter->without_dumped_spec += !dumped_spec;
    converter->without_requests += !dumped_spec && !has_requests;
    if (!dumped_spec && !knows_class && !map_get(&converter->unknown_classes, (uintptr_t) class)) {
        map_put(&converter->unknown_classes, (uintptr_t) class, class);
        vec_push(&converter->recording->gaps,
                 arena_format(&history->in->catalog->arena,
                              "the number of the PriorityClass %s, so its pods get the priority 0", class));
    }
}

/* Works out when the pod finished, when its deletion began, when it was gone, and whether it was disrupted. */
static void set_end(const struct history_converter *converter, const struct history_pod *pod,
                    struct recorded_pod *recorded)
{
    const struct history *history = converter->history;
    const struct recording *recording = converter->recording;
    int64_t phase_us = pod->succeeded_us ? pod->succeeded_us : pod->failed_us;
    /* A completion time alone does not show that the pod finished, since a container may have ended to be restarted. */
    bool has_completed =
        pod->completed_us &&
        (phase_us || (recorded->is_finite && (!pod->has_phase || history_has_ended(history, pod->seen))));
    if (has_completed || phase_us)
        recorded->finished = history_moment(recording, has_completed ? pod->completed_us : phase_us);
    recorded->has_succeeded = pod->succeeded_us || (has_completed && !pod->failed_us && !pod->disruption);
    if (history_has_ended(history, pod->seen))
        recorded->gone = history_moment(
            recording, MAX(pod->earliest_deadline_us && pod->earliest_deadline_us < pod->latest_deadline_us
                               ? pod->earliest_deadline_us
                               : pod->seen.last_us + 1,
                           recorded->created.time_us));
    /* Estimate when the deletion began. The deletionTimestamp includes the grace period, unless the kubelet has already
     * confirmed that the pod ended. So keep the estimate within the two steps before the timestamp was first seen. */
    int64_t deleted_us = pod->latest_deadline_us        ? MIN(MAX(pod->latest_deadline_us - recorded->spec->grace_us,
                                                                  pod->deletion_seen.first_us - 2 * history->step_us),
                                                              pod->deletion_seen.first_us)
                         : has_happened(recorded->gone) ? pod->seen.last_us
                                                        : TIME_NEVER;
    if (deleted_us != TIME_NEVER && !recorded->has_succeeded &&
        (!has_happened(recorded->finished) || (pod->latest_deadline_us && deleted_us < recorded->finished.time_us)))
        recorded->deleted = history_moment(recording, MAX(deleted_us, recorded->created.time_us));
    /* The reason for a disruption rarely lasts until the next scrape, so any deleted pod may have been disrupted. */
    recorded->disruption = recorded->has_succeeded           ? DISRUPTION_NONE
                           : pod->disruption                 ? pod->disruption
                           : has_happened(recorded->deleted) ? DISRUPTION_UNKNOWN
                                                             : DISRUPTION_NONE;
}

static int compare_samples(const void *a, const void *b)
{
    const struct request_sample *left = a, *right = b;
    return left->time_us != right->time_us ? COMPARE(left->time_us, right->time_us)
                                           : strcmp(left->amount, right->amount);
}

/* Puts the request into the pod's document, and returns whether that is a change. */
static bool set_request(struct history *history, const struct request_sample *sample)
{
    bool differs = !doc_text_is(sample->requests, sample->resource, sample->amount);
    if (differs)
        doc_put(sample->requests, sample->resource,
                doc_new_string(&history->arena, sample->amount, sample->requests->where));
    return differs;
}

/* The samples must be sorted, and the pod's document must have the first request of each series. */
static void add_resizes(struct history_converter *converter, const struct history_pod *pod,
                        struct recorded_pod *recorded)
{
    bool is_resized = false;
    FOR_EACH (sample, pod->requests) {
        is_resized |= set_request(converter->history, sample);
        if (!is_resized || (sample != &vec_last(&pod->requests) && sample[1].time_us == sample->time_us))
            continue;
        const struct pod_spec *own = own_spec(converter, pod, doc_text_at(pod->doc, "spec.priorityClassName"));
        if (own)
            vec_push(&recorded->updates, (struct recorded_update){history_moment(converter->recording, sample->time_us),
                                                                  recorded->spec, &own->requests, recorded->where});
        is_resized = false;
    }
}

static void add_pod(struct history_converter *converter, struct history_pod *pod)
{
    struct recording *recording = converter->recording;
    struct recorded_pod recorded = recorded_pod_blank(
        history_moment(recording, pod->created_us ? pod->created_us : pod->seen.first_us), pod->doc->where);
    vec_sort(&pod->requests, compare_samples);
    for (size_t i = pod->requests.count; i--;)
        set_request(converter->history, &pod->requests.items[i]);
    choose_spec(converter, pod, &recorded);
    if (!recorded.spec)
        return;
    recorded.name = pod->name;
    recorded.node = pod->node;
    recorded.pinned = recorded.spec->is_node_agent ? pod->node : NULL;
    recorded.is_finite = recorded.spec->owner.type == OWNER_JOB;
    if (pod->node)
        recorded.bound = history_moment(
            recording, MAX(pod->scheduled_us ? pod->scheduled_us : pod->started_us, recorded.created.time_us));
    recorded.binding_is_seen = pod->node && pod->scheduled_us && recorded.bound.order != BEFORE_RECORDING;
    set_end(converter, pod, &recorded);
    if (!recorded.pinned && recorded.spec->is_node_agent)
        return;
    add_resizes(converter, pod, &recorded);
    vec_push(&recording->pods, recorded);
}

/* Lists what the history does not show, for `podsim check` to print. */
static void list_gaps(const struct history_converter *converter)
{
    const struct history *history = converter->history;
    struct recording *recording = converter->recording;
    struct arena *arena = &history->in->catalog->arena;
    if (converter->without_dumped_spec)
        vec_push(&recording->gaps, arena_format(arena,
                                                "the affinity, spread constraints, host ports, volumes%s and most "
                                                "labels of %zu of the %zu pods, whose owners are not in a dump",
                                                history->has_tolerations ? "" : ", tolerations",
                                                converter->without_dumped_spec, history->pods.count));
    if (converter->without_requests)
        vec_push(&recording->gaps,
                 arena_format(arena, "any request of %zu pods, which either have none or lack the series for it",
                              converter->without_requests));
    vec_push(
        &recording->gaps,
        arena_format(
            arena,
            "pods that came and went between two scrapes (the samples are %s apart), and mostly why a pod was deleted",
            duration_format(to_seconds(history->step_us)).text));
    warnings_add(history->in->warnings,
                 "%s: Prometheus' history lacks much that bears on scheduling; 'podsim check' lists it",
                 history->first.file);
}

void history_finish(struct history *history, const struct objects *dump, struct objects *objects,
                    struct recording *recording)
{
    struct history_converter converter = {history, objects, recording};
    if (!history->pods.count)
        error_at(history->in->err, (struct where){history->first.file, 0},
                 "query kube-state-metrics' kube_pod_* and kube_node_* series, as scripts/fetch-history.sh does",
                 "this reply from Prometheus has no series about pods");
    history->step_us = history->step_us ? history->step_us : MINUTE_US;
    recording->kind = RECORDING_HISTORY;
    recording->start_us = history->seen.first_us;
    recording->end_us = history->seen.last_us;
    recording->resolution_us = history->step_us;
    history_add_nodes(history, dump, recording);
    FOR_EACH (node, recording->nodes)
        map_put(&converter.nodes, (uintptr_t)node->name, node);
    index_dumped_specs(&converter, dump);
    for (size_t i = 0; i < history->pods.count && !failed(history->in->err); i++)
        add_pod(&converter, &history->pods.items[i]);
    list_gaps(&converter);
    map_free(&converter.dumped_specs);
    map_free(&converter.nodes);
    map_free(&converter.unknown_classes);
}
