/* Says why Karpenter keeps a node, and why it launches none for a pod. The causes are in the words of its events. */
#include "modules/karpenter/consolidation.h"

#include "text/time_text.h"

static const char *name_of(struct offering offering, GString *buffer)
{
    g_string_printf(buffer, "%s %s", offering.kind == CAPACITY_SPOT ? "a spot" : "an on-demand",
                    offering.type->node->name);
    return buffer->str;
}

/* Names a resource of which no type of the pool has enough for the pod alone. */
static void explain_shortage(const struct catalog *catalog, const struct live_pool *pool, const struct planned_pod *pod,
                             GString *why)
{
    FOR_EACH (other, pod->pod->spec->other_requests)
        if (other->resource >= FOOTPRINT_RESOURCES && other->amount)
            g_string_append_printf(why, " (none has %s)", catalog->resources[other->resource].name);
    for (int i = RESOURCE_CPU; i < FOOTPRINT_RESOURCES; i++) {
        struct footprint alone = {0};
        struct options options = pool->spec->options;
        alone.of[i] = pod->requests.of[i];
        if (alone.of[i] && !pool_keep_holding(pool, &options, &alone, (host_ports){0}))
            g_string_append_printf(why, " (none has %s of %s beside the DaemonSets)",
                                   quantity_format(alone.of[i], i).text, catalog->resources[i].name);
    }
}

static void explain_pool(const struct plan *plan, struct live_pool *pool, GString *why)
{
    struct karpenter *karpenter = plan->karpenter;
    const struct planned_pod *pod = plan->pods.items;
    if (pool->spec->problem) {
        g_string_append_printf(why, "it allows no instance type, as %s", pool->spec->problem);
        return;
    }
    struct attempt attempt = {karpenter, pod->pod, pod->rules, &vec_last(&pod->rules->stages)};
    struct planned_claim claim;
    struct footprint room = pool_room(pool), unlimited = pool->spec->space.table->largest;
    const char *reason = claim_open(plan, &attempt, pod, pool, &unlimited, &claim);
    if (!reason && claim_open(plan, &attempt, pod, pool, &room, &claim)) {
        g_string_append(why, "all available instance types exceed limits for nodepool");
        for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
            if (room.of[i] < unlimited.of[i])
                g_string_append_printf(
                    why, " (%s: %s of %s)", world_scenario(karpenter->world)->catalog->resources[i].name,
                    quantity_format(pool->usage.of[i], i).text, quantity_format(pool->spec->limits.of[i], i).text);
        return;
    }
    g_string_append(why, reason ? reason : "it could take the pod");
    FOR_EACH (taint, pool->spec->taints)
        if (reason && strstr(reason, "taint") && !toleration_for(pod->pod->spec->tolerations, taint))
            g_string_append_printf(why, " %s", taint->key);
    FOR_EACH (requirement, attempt.stage->requirements) {
        struct options options = pool->spec->options;
        if (g_strcmp0(reason, "incompatible requirements") == 0 &&
            !options_require(&pool->spec->space, &options, requirement))
            g_string_append_printf(why, " (on %s)", requirement->key);
    }
    if (reason && strstr(reason, "enough resources"))
        explain_shortage(world_scenario(karpenter->world)->catalog, pool, pod, why);
}

void karpenter_explain_pod(void *state, const struct pod *pod, GString *why)
{
    struct karpenter *karpenter = state;
    const char *ignored = pod_why_ignored(karpenter, pod);
    if (ignored) {
        g_string_append_printf(why, "Karpenter launches no node for it, because %s.", ignored);
        return;
    }
    const struct plan *plan = plan_for_pod(karpenter, pod);
    const struct tracked_node *node = plan->pods.items->node;
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (node) {
        g_string_append_printf(why, "Karpenter launches no node for it, because it expects the pod to fit on %s%s.",
                               node->machine->node->name, node->is_initialized ? "" : ", which is starting");
    } else if (plan->claims.count) {
        const struct planned_claim *claim = plan->claims.items;
        g_string_append_printf(why, "Karpenter would launch %s for it, in the NodePool %s.",
                               name_of(offering_to_launch(claim->spec, &claim->options), buffer), claim->spec->name);
    } else {
        g_string_append(why, "Karpenter can launch no node for it.");
        FOR_EACH (pool, karpenter->pools) {
            if (!(*pool)->spec || !(*pool)->spec->launches_nodes)
                continue;
            g_string_append_printf(why, " NodePool %s: ", (*pool)->name);
            explain_pool(plan, *pool, why);
            g_string_append_c(why, '.');
        }
    }
}

bool karpenter_could_provision(void *state, const struct pod *pod)
{
    struct karpenter *karpenter = state;
    if (pod_why_ignored(karpenter, pod))
        return false;
    nodes_refresh(karpenter);
    struct pod_rules *rules = pod_rules_of(karpenter, pod->spec);
    struct footprint requests = footprint_of_pod(pod);
    pod_rules_prepare(karpenter, rules);
    FOR_EACH (pool, karpenter->pools) {
        FOR_EACH (stage, rules->stages) {
            const struct options *suitable =
                pool_launches_nodes(*pool) ? stage_options(karpenter, rules, stage, (*pool)->spec) : NULL;
            struct options options = suitable ? *suitable : (struct options){0};
            if (suitable && !rules->has_other_resources &&
                pool_keep_holding(*pool, &options, &requests, pod->spec->ports))
                return true;
        }
    }
    return false;
}

static void name_protected_pod(const struct tracked_node *node, enum obstacle obstacle, GString *why)
{
    struct karpenter *karpenter = node->karpenter;
    FOR_EACH (resident, node->residents) {
        const struct pod *pod = instance_pod(resident->instance);
        if (obstacle == OBSTACLE_POD_BUDGET ? !pod_is_held_by_budget(karpenter, resident, false)
                                            : resident->is_terminating || pod_protected_until_us(resident->instance) <=
                                                                              world_now_us(karpenter->world))
            continue;
        g_string_append_printf(why, "the pod %s/%s ", pod->spec->namespace, pod->name);
        if (obstacle == OBSTACLE_POD_ANNOTATION)
            g_string_append(why, "is annotated " ANNOTATION_DO_NOT_DISRUPT);
        else if (resident->rules->has_several_budgets)
            g_string_append(why, "has several PodDisruptionBudgets");
        else
            g_string_append_printf(why, "has the PodDisruptionBudget %s, which allows no disruption",
                                   resident->rules->budget->name);
        return;
    }
}

static void explain_obstacle(const struct tracked_node *node, enum obstacle obstacle, int64_t until_us, GString *why)
{
    const struct node_pool *pool = node->pool->spec;
    struct duration_text wait = duration_format(to_seconds(until_us - world_now_us(node->karpenter->world)));
    if (obstacle == OBSTACLE_POLICY)
        g_string_append_printf(why, "its NodePool %s has %s", pool->name,
                               pool->consolidate_after_us == TIME_NEVER ? "consolidateAfter: Never"
                                                                        : "the policy WhenEmpty, and it has pods");
    else if (obstacle == OBSTACLE_UNKNOWN_TYPE)
        g_string_append(why, "the catalog lacks its instance type");
    else if (obstacle == OBSTACLE_NODE_ANNOTATION)
        g_string_append(why, "it is annotated " ANNOTATION_DO_NOT_DISRUPT);
    else if (obstacle == OBSTACLE_TOO_RECENT)
        g_string_append_printf(
            why, "a pod has come or gone within its NodePool's consolidateAfter, of which %s are left", wait.text);
    else if (obstacle == OBSTACLE_NOMINATED)
        g_string_append_printf(why, "it has just been chosen for a pod, which holds it for another %s", wait.text);
    else
        name_protected_pod(node, obstacle, why);
}

/* Appends why the node cannot go for this reason and returns false, or appends what would become of it. */
static bool explain_attempt(struct tracked_node *node, enum disruption_reason reason, GString *why)
{
    struct karpenter *karpenter = node->karpenter;
    struct command command = {karpenter};
    const char *refusal =
        reason == REASON_UNDERUTILIZED ? command_consolidate(&command, &node, 1, PLAN_TO_CONSOLIDATE) : NULL;
    const struct plan *plan = reason == REASON_UNDERUTILIZED ? karpenter->plan
                              : reason == REASON_DRIFTED     ? plan_make(karpenter, &node, 1, PLAN_IN_FULL)
                                                             : NULL;
    const struct planned_pod *stranded = plan && !(refusal && plan->claims.count > 1) ? plan_stranded_pod(plan) : NULL;
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (stranded)
        g_string_append_printf(why, "the pod %s/%s %s", stranded->pod->spec->namespace, stranded->pod->name,
                               stranded->node ? "would need a node that is still starting"
                                              : "fits no other node, and no new one");
    else if (refusal)
        g_string_append_printf(why, "some of its pods fit no other node. %s", refusal);
    else if (plan && plan->claims.count)
        g_string_append_printf(
            why, "it can be replaced by %s%s",
            name_of(offering_to_launch(plan->claims.items->spec, &plan->claims.items->options), buffer),
            plan->claims.count > 1 ? " and further nodes" : "");
    else
        g_string_append(why, plan ? "its pods fit on the other nodes" : "it is empty");
    vec_free(&command.candidates);
    vec_free(&command.claims);
    return !stranded && !refusal;
}

static void explain_staying(struct tracked_node *node, GString *why)
{
    enum disruption_reason reason = node->drifted_us != TIME_NEVER ? REASON_DRIFTED
                                    : node_is_empty(node)          ? REASON_EMPTY
                                                                   : REASON_UNDERUTILIZED;
    int64_t until_us = TIME_NEVER;
    enum obstacle obstacle = node_obstacle(node, reason, &until_us);
    g_autoptr(GString) cause = g_string_new(NULL);
    if (obstacle)
        explain_obstacle(node, obstacle, until_us, cause);
    bool can_go = !obstacle && explain_attempt(node, reason, cause);
    pools_apply_budgets(node->karpenter, reason, &until_us);
    const char *drift = reason == REASON_DRIFTED ? "The node has drifted from its NodePool. " : "";
    if (!can_go)
        g_string_append_printf(why, "%sKarpenter keeps it, because %s.", drift, cause->str);
    else if (!node->pool->allowed)
        g_string_append_printf(why,
                               "%sKarpenter keeps it although %s, because the budgets of its NodePool %s let no more "
                               "nodes go for the reason %s.",
                               drift, cause->str, node->pool->name, DISRUPTION_REASON_NAMES[reason]);
    else
        g_string_append_printf(why, "%sKarpenter can remove it, because %s. It takes the nodes in turn.", drift,
                               cause->str);
}

void karpenter_explain_node(void *state, const struct machine *machine, GString *why)
{
    struct karpenter *karpenter = state;
    struct tracked_node *node = node_of(karpenter, machine->node);
    nodes_refresh(karpenter);
    if (!node->pool)
        return;
    if (!node->is_initialized) {
        g_string_append(why, "Karpenter has launched it, and it is still starting.");
    } else if (node->state == NODE_MARKED) {
        g_string_append(why, "Karpenter is replacing it, and drains it once the new node is ready.");
    } else if (node->state == NODE_DRAINING) {
        g_string_append(why, "Karpenter is draining it, and ");
        termination_explain(node, why);
        g_string_append_c(why, '.');
    } else {
        explain_staying(node, why);
    }
}
