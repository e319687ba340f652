/* Calls the extenders, and acts on their replies as kube-scheduler does. Mirrors HTTPExtender in
 * pkg/scheduler/extender.go. See Filter, Prioritize, ProcessPreemption and Bind there. */
#include "model/features.h"
#include "plugins/extenders/client.h"
#include "plugins/extenders/requests.h"
#include "text/number.h"

/* Far above any sensible score, and low enough to be weighted and added up. */
#define SCORE_LIMIT ((int64_t)1 << 30)

struct state {
    const struct extenders *extenders;
    struct cluster *cluster;
    VEC(struct client *) clients; /* By extender. Each is created on first use. */
    struct arena reply;
    GString *problem; /* What went wrong in the last call; empty if nothing did. */
};

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct state *)state = (struct state){configured, cluster, .problem = g_string_new(NULL)};
}

static void stop(void *context)
{
    struct state *state = context;
    FOR_EACH (client, state->clients)
        client_destroy(*client);
    vec_free(&state->clients);
    arena_free(&state->reply);
    g_string_free(state->problem, true);
}

static bool is_interested(const struct extender *extender, const struct pod *pod)
{
    FOR_EACH (resource, extender->managed_resources)
        if (pod_request(pod, *resource).amount)
            return true;
    return !extender->managed_resources.count;
}

/* Records a problem, unless the call already has one. */
G_GNUC_PRINTF(2, 3) static void note_problem(struct state *state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!state->problem->len)
        g_string_vprintf(state->problem, format, arguments);
    va_end(arguments);
}

static const struct doc *as_kind(struct state *state, const struct doc *value, enum doc_kind kind)
{
    if (value && value->kind != kind && value->kind != DOC_NULL)
        note_problem(state, "in the reply, %s is of the wrong type", value->key ? value->key : "a value");
    return value && value->kind == kind ? value : NULL;
}

/* Looks up a key in any letter case, as Go's JSON decoder does. */
static const struct doc *member(struct state *state, const struct doc *map, const char *key, enum doc_kind kind)
{
    const struct doc *found = NULL;
    DOC_EACH (child, as_kind(state, map, DOC_MAP))
        found = g_ascii_strcasecmp(child->key, key) == 0 ? child : found;
    return as_kind(state, found, kind);
}

static const char *text_of(const struct doc *scalar)
{
    return scalar ? scalar->text : "";
}

static int64_t integer_of(struct state *state, const struct doc *scalar)
{
    int64_t number = 0;
    if (scalar && (scalar->quoted || !number_parse_integer(scalar->text, &number)))
        note_problem(state, "in the reply, %s is not a whole number", scalar->key);
    return CLAMP(number, -SCORE_LIMIT, SCORE_LIMIT);
}

static const struct doc *call(struct state *state, const struct extender *extender, const char *verb,
                              struct json *request)
{
    size_t index = (size_t)(extender - state->extenders->all.items);
    vec_cover(&state->clients, index);
    if (!state->clients.items[index])
        state->clients.items[index] = client_create(extender);
    arena_reset(&state->reply);
    g_string_truncate(state->problem, 0);
    return client_call(state->clients.items[index], verb, request, &state->reply, state->problem);
}

static void count_call(struct state *state, const struct extender *extender, const char *verb)
{
    __typeof__(state->cluster->extender_calls) *all = &state->cluster->extender_calls;
    size_t at = 0;
    while (at < all->count && (strcmp(all->items[at].extender, extender->address) != 0 || all->items[at].verb != verb))
        at++;
    if (at == all->count)
        vec_push(all, (struct extender_calls){extender->address, verb});
    all->items[at].made++;
    all->items[at].failed += state->problem->len > 0;
}

/* Counts the last call, and returns whether it failed. The first failure of each verb gives a warning. */
static bool has_failed(struct state *state, const struct extender *extender, const char *verb, bool is_ignored)
{
    count_call(state, extender, verb);
    if (state->problem->len)
        warnings_add_once(
            &state->cluster->warnings, FORMAT("%s %s", extender->address, verb),
            "calls to the extender %s/%s failed; as in kube-scheduler, %s. The first failure: %s", extender->address,
            verb, is_ignored ? "such a call is ignored" : "the attempt fails and is made again", state->problem->str);
    return state->problem->len;
}

static const struct node *node_named(const struct state *state, const char *name)
{
    const struct node *node = cluster_find_node(state->cluster, catalog_find(state->cluster->catalog, name));
    return node && node->present ? node : NULL;
}

static void index_failures(struct state *state, const struct doc *failures, struct map *by_node)
{
    DOC_EACH (failure, failures)
        map_put(by_node, (uintptr_t)node_named(state, failure->key), as_kind(state, failure, DOC_SCALAR));
}

static void apply_filter(struct state *state, struct cycle *cycle, const struct extender *extender,
                         const struct doc *reply)
{
    const struct doc *names = extender->takes_names ? member(state, reply, "NodeNames", DOC_LIST) : NULL;
    const struct doc *nodes = names ? NULL : member(state, member(state, reply, "Nodes", DOC_MAP), "items", DOC_LIST);
    const struct doc *final = member(state, reply, "FailedAndUnresolvableNodes", DOC_MAP);
    struct map kept = {0}, failures = {0};
    note_problem(state, "%s", text_of(member(state, reply, "Error", DOC_SCALAR)));
    DOC_EACH (item, names ? names : nodes) {
        const char *name = text_of(names ? as_kind(state, item, DOC_SCALAR)
                                         : member(state, member(state, item, "metadata", DOC_MAP), "name", DOC_SCALAR));
        if (!node_named(state, name))
            note_problem(state,
                         "extender \"%s\" claims a filtered node \"%s\" which is not found in the input node list",
                         extender->address, name);
        map_put(&kept, (uintptr_t)node_named(state, name), item);
    }
    index_failures(state, member(state, reply, "FailedNodes", DOC_MAP), &failures);
    index_failures(state, final, &failures);
    /* It is safe to drop nodes in this loop, because the list is only rebuilt when it is next asked for. */
    position_list feasible = state->problem->len ? (position_list){0} : cycle_feasible(cycle);
    FOR_EACH (position, feasible) {
        const struct node *node = cycle->cluster->order.items[*position];
        const struct doc *failure = map_get(&failures, (uintptr_t)node);
        if (!map_get(&kept, (uintptr_t)node))
            cycle_drop(cycle, node,
                       failure && doc_get(final, node->name) != failure ? STATUS_UNSCHEDULABLE : STATUS_UNRESOLVABLE,
                       failure ? failure->text : NULL);
    }
    /* Newer schedulers go on with the nodes as they came back, without their pods. */
    cycle->sees_empty_nodes |=
        nodes && !state->problem->len && has_feature(&cycle->cluster->kubernetes, FEATURE_SCORES_EXTENDERS_NODES);
    map_free(&kept);
    map_free(&failures);
}

static void extender_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    FOR_EACH (extender, state->extenders->all) {
        if (!extender->filter_verb || !is_interested(extender, cycle->pod) || !cycle_feasible(cycle).count)
            continue;
        apply_filter(state, cycle, extender,
                     call(state, extender, extender->filter_verb,
                          request_for_nodes(extender, cycle, state->extenders->send_state)));
        if (has_failed(state, extender, extender->filter_verb, extender->is_ignorable) && !extender->is_ignorable) {
            cycle_fail(cycle, state->problem->str);
            return;
        }
    }
}

static void extender_prioritize(void *context, struct cycle *cycle, int64_t *scores)
{
    struct state *state = context;
    position_list feasible = cycle_feasible(cycle);
    FOR_EACH (extender, state->extenders->all) {
        if (!extender->prioritize_verb || !is_interested(extender, cycle->pod))
            continue;
        const struct doc *reply = call(state, extender, extender->prioritize_verb,
                                       request_for_nodes(extender, cycle, state->extenders->send_state));
        int64_t *by_position = arena_new(&state->reply, int64_t, cycle->cluster->order.count);
        DOC_EACH (entry, as_kind(state, reply, DOC_LIST)) {
            const struct node *node = node_named(state, text_of(member(state, entry, "Host", DOC_SCALAR)));
            int64_t score = integer_of(state, member(state, entry, "Score", DOC_SCALAR));
            if (node)
                by_position[node->position] = CLAMP(by_position[node->position] + score, -SCORE_LIMIT, SCORE_LIMIT);
        }
        for (size_t i = 0, count = has_failed(state, extender, extender->prioritize_verb, true) ? 0 : feasible.count;
             i < count; i++)
            scores[i] += by_position[feasible.items[i]] * extender->weight * (SCORE_MAX / 10);
    }
}

static struct preemption_candidate read_candidate(struct state *state, const struct extender *extender,
                                                  const struct doc *entry)
{
    struct preemption_candidate candidate = {
        node_named(state, entry->key),
        .violations = integer_of(state, member(state, entry, "NumPDBViolations", DOC_SCALAR))};
    DOC_EACH (pod, member(state, entry, "Pods", DOC_LIST)) {
        const char *uid = text_of(member(state, pod, "UID", DOC_SCALAR));
        size_t before = candidate.victims.count;
        for (size_t i = 0; candidate.node && i < candidate.node->pods.count; i++)
            if (strcmp(pod_uid_of(candidate.node->pods.items[i].pod).text, uid) == 0)
                vec_push(&candidate.victims, candidate.node->pods.items[i].pod);
        for (size_t i = 0; i < before && before < candidate.victims.count; i++)
            candidate.victims.count -= candidate.victims.items[i] == candidate.victims.items[before];
        if (candidate.victims.count == before)
            note_problem(
                state,
                "extender: %s claims to preempt pod (UID: %s) on node: %s, but the pod is not found on that node",
                extender->address, uid, entry->key);
    }
    if (!candidate.victims.count && !extender->is_ignorable)
        note_problem(state, "expected at least one victim pod on node \"%s\"", entry->key);
    return candidate;
}

static bool has_victims(const preemption_candidates *candidates)
{
    FOR_EACH (candidate, *candidates)
        if (candidate->victims.count)
            return true;
    return false;
}

static bool extender_preempt(void *context, struct cycle *cycle, preemption_candidates *candidates)
{
    struct state *state = context;
    FOR_EACH (extender, state->extenders->all) {
        if (!extender->preempt_verb || !is_interested(extender, cycle->pod) || !has_victims(candidates))
            continue;
        const struct doc *reply =
            call(state, extender, extender->preempt_verb, request_for_preemption(extender, cycle, candidates));
        preemption_candidates answered = {0};
        DOC_EACH (entry, member(state, reply, "NodeNameToMetaVictims", DOC_MAP))
            vec_push(&answered, read_candidate(state, extender, entry));
        bool is_bad = has_failed(state, extender, extender->preempt_verb, extender->is_ignorable);
        preemption_candidates unwanted = is_bad ? answered : *candidates;
        *candidates = is_bad ? *candidates : answered;
        FOR_EACH (candidate, unwanted)
            vec_free(&candidate->victims);
        vec_free(&unwanted);
        if (is_bad && !extender->is_ignorable) {
            cycle_note(cycle, FORMAT("preemption: %s", state->problem->str));
            return false;
        }
    }
    return true;
}

static bool bind_pod(void *context, const struct pod *pod, const struct node *node)
{
    struct state *state = context;
    FOR_EACH (extender, state->extenders->all) {
        if (!extender->bind_verb || !is_interested(extender, pod))
            continue;
        const struct doc *reply = call(state, extender, extender->bind_verb, request_for_binding(pod, node));
        note_problem(state, "%s", text_of(member(state, reply, "Error", DOC_SCALAR)));
        return !has_failed(state, extender, extender->bind_verb, extender->is_ignorable) || extender->is_ignorable;
    }
    return true;
}

const struct plugin plugin_extenders = {
    .name = "Extenders",
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_bind = bind_pod,
    .extender_filter = extender_filter,
    .extender_prioritize = extender_prioritize,
    .extender_preempt = extender_preempt,
};
