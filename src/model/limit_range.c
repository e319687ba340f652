/* Reads LimitRanges, and checks pods and claims against them. Mirrors PodValidateLimitFunc and
 * PersistentVolumeClaimValidateLimitFunc in plugin/pkg/admission/limitranger/admission.go. A manifest gets its defaults
 * earlier, in admission.c. */
#include "model/limit_range.h"

#include "model/quantity.h"

static const char *const type_names[] = {"Container", "Pod", "PersistentVolumeClaim", NULL};

static int64_t read_amount(struct read_context *in, const struct doc *item, const char *key,
                           const struct limit_bound *bound, int64_t fallback)
{
    return quantity_field(doc_get(field_map(doc_get(item, key), in->err), bound->resource_name), bound->resource,
                          fallback, in->err);
}

static void read_bound(struct read_context *in, const struct doc *item, struct limit_bound *bound)
{
    bound->min = read_amount(in, item, "min", bound, UNSTATED);
    bound->max = read_amount(in, item, "max", bound, UNSTATED);
    /* A ratio is read as CPU is, in thousandths. */
    bound->max_ratio_milli = quantity_field(doc_get(doc_get(item, "maxLimitRequestRatio"), bound->resource_name),
                                            RESOURCE_CPU, UNSTATED, in->err);
    int64_t limit = read_amount(in, item, "default", bound, bound->max),
            request = read_amount(in, item, "defaultRequest", bound, limit == UNSTATED ? bound->min : limit);
    bound->defaults[SIDE_LIMITS] = bound->type == LIMIT_CONTAINER ? limit : UNSTATED;
    bound->defaults[SIDE_REQUESTS] = bound->type == LIMIT_CONTAINER ? request : UNSTATED;
    if (bound->max != UNSTATED && bound->min > bound->max)
        error_at(in->err, item->where, "the API server would refuse this LimitRange; lower its min or raise its max",
                 "the min of %s is greater than its max", bound->resource_name);
}

static void read_item(struct read_context *in, const struct doc *object, const struct doc *item, limit_bounds *bounds)
{
    const char *const *keys = NAMES("min", "max", "maxLimitRequestRatio", "default", "defaultRequest");
    refuse_misspelt_keys(item, keys, NAMES("type"), in->err);
    /* Other types, such as those of OpenShift's images, do not concern pods. */
    if (!g_strv_contains(type_names, doc_text_at(item, "type"))) {
        if (nearest_name(doc_text_at(item, "type"), type_names))
            error_unknown(in->err, item->where, "type", doc_text_at(item, "type"), type_names);
        return;
    }
    enum limit_type type = (enum limit_type)field_choice(doc_get(item, "type"), 0, type_names, in->err);
    symbol_array names = {0};
    for (const char *const *key = keys; *key; key++)
        DOC_EACH (entry, field_map(doc_get(item, *key), in->err))
            symbols_add(&names, catalog_intern(in->catalog, entry->key));
    FOR_EACH (name, names) {
        int resource = type != LIMIT_CLAIM             ? catalog_resource(in->catalog, *name, item->where, in->err)
                       : strcmp(*name, "storage") == 0 ? RESOURCE_MEMORY
                                                       : RESOURCE_UNTRACKED;
        if (resource == RESOURCE_UNTRACKED)
            continue;
        vec_push(bounds, (struct limit_bound){read_namespace(in, object),
                                              read_symbol(in, doc_at(object, "metadata.name")), *name, type, resource});
        read_bound(in, item, &vec_last(bounds));
    }
    vec_free(&names);
}

void limit_range_read(struct read_context *in, const struct doc *object, limit_bounds *bounds)
{
    DOC_EACH (item, field_list(doc_at(object, "spec.limits"), in->err))
        if (field_map(item, in->err))
            read_item(in, object, item, bounds);
}

/* What a container, a pod or a claim asks for of a bound's resource. */
struct asked {
    const struct limit_bound *bound;
    int64_t sides[SIDE_COUNT];
    bool in_full;
};

/* Checks the min, which needs a request, or the max, which needs a limit. */
static bool breaks_extreme(const struct asked *asked, bool is_max, GString *why)
{
    const struct limit_bound *bound = asked->bound;
    int64_t extreme = is_max ? bound->max : bound->min;
    for (int i = 0; extreme != UNSTATED && i < SIDE_COUNT; i++) {
        int side = is_max && bound->type != LIMIT_CLAIM ? SIDE_LIMITS - i : i;
        int64_t amount = asked->sides[side];
        if (amount == UNSTATED ? i > 0 : is_max ? amount <= extreme : amount >= extreme)
            continue;
        const char *word = NAMES("request", "limit")[side];
        g_string_append_printf(why, "%s %s usage per %s is %s", is_max ? "maximum" : "minimum", bound->resource_name,
                               type_names[bound->type], quantity_format_canonical(extreme, bound->resource).text);
        if (amount == UNSTATED)
            g_string_append_printf(why, ".  No %s is specified", word);
        else if (asked->in_full)
            g_string_append_printf(why, ", but %s is %s", word,
                                   quantity_format_canonical(amount, bound->resource).text);
        return true;
    }
    return false;
}

static bool breaks_ratio(const struct asked *asked, GString *why)
{
    const struct limit_bound *bound = asked->bound;
    int64_t request = asked->sides[SIDE_REQUESTS], limit = asked->sides[SIDE_LIMITS];
    if (bound->max_ratio_milli == UNSTATED ||
        (request > 0 && limit > 0 && (__int128_t)limit * MILLI <= (__int128_t)request * bound->max_ratio_milli))
        return false;
    g_string_append_printf(why, "%s max limit to request ratio per %s is %s", bound->resource_name,
                           type_names[bound->type], quantity_format(bound->max_ratio_milli, RESOURCE_CPU).text);
    const char *missing = request <= 0 ? "request" : limit <= 0 ? "limit" : NULL;
    if (missing)
        g_string_append_printf(why, ", but no %s is specified or %s is 0", missing, missing);
    else if (asked->in_full)
        g_string_append_printf(why, ", but provided ratio is %f", (double)limit / (double)request);
    return true;
}

static bool breaks_bound(const struct asked *asked, GString *why)
{
    return breaks_extreme(asked, false, why) || breaks_extreme(asked, true, why) || breaks_ratio(asked, why);
}

/* A default limit can be below the container's own request. The pod then fails the API server's validation. */
static bool is_invalid(const struct asked *asked, const struct container_resources *container, GString *why)
{
    int64_t request = asked->sides[SIDE_REQUESTS], limit = asked->sides[SIDE_LIMITS];
    if (limit == UNSTATED || request <= limit)
        return false;
    g_string_append_printf(
        why, "spec.%s[%d].resources.requests: Invalid value: \"%s\": must be less than or equal to %s limit of %s",
        container->role == CONTAINER_ORDINARY ? "containers" : "initContainers", container->index,
        quantity_format_canonical(request, asked->bound->resource).text, asked->bound->resource_name,
        quantity_format_canonical(limit, asked->bound->resource).text);
    return true;
}

bool limit_ranges_refuse_pod(const limit_bounds *bounds, const struct pod *pod, bool in_full, GString *why)
{
    FOR_EACH (bound, *bounds) {
        struct asked asked = {bound, .in_full = in_full};
        for (int side = 0; bound->type == LIMIT_POD && side < SIDE_COUNT; side++)
            asked.sides[side] = pod_amount(pod, (enum resource_side)side, bound->resource);
        if (bound->type == LIMIT_POD && breaks_bound(&asked, why))
            return true;
        if (bound->type != LIMIT_CONTAINER)
            continue;
        FOR_EACH (container, pod->spec->resources.containers) {
            for (int side = 0; side < SIDE_COUNT; side++)
                asked.sides[side] = container_amount(pod, container, (enum resource_side)side, bound->resource);
            if (is_invalid(&asked, container, why) || breaks_bound(&asked, why))
                return true;
        }
    }
    return false;
}

bool limit_ranges_refuse_claim(const limit_bounds *bounds, const struct claim *claim, GString *why)
{
    FOR_EACH (bound, *bounds) {
        struct asked asked = {bound, {claim->terms.bytes, UNSTATED}, true};
        /* A claim without a size is one that podsim made up. */
        if (bound->type == LIMIT_CLAIM && claim->terms.bytes &&
            (breaks_extreme(&asked, false, why) || breaks_extreme(&asked, true, why)))
            return true;
    }
    return false;
}

static bool lacks_default(const struct limit_bound *bound, const struct container_resources *container, int side)
{
    return bound->defaults[side] != UNSTATED &&
           amounts_get(container->sides[side], bound->resource, UNSTATED) == UNSTATED;
}

bool limit_ranges_would_default(const limit_bounds *bounds, const struct pod_spec *spec)
{
    FOR_EACH (bound, *bounds)
        for (int side = 0; bound->namespace == spec->namespace && side < SIDE_COUNT; side++)
            FOR_EACH (container, spec->resources.containers)
                if (lacks_default(bound, container, side))
                    return true;
    return false;
}

static void add_defaults(struct arena *arena, const limit_bounds *bounds, symbol namespace,
                         struct container_resources *container)
{
    FOR_EACH (bound, *bounds) {
        for (int side = 0; bound->namespace == namespace && side < SIDE_COUNT; side++) {
            if (!lacks_default(bound, container, side))
                continue;
            VEC(struct amount) amounts = {0};
            vec_append(&amounts, container->sides[side]);
            vec_push(&amounts, (struct amount){bound->resource, bound->defaults[side]});
            arena_keep(arena, &container->sides[side], &amounts);
        }
    }
}

/* Returns by how much the pod's total is greater with the new spec. */
static int64_t growth(const struct pod_spec *old, const struct pod_spec *new, enum resource_side side, int resource)
{
    return MAX(pod_amount(&(struct pod){.spec = new, .requests = new->requests}, side, resource), 0) -
           MAX(pod_amount(&(struct pod){.spec = old, .requests = old->requests}, side, resource), 0);
}

static void grow_request(const struct pod_spec *old, struct pod_spec *new, int resource, struct request *request)
{
    int64_t more = growth(old, new, SIDE_REQUESTS, resource);
    request->limit += growth(old, new, SIDE_LIMITS, resource);
    if (more)
        request->amount = request->scored = request->placed = request->amount + more;
}

/* Brings the totals that the scheduler and the pod autoscaler read into line with the new spec's containers. */
static void update_totals(struct catalog *catalog, const struct pod_spec *old, struct pod_spec *new)
{
    grow_request(old, new, RESOURCE_CPU, &new->requests.cpu);
    grow_request(old, new, RESOURCE_MEMORY, &new->requests.memory);
    VEC(struct other_request) others = {0};
    for (int resource = RESOURCE_EPHEMERAL_STORAGE; resource < catalog->resource_count; resource++) {
        int64_t amount =
            pod_request(&(struct pod){.spec = old}, resource).amount + growth(old, new, SIDE_REQUESTS, resource);
        if (resource == RESOURCE_GPU)
            new->requests.gpu_milli += amount;
        else if (amount)
            vec_push(&others, (struct other_request){resource, amount, amount});
    }
    arena_keep(&catalog->arena, &new->other_requests, &others);
    VEC(struct container) running = {0};
    vec_append(&running, old->containers);
    FOR_EACH (own, running)
        FOR_EACH (container, new->resources.containers)
            if (container->name == own->name)
                *own = (struct container){own->name, amounts_get(container->sides[SIDE_REQUESTS], RESOURCE_CPU, 0),
                                          amounts_get(container->sides[SIDE_REQUESTS], RESOURCE_MEMORY, 0),
                                          amounts_get(container->sides[SIDE_LIMITS], RESOURCE_CPU, 0), own->is_sidecar};
    arena_keep(&catalog->arena, &new->containers, &running);
}

const struct pod_spec *limit_ranges_default(struct catalog *catalog, const limit_bounds *bounds,
                                            const struct pod_spec *spec)
{
    if (!limit_ranges_would_default(bounds, spec))
        return spec;
    VEC(struct container_resources) containers = {0};
    vec_append(&containers, spec->resources.containers);
    FOR_EACH (container, containers)
        add_defaults(&catalog->arena, bounds, spec->namespace, container);
    struct pod_spec *copy = pod_spec_add(catalog, spec);
    arena_keep(&catalog->arena, &copy->resources.containers, &containers);
    update_totals(catalog, spec, copy);
    return copy;
}
