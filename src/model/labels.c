/* Reads labels and label selectors, and matches them. Mirrors Requirement.Matches in
 * k8s.io/apimachinery/pkg/labels/selector.go. See Requirement.Matches there. */
#include "model/labels.h"

#include "base/hash.h"

label_set labels_read(struct read_context *in, const struct doc *map)
{
    map = field_map(map, in->err);
    struct label *items = arena_new(&in->catalog->arena, struct label, doc_count(map));
    size_t count = 0;
    DOC_EACH (entry, map) {
        struct label label = {catalog_intern(in->catalog, entry->key), read_symbol(in, entry)};
        size_t at = 0;
        while (at < count && items[at].key != label.key)
            at++;
        items[at] = label;
        count += at == count;
    }
    return (label_set){items, count};
}

label_set labels_with(struct arena *arena, label_set labels, symbol key, symbol value)
{
    struct label *items = arena_new(arena, struct label, labels.count + 1);
    size_t count = 0;
    FOR_EACH (label, labels)
        if (label->key != key)
            items[count++] = *label;
    items[count++] = (struct label){key, value};
    return (label_set){items, count};
}

static bool parse_integer(const char *text, gint64 *number)
{
    return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, number, NULL);
}

bool requirement_holds(const struct requirement *requirement, symbol value)
{
    gint64 number = 0, bound = 0;
    switch (requirement->test) {
    case MATCH_IN:
        return symbols_contain(requirement->values, value);
    case MATCH_NOT_IN:
        return !symbols_contain(requirement->values, value);
    case MATCH_EXISTS:
        return value;
    case MATCH_DOES_NOT_EXIST:
        return !value;
    default:
        return value && requirement->values.count == 1 && parse_integer(value, &number) &&
               parse_integer(requirement->values.items[0], &bound) &&
               (requirement->test == MATCH_GREATER ? number > bound : number < bound);
    }
}

struct requirement requirement_read(struct read_context *in, const struct doc *expression)
{
    struct requirement requirement = {
        .key = read_symbol(in, field_required(expression, "key", in->err)),
        .test = (enum match_operator)field_choice(field_required(expression, "operator", in->err), MATCH_IN,
                                                  NAMES("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"), in->err),
        .values = read_symbols(in, doc_get(expression, "values")),
    };
    bool takes_values = requirement.test != MATCH_EXISTS && requirement.test != MATCH_DOES_NOT_EXIST;
    if (takes_values != (requirement.values.count > 0))
        error_at(in->err, expression->where, "Exists and DoesNotExist take no values; the other operators need some",
                 "the values do not suit the operator %s", doc_text_at(expression, "operator"));
    return requirement;
}

bool selector_matches(const struct selector *selector, label_set labels)
{
    FOR_EACH (requirement, selector->requirements)
        if (!requirement_holds(requirement, labels_get(labels, requirement->key)))
            return false;
    return selector->present;
}

uint64_t selector_hash(uint64_t seed, const struct selector *selector)
{
    uint64_t hash = hash_mix(seed, selector->present);
    FOR_EACH (requirement, selector->requirements) {
        hash = hash_mix(hash_address(hash, requirement->key), requirement->test);
        FOR_EACH (value, requirement->values)
            hash = hash_address(hash, *value);
    }
    return hash;
}

struct selector selector_and(struct arena *arena, struct selector a, struct selector b)
{
    struct requirement *items = arena_new(arena, struct requirement, a.requirements.count + b.requirements.count);
    size_t count = 0;
    FOR_EACH (requirement, a.requirements)
        items[count++] = *requirement;
    FOR_EACH (requirement, b.requirements)
        items[count++] = *requirement;
    return (struct selector){true, {items, count}};
}

struct selector selector_read_map(struct read_context *in, const struct doc *map)
{
    label_set labels = labels_read(in, map);
    struct requirement *items = arena_new(&in->catalog->arena, struct requirement, labels.count);
    for (size_t i = 0; i < labels.count; i++)
        items[i] = (struct requirement){labels.items[i].key, MATCH_IN, {&labels.items[i].value, 1}};
    return (struct selector){map != NULL, {items, labels.count}};
}

struct selector selector_read(struct read_context *in, const struct doc *doc)
{
    struct selector expressions = {0};
    if (!field_strict_map(doc, NAMES("matchLabels", "matchExpressions"), in->err))
        return expressions;
    READ_LIST(in, struct requirement, expressions.requirements, item, doc_get(doc, "matchExpressions"),
              requirement_read(in, item));
    return selector_and(&in->catalog->arena, selector_read_map(in, doc_get(doc, "matchLabels")), expressions);
}

struct selector selector_with_own_values(struct arena *arena, struct selector selector, symbol_list keys,
                                         enum match_operator test, label_set labels)
{
    FOR_EACH (label, labels) {
        struct requirement own = {label->key, test, {&label->value, 1}};
        if (selector.present && symbols_contain(keys, label->key))
            selector = selector_and(arena, selector, (struct selector){true, {&own, 1}});
    }
    return selector;
}

struct selector selector_read_text(struct read_context *in, const struct doc *value)
{
    static const char form[] =
        "^\\s*(!?)\\s*([\\w./-]+)\\s*(?:(==?|!=)\\s*([\\w.-]*)|\\s(in|notin)\\s*\\(([\\w.,\\s-]*)\\))?\\s*$";
    struct selector selector = {*field_text(value, "", in->err)};
    g_auto(GStrv) parts = g_regex_split_simple(",(?![^(]*\\))", field_text(value, "", in->err), G_REGEX_RAW, 0);
    VEC(struct requirement) found = {0};
    for (char **part = parts; selector.present && *part; part++) {
        g_autoptr(GRegex) regex = g_regex_new(form, G_REGEX_RAW, 0, NULL);
        g_autofree char *plain = g_regex_replace(regex, *part, -1, 0, "\\2;\\1\\3\\5;\\4\\6", 0, NULL);
        if (!g_regex_match(regex, *part, 0, NULL)) {
            error_at(in->err, value->where, "write it as for kubectl, such as pool=general,zone in (a,b)",
                     "bad selector '%s'", value->text);
            break;
        }
        g_auto(GStrv) words = g_strsplit_set(plain, ";,", -1);
        enum match_operator test = !*words[1]                   ? MATCH_EXISTS
                                   : strcmp(words[1], "!") == 0 ? MATCH_DOES_NOT_EXIST
                                   : strchr("!n", *words[1])    ? MATCH_NOT_IN
                                                                : MATCH_IN;
        struct requirement requirement = {catalog_intern(in->catalog, words[0]), test};
        symbol_array values = {0};
        for (char **word = words + 2; *word; word++)
            vec_push(&values, catalog_intern(in->catalog, g_strstrip(*word)));
        arena_keep(&in->catalog->arena, &requirement.values, &values);
        vec_push(&found, requirement);
    }
    arena_keep(&in->catalog->arena, &selector.requirements, &found);
    return selector;
}

label_set annotations_read(struct read_context *in, const struct doc *object)
{
    VEC(struct label) found = {0};
    DOC_EACH (entry, in->catalog->keeps_annotations ? field_map(doc_at(object, "metadata.annotations"), in->err) : NULL)
        if (!g_str_has_suffix(entry->key, "/last-applied-configuration"))
            vec_push(&found, (struct label){catalog_intern(in->catalog, entry->key), read_symbol(in, entry)});
    label_set annotations;
    arena_keep(&in->catalog->arena, &annotations, &found);
    return annotations;
}
