/* Expands ranges and grids of settings into named variants. */
#include "study/sweep.h"

#include <math.h>

#include "readers/load_context.h"
#include "scenario/recorded_settings.h"
#include "scenario/scenario_keys.h"
#include "scenario/settings.h"
#include "text/field.h"
#include "text/json_writer.h"
#include "text/number.h"

static void refuse_size(struct where where, struct error *err)
{
    error_at(err, where, "sweep fewer values, or search with 'podsim tune'",
             "the sweep is past the limit of %d variants", VARIANT_LIMIT);
}

/* Versions are not numbers: 1.30 is not 1.3, and the next one is 1.31. */
static bool is_version_key(const char *key)
{
    return strcmp(key, "kubernetes") == 0;
}

static bool add_version_range(struct arena *arena, const struct doc *value, struct doc *list, struct error *err)
{
    if (value->kind != DOC_SCALAR || !strstr(value->text, ".."))
        return false;
    g_auto(GStrv) ends = g_strsplit(value->text, "..", 2);
    struct kubernetes_version first = {0}, last = {0};
    if (!kubernetes_version_parse(ends[0], &first) || !kubernetes_version_parse(ends[1], &last) ||
        first.patch != PATCH_UNSTATED || last.patch != PATCH_UNSTATED || last.minor < first.minor)
        error_at(err, value->where, "write it like 1.30..1.36", "bad range '%s'", value->text);
    for (; !failed(err) && first.minor <= last.minor; first.minor++)
        doc_append(list, NULL, doc_new_string(arena, kubernetes_version_text(first).text, value->where));
    return true;
}

/* If the value is a range, appends its members to `list`. Returns false if it is not a range. */
static bool add_range(struct arena *arena, const char *key, const struct doc *value, struct doc *list,
                      struct error *err)
{
    if (is_version_key(key))
        return add_version_range(arena, value, list, err);
    g_auto(GStrv) parts =
        g_regex_split_simple("\\.\\.|:", value->kind == DOC_SCALAR ? value->text : "", G_REGEX_RAW, 0);
    double first = 0, last = 0, step = 1;
    if (g_strv_length(parts) < 2 || !strstr(value->text, "..") || !number_parse_real(parts[0], &first) ||
        !number_parse_real(parts[1], &last))
        return false;
    if ((parts[2] ? !number_parse_real(parts[2], &step) || parts[3] : first != floor(first) || last != floor(last)) ||
        step <= 0 || last < first)
        error_at(err, value->where, "write 1..5 for whole numbers, or 0.5..2:0.25 with a step", "bad range '%s'",
                 value->text);
    else if ((last - first) / step > VARIANT_LIMIT)
        refuse_size(value->where, err);
    for (int i = 0; !failed(err) && i <= (last - first) / step + 1e-9; i++)
        doc_append(list, NULL, doc_new_scalar(arena, FORMAT("%.12g", first + i * step), value->where));
    return true;
}

/* Returns a list of the values, with each range expanded. */
static struct doc *expand_ranges(struct arena *arena, const char *key, const struct doc *values, struct error *err)
{
    struct doc *list = doc_new(arena, DOC_LIST, values->where);
    if (values->kind != DOC_LIST && !add_range(arena, key, values, list, err))
        field_list(values, err);
    DOC_EACH (value, values)
        if (!add_range(arena, key, value, list, err))
            doc_append(list, NULL,
                       is_version_key(key) && value->kind == DOC_SCALAR
                           ? doc_new_string(arena, value->text, value->where)
                           : doc_copy(arena, value));
    if (!list->first)
        error_at(err, values->where, "list some, as in weights.NodeResourcesFit=1,2,5",
                 "this key has no values to try");
    return list;
}

void sweep_read_flag(struct arena *arena, const struct doc *flag, struct doc *to, struct error *err)
{
    const char *equals = strchr(flag->text, '=');
    if (!equals) {
        error_at(err, flag->where, "write KEY=VALUES, as in weights.NodeResourcesFit=1,2,5", "'%s' has no values",
                 flag->text);
        return;
    }
    const char *key = arena_text(arena, flag->text, (size_t)(equals - flag->text));
    if (doc_get(to, key) && !doc_get(to, key)->where.line)
        error_at(err, flag->where, "list all its values in one flag", "the key %s is given twice", key);
    struct doc *values = doc_new(arena, DOC_LIST, flag->where);
    g_auto(GStrv) parts = g_strsplit(equals + 1, ",", -1);
    if (strpbrk(equals, "[{"))
        values = settings_parse_value(arena, arena_format(arena, "[%s]", equals + 1), flag->where, err);
    else
        for (char **part = parts; *part; part++)
            doc_append(values, NULL, doc_new_scalar(arena, g_strstrip(*part), flag->where));
    doc_put(to, key, expand_ranges(arena, key, values, err));
}

const char *config_variant_name(struct arena *arena, const struct doc *config)
{
    if (!config || config->kind != DOC_SCALAR)
        return config ? "custom" : "default";
    return path_stem(arena, config->text);
}

struct expansion {
    struct experiment_runner *runner;
    struct doc *base;
    struct map names;
    struct error *err;
};

static void add_variant(struct expansion *expansion, const char *base_name, const struct doc *swept)
{
    g_autofree char *pairs = doc_as_pairs(changes_for_record(&expansion->runner->arena, swept));
    g_autoptr(GString) name = g_string_new(base_name);
    g_string_append_printf(name, "%s%s", name->len && *pairs ? ", " : "", pairs);
    size_t stem = name->len;
    for (int suffix = 2; map_get(&expansion->names, hash_text(0, name->str)); suffix++)
        g_string_append_printf(g_string_truncate(name, stem), " (%d)", suffix);
    map_put(&expansion->names, hash_text(0, name->str), expansion);
    experiment_runner_load(expansion->runner, name->str, expansion->base, doc_copy(&expansion->runner->arena, swept),
                           expansion->err);
}

/* Adds a variant for each combination of the values of `axis` and the axes after it. */
static void add_grid(struct expansion *expansion, const char *base_name, const struct doc *axis, struct doc *swept)
{
    if (!axis)
        add_variant(expansion, base_name, swept);
    DOC_EACH (value, axis) {
        doc_put(swept, axis->key, doc_copy(&expansion->runner->arena, value));
        if (!failed(expansion->err))
            add_grid(expansion, base_name, axis->next, swept);
    }
}

static void refuse_shared_key(const struct doc *setting, struct error *err)
{
    if (key_find(experiment_keys, setting->key))
        error_at(err, setting->where, "set it at the top: all variants run on the same seeds",
                 "a variant cannot have its own '%s'", setting->key);
}

static const struct doc *read_axes(struct arena *arena, const struct doc *sweep, size_t bases, size_t seeds,
                                   struct error *err)
{
    struct doc *axes = doc_new(arena, DOC_MAP, (struct where){0});
    DOC_EACH (axis, field_strict_map(sweep, NULL, err)) {
        refuse_shared_key(axis, err);
        if (!failed(err) &&
            (bases *= doc_count(doc_append(axes, axis->key, expand_ranges(arena, axis->key, axis, err)))) >
                VARIANT_LIMIT)
            refuse_size(axis->where, err);
    }
    if (bases * seeds > SWEEP_RUN_LIMIT)
        error_at(err, (struct where){0}, "use fewer variants or seeds", "the sweep is past the limit of %d runs",
                 SWEEP_RUN_LIMIT);
    return axes;
}

/* Returns the variants before the sweep is applied, as a map from each name to the settings that it changes. */
static const struct doc *list_bases(struct arena *arena, const struct doc *settings, const struct doc *configs,
                                    struct error *err)
{
    if (!configs && doc_first(doc_get(settings, "variants")))
        return field_strict_map(doc_get(settings, "variants"), NULL, err);
    field_map(doc_get(settings, "variants"), err);
    struct doc *bases = doc_new(arena, DOC_MAP, settings->where);
    DOC_EACH (config, configs)
        doc_append(doc_append(bases, config_variant_name(arena, config), doc_new(arena, DOC_MAP, config->where)),
                   "config", doc_copy(arena, config));
    if (!configs)
        doc_append(bases, config_variant_name(arena, doc_get(settings, "config")),
                   doc_new(arena, DOC_MAP, settings->where));
    return bases;
}

bool sweep_expand(struct experiment_runner *runner, const struct doc *settings, const struct doc *overrides,
                  const struct doc *configs, size_t seeds, struct error *err)
{
    const struct doc *bases = list_bases(&runner->arena, settings, configs, err);
    const struct doc *axes = read_axes(&runner->arena, doc_get(settings, "sweep"), doc_count(bases), seeds, err);
    struct expansion expansion = {runner, .err = err};
    DOC_EACH (base, bases) {
        DOC_EACH (setting, field_map(base->kind == DOC_NULL ? NULL : base, err))
            refuse_shared_key(setting, err);
        expansion.base = doc_copy(&runner->arena, settings);
        settings_overlay(&runner->arena, expansion.base, base);
        settings_overlay(&runner->arena, expansion.base, overrides);
        if (!failed(err))
            add_grid(&expansion, axes->first && doc_count(bases) == 1 ? "" : base->key, axes->first,
                     doc_new(&runner->arena, DOC_MAP, settings->where));
    }
    map_free(&expansion.names);
    return !failed(err);
}
