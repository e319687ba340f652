/* What the cluster's own nodes have in common, for the nodes of a new pool to resemble. */
#pragma once

#include "model/objects.h"

/* Returns the commonest allocatable amount of a resource among the cluster's own nodes, or 0 if none has any. */
int64_t usual_node_amount(const struct objects *objects, int resource);

/* Returns the one with the least memory among the cluster's own nodes of this instance type, or NULL. */
const struct node_spec *usual_node_of_type(const struct catalog *catalog, const struct objects *objects, symbol type);

/* Puts a node that is in no zone into `zone`. It gets the region of the cluster's own nodes there, and the zone labels
 * that their storage drivers have added. */
void usual_node_set_zone(struct catalog *catalog, const struct objects *objects, struct node_spec *node, symbol zone);

/* Adds the zones of the cluster's own nodes, in the order of their names. */
void usual_node_list_zones(const struct catalog *catalog, const struct objects *objects, symbol_array *zones);
