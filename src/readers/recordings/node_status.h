/* Makes up for an audit policy that leaves out nodes/status, where a kubelet writes its node's readiness and size. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

/* The taints by which the node lifecycle controller mirrors the condition Ready. */
enum readiness_taint { TAINTED_NEITHER, TAINTED_NOT_READY, TAINTED_UNREACHABLE };
enum readiness_taint readiness_taint_of(const struct doc *node);

/* What is known of a node when a patch has written its taints. */
struct taint_patch {
    enum readiness_taint before;
    bool has_status; /* The log has shown a write to this node's status. */
    int64_t age_us;  /* Since the node registered. */
};

/* Sets the condition Ready to what the node's new taints show. Returns whether that changes it. */
bool node_status_follow_taints(struct arena *arena, struct doc *node, struct taint_patch patch);

/* Sets an error if a pod was bound to a node that never shows a resource which the pod asks for, such as the GPUs that
 * a device plugin adds after the node has registered. With --skip-unknown it warns. `objects` is the dump. */
void node_status_check_resources(struct read_context *in, const struct objects *objects,
                                 const struct recording *recording);
