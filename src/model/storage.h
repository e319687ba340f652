/* Volumes, claims and the objects that say where they can be used. */
#pragma once

#include "model/node_affinity.h"

/* On the claim template of an ephemeral volume: the claim stays when its pod goes, as a StatefulSet's does. */
#define ANNOTATION_OUTLIVES_POD "podsim/outlives-pod"

enum { ACCESS_ONCE = 1, ACCESS_READ_MANY = 2, ACCESS_MANY = 4, ACCESS_ONCE_POD = 8 };

/* A disk as a CSI driver knows it. */
struct csi_volume {
    symbol driver, handle;
    symbol in_tree; /* The old plugin's name, if the driver took the volume over from one. */
};

/* The properties that a claim asks for and a volume offers. */
struct volume_terms {
    symbol storage_class; /* NULL in a claim that uses the default class. */
    symbol attributes_class;
    int64_t bytes;
    unsigned access;
    bool block;
};

struct persistent_volume {
    symbol name, claim_namespace, claim_name;
    struct volume_terms terms;
    label_set labels;
    struct node_terms affinity;
    struct csi_volume csi;
    bool available, deleting;
    bool is_placeholder; /* The input lacks it, so nothing is known of the nodes that can reach it. */
};

struct claim {
    symbol namespace, name, volume_name, selected_node;
    struct volume_terms terms;
    struct selector selector;
    bool bind_completed, lost, deleting, is_dumped;
};

typedef LIST(struct claim) claim_list;

struct storage_class {
    symbol name, provisioner;
    struct node_terms allowed_topologies;
    bool waits_for_consumer, is_default;
};

struct attach_limit {
    symbol driver;
    int64_t count; /* -1 for no limit. */
};

struct csi_node {
    symbol name;
    LIST(struct attach_limit) limits;
    symbol_list migrated_plugins;
};

struct attachment {
    symbol node, volume_name;
};

struct storage_capacity {
    symbol storage_class;
    struct selector topology;
    int64_t bytes;
};

struct csi_driver {
    symbol name;
    bool attaches;
};

struct storage {
    VEC(struct persistent_volume) volumes;
    VEC(struct claim) claims;
    VEC(struct storage_class) classes;
    VEC(struct csi_node) csi_nodes;
    VEC(struct attachment) attachments;
    VEC(struct storage_capacity) capacities;
    VEC(symbol) drivers_with_capacity;
    VEC(struct csi_driver) drivers;
};

/* Adds the object to `storage`. Returns false, and does nothing, if `kind` is not a storage kind. */
bool storage_read_object(struct read_context *in, struct storage *storage, const char *kind, const struct doc *object);
struct claim claim_read(struct read_context *in, const struct doc *object);

/* Returns the class that a claim names, or the default class if it names none. Returns NULL if the input has no such
 * class. */
const struct storage_class *storage_class_of(const struct storage *storage, const struct claim *claim);

static inline bool storage_class_provisions(const struct storage_class *class)
{
    return *class->provisioner && strcmp(class->provisioner, "kubernetes.io/no-provisioner") != 0;
}

/* The CSI driver that provisions for a class. */
struct csi_volume storage_class_driver(const struct catalog *catalog, const struct storage_class *class);

/* Whether the volumes of this driver or provisioner are attached to a node before they are mounted, as disks are. */
bool storage_driver_attaches(const struct storage *storage, symbol driver);

void storage_append(struct storage *storage, const struct storage *more);
void storage_free(struct storage *storage);

/* An inline disk that two pods on one node may not be able to share. */
struct inline_disk {
    symbol identity;      /* NULL if the volume is no such disk. */
    symbol_list monitors; /* The monitors, if it is a Ceph image. */
    bool shareable;
};

/* A pod's volume, if it matters to scheduling. */
struct pod_volume {
    symbol name;
    symbol claim_name;                  /* NULL unless it is a persistentVolumeClaim. */
    const struct claim *claim_template; /* NULL unless it is ephemeral or a StatefulSet's. */
    bool claim_outlives_pod;            /* The claim stays when the pod is deleted, as a StatefulSet's does. */
    struct inline_disk disk;
    struct csi_volume csi; /* Set for an inline volume of a type that has migrated to CSI. */
};
typedef LIST(struct pod_volume) pod_volumes;

pod_volumes pod_volumes_read(struct read_context *in, const struct doc *list);

/* Whether two pods with these disks cannot be on one node. Mirrors isVolumeConflict in
 * pkg/scheduler/framework/plugins/volumerestrictions/volume_restrictions.go. */
bool inline_disks_conflict(const struct inline_disk *a, const struct inline_disk *b);
