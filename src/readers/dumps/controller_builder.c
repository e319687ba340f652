/* Works out a controller's revisions, replica count and Job run times from its object, its ReplicaSets and its pods. */
#include "readers/dumps/controller_builder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/pod_doc.h"
#include "model/pod_revision.h"

enum { MAX_DURATIONS = 64 };

/* The last toleration, network-unavailable, is only for pods on the host's network. Mirrors
 * pkg/controller/daemon/util/daemonset_util.go, AddOrUpdateDaemonPodTolerations. */
void tolerate_node_conditions(struct arena *arena, struct doc *pod)
{
    bool on_host = doc_text_is(pod, "spec.hostNetwork", "true");
    struct doc *tolerations = doc_ensure(arena, doc_ensure(arena, pod, "spec", DOC_MAP), "tolerations", DOC_LIST);
    const char *const *pairs = NAMES("not-ready", "NoExecute", "unreachable", "NoExecute", "disk-pressure",
                                     "NoSchedule", "memory-pressure", "NoSchedule", "pid-pressure", "NoSchedule",
                                     "unschedulable", "NoSchedule", "network-unavailable", "NoSchedule");
    for (; *pairs && (pairs[2] || on_host); pairs += 2) {
        const char *key = FORMAT("node.kubernetes.io/%s", pairs[0]);
        DOC_EACH (own, tolerations)
            if (doc_text_is(own, "key", key) && doc_text_is(own, "effect", pairs[1]))
                doc_detach(tolerations, own);
        struct doc *toleration = doc_append(tolerations, NULL, doc_new(arena, DOC_MAP, pod->where));
        for (const char *const *entry = NAMES("key", key, "operator", "Exists", "effect", pairs[1]); *entry; entry += 2)
            doc_append(toleration, entry[0], doc_new_string(arena, entry[1], pod->where));
    }
}

/* Makes a pod from the template of `source`, adds the labels, tolerations and owner reference that its controller would
 * add, and runs admission on it. Sets `name` to the name that the pods are named after. */
static const struct pod_spec *spec_from_template(struct read_context *in, const struct controller_builder *builder,
                                                 const struct found_workload *source, struct objects *objects,
                                                 symbol *name)
{
    const struct controller_spec *controller = &builder->spec;
    struct arena scratch = {0};
    struct doc *pod = doc_copy(&scratch, source->template);
    struct doc *labels = doc_ensure(&scratch, doc_ensure(&scratch, pod, "metadata", DOC_MAP), "labels", DOC_MAP);
    struct name_suffix hash = name_suffix_of(source->template_hash, 10);
    bool is_deployment = strcmp(source->spec.kind_name, "Deployment") == 0;
    *name =
        is_deployment ? catalog_intern(in->catalog, FORMAT("%s-%s", controller->name, hash.text)) : source->spec.name;
    if (is_deployment || controller->kind == CONTROLLER_STATEFUL_SET || controller->kind == CONTROLLER_DAEMON_SET)
        doc_put(labels, controller_revision_label(controller), doc_new_string(&scratch, hash.text, pod->where));
    for (const char *const *key = NAMES("job-name", "batch.kubernetes.io/job-name");
         *key && controller->kind >= CONTROLLER_JOB; key++)
        doc_put(labels, *key, doc_new_string(&scratch, controller->name, pod->where));
    if (controller->kind == CONTROLLER_DAEMON_SET)
        tolerate_node_conditions(&scratch, pod);
    pod_doc_set(&scratch, pod, "metadata", "namespace", controller->namespace);
    pod_doc_set_owner(&scratch, pod,
                      is_deployment                             ? "ReplicaSet"
                      : controller->kind == CONTROLLER_CRON_JOB ? "Job"
                                                                : source->spec.kind_name,
                      *name);
    const struct pod_spec *spec = pod_spec_intern(in, objects, pod);
    arena_free(&scratch);
    return spec;
}

/* A dumped pod's own nodeName only says where it runs. This adds the one of its template, if that has one. */
static const struct pod_spec *with_node_name(struct read_context *in, const struct pod_spec *spec,
                                             const struct found_workload *source)
{
    if (!source || !*doc_text_at(source->template, "spec.nodeName"))
        return spec;
    struct pod_spec *named = pod_spec_add(in->catalog, spec);
    named->node_name = read_symbol(in, doc_at(source->template, "spec.nodeName"));
    return named;
}

/* A dumped pod is a better model for new pods than the template is, because it includes what webhooks added. A
 * DaemonSet is the exception: its pods have lost the template's node affinity. The result's spec is NULL if there is
 * neither a pod nor a template. */
static struct revision make_revision(struct read_context *in, const struct controller_builder *builder,
                                     const struct found_revision *from, struct objects *objects)
{
    const struct found_workload *source = from->replica_set && from->replica_set->template ? from->replica_set
                                          : builder->object && builder->object->template   ? builder->object
                                                                                           : NULL;
    bool uses_pod =
        from->newest_pod && (!source || (from->newest_pod->uid && builder->spec.kind != CONTROLLER_DAEMON_SET));
    struct revision revision = {.replicas = from->replica_set ? from->replica_set->spec.replicas : AS_MANY_AS_FOUND};
    if (uses_pod)
        revision.spec = with_node_name(
            in, limit_ranges_default(in->catalog, &objects->tenancy.limit_bounds, from->newest_pod->spec), source);
    else if (source)
        revision.spec = spec_from_template(in, builder, source, objects, &revision.name);
    if (!revision.spec)
        return revision;
    if (builder->spec.kind == CONTROLLER_STATEFUL_SET)
        revision.spec = pod_spec_for_any_ordinal(in->catalog, revision.spec, uses_pod ? from->newest_pod->name : "",
                                                 builder->object ? builder->object->claims : (claim_list){0});
    revision.name = from->key && builder->spec.kind == CONTROLLER_DEPLOYMENT ? from->key
                    : revision.name                                          ? revision.name
                                                                             : builder->spec.name;
    revision.requests = revision.spec->requests;
    return revision;
}

/* Orders revisions from the oldest to the newest. A StatefulSet's updateRevision comes last. The others go by their
 * ReplicaSet's revision number, and then by the creation time of their newest pod. */
static int compare_ages(const void *a, const void *b, void *context)
{
    const struct controller_builder *builder = context;
    const struct found_revision *left = a, *right = b;
    symbol newest = builder->object ? builder->object->update_revision : NULL;
    if (left->key == newest || right->key == newest)
        return left->key == newest ? 1 : -1;
    int order = COMPARE(left->replica_set ? left->replica_set->revision_number : 0,
                        right->replica_set ? right->replica_set->revision_number : 0);
    return order ? order
                 : COMPARE(left->newest_pod ? left->newest_pod->created_s : 0,
                           right->newest_pod ? right->newest_pod->created_s : 0);
}

/* Decides whether the controller's template is a new revision when there is no ReplicaSet to compare it with. It is new
 * if it comes from a manifest and its requests differ from those of the newest dumped pod. Lower requests count only if
 * the template has as many containers as the pod. A dumped template is never taken for new, because admission may have
 * caused the difference. */
static bool differs_from_pods(struct read_context *in, const struct controller_builder *builder,
                              struct objects *objects)
{
    const struct found_workload *object = builder->object;
    const struct listed_pod *newest_pod = vec_last(&builder->revisions).newest_pod;
    symbol name = NULL;
    const struct pod_spec *spec = newest_pod && newest_pod->uid && builder->spec.kind <= CONTROLLER_STATEFUL_SET
                                      ? spec_from_template(in, builder, object, objects, &name)
                                      : NULL;
    if (!spec)
        return false;
    struct pod_requests of_template = spec->requests, of_pod = newest_pod->spec->requests;
    bool is_more = of_template.cpu.amount > of_pod.cpu.amount || of_template.memory.amount > of_pod.memory.amount ||
                   of_template.gpu_milli > of_pod.gpu_milli;
    bool is_less = spec->images.count >= newest_pod->spec->images.count &&
                   ((of_template.cpu.amount && of_template.cpu.amount < of_pod.cpu.amount) ||
                    (of_template.memory.amount && of_template.memory.amount < of_pod.memory.amount) ||
                    of_template.gpu_milli < of_pod.gpu_milli);
    if (!is_more && !is_less)
        return false;
    if (object->spec.is_dumped)
        warnings_add_once(in->warnings, "stale pods",
                          "%s: the template of %s asks for other amounts than its pods. New pods of such a workload "
                          "copy the dumped ones; a roll event changes their requests",
                          PLACE(object->spec.where), object->spec.workload);
    else
        warnings_add(in->warnings,
                     "%s: the template of %s asks for other amounts than its pods, so it is rolled out from time zero",
                     PLACE(object->spec.where), object->spec.workload);
    return !object->spec.is_dumped;
}

/* Returns whether the controller's template is a further revision, beyond those that its ReplicaSets and pods show. */
static bool has_newer_template(struct read_context *in, const struct controller_builder *builder,
                               struct objects *objects)
{
    const struct found_workload *object = builder->object, *newest = builder->newest_replica_set;
    if (!builder->revisions.count || !object || !object->template)
        return !builder->revisions.count;
    if (!newest)
        return differs_from_pods(in, builder, objects);
    if (newest->template_hash && newest->template_hash != object->template_hash && newest->spec.is_dumped) {
        warnings_add(in->warnings,
                     "%s: the template of %s is not that of its newest ReplicaSet, so it is rolled out from time zero",
                     PLACE(object->spec.where), object->spec.workload);
        return true;
    }
    return vec_last(&builder->revisions).replica_set != newest && newest->revision_number;
}

/* Chooses the run times for a Job's pods. In order of preference, they are the duration that the object states, those
 * of the finished pods of the same Job or CronJob, those that the status of its Jobs or its own shows, or an evenly
 * spaced sample of all finished Job pods. */
static void choose_durations(struct read_context *in, struct controller_builder *builder,
                             const struct found_workloads *found)
{
    struct job_spec *job = &builder->spec.job;
    symbol family = job_family(in->catalog, builder->spec.namespace, builder->spec.name);
    VEC(int64_t) durations_us = {0};
    if (builder->object && builder->object->stated_duration_us != TIME_NEVER)
        vec_push(&durations_us, builder->object->stated_duration_us);
    job->durations_are_drawn = !durations_us.count;
    FOR_EACH (run, found->finished)
        if (job->durations_are_drawn && run->family == family && durations_us.count < MAX_DURATIONS)
            vec_push(&durations_us, run->duration_us);
    bool has_own = durations_us.count;
    FOR_EACH (run, found->finished_jobs)
        if (!has_own && run->family == family && durations_us.count < MAX_DURATIONS)
            vec_push(&durations_us, run->duration_us);
    /* While a Job runs, a CronJob's latest success may be that of an earlier Job than its latest start. */
    if (!durations_us.count && builder->object && builder->object->status_duration_us != TIME_NEVER &&
        !builder->running_jobs.count)
        vec_push(&durations_us, builder->object->status_duration_us);
    job->durations_are_guessed = !durations_us.count;
    size_t step = durations_us.count ? 0 : found->finished.count / MAX_DURATIONS + 1;
    for (size_t i = 0; step && i < found->finished.count; i += step)
        vec_push(&durations_us, found->finished.items[i].duration_us);
    arena_keep(&in->catalog->arena, &job->durations_us, &durations_us);
}

/* For a DaemonSet that is known only from its pods, which no longer show the node affinity that chose their nodes. If
 * some node would suit the pods but has none, the DaemonSet must have had such an affinity, so it is limited to the
 * nodes that do have one. */
static void confine_to_nodes_found(struct read_context *in, struct controller_builder *builder,
                                   const struct objects *objects)
{
    const struct pod_spec *spec = controller_spec_current(&builder->spec)->spec;
    struct map found = {0};
    VEC(symbol) names = {0};
    FOR_EACH (pod, builder->pods)
        if (map_number(&found, (uintptr_t)(*pod)->pinned) == names.count)
            vec_push(&names, (*pod)->pinned);
    bool is_everywhere = true;
    for (size_t i = 0; is_everywhere && i < objects->nodes.count; i++) {
        const struct node_spec *node = objects->nodes.items[i];
        is_everywhere = node->is_derived || map_get(&found, (uintptr_t)node->name) ||
                        !node_affinity_allows(&spec->node_affinity, node) ||
                        taints_untolerated(node->taints, EFFECTS_DO_NOT_SCHEDULE, spec->tolerations);
    }
    names.count = is_everywhere ? 0 : names.count;
    arena_keep(&in->catalog->arena, &builder->spec.only_nodes, &names);
    map_free(&found);
}

bool controller_builder_finish(struct read_context *in, struct controller_builder *builder,
                               const struct found_workloads *found, struct objects *objects)
{
    struct controller_spec *spec = &builder->spec;
    if (builder->revisions.count > 1)
        g_qsort_with_data(builder->revisions.items, (int)builder->revisions.count, sizeof *builder->revisions.items,
                          compare_ages, builder);
    if (has_newer_template(in, builder, objects))
        vec_push(&builder->revisions, (struct found_revision){0});
    struct revision *revisions = arena_new(&in->catalog->arena, struct revision, builder->revisions.count);
    int64_t in_sets = 0;
    for (size_t i = 0; i < builder->revisions.count; i++) {
        if (!(revisions[i] = make_revision(in, builder, &builder->revisions.items[i], objects)).spec)
            return false;
        in_sets += MAX(revisions[i].replicas, 0);
    }
    spec->revisions.items = revisions;
    spec->revisions.count = builder->revisions.count;
    if (spec->is_inferred && in_sets)
        spec->replicas = (int32_t)MIN(in_sets, REPLICA_LIMIT);

    if (spec->kind >= CONTROLLER_JOB)
        choose_durations(in, builder, found);
    if (spec->is_inferred && spec->kind == CONTROLLER_DAEMON_SET)
        confine_to_nodes_found(in, builder, objects);
    arena_keep(&in->catalog->arena, &spec->cron.running_jobs, &builder->running_jobs);
    return true;
}
