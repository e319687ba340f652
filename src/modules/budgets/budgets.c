/* The disruption controller, which works out how many disruptions each PodDisruptionBudget allows, and the eviction
 * API's check of that. Mirrors pkg/controller/disruption/disruption.go, trySync, and
 * pkg/registry/core/pod/storage/eviction.go. */
#include "modules/budgets/budgets.h"

#include "base/hash.h"
#include "modules/module.h"
#include "modules/workloads/controller.h"

struct budgets {
    struct world *world;
    VEC(struct budget_status) statuses; /* In the order of the cluster's budgets. */
    VEC(struct covering_statuses *) by_spec;
    struct map by_workload; /* For each, an array of the statuses that have counted some pod of its controller. */
    VEC(bool) exhausted;    /* For each status: whether it allows no disruption. */
    uint64_t version;
};

struct covered_controller {
    const struct controller *controller;
    int64_t pods;
};

struct budget_status {
    struct budget *budget; /* The cluster's copy, from which preemption reads `disruptions_allowed`. */
    int64_t pods, healthy, desired;
    int64_t lone_replicas; /* Pods that stand for a replica themselves. */
    int64_t unscalable;    /* Pods whose owner is not simulated, and is of a kind that has no scale subresource. */
    VEC(struct covered_controller) controllers;
};

struct covering_statuses {
    LIST(struct budget_status *) all;
};

static void init(void *state, const void *settings, struct world *world)
{
    struct budgets *budgets = state;
    budgets->world = world;
    FOR_EACH (budget, world_cluster(world)->budgets) {
        vec_push(&budgets->statuses, (struct budget_status){budget});
        vec_push(&budgets->exhausted, !budget->disruptions_allowed);
    }
}

static void stop(void *state)
{
    struct budgets *budgets = state;
    FOR_EACH (status, budgets->statuses)
        vec_free(&status->controllers);
    vec_free(&budgets->statuses);
    vec_free(&budgets->exhausted);
    vec_free(&budgets->by_spec);
    map_free_arrays(&budgets->by_workload);
}

static const struct covering_statuses *covering(struct budgets *budgets, const struct pod_spec *spec)
{
    vec_cover(&budgets->by_spec, spec->index);
    struct covering_statuses **known = &budgets->by_spec.items[spec->index];
    if (!*known) {
        VEC(struct budget_status *) found = {0};
        FOR_EACH (status, budgets->statuses)
            if (status->budget->namespace == spec->namespace &&
                selector_matches(&status->budget->selector, spec->labels))
                vec_push(&found, status);
        *known = arena_new(world_arena(budgets->world), struct covering_statuses, 1);
        arena_keep(world_arena(budgets->world), &(*known)->all, &found);
    }
    return *known;
}

/* 0 if a pod's controller has no replicas to ask about, which makes the real budget allow nothing. */
static int64_t expected_pods(const struct budget_status *status)
{
    if (status->budget->min_available.present && !status->budget->min_available.is_percent)
        return status->pods;
    if (status->unscalable)
        return 0;
    int64_t expected = status->lone_replicas;
    FOR_EACH (covered, status->controllers) {
        if (!controller_has_replicas(covered->controller->spec))
            return 0;
        expected += covered->controller->replicas;
    }
    return expected;
}

static void settle(struct budgets *budgets, struct budget_status *status)
{
    struct budget *budget = status->budget;
    if (!budget_has_rule(budget))
        return;
    budgets->version++;
    if (budget->failure) {
        budget->disruptions_allowed = 0;
        budgets->exhausted.items[status - budgets->statuses.items] = true;
        return;
    }
    int64_t expected = expected_pods(status);
    status->desired = budget->min_available.present
                          ? int_or_percent_rounded_up(budget->min_available, expected)
                          : MAX(expected - int_or_percent_rounded_up(budget->max_unavailable, expected), 0);
    budget->disruptions_allowed = expected ? (int32_t)MAX(status->healthy - status->desired, 0) : 0;
    budgets->exhausted.items[status - budgets->statuses.items] = !budget->disruptions_allowed;
}

static void index_by_workload(struct budgets *budgets, struct budget_status *status, symbol workload)
{
    GPtrArray *statuses = map_get(&budgets->by_workload, (uintptr_t)workload);
    if (!statuses || !g_ptr_array_find(statuses, status, NULL))
        map_append(&budgets->by_workload, (uintptr_t)workload, status);
}

static void count_controller(struct budgets *budgets, struct budget_status *status, const struct controller *controller,
                             int change)
{
    size_t at = 0;
    while (at < status->controllers.count && status->controllers.items[at].controller != controller)
        at++;
    if (at == status->controllers.count) {
        vec_push(&status->controllers, (struct covered_controller){controller});
        index_by_workload(budgets, status, controller->spec->workload);
    }
    if (!(status->controllers.items[at].pods += change))
        vec_erase(&status->controllers, at);
}

/* Returns 1 to add the pod to a count of the pods that have the condition, -1 to take it out, or 0. */
typedef int condition_count(const struct pod_instance *instance, enum pod_condition condition);

static int has_condition(const struct pod_instance *instance, enum pod_condition condition)
{
    return !!(instance->conditions & condition);
}

static bool has_unscalable_owner(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return !instance->owned && !instance->is_traced && (spec->is_node_agent || spec->owner.type == OWNER_JOB);
}

static void count_pod(struct budgets *budgets, const struct pod_instance *instance, condition_count *change)
{
    FOR_EACH (item, covering(budgets, instance_pod(instance)->spec)->all) {
        struct budget_status *status = *item;
        status->pods += change(instance, CONDITION_EXISTS);
        status->healthy += change(instance, CONDITION_READY);
        status->lone_replicas += change(instance, CONDITION_WANTED);
        status->unscalable += has_unscalable_owner(instance) ? change(instance, CONDITION_EXISTS) : 0;
        if (instance->owned && change(instance, CONDITION_EXISTS))
            count_controller(budgets, status, instance->owned->controller, change(instance, CONDITION_EXISTS));
        settle(budgets, status);
    }
}

static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    struct budgets *budgets = state;
    if (budgets->statuses.count)
        count_pod(budgets, instance, contribution_change);
}

static void replicas_changed(void *state, symbol workload)
{
    struct budgets *budgets = state;
    const GPtrArray *statuses = map_get(&budgets->by_workload, (uintptr_t)workload);
    for (size_t i = 0; statuses && i < statuses->len; i++)
        settle(budgets, statuses->pdata[i]);
}

/* Budgets change seldom, so a change simply counts all the pods again. */
static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    if (!object_is(object, "PodDisruptionBudget"))
        return false;
    struct budgets *budgets = state;
    struct world *world = budgets->world;
    const struct budget *changed = object->value;
    VEC(struct budget) all = {0};
    FOR_EACH (budget, world_cluster(world)->budgets)
        if (budget->namespace != changed->namespace || budget->name != changed->name)
            vec_push(&all, *budget);
    if (!is_deleted)
        vec_push(&all, *changed);
    world_set_budgets(world, (budget_list){all.items, all.count});
    vec_free(&all);
    stop(budgets);
    init(budgets, NULL, world);
    FOR_EACH (instance, world_pods(world))
        if ((*instance)->phase != PHASE_GONE)
            count_pod(budgets, *instance, has_condition);
    FOR_EACH (status, budgets->statuses)
        settle(budgets, status);
    return true;
}

bool budgets_allow_eviction(struct budgets *budgets, const struct pod_instance *instance, GString *why)
{
    const struct covering_statuses *list = covering(budgets, instance_pod(instance)->spec);
    /* The eviction API asks no budget about a pod in the phase Pending. */
    if (!list->all.count || instance->readiness == READINESS_NEVER_STARTS)
        return true;
    const struct budget_status *status = list->all.items[0];
    const struct budget *budget = status->budget;
    if (list->all.count > 1) {
        if (why)
            g_string_append_printf(
                why, "the budgets %s/%s and %s both cover the pod %s, and Kubernetes evicts no such pod",
                budget->namespace, budget->name, list->all.items[1]->budget->name, instance_pod(instance)->name);
        return false;
    }
    bool is_free = !instance->is_ready &&
                   (budget->always_evicts_unhealthy || (status->healthy >= status->desired && status->desired > 0));
    if (is_free || (budget->disruptions_allowed > 0 && !budget->failure))
        return true;
    if (why)
        g_string_append_printf(why, "the budget %s/%s does not let the pod %s go: %s", budget->namespace, budget->name,
                               instance_pod(instance)->name,
                               budget->failure            ? budget->failure
                               : !budget_has_rule(budget) ? "its status allows no disruption"
                               : expected_pods(status)    ? FORMAT("it needs %" PRId64 " healthy pods and has %" PRId64,
                                                                   status->desired, status->healthy)
                                                          : "its pods' owners have no number of replicas");
    return false;
}

const bool *budgets_exhausted_flag(struct budgets *budgets, const struct pod_spec *spec)
{
    static const bool never;
    const struct covering_statuses *list = covering(budgets, spec);
    return list->all.count ? &budgets->exhausted.items[list->all.items[0] - budgets->statuses.items] : &never;
}

uint64_t budgets_covering_hash(struct budgets *budgets, const struct pod_spec *spec)
{
    uint64_t hash = hash_address(0, spec->namespace);
    FOR_EACH (status, covering(budgets, spec)->all)
        hash = hash_address(hash, (*status)->budget->name);
    return hash;
}

bool budgets_cover(struct budgets *budgets, const struct pod_spec *spec)
{
    return covering(budgets, spec)->all.count;
}

const struct budget *budgets_covering_at(struct budgets *budgets, const struct pod_spec *spec, size_t index)
{
    const struct covering_statuses *statuses = covering(budgets, spec);
    return index < statuses->all.count ? statuses->all.items[index]->budget : NULL;
}

bool budgets_are_broken(struct budgets *budgets, const struct pod_spec *spec)
{
    FOR_EACH (status, covering(budgets, spec)->all)
        if ((*status)->healthy < (*status)->desired)
            return true;
    return false;
}

uint64_t budgets_version(const struct budgets *budgets)
{
    return budgets->version;
}

static void read_budget(struct read_context *in, struct objects *objects, const struct doc *object)
{
    vec_push(&objects->budgets, budget_read(in, object));
}

static const struct object_kind kinds[] = {
    {"PodDisruptionBudget", .read = read_budget},
    {0},
};

const struct module module_budgets = {
    .name = "budgets",
    .kinds = kinds,
    .state_size = sizeof(struct budgets),
    .init = init,
    .pod_changed = pod_changed,
    .replicas_changed = replicas_changed,
    .object_changed = object_changed,
    .stop = stop,
};

struct budgets *budgets_of(const struct world *world)
{
    return world_module_state(world, &module_budgets);
}
