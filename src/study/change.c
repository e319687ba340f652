/* Counts each workload's pods at the end of two runs, and lists the workloads that differ. */
#include "study/change.h"

#include "metrics/metric_table.h"
#include "model/object_lookup.h"
#include "model/quantity.h"
#include "modules/workloads/workloads.h"
#include "sim/sim.h"
#include "text/json_writer.h"

static bool names_new_workload(const struct scenario *after, const char *text)
{
    FOR_EACH (spec, after->controllers)
        if (spec->applied_as == APPLIED_NEW &&
            object_name_matches((struct object_name){spec->kind_name, spec->namespace, spec->name}, text))
            return true;
    return false;
}

/* Removes the settings and the events that are for workloads which only the what-if brings. */
static void forget_new_workloads(struct doc *settings, const struct scenario *after)
{
    DOC_EACH (entry, doc_get(settings, "controllers"))
        if (names_new_workload(after, entry->key))
            doc_detach((struct doc *)doc_get(settings, "controllers"), entry);
    DOC_EACH (peak, doc_get(settings, "cronJobPeaks"))
        DOC_EACH (entry, peak)
            if (names_new_workload(after, entry->key))
                doc_detach((struct doc *)peak, entry);
    DOC_EACH (event, doc_get(settings, "events"))
        for (const char *const *path = NAMES("scale.workload", "roll.workload", "roll", "delete"); *path; path++)
            if (names_new_workload(after, doc_text_at(event, *path)))
                doc_detach((struct doc *)doc_get(settings, "events"), event);
}

struct doc *change_settings_before(struct arena *arena, const struct doc *settings, const struct scenario *after)
{
    if (!doc_at(settings, "cluster.apply") && !doc_get(settings, "requests") &&
        (!doc_at(settings, "karpenter.migrate") || doc_text_is(settings, "karpenter.migrate", "false")))
        return NULL;
    struct doc *before = doc_copy(arena, settings);
    doc_remove(before, "requests");
    if (doc_at(before, "karpenter.migrate"))
        doc_put(doc_ensure(arena, before, "karpenter", DOC_MAP), "migrate",
                doc_new_scalar(arena, "false", before->where));
    doc_remove(doc_ensure(arena, before, "cluster", DOC_MAP), "apply");
    forget_new_workloads(before, after);
    return before;
}

const struct scenario *change_load_before(struct experiment_runner *runner, const struct variant *variant,
                                          struct warnings *warnings)
{
    bool applies = doc_at(variant->settings, "cluster.apply");
    struct doc *settings = change_settings_before(&runner->arena, variant->settings, variant->scenario);
    if (!settings)
        return NULL;
    struct error cause = {0};
    /* Applied templates can change a trace's pods, so the trace is read again. */
    DOC_EACH (path, applies ? doc_at(settings, "workload.traces") : NULL)
        if (!path->where.line && path->text && !g_file_test(path->text, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
            error_at(&cause, path->where, "save it to a file", "a trace from a pipe cannot be read twice");
    const struct scenario *before =
        failed(&cause) ? NULL : loader_load(runner->loader, settings, variant->name, runner->warnings, &cause);
    if (!before)
        warnings_add(warnings, "there is no run without the change to compare with: %s", cause.message);
    return before;
}

/* One workload at the end of a run. */
struct tally {
    const char *name;
    double pods, outdated, missing, preempted; /* `pods` are on nodes, and `missing` ones should be. */
    double cpu, memory_bytes;                  /* What the pods on nodes request. */
    const char *reason;                        /* Why a pod is missing, or NULL. */
    bool lost_lone_pod;                        /* It is one pod without a controller, and that was evicted. */
};

struct census {
    struct arena arena;
    VEC(struct tally) tallies;
    struct map numbers;
    double nodes, running, pending, cpu, memory_bytes;
    double unmoved_nodes; /* Those of the node groups that Karpenter was to replace, and has not. */
    const char *first_unmoved;
    struct results results;
};

static struct tally *tally_named(struct census *census, const char *name)
{
    size_t number = map_number(&census->numbers, hash_text(0, name));
    if (number == census->tallies.count)
        vec_push(&census->tallies, (struct tally){arena_format(&census->arena, "%s", name)});
    return &census->tallies.items[number];
}

/* A trace's pods that have no workload count together, by namespace. */
static struct tally *tally_of(struct census *census, const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    return tally_named(census, instance->owned       ? instance->owned->controller->spec->workload
                               : pod->spec->workload ? pod->spec->workload
                               : instance->is_traced ? FORMAT("%s/Pod/*", pod->spec->namespace)
                                                     : FORMAT("%s/Pod/%s", pod->spec->namespace, pod->name));
}

static void count_victim(void *context, const struct pod_instance *instance, enum pod_event event, int64_t now_us)
{
    if (event == POD_EVENT_TERMINATING && instance->outcome == OUTCOME_PREEMPTED)
        tally_of(context, instance)->preempted++;
    if (event == POD_EVENT_TERMINATING && instance->outcome == OUTCOME_EVICTED && !instance->owned &&
        !instance->is_traced && !instance_pod(instance)->spec->workload)
        tally_of(context, instance)->lost_lone_pod = true;
}

static void count_pod(struct census *census, const struct pod_instance *instance)
{
    struct tally *tally = tally_of(census, instance);
    if (instance->phase == PHASE_WAITING) {
        census->pending++;
        /* A trace's pod may simply be queueing when the run is stopped. The metrics judge that. */
        tally->missing += !instance->is_traced;
        if (!tally->reason && instance->queued.wait_reason)
            tally->reason = arena_format(&census->arena, "%s", instance->queued.wait_reason);
        return;
    }
    census->running++;
    tally->pods++;
    tally->cpu += (double)instance_pod(instance)->requests.cpu.amount / MILLI;
    tally->memory_bytes += (double)instance_pod(instance)->requests.memory.amount;
    const struct owned_pod *owned = instance->owned;
    tally->outdated += owned && owned_pod_is_outdated(owned) && controller_is_updating(owned->controller) &&
                       !owned->controller->spec->rollout.partition;
}

static void count_unmoved_nodes(struct census *census, const struct world *world)
{
    symbol label = catalog_find(world_scenario(world)->catalog, "karpenter.sh/nodepool");
    FOR_EACH (item, world_machines(world)) {
        const struct machine *machine = *item;
        if (machine->exists && machine->pool && machine->pool->is_provisioned &&
            !labels_get(machine->node->spec->labels, label) && !census->unmoved_nodes++)
            census->first_unmoved = arena_format(&census->arena, "%s", machine->node->name);
    }
}

/* A workload lacks the replicas that it wants and does not have in their new form, whether or not they are Pending: a
 * rollout that is stuck creates only a few of them. */
static void count_world(void *context, struct world *world)
{
    struct census *census = context;
    FOR_EACH (instance, world_pods(world))
        if ((*instance)->phase == PHASE_WAITING || (*instance)->phase == PHASE_RUNNING)
            count_pod(census, *instance);
    FOR_EACH (item, workloads_of(world)->controllers) {
        const struct controller *controller = *item;
        struct tally *tally = tally_named(census, controller->spec->workload);
        if (controller_has_replicas(controller->spec) && !controller->is_deleted)
            tally->missing = MAX((double)controller->replicas - (tally->pods - tally->outdated), 0);
        else if (controller->spec->kind == CONTROLLER_DAEMON_SET)
            tally->missing += tally->outdated;
        struct refusal refusal = controller_refusal(controller);
        if (!controller_has_replicas(controller->spec))
            tally->missing += (double)(refusal.pods + refusal.already);
        if (refusal.pods + refusal.already && !tally->reason)
            tally->reason = arena_format(&census->arena, "%s", refusal.reason);
    }
    FOR_EACH (tally, census->tallies) {
        if (tally->lost_lone_pod && !tally->pods && !tally->missing) {
            tally->missing = 1;
            tally->reason = "it is evicted, and has no controller to make it again";
        }
        census->cpu += tally->cpu;
        census->memory_bytes += tally->memory_bytes;
    }
    census->nodes = (double)world_paid_nodes(world);
    count_unmoved_nodes(census, world);
}

static bool take_census(struct census *census, const struct scenario *scenario, uint64_t seed, const atomic_bool *stop)
{
    struct sim_request request = {scenario, seed, {census, .pod_changed = count_victim}, stop, .inspect = count_world};
    return sim_run(&request, &census->results, &(struct error){0});
}

static void census_free(struct census *census)
{
    results_free(&census->results);
    vec_free(&census->tallies);
    map_free(&census->numbers);
    arena_free(&census->arena);
}

static void put_totals(struct json *json, const char *key, const struct census *census)
{
    const enum metric shown[] = {
        METRIC_COST_PER_MONTH, METRIC_CPU_ALLOCATION,       METRIC_MEMORY_ALLOCATION,
        METRIC_PREEMPTIONS,    METRIC_PODS_UNSERVED,        METRIC_WAIT_P99,
        METRIC_PODS_REFUSED,   metric_named("hpas_at_max"), metric_named("karpenter_evictions")};
    json_begin_map(json, key);
    json_number(json, "nodes", census->nodes);
    json_number(json, "pods_running", census->running);
    json_number(json, "pods_pending", census->pending);
    json_number(json, "cpu", round(census->cpu * MILLI) / MILLI);
    json_number(json, "memory_bytes", census->memory_bytes);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        if (shown[i] != METRIC_NONE)
            json_number(json, metric_info(shown[i])->name, census->results.metrics.values[shown[i]]);
    json_end_map(json);
}

static void put_tally(struct json *json, const char *key, const struct tally *tally)
{
    json_begin_map(json, key);
    json_number(json, "pods", tally->pods);
    json_number(json, "missing", tally->missing);
    json_number(json, "outdated", tally->outdated);
    json_number(json, "preempted", tally->preempted);
    json_number(json, "cpu", round(tally->cpu * MILLI) / MILLI);
    json_number(json, "memory_bytes", tally->memory_bytes);
    json_end_map(json);
}

struct tally_pair {
    struct tally before, after;
};

/* The workloads that lose the most pods come first, then the victims, then those whose number of pods changes the most,
 * and then those whose CPU does. */
static int compare_differences(const void *a, const void *b)
{
    double keys[2][4];
    for (size_t i = 0; i < 2; i++) {
        const struct tally_pair *own = i ? b : a;
        keys[i][0] = MAX(own->after.missing - own->before.missing, 0);
        keys[i][1] = MAX(own->after.preempted - own->before.preempted, 0);
        keys[i][2] = fabs(own->after.pods - own->before.pods);
        keys[i][3] = fabs(own->after.cpu - own->before.cpu);
    }
    for (size_t key = 0; key < COUNT_OF(*keys); key++)
        if (keys[0][key] != keys[1][key])
            return COMPARE(keys[1][key], keys[0][key]);
    return strcmp(((const struct tally_pair *)a)->after.name, ((const struct tally_pair *)b)->after.name);
}

/* A DaemonSet that only follows the number of nodes is not worth a row. */
static bool tallies_differ(const struct tally *a, const struct tally *b)
{
    bool has_same_pods = strstr(a->name, "/DaemonSet/") && a->pods > 0 && b->pods > 0;
    double ratio = has_same_pods ? a->pods / b->pods : 1;
    return a->missing != b->missing || a->preempted != b->preempted || (!has_same_pods && a->pods != b->pods) ||
           fabs(a->cpu - ratio * b->cpu) > 1e-6 || fabs(a->memory_bytes - ratio * b->memory_bytes) > 1;
}

static void put_workloads(struct json *json, struct census *before, struct census *after)
{
    VEC(struct tally_pair) differences = {0};
    double missing = 0, victims = 0;
    for (size_t i = 0; i < before->tallies.count; i++)
        tally_named(after, before->tallies.items[i].name);
    FOR_EACH (now, after->tallies) {
        struct tally old = *tally_named(before, now->name);
        missing += MAX(now->missing - old.missing, 0);
        victims += MAX(now->preempted - old.preempted, 0);
        if (tallies_differ(&old, now))
            vec_push(&differences, (struct tally_pair){old, *now});
    }
    vec_sort(&differences, compare_differences);
    json_bool(json, "fits",
              missing == 0 && after->results.metrics.values[METRIC_PODS_UNSERVED] <=
                                  before->results.metrics.values[METRIC_PODS_UNSERVED]);
    json_number(json, "pods_missing", missing);
    json_number(json, "victims", victims);
    json_begin_list(json, "workloads");
    FOR_EACH (difference, differences) {
        json_begin_map(json, NULL);
        json_string(json, "workload", difference->after.name);
        put_tally(json, "before", &difference->before);
        put_tally(json, "after", &difference->after);
        json_string(json, "reason", difference->after.missing > 0 ? difference->after.reason : NULL);
        json_end_map(json);
    }
    json_end_list(json);
    vec_free(&differences);
}

void change_put(struct json *json, const struct scenario *before, const struct scenario *after, uint64_t seed,
                const atomic_bool *stop)
{
    struct census old = {0}, now = {0};
    if (take_census(&old, before, seed, stop) && take_census(&now, after, seed, stop)) {
        json_begin_map(json, "change");
        json_integer(json, "seed", (int64_t)seed);
        put_totals(json, "before", &old);
        put_totals(json, "after", &now);
        put_workloads(json, &old, &now);
        if (now.unmoved_nodes > old.unmoved_nodes) {
            json_number(json, "nodes_not_moved", now.unmoved_nodes);
            json_string(json, "first_not_moved", now.first_unmoved);
        }
        json_end_map(json);
    }
    census_free(&old);
    census_free(&now);
}
