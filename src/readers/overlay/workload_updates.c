/* Decides what an applied workload does to the controller of its name: nothing, a rollout, or a replacement. */
#include "readers/overlay/workload_updates.h"

#include "model/pod_revision.h"
#include "readers/dumps/manifests.h"
#include "readers/overlay/injected_containers.h"
#include "readers/overlay/same_template.h"

struct update {
    size_t old_index; /* Of the controller that it replaces, or SIZE_MAX. */
    bool has_same_template;
};

struct workload_updates workload_updates_begin(struct read_context *in, struct objects *objects,
                                               struct object_changes *changes)
{
    struct workload_updates updates = {in, objects, changes, .earlier_controllers = objects->controllers.count};
    objects_copy_supporting(&updates.earlier, objects);
    updates.earlier.version = ++in->catalog->object_versions;
    objects->version = ++in->catalog->object_versions;
    FOR_EACH (template, objects->templates)
        map_put(&updates.old_templates,
                (uintptr_t)workload_symbol(in->catalog, template->namespace, template->kind, template->name),
                template->reduced);
    return updates;
}

static const struct doc *old_template_of(const struct workload_updates *updates, const struct controller_spec *old)
{
    return map_get(&updates->old_templates, (uintptr_t)old->workload);
}

/* Whether the old controller runs the pods of the custom resource that made the new one, under another name. So the
 * ReplicaSets of an Argo Rollout do. If the dump lacks the ReplicaSet, only its name shows that. */
static bool runs_same_resource(const struct controller_spec *old, const struct controller_spec *applied)
{
    return applied->custom_owner && applied->kind == CONTROLLER_DEPLOYMENT && old->namespace == applied->namespace &&
           strcmp(old->kind_name, "ReplicaSet") == 0 &&
           (old->custom_owner == applied->custom_owner ||
            (old->is_inferred && strrchr(old->name, '-') == old->name + strlen(applied->name) &&
             g_str_has_prefix(old->name, applied->name)));
}

static size_t find_replaced(const struct workload_updates *updates, const struct controller_spec *applied)
{
    const struct controller_spec *all = updates->objects->controllers.items;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < updates->earlier_controllers; i++) {
        if (all[i].workload == applied->workload)
            return i;
        if (runs_same_resource(&all[i], applied) && (best == SIZE_MAX || all[i].replicas > all[best].replicas))
            best = i;
    }
    return best;
}

/* A container that all of a namespace's dumped services have, and none of their templates, is injected by namespace.
 * One service alone does not show that. */
static const container_array *injected_in(struct workload_updates *updates, symbol namespace)
{
    container_array *shared = map_get(&updates->injected, (uintptr_t) namespace);
    if (shared)
        return shared;
    map_put(&updates->injected, (uintptr_t) namespace, shared = g_new0(container_array, 1));
    size_t services = 0;
    FOR_EACH (old, updates->objects->controllers) {
        const struct pod_spec *spec = controller_spec_current(old)->spec;
        if (old->namespace != namespace || !controller_has_replicas(old) || !*spec->owner.uid ||
            !old_template_of(updates, old))
            continue;
        container_array own = injected_containers(spec, old_template_of(updates, old));
        if (services++)
            containers_keep_shared(shared, &own);
        else
            vec_append(shared, own);
        vec_free(&own);
    }
    shared->count = services > 1 ? shared->count : 0;
    return shared;
}

static void prepare(struct workload_updates *updates, struct found_workload *workload)
{
    struct update *update = arena_new(&updates->arena, struct update, 1);
    update->old_index = find_replaced(updates, &workload->spec);
    map_put(&updates->updates, (uintptr_t)workload->spec.workload, update);
    if (workload->spec.custom_owner)
        map_put(&updates->replaced_owners, (uintptr_t)workload->spec.custom_owner, update);
    struct arena *arena = &updates->in->catalog->arena;
    if (update->old_index == SIZE_MAX) {
        workload->template =
            template_with_containers(arena, workload->template, injected_in(updates, workload->spec.namespace));
        return;
    }
    const struct controller_spec *old = &updates->objects->controllers.items[update->old_index];
    const struct doc *old_template = old_template_of(updates, old);
    update->has_same_template = old_template && templates_are_same(old_template, workload->template);
    container_array injected =
        injected_containers(controller_spec_current(old)->spec, old_template ? old_template : workload->template);
    workload->template = template_with_containers(arena, workload->template, &injected);
    vec_free(&injected);
}

void workload_updates_prepare(struct workload_updates *updates, struct found_workloads *found)
{
    FOR_EACH (workload, found->all)
        if (workload->template)
            prepare(updates, workload);
}

static void note_change(struct workload_updates *updates, const struct controller_spec *spec, bool is_deleted)
{
    struct object object = {spec->kind_name, arena_copy(&updates->in->catalog->arena, spec, sizeof *spec)};
    if (is_deleted)
        vec_push(&updates->changes->deleted, object);
    else
        vec_push(&updates->changes->applied, object);
}

/* Returns the controller that runs once `applied` has replaced `old`. */
static struct controller_spec merged(struct workload_updates *updates, const struct controller_spec *old,
                                     const struct controller_spec *applied, bool has_same_template)
{
    struct controller_spec spec = *applied;
    /* A Job's template cannot change, so such a Job starts afresh, as after `kubectl replace --force`. */
    if (spec.kind == CONTROLLER_JOB && !has_same_template) {
        map_put(&updates->dropped, (uintptr_t)old->workload, updates);
        return spec;
    }
    spec.kind_name = old->kind_name;
    spec.name = old->name;
    spec.workload = old->workload;
    spec.is_dumped = old->is_dumped;
    spec.replicas = applied->omits_replicas ? old->replicas : applied->replicas;
    spec.replicas_applied = old->replicas_applied + spec.replicas - old->replicas;
    spec.revisions = old->revisions;
    spec.job.succeeded = old->job.succeeded;
    spec.cron.running_jobs = old->cron.running_jobs;
    if (!spec.job.durations_us.count) {
        spec.job.durations_us = old->job.durations_us;
        spec.job.durations_are_drawn = old->job.durations_are_drawn;
    }
    /* A ReplicaSet and a CronJob leave their running pods as they are. */
    bool rolls = g_strv_contains(NAMES("Deployment", "StatefulSet", "DaemonSet"), applied->kind_name);
    if (!has_same_template)
        controller_spec_revise(&updates->in->catalog->arena, &spec, *controller_spec_current(applied), rolls);
    spec.applied_as = rolls && !has_same_template ? APPLIED_ROLLOUT : APPLIED_UPDATE;
    return spec;
}

void workload_updates_drop(struct workload_updates *updates, size_t index)
{
    struct controller_spec dropped = updates->objects->controllers.items[index];
    map_put(&updates->dropped, (uintptr_t)dropped.workload, updates);
    note_change(updates, &dropped, true);
    vec_erase(&updates->objects->controllers, index);
}

/* An autoscaler names a custom resource, or the workload that was made from it, but must scale the controller. */
static void retarget_autoscalers(struct objects *objects, const struct controller_spec *spec, symbol made_as)
{
    FOR_EACH (scaler, objects->autoscalers)
        if (scaler->workload == made_as)
            scaler->workload = spec->workload;
}

void workload_updates_merge(struct workload_updates *updates)
{
    struct objects *objects = updates->objects;
    struct map kept = {0};
    size_t count = updates->earlier_controllers;
    for (size_t i = count; i < objects->controllers.count; i++) {
        struct controller_spec applied = objects->controllers.items[i];
        const struct update *update = map_get(&updates->updates, (uintptr_t)applied.workload);
        bool is_new = !update || update->old_index == SIZE_MAX;
        applied.applied_as = is_new ? APPLIED_NEW : APPLIED_UPDATE;
        struct controller_spec *spec = &objects->controllers.items[is_new ? count++ : update->old_index];
        bool is_same_job = !is_new && update->has_same_template && applied.kind == CONTROLLER_JOB &&
                           applied.job.parallelism == spec->job.parallelism;
        *spec = is_new ? applied : merged(updates, spec, &applied, update->has_same_template);
        retarget_autoscalers(objects, spec, applied.workload);
        map_put(&kept, (uintptr_t)spec->workload, updates);
        if (!is_same_job)
            note_change(updates, spec, false);
    }
    objects->controllers.count = count;
    for (size_t i = count; i--;) {
        const struct controller_spec *spec = &objects->controllers.items[i];
        if (map_get(&updates->replaced_owners, (uintptr_t)spec->custom_owner) &&
            !map_get(&kept, (uintptr_t)spec->workload))
            workload_updates_drop(updates, i);
        else if (spec->custom_owner && controller_has_replicas(spec) && spec->replicas)
            retarget_autoscalers(objects, spec, spec->custom_owner);
    }
    map_free(&kept);
}

/* Removes the pods of dropped controllers, and those that an applied custom resource's operator made itself. */
static void remove_replaced_pods(struct workload_updates *updates)
{
    struct objects *objects = updates->objects;
    size_t kept = 0;
    FOR_EACH (pod, objects->pods) {
        if (!pod->controller && map_get(&updates->replaced_owners, (uintptr_t)pod->spec->workload))
            vec_push(&updates->changes->deleted,
                     (struct object){"Pod", arena_copy(&updates->in->catalog->arena, pod, sizeof *pod)});
        else if (!map_get(&updates->dropped, (uintptr_t)pod->controller))
            objects->pods.items[kept++] = *pod;
    }
    objects->pods.count = kept;
}

static bool are_admitted_alike(const struct pod_spec *a, const struct pod_spec *b)
{
    return doc_hash(0, a->doc) == doc_hash(0, b->doc) && a->refusal == b->refusal &&
           a->namespace_labels.count == b->namespace_labels.count &&
           memcmp(a->namespace_labels.items, b->namespace_labels.items,
                  a->namespace_labels.count * sizeof(struct label)) == 0;
}

/* Gives the controller's future pods what admission now makes of its template, if that has changed. */
static void readmit(struct workload_updates *updates, struct controller_spec *controller, const struct doc *template)
{
    struct catalog *catalog = updates->in->catalog;
    struct revision revision = *controller_spec_current(controller);
    struct arena scratch = {0};
    struct warnings unheard = {0};
    struct read_context quiet = {catalog, &unheard, &(struct error){0}};
    container_array injected = injected_containers(revision.spec, template);
    struct pod_template whole = {controller->kind_name, controller->namespace, controller->name,
                                 template_with_containers(&scratch, template, &injected)};
    const struct doc *pod = template_pod_doc(&scratch, &whole, NULL);
    const struct pod_spec *before = pod_spec_intern(&quiet, &updates->earlier, pod),
                          *now = pod_spec_intern(&quiet, updates->objects, pod);
    if (before && now && !are_admitted_alike(before, now)) {
        revision.spec = pod_spec_admitted_like(catalog, revision.spec, now);
        revision.requests = revision.spec->requests;
        controller_spec_revise(&catalog->arena, controller, revision, false);
        controller->omits_replicas = true;
        if (controller->kind != CONTROLLER_JOB)
            note_change(updates, controller, false);
    }
    vec_free(&injected);
    warnings_free(&unheard);
    arena_free(&scratch);
}

static void free_containers(void *containers)
{
    vec_free((container_array *)containers);
    g_free(containers);
}

void workload_updates_end(struct workload_updates *updates)
{
    struct objects *objects = updates->objects;
    if (!failed(updates->in->err))
        remove_replaced_pods(updates);
    FOR_EACH (controller, objects->controllers) {
        const struct update *update = map_get(&updates->updates, (uintptr_t)controller->workload);
        if (updates->changes_admission && !failed(updates->in->err) && old_template_of(updates, controller) &&
            (!update || update->has_same_template))
            readmit(updates, controller, old_template_of(updates, controller));
    }
    objects_free(&updates->earlier);
    map_free(&updates->old_templates);
    map_free(&updates->updates);
    map_free_with(&updates->injected, free_containers);
    map_free(&updates->replaced_owners);
    map_free(&updates->dropped);
    arena_free(&updates->arena);
}
