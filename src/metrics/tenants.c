/* Keeps each namespace's dominant share, and the sums from which Jain's fairness index follows. */
#include "metrics/tenants.h"

/* Shares are summed as integers, so that the index does not drift over millions of changes. */
#define SHARE_SCALE 0x1p40

struct tenant {
    symbol namespace;
    int64_t pods, requested[MEASURED_RESOURCES];
    bool has_changed, is_present;
    int64_t share, since_us;
    double share_us, peak;
};

/* Measuring is switched on only if the pods are in more than one namespace. */
void tenants_init(struct tenants *tenants, struct timeline *timeline)
{
    const struct catalog *catalog = timeline->scenario->catalog;
    FOR_EACH (spec, catalog->specs)
        if ((*spec)->namespace != catalog->specs.items[0]->namespace)
            tenants->timeline = timeline;
}

void tenants_free(struct tenants *tenants)
{
    map_free_with(&tenants->by_namespace, g_free);
    vec_free(&tenants->all);
    vec_free(&tenants->by_spec);
    vec_free(&tenants->changed);
}

static struct tenant *tenant_of(struct tenants *tenants, const struct pod_spec *spec)
{
    vec_cover(&tenants->by_spec, spec->index);
    struct tenant **known = &tenants->by_spec.items[spec->index];
    if (*known || (*known = map_get(&tenants->by_namespace, (uintptr_t)spec->namespace)))
        return *known;
    *known = g_memdup2(&(struct tenant){spec->namespace}, sizeof(struct tenant));
    map_put(&tenants->by_namespace, (uintptr_t)spec->namespace, *known);
    vec_push(&tenants->all, *known);
    return *known;
}

void tenants_note_pod(struct tenants *tenants, const struct pod_instance *instance)
{
    const struct pod *pod = instance_pod(instance);
    if (pod->spec->is_node_agent)
        return;
    struct tenant *tenant = tenant_of(tenants, pod->spec);
    int sign = contribution_change(instance, CONDITION_SERVING);
    tenant->pods += contribution_change(instance, CONDITION_EXISTS);
    tenant->requested[CPU] += sign * pod->requests.cpu.amount;
    tenant->requested[MEMORY] += sign * pod->requests.memory.amount;
    tenant->requested[GPU] += sign * pod_requests_gpus(&pod->requests);
    if (!tenant->has_changed)
        vec_push(&tenants->changed, tenant);
    tenant->has_changed = true;
}

static void integrate(const struct timeline *timeline, struct tenant *tenant)
{
    int64_t passed_us =
        MIN(timeline->now_us, timeline->window_end_us) - MAX(tenant->since_us, timeline->scenario->warmup_us);
    if (passed_us > 0) {
        tenant->share_us += (double)tenant->share * (double)passed_us;
        tenant->peak = MAX(tenant->peak, (double)tenant->share);
    }
    tenant->since_us = timeline->now_us;
}

static void update(struct tenants *tenants, struct tenant *tenant)
{
    integrate(tenants->timeline, tenant);
    double largest = 0;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        if (tenant->requested[resource])
            largest = MAX(largest, ratio((double)tenant->requested[resource],
                                         tenants->timeline->gauges[GAUGE_ALLOCATABLE + resource]));
    int64_t share = (int64_t)(MIN(largest, 1) * SHARE_SCALE + 0.5);
    tenants->present += (tenant->pods > 0) - tenant->is_present;
    tenants->share_sum += share - tenant->share;
    tenants->share_squares += (__int128_t)share * share - (__int128_t)tenant->share * tenant->share;
    tenant->share = share;
    tenant->is_present = tenant->pods > 0;
    tenant->has_changed = false;
}

/* A change to the nodes changes every share. Otherwise only the namespaces whose pods changed are updated. */
void tenants_derive(struct tenants *tenants)
{
    FOR_EACH (tenant,
              *(tenants->have_nodes_changed ? (__typeof__(tenants->changed) *)&tenants->all : &tenants->changed))
        update(tenants, *tenant);
    tenants->changed.count = 0;
    tenants->have_nodes_changed = false;
    double *gauges = tenants->timeline->gauges, sum = (double)tenants->share_sum;
    gauges[GAUGE_HAS_TENANTS] = tenants->present > 1 && sum > 0;
    gauges[GAUGE_FAIRNESS] =
        gauges[GAUGE_HAS_TENANTS] * ratio(sum * sum, (double)tenants->present * (double)tenants->share_squares);
}

void tenants_report(struct tenants *tenants, struct results *results)
{
    double window_us = results->metrics.values[METRIC_WINDOW] * (double)SECOND_US;
    FOR_EACH (item, tenants->all) {
        struct tenant *tenant = *item;
        integrate(tenants->timeline, tenant);
        double mean = window_us > 0 ? tenant->share_us / window_us : (double)tenant->share;
        vec_push(&results->tenants,
                 (struct tenant_total){tenant->namespace, mean / SHARE_SCALE, MAX(tenant->peak, mean) / SHARE_SCALE});
    }
}
