/* Right-sizing gives pods other requests than the input does, as if they had always had them. All of it happens while
 * the scenario is loaded. */
#include "modules/right_sizing/displacement.h"
#include "modules/right_sizing/resizing.h"
#include "readers/dumps/found_workloads.h"

/* The rules, indexed so that a table with a row for each of thousands of workloads takes no longer than its rows. */
struct rule_index {
    sizing_rules rules;
    struct map by_workload; /* From a workload's name to a matching_rules. The rules that name none are under NULL. */
    bool *has_matched;      /* By a rule's index. */
};

static void free_rules(void *rules)
{
    vec_free((matching_rules *)rules);
    g_free(rules);
}

static void index_rules(struct rule_index *index)
{
    index->has_matched = g_new0(bool, index->rules.count + 1);
    FOR_EACH (rule, index->rules) {
        matching_rules *rules = map_get(&index->by_workload, (uintptr_t)rule->workload);
        if (!rules)
            map_put(&index->by_workload, (uintptr_t)rule->workload, rules = g_new0(matching_rules, 1));
        vec_push(rules, rule);
    }
}

static bool has_labels(const struct sizing_rule *rule, const struct pod_spec *spec)
{
    FOR_EACH (requirement, rule->labels.requirements) {
        symbol own = labels_get(spec->labels, requirement->key);
        if (!requirement_holds(requirement, own ? own : labels_get(spec->namespace_labels, requirement->key)))
            return false;
    }
    return true;
}

static bool has_container(const struct pod_spec *spec, symbol name)
{
    FOR_EACH (container, spec->containers)
        if (container->name == name)
            return true;
    return false;
}

/* Adds the rules for a workload of this kind and name that match the spec. A name of NULL finds the general rules. */
static void add_matching(struct rule_index *index, const struct pod_spec *spec, const char *kind, symbol name,
                         matching_rules *found)
{
    const matching_rules *rules = map_get(&index->by_workload, (uintptr_t)name);
    for (size_t i = 0; rules && i < rules->count; i++) {
        const struct sizing_rule *rule = rules->items[i];
        if ((!rule->namespace || rule->namespace == spec->namespace) && has_labels(rule, spec) &&
            (!rule->kind || !name || g_ascii_strcasecmp(rule->kind, kind) == 0) &&
            (!rule->container || has_container(spec, rule->container))) {
            vec_push(found, rule);
            index->has_matched[rule - index->rules.items] = true;
        }
    }
}

/* The same for a workload that is given as NAMESPACE/KIND/NAME, or as NULL. */
static void add_matching_workload(struct rule_index *index, struct catalog *catalog, const struct pod_spec *spec,
                                  const char *workload, matching_rules *found)
{
    g_auto(GStrv) parts = g_strsplit(workload ? workload : "", "/", 3);
    symbol name = g_strv_length(parts) == 3 ? catalog_find(catalog, parts[2]) : NULL;
    if (name)
        add_matching(index, spec, parts[1], name, found);
}

static int compare_positions(const void *a, const void *b)
{
    return COMPARE(*(const struct sizing_rule *const *)a, *(const struct sizing_rule *const *)b);
}

/* A pod goes by the names of its owner, its controller, the CronJob of its Job, and the custom resource above those. */
static matching_rules rules_for(struct rule_index *index, struct catalog *catalog, const struct pod_spec *spec,
                                const struct controller_spec *controller)
{
    matching_rules found = {0};
    add_matching(index, spec, NULL, NULL, &found);
    if (*spec->owner.name)
        add_matching(index, spec, spec->owner.kind, spec->owner.name, &found);
    add_matching_workload(index, catalog, spec, spec->workload, &found);
    if (spec->owner.type == OWNER_JOB)
        add_matching(index, spec, "CronJob",
                     catalog_intern(catalog, strchr(job_family(catalog, spec->namespace, spec->owner.name), '/') + 1),
                     &found);
    if (controller) {
        add_matching_workload(index, catalog, spec, controller->workload, &found);
        add_matching_workload(index, catalog, spec, controller->custom_owner, &found);
    }
    vec_sort(&found, compare_positions);
    return found;
}

static void resize_specs(struct catalog *catalog, struct scenario *scenario, struct rule_index *index)
{
    struct map by_workload = {0}, by_spec = {0};
    FOR_EACH (controller, scenario->controllers) {
        map_put(&by_workload, (uintptr_t)controller->workload, controller);
        FOR_EACH (revision, controller->revisions)
            map_put(&by_spec, (uintptr_t)revision->spec, controller);
    }
    FOR_EACH (pod, scenario->pods)
        if ((*pod)->controller)
            map_put(&by_spec, (uintptr_t)(*pod)->spec, map_get(&by_workload, (uintptr_t)(*pod)->controller));
    FOR_EACH (spec, catalog->specs) {
        matching_rules rules = rules_for(index, catalog, *spec, map_get(&by_spec, (uintptr_t)*spec));
        if (rules.count)
            map_put(&scenario->resizes, (uintptr_t)*spec, resize_create(&catalog->arena, *spec, &rules));
        vec_free(&rules);
    }
    map_free(&by_workload);
    map_free(&by_spec);
}

static void resize_revisions(struct arena *arena, struct scenario *scenario)
{
    FOR_EACH (controller, scenario->controllers) {
        struct revision *revisions =
            arena_copy(arena, controller->revisions.items, controller->revisions.count * sizeof *revisions);
        for (size_t i = 0; i < controller->revisions.count; i++)
            revisions[i].requests = scenario_requests(scenario, revisions[i].spec, revisions[i].requests);
        controller->revisions.items = revisions;
    }
}

/* An entry of `requests` that changes nothing is a mistake. A table may well have some rows for workloads that have
 * gone since. */
static void check_matches(struct read_context *in, const struct rule_index *index, const struct doc *entry,
                          size_t source)
{
    const struct sizing_rule *first_idle = NULL;
    size_t idle = 0, all = 0;
    FOR_EACH (rule, index->rules) {
        bool is_idle = rule->source == source && !index->has_matched[rule - index->rules.items];
        all += rule->source == source;
        idle += is_idle;
        first_idle = is_idle && !first_idle ? rule : first_idle;
    }
    if (first_idle && idle == all)
        error_at(in->err, first_idle->where, "check its namespace, workload, labels and container",
                 entry->kind == DOC_MAP ? "this rule matches no pod"
                                        : "no pod matches this or any other of these requests");
    else if (first_idle)
        warnings_add(in->warnings, "%s: no pod matches the requests for %s%s%s; %zu of the %zu in %s are left out",
                     PLACE(first_idle->where), first_idle->workload, first_idle->container ? ", container " : "",
                     first_idle->container ? first_idle->container : "", idle, all, entry->text);
}

static void read_cluster(const struct module_loading *loading, void *unused)
{
    struct read_context *in = loading->in;
    const struct doc *setting = doc_get(loading->document, "requests");
    VEC(const struct doc *) entries = {0};
    if (setting && setting->kind != DOC_LIST)
        vec_push(&entries, setting);
    DOC_EACH (entry, entries.count ? NULL : setting)
        vec_push(&entries, entry);
    struct rule_index index = {0};
    for (size_t source = 0; source < entries.count; source++) {
        size_t first = index.rules.count;
        sizing_rules_read(loading, entries.items[source], &index.rules);
        for (size_t i = first; i < index.rules.count; i++)
            index.rules.items[i].source = source;
    }
    if (index.rules.count && !failed(in->err)) {
        index_rules(&index);
        resize_specs(in->catalog, loading->scenario, &index);
        resize_revisions(&in->catalog->arena, loading->scenario);
        displace_grown_pods(&in->catalog->arena, loading->scenario);
        for (size_t source = 0; source < entries.count; source++)
            check_matches(in, &index, entries.items[source], source);
    }
    vec_free(&entries);
    vec_free(&index.rules);
    map_free_with(&index.by_workload, free_rules);
    g_free(index.has_matched);
}

const struct module module_right_sizing = {
    .name = "right_sizing",
    .keys = right_sizing_keys,
    .kinds = right_sizing_kinds,
    .read_cluster = read_cluster,
};
