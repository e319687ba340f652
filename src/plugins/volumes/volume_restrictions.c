/* VolumeRestrictions. Mirrors pkg/scheduler/framework/plugins/volumerestrictions/volume_restrictions.go. See
 * PreFilter, Filter and isVolumeConflict there. */
#include "model/features.h"
#include "plugins/registry.h"
#include "sched/cycle.h"

enum { DISK_TAKEN, CLAIM_TAKEN };

struct state {
    bool has_new_message;
    const struct domain_counter *disk_users; /* NULL if the pod has no inline disk. */
    VEC(symbol) exclusive_claims;
    int32_t claims_in_use;
    size_t first_slot;
};

static void start(void *state, const void *configured, struct cluster *cluster)
{
    ((struct state *)state)->has_new_message = has_feature(&cluster->kubernetes, FEATURE_NEW_CLAIM_IN_USE_MESSAGE);
}

static const char *reason(void *state, size_t index)
{
    if (index == DISK_TAKEN)
        return "node(s) had no available disk";
    return ((struct state *)state)->has_new_message
               ? "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
                 "another pod"
               : "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode";
}

static void stop(void *state)
{
    vec_free(&((struct state *)state)->exclusive_claims);
}

static int count_disk_clash(const void *own, const struct pod_spec *other)
{
    FOR_EACH (mine, ((const struct pod_spec *)own)->volumes)
        FOR_EACH (theirs, other->volumes)
            if (inline_disks_conflict(&mine->disk, &theirs->disk))
                return 1;
    return 0;
}

static int32_t mounts_of(const struct pod_spec *spec, symbol claim_name)
{
    int32_t count = 0;
    FOR_EACH (volume, spec->volumes)
        count += volume->claim_name == claim_name;
    return count;
}

static int count_claim_user(const void *argument, const struct pod_spec *spec)
{
    const struct claim *claim = argument;
    return spec->namespace == claim->namespace && mounts_of(spec, claim->name);
}

static void note_exclusive_claim(struct state *state, struct topology_counts *topology_counts,
                                 const struct live_claim *claim)
{
    if (!(claim->claim.terms.access & ACCESS_ONCE_POD) ||
        symbols_contain((symbol_list){state->exclusive_claims.items, state->exclusive_claims.count}, claim->claim.name))
        return;
    vec_push(&state->exclusive_claims, claim->claim.name);
    struct domain_counter_rule users = {.identity = claim->key,
                                        .grouping = GROUP_ALL_TOGETHER,
                                        .count_pod = count_claim_user,
                                        .pod_argument = &claim->claim};
    state->claims_in_use += topology_counts_counter(topology_counts, &users)->total > 0;
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    const struct pod_spec *spec = cycle->pod->spec;
    state->disk_users = NULL;
    state->exclusive_claims.count = 0;
    state->claims_in_use = 0;
    FOR_EACH (volume, spec->volumes) {
        if (volume->disk.identity)
            state->disk_users = topology_counts_counter(cycle->cluster->topology_counts,
                                                        &(struct domain_counter_rule){.identity = spec->index,
                                                                                      .grouping = GROUP_BY_NODE,
                                                                                      .count_pod = count_disk_clash,
                                                                                      .pod_argument = spec});
        if (!volume->claim_name)
            continue;
        const struct live_claim *claim = volumes_claim_of(&cycle->cluster->volumes, cycle->pod, volume);
        if (!claim)
            return cycle_reject(cycle, STATUS_UNRESOLVABLE, "persistentvolumeclaim \"%s\" not found",
                                volume->claim_name);
        note_exclusive_claim(state, cycle->cluster->topology_counts, claim);
    }
    if (!state->disk_users && !state->claims_in_use)
        return STATUS_SKIP;
    state->first_slot = cycle_reserve_deltas(cycle, 2);
    return STATUS_SUCCESS;
}

/* As in kube-scheduler, a what-if matches claims by name without their namespace, and evicting one user frees a
 * claim. */
static void add_remove_pod(void *context, const struct cycle *cycle, const struct node *node, const struct pod *other,
                           int sign, int32_t *deltas)
{
    const struct state *state = context;
    deltas[state->first_slot + DISK_TAKEN] += sign * count_disk_clash(cycle->pod->spec, other->spec);
    FOR_EACH (name, state->exclusive_claims)
        deltas[state->first_slot + CLAIM_TAKEN] += sign * mounts_of(other->spec, *name);
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    const struct state *state = context;
    if (state->disk_users &&
        domain_counter_at(state->disk_users, view->node) + view_delta(view, state->first_slot + DISK_TAKEN) > 0)
        return REJECT(UNSCHEDULABLE, DISK_TAKEN);
    return state->claims_in_use + view_delta(view, state->first_slot + CLAIM_TAKEN) > 0
               ? REJECT(UNSCHEDULABLE, CLAIM_TAKEN)
               : FITS;
}

static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_NODE_ADDED)
        return true;
    if (event->pod->spec->namespace != pod->spec->namespace)
        return false;
    FOR_EACH (volume, pod->spec->volumes)
        if (volume->claim_name && mounts_of(event->pod->spec, volume->claim_name))
            return true;
    return count_disk_clash(pod->spec, event->pod->spec);
}

const struct plugin plugin_volume_restrictions = {
    .name = "VolumeRestrictions",
    .summary = "keeps apart pods that cannot share a disk or a ReadWriteOncePod claim",
    .points = AT(PRE_FILTER) | AT(FILTER),
    .dependence = DEPENDS_ON_CLUSTER,
    .error_without_pre_filter = "cannot read \"PreFilterVolumeRestrictions\" from cycleState",
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .add_remove_pod = add_remove_pod,
    .filter = filter,
    .reason = reason,
    .events_to_register = EVENT_POD_GONE | EVENT_NODE_ADDED,
    .queueing_hint = queueing_hint,
};
