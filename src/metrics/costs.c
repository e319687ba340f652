/* Charges each pod for its requests, at the rates of its node. A node's price is split among its resources as in
 * appendix A of the OpenCost specification.
 *
 * Each node keeps a running total of what one unit of each resource has cost so far. A pod owes its request times the
 * rise of that total while it was bound, so no event has to visit a node's other pods. Every total here is a price per
 * hour times microseconds. */
#include "metrics/costs.h"

#include <math.h>

#include "base/check.h"
#include "world/pods.h"

struct node_charges {
    double prices[MEASURED_RESOURCES]; /* Per hour, of all that the node has of each resource. */
    double unit_cost_us[MEASURED_RESOURCES];
    enum payer_kind unused; /* Who pays for what no pod is charged for. */
    int64_t since_us;
};

struct payer {
    symbol name;
    double cost_us[MEASURED_RESOURCES];
};

void costs_free(struct costs *costs)
{
    map_free_with(&costs->by_name, g_free);
    vec_free(&costs->by_node);
    vec_free(&costs->payers);
    vec_free(&costs->by_spec);
}

/* Charges for a time in which the node stays as it is. If its pods request more than it has, they share its price. */
static void charge_node(struct costs *costs, size_t id, double passed_us)
{
    struct node_charges *node = &costs->by_node.items[id];
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        double cost_us = node->prices[resource] * passed_us;
        if (cost_us == 0)
            continue;
        const struct node_counters *counters = &costs->node_stats->by_node.items[id];
        double requested = (double)counters->requested[resource], allocatable = counters->allocatable[resource];
        if (allocatable > 0) {
            double unit_us = cost_us / MAX(allocatable, requested);
            node->unit_cost_us[resource] += unit_us;
            cost_us = unit_us * MAX(allocatable - requested, 0);
        }
        costs->others_us[node->unused][resource] += cost_us;
    }
}

static struct node_charges *charges_until_now(struct costs *costs, size_t id)
{
    const struct timeline *timeline = costs->node_stats->timeline;
    vec_cover(&costs->by_node, id);
    struct node_charges *node = &costs->by_node.items[id];
    int64_t passed_us =
        MIN(timeline->now_us, timeline->window_end_us) - MAX(node->since_us, timeline->scenario->warmup_us);
    if (passed_us > 0)
        charge_node(costs, id, (double)passed_us);
    node->since_us = timeline->now_us;
    return node;
}

/* Returns the name of the tenant that pays for such pods, or NULL if they lack the label. */
static symbol tenant_of(const struct pod_spec *spec, symbol label)
{
    if (!label)
        return spec->namespace;
    symbol own = labels_get(spec->labels, label), inherited = labels_get(spec->namespace_labels, label);
    return own && *own ? own : inherited && *inherited ? inherited : NULL;
}

/* Returns the totals, by resource, to which such pods are charged. */
static double *account_of(struct costs *costs, const struct pod_spec *spec)
{
    if (spec->is_node_agent)
        return costs->others_us[PAYER_NODE_AGENTS];
    vec_cover(&costs->by_spec, spec->index);
    struct payer **known = &costs->by_spec.items[spec->index];
    if (*known)
        return (*known)->cost_us;
    symbol name = tenant_of(spec, costs->node_stats->timeline->scenario->cost_split.label);
    if (!name)
        return costs->others_us[PAYER_UNLABELLED];
    if (!(*known = map_get(&costs->by_name, (uintptr_t)name))) {
        *known = g_memdup2(&(struct payer){name}, sizeof(struct payer));
        map_put(&costs->by_name, (uintptr_t)name, *known);
        vec_push(&costs->payers, *known);
    }
    return (*known)->cost_us;
}

void costs_count_pod(struct costs *costs, const struct pod_instance *instance, int sign)
{
    const struct pod *pod = instance_pod(instance);
    const double *unit_us = charges_until_now(costs, instance->node->id)->unit_cost_us;
    double *account_us = account_of(costs, pod->spec);
    account_us[CPU] -= (double)(sign * pod->requests.cpu.amount) * unit_us[CPU];
    account_us[MEMORY] -= (double)(sign * pod->requests.memory.amount) * unit_us[MEMORY];
    account_us[GPU] -= (double)(sign * pod_requests_gpus(&pod->requests)) * unit_us[GPU];
}

void costs_update_machine(struct costs *costs, const struct machine *machine)
{
    const struct scenario *scenario = costs->node_stats->timeline->scenario;
    const struct node_spec *spec = machine->node->spec;
    double price = fleet_price_of(scenario->fleet, spec);
    costs->is_on |= !isnan(price);
    if (!costs->is_on)
        return;
    struct node_charges *node = charges_until_now(costs, machine->node->id);
    const struct cost_split *split = &scenario->cost_split;
    double weights[MEASURED_RESOURCES] = {
        split->per_core * (double)node_spec_allocatable(spec, RESOURCE_CPU) / MILLI,
        split->per_gibibyte * (double)node_spec_allocatable(spec, RESOURCE_MEMORY) / 0x1p30,
        split->per_gpu * (double)node_spec_gpus(spec) / MILLI,
    };
    double sum = weights[CPU] + weights[MEMORY] + weights[GPU];
    bool is_paid = !isnan(price) && (machine->exists || machine->is_booting);
    /* A node that has nothing with a rate is paid for all the same, and its price counts as that of CPU. */
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        node->prices[resource] = !is_paid ? 0 : price * (sum > 0 ? weights[resource] / sum : resource == CPU);
    node->unused = !machine->exists ? PAYER_BOOTING : machine->failed ? PAYER_FAILED : PAYER_IDLE;
}

/* Adds a row, unless its cost is too small to tell from the rounding errors of the running totals. */
static void add_row(struct results *results, enum payer_kind kind, const char *name, const double *cost_us,
                    double window_us)
{
    struct cost_total row = {kind, name};
    double negligible = results->metrics.values[METRIC_COST_PER_MONTH] * 1e-12;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        double per_month = cost_us[resource] / window_us * HOURS_PER_MONTH;
        row.per_month += row.by_resource[resource] = per_month > negligible ? per_month : 0;
    }
    if (row.per_month > 0 || kind == PAYER_IDLE)
        vec_push(&results->costs, row);
}

/* Rounds each row to a multiple of the total's last bit, and gives the largest row what is then left over. The rows
 * then add up to exactly the total, in any order. Returns what was left over. */
static double remove_rounding_errors(struct results *results, double total)
{
    double step = nextafter(total, INFINITY) - total, left = total;
    struct cost_total *largest = results->costs.items;
    FOR_EACH (row, results->costs) {
        left -= row->per_month = round(row->per_month / step) * step;
        largest = row->per_month > largest->per_month ? row : largest;
    }
    largest->per_month += left;
    return left;
}

static void warn_of_unpriced_nodes(struct results *results)
{
    size_t count = 0;
    const char *example = NULL;
    FOR_EACH (node, results->nodes)
        if (isnan(node->cost) && !count++)
            example = node->name;
    warnings_add(&results->warnings,
                 "who pays is unknown, because %s; give every pool a pricePerHour, or give prices with --catalog",
                 count > 1 ? FORMAT("%zu nodes have no price, such as %s", count, example)
                 : count   ? FORMAT("the node %s has no price", example)
                           : "a node had no price for a time");
}

void costs_report(struct costs *costs, const struct world *world, struct results *results)
{
    const struct scenario *scenario = world_scenario(world);
    double total = results->metrics.values[METRIC_COST_PER_MONTH],
           window_us = results->metrics.values[METRIC_WINDOW] * (double)SECOND_US;
    if (isnan(total) && scenario->cost_split.is_asked_for)
        warn_of_unpriced_nodes(results);
    costs->is_on = false;
    if (isnan(total))
        return;
    for (size_t id = 0; id < costs->by_node.count; id++) {
        charges_until_now(costs, id);
        /* An empty window is measured by one microsecond of the state in which the run settled. */
        if (window_us == 0)
            charge_node(costs, id, 1);
    }
    window_us = MAX(window_us, 1);
    instance_list instances = world_pods(world);
    FOR_EACH (instance, instances)
        if ((*instance)->phase >= PHASE_RUNNING)
            costs_count_pod(costs, *instance, -1);
    FOR_EACH (payer, costs->payers)
        add_row(results, PAYER_TENANT, (*payer)->name, (*payer)->cost_us, window_us);
    for (enum payer_kind kind = PAYER_TENANT + 1; kind < PAYER_KIND_COUNT; kind++)
        add_row(results, kind, payer_kinds[kind].name, costs->others_us[kind], window_us);
    double left = remove_rounding_errors(results, total);
    CHECK(!scenario->checks_invariants || fabs(left) <= 1e-6 * MAX(total, 1));
}
