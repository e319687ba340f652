/* Keeps the accounts of the namespaces' quotas, as pkg/controller/resourcequota does. They start from the input's
 * objects, or from a quota's status.used if that shows more. */
#include "model/quantity.h"
#include "world/internal/state.h"

struct namespace_account *account_open(struct world *world, symbol namespace)
{
    struct namespace_account *account = account_of(world, namespace);
    if (account)
        return account;
    account = arena_copy(&world->arena, &(struct namespace_account){namespace}, sizeof *account);
    map_put(&world->quotas.by_namespace, (uintptr_t) namespace, account);
    vec_push(&world->quotas.accounts, account);
    return account;
}

int64_t line_pod_usage(const struct world *world, const struct account_line *line, const struct pod *pod)
{
    return quota_pod_usage(line->quota, line->limit, &world->scenario->objects->storage, pod);
}

int64_t line_object_usage(const struct world *world, const struct account_line *line, const struct quota_object *object)
{
    return quota_object_usage(line->quota, line->limit, &world->scenario->objects->storage, object);
}

void account_count_objects(struct world *world, struct namespace_account *account, struct quota_object object,
                           int64_t change)
{
    uint64_t key = hash_address(hash_address(hash_text((uintptr_t)object.namespace, object.kind), object.claim),
                                object.pod ? object.pod->spec : NULL);
    size_t number = map_number(&world->quotas.object_numbers, key);
    if (number == world->quotas.objects.count) {
        object.pod = object.pod ? arena_copy(&world->arena, object.pod, sizeof *object.pod) : NULL;
        vec_push(&world->quotas.objects, (struct counted_objects){object});
    }
    struct counted_objects *counted = &world->quotas.objects.items[number];
    counted->count += change;
    for (size_t i = 0; account && i < account->lines.count; i++)
        account->lines.items[i].used += change * line_object_usage(world, &account->lines.items[i], &counted->object);
}

/* Appends a list such as "limits.cpu=2,pods=1" for the exceeded lines of the first line's quota. */
static void append_amounts(GString *text, const struct namespace_account *account, const struct account_line *first,
                           int column)
{
    g_string_append_printf(text, ", %s: ", NAMES("requested", "used", "limited")[column]);
    FOR_EACH (line, account->lines) {
        const int64_t amounts[] = {line->asked, line->used + line->awaited, line->limit->hard};
        if (line->quota == first->quota && line_is_exceeded(line, line->asked))
            g_string_append_printf(text, "%s%s=%s", line == first ? "" : ",", line->limit->name,
                                   quantity_format_canonical(amounts[column], quota_limit_unit(line->limit)).text);
    }
}

const char *account_excess(const struct world *world, const struct namespace_account *account, bool in_full)
{
    FOR_EACH (line, account->lines) {
        if (!line_is_exceeded(line, line->asked))
            continue;
        if (!in_full)
            return line->limit->exceeded;
        g_autoptr(GString) text = g_string_new("exceeded quota: ");
        g_string_append(text, line->quota->name);
        for (int column = 0; column < 3; column++)
            append_amounts(text, account, line, column);
        return world_intern(world, text->str);
    }
    return NULL;
}

/* Returns what the dump's workloads, finished pods and claims count for. */
static int64_t dumped_objects_usage(const struct world *world, const struct account_line *line)
{
    const struct objects *objects = world->scenario->objects;
    struct quota_object object = {line->quota->namespace, line->limit->kind};
    if (!object.kind)
        return 0;
    int64_t used =
        line_object_usage(world, line, &object) * tenancy_dumped(&objects->tenancy, object.namespace, object.kind);
    if (strcmp(object.kind, KIND_CLAIM) != 0)
        return used;
    FOR_EACH (claim, objects->storage.claims) {
        object.claim = claim;
        used += claim->is_dumped && claim->namespace == object.namespace ? line_object_usage(world, line, &object) : 0;
    }
    return used;
}

/* Notes what the input's pods will be charged without being asked. `with_pods` gets the accounts that have any. */
static void await_listed_pods(struct world *world, struct map *with_pods)
{
    FOR_EACH (item, world->scenario->pods) {
        const struct listed_pod *listed = *item;
        struct namespace_account *account = account_of(world, listed->spec->namespace);
        if (!account || (!listed->uid && !*listed->node))
            continue;
        map_put(with_pods, (uintptr_t)account, account);
        FOR_EACH (line, account->lines)
            line->awaited +=
                line_pod_usage(world, line, &(struct pod){.spec = listed->spec, .requests = listed->spec->requests});
    }
}

/* A dump may have a namespace's workloads without their pods. The controllers then create those pods again, so the
 * part of status.used that they stand for must not count twice. */
static int64_t undumped_pods_usage(const struct world *world, const struct account_line *line)
{
    int64_t used = 0;
    FOR_EACH (controller, world->scenario->controllers) {
        if (controller->namespace != line->quota->namespace || !controller->is_dumped)
            continue;
        const struct revision *revision = controller_spec_current(controller);
        int64_t pods = controller_has_replicas(controller)  ? MAX(controller->replicas, 0)
                       : controller->kind == CONTROLLER_JOB ? controller->job.parallelism
                                                            : 0;
        FOR_EACH (node, world->scenario->nodes)
            pods += controller->kind == CONTROLLER_DAEMON_SET && daemon_set_should_run_on(controller, *node);
        __int128_t own =
            (__int128_t)pods *
            line_pod_usage(world, line, &(struct pod){.spec = revision->spec, .requests = revision->requests});
        used = (int64_t)MIN(used + own, QUANTITY_LIMIT);
    }
    return used;
}

/* Returns how much of the limit is used by things that are not live pods of the run. */
static int64_t usage_at_start(const struct world *world, const struct account_line *line, bool has_pods)
{
    int64_t listed = dumped_objects_usage(world, line), stated = line->limit->stated_used;
    /* A live pod's ephemeral claim is among the dump's claims too. */
    if (line->limit->resource == RESOURCE_UNTRACKED)
        return MAX(MAX(listed, stated) - line->awaited, 0);
    /* A recording replaces the dump's pods with its own. */
    if (!stated || world->scenario->workload->is_recorded)
        return listed;
    return MAX(listed, stated - (has_pods ? line->awaited : undumped_pods_usage(world, line)));
}

/* A claim from a manifest is created before any pod, if admission lets it. */
static void create_claim(struct world *world, const struct claim *claim)
{
    struct namespace_account *account = account_of(world, claim->namespace);
    struct quota_object object = {claim->namespace, KIND_CLAIM, .claim = claim};
    if (account) {
        g_autoptr(GString) why = g_string_new(NULL);
        FOR_EACH (line, account->lines)
            line->asked = line_object_usage(world, line, &object);
        const char *reason =
            limit_ranges_refuse_claim(&account->bounds, claim, why) ? why->str : account_excess(world, account, true);
        if (reason) {
            map_put(&account->refused_claims, (uintptr_t)claim->name,
                    world_intern(world, FORMAT("persistentvolumeclaims \"%s\" is forbidden: %s", claim->name, reason)));
            return;
        }
    }
    account_count_objects(world, account, object, 1);
}

void accounts_set_bounds(struct world *world, const limit_bounds *bounds)
{
    FOR_EACH (account, world->quotas.accounts)
        (*account)->bounds.count = 0;
    FOR_EACH (bound, *bounds) {
        struct namespace_account *account = account_open(world, bound->namespace);
        vec_push(&account->bounds, *bound);
    }
}

void accounts_init(struct world *world)
{
    const struct objects *objects = world->scenario->objects;
    accounts_set_bounds(world, &objects->tenancy.limit_bounds);
    FOR_EACH (quota, objects->tenancy.quotas) {
        struct namespace_account *account = account_open(world, quota->namespace);
        FOR_EACH (limit, quota->limits)
            vec_push(&account->lines, (struct account_line){quota, limit, .min_held = INT64_MAX});
    }
    struct map with_pods = {0};
    if (objects->tenancy.quotas.count)
        await_listed_pods(world, &with_pods);
    FOR_EACH (account, world->quotas.accounts)
        FOR_EACH (line, (*account)->lines)
            line->used = usage_at_start(world, line, map_get(&with_pods, (uintptr_t)*account));
    map_free(&with_pods);
    FOR_EACH (claim, objects->storage.claims)
        if (!claim->is_dumped)
            create_claim(world, claim);
}

void accounts_end_populating(struct world *world)
{
    FOR_EACH (account, world->quotas.accounts)
        FOR_EACH (line, (*account)->lines)
            line->awaited = 0;
}

static int64_t usage_now(const struct world *world, const struct account_line *line)
{
    symbol namespace = line->quota->namespace;
    int64_t used = dumped_objects_usage(world, line);
    FOR_EACH (counted, world->quotas.objects)
        if (counted->object.namespace == namespace)
            used += counted->count * line_object_usage(world, line, &counted->object);
    FOR_EACH (instance, world->instances)
        if ((*instance)->quota_state == QUOTA_CHARGED && instance_pod(*instance)->spec->namespace == namespace)
            used += line_pod_usage(world, line, instance_pod(*instance));
    return used;
}

void account_change_quota(struct world *world, struct namespace_account *account, const struct resource_quota *quota,
                          bool is_deleted)
{
    size_t old_count = account->lines.count;
    for (size_t i = 0; !is_deleted && i < quota->limits.count; i++) {
        struct account_line line = {quota, &quota->limits.items[i], .min_held = INT64_MAX};
        line.used = usage_now(world, &line);
        /* A limit that is only raised or lowered keeps what the dump's status said of it. */
        FOR_EACH (old, account->lines)
            if (old->quota->name == quota->name && strcmp(old->limit->name, line.limit->name) == 0)
                line.used += old->used - usage_now(world, old);
        vec_push(&account->lines, line);
    }
    for (size_t i = old_count; i--;)
        if (account->lines.items[i].quota->name == quota->name)
            vec_erase(&account->lines, i);
}

void accounts_free(struct quotas *quotas)
{
    FOR_EACH (account, quotas->accounts) {
        vec_free(&(*account)->lines);
        vec_free(&(*account)->bounds);
        map_free(&(*account)->refused_claims);
    }
    vec_free(&quotas->accounts);
    vec_free(&quotas->objects);
    map_free(&quotas->by_namespace);
    map_free(&quotas->object_numbers);
}
