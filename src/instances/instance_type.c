/* Turns an instance type into a node's resources and labels, and reads those labels back. */
#include "instances/instance_type.h"

#include <string.h>

#include "instances/cloud.h"
#include "model/quantity.h"

#define LABEL_BETA_INSTANCE_TYPE "beta.kubernetes.io/instance-type"

static const struct {
    const char *key, *value;
} spot_labels[] = {
    {LABEL_CAPACITY_TYPE, "spot"},
    {"eks.amazonaws.com/capacityType", "SPOT"},
    {"cloud.google.com/gke-spot", "true"},
    {"cloud.google.com/gke-preemptible", "true"},
    {"kubernetes.azure.com/scalesetpriority", "spot"},
    {"kubernetes.azure.com/priority", "spot"},
    {"node.kubernetes.io/lifecycle", "spot"},
};

char *type_family(const char *name)
{
    if (g_str_has_prefix(name, "Standard_")) {
        const char *letters = name + strlen("Standard_"), *size = letters + strcspn(letters, "0123456789");
        return g_strdup_printf("%.*s%s", (int)(size - letters), letters, size + strspn(size, "0123456789"));
    }
    const char *end = strchr(name, '.') ? strchr(name, '.') : strrchr(name, '-');
    return end ? g_strndup(name, (size_t)(end - name)) : g_strdup(name);
}

bool type_name_matches(const char *name, const char *word)
{
    g_autofree char *family = type_family(name);
    return g_ascii_strcasecmp(name, word) == 0 || g_ascii_strcasecmp(family, word) == 0 ||
           (!strchr(name, '.') && g_str_has_prefix(name, word) && name[strlen(word)] == '-');
}

bool type_is_burstable(const char *name)
{
    const struct cloud *cloud = cloud_of_type(name);
    return cloud && g_regex_match_simple(cloud->burstable_pattern, name, G_REGEX_RAW, 0);
}

bool type_can_stand_in(const char *name, bool has_gpus, const char *own_type, bool needs_gpus)
{
    g_autofree char *family = own_type ? type_family(own_type) : NULL;
    if (needs_gpus)
        return has_gpus && (!family || type_name_matches(name, family));
    return !has_gpus && (!type_is_burstable(name) || (own_type && type_is_burstable(own_type)));
}

static symbol label_of(const struct catalog *catalog, const struct node_spec *node, const char *key)
{
    return labels_get(node->labels, catalog_find(catalog, key));
}

static void set_labels(struct catalog *catalog, const struct instance_type *type, struct node_spec *node)
{
    node_spec_set_label(catalog, node, LABEL_INSTANCE_TYPE, type->name);
    node_spec_set_label(catalog, node, LABEL_BETA_INSTANCE_TYPE, type->name);
    node_spec_set_label(catalog, node, "kubernetes.io/arch", type->arch);
    node_spec_set_label(catalog, node, "beta.kubernetes.io/arch", type->arch);
    if (type->cloud && type->cloud->set_labels)
        type->cloud->set_labels(catalog, node, type);
}

void instance_type_apply(struct catalog *catalog, const struct instance_type *type, int64_t pods,
                         struct node_spec *node)
{
    /* Nothing tells which devices a driver would publish on another type. */
    if (g_strcmp0(node_instance_type(catalog, node), type->name) != 0) {
        node->devices = NULL;
        node->device_gpu_milli = 0;
    }
    struct node_size size = type->cloud ? type->cloud->allocatable(type, pods) : type->nominal;
    size.millicpu = type->allocatable.millicpu ? type->allocatable.millicpu : MAX(size.millicpu, 0);
    size.memory_bytes = type->allocatable.memory_bytes ? type->allocatable.memory_bytes : MAX(size.memory_bytes, 0);
    node_spec_set_allocatable(catalog, node, RESOURCE_CPU, size.millicpu);
    node_spec_set_allocatable(catalog, node, RESOURCE_MEMORY, size.memory_bytes);
    node_spec_set_allocatable(catalog, node, RESOURCE_GPU,
                              node->device_gpu_milli ? node_spec_allocatable(node, RESOURCE_GPU) : type->gpus * MILLI);
    node_spec_set_allocatable(catalog, node, RESOURCE_PODS, pods);
    if (type->cloud && !node_spec_allocatable(node, RESOURCE_EPHEMERAL_STORAGE))
        node_spec_set_allocatable(catalog, node, RESOURCE_EPHEMERAL_STORAGE, type->cloud->storage_bytes);
    node->reserved_millicpu = MAX(type->nominal.millicpu - size.millicpu, 0);
    node->reserved_bytes = MAX(type->nominal.memory_bytes - size.memory_bytes, 0);
    set_labels(catalog, type, node);
}

symbol node_instance_type(const struct catalog *catalog, const struct node_spec *node)
{
    symbol name = label_of(catalog, node, LABEL_INSTANCE_TYPE);
    return name ? name : label_of(catalog, node, LABEL_BETA_INSTANCE_TYPE);
}

bool node_is_spot(const struct catalog *catalog, const struct node_spec *node)
{
    for (size_t i = 0; i < COUNT_OF(spot_labels); i++)
        if (g_strcmp0(label_of(catalog, node, spot_labels[i].key), spot_labels[i].value) == 0)
            return true;
    return false;
}

bool is_spot_label_part(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(spot_labels); i++)
        if (strcmp(text, spot_labels[i].key) == 0 || strcmp(text, spot_labels[i].value) == 0)
            return true;
    return false;
}
