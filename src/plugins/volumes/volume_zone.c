/* VolumeZone. Mirrors pkg/scheduler/framework/plugins/volumezone/volume_zone.go. See getPVbyPod and Filter there. */
#include "plugins/registry.h"
#include "sched/cycle.h"

enum { WRONG_ZONE, FAULTY_CLAIM };

struct state {
    const struct catalog *catalog;
    /* The volumes' zone and region labels. A value may list several, joined by "__". */
    VEC(struct label) zone_labels;
    char fault[ERROR_TEXT_BYTES];
};

static void start(void *state, const void *configured, struct cluster *cluster)
{
    ((struct state *)state)->catalog = cluster->catalog;
}

static void stop(void *state)
{
    vec_free(&((struct state *)state)->zone_labels);
}

static bool is_zone_key(const struct catalog *catalog, symbol key)
{
    return key == catalog->known.zone || key == catalog->known.region || key == catalog->known.beta_zone ||
           key == catalog->known.beta_region;
}

static void collect_zone_labels(struct state *state, const struct live_claim *claim, symbol claim_name)
{
    if (!claim) {
        format_into(state->fault, sizeof state->fault, "persistentvolumeclaim \"%s\" not found", claim_name);
    } else if (claim->volume) {
        FOR_EACH (label, claim->volume->spec->labels)
            if (is_zone_key(state->catalog, label->key))
                vec_push(&state->zone_labels, *label);
    } else if (*claim->claim.volume_name) {
        format_into(state->fault, sizeof state->fault, "persistentvolume \"%s\" not found", claim->claim.volume_name);
    } else if (!*claim->claim.terms.storage_class) {
        g_strlcpy(state->fault, "PersistentVolumeClaim had no pv name and storageClass name", sizeof state->fault);
    } else if (!claim->class || !claim->class->waits_for_consumer) {
        g_strlcpy(state->fault, "PersistentVolume had no name", sizeof state->fault);
    }
}

static enum status_code pre_filter(void *context, struct cycle *cycle)
{
    struct state *state = context;
    state->zone_labels.count = 0;
    *state->fault = '\0';
    FOR_EACH (volume, cycle->pod->spec->volumes) {
        if (volume->claim_name)
            collect_zone_labels(state, volumes_claim_of(&cycle->cluster->volumes, cycle->pod, volume),
                                volume->claim_name);
        if (*state->fault)
            return cycle_reject(cycle, STATUS_UNRESOLVABLE, "%s", state->fault);
    }
    return state->zone_labels.count ? STATUS_SUCCESS : STATUS_SKIP;
}

static bool set_contains(const char *set, const char *value)
{
    size_t length = strlen(value);
    for (const char *at = set; at; at = (at = strstr(at, "__")) ? at + 2 : NULL)
        if (strncmp(at, value, length) == 0 && (!at[length] || strncmp(at + length, "__", 2) == 0))
            return true;
    return false;
}

static struct status filter(void *context, const struct cycle *cycle, const struct node_view *view)
{
    const struct state *state = context;
    const struct catalog *catalog = state->catalog;
    label_set labels = view->node->spec->labels;
    if (*state->fault) /* This is reached only if the profile has disabled preFilter. */
        return REJECT(UNRESOLVABLE, FAULTY_CLAIM);
    bool has_zone = false;
    FOR_EACH (label, labels)
        has_zone |= is_zone_key(catalog, label->key);
    FOR_EACH (wanted, state->zone_labels) {
        symbol value = labels_get(labels, wanted->key);
        if (!value && (wanted->key == catalog->known.beta_zone || wanted->key == catalog->known.beta_region))
            value = labels_get(labels,
                               wanted->key == catalog->known.beta_zone ? catalog->known.zone : catalog->known.region);
        if (has_zone && !(value && set_contains(wanted->value, value)))
            return REJECT(UNRESOLVABLE, WRONG_ZONE);
    }
    return FITS;
}

const struct plugin plugin_volume_zone = {
    .name = "VolumeZone",
    .summary = "keeps a pod in the zones that its volumes' labels name",
    .points = AT(PRE_FILTER) | AT(FILTER),
    .dependence = DEPENDS_ON_CLUSTER,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .filter = filter,
    .reasons = NAMES("node(s) had no available volume zone", "the pod's claim or its volume was not found"),
    .events_to_register = EVENT_NODE_ADDED | EVENT_VOLUME_BOUND,
};
