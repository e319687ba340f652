/* The instance types that a scenario can name: those of the user's file, and then the built-in ones. */
#pragma once

#include "instances/instance_type.h"
#include "text/source.h"

/* A zeroed struct has the built-in types of every cloud. */
struct type_list {
    const struct cloud *only_cloud; /* If it is set, the other clouds' types are left out. */
    struct map from_file;           /* From a name to its instance_type, which is in the catalog's arena. */
    VEC(const struct cloud *) used; /* The clouds whose list prices type_list_price has given. */
    symbol_array file_names;        /* The keys of `from_file`, in the file's order. */
    double spot_discount;           /* It gives a spot price to the types that have none, unless it is 0. */
};

/* Returns a list with the same types, which notes the prices that it gives apart. Free only its `used`. */
static inline struct type_list type_list_borrow(const struct type_list *list)
{
    return (struct type_list){list->only_cloud, list->from_file, .spot_discount = list->spot_discount};
}

/* Adds the types of a CSV file. An empty cell is filled from the built-in type of that name, if there is one. */
void type_list_read(struct read_context *in, struct source *source, struct type_list *list);

/* Fills in `type` if the list has one of that name. */
bool type_list_find(const struct type_list *list, symbol name, struct instance_type *type);

/* Appends the name of each type. One that the file overrides comes twice. */
void type_list_names(struct catalog *catalog, const struct type_list *list, symbol_array *names);

/* Appends the names of all the types that a cluster could use: those of the file, and the built-in ones of `cloud`,
 * which may be NULL. A file that has every type of the cluster's `nodes` stands alone. */
void type_list_offer(struct catalog *catalog, const struct type_list *list, const struct cloud *cloud,
                     const node_specs *nodes, symbol_array *names);

/* Like type_list_find, for a name that the user gave. An unknown name is an error. */
bool type_list_require(struct read_context *in, const struct type_list *list, const struct doc *name,
                       struct instance_type *type);

/* Returns the hourly price that follows from the node's labels, or NaN. It warns if they name a cloud's type for which
 * the list has no such price. */
double type_list_price(struct read_context *in, struct type_list *list, const struct node_spec *node);

/* Adds one warning that says which list prices were used, if any were. */
void type_list_note_prices(const struct type_list *list, struct warnings *warnings);
void type_list_free(struct type_list *list);
