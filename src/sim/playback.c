/* Turns a recording into steps, and applies them to a view of the cluster or undoes them. */
#include "sim/playback.h"

struct playback_node {
    const void *spec; /* NULL while the node does not exist. */
    VEC(size_t) pods; /* The indexes of all the pods that are ever bound to the node. */
};

static struct node *present_node(const struct playback *playback, symbol name)
{
    struct node *node = name ? cluster_find_node(playback->cluster, name) : NULL;
    return node && node->present ? node : NULL;
}

static void hide_pod(struct playback *playback, struct playback_pod *pod)
{
    if (pod->shown_on)
        cluster_remove_pod(playback->cluster, pod->shown_on, &pod->pod);
    if (pod->shown_nominated)
        cluster_remove_nominee(playback->cluster, pod->shown_nominated, &pod->pod);
    pod->shown_on = pod->shown_nominated = NULL;
}

/* Makes the cluster show the pod as its fields now describe it. */
static void show_pod(struct playback *playback, struct playback_pod *pod)
{
    const struct recorded_update *update = pod->fields[STEP_UPDATE];
    hide_pod(playback, pod);
    pod->pod.spec = update ? update->spec : playback->recording->pods.items[pod->pod.submission].spec;
    pod->pod.requests = update ? *update->requests : pod->pod.spec->requests;
    if (pod->fields[STEP_LEAVE])
        return;
    if ((pod->shown_on = present_node(playback, pod->fields[STEP_BIND])))
        cluster_add_pod(playback->cluster, pod->shown_on, &pod->pod,
                        requested_pick_cards(&pod->shown_on->requested, pod->pod.requests.gpu_milli));
    if (pod->shown_on && pod->fields[STEP_TERMINATE])
        cluster_mark_terminating(playback->cluster, pod->shown_on, &pod->pod, false);
    if (!pod->fields[STEP_BIND] && (pod->shown_nominated = present_node(playback, pod->fields[STEP_NOMINATE])))
        cluster_add_nominee(playback->cluster, pod->shown_nominated, &pod->pod);
}

/* Makes the cluster show the node as its spec now describes it, with its pods. */
static void show_node(struct playback *playback, size_t index)
{
    const struct playback_node *played = &playback->nodes.items[index];
    struct node *node = present_node(playback, playback->recording->nodes.items[index].name);
    if (node && played->spec) {
        cluster_edit_node(playback->cluster, node, played->spec);
        cluster_set_images(playback->cluster, node, ((const struct node_spec *)played->spec)->images);
    } else if (node) {
        FOR_EACH (pod, played->pods)
            if (playback->pods.items[*pod].shown_on)
                hide_pod(playback, &playback->pods.items[*pod]);
        cluster_remove_node(playback->cluster, node);
    } else if (played->spec) {
        cluster_add_node(playback->cluster, played->spec);
        FOR_EACH (pod, played->pods)
            show_pod(playback, &playback->pods.items[*pod]);
    }
}

/* Swaps the step's value with the field that it changes. Doing that again undoes the step. */
static void exchange(struct playback *playback, struct step *step)
{
    const void **field = step->kind == STEP_NODE ? &playback->nodes.items[step->subject].spec
                                                 : &playback->pods.items[step->subject].fields[step->kind];
    const void *old = *field;
    *field = step->value;
    step->value = old;
    if (step->kind == STEP_NODE)
        show_node(playback, step->subject);
    else
        show_pod(playback, &playback->pods.items[step->subject]);
}

void playback_seek(struct playback *playback, size_t count)
{
    while (playback->taken < count)
        exchange(playback, &playback->steps.items[playback->taken++]);
    while (playback->taken > count)
        exchange(playback, &playback->steps.items[--playback->taken]);
}

void playback_move(struct playback *playback, size_t from, size_t to)
{
    struct step *steps = playback->steps.items;
    playback_seek(playback, MIN(playback->taken, MIN(from, to)));
    struct step moved = steps[from];
    if (from < to)
        memmove(steps + from, steps + from + 1, (to - from) * sizeof moved);
    else
        memmove(steps + to + 1, steps + to, (from - to) * sizeof moved);
    steps[to] = moved;
}

static void add_step(struct playback *playback, struct moment at, enum step_kind kind, size_t subject,
                     const void *value)
{
    if (has_happened(at))
        vec_push(&playback->steps, (struct step){at, kind, 0, subject, value});
}

static void add_pod(struct playback *playback, const struct recorded_pod *recorded, struct playback_node *node)
{
    const struct pod_spec *spec = recorded->spec;
    size_t index = playback->pods.count;
    vec_push(&playback->pods, (struct playback_pod){{.spec = spec,
                                                     .requests = spec->requests,
                                                     .priority = spec->priority,
                                                     .instance_number = 1,
                                                     .submission = index,
                                                     .name = recorded->name,
                                                     .pinned = recorded->pinned}});
    if (spec->has_own_claims)
        volumes_create_own_claims(&playback->cluster->volumes, &vec_last(&playback->pods).pod);
    if (node)
        vec_push(&node->pods, index);
    FOR_EACH (update, recorded->updates)
        add_step(playback, update->at, STEP_UPDATE, index, update);
    add_step(playback, recorded->bound, STEP_BIND, index, recorded->node);
    add_step(playback, recorded->deleted.order < recorded_end(recorded).order ? recorded->deleted : NO_MOMENT,
             STEP_TERMINATE, index, recorded);
    add_step(playback, recorded_end(recorded), STEP_LEAVE, index, recorded);
}

static int compare_steps(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct step *)a)->at.order, ((const struct step *)b)->at.order);
}

void playback_init(struct playback *playback, const struct recording *recording, struct cluster *cluster)
{
    *playback = (struct playback){recording, cluster};
    struct map nodes = {0};
    vec_reserve(&playback->nodes, recording->nodes.count);
    FOR_EACH (node, recording->nodes) {
        FOR_EACH (state, node->states)
            add_step(playback, state->at, STEP_NODE, playback->nodes.count, state->spec);
        vec_push(&playback->nodes, (struct playback_node){0});
        map_put(&nodes, (uintptr_t)node->name, &vec_last(&playback->nodes));
    }
    FOR_EACH (nomination, recording->nominations)
        add_step(playback, nomination->at, STEP_NOMINATE, nomination->pod, nomination->node);
    FOR_EACH (pod, recording->pods)
        add_pod(playback, pod, map_get(&nodes, (uintptr_t)pod->node));
    if (playback->steps.count)
        g_qsort_with_data(playback->steps.items, (int)playback->steps.count, sizeof(struct step), compare_steps, NULL);
    map_free(&nodes);
}

void playback_free(struct playback *playback)
{
    FOR_EACH (node, playback->nodes)
        vec_free(&node->pods);
    vec_free(&playback->nodes);
    vec_free(&playback->pods);
    vec_free(&playback->steps);
}
