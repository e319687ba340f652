/* Builds an explanation from what a cycle has left in its pipeline. The messages are worded as kube-scheduler's are. */
#include "sched/explanation.h"

#include "cluster/claim_plan.h"
#include "model/features.h"
#include "sched/pipeline_parts.h"

static const char *keep(struct explanation *explanation, const char *text)
{
    return arena_text(&explanation->arena, text, strlen(text));
}

static const char *full_name(struct explanation *explanation, const struct pod *pod)
{
    return arena_format(&explanation->arena, "%s/%s", pod->spec->namespace, pod->name);
}

struct explanation *explanation_create(const struct pod *pod, enum explained_result result, const char *message)
{
    struct explanation *explanation = g_new0(struct explanation, 1);
    explanation->pod = full_name(explanation, pod);
    explanation->requests = pod->requests;
    explanation->priority = pod->priority;
    explanation->result = result;
    explanation->message = keep(explanation, message);
    return explanation;
}

void explanation_destroy(struct explanation *explanation)
{
    if (!explanation)
        return;
    vec_free(&explanation->scorers);
    vec_free(&explanation->nodes);
    vec_free(&explanation->victims);
    arena_free(&explanation->arena);
    g_free(explanation);
}

/* Copies the node's claims into the explanation's arena. The devices' names belong to the catalog. */
static void keep_claims(struct explanation *explanation, struct explained_node *node)
{
    struct explained_claim *claims =
        arena_copy(&explanation->arena, node->claims.items, node->claims.count * sizeof *claims);
    for (size_t i = 0; i < node->claims.count; i++) {
        claims[i].name = keep(explanation, claims[i].name);
        claims[i].devices.items =
            arena_copy(&explanation->arena, claims[i].devices.items, claims[i].devices.count * sizeof(char *));
    }
    node->claims.items = claims;
}

void explanation_keep_best(struct explanation *explanation, const char *name)
{
    struct explanation all = *explanation;
    explanation->arena = (struct arena){0};
    explanation->nodes = (__typeof__(explanation->nodes)){0};
    explanation->pod = keep(explanation, all.pod);
    explanation->message = keep(explanation, all.message);
    FOR_EACH (victim, explanation->victims)
        victim->name = keep(explanation, victim->name);
    FOR_EACH (node, all.nodes) {
        if (!node->best && strcmp(node->name, name) != 0)
            continue;
        const char **reasons = arena_new(&explanation->arena, const char *, node->reasons.count);
        for (size_t i = 0; i < node->reasons.count; i++)
            reasons[i] = keep(explanation, node->reasons.items[i]);
        node->reasons.items = reasons;
        keep_claims(explanation, node);
        node->scores = node->scores
                           ? arena_copy(&explanation->arena, node->scores, all.scorers.count * sizeof *node->scores)
                           : NULL;
        vec_push(&explanation->nodes, *node);
    }
    vec_free(&all.nodes);
    arena_free(&all.arena);
}

static void add_rejected(struct explanation *explanation, const struct node *node, const struct instance *rejector,
                         uint64_t reasons, const char *reason)
{
    const char **texts = arena_new(&explanation->arena, const char *, bits_count(reasons) + 1);
    size_t count = 0;
    FOR_EACH_BIT (index, reasons)
        texts[count++] = keep(explanation, instance_reason(rejector, index));
    if (reason)
        texts[count++] = reason;
    vec_push(&explanation->nodes,
             (struct explained_node){.name = node->name, .plugin = rejector->plugin->name, .reasons = {texts, count}});
}

static void add_feasible(struct explanation *explanation, const struct pipeline *pipeline, const struct node *node,
                         size_t rank)
{
    int64_t *scores = arena_new(&explanation->arena, int64_t, explanation->scorers.count), *next = scores;
    FOR_EACH_BIT (index, pipeline->scorers)
        *next++ = pipeline->kept_scores.items[index * pipeline->feasible_count + rank] *
                  pipeline->hooks[POINT_SCORE].items[index]->weight;
    if (next < scores + explanation->scorers.count)
        *next = pipeline->scores.items[rank];
    int64_t total = pipeline->totals.items[node->position];
    vec_push(&explanation->nodes,
             (struct explained_node){.name = node->name,
                                     .feasible = true,
                                     .best = total == pipeline->totals.items[pipeline->decision.node->position],
                                     .scores = scores,
                                     .total = total});
}

/* A claim that is made for the pod has no name yet, so it goes by the pod's name and its own within the pod. */
static void add_claims(struct explanation *explanation, const struct cycle *cycle, const struct node *node)
{
    struct devices *devices = &cycle->cluster->devices;
    if (!devices_suffice(devices, cycle->pod, node) || !devices->plan)
        return;
    const struct claim_plan *plan = devices->plan;
    VEC(struct explained_claim) claims = {0};
    for (size_t i = 0; i < plan->searched.count; i++) {
        const struct wanted_claim *wanted = i < plan->wanted.count ? &plan->wanted.items[i] : NULL;
        struct explained_claim claim = {wanted && wanted->key
                                            ? wanted->claim->name
                                            : arena_format(&explanation->arena, "%s-%s", cycle->pod->name,
                                                           wanted ? wanted->entry : EXTENDED_CLAIM)};
        VEC(const char *) names = {0};
        FOR_EACH (pick, devices->allocator.picks)
            if (pick->claim == i)
                vec_push(&names, pick->offer->device->name);
        arena_keep(&explanation->arena, &claim.devices, &names);
        vec_push(&claims, claim);
    }
    arena_keep(&explanation->arena, &vec_last(&explanation->nodes).claims, &claims);
}

/* Whether PreFilter restricted the pod to other nodes. */
static bool is_unnamed(const struct pipeline *pipeline, symbol node_name)
{
    return pipeline->restricting_plugin &&
           !symbols_contain((symbol_list){pipeline->allowed.items, pipeline->allowed.count}, node_name);
}

static void add_nodes(struct explanation *explanation, struct pipeline *pipeline)
{
    FOR_EACH_BIT (index, pipeline->scorers) {
        const struct instance *scorer = pipeline->hooks[POINT_SCORE].items[index];
        vec_push(&explanation->scorers, (struct explained_scorer){scorer->plugin->name, scorer->weight});
    }
    if (pipeline->extender && pipeline->feasible_count > 1)
        vec_push(&explanation->scorers, (struct explained_scorer){pipeline->extender->plugin->name, 1});
    const char *rejection = keep(explanation, pipeline->rejection->str);
    const char *unnamed = pipeline->restricting_plugin
                              ? arena_format(&explanation->arena, "node(s) didn't satisfy plugin(s) [%s]",
                                             pipeline->restricting_plugin->plugin->name)
                              : NULL;
    size_t rank = 0;
    FOR_EACH (item, pipeline->cycle.cluster->order) {
        const struct node *node = *item;
        const struct dropped_node *dropped = NULL;
        if (pipeline->pre_filter_rejector) {
            add_rejected(explanation, node, pipeline->pre_filter_rejector, 0, rejection);
        } else if (bits_has(pipeline->feasible.items, node->position)) {
            add_feasible(explanation, pipeline, node, rank++);
            add_claims(explanation, &pipeline->cycle, node);
        } else if (pipeline->extender && (dropped = pipeline_find_dropped(pipeline, node))) {
            add_rejected(explanation, node, pipeline->extender, 0,
                         dropped->reason ? keep(explanation, dropped->reason) : NULL);
        } else if (bits_has(pipeline->examined.items, node->position)) {
            struct filter_result filter_result = pipeline_filter_node(pipeline, node);
            const struct instance *rejector = &pipeline->instances[filter_result.slot];
            const char *detail = rejector->plugin->detailed_reason
                                     ? rejector->plugin->detailed_reason(&pipeline->cycle, node, &explanation->arena)
                                     : NULL;
            add_rejected(explanation, node, rejector, detail ? 0 : filter_result.status.reasons, detail);
        } else if (is_unnamed(pipeline, node->name)) {
            add_rejected(explanation, node, pipeline->restricting_plugin, 0, unnamed);
        }
    }
}

static bool counts_in_message(const struct pipeline *pipeline, symbol node_name)
{
    return !pipeline->pre_filter_rejector &&
           (!is_unnamed(pipeline, node_name) ||
            has_feature(&pipeline->cycle.cluster->kubernetes, FEATURE_UNNAMED_NODES_IN_MESSAGE));
}

static const char *failure_message(struct explanation *explanation, const struct pipeline *pipeline)
{
    g_autoptr(GString) message = g_string_new(NULL);
    reason_counts counts = {0};
    FOR_EACH (node, explanation->nodes)
        if (counts_in_message(pipeline, node->name))
            FOR_EACH (reason, node->reasons)
                reasons_count(&counts, *reason, 1);
    cycle_describe_reasons(&pipeline->cycle, &counts, message);
    if (pipeline->pre_filter_rejector)
        g_string_append_printf(message, " %s.", pipeline->rejection->str);
    if (pipeline->decision.kind != DECISION_PREEMPT && pipeline->cycle.post_filter_text->len) {
        g_string_append_printf(message, " %s", pipeline->cycle.post_filter_text->str);
        explanation->post_filter_length = 1 + pipeline->cycle.post_filter_text->len;
    }
    return keep(explanation, message->str);
}

struct explanation *pipeline_explain(struct pipeline *pipeline, struct question question)
{
    if (!run_pre_enqueue_plugins(pipeline, question.pod))
        return explanation_create(
            question.pod, EXPLAINED_GATED,
            pipeline_why_held(pipeline, question.pod, "Scheduling is blocked due to non-empty scheduling gates"));
    question.explained = true;
    const struct decision *decision = pipeline_decide(pipeline, &question);
    if (decision->kind == DECISION_ERROR) {
        const char *message =
            !pipeline->error_plugin ? pipeline->error_text
            : pipeline->error_in_score
                ? FORMAT("running Score plugins: plugin \"%s\" failed with: %s", pipeline->error_plugin,
                         pipeline->error_text)
                : FORMAT("running \"%s\" filter plugin: %s", pipeline->error_plugin, pipeline->error_text);
        return explanation_create(question.pod, EXPLAINED_ERROR, message);
    }
    if (!pipeline->cycle.cluster->order.count)
        return explanation_create(question.pod, EXPLAINED_UNSCHEDULABLE, "no nodes available to schedule pods");
    static const enum explained_result results[] = {[DECISION_NODE] = EXPLAINED_SCHEDULED,
                                                    [DECISION_PREEMPT] = EXPLAINED_PREEMPTS,
                                                    [DECISION_UNSCHEDULABLE] = EXPLAINED_UNSCHEDULABLE};
    struct explanation *explanation = explanation_create(question.pod, results[decision->kind], "");
    explanation->node = decision->node ? decision->node->name : NULL;
    explanation->node_count = pipeline->cycle.cluster->order.count;
    add_nodes(explanation, pipeline);
    if (decision->kind != DECISION_NODE)
        explanation->message = failure_message(explanation, pipeline);
    FOR_EACH (victim, decision->victims)
        vec_push(&explanation->victims,
                 (struct explained_victim){full_name(explanation, *victim), (*victim)->priority});
    return explanation;
}
