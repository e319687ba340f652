/* The command `podsim schema`, which prints the scenario keys as a JSON Schema or as a Markdown table.
 * scripts/update_generated.py copies the rows of that table into the manual. */
#include "base/map.h"
#include "cli/setup.h"
#include "scenario/json_schema.h"
#include "scenario/scenario_keys.h"
#include "text/json_writer.h"

static const char *const type_names[] = {
    [KEY_FLAG] = "`true` or `false`",
    [KEY_INTEGER] = "an integer",
    [KEY_NUMBER] = "a number",
    [KEY_DURATION] = "a duration",
    [KEY_CHOICE] = "",
    [KEY_QUANTITY] = "an amount",
    [KEY_TEXT] = "text",
    [KEY_STRING] = "text",
    [KEY_MAP] = "a map",
    [KEY_LIST] = "a list",
    [KEY_DOCUMENT] = "anything",
};

static void print_flag(const char *path)
{
    const struct flag *const groups[] = {FLAGS(CONFIG_FLAG), input_flags, simulating_flags, running_flags};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct flag *flag = groups[i]; flag->name; flag++)
            if (g_strcmp0(flag->key, path) == 0)
                printf("`%s` ", flag->name);
}

/* Bounds that only keep a number within its C type are left out. */
static void print_bounds(const struct key *key)
{
    if ((key->type == KEY_INTEGER || key->type == KEY_NUMBER) && key->min > INT32_MIN)
        printf(" from %s", key->at_least ? FORMAT("`%s`", key->at_least) : number_format(key->min).text);
    if (key->max && key->max < INT32_MAX)
        printf(" to %s", number_format(key->max).text);
    if (key->type == KEY_DURATION && key->min)
        printf(" from %s s", number_format(key->min).text);
}

static void print_forms(const struct key *key)
{
    fputs(type_names[key->type], stdout);
    print_bounds(key);
    g_autoptr(GPtrArray) choices = key_list_choices(key);
    for (size_t i = 0; key->type == KEY_CHOICE && choices->pdata[i]; i++)
        printf("%s`%s`", !i ? "" : choices->pdata[i + 1] ? ", " : " or ", (const char *)choices->pdata[i]);
    bool adds_list = key->items && key->type != KEY_LIST,
         adds_map = (key->keys || key->entries) && key->type != KEY_MAP;
    if (adds_list)
        fputs(adds_map ? ", a list" : ", or a list", stdout);
    if (adds_map)
        fputs(", or a map", stdout);
}

static void print_default(const struct key *key)
{
    bool is_word = key->type == KEY_CHOICE || key->type == KEY_TEXT || key->type == KEY_STRING;
    if (key->is_required)
        fputs("required ", stdout);
    if (key->fallback)
        printf(is_word ? "`%s`%s " : "%s%s ", key->fallback, key->otherwise ? ";" : "");
    if (key->otherwise)
        printf("%s ", key->otherwise);
}

static void print_row(const struct key *key, const char *path, const char *scope)
{
    printf("| `%s`%s | ", path, scope ? FORMAT(" for %s", scope) : "");
    print_flag(path);
    fputs("| ", stdout);
    print_forms(key);
    fputs(" | ", stdout);
    print_default(key);
    printf("| %s |\n", key->help);
}

static void print_keys_below(const struct key *key, const char *path, struct map *printed);

static void print_rows(const struct key *keys, const char *prefix, const char *scope, struct map *printed)
{
    for (const struct key *key = keys; key && key->name; key++) {
        if (key->included) {
            print_rows(*key->included, prefix, key->help, printed);
            continue;
        }
        g_autofree char *path = g_strconcat(prefix, key->name, NULL);
        print_row(key, path, scope);
        print_keys_below(key, path, printed);
    }
}

/* A table that several keys share is printed only below the first of them. `printed` is the set of tables so far. */
static void print_keys_below(const struct key *key, const char *path, struct map *printed)
{
    if (key->keys && !map_get(printed, (uintptr_t)key->keys)) {
        map_put(printed, (uintptr_t)key->keys, key->keys);
        print_rows(key->keys, FORMAT("%s.", path), NULL, printed);
    }
    if (key->entries)
        print_keys_below(key->entries, FORMAT("%s.NAME", path), printed);
    if (key->items)
        print_keys_below(key->items, FORMAT("%s[]", path), printed);
}

static enum exit_status run(struct arguments *arguments, struct error *err)
{
    if (!flag_value(arguments, "--markdown")) {
        json_schema_print(stdout);
        return EXIT_DONE;
    }
    struct map printed = {0};
    puts("| Key | Flag | Value | Default | Meaning |\n|---|---|---|---|---|");
    print_rows(scenario_keys, "", NULL, &printed);
    map_free(&printed);
    return EXIT_DONE;
}

const struct command command_schema = {
    .name = "schema",
    .operands = "",
    .summary = "print the JSON Schema of a scenario, with every key's default",
    .description = "Prints every scenario key with its type, default, bounds and meaning, as a JSON Schema with which "
                   "an editor can\ncheck and complete a scenario file.",
    .example = "podsim schema\npodsim schema --markdown",
    .flags = {FLAGS({"--markdown", NULL, "print a table; a map that several keys take is listed below the first"})},
    .run = run,
};
