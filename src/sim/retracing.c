/* Turns a recording into steps, and applies them to a view of the cluster or undoes them. */
#include "sim/retracing.h"

struct retraced_node {
    const void *spec; /* NULL while the node does not exist. */
    VEC(size_t) pods; /* The indexes of all the pods that are ever bound to the node. */
};

static struct node *present_node(const struct retracing *retracing, symbol name)
{
    struct node *node = name ? cluster_find_node(retracing->cluster, name) : NULL;
    return node && node->present ? node : NULL;
}

static void hide_pod(struct retracing *retracing, struct retraced_pod *pod)
{
    if (pod->shown_on)
        cluster_remove_pod(retracing->cluster, pod->shown_on, &pod->pod);
    if (pod->shown_nominated)
        cluster_remove_nominee(retracing->cluster, pod->shown_nominated, &pod->pod);
    pod->shown_on = pod->shown_nominated = NULL;
}

/* Makes the cluster show the pod as its fields now describe it. */
static void show_pod(struct retracing *retracing, struct retraced_pod *pod)
{
    hide_pod(retracing, pod);
    if (pod->fields[STEP_LEAVE])
        return;
    if ((pod->shown_on = present_node(retracing, pod->fields[STEP_BIND])))
        cluster_add_pod(retracing->cluster, pod->shown_on, &pod->pod,
                        requested_pick_cards(&pod->shown_on->requested, pod->pod.requests.gpu_milli));
    if (pod->shown_on && pod->fields[STEP_TERMINATE])
        cluster_mark_terminating(retracing->cluster, pod->shown_on, &pod->pod, false);
    if (!pod->fields[STEP_BIND] && (pod->shown_nominated = present_node(retracing, pod->fields[STEP_NOMINATE])))
        cluster_add_nominee(retracing->cluster, pod->shown_nominated, &pod->pod);
}

/* Makes the cluster show the node as its spec now describes it, with its pods. */
static void show_node(struct retracing *retracing, size_t index)
{
    const struct retraced_node *retraced = &retracing->nodes.items[index];
    struct node *node = present_node(retracing, retracing->recording->nodes.items[index].name);
    if (node && retraced->spec) {
        cluster_edit_node(retracing->cluster, node, retraced->spec);
    } else if (node) {
        FOR_EACH (pod, retraced->pods)
            if (retracing->pods.items[*pod].shown_on)
                hide_pod(retracing, &retracing->pods.items[*pod]);
        cluster_remove_node(retracing->cluster, node);
    } else if (retraced->spec) {
        cluster_add_node(retracing->cluster, retraced->spec);
        FOR_EACH (pod, retraced->pods)
            show_pod(retracing, &retracing->pods.items[*pod]);
    }
}

/* Swaps the step's value with the field that it changes. Doing that again undoes the step. */
static void exchange(struct retracing *retracing, struct step *step)
{
    const void **field = step->kind == STEP_NODE ? &retracing->nodes.items[step->subject].spec
                                                 : &retracing->pods.items[step->subject].fields[step->kind];
    const void *old = *field;
    *field = step->value;
    step->value = old;
    if (step->kind == STEP_NODE)
        show_node(retracing, step->subject);
    else
        show_pod(retracing, &retracing->pods.items[step->subject]);
}

void retracing_seek(struct retracing *retracing, size_t count)
{
    while (retracing->taken < count)
        exchange(retracing, &retracing->steps.items[retracing->taken++]);
    while (retracing->taken > count)
        exchange(retracing, &retracing->steps.items[--retracing->taken]);
}

void retracing_move(struct retracing *retracing, size_t from, size_t to)
{
    struct step *steps = retracing->steps.items;
    retracing_seek(retracing, MIN(retracing->taken, MIN(from, to)));
    struct step moved = steps[from];
    if (from < to)
        memmove(steps + from, steps + from + 1, (to - from) * sizeof moved);
    else
        memmove(steps + to + 1, steps + to, (from - to) * sizeof moved);
    steps[to] = moved;
}

static void add_step(struct retracing *retracing, struct moment at, enum step_kind kind, size_t subject,
                     const void *value)
{
    if (has_happened(at))
        vec_push(&retracing->steps, (struct step){at, kind, 0, subject, value});
}

static void add_pod(struct retracing *retracing, const struct recorded_pod *recorded, struct retraced_node *node)
{
    const struct pod_spec *spec = recorded->spec;
    size_t index = retracing->pods.count;
    vec_push(&retracing->pods, (struct retraced_pod){{.spec = spec,
                                                      .requests = spec->requests,
                                                      .priority = spec->priority,
                                                      .instance_number = 1,
                                                      .submission = index,
                                                      .name = recorded->name,
                                                      .pinned = recorded->pinned}});
    if (spec->has_own_claims)
        volumes_create_own_claims(&retracing->cluster->volumes, &vec_last(&retracing->pods).pod);
    if (node)
        vec_push(&node->pods, index);
    add_step(retracing, recorded->bound, STEP_BIND, index, recorded->node);
    add_step(retracing, recorded->deleted.order < recorded_end(recorded).order ? recorded->deleted : NO_MOMENT,
             STEP_TERMINATE, index, recorded);
    add_step(retracing, recorded_end(recorded), STEP_LEAVE, index, recorded);
}

static int compare_steps(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct step *)a)->at.order, ((const struct step *)b)->at.order);
}

void retracing_init(struct retracing *retracing, const struct recording *recording, struct cluster *cluster)
{
    *retracing = (struct retracing){recording, cluster};
    struct map nodes = {0};
    vec_reserve(&retracing->nodes, recording->nodes.count);
    FOR_EACH (node, recording->nodes) {
        FOR_EACH (state, node->states)
            add_step(retracing, state->at, STEP_NODE, retracing->nodes.count, state->spec);
        vec_push(&retracing->nodes, (struct retraced_node){0});
        map_put(&nodes, (uintptr_t)node->name, &vec_last(&retracing->nodes));
    }
    FOR_EACH (nomination, recording->nominations)
        add_step(retracing, nomination->at, STEP_NOMINATE, nomination->pod, nomination->node);
    FOR_EACH (pod, recording->pods)
        add_pod(retracing, pod, map_get(&nodes, (uintptr_t)pod->node));
    if (retracing->steps.count)
        g_qsort_with_data(retracing->steps.items, (int)retracing->steps.count, sizeof(struct step), compare_steps,
                          NULL);
    map_free(&nodes);
}

void retracing_free(struct retracing *retracing)
{
    FOR_EACH (node, retracing->nodes)
        vec_free(&node->pods);
    vec_free(&retracing->nodes);
    vec_free(&retracing->pods);
    vec_free(&retracing->steps);
}
