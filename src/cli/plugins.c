/* The command `podsim plugins`, which lists the scheduler's plugins and the presets. */
#include "cli/setup.h"
#include "config/presets.h"
#include "plugins/loaded/loaded.h"
#include "plugins/registry.h"
#include "text/json_writer.h"

struct point_names {
    const char *names[POINT_COUNT + 1];
};

static struct point_names points_of(const struct plugin *plugin)
{
    struct point_names points = {0};
    const char **next = points.names;
    FOR_EACH_BIT (point, plugin->points)
        *next++ = extension_point_names[point];
    return points;
}

static void print_list(const char *label, const char *const *names)
{
    g_autofree char *text = names ? g_strjoinv(", ", (char **)names) : NULL;
    if (text)
        printf("      %s: %s\n", label, text);
}

static void print_text(void)
{
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++) {
        if (entry == registered_plugins || entry->is_default != entry[-1].is_default)
            puts(entry->is_default ? "Plugins that are on by default, in order" : "\nOther plugins");
        printf("  %s%s: %s\n", entry->plugin->name,
               entry->default_weight ? FORMAT(" (weight %d)", entry->default_weight) : "", entry->plugin->summary);
        print_list("extension points", points_of(entry->plugin).names);
        print_list("arguments", entry->plugin->arguments);
    }
    puts("\nPresets, for --config");
    for (const struct preset *preset = presets; preset->name; preset++)
        printf("  %-23s %s\n", preset->name, preset->summary);
}

static void put_list(struct json *json, const char *key, const char *const *names)
{
    json_begin_list(json, key);
    for (; names && *names; names++)
        json_string(json, NULL, *names);
    json_end_list(json);
}

static void print_json(void)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_begin_list(json, "plugins");
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++) {
        json_begin_map(json, NULL);
        json_string(json, "name", entry->plugin->name);
        json_string(json, "summary", entry->plugin->summary);
        json_bool(json, "default", entry->is_default);
        json_integer(json, "default_weight", entry->default_weight);
        put_list(json, "extension_points", points_of(entry->plugin).names);
        put_list(json, "arguments", entry->plugin->arguments);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_map(json, "presets");
    for (const struct preset *preset = presets; preset->name; preset++)
        json_string(json, preset->name, preset->summary);
    json_end_map(json);
    json_end_map(json);
    json_print_line(json, stdout);
}

static enum exit_status plugins(struct arguments *arguments, struct error *err)
{
    DOC_EACH (path, flag_value(arguments, "--plugin"))
        plugin_load(path->text, path->where, err);
    if (!failed(err))
        (flag_value(arguments, "--json") ? print_json : print_text)();
    return EXIT_DONE;
}

const struct command command_plugins = {
    .name = "plugins",
    .operands = "",
    .summary = "list the scheduler's plugins and the presets",
    .description = "Lists each plugin with its extension points, default weight and arguments, and the presets.",
    .example = "podsim plugins",
    .flags = {FLAGS(PLUGIN_FLAG, JSON_FLAG)},
    .run = plugins,
};
