#include "controllers/sandbox.h"

#include "controllers/workloads/controller.h"

struct shadow {
    struct pod pod;
    struct life *life;
    struct shadow *next_spare;
};

struct twin {
    struct node *node;
    uint64_t version, shape; /* The real node's, when it was last copied. */
};

struct change_made {
    enum { ADDED_NODE, PLACED_POD, LIFTED_POD, CLOSED_NODE } kind;
    struct node *node;
    struct resident resident;
};

struct sandbox {
    struct world *world;
    struct workloads *workloads;
    const struct scheduler_config *config;
    int32_t least_priority;
    struct cluster *cluster;
    VEC(struct pipeline *) pipelines;
    VEC(struct twin) twins;       /* By the real node's id. */
    node_array real_nodes, nodes; /* The present ones, and their twins. */
    VEC(bool) is_closed;          /* By id. */
    VEC(struct change_made) changes;
    size_t added_nodes;
    struct map new_specs;
    struct shadow *spare;
};

struct sandbox *sandbox_create(struct workloads *workloads, const struct scheduler_config *config,
                               int32_t least_priority)
{
    const struct scenario *scenario = workloads->world->scenario;
    struct sandbox *sandbox = g_new(struct sandbox, 1);
    *sandbox = (struct sandbox){workloads->world, workloads, config, least_priority,
                                scenario_create_view(scenario, workloads->world->seed)};
    volumes_free(&sandbox->cluster->volumes);
    sandbox->cluster->volumes = sandbox->world->cluster->volumes;
    FOR_EACH (profile, config->profiles)
        vec_push(&sandbox->pipelines, pipeline_create(profile, sandbox->cluster, scenario->engine, NULL));
    return sandbox;
}

void sandbox_destroy(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    FOR_EACH (pipeline, sandbox->pipelines)
        pipeline_destroy(*pipeline);
    sandbox->cluster->volumes = (struct volumes){0};
    cluster_destroy(sandbox->cluster);
    vec_free(&sandbox->pipelines);
    vec_free(&sandbox->twins);
    vec_free(&sandbox->real_nodes);
    vec_free(&sandbox->nodes);
    vec_free(&sandbox->is_closed);
    vec_free(&sandbox->changes);
    map_free(&sandbox->new_specs);
    g_free(sandbox);
}

static const struct pod *make_shadow(struct sandbox *sandbox, const struct pod *pod, struct life *life)
{
    struct shadow *shadow = sandbox->spare ? sandbox->spare : arena_new(&sandbox->cluster->arena, struct shadow, 1);
    sandbox->spare = shadow->next_spare;
    *shadow = (struct shadow){*pod, life};
    return &shadow->pod;
}

static void drop_shadow(struct sandbox *sandbox, struct node *node, const struct pod *pod)
{
    struct shadow *shadow = (struct shadow *)pod;
    cluster_remove_pod(sandbox->cluster, node, pod);
    shadow->next_spare = sandbox->spare;
    sandbox->spare = shadow;
}

struct life *sandbox_life_of(const struct pod *pod)
{
    return ((const struct shadow *)pod)->life;
}

static void put_back(struct sandbox *sandbox, struct node *node, const struct pod *pod, const struct resident *like)
{
    cluster_add_pod(sandbox->cluster, node, pod, like->cards);
    if (like->terminating)
        cluster_mark_terminating(sandbox->cluster, node, pod, like->preempted);
}

/* Soft taints come and go often, and no filter reads them. */
static uint64_t shape_of(const struct node *node)
{
    uint64_t shape = hash_address(node->cordoned, node->spec);
    FOR_EACH (taint, node->taints)
        shape += taint->effect & EFFECTS_THAT_BAR ? hash_address(taint->effect, taint->key) : 0;
    return shape;
}

static struct node *add_to_view(struct sandbox *sandbox, const struct node_spec *spec)
{
    struct node *node = cluster_add_node(sandbox->cluster, spec);
    vec_cover(&sandbox->is_closed, node->id);
    return node;
}

static void catch_up(struct sandbox *sandbox, const struct node *real)
{
    vec_cover(&sandbox->twins, real->id);
    struct twin *twin = &sandbox->twins.items[real->id];
    if (twin->version == real->version)
        return;
    while (twin->node && twin->node->residents.count)
        drop_shadow(sandbox, twin->node, vec_last(&twin->node->residents).pod);
    if (twin->node && twin->node->present && (!real->present || twin->shape != shape_of(real)))
        cluster_remove_node(sandbox->cluster, twin->node);
    if (real->present && (!twin->node || !twin->node->present)) {
        struct node_spec *spec = arena_copy(&sandbox->cluster->arena, real->spec, sizeof *spec);
        spec->taints = real->taints;
        spec->cordoned = real->cordoned;
        spec->images.count = 0;
        twin->node = add_to_view(sandbox, spec);
    }
    *twin = (struct twin){twin->node, real->version, shape_of(real)};
    FOR_EACH (resident, real->residents)
        if (resident->priority >= sandbox->least_priority)
            put_back(sandbox, twin->node, make_shadow(sandbox, resident->pod, life_of(resident->pod)), resident);
}

void sandbox_reset(struct sandbox *sandbox)
{
    struct cluster *real = sandbox->world->cluster;
    sandbox_roll_back(sandbox, 0);
    sandbox->cluster->volumes = real->volumes;
    FOR_EACH (node, sandbox->real_nodes)
        if (!(*node)->present)
            catch_up(sandbox, *node);
    sandbox->real_nodes.count = sandbox->nodes.count = 0;
    cluster_refresh(real);
    FOR_EACH (node, real->order) {
        catch_up(sandbox, *node);
        vec_push(&sandbox->real_nodes, *node);
        vec_push(&sandbox->nodes, sandbox_node(sandbox, *node));
    }
}

struct node *sandbox_node(const struct sandbox *sandbox, const struct node *real)
{
    return sandbox->twins.items[real->id].node;
}

const node_array *sandbox_nodes(const struct sandbox *sandbox)
{
    return &sandbox->nodes;
}

size_t sandbox_mark(const struct sandbox *sandbox)
{
    return sandbox->changes.count;
}

void sandbox_roll_back(struct sandbox *sandbox, size_t mark)
{
    while (sandbox->changes.count > mark) {
        const struct change_made *change = &sandbox->changes.items[--sandbox->changes.count];
        if (change->kind == ADDED_NODE) {
            cluster_remove_node(sandbox->cluster, change->node);
            sandbox->added_nodes--;
        } else if (change->kind == PLACED_POD) {
            drop_shadow(sandbox, change->node, change->resident.pod);
        } else if (change->kind == LIFTED_POD) {
            put_back(sandbox, change->node, change->resident.pod, &change->resident);
        } else {
            sandbox->is_closed.items[change->node->id] = false;
        }
    }
}

static void place(struct sandbox *sandbox, struct node *node, const struct pod *pod, struct life *life)
{
    struct resident resident = {make_shadow(sandbox, pod, life),
                                .cards = usage_pick_cards(&node->usage, pod->demand.gpu_milli)};
    put_back(sandbox, node, resident.pod, &resident);
    vec_push(&sandbox->changes, (struct change_made){PLACED_POD, node, resident});
}

void sandbox_place(struct sandbox *sandbox, struct node *node, struct life *life)
{
    place(sandbox, node, life_pod(life), life);
}

void sandbox_lift(struct sandbox *sandbox, struct node *node, const struct pod *pod)
{
    FOR_EACH (resident, node->residents)
        if (resident->pod == pod)
            vec_push(&sandbox->changes, (struct change_made){LIFTED_POD, node, *resident});
    cluster_remove_pod(sandbox->cluster, node, pod);
}

void sandbox_close(struct sandbox *sandbox, struct node *node)
{
    if (!sandbox->is_closed.items[node->id])
        vec_push(&sandbox->changes, (struct change_made){CLOSED_NODE, node});
    sandbox->is_closed.items[node->id] = true;
}

static void place_agent(struct sandbox *sandbox, struct node *node, const struct pod_spec *spec, struct demand demand)
{
    if (spec->priority >= sandbox->least_priority)
        place(sandbox, node, &(struct pod){spec, demand, spec->priority, .name = ""}, NULL);
}

/* The n-th new node has the same name every time, so that the view does not grow. */
struct node *sandbox_add_node(struct sandbox *sandbox, const struct node_spec *pattern)
{
    struct world *world = sandbox->world;
    uint64_t key = hash_address(sandbox->added_nodes, pattern);
    const struct node_spec *spec = map_get(&sandbox->new_specs, key);
    if (!spec)
        map_put(&sandbox->new_specs, key,
                spec =
                    world_copy_node(world, pattern, world_intern(world, FORMAT("new node %zu", sandbox->added_nodes))));
    sandbox->added_nodes++;
    struct node *node = add_to_view(sandbox, spec);
    vec_push(&sandbox->changes, (struct change_made){ADDED_NODE, node});
    for (const struct static_pod *pod = map_get(&world->static_pods, (uintptr_t)spec->original); pod; pod = pod->next)
        place_agent(sandbox, node, pod->listed->spec, pod->listed->spec->demand);
    FOR_EACH (controller, sandbox->workloads->machine_watchers)
        if (daemon_set_wants(*controller, node))
            place_agent(sandbox, node, controller_current(*controller)->revision->spec,
                        controller_current(*controller)->revision->demand);
    return node;
}

static struct pipeline *begin_trial(struct sandbox *sandbox, const struct pod *pod)
{
    const struct scheduler_config *config = sandbox->config;
    const struct profile *profile = config_profile_for(config, sandbox->cluster->catalog, pod->spec->scheduler_name);
    /* Those who ask know of one scheduler only. */
    struct pipeline *pipeline =
        sandbox->pipelines.items[(profile ? profile : config->default_profile) - config->profiles.items];
    pipeline_begin_trial(pipeline, pod);
    return pipeline;
}

struct trial_verdict sandbox_try(struct sandbox *sandbox, const struct pod *pod, const struct node *node)
{
    return pipeline_try(begin_trial(sandbox, pod), node);
}

struct node *sandbox_first_fit(struct sandbox *sandbox, const struct pod *pod, const node_array *nodes, size_t *start)
{
    if (!nodes->count)
        return NULL;
    struct pipeline *pipeline = begin_trial(sandbox, pod);
    struct room need = pipeline_least_room(pipeline, pod);
    for (size_t i = 0, at = start ? *start % nodes->count : 0; i < nodes->count;
         i++, at = at + 1 < nodes->count ? at + 1 : 0) {
        struct node *node = nodes->items[at];
        bool is_short = (need.millicpu && need.millicpu > node_free(node, RESOURCE_CPU)) ||
                        (need.memory_bytes && need.memory_bytes > node_free(node, RESOURCE_MEMORY));
        if (is_short || sandbox->is_closed.items[node->id] || !pipeline_try(pipeline, node).fits)
            continue;
        if (start)
            *start = at + 1;
        return node;
    }
    return NULL;
}
