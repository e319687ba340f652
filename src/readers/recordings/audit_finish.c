/* Does what needs the whole of an audit log: it mends the order of entries, and says what the log lacks. */
#include "base/hash.h"
#include "readers/recordings/audit.h"

/* The longest that the entry for a pod's creation is taken to trail the entry for its binding. */
#define CREATION_LAG_US (2 * SECOND_US)

/* Without its URI, a dry run shows only in that the pod got no resourceVersion. */
static void drop_dry_runs(struct audit_reader *audit)
{
    size_t kept = 0;
    FOR_EACH (observation, audit->observations.pods)
        if (!audit->has_versions || !(observation->flags & OBSERVED_UNSTORED))
            audit->observations.pods.items[kept++] = *observation;
    audit->observations.pods.count = kept;
}

/* A binding may be dated before the pod's creation, if the log has only the times at which requests ended, or comes
 * from several API servers. This moves such a creation to just before the binding. */
static void put_creations_first(struct observations *observations)
{
    struct map bindings = {0};
    observations_sort(observations);
    FOR_EACH (observation, observations->pods) {
        uint64_t key = hash_text((uintptr_t)observation->namespace, observation->name);
        const struct pod_observation *binding = map_get(&bindings, key);
        if (binding && observation->flags & OBSERVED_CREATION &&
            (!binding->uid || !observation->uid || binding->uid == observation->uid) &&
            observation->base.at.time_us - binding->base.at.time_us <= CREATION_LAG_US)
            observation->base.at = (struct moment){binding->base.at.time_us, binding->base.at.order - 1};
        if (observation->flags & (OBSERVED_CREATION | OBSERVED_DELETING))
            map_remove(&bindings, key);
        else if (observation->node && !observation->spec && !observation->reduced)
            map_put(&bindings, key, observation);
    }
    map_free(&bindings);
}

void audit_finish(struct audit_reader *audit, struct recording *recording)
{
    struct read_context *in = audit->observations.pod_reader->in;
    bool has_pod = false;
    FOR_EACH (observation, audit->observations.pods)
        has_pod |= observation->spec || observation->reduced ||
                   (!audit->without_bodies && (observation->patch || observation->base.collection));
    if (!has_pod)
        error_at(in->err, (struct where){audit->first.file, 0},
                 "the audit policy must log writes to pods, pods/*, nodes and nodes/* at the level Request or "
                 "RequestResponse",
                 audit->without_bodies ? "the audit log has pods only at the level Metadata, without what they ask for"
                                       : "the audit log shows no pod");
    drop_dry_runs(audit);
    put_creations_first(&audit->observations);
    audit->observations.lacks_pod_status = !audit->has_pod_status;
    if (audit->without_bodies)
        warnings_add(in->warnings,
                     "%s: %zu writes to pods and nodes are logged at the level Metadata or without their bodies, so "
                     "what they did is missed",
                     audit->first.file, audit->without_bodies);
    if (audit->without_selectors)
        warnings_add(in->warnings,
                     "%s: %zu deletecollection requests are logged with neither their selectors nor their result, so "
                     "each is taken to delete its whole collection",
                     audit->first.file, audit->without_selectors);
    recording->kind = RECORDING_AUDIT;
    recording->start_us = audit->first_us;
    recording->end_us = audit->last_us;
    recording->resolution_us = 0;
}

void audit_free(struct audit_reader *audit)
{
    observations_free(&audit->observations);
    map_free(&audit->seen);
}
