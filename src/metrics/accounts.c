/* Keeps each node's requests, size and price, adds them into the cluster's gauges, and integrates them over the
 * window. */
#include "metrics/accounts.h"

#include <math.h>

/* Shares are summed as integers, so that a variance does not drift over millions of changes. */
enum { SHARE_SCALE = 1 << 20, LARGEST_SHARE = 2 };

/* The cluster counts as idle while less than this share of every resource is requested. */
#define IDLE_BELOW 0.05

static const int measured[MEASURED_RESOURCES] = {RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_GPU};

/* Returns the node's counters, after adding the time since their last change to their integrals. */
static struct account *settled_account(struct accounts *accounts, size_t id)
{
    const struct timeline *timeline = accounts->timeline;
    vec_cover(&accounts->by_node, id);
    struct account *account = &accounts->by_node.items[id];
    int64_t from_us = MAX(account->since_us, timeline->scenario->warmup_us),
            to_us = MIN(timeline->now_us, timeline->window_end_us);
    double passed_us = (double)MAX(to_us - from_us, 0);
    account->since_us = timeline->now_us;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        account->requested_us[resource] += (double)account->requested[resource] * passed_us * account->up;
        account->allocatable_us[resource] += account->allocatable[resource] * passed_us;
    }
    account->used_us += account->ordinary_pods && account->up ? passed_us : 0;
    account->existed_us += account->exists ? passed_us : 0;
    account->price_us += account->exists ? account->price * passed_us : 0;
    return account;
}

/* Raises the gauges of limits to this node's ratio of limits to allocatable, if that is higher. */
static void raise_limits(const struct account *account, double *gauges)
{
    for (size_t resource = CPU; resource <= MEMORY; resource++)
        if ((double)account->limits[resource] > gauges[GAUGE_LIMITS + resource] * account->allocatable[resource])
            gauges[GAUGE_LIMITS + resource] =
                MAX(gauges[GAUGE_LIMITS + resource],
                    ratio((double)account->limits[resource], account->allocatable[resource]));
}

/* Adds the node's pods to the gauges, or takes them out. They are taken out before a change, and added again after
 * it. */
static void count_account(struct accounts *accounts, struct account *account, int sign)
{
    double *gauges = accounts->timeline->gauges;
    if (!account->up)
        return;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        gauges[GAUGE_REQUESTED + resource] += (double)(sign * account->requested[resource]);
    gauges[GAUGE_WATTS] += sign * account->watts_per_millicpu * (double)account->requested[CPU];
    gauges[GAUGE_NODES_USED] += account->ordinary_pods ? sign : 0;
    gauges[GAUGE_PODS_RUNNING] += (double)(sign * account->pods);
    for (size_t resource = CPU; resource <= MEMORY; resource++) {
        if (sign > 0)
            account->shares[resource] =
                (int64_t)(MIN(ratio((double)account->requested[resource], account->allocatable[resource]),
                              LARGEST_SHARE) *
                              SHARE_SCALE +
                          0.5);
        accounts->share_sums[resource] += sign * account->shares[resource];
        accounts->share_squares[resource] += sign * account->shares[resource] * account->shares[resource];
    }
}

void accounts_count_pod(struct accounts *accounts, const struct pod_instance *instance, int sign)
{
    const struct pod *pod = instance_pod(instance);
    struct account *account = settled_account(accounts, instance->node->id);
    count_account(accounts, account, -1);
    account->requested[CPU] += sign * pod->requests.cpu.amount;
    account->requested[MEMORY] += sign * pod->requests.memory.amount;
    account->requested[GPU] += sign * pod->requests.gpu_milli;
    account->limits[CPU] += sign * pod->requests.cpu.limit;
    account->limits[MEMORY] += sign * pod->requests.memory.limit;
    account->ordinary_pods += pod->spec->is_node_agent ? 0 : sign;
    account->pods += sign;
    account->pods_placed += sign > 0 && !instance->update_sign;
    count_account(accounts, account, 1);
    raise_limits(account, accounts->timeline->gauges);
}

static void count_machine(struct accounts *accounts, struct account *account, int sign)
{
    double *gauges = accounts->timeline->gauges;
    if (!account->exists)
        return;
    count_account(accounts, account, sign);
    gauges[GAUGE_NODES] += sign;
    gauges[GAUGE_WATTS] += sign * account->idle_watts;
    gauges[GAUGE_NODES_UP] += account->up ? sign : 0;
    if (isnan(account->price))
        gauges[GAUGE_NODES_UNPRICED] += sign;
    else
        gauges[GAUGE_PRICE] += sign * account->price;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        gauges[GAUGE_ALLOCATABLE + resource] += sign * account->allocatable[resource];
}

void accounts_update_machine(struct accounts *accounts, const struct machine *machine)
{
    struct account *account = settled_account(accounts, machine->node->id);
    count_machine(accounts, account, -1);
    account->node = machine->node;
    account->exists = machine->exists || machine->is_booting;
    account->up = machine->exists && !machine->failed;
    account->price = fleet_price_of(accounts->timeline->scenario->fleet, machine->node->spec);
    const struct pool *pool = machine->pool;
    account->idle_watts = !pool ? NAN : machine->failed ? 0 : pool->idle_watts;
    account->watts_per_millicpu =
        pool ? ratio(pool->peak_watts - pool->idle_watts, (double)machine->node->allocatable[RESOURCE_CPU]) : 0;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        account->allocatable[resource] = account->up ? (double)machine->node->allocatable[measured[resource]] : 0;
    count_machine(accounts, account, 1);
}

/* Records a new peak of a resource's requests. A peak during the warm-up only moves the busiest time to the window's
 * start. */
static void note_record(struct accounts *accounts, size_t resource, double requested)
{
    const struct timeline *timeline = accounts->timeline;
    if (timeline->now_us > timeline->window_end_us)
        return;
    accounts->most_requested[resource] = timeline->now_us < timeline->scenario->warmup_us ? 0 : requested;
    accounts->busiest_us[resource] = MAX(timeline->now_us, timeline->scenario->warmup_us);
}

void accounts_derive(struct accounts *accounts, double *gauges)
{
    double fullest = 0;
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        if (gauges[GAUGE_REQUESTED + resource] > accounts->most_requested[resource])
            note_record(accounts, resource, gauges[GAUGE_REQUESTED + resource]);
        gauges[GAUGE_ALLOCATION + resource] =
            ratio(gauges[GAUGE_REQUESTED + resource], gauges[GAUGE_ALLOCATABLE + resource]);
        fullest = MAX(fullest, gauges[GAUGE_ALLOCATION + resource]);
    }
    gauges[GAUGE_IDLE] = fullest < IDLE_BELOW;
    /* The imbalance is the standard deviation of the nodes' requested shares. */
    double nodes = gauges[GAUGE_NODES_UP];
    for (size_t resource = CPU; resource <= MEMORY; resource++) {
        double sum = (double)accounts->share_sums[resource],
               spread = nodes * (double)accounts->share_squares[resource] - sum * sum;
        gauges[GAUGE_IMBALANCE + resource] = ratio(sqrt(MAX(spread, 0)), nodes * SHARE_SCALE);
    }
}

void accounts_survey(const struct accounts *accounts, double *gauges)
{
    gauges[GAUGE_LIMITS + CPU] = gauges[GAUGE_LIMITS + MEMORY] = 0;
    FOR_EACH (account, accounts->by_node)
        raise_limits(account, gauges);
}

void accounts_report(struct accounts *accounts, struct results *results)
{
    for (size_t id = 0; id < accounts->by_node.count; id++) {
        const struct account *account = settled_account(accounts, id);
        const struct node *node = account->node;
        struct node_total total = {
            .name = node->name,
            .pool = node->spec->pool,
            .zone = node->zone,
            .hours = to_hours(account->existed_us),
            .used_hours = to_hours(account->used_us),
            .cost = isnan(account->price) ? NAN : to_hours(account->price_us),
            .pods_placed = account->pods_placed,
        };
        for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
            total.allocatable[resource] =
                (double)node->allocatable[measured[resource]] / (resource == MEMORY ? 1 : MILLI);
            total.allocation[resource] =
                accounts->timeline->window_end_us
                    ? ratio(account->requested_us[resource], account->allocatable_us[resource])
                    : ratio((double)account->requested[resource], account->allocatable[resource]);
        }
        vec_push(&results->nodes, total);
    }
}
