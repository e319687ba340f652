/* Builds the JSON Schema from the table of keys.
 *
 * A value may have several forms, such as a path or a map. That needs no `anyOf`, because each keyword of a schema
 * applies to only one type: `pattern` to strings, `minimum` to numbers, `items` to lists and `properties` to maps. */
#include "scenario/json_schema.h"

#include "base/check.h"
#include "base/map.h"
#include "scenario/scenario_keys.h"
#include "text/doc_reader.h"
#include "text/json_writer.h"

#define NUMBER_PATTERN "pattern: '^\\s*[-+.0-9]'"

/* The schema of a single value of each type. podsim reads a quoted number as a number, and null as a key left out. */
static const char *const type_schemas[] = {
    [KEY_FLAG] = "{type: [boolean, string, 'null'], pattern: "
                 "'^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy]([Ee][Ss])?|[Nn][Oo]?|[Oo]([Nn]|[Ff][Ff]))$'}",
    [KEY_INTEGER] = "{type: [integer, string, 'null'], " NUMBER_PATTERN "}",
    [KEY_NUMBER] = "{type: [number, string, 'null'], " NUMBER_PATTERN "}",
    [KEY_DURATION] = "{type: [string, number, 'null'], examples: [30s, 5m, 1h30m, 1d]}",
    [KEY_CHOICE] = "{}",
    [KEY_QUANTITY] = "{type: [string, number, 'null']}",
    [KEY_TEXT] = "{type: [string, number, boolean, 'null']}",
    [KEY_STRING] = "{type: [string, 'null']}",
    [KEY_MAP] = "{type: [object, 'null']}",
    [KEY_LIST] = "{type: [array, 'null']}",
    [KEY_DOCUMENT] = "{}",
};

static const char top_level_schema[] =
    "{$schema: 'http://json-schema.org/draft-07/schema#', title: podsim scenario, "
    "description: 'A cluster, a workload and the ways to schedule it; see docs/inputs.md', "
    "$comment: 'Printed by `podsim schema`. podsim reads quoted numbers as numbers, and null as a key left out. A "
    "variant or --set may complete any map, so keys are required only inside lists. podsim itself checks units, and "
    "the bounds of quoted values.', type: object}";

/* A table of keys that several rows use is written once, under `definitions`. */
struct table_use {
    size_t rows;
    const char *definition; /* Its name there, once it has been written. */
};

struct schema_builder {
    struct arena arena;
    struct map uses; /* From a table's address to its struct table_use. */
    struct doc *definitions;
};

/* Where in the scenario a value stands. */
struct position {
    const char *path;
    bool is_in_list;
};

static struct doc *parse(struct schema_builder *builder, const char *yaml)
{
    struct doc *doc = doc_read_text(yaml, (struct where){"schema", 1}, &builder->arena, &(struct error){0});
    CHECK(doc);
    return doc;
}

static struct doc *string(struct schema_builder *builder, const char *text)
{
    return doc_new_string(&builder->arena, text, (struct where){0});
}

static struct doc *scalar(struct schema_builder *builder, const char *text)
{
    return doc_new_scalar(&builder->arena, text, (struct where){0});
}

static void append_to(struct schema_builder *builder, struct doc *schema, const char *list, struct doc *item)
{
    doc_append(doc_ensure(&builder->arena, schema, list, DOC_LIST), NULL, item);
}

static void count_table_uses(struct schema_builder *builder, const struct key *key)
{
    if (!key)
        return;
    const struct key *children = key->included ? *key->included : key->keys;
    if (key->keys) {
        struct table_use *use = map_get(&builder->uses, (uintptr_t)key->keys);
        if (!use)
            map_put(&builder->uses, (uintptr_t)key->keys, use = arena_new(&builder->arena, struct table_use, 1));
        children = use->rows++ ? NULL : children;
    }
    for (; children && children->name; children++)
        count_table_uses(builder, children);
    count_table_uses(builder, key->entries);
    count_table_uses(builder, key->items);
}

/* Returns the row's help as plain sentences, without its links. */
static const char *describe(struct schema_builder *builder, const struct key *key, const char *scope)
{
    g_autoptr(GRegex) link = g_regex_new("\\[([^]]*)\\]\\([^)]*\\)", 0, 0, NULL);
    g_autofree char *help = g_regex_replace(link, key->help, -1, 0, "\\1", 0, NULL);
    g_autoptr(GString) text = g_string_new(scope ? FORMAT("for %s, %s.", scope, help) : FORMAT("%s.", help));
    text->str[0] = g_ascii_toupper(text->str[0]);
    if (key->is_required)
        g_string_append(text, " Required.");
    if (key->fallback || key->otherwise)
        g_string_append_printf(text, " Default: %s%s%s.", key->fallback ? key->fallback : "",
                               key->fallback && key->otherwise ? "; " : "", key->otherwise ? key->otherwise : "");
    return arena_text(&builder->arena, text->str, text->len);
}

static void put_default_and_bounds(struct schema_builder *builder, struct doc *schema, const struct key *key)
{
    if (key->fallback)
        doc_put(schema, "default", scalar(builder, key->fallback));
    if (key->type == KEY_INTEGER || key->type == KEY_NUMBER || key->type == KEY_DURATION)
        doc_put(schema, "minimum", scalar(builder, number_format(key->min).text));
    if (key->max)
        doc_put(schema, "maximum", scalar(builder, number_format(key->max).text));
    g_autoptr(GPtrArray) choices = key_list_choices(key);
    if (choices->pdata[0])
        doc_remove(schema, "examples");
    for (size_t i = 0; choices->pdata[i]; i++)
        append_to(builder, schema, key->type == KEY_CHOICE ? "enum" : "examples", string(builder, choices->pdata[i]));
    if (key->type == KEY_CHOICE)
        append_to(builder, schema, "enum", doc_new(&builder->arena, DOC_NULL, (struct where){0}));
}

static void put_value(struct schema_builder *builder, struct doc *schema, const struct key *key, struct position at);

static void put_properties(struct schema_builder *builder, struct doc *properties, const struct key *keys,
                           const char *scope, struct position at)
{
    for (const struct key *key = keys; key && key->name; key++) {
        if (key->included) {
            put_properties(builder, properties, *key->included, key->help, at);
            continue;
        }
        struct doc *schema = doc_ensure(&builder->arena, properties, key->name, DOC_MAP);
        const char *description = describe(builder, key, scope);
        if (schema->first) {
            /* Two scopes have a key of this name. Each has its own default, which the description gives. */
            description = arena_format(&builder->arena, "%s %s", doc_text_at(schema, "description"), description);
            doc_put(schema, "description", string(builder, description));
            doc_remove(schema, "default");
            continue;
        }
        doc_put(schema, "description", string(builder, description));
        const char *path = arena_format(&builder->arena, "%s%s%s", at.path, *at.path ? "." : "", key->name);
        put_value(builder, schema, key, (struct position){path, at.is_in_list});
    }
}

/* Appends the keys that do not go with `choice` of the table `chosen` to `refused`. The keys of any table beside it do
 * not go with any choice. */
static void list_refused(struct schema_builder *builder, const struct key *keys, const struct key *chosen,
                         const char *choice, struct doc *refused)
{
    for (const struct key *key = keys; key && key->name; key++) {
        if (key->included)
            list_refused(builder, *key->included, chosen, choice, refused);
        else if (keys != chosen || (key->only_with && !g_strv_contains(key->only_with, choice)))
            doc_put(refused, key->name, scalar(builder, "false"));
    }
}

/* If the rows of the table `chosen` have `only_with`, adds a condition for each choice of its first key. */
static void put_conditions(struct schema_builder *builder, struct doc *schema, const struct key *keys,
                           const struct key *chosen)
{
    bool has_conditions = false;
    for (const struct key *key = chosen; key && key->name; key++) {
        if (key->included)
            put_conditions(builder, schema, keys, *key->included);
        has_conditions |= key->only_with != NULL;
    }
    for (size_t i = 0; has_conditions && chosen->choices[i]; i++) {
        struct doc *condition =
            parse(builder, FORMAT("{if: {required: [%s], properties: {%s: {const: '%s'}}}, then: {properties: {}}}",
                                  chosen->name, chosen->name, chosen->choices[i]));
        list_refused(builder, keys, chosen, chosen->choices[i], (struct doc *)doc_at(condition, "then.properties"));
        append_to(builder, schema, "allOf", condition);
    }
}

static void put_table(struct schema_builder *builder, struct doc *schema, const struct key *keys, struct position at)
{
    doc_put(schema, "additionalProperties", scalar(builder, "false"));
    put_conditions(builder, schema, keys, keys);
    put_properties(builder, doc_ensure(&builder->arena, schema, "properties", DOC_MAP), keys, NULL, at);
}

static void put_required(struct schema_builder *builder, struct doc *schema, const struct key *keys)
{
    for (const struct key *key = keys; key && key->name; key++) {
        if (key->included)
            put_required(builder, schema, *key->included);
        else if (key->is_required)
            append_to(builder, schema, "required", string(builder, key->name));
    }
}

static void put_keys(struct schema_builder *builder, struct doc *schema, const struct key *keys, struct position at)
{
    struct table_use *use = map_get(&builder->uses, (uintptr_t)keys);
    if (at.is_in_list)
        put_required(builder, schema, keys);
    if (!use || use->rows == 1) {
        put_table(builder, schema, keys, at);
        return;
    }
    if (!use->definition) {
        use->definition = at.path;
        put_table(builder, doc_ensure(&builder->arena, builder->definitions, at.path, DOC_MAP), keys, at);
    }
    /* Draft 7 ignores the keywords beside a $ref, so it goes into an allOf. */
    append_to(builder, schema, "allOf", parse(builder, FORMAT("{$ref: '#/definitions/%s'}", use->definition)));
}

static void put_value(struct schema_builder *builder, struct doc *schema, const struct key *key, struct position at)
{
    doc_merge(&builder->arena, schema, parse(builder, type_schemas[key->type]));
    if ((key->keys || key->entries) && key->type != KEY_MAP)
        append_to(builder, schema, "type", string(builder, "object"));
    if (key->items && key->type != KEY_LIST)
        append_to(builder, schema, "type", string(builder, "array"));
    put_default_and_bounds(builder, schema, key);
    if (key->schema)
        doc_merge(&builder->arena, schema, parse(builder, key->schema));
    if (key->keys)
        put_keys(builder, schema, key->keys, at);
    if (key->entries)
        put_value(builder, doc_ensure(&builder->arena, schema, "additionalProperties", DOC_MAP), key->entries,
                  (struct position){arena_format(&builder->arena, "%s.NAME", at.path), at.is_in_list});
    if (key->items)
        put_value(builder, doc_ensure(&builder->arena, schema, "items", DOC_MAP), key->items,
                  (struct position){at.path, true});
}

/* Whether the part of the schema lists keys. Such a part takes several lines, and any other takes one. */
static bool lists_keys(const struct doc *doc)
{
    DOC_EACH (child, doc)
        if (doc_get(child, "description") || lists_keys(child))
            return true;
    return false;
}

static void print_part(const struct doc *doc, int depth, FILE *out)
{
    if (!lists_keys(doc)) {
        struct json *json = json_create();
        json_doc(json, NULL, doc);
        g_autofree char *text = json_finish(json);
        fputs(text, out);
        return;
    }
    fputs("{\n", out);
    DOC_EACH (child, doc) {
        fprintf(out, "%*s\"%s\": ", 2 * depth + 2, "", child->key);
        print_part(child, depth + 1, out);
        fputs(child->next ? ",\n" : "\n", out);
    }
    fprintf(out, "%*s}", 2 * depth, "");
}

void json_schema_print(FILE *out)
{
    struct schema_builder builder = {0};
    builder.definitions = parse(&builder, "{}");
    count_table_uses(&builder, EACH_IS(KEY_MAP, .keys = scenario_keys));
    struct doc *schema = parse(&builder, top_level_schema);
    put_table(&builder, schema, scenario_keys, (struct position){""});
    doc_put(schema, "definitions", builder.definitions);
    print_part(schema, 0, out);
    fputc('\n', out);
    map_free(&builder.uses);
    arena_free(&builder.arena);
}
