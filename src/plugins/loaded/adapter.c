/* Makes a plugin from --plugin look like a built-in one, and shows it pods and nodes as the structs of
 * include/podsim/plugin.h. */
#include <inttypes.h>

#include "plugins/loaded/loaded.h"
#include "sched/cycle.h"
#include "text/json_writer.h"

struct setting {
    const struct podsim_plugin *own;
    label_set arguments;
};

struct state {
    struct podsim_host host; /* Must be first, for state_of. */
    const struct setting *setting;
    struct cluster *cluster;
    bool has_started;
    struct podsim_pod listed; /* What pod_on_node last returned. */
    VEC(const char *) reasons;
};

static struct state *state_of(struct podsim_host *host)
{
    return (struct state *)host;
}

static struct podsim_pod show_pod(const struct pod *pod)
{
    const struct pod_requests *requests = &pod->requests;
    return (struct podsim_pod){pod->name,
                               pod->spec->namespace,
                               pod->priority,
                               {requests->cpu.amount, requests->memory.amount, requests->gpu_milli, 1},
                               pod};
}

static struct podsim_resources show_amounts(const int64_t *amounts)
{
    return (struct podsim_resources){amounts[RESOURCE_CPU], amounts[RESOURCE_MEMORY], amounts[RESOURCE_GPU],
                                     amounts[RESOURCE_PODS]};
}

static struct podsim_node show_node(const struct state *state, const struct node_view *view)
{
    const struct node *node = view->node;
    struct node_load load = telemetry_of_node(&state->cluster->telemetry, node->id);
    bool is_shown = load.is_known && state->setting->own->flags & PODSIM_READS_USAGE;
    return (struct podsim_node){node->name,
                                node->zone,
                                node->id,
                                show_amounts(node->allocatable),
                                show_amounts(view->requested->amounts),
                                requested_numbered_cards(view->requested),
                                view->requested->card_milli,
                                is_shown ? load.latest_millicpu : -1,
                                is_shown ? load.latest_bytes : -1,
                                view};
}

static const char *find_value(label_set labels, const char *key)
{
    FOR_EACH (label, labels)
        if (strcmp(label->key, key) == 0)
            return label->value;
    return NULL;
}

static const char *argument(struct podsim_host *host, const char *name)
{
    return find_value(state_of(host)->setting->arguments, name);
}

static const char *pod_label(struct podsim_host *host, const struct podsim_pod *pod, const char *key)
{
    return find_value(((const struct pod *)pod->opaque)->spec->labels, key);
}

static const struct node_view *view_of(const struct podsim_node *node)
{
    return node->opaque;
}

static const char *node_label(struct podsim_host *host, const struct podsim_node *node, const char *key)
{
    return find_value(view_of(node)->node->spec->labels, key);
}

/* Returns RESOURCE_UNTRACKED if the input never names the resource. */
static int resource_named(struct podsim_host *host, const char *name)
{
    const struct catalog *catalog = state_of(host)->cluster->catalog;
    int resource = catalog->resource_count - 1;
    while (resource >= 0 && strcmp(catalog->resources[resource].name, name) != 0)
        resource--;
    return resource;
}

static int64_t request_of(struct podsim_host *host, const struct podsim_pod *pod, const char *name)
{
    int resource = resource_named(host, name);
    return resource == RESOURCE_PODS ? 1 : pod_request(pod->opaque, resource).amount;
}

static int64_t node_allocatable(struct podsim_host *host, const struct podsim_node *node, const char *name)
{
    int resource = resource_named(host, name);
    return resource < 0 ? 0 : view_of(node)->node->allocatable[resource];
}

static int64_t node_requested(struct podsim_host *host, const struct podsim_node *node, const char *name)
{
    int resource = resource_named(host, name);
    return resource < 0 ? 0 : view_of(node)->requested->amounts[resource];
}

static const struct podsim_pod *pod_on_node(struct podsim_host *host, const struct podsim_node *node, size_t index)
{
    if (index >= view_of(node)->node->pods.count)
        return NULL;
    state_of(host)->listed = show_pod(view_of(node)->node->pods.items[index].pod);
    return &state_of(host)->listed;
}

static double chance(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node)
{
    return hash_fraction(hash_mix(view_of(node)->node->name_hash, ((const struct pod *)pod->opaque)->random_bits));
}

static struct state state_for(const struct setting *setting, struct cluster *cluster)
{
    return (struct state){
        {NULL, 0, argument, pod_label, node_label, request_of, node_allocatable, node_requested, pod_on_node, chance},
        setting,
        cluster};
}

static struct podsim_host *host_of(struct state *state)
{
    state->host.now_s = (double)state->cluster->now_us / 1e6;
    return &state->host;
}

/* The plugin is started once here, so that bad arguments are refused before anything runs. */
static const void *configure(const struct plugin *plugin, struct read_context *in, const struct doc *arguments)
{
    struct setting *setting = arena_new(&in->catalog->arena, struct setting, 1);
    setting->own = ((const struct loaded_plugin *)plugin)->own;
    DOC_EACH (entry, arguments) {
        g_autofree char *text = doc_as_text(entry);
        setting->arguments = labels_with(&in->catalog->arena, setting->arguments,
                                         catalog_intern(in->catalog, entry->key), catalog_intern(in->catalog, text));
    }
    struct state trial = state_for(setting, NULL);
    const char *complaint = setting->own->start ? setting->own->start(&trial.host) : NULL;
    if (complaint)
        error_at(in->err, arguments ? arguments->where : (struct where){0},
                 FORMAT("set them with --set args.%s.NAME=VALUE", plugin->name), "%s refuses its arguments: %s",
                 plugin->name, complaint);
    else if (setting->own->stop)
        setting->own->stop(&trial.host);
    return setting;
}

static void count_pod(void *context, const struct pod *pod, const struct node *node, int sign)
{
    struct state *state = context;
    struct node_view view = {node, &node->requested};
    struct podsim_pod shown_pod = show_pod(pod);
    struct podsim_node shown_node = show_node(state, &view);
    state->setting->own->count_pod(host_of(state), &shown_pod, &shown_node, sign);
}

static void start(void *context, const void *configured, struct cluster *cluster)
{
    struct state *state = context;
    *state = state_for(configured, cluster);
    const struct podsim_plugin *own = state->setting->own;
    const char *complaint = own->start ? own->start(host_of(state)) : NULL;
    state->has_started = !complaint;
    if (complaint)
        warnings_add_once(&cluster->warnings, own->name, "the plugin %s did not start, so it lets no pod pass: %s",
                          own->name, complaint);
    else if (own->count_pod)
        vec_push(&cluster->listeners, (struct cluster_listener){state, count_pod});
}

static void stop(void *context)
{
    struct state *state = context;
    if (state->has_started && state->setting->own->stop)
        state->setting->own->stop(host_of(state));
    vec_free(&state->reasons);
}

/* Gives each distinct reason an index. A status can hold 64 reasons, so the last index stands for all further ones. The
 * texts outlive the run. */
static size_t number_reason(struct state *state, const char *text)
{
    size_t index = 0;
    while (index < state->reasons.count && strcmp(state->reasons.items[index], text) != 0)
        index++;
    if (index == state->reasons.count && index < WORD_BITS)
        vec_push(&state->reasons, index + 1 < WORD_BITS ? intern_text(text) : "other reasons");
    return MIN(index, WORD_BITS - 1);
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    struct state *state = context;
    struct podsim_pod pod = show_pod(cycle->pod);
    struct podsim_node node = show_node(state, view);
    const char *text =
        state->has_started ? state->setting->own->filter(host_of(state), &pod, &node) : "a plugin did not start";
    return text ? REJECT(UNSCHEDULABLE, number_reason(state, text)) : FITS;
}

static const char *reason(void *state, size_t index)
{
    return ((struct state *)state)->reasons.items[index];
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    struct state *state = context;
    const struct podsim_plugin *own = state->setting->own;
    struct node_view view = {node, &node->requested};
    struct podsim_pod shown_pod = show_pod(cycle->pod);
    struct podsim_node shown_node = show_node(state, &view);
    int64_t result = state->has_started ? own->score(host_of(state), &shown_pod, &shown_node) : -1;
    if (state->has_started && (own->flags & PODSIM_NORMALIZE || (result >= 0 && result <= SCORE_MAX)))
        return result;
    const char *text = FORMAT("plugin \"%s\" returns an invalid score %" PRId64
                              ", it should in the range of [0, 100] after normalizing",
                              own->name, result);
    warnings_add_once(&state->cluster->warnings, own->name,
                      "%s; such an attempt fails. PODSIM_NORMALIZE allows any score", text);
    cycle_fail(cycle, text);
    return 0;
}

static struct queue_key queue_sort(void *context, const struct pod *pod, int64_t timestamp_us)
{
    struct state *state = context;
    struct podsim_pod shown = show_pod(pod);
    return (struct queue_key){state->has_started ? state->setting->own->queue_order(host_of(state), &shown) : 0,
                              timestamp_us};
}

struct loaded_plugin plugin_adapt(const struct podsim_plugin *own)
{
    static const char *const none[] = {NULL};
    struct plugin plugin = {
        .name = own->name,
        .summary = own->summary ? own->summary : "",
        .arguments = own->arguments ? own->arguments : none,
        .points =
            (own->filter ? AT(FILTER) : 0) | (own->score ? AT(SCORE) : 0) | (own->queue_order ? AT(QUEUE_SORT) : 0),
        .dependence =
            own->flags & PODSIM_FILTER_IS_PURE && !own->queue_order ? DEPENDS_ON_CLUSTER : DEPENDS_ON_ANYTHING,
        .needs = own->flags & PODSIM_READS_USAGE ? NEEDS_TELEMETRY : 0,
        .configure_loaded = configure,
        .state_size = sizeof(struct state),
        .start = start,
        .stop = stop,
        .queue_sort = own->queue_order ? queue_sort : NULL,
        .overrides_backoff = true,
        .filter = own->filter ? filter : NULL,
        .reason = reason,
        .score = own->score ? score : NULL,
        .normalize = own->flags & PODSIM_NORMALIZE ? normalize_keeping_winner : NULL,
    };
    return (struct loaded_plugin){plugin, own};
}
