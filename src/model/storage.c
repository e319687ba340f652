/* Reads PersistentVolumes, claims, StorageClasses, the CSI objects, and the volumes of pods. */
#include "model/storage.h"

#include "model/quantity.h"

/* The in-tree volume types whose attach limits moved to a CSI driver. */
static const struct migration {
    const char *source, *id_key, *plugin, *driver;
} migrations[] = {
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
};

static struct csi_volume read_migrated(struct read_context *in, const struct doc *sources)
{
    for (const struct migration *type = migrations; type < migrations + COUNT_OF(migrations); type++) {
        const struct doc *source = doc_get(sources, type->source);
        if (source)
            return (struct csi_volume){catalog_intern(in->catalog, type->driver),
                                       read_symbol(in, doc_get(source, type->id_key)),
                                       catalog_intern(in->catalog, type->plugin)};
    }
    return (struct csi_volume){0};
}

struct csi_volume storage_class_driver(const struct catalog *catalog, const struct storage_class *class)
{
    for (const struct migration *type = migrations; type < migrations + COUNT_OF(migrations); type++)
        if (strcmp(class->provisioner, type->plugin) == 0)
            return (struct csi_volume){.driver = catalog_find(catalog, type->driver), .in_tree = class->provisioner};
    return (struct csi_volume){.driver = class->provisioner};
}

static struct volume_terms read_terms(struct read_context *in, const struct doc *object, const char *size_path)
{
    const struct doc *spec = doc_get(object, "spec"),
                     *class = annotation_of(object, "volume.beta.kubernetes.io/storage-class");
    class = class ? class : doc_get(spec, "storageClassName");
    struct volume_terms terms = {
        .storage_class = class ? read_symbol(in, class) : NULL,
        .attributes_class = read_symbol(in, doc_get(spec, "volumeAttributesClassName")),
        .bytes = quantity_field(doc_at(spec, size_path), RESOURCE_MEMORY, 0, in->err),
        .block = doc_text_is(spec, "volumeMode", "Block"),
    };
    DOC_EACH (mode, field_list(doc_get(spec, "accessModes"), in->err))
        terms.access |=
            1U << field_choice(mode, 0, NAMES("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"),
                               in->err);
    return terms;
}

struct claim claim_read(struct read_context *in, const struct doc *object)
{
    struct claim claim = {
        .namespace = read_namespace(in, object),
        .name = read_symbol(in, doc_at(object, "metadata.name")),
        .volume_name = read_symbol(in, doc_at(object, "spec.volumeName")),
        .selected_node = read_symbol(in, annotation_of(object, "volume.kubernetes.io/selected-node")),
        .terms = read_terms(in, object, "resources.requests.storage"),
        .selector = selector_read(in, doc_at(object, "spec.selector")),
        .bind_completed = annotation_of(object, "pv.kubernetes.io/bind-completed") != NULL,
        .lost = doc_text_is(object, "status.phase", "Lost"),
        .deleting = doc_at(object, "metadata.deletionTimestamp") != NULL,
    };
    claim.is_dumped = doc_at(object, "metadata.uid");
    if (!claim.terms.storage_class && claim.is_dumped)
        claim.terms.storage_class = in->catalog->known.empty;
    return claim;
}

static struct persistent_volume read_volume(struct read_context *in, const struct doc *object)
{
    const struct doc *spec = doc_get(object, "spec"), *csi = doc_get(spec, "csi");
    struct persistent_volume volume = {
        .name = read_symbol(in, field_required(object, "metadata.name", in->err)),
        .claim_namespace = read_symbol(in, doc_at(spec, "claimRef.namespace")),
        .claim_name = read_symbol(in, doc_at(spec, "claimRef.name")),
        .terms = read_terms(in, object, "capacity.storage"),
        .labels = labels_read(in, doc_at(object, "metadata.labels")),
        .affinity = node_terms_read(in, doc_at(spec, "nodeAffinity.required")),
        .csi = csi ? (struct csi_volume){read_symbol(in, doc_get(csi, "driver")),
                                         read_symbol(in, doc_get(csi, "volumeHandle")), NULL}
                   : read_migrated(in, spec),
        /* The volume controller makes a new volume Available at once. */
        .available = !doc_at(object, "status.phase") || doc_text_is(object, "status.phase", "Available"),
        .deleting = doc_at(object, "metadata.deletionTimestamp") != NULL,
    };
    if (!volume.terms.storage_class)
        volume.terms.storage_class = in->catalog->known.empty;
    return volume;
}

static struct node_term read_topology_term(struct read_context *in, const struct doc *doc)
{
    struct node_term term = {0};
    READ_LIST(in, struct requirement, term.labels, item, doc_get(doc, "matchLabelExpressions"),
              ((struct requirement){read_symbol(in, doc_get(item, "key")), MATCH_IN,
                                    read_symbols(in, doc_get(item, "values"))}));
    return term;
}

static struct storage_class read_class(struct read_context *in, const struct doc *object)
{
    struct storage_class class = {
        .name = read_symbol(in, field_required(object, "metadata.name", in->err)),
        .provisioner = read_symbol(in, doc_get(object, "provisioner")),
        .waits_for_consumer =
            field_choice(doc_get(object, "volumeBindingMode"), 0, NAMES("Immediate", "WaitForFirstConsumer"), in->err),
        .is_default =
            field_bool(annotation_of(object, "storageclass.kubernetes.io/is-default-class"), false, in->err) ||
            field_bool(annotation_of(object, "storageclass.beta.kubernetes.io/is-default-class"), false, in->err),
    };
    READ_LIST(in, struct node_term, class.allowed_topologies.terms, item, doc_get(object, "allowedTopologies"),
              read_topology_term(in, item));
    class.allowed_topologies.present = class.allowed_topologies.terms.count > 0;
    return class;
}

static struct csi_node read_csi_node(struct read_context *in, const struct doc *object)
{
    struct csi_node node = {.name = read_symbol(in, field_required(object, "metadata.name", in->err))};
    READ_LIST(in, struct attach_limit, node.limits, item, doc_at(object, "spec.drivers"),
              ((struct attach_limit){read_symbol(in, doc_get(item, "name")),
                                     field_integer(doc_at(item, "allocatable.count"), -1, 0, INT32_MAX, in->err)}));
    g_auto(GStrv) plugins = g_strsplit(
        field_text(annotation_of(object, "storage.alpha.kubernetes.io/migrated-plugins"), "", in->err), ",", -1);
    VEC(symbol) migrated = {0};
    for (char **plugin = plugins; *plugin; plugin++)
        vec_push(&migrated, catalog_intern(in->catalog, *plugin));
    arena_keep(&in->catalog->arena, &node.migrated_plugins, &migrated);
    return node;
}

static struct storage_capacity read_capacity(struct read_context *in, const struct doc *object)
{
    int64_t total = quantity_field(doc_get(object, "capacity"), RESOURCE_MEMORY, -1, in->err);
    return (struct storage_capacity){
        .storage_class = read_symbol(in, doc_get(object, "storageClassName")),
        .topology = selector_read(in, doc_get(object, "nodeTopology")),
        .bytes = quantity_field(doc_get(object, "maximumVolumeSize"), RESOURCE_MEMORY, total, in->err),
    };
}

bool storage_read_object(struct read_context *in, struct storage *storage, const char *kind, const struct doc *object)
{
    if (strcmp(kind, "PersistentVolume") == 0) {
        vec_push(&storage->volumes, read_volume(in, object));
    } else if (strcmp(kind, "PersistentVolumeClaim") == 0) {
        vec_push(&storage->claims, claim_read(in, object));
    } else if (strcmp(kind, "StorageClass") == 0) {
        vec_push(&storage->classes, read_class(in, object));
    } else if (strcmp(kind, "CSINode") == 0) {
        vec_push(&storage->csi_nodes, read_csi_node(in, object));
    } else if (strcmp(kind, "CSIStorageCapacity") == 0) {
        vec_push(&storage->capacities, read_capacity(in, object));
    } else if (strcmp(kind, "VolumeAttachment") == 0) {
        vec_push(&storage->attachments,
                 (struct attachment){read_symbol(in, doc_at(object, "spec.nodeName")),
                                     read_symbol(in, doc_at(object, "spec.source.persistentVolumeName"))});
    } else if (strcmp(kind, "CSIDriver") == 0) {
        symbol name = read_symbol(in, doc_at(object, "metadata.name"));
        vec_push(&storage->drivers,
                 (struct csi_driver){name, field_bool(doc_at(object, "spec.attachRequired"), true, in->err)});
        if (field_bool(doc_at(object, "spec.storageCapacity"), false, in->err))
            vec_push(&storage->drivers_with_capacity, name);
    } else {
        return false;
    }
    return true;
}

const struct storage_class *storage_class_of(const struct storage *storage, const struct claim *claim)
{
    const struct storage_class *found = NULL; /* Of several defaults, the newest wins. */
    FOR_EACH (class, storage->classes)
        if (claim->terms.storage_class ? class->name == claim->terms.storage_class : class->is_default)
            found = class;
    return found;
}

/* Kubernetes attaches the volumes of a driver that has no CSIDriver object. But most inputs only leave those objects
 * out, so the common drivers of file systems are known by name. A provisioner with a slash is no CSI driver. */
bool storage_driver_attaches(const struct storage *storage, symbol driver)
{
    for (size_t i = storage->drivers.count; i--;)
        if (storage->drivers.items[i].name == driver)
            return storage->drivers.items[i].attaches;
    return *driver && !strchr(driver, '/') &&
           !g_strv_contains(NAMES("efs.csi.aws.com", "fsx.csi.aws.com", "s3.csi.aws.com", "file.csi.azure.com",
                                  "blob.csi.azure.com", "filestore.csi.storage.gke.io", "gcsfuse.csi.storage.gke.io",
                                  "nfs.csi.k8s.io", "smb.csi.k8s.io"),
                            driver);
}

void storage_append(struct storage *storage, const struct storage *more)
{
    vec_append(&storage->drivers, more->drivers);
    vec_append(&storage->volumes, more->volumes);
    vec_append(&storage->claims, more->claims);
    vec_append(&storage->classes, more->classes);
    vec_append(&storage->csi_nodes, more->csi_nodes);
    vec_append(&storage->attachments, more->attachments);
    vec_append(&storage->capacities, more->capacities);
    vec_append(&storage->drivers_with_capacity, more->drivers_with_capacity);
}

void storage_free(struct storage *storage)
{
    vec_free(&storage->volumes);
    vec_free(&storage->claims);
    vec_free(&storage->classes);
    vec_free(&storage->csi_nodes);
    vec_free(&storage->attachments);
    vec_free(&storage->capacities);
    vec_free(&storage->drivers_with_capacity);
    vec_free(&storage->drivers);
}

static struct inline_disk read_disk(struct read_context *in, const struct doc *volume)
{
    static const struct {
        const char *source, *id_key;
        bool shares_when_read_only;
    } types[] = {{"awsElasticBlockStore", "volumeID", false},
                 {"gcePersistentDisk", "pdName", true},
                 {"iscsi", "iqn", true},
                 {"rbd", "image", true}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const struct doc *source = doc_get(volume, types[i].source);
        if (!source)
            continue;
        const char *pool = field_text(doc_get(source, "pool"), "rbd", in->err);
        return (struct inline_disk){
            .identity = catalog_intern(in->catalog,
                                       FORMAT("%s/%s/%s", types[i].source, pool, doc_text_at(source, types[i].id_key))),
            .monitors = read_symbols(in, doc_get(source, "monitors")),
            .shareable = types[i].shares_when_read_only && field_bool(doc_get(source, "readOnly"), false, in->err),
        };
    }
    return (struct inline_disk){0};
}

static struct pod_volume read_pod_volume(struct read_context *in, const struct doc *doc)
{
    struct pod_volume volume = {
        .name = read_symbol(in, doc_get(doc, "name")), .disk = read_disk(in, doc), .csi = read_migrated(in, doc)};
    if (doc_get(doc, "persistentVolumeClaim"))
        volume.claim_name = read_symbol(in, field_required(doc, "persistentVolumeClaim.claimName", in->err));
    if (doc_get(doc, "ephemeral")) {
        struct claim claim = claim_read(in, field_required(doc, "ephemeral.volumeClaimTemplate", in->err));
        volume.claim_outlives_pod =
            annotation_of(doc_at(doc, "ephemeral.volumeClaimTemplate"), ANNOTATION_OUTLIVES_POD);
        volume.claim_template = arena_copy(&in->catalog->arena, &claim, sizeof claim);
    }
    return volume;
}

pod_volumes pod_volumes_read(struct read_context *in, const struct doc *list)
{
    VEC(struct pod_volume) read = {0};
    DOC_EACH (item, field_list(list, in->err))
        if (!doc_get(item, "emptyDir") && !doc_get(item, "hostPath") && !doc_get(item, "image"))
            vec_push(&read, read_pod_volume(in, item));
    pod_volumes volumes;
    arena_keep(&in->catalog->arena, &volumes, &read);
    return volumes;
}

bool inline_disks_conflict(const struct inline_disk *a, const struct inline_disk *b)
{
    if (!a->identity || a->identity != b->identity || (a->shareable && b->shareable))
        return false;
    FOR_EACH (monitor, a->monitors)
        if (symbols_contain(b->monitors, *monitor))
            return true;
    return !a->monitors.count && !b->monitors.count;
}
