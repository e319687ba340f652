/* Refuses repeated and unknown nodes, and warns of profiles, pools and zones that are probably mistakes. */
#include "scenario/scenario_checks.h"

#include "plugins/registry.h"
#include "readers/pool_settings.h"

static int compare_nodes(const void *a, const void *b)
{
    const struct node_spec *left = *(const struct node_spec *const *)a, *right = *(const struct node_spec *const *)b;
    return left->name != right->name ? strcmp(left->name, right->name) : COMPARE(left->where.line, right->where.line);
}

static void check_nodes(struct read_context *in, struct scenario *scenario, const struct loaded_workload *workload)
{
    vec_sort(&scenario->nodes, compare_nodes);
    struct map numbers = {0};
    VEC(symbol) names = {0};
    FOR_EACH (node, scenario->nodes) {
        if (map_number(&numbers, (uintptr_t)(*node)->name) < names.count)
            error_at(in->err, (*node)->where, "remove or rename one of them", "there is already another node called %s",
                     (*node)->name);
        vec_push(&names, (*node)->name);
    }
    FOR_EACH (reference, workload->node_references)
        if (reference->joining && map_number(&numbers, (uintptr_t)reference->name) == names.count)
            vec_push(&names, reference->name);
    if (names.count > NODE_LIMIT)
        error_at(in->err, (struct where){0}, "use fewer, larger nodes", "the cluster is past the limit of %d nodes",
                 NODE_LIMIT);
    if (!names.count && !scenario->node_autoscaling.is_on)
        warnings_add(
            in->warnings,
            "the cluster has no nodes; give them with --cluster, as pools in a scenario, or as node-join rows");
    vec_push(&names, NULL);
    FOR_EACH (reference, workload->node_references)
        if (!map_get(&numbers, (uintptr_t)reference->name) && fleet_cutoff_us(scenario->fleet, reference->name) &&
            !failed(in->err))
            error_unknown(in->err, reference->where, "node", reference->name, names.items);
    vec_free(&names);
    map_free(&numbers);
}

/* Warns of pods that no profile takes, and of profiles that take no pod. */
static void check_profiles(struct read_context *in, const struct scenario *scenario,
                           const struct loaded_workload *workload)
{
    symbol_array names = {0};
    vec_append(&names, workload->scheduler_names);
    FOR_EACH (pod, scenario->pods)
        if ((!*(*pod)->node || scenario->repacks) && (*pod)->spec->owner.type != OWNER_NODE)
            symbols_add(&names, (*pod)->spec->scheduler_name);
    FOR_EACH (controller, scenario->controllers)
        symbols_add(&names, controller_spec_current(controller)->spec->scheduler_name);
    FOR_EACH (name, names)
        if (!config_profile_for(scenario->config, in->catalog, *name))
            warnings_add(in->warnings,
                         "some pods name the scheduler '%s', which no profile has, so they are never placed; --set "
                         "takeAllPods=true sends them to the default profile",
                         *name);
    FOR_EACH (profile, scenario->config->profiles) {
        bool used = !names.count;
        FOR_EACH (name, names)
            used |= config_profile_for(scenario->config, in->catalog, *name) == profile;
        if (!used)
            warnings_add(in->warnings,
                         "no pod goes to the profile '%s'; --profile sends it the pods that name no scheduler",
                         profile->name);
    }
    vec_free(&names);
    if (config_needs(scenario->config, NEEDS_ELASTIC_QUOTAS) && !scenario->objects->tenancy.elastic_quotas.count)
        warnings_add(in->warnings, "the input has no ElasticQuota, so CapacityScheduling holds nobody back");
}

static void check_pools(struct read_context *in, const struct doc *label, const struct fleet *fleet)
{
    bool has_label = false;
    FOR_EACH (pool, fleet->pools)
        FOR_EACH (node_template, pool->node_templates)
            has_label |= labels_get((*node_template)->labels, in->catalog->pool_label) != NULL;
    if (label && !has_label)
        error_at(in->err, label->where, "name a label of the input's nodes, such as node.kubernetes.io/instance-type",
                 "no node has the label '%s'", in->catalog->pool_label);
}

/* Warns of a new pool that is in none of the zones of the input's nodes. Such a pool would seem to survive the loss of
 * any real zone. A pool that describes its nodes is taken to be new. */
static void check_zones(struct read_context *in, const struct doc *pools, const struct fleet *fleet)
{
    symbol_array known = {0};
    FOR_EACH (pool, fleet->pools)
        FOR_EACH (zone, pool->zones)
            if (**zone && !pool_describes_nodes(doc_get(pools, pool->name)))
                symbols_add(&known, *zone);
    FOR_EACH (pool, fleet->pools) {
        FOR_EACH (zone, pool->zones) {
            bool is_known = !known.count || !pool_describes_nodes(doc_get(pools, pool->name));
            FOR_EACH (other, known)
                is_known |= *other == *zone;
            if (!is_known)
                warnings_add_once(
                    in->warnings, FORMAT("zones of %s", pool->name),
                    "the pool %s is in %s, while the input's nodes are in others, such as %s; so no loss of one of "
                    "theirs touches it. If that is not meant, set cluster.pools.%s.zones",
                    pool->name, **zone ? FORMAT("the zone %s", *zone) : "no zone", known.items[0], pool->name);
        }
    }
    vec_free(&known);
}

/* Without a module that scales it, the pool would silently keep its first size. */
static void check_autoscaled_pools(struct read_context *in, const struct doc *pools, const struct scenario *scenario)
{
    FOR_EACH (pool, scenario->fleet->pools)
        if (pool->is_autoscaled && !scenario->node_autoscaling.is_on)
            error_at(in->err, pools ? pools->where : (struct where){0}, "set the pool's autoscaled to false",
                     "the pool %s is autoscaled, but this build of podsim has no node autoscaler", pool->name);
}

void scenario_check(struct read_context *in, const struct doc *settings, struct scenario *scenario,
                    const struct loaded_workload *workload)
{
    check_nodes(in, scenario, workload);
    check_pools(in, doc_at(settings, "cluster.poolLabel"), scenario->fleet);
    check_zones(in, doc_at(settings, "cluster.pools"), scenario->fleet);
    check_profiles(in, scenario, workload);
    check_autoscaled_pools(in, doc_at(settings, "cluster.pools"), scenario);
}

void scenario_check_applied(struct read_context *in, const struct objects *cluster, const struct workload *workload)
{
    struct map applied = {0};
    FOR_EACH (controller, cluster->controllers)
        if (controller->applied_as && (controller->applied_as == APPLIED_ROLLOUT || !controller->is_dumped))
            map_put(&applied, (uintptr_t)controller->workload, controller);
    for (size_t i = 0; workload->recording && map_count(&applied) && i < workload->recording->pods.count; i++) {
        const struct controller_spec *controller =
            map_get(&applied, (uintptr_t)workload->recording->pods.items[i].spec->workload);
        if (controller)
            error_at(in->err, controller->where, "change its requests with --requests, or apply it to a dump alone",
                     "%s is in the recording, and does what it did there", controller->workload);
    }
    map_free(&applied);
}

static bool filters_by_devices(const struct profile *profile)
{
    for (size_t slot = 0; slot < profile->plugin_count; slot++)
        if (profile->plugins[slot].plugin == &plugin_dynamic_resources)
            return profile_enables(profile, POINT_FILTER, slot);
    return false;
}

void scenario_check_claims(struct read_context *in, const struct scenario *scenario)
{
    for (size_t i = 0; in->catalog->has_devices && i < in->catalog->specs.count; i++) {
        const struct pod_spec *spec = in->catalog->specs.items[i];
        const struct profile *profile = config_profile_for(scenario->config, in->catalog, spec->scheduler_name);
        if (!spec->claims.entries.count || !profile || filters_by_devices(profile))
            continue;
        if (scenario->objects->admission.skips_unknown)
            warnings_add_once(
                in->warnings, "claims without the plugin",
                "the profile '%s' does not run DynamicResources, so pods may be placed without their devices",
                profile->name);
        else
            error_at(in->err, spec->claims.entries.items[0].where,
                     "such a pod would be bound and never start; enable the plugin, which before Kubernetes 1.34 also "
                     "needs devices in the cluster's files; or --skip-unknown places it all the same",
                     "a pod has a resource claim, but the profile '%s' does not filter with DynamicResources",
                     profile->name);
    }
}
