/* NodeWeight, which has no upstream file. It is an example of a plugin with arguments. A node's weight is its entry in
 * `weights`, or else the number in its `label`, or else `defaultWeight`. */
#include <math.h>

#include "plugins/registry.h"
#include "text/number.h"

#define WEIGHT_LIMIT 1e12

struct named_weight {
    symbol node;
    double weight;
};
typedef VEC(struct named_weight) weight_array;

struct arguments {
    LIST(struct named_weight) weights;
    symbol label;
    double fallback;
};

struct state {
    const struct arguments *arguments;
    struct map by_node;
};

/* --set splits its key at dots, and node names have dots, so nested maps are joined again. */
static void read_weights(struct read_context *in, const struct doc *map, const char *prefix, weight_array *found)
{
    DOC_EACH (entry, field_strict_map(map, NULL, in->err)) {
        g_autofree char *name = g_strconcat(prefix, *prefix ? "." : "", entry->key, NULL);
        if (entry->kind == DOC_MAP)
            read_weights(in, entry, name, found);
        else
            vec_push(found, (struct named_weight){catalog_intern(in->catalog, name),
                                                  field_number(entry, 0, -WEIGHT_LIMIT, WEIGHT_LIMIT, in->err)});
    }
}

static const void *configure(struct read_context *in, const struct doc *doc)
{
    struct arguments *arguments = arena_new(&in->catalog->arena, struct arguments, 1);
    weight_array found = {0};
    read_weights(in, doc_get(doc, "weights"), "", &found);
    arena_keep(&in->catalog->arena, &arguments->weights, &found);
    arguments->label = catalog_intern(in->catalog, field_text(doc_get(doc, "label"), "node-weight", in->err));
    arguments->fallback = field_number(doc_get(doc, "defaultWeight"), 0, -WEIGHT_LIMIT, WEIGHT_LIMIT, in->err);
    return arguments;
}

static void start(void *context, const void *configured, struct cluster *cluster)
{
    struct state *state = context;
    state->arguments = configured;
    FOR_EACH (named, state->arguments->weights)
        map_put(&state->by_node, (uintptr_t)named->node, &named->weight);
}

static void stop(void *state)
{
    map_free(&((struct state *)state)->by_node);
}

static int64_t score(void *context, const struct cycle *cycle, const struct node *node)
{
    const struct state *state = context;
    const double *named = map_get(&state->by_node, (uintptr_t)node->name);
    symbol label = labels_get(node->spec->labels, state->arguments->label);
    double weight = 0;
    if (named || !label || !number_parse_real(label, &weight))
        weight = named ? *named : state->arguments->fallback;
    return llround(CLAMP(weight, -WEIGHT_LIMIT, WEIGHT_LIMIT) * 1e6);
}

const struct plugin plugin_node_weight = {
    .name = "NodeWeight",
    .summary = "the node with the highest weight, from these arguments or a node label",
    .arguments = NAMES("weights", "label", "defaultWeight"),
    .points = AT(SCORE),
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .score = score,
    .normalize = normalize_keeping_winner,
};
