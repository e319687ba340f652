#include "controllers/workloads/budgets.h"

#include "controllers/workloads/controller.h"

struct covered_controller {
    const struct controller *controller;
    int64_t pods;
};

struct standing_budget {
    const struct budget *budget;
    int64_t pods, healthy, desired;
    int64_t lone_replicas; /* Pods that stand for a replica themselves. */
    VEC(struct covered_controller) controllers;
};

struct budget_list {
    LIST(struct standing_budget *) all;
};

void budgets_init(struct budgets *budgets, struct world *world)
{
    *budgets = (struct budgets){world};
    FOR_EACH (budget, world->scenario->objects->budgets)
        vec_push(&budgets->standings, (struct standing_budget){budget});
}

void budgets_free(struct budgets *budgets)
{
    FOR_EACH (standing, budgets->standings)
        vec_free(&standing->controllers);
    vec_free(&budgets->standings);
    vec_free(&budgets->by_spec);
}

static const struct budget_list *covering(struct budgets *budgets, const struct pod_spec *spec)
{
    vec_cover(&budgets->by_spec, spec->index);
    struct budget_list **known = &budgets->by_spec.items[spec->index];
    if (!*known) {
        VEC(struct standing_budget *) found = {0};
        FOR_EACH (standing, budgets->standings)
            if (standing->budget->namespace == spec->namespace &&
                selector_matches(&standing->budget->selector, spec->labels))
                vec_push(&found, standing);
        *known = arena_new(&budgets->world->arena, struct budget_list, 1);
        arena_keep(&budgets->world->arena, &(*known)->all, &found);
    }
    return *known;
}

static int32_t *allowance_of(const struct budgets *budgets, const struct standing_budget *standing)
{
    return &budgets->world->cluster->disruptions_allowed[standing - budgets->standings.items];
}

/* 0 if a pod's controller has no replicas to ask about, which makes the real budget allow nothing. */
static int64_t expected_pods(const struct standing_budget *standing)
{
    if (standing->budget->min_available.present && !standing->budget->min_available.is_percent)
        return standing->pods;
    int64_t expected = standing->lone_replicas;
    FOR_EACH (covered, standing->controllers) {
        if (!controller_has_replicas(covered->controller->spec))
            return 0;
        expected += covered->controller->replicas;
    }
    return expected;
}

static void settle(struct budgets *budgets, struct standing_budget *standing)
{
    const struct budget *budget = standing->budget;
    if (!budget_has_rule(budget))
        return;
    budgets->changes++;
    int64_t expected = expected_pods(standing);
    standing->desired = budget->min_available.present
                            ? portion_rounded_up(budget->min_available, expected)
                            : MAX(expected - portion_rounded_up(budget->max_unavailable, expected), 0);
    *allowance_of(budgets, standing) = expected ? (int32_t)MAX(standing->healthy - standing->desired, 0) : 0;
}

static void count_controller(struct standing_budget *standing, const struct controller *controller, int change)
{
    size_t at = 0;
    while (at < standing->controllers.count && standing->controllers.items[at].controller != controller)
        at++;
    if (at == standing->controllers.count)
        vec_push(&standing->controllers, (struct covered_controller){controller});
    if (!(standing->controllers.items[at].pods += change))
        vec_erase(&standing->controllers, at);
}

void budgets_note_pod(struct budgets *budgets, const struct life *life)
{
    FOR_EACH (item, covering(budgets, life_pod(life)->spec)->all) {
        struct standing_budget *standing = *item;
        standing->pods += life_gained(life, VITAL_EXISTS);
        standing->healthy += life_gained(life, VITAL_READY);
        standing->lone_replicas += life_gained(life, VITAL_WANTED);
        if (life->member && life_gained(life, VITAL_EXISTS))
            count_controller(standing, life->member->controller, life_gained(life, VITAL_EXISTS));
        settle(budgets, standing);
    }
}

void budgets_note_scaling(struct budgets *budgets)
{
    FOR_EACH (standing, budgets->standings)
        settle(budgets, standing);
}

bool budgets_allow_eviction(struct budgets *budgets, const struct life *life, GString *why)
{
    const struct budget_list *list = covering(budgets, life_pod(life)->spec);
    if (!list->all.count)
        return true;
    const struct standing_budget *standing = list->all.items[0];
    const struct budget *budget = standing->budget;
    if (list->all.count > 1) {
        if (why)
            g_string_append_printf(
                why, "the budgets %s/%s and %s both cover the pod %s, and Kubernetes evicts no such pod",
                budget->namespace, budget->name, list->all.items[1]->budget->name, life_pod(life)->name);
        return false;
    }
    bool is_free = !life->is_ready && (budget->always_evicts_unhealthy ||
                                       (standing->healthy >= standing->desired && standing->desired > 0));
    if (is_free || *allowance_of(budgets, standing) > 0)
        return true;
    if (why)
        g_string_append_printf(why, "the budget %s/%s does not let the pod %s go: %s", budget->namespace, budget->name,
                               life_pod(life)->name,
                               !budget_has_rule(budget)  ? "its status allows no disruption"
                               : expected_pods(standing) ? FORMAT("it needs %" PRId64 " healthy pods and has %" PRId64,
                                                                  standing->desired, standing->healthy)
                                                         : "its pods' owners have no number of replicas");
    return false;
}

bool budgets_cover(struct budgets *budgets, const struct pod_spec *spec)
{
    return covering(budgets, spec)->all.count;
}

bool budgets_have_room(struct budgets *budgets, const struct pod_spec *spec)
{
    FOR_EACH (standing, covering(budgets, spec)->all)
        if (*allowance_of(budgets, *standing) <= 0)
            return false;
    return true;
}
