/* Evaluates expressions. A string that begins with $ is a path, a map whose key begins with $ is an operator, and
 * anything else stands for itself. Absent values are left out of the lists and maps that would hold them. */
#include "readers/dumps/custom/expression.h"

#include <math.h>
#include <string.h>

#include "text/field.h"

enum operator_kind { FIRST, IF, IN, EACH, MERGE, ENTRY, JOIN, SUM, PRODUCT, MIN_OF, MAX_OF, FLOOR, MEBIBYTES, LOWER };

static const char *const operators[] = {"$first",   "$if",  "$in",  "$each",  "$merge",     "$entry", "$join", "$sum",
                                        "$product", "$min", "$max", "$floor", "$mebibytes", "$lower", NULL};

/* The largest magnitude of a number. Whole numbers up to here are exact in a double. */
static const double number_limit = 1e15;

bool expression_is_true(const struct doc *value)
{
    if (!value || value->kind != DOC_SCALAR)
        return value && value->first;
    struct error no_boolean = {0};
    return field_bool(value, true, &no_boolean) ||
           (failed(&no_boolean) && !g_strv_contains(NAMES("", "0"), value->text));
}

/* Follows a path such as spec.sparkConf[spark.executor.memory]. Brackets enclose a key that has dots. */
static struct doc *follow(const struct expression_scope *scope, const char *path)
{
    if (strcmp(path, "key") == 0 && scope->item)
        return doc_new_string(scope->arena, scope->item->key ? scope->item->key : FORMAT("%zu", scope->index),
                              scope->item->where);
    const struct doc *at = scope->object;
    for (const char *step = path; at && *step;) {
        bool is_enclosed = *step == '[';
        size_t length = strcspn(step + is_enclosed, is_enclosed ? "]" : ".[");
        const char *key = FORMAT("%.*s", (int)length, step + is_enclosed);
        at = step == path && strcmp(key, "item") == 0 ? scope->item : doc_get(field_map(at, scope->err), key);
        step += is_enclosed + length;
        step += is_enclosed && *step;
        step += *step == '.';
    }
    return at ? doc_copy(scope->arena, at) : NULL;
}

static struct doc *number_doc(const struct expression_scope *scope, double number)
{
    return doc_new_scalar(scope->arena, FORMAT("%.15g", number), scope->object->where);
}

static double number_of(const struct expression_scope *scope, const struct doc *value)
{
    double number = doc_number_at(value, "");
    if (fabs(number) <= number_limit)
        return number;
    error_at(scope->err, value->where, "write a plain number, such as 3", "bad number '%s'",
             field_text(value, "", scope->err));
    return 0;
}

/* Reads a size as the JVM writes it, such as 512m or 4g. A number without a unit is in mebibytes, as in Spark. */
static double mebibytes_of(const struct expression_scope *scope, const struct doc *value)
{
    static const char units[] = "bkmgt";
    const char *text = field_text(value, "", scope->err);
    if (!g_regex_match_simple("^[0-9]{1,12}(b|[kmgt]b?)?$", text, G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        error_at(scope->err, value->where, "write it like 512m or 4g", "bad memory size '%s'", text);
        return 0;
    }
    char *unit = NULL;
    double amount = g_ascii_strtod(text, &unit);
    return *unit ? floor(ldexp(amount, 10 * ((int)(strchr(units, g_ascii_tolower(*unit)) - units) - 2))) : amount;
}

static struct doc *calculate(const struct expression_scope *scope, enum operator_kind kind, const struct doc *values)
{
    double result = kind == PRODUCT ? 1 : 0;
    DOC_EACH (value, values) {
        double number = kind == MEBIBYTES ? mebibytes_of(scope, value) : number_of(scope, value);
        if (kind == SUM)
            result += number;
        else if (kind == PRODUCT)
            result *= number;
        else if (kind == FLOOR)
            result = floor(number);
        else if (value == values->first || (kind == MIN_OF ? number < result : number > result))
            result = number;
    }
    return values->first ? number_doc(scope, result) : NULL;
}

static const struct doc *item_named(const struct doc *list, const char *name)
{
    DOC_EACH (item, list)
        if (*name && doc_text_is(item, "name", name))
            return item;
    return NULL;
}

/* Merges maps by key, and lists by the names of their items, as a strategic merge patch does for containers. */
static void merge_into(struct arena *arena, struct doc *base, const struct doc *overlay)
{
    DOC_EACH (child, overlay) {
        bool is_map = base->kind == DOC_MAP;
        struct doc *known =
            (struct doc *)(is_map ? doc_get(base, child->key) : item_named(base, doc_text_at(child, "name")));
        if (known && known->kind == child->kind && child->kind >= DOC_LIST)
            merge_into(arena, known, child);
        else if (is_map)
            doc_put(base, arena_format(arena, "%s", child->key), doc_copy(arena, child));
        else
            doc_append(base, NULL, doc_copy(arena, child));
    }
}

static struct doc *merge(const struct expression_scope *scope, const struct doc *values)
{
    struct doc *merged = values->first ? doc_copy(scope->arena, values->first) : NULL;
    for (const struct doc *value = merged ? values->first->next : NULL; value; value = value->next) {
        if (merged->kind == DOC_LIST                                        ? field_list(value, scope->err)
            : field_map(merged, scope->err) && field_map(value, scope->err) ? value
                                                                            : NULL)
            merge_into(scope->arena, merged, value);
    }
    return merged;
}

static struct doc *entry_of(const struct expression_scope *scope, const struct doc *values)
{
    if (doc_count(values) != 2)
        return NULL;
    struct doc *map = doc_new(scope->arena, DOC_MAP, scope->object->where);
    doc_append(map, field_text(values->first, "", scope->err), doc_copy(scope->arena, values->last));
    return map;
}

static struct doc *join(const struct expression_scope *scope, bool lowers, const struct doc *values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    DOC_EACH (value, values)
        g_string_append(text, field_text(value, "", scope->err));
    return doc_new_string(scope->arena, (lowers ? g_string_ascii_down(text) : text)->str, scope->object->where);
}

/* Appends the value of `body` for each item of the list or map that `source` gives. */
static void append_each(const struct expression_scope *scope, struct doc *list, const struct doc *source,
                        const struct doc *body)
{
    const struct doc *items = expression_evaluate(scope, source);
    size_t index = 0;
    DOC_EACH (item, items && items->kind == DOC_MAP ? items : field_list(items, scope->err)) {
        struct expression_scope inner = *scope;
        inner.item = item;
        inner.index = index++;
        struct doc *value = expression_evaluate(&inner, body);
        if (value)
            doc_append(list, NULL, value);
    }
}

/* Evaluates the items of a list. The values of an $each among them are spliced in. Sets `is_whole` to false if an item
 * is absent. */
static struct doc *evaluate_list(const struct expression_scope *scope, const struct doc *items, bool *is_whole)
{
    struct doc *list = doc_new(scope->arena, DOC_LIST, scope->object->where);
    DOC_EACH (item, items) {
        struct doc *value = expression_evaluate(scope, item);
        if (!value)
            *is_whole = false;
        else if (!doc_get(item, operators[EACH]))
            doc_append(list, NULL, value);
        else
            DOC_EACH (made, value)
                doc_append(list, NULL, doc_copy(scope->arena, made));
    }
    return list;
}

static bool has_arguments(const struct expression_scope *scope, enum operator_kind kind, const struct doc *arguments)
{
    size_t count = doc_count(arguments), least = kind == IF || kind == IN || kind == EACH || kind == ENTRY ? 2 : 1,
           most = kind == IF                      ? 3
                  : kind == EACH || kind == ENTRY ? 2
                  : kind >= FLOOR                 ? 1
                                                  : SIZE_MAX;
    if (arguments->kind == DOC_LIST && count >= least && count <= most && !arguments->next)
        return true;
    return error_at(scope->err, arguments->where,
                    "an operator is alone in its map and takes a list, as in {$first: [$spec.replicas, 1]}",
                    "%s has the wrong arguments", operators[kind]);
}

static struct doc *apply(const struct expression_scope *scope, enum operator_kind kind, const struct doc *arguments)
{
    const struct doc *first = arguments->first;
    struct doc *result = NULL;
    if (kind == FIRST) {
        for (const struct doc *argument = first; argument && !result; argument = argument->next)
            result = expression_evaluate(scope, argument);
        return result;
    }
    if (kind == IF)
        return expression_evaluate(scope, expression_is_true(expression_evaluate(scope, first)) ? first->next
                                                                                                : first->next->next);
    if (kind == EACH) {
        append_each(scope, result = doc_new(scope->arena, DOC_LIST, scope->object->where), first, first->next);
        return result;
    }
    if (kind == IN) {
        const char *text = field_text(expression_evaluate(scope, first), NULL, scope->err);
        bool is_in = false;
        for (const struct doc *choice = first->next; text && choice; choice = choice->next)
            is_in |= g_strcmp0(text, field_text(expression_evaluate(scope, choice), NULL, scope->err)) == 0;
        return is_in ? doc_new_scalar(scope->arena, "true", scope->object->where) : NULL;
    }
    bool is_whole = true;
    const struct doc *values = evaluate_list(scope, arguments, &is_whole);
    if (!is_whole && (kind == JOIN || kind == LOWER || kind == SUM || kind == PRODUCT))
        return NULL;
    if (kind == JOIN || kind == LOWER)
        return join(scope, kind == LOWER, values);
    return kind == MERGE   ? merge(scope, values)
           : kind == ENTRY ? entry_of(scope, values)
                           : calculate(scope, kind, values);
}

struct doc *expression_evaluate(const struct expression_scope *scope, const struct doc *expression)
{
    if (!expression || expression->kind == DOC_NULL || failed(scope->err))
        return NULL;
    if (expression->kind == DOC_LIST)
        return evaluate_list(scope, expression, &(bool){true});
    if (expression->kind == DOC_SCALAR && *expression->text == '$')
        return follow(scope, expression->text + 1);
    if (expression->kind == DOC_SCALAR)
        return (expression->quoted ? doc_new_string : doc_new_scalar)(scope->arena, expression->text,
                                                                      scope->object->where);
    const struct doc *first = expression->first;
    if (first && *first->key == '$') {
        for (enum operator_kind kind = FIRST; operators[kind]; kind++)
            if (strcmp(operators[kind], first->key) == 0)
                return has_arguments(scope, kind, first) ? apply(scope, kind, first) : NULL;
        error_unknown(scope->err, first->where, "operator", first->key, operators);
        return NULL;
    }
    struct doc *map = doc_new(scope->arena, DOC_MAP, scope->object->where);
    DOC_EACH (entry, expression) {
        struct doc *value = expression_evaluate(scope, entry);
        if (value)
            doc_put(map, entry->key, value);
    }
    /* A map of which every value is absent is absent too. */
    return map->first || !first ? map : NULL;
}
