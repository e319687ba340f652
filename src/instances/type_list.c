/* Looks up instance types, and prices nodes by them. */
#include "instances/type_list.h"

#include <math.h>

#include "instances/cloud.h"

bool type_list_find(const struct type_list *list, symbol name, struct instance_type *type)
{
    const struct instance_type *own = map_get(&list->from_file, (uintptr_t)name);
    if (own)
        *type = *own;
    else if (!(list->only_cloud ? cloud_find_type(list->only_cloud, name, type)
                                : instance_type_find_built_in(name, type)))
        return false;
    if (isnan(type->spot.per_hour) && list->spot_discount > 0)
        type->spot = (struct price){type->on_demand.per_hour * (1 - list->spot_discount), type->on_demand.listed_by};
    return true;
}

void type_list_offer(struct catalog *catalog, const struct type_list *list, const struct cloud *cloud,
                     const node_specs *nodes, symbol_array *names)
{
    bool is_file_alone = list->file_names.count;
    FOR_EACH (node, *nodes) {
        symbol name = is_file_alone ? node_instance_type(catalog, *node) : NULL;
        struct instance_type type;
        is_file_alone &= !name || !type_list_find(list, name, &type) || type.is_from_file;
    }
    symbol_array built_in = {0};
    if (cloud && !is_file_alone)
        cloud_list_types(catalog, cloud, &built_in);
    vec_append(names, list->file_names);
    FOR_EACH (name, built_in)
        if (!map_get(&list->from_file, (uintptr_t)*name))
            vec_push(names, *name);
    vec_free(&built_in);
}

void type_list_names(struct catalog *catalog, const struct type_list *list, symbol_array *names)
{
    vec_append(names, list->file_names);
    cloud_list_types(catalog, list->only_cloud, names);
}

bool type_list_require(struct read_context *in, const struct type_list *list, const struct doc *name,
                       struct instance_type *type)
{
    symbol text = read_symbol(in, name);
    if (type_list_find(list, text, type))
        return true;
    if (list->only_cloud && instance_type_find_built_in(text, type))
        error_at(in->err, name->where, "leave out --catalog, and the name finds its cloud",
                 "'%s' is an instance type of %s, but the catalog is %s", text, type->cloud->name,
                 list->only_cloud->name);
    else
        error_at(in->err, name->where,
                 "write it like m6i.large, n2-standard-4 or Standard_D4s_v5; for a type that is not built in, give "
                 "--catalog a CSV file with its name, cpu and memory",
                 "unknown instance type '%s'", text);
    return false;
}

double type_list_price(struct read_context *in, struct type_list *list, const struct node_spec *node)
{
    symbol name = node_instance_type(in->catalog, node);
    if (!name)
        return NAN;
    struct instance_type type = {.on_demand = {NAN}, .spot = {NAN}};
    bool is_known = type_list_find(list, name, &type), is_spot = node_is_spot(in->catalog, node);
    struct price price = is_spot ? type.spot : type.on_demand;
    const char *topic = is_spot ? "no spot price" : "no price";
    if (isnan(price.per_hour) && !warnings_have(in->warnings, topic) && (is_known || cloud_of_type(name)))
        warnings_add_once(
            in->warnings, topic,
            "the cost is unknown, because podsim has no %s for %s; set %s, or give --catalog a CSV file with %s",
            is_spot ? "spot price" : "price", name,
            is_spot && !isnan(type.on_demand.per_hour)
                ? "cluster.spotDiscount"
                : FORMAT("cluster.pools.%s.pricePerHour", node_spec_pool(in->catalog, node)),
            is_spot ? "spot_price_per_hour" : "price_per_hour");
    bool is_noted = !price.listed_by;
    FOR_EACH (cloud, list->used)
        is_noted |= *cloud == price.listed_by;
    if (!is_noted)
        vec_push(&list->used, price.listed_by);
    return price.per_hour;
}

void type_list_note_prices(const struct type_list *list, struct warnings *warnings)
{
    g_autoptr(GString) sources = g_string_new(NULL);
    FOR_EACH (cloud, list->used)
        g_string_append_printf(sources, "%s%s", sources->len ? "; " : "", (*cloud)->price_list);
    if (sources->len)
        warnings_add_once(warnings, "list prices",
                          "costs rest on list prices in US dollars (%s), without disks or discounts; --catalog takes a "
                          "CSV file with your own",
                          sources->str);
}

void type_list_free(struct type_list *list)
{
    map_free(&list->from_file);
    vec_free(&list->used);
    vec_free(&list->file_names);
}
