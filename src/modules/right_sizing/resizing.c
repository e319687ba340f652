/* Changes the requests of a spec's containers, and adds them up again. */
#include "modules/right_sizing/resizing.h"

#include "model/quantity.h"

static int64_t *request_of(struct container *container, size_t index)
{
    return index ? &container->memory_bytes : &container->millicpu;
}

static int64_t *limit_of(struct container *container, size_t index)
{
    return index ? &container->memory_limit_bytes : &container->millicpu_limit;
}

/* With a `container` of NULL, this finds only a rule for the whole pod. */
static const struct sizing_rule *first_rule(const matching_rules *rules, symbol container, size_t index)
{
    FOR_EACH (rule, *rules)
        if ((*rule)->changes[index].kind && (!(*rule)->container || (*rule)->container == container))
            return *rule;
    return NULL;
}

/* What a resource's totals are made of, summed over the containers. */
struct sums {
    int64_t requests, limits, unrequested;
};

static struct sums add_up(struct container *containers, size_t count, size_t index)
{
    struct sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        sums.requests += *request_of(&containers[i], index);
        sums.limits += *limit_of(&containers[i], index);
        sums.unrequested += !*request_of(&containers[i], index);
    }
    return sums;
}

static void set_request(struct container *container, size_t index, int64_t amount, bool scales_limit)
{
    int64_t *request = request_of(container, index), *limit = limit_of(container, index);
    amount = MIN(amount, QUANTITY_LIMIT);
    if (*limit && scales_limit && *request)
        *limit = (int64_t)MIN((double)*limit * (double)amount / (double)*request, (double)QUANTITY_LIMIT);
    *limit = *limit ? MAX(*limit, amount) : 0;
    *request = amount;
}

/* An amount for the whole pod is divided among the containers as their requests are today. */
static void resize_containers(struct container *containers, size_t count, const matching_rules *rules, size_t index)
{
    int64_t total = add_up(containers, count, index).requests, so_far = 0, given = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sizing_rule *rule = first_rule(rules, containers[i].name, index);
        int64_t old = *request_of(&containers[i], index);
        so_far += old;
        if (!rule)
            continue;
        struct request_change change = rule->changes[index];
        int64_t amount = change.kind == REQUEST_SCALED ? amount_scaled(old, change.factor) : change.amount;
        if (change.kind == REQUEST_SET && !rule->container) {
            int64_t due = total ? (int64_t)((__int128_t)change.amount * so_far / total) : change.amount;
            amount = due - MAX(given, total ? (int64_t)((__int128_t)change.amount * (so_far - old) / total) : 0);
            given = due;
        }
        set_request(&containers[i], index, amount, rule->scales_limits);
    }
}

static void resize_resource(struct resize *resize, struct container *containers, const matching_rules *rules,
                            size_t index)
{
    struct pod_spec *spec = &resize->spec;
    struct request *request = index ? &spec->requests.memory : &spec->requests.cpu;
    int64_t *pod_level = index ? &spec->pod_level_bytes : &spec->pod_level_millicpu, *init = &spec->init_peaks[index];
    struct sums before = add_up(containers, spec->containers.count, index);
    int64_t held_before = MAX(before.requests, *init), overhead = request->amount - held_before - *pod_level;
    resize_containers(containers, spec->containers.count, rules, index);

    const struct sizing_rule *whole = first_rule(rules, NULL, index);
    struct request_change change = whole ? whole->changes[index] : (struct request_change){0};
    resize->factors[index] = change.kind == REQUEST_SCALED ? change.factor : 1;
    resize->amounts[index] = change.kind == REQUEST_SET ? change.amount : -1;
    *pod_level = change.kind == REQUEST_SET ? 0 : amount_scaled(*pod_level, resize->factors[index]);
    *init = change.kind == REQUEST_SET ? MIN(*init, change.amount) : amount_scaled(*init, resize->factors[index]);

    struct sums after = add_up(containers, spec->containers.count, index);
    int64_t held = MAX(after.requests, *init), amount = MIN(held + *pod_level + MAX(overhead, 0), QUANTITY_LIMIT),
            assumed = (after.unrequested - before.unrequested) * (index ? ASSUMED_MEMORY_BYTES : ASSUMED_MILLICPU);
    *request = (struct request){amount, MAX(request->scored + held - held_before + assumed, 0),
                                MAX(request->placed + amount - request->amount + assumed, 0),
                                request->limit ? MAX(request->limit + after.limits - before.limits, after.limits) : 0};
}

const struct resize *resize_create(struct arena *arena, const struct pod_spec *spec, const matching_rules *rules)
{
    struct resize *resize = arena_new(arena, struct resize, 1);
    struct container *containers =
        arena_copy(arena, spec->containers.items, spec->containers.count * sizeof *containers);
    resize->spec = *spec;
    resize->spec.containers.items = containers;
    for (size_t i = 0; i < SIZED_RESOURCES; i++)
        resize_resource(resize, containers, rules, i);
    return resize;
}
