/* Finds a cloud, and works out an instance type from the figures of its family. */
#include "instances/cloud.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/quantity.h"

static const struct cloud *const clouds[] = {&cloud_aws, &cloud_gcp, &cloud_azure, NULL};

const struct tier usual_cpu_tiers[] = {{1000, 600}, {2000, 100}, {4000, 50}, {INT64_MAX, 25}};

int64_t tiers_share(const struct tier *tiers, int64_t amount)
{
    int64_t share = 0;
    for (int64_t start = 0; start < amount; start = tiers++->end)
        share += (int64_t)((__int128_t)(MIN(amount, tiers->end) - start) * tiers->basis_points / 10000);
    return share;
}

const struct cloud *cloud_named(const char *name)
{
    const struct cloud *const *cloud = clouds;
    while (*cloud && strcmp((*cloud)->name, name) != 0)
        cloud++;
    return *cloud;
}

const struct cloud *cloud_of_type(const char *name)
{
    const struct cloud *const *cloud = clouds;
    while (*cloud && !g_regex_match_simple((*cloud)->name_pattern, name, G_REGEX_RAW, 0))
        cloud++;
    return *cloud;
}

int cloud_size_as_number(const char *size)
{
    guint64 cpus = 0;
    return *size != '0' && g_ascii_string_to_unsigned(size, 10, 1, INT16_MAX, &cpus, NULL) ? (int)cpus : 0;
}

/* Returns the part of the name that the pattern's star stands for, or NULL. The caller frees it. */
static char *size_in_name(const char *pattern, const char *name)
{
    size_t before = strcspn(pattern, "*"), fixed = strlen(pattern) - 1;
    if (strlen(name) <= fixed || strncmp(name, pattern, before) != 0 || !g_str_has_suffix(name, pattern + before + 1))
        return NULL;
    return g_strndup(name + before, strlen(name) - fixed);
}

static bool find_in_family(const struct cloud *cloud, const struct family *family, const char *name,
                           struct instance_type *type)
{
    g_autofree char *size = size_in_name(family->pattern, name);
    if (!size)
        return false;
    g_auto(GStrv) words = g_strsplit(family->sizes, " ", -1);
    for (char **word = words; *word; word++) {
        char *rest = NULL;
        int64_t cpus = strtol(*word, &rest, 10), pods = *rest == '/' ? strtol(rest + 1, &rest, 10) : 0;
        if (*rest == '=' ? strcmp(rest + 1, size) != 0 : cloud->cpus_of_size(size) != cpus)
            continue;
        *type = (struct instance_type){
            .name = name,
            .arch = family->arch,
            .cloud = cloud,
            .nominal = {cpus * MILLI, llround(family->gib_per_cpu * (double)cpus * 1024) * MIB},
            .pods = pods,
            .gpus = family->cpus_per_gpu ? cpus / family->cpus_per_gpu : 0,
            .on_demand = {round(family->price_per_cpu * (double)cpus * 1e6) / 1e6, cloud},
            .spot = {NAN},
        };
        if (family->spot_price_per_cpu > 0)
            type->spot = (struct price){round(family->spot_price_per_cpu * (double)cpus * 1e6) / 1e6, cloud};
        return true;
    }
    return false;
}

bool cloud_find_type(const struct cloud *cloud, const char *name, struct instance_type *type)
{
    for (const struct family *family = cloud->families; family->pattern; family++)
        if (find_in_family(cloud, family, name, type))
            return true;
    return false;
}

static void list_family(struct catalog *catalog, const struct cloud *cloud, const struct family *family,
                        symbol_array *names)
{
    int before = (int)strcspn(family->pattern, "*");
    g_auto(GStrv) words = g_strsplit(family->sizes, " ", -1);
    for (char **word = words; *word; word++) {
        int cpus = (int)strtol(*word, NULL, 10);
        g_autofree char *size = strchr(*word, '=')    ? g_strdup(strchr(*word, '=') + 1)
                                : cloud->size_of_cpus ? cloud->size_of_cpus(cpus)
                                                      : g_strdup_printf("%d", cpus);
        vec_push(names, catalog_intern(
                            catalog, FORMAT("%.*s%s%s", before, family->pattern, size, family->pattern + before + 1)));
    }
}

void cloud_list_types(struct catalog *catalog, const struct cloud *only, symbol_array *names)
{
    for (const struct cloud *const *cloud = clouds; *cloud; cloud++)
        for (const struct family *family = (*cloud)->families; (!only || only == *cloud) && family->pattern; family++)
            list_family(catalog, *cloud, family, names);
}

bool instance_type_find_built_in(const char *name, struct instance_type *type)
{
    for (const struct cloud *const *cloud = clouds; *cloud; cloud++)
        if (cloud_find_type(*cloud, name, type))
            return true;
    return false;
}
