/* Reads a user's CSV file of instance types. */
#include <math.h>

#include "instances/cloud.h"
#include "instances/type_list.h"
#include "model/quantity.h"
#include "text/table.h"

enum column { NAME, CPU, MEMORY, ARCH, PODS, GPU, ALLOCATABLE_CPU, ALLOCATABLE_MEMORY, PRICE, SPOT_PRICE };

static const struct table_layout layout = {
    .columns = NAMES("name", "cpu", "memory", "arch", "pods", "gpu", "allocatable_cpu", "allocatable_memory",
                     "price_per_hour", "spot_price_per_hour"),
    .required = 3,
    .advice = "a catalog needs the columns name, cpu and memory",
};

struct reading {
    struct read_context *in;
    struct type_list *list;
};

/* Returns 0 for an empty cell. */
static int64_t read_amount(const struct table_row *row, enum column column, int resource)
{
    if (table_is_missing(row, column))
        return 0;
    int64_t amount = quantity_read(table_number(row, column), resource, row->names[column], row->where, row->err);
    if (resource == RESOURCE_MEMORY && amount < 16 * MIB)
        error_at(row->err, row->where, "write it with its unit, like 8Gi", "%s '%s' is too little for a node",
                 row->names[column], row->cells[column]);
    return amount;
}

static struct price read_price(const struct table_row *row, enum column column, struct price fallback)
{
    if (table_is_missing(row, column))
        return fallback;
    return (struct price){(double)table_scaled(row, column, 1, 9, INT64_MAX / 2) / 1e9};
}

static const char *read_arch(const struct table_row *row, struct catalog *catalog, const char *fallback)
{
    const char *arch = row->cells[ARCH];
    if (table_is_missing(row, ARCH))
        return fallback;
    if (!g_strv_contains(NAMES(AMD64, ARM64, "arm", "ppc64le", "riscv64", "s390x"), arch))
        error_at(row->err, row->where, "write it as the label kubernetes.io/arch has it, like amd64 or arm64",
                 "unknown architecture '%s'", arch);
    return catalog_intern(catalog, arch);
}

static void read_row(void *context, const struct table_row *row)
{
    const struct reading *reading = context;
    struct catalog *catalog = reading->in->catalog;
    symbol name = catalog_intern(catalog, row->cells[NAME]);
    struct instance_type *type = arena_new(&catalog->arena, struct instance_type, 1);
    if (!instance_type_find_built_in(name, type))
        *type = (struct instance_type){name, AMD64, cloud_of_type(name), .on_demand = {NAN}, .spot = {NAN}};
    type->is_from_file = true;
    type->arch = read_arch(row, catalog, type->arch);
    type->nominal = (struct node_size){read_amount(row, CPU, RESOURCE_CPU), read_amount(row, MEMORY, RESOURCE_MEMORY)};
    type->allocatable = (struct node_size){read_amount(row, ALLOCATABLE_CPU, RESOURCE_CPU),
                                           read_amount(row, ALLOCATABLE_MEMORY, RESOURCE_MEMORY)};
    type->pods = table_integer(row, PODS, type->pods, 1, INT32_MAX);
    type->gpus = table_integer(row, GPU, type->gpus, 0, INT16_MAX);
    type->on_demand = read_price(row, PRICE, type->on_demand);
    type->spot = read_price(row, SPOT_PRICE, type->spot);
    if (!*name || !type->nominal.millicpu || !type->nominal.memory_bytes)
        error_at(row->err, row->where, "write a row like m6i.large,2,8Gi", "a type needs a name, cpu and memory");
    if (type->allocatable.millicpu > type->nominal.millicpu ||
        type->allocatable.memory_bytes > type->nominal.memory_bytes)
        error_at(row->err, row->where, "cpu and memory are the machine's whole size",
                 "the type %s has more allocatable than its size", name);
    if (map_get(&reading->list->from_file, (uintptr_t)name))
        error_at(row->err, row->where, "keep one row for each type", "the type %s is listed twice", name);
    map_put(&reading->list->from_file, (uintptr_t)name, type);
    vec_push(&reading->list->file_names, name);
}

void type_list_read(struct read_context *in, struct source *source, struct type_list *list)
{
    table_read(source, &layout, read_row, &(struct reading){in, list}, in->warnings, in->err);
}
