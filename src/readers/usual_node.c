/* Finds the limits, sizes and zones of the Node objects in the cluster's files. */
#include "readers/usual_node.h"

#include <string.h>

#include "instances/instance_type.h"

static bool is_own(const struct node_spec *node)
{
    return !node->is_derived && !node->is_template;
}

int64_t usual_node_amount(const struct objects *objects, int resource)
{
    struct map counts = {0};
    int64_t usual = 0;
    size_t most = 0;
    FOR_EACH (node, objects->nodes) {
        int64_t amount = node_spec_allocatable(*node, resource);
        /* A node for a single pod, as on Fargate, says nothing about a machine. */
        if (!is_own(*node) || !amount || node_spec_allocatable(*node, RESOURCE_PODS) <= 1)
            continue;
        size_t count = GPOINTER_TO_SIZE(map_get(&counts, (uint64_t)amount)) + 1;
        map_put(&counts, (uint64_t)amount, GSIZE_TO_POINTER(count));
        if (count > most || (count == most && amount < usual)) {
            most = count;
            usual = amount;
        }
    }
    map_free(&counts);
    return usual;
}

const struct node_spec *usual_node_of_type(const struct catalog *catalog, const struct objects *objects, symbol type)
{
    const struct node_spec *least = NULL;
    FOR_EACH (node, objects->nodes) {
        int64_t memory = node_spec_allocatable(*node, RESOURCE_MEMORY);
        if (is_own(*node) && memory && node_instance_type(catalog, *node) == type &&
            (!least || memory < node_spec_allocatable(least, RESOURCE_MEMORY)))
            least = *node;
    }
    return least;
}

void usual_node_set_zone(struct catalog *catalog, const struct objects *objects, struct node_spec *node, symbol zone)
{
    FOR_EACH (own, objects->nodes) {
        if (!is_own(*own) || node_spec_zone(catalog, *own) != zone)
            continue;
        FOR_EACH (label, (*own)->labels) {
            bool is_place = (label->value == zone && strstr(label->key, "zone")) ||
                            label->key == catalog->known.region || label->key == catalog->known.beta_region;
            if (is_place && !labels_get(node->labels, label->key))
                node_spec_set_label(catalog, node, label->key, label->value);
        }
        break;
    }
    node_spec_set_label(catalog, node, LABEL_ZONE, zone);
}

static int compare_zones(const void *a, const void *b)
{
    return strcmp(*(const symbol *)a, *(const symbol *)b);
}

void usual_node_list_zones(const struct catalog *catalog, const struct objects *objects, symbol_array *zones)
{
    FOR_EACH (node, objects->nodes)
        if (is_own(*node) && *node_spec_zone(catalog, *node))
            symbols_add(zones, node_spec_zone(catalog, *node));
    vec_sort(zones, compare_zones);
}
