/* One pod on each node that suits it. */
#include "controllers/workloads/controller.h"

struct post {
    struct member *pod, *predecessor; /* There are two while an update surges. */
    bool is_wanted, is_due;
};

struct state {
    VEC(struct post) posts; /* By node id. */
    VEC(size_t) due;
    int64_t wanted;
    size_t revisions_seen;
    struct map only_nodes;
};

static struct post *post_at(struct controller *controller, size_t id)
{
    struct state *state = controller->state;
    vec_cover(&state->posts, id);
    return &state->posts.items[id];
}

static void mark_due(struct controller *controller, size_t id)
{
    if (!post_at(controller, id)->is_due)
        vec_push(&((struct state *)controller->state)->due, id);
    post_at(controller, id)->is_due = true;
}

static void assign(struct controller *controller, struct member *member, size_t id)
{
    struct post *post = post_at(controller, id);
    member->slot = id;
    post->predecessor = post->pod;
    post->pod = member;
}

static void adopt(struct controller *controller, struct member *member)
{
    const struct node *node = cluster_find_node(controller->world->cluster, life_pod(member->life)->pinned);
    assign(controller, member, node->id);
}

static void start(struct controller *controller)
{
    FOR_EACH (name, controller->spec->only_nodes)
        map_put(&((struct state *)controller->state)->only_nodes, (uintptr_t)*name, controller);
}

static void machine_changed(struct controller *controller, const struct machine *machine)
{
    mark_due(controller, machine->node->id);
    controller_wake(controller, controller->world->now_us);
}

static void pod_changed(struct controller *controller, struct member *member)
{
    struct post *post = post_at(controller, member->slot);
    mark_due(controller, member->slot);
    if (life_gained(member->life, VITAL_EXISTS) >= 0 || (member != post->pod && member != post->predecessor))
        return;
    post->pod = member == post->pod ? post->predecessor : post->pod;
    post->predecessor = NULL;
}

static bool suits(const struct controller *controller, const struct node *node, unsigned effects)
{
    const struct pod_spec *spec = controller_current(controller)->revision->spec;
    const struct map *only = &((const struct state *)controller->state)->only_nodes;
    return node->present && !(controller->spec->spares_recorded_nodes && node->spec->is_recorded) &&
           (!map_count(only) || map_get(only, (uintptr_t)node->spec->original)) &&
           node_affinity_allows(&spec->node_affinity, node->spec) &&
           !taints_untolerated(node->taints, effects, spec->tolerations);
}

static void create_pod(struct controller *controller, const struct node *node)
{
    struct member *member = member_create(controller, controller_current(controller), NULL);
    member->life->applicant.pod.pinned = node->name;
    assign(controller, member, node->id);
    member_submit(member);
}

static void delete_if_active(struct member *member)
{
    if (member && member_is_active(member))
        member_delete(member);
}

static void tend(struct controller *controller, const struct node *node)
{
    struct post *post = post_at(controller, node->id);
    bool is_wanted = suits(controller, node, EFFECTS_THAT_BAR);
    ((struct state *)controller->state)->wanted += is_wanted - post->is_wanted;
    post->is_wanted = is_wanted;
    if (!suits(controller, node, EFFECT_NO_EXECUTE)) {
        delete_if_active(post->predecessor);
        delete_if_active(post->pod);
    } else if (!post->pod && is_wanted) {
        create_pod(controller, node);
    } else if (post->pod && post->pod->is_available) {
        delete_if_active(post->predecessor);
    }
}

static void update(struct controller *controller)
{
    struct state *state = controller->state;
    int64_t surge = portion_rounded_up(controller->spec->rollout.surge, state->wanted);
    int64_t allowed = surge ? surge : MAX(portion_rounded_up(controller->spec->rollout.unavailable, state->wanted), 1);
    FOR_EACH (post, state->posts) {
        if (post->predecessor && !member_is_outdated(post->pod) && !post->pod->is_available)
            allowed--;
        else if (!surge && post->is_wanted && !(post->pod && post->pod->is_available))
            allowed--;
        else if (post->predecessor && post->pod->is_available && !member_is_outdated(post->pod))
            delete_if_active(post->predecessor);
    }
    FOR_EACH (post, state->posts) {
        struct member *pod = post->pod;
        if (!post->is_wanted || !pod || !member_is_outdated(pod) || !member_is_active(pod) ||
            (pod->is_available && allowed-- <= 0))
            continue;
        if (surge && !post->predecessor && pod->is_available)
            create_pod(controller, pod->life->node);
        else
            member_delete(pod);
    }
}

static void reconcile(struct controller *controller)
{
    struct state *state = controller->state;
    const node_array *nodes = &controller->world->cluster->nodes;
    for (size_t id = 0; state->revisions_seen != controller->sets.count && id < nodes->count; id++)
        mark_due(controller, id);
    state->revisions_seen = controller->sets.count;
    size_t count = state->due.count;
    for (size_t i = 0; i < count; i++) {
        size_t id = state->due.items[i];
        post_at(controller, id)->is_due = false;
        tend(controller, nodes->items[id]);
    }
    if (count)
        memmove(state->due.items, state->due.items + count, (state->due.count -= count) * sizeof *state->due.items);
    if (controller_is_updating(controller))
        update(controller);
}

static void stop(struct controller *controller)
{
    struct state *state = controller->state;
    vec_free(&state->posts);
    vec_free(&state->due);
    map_free(&state->only_nodes);
}

const struct controller_type type_daemon_set = {.state_size = sizeof(struct state),
                                                .adopt = adopt,
                                                .start = start,
                                                .sync = reconcile,
                                                .pod_changed = pod_changed,
                                                .machine_changed = machine_changed,
                                                .stop = stop};
