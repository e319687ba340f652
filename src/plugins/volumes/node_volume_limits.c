/* NodeVolumeLimits. Mirrors pkg/scheduler/framework/plugins/nodevolumelimits/csi.go. See Filter and
 * filterAttachableVolumes there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

struct disk_use {
    uint64_t disk;
    int users;
};

struct state {
    VEC(struct attached_disk) wanted;
    VEC(struct disk_use) in_use;
};

static void stop(void *context)
{
    struct state *state = context;
    vec_free(&state->wanted);
    vec_free(&state->in_use);
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    state->wanted.count = 0;
    FOR_EACH (volume, cycle->pod->spec->volumes) {
        struct attached_disk disk = volumes_disk_of(&cycle->cluster->volumes, cycle->pod, volume);
        if (disk.csi.driver)
            vec_push(&state->wanted, disk);
    }
    return state->wanted.count ? STATUS_SUCCESS : STATUS_SKIP;
}

static bool counts_against(const struct csi_node *node, symbol driver, const struct attached_disk *disk)
{
    return disk->csi.driver == driver &&
           (!disk->csi.in_tree || symbols_contain(node->migrated_plugins, disk->csi.in_tree));
}

/* Adds `sign` to the disk's users, and returns whether it had none before. */
static bool use(struct state *state, uint64_t disk, int sign)
{
    FOR_EACH (known, state->in_use) {
        if (known->disk == disk) {
            known->users += sign;
            return known->users == sign;
        }
    }
    vec_push(&state->in_use, (struct disk_use){disk, sign});
    return true;
}

static void use_disks_of(struct state *state, const struct cycle *cycle, const struct csi_node *node, symbol driver,
                         const struct pod *pod, int sign)
{
    FOR_EACH (volume, pod->spec->volumes) {
        struct attached_disk disk = volumes_disk_of(&cycle->cluster->volumes, pod, volume);
        if (counts_against(node, driver, &disk))
            use(state, disk.disk, sign);
    }
}

static bool exceeds(struct state *state, const struct cycle *cycle, const struct node_view *view,
                    const struct node_volumes *volumes, const struct attach_limit *limit)
{
    state->in_use.count = 0;
    FOR_EACH (placed, view->node->pods)
        use_disks_of(state, cycle, volumes->limits, limit->driver, placed->pod, 1);
    FOR_EACH (change, view->changes)
        use_disks_of(state, cycle, volumes->limits, limit->driver, change->pod, change->sign);
    int64_t added = 0, count = 0;
    FOR_EACH (disk, state->wanted)
        added += counts_against(volumes->limits, limit->driver, disk) && use(state, disk->disk, 1);
    FOR_EACH (known, state->in_use)
        count += known->users > 0;
    /* An attachment counts unless a pod on the node uses its disk; one for a disk that this pod brings counts twice. */
    FOR_EACH (disk, state->wanted)
        if (counts_against(volumes->limits, limit->driver, disk))
            use(state, disk->disk, -1);
    FOR_EACH (disk, volumes->attachments)
        count += disk->csi.driver == limit->driver && use(state, disk->disk, 1);
    return added && count > limit->count;
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    struct state *state = context;
    const struct node_volumes *volumes = volumes_of_node(&cycle->cluster->volumes, view->node);
    if (!volumes || !volumes->limits)
        return FITS;
    /* Counting distinct disks is slow, so it is done only if this upper bound is above a limit. */
    size_t at_most = view->node->volume_count + volumes->attachments.count + state->wanted.count;
    FOR_EACH (change, view->changes)
        at_most += (size_t)change->sign * change->pod->spec->volumes.count;
    FOR_EACH (limit, volumes->limits->limits)
        if (limit->count >= 0 && (int64_t)at_most > limit->count && exceeds(state, cycle, view, volumes, limit))
            return REJECT(UNSCHEDULABLE, 0);
    return FITS;
}

/* Upstream waits for a new CSINode, which here arrives together with its node. */
static bool queueing_hint(void *state, const struct pod *pod, const struct cluster_event *event)
{
    if (event->kind == EVENT_NODE_ADDED)
        return true;
    FOR_EACH (volume, event->pod->spec->volumes)
        if (volume->claim_name || volume->claim_template || volume->csi.driver)
            return true;
    return false;
}

const struct plugin plugin_node_volume_limits = {
    .name = "NodeVolumeLimits",
    .summary = "keeps to each node's limit of attached CSI volumes",
    .points = AT(PRE_FILTER) | AT(FILTER),
    .dependence = DEPENDS_ON_CLUSTER,
    .state_size = sizeof(struct state),
    .stop = stop,
    .pre_filter = pre_filter,
    .filter = filter,
    .reasons = NAMES("node(s) exceed max volume count"),
    .events_to_register = EVENT_POD_GONE | EVENT_NODE_ADDED,
    .queueing_hint = queueing_hint,
};
