/* Reads the rules of `requests` from the scenario and from tables. */
#include "modules/right_sizing/rules.h"

#include "model/quantity.h"
#include "text/number.h"
#include "text/table.h"

enum { FACTOR_LIMIT = 1000 };

#define CHANGE_HELP "an amount, a share of today's such as `70%`, or a change such as `-30%`"

static const struct key rule_keys[] = {
    {"namespace", KEY_TEXT, NULL, "match the pods of this namespace"},
    {"workload", KEY_TEXT, NULL, "match the pods of this workload: `NAME` or `KIND/NAME`, also after `NAMESPACE/`"},
    {"label", KEY_STRING, NULL,
     "match the pods with these labels, or whose namespace has them: a selector such as `team=x`, or a map",
     .entries = EACH_IS(KEY_TEXT)},
    {"container", KEY_TEXT, NULL, "change only the container of this name", .otherwise = "the whole pod"},
    {"cpu", KEY_TEXT, NULL, "the new CPU request: " CHANGE_HELP},
    {"memory", KEY_TEXT, NULL, "the same for memory"},
    {"scale", KEY_NUMBER, NULL, "a factor for whichever of the two is not given", .min = 0.001, .max = FACTOR_LIMIT},
    {0},
};

const struct key right_sizing_keys[] = {
    {"requests", KEY_STRING, NULL,
     "[other requests for some pods](what-if.md#changing-requests): a rule, `vpa`, a CSV file, or a list of those",
     .keys = rule_keys, .items = EACH_IS(KEY_STRING, .keys = rule_keys)},
    {0},
};

static struct request_change read_change(struct read_context *in, const char *text, size_t index, struct where where)
{
    const char *what = index ? "memory" : "cpu";
    if (!*text)
        return (struct request_change){0};
    if (!g_str_has_suffix(text, "%")) {
        int64_t amount = quantity_read(text, index ? RESOURCE_MEMORY : RESOURCE_CPU, what, where, in->err);
        if (index)
            warn_if_tiny_memory(in, amount, where);
        return (struct request_change){REQUEST_SET, .amount = amount};
    }
    g_autofree char *digits = g_strstrip(g_strndup(text + (*text == '+'), strlen(text + (*text == '+')) - 1));
    double percent = 0, factor = 0;
    if (number_parse_real(g_strdelimit(digits, ",", '.'), &percent))
        factor = ((*text == '+' || *text == '-' ? 100 : 0) + percent) / 100;
    if (factor <= 0 || factor > FACTOR_LIMIT)
        error_at(in->err, where, "write a share of today's request such as 70%, or a change such as -30% or +20%",
                 "bad %s '%s'", what, text);
    return (struct request_change){REQUEST_SCALED, factor};
}

static symbol unless_empty(struct read_context *in, const char *text)
{
    return *text ? catalog_intern(in->catalog, text) : NULL;
}

/* Splits NAMESPACE/KIND/NAME. Of two parts, the first is a kind if it is one that has pods. */
static void read_workload(struct read_context *in, const char *text, struct sizing_rule *rule)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 3);
    for (char **part = parts; *part; part++) {
        bool is_kind = part > parts || g_ascii_isupper(**part);
        for (const char *const *kind = workload_kinds; *kind; kind++)
            is_kind |= g_ascii_strcasecmp(*part, *kind) == 0;
        *(!part[1] ? &rule->workload : is_kind ? &rule->kind : &rule->namespace) = unless_empty(in, *part);
    }
}

static struct sizing_rule read_rule(struct read_context *in, const struct doc *doc)
{
    struct key_map map = keys_open(rule_keys, doc, in->err);
    const struct doc *label = key_get(map, "label");
    struct sizing_rule rule = {
        .namespace = unless_empty(in, field_text(key_get(map, "namespace"), "", in->err)),
        .labels = label && label->kind == DOC_SCALAR ? selector_read_text(in, label) : selector_read_map(in, label),
        .container = unless_empty(in, field_text(key_get(map, "container"), "", in->err)),
        .where = doc->where,
    };
    read_workload(in, field_text(key_get(map, "workload"), "", in->err), &rule);
    for (size_t i = 0; i < SIZED_RESOURCES; i++) {
        rule.changes[i] = read_change(in, field_text(key_get(map, i ? "memory" : "cpu"), "", in->err), i, doc->where);
        if (!rule.changes[i].kind && key_get(map, "scale"))
            rule.changes[i] = (struct request_change){REQUEST_SCALED, key_number(map, "scale")};
    }
    if (!rule.changes[0].kind && !rule.changes[1].kind)
        error_at(in->err, doc->where, "give cpu, memory or scale, as in {namespace: shop, cpu: -30%}",
                 "this rule changes no request");
    return rule;
}

enum { WORKLOAD, NAMESPACE, KIND, CONTAINER, CPU_REQUEST, MEMORY_REQUEST };

struct table_reading {
    struct read_context *in;
    sizing_rules *rules;
    bool has_amounts; /* Some row gives a request. */
};

static void read_row(void *context, const struct table_row *row)
{
    struct table_reading *reading = context;
    struct read_context *in = reading->in;
    struct sizing_rule rule = {unless_empty(in, row->cells[NAMESPACE]), unless_empty(in, row->cells[KIND]),
                               .container = unless_empty(in, row->cells[CONTAINER]), .where = row->where};
    read_workload(in, row->cells[WORKLOAD], &rule);
    if (!rule.workload)
        error_at(row->err, row->where, "fill it in, or remove the row", "this row has no workload");
    for (size_t i = 0; i < SIZED_RESOURCES; i++) {
        if (table_is_missing(row, CPU_REQUEST + i))
            continue;
        rule.changes[i] = read_change(in, table_number(row, CPU_REQUEST + i), i, row->where);
        reading->has_amounts = true;
    }
    vec_push(reading->rules, rule);
}

static void read_table(void *context, struct source *source)
{
    struct table_reading *reading = context;
    struct table_layout layout = {NAMES("workload", "namespace", "kind", "container", "cpu", "memory"), 1};
    if (table_read(source, &layout, read_row, reading, reading->in->warnings, reading->in->err) &&
        !reading->has_amounts)
        error_at(reading->in->err, (struct where){source_where(source).file, 0},
                 "give each row a value in the column cpu or memory", "this table has no requests");
}

void sizing_rules_read(const struct module_loading *loading, const struct doc *entry, sizing_rules *rules)
{
    struct read_context *in = loading->in;
    struct provenance provenance = {0};
    if (entry->kind == DOC_MAP)
        vec_push(rules, read_rule(in, entry));
    else if (g_strcmp0(entry->text, "vpa") == 0)
        sizing_rules_read_recommendations(loading, entry->where, rules);
    else if (entry->text && !strpbrk(entry->text, "./") && !g_file_test(setting_path(in, entry), G_FILE_TEST_EXISTS))
        error_at(in->err, entry->where, "give a rule such as '{namespace: shop, cpu: -30%}', vpa, or a CSV file",
                 "bad requests '%s'", entry->text);
    else
        read_path(in, entry, &provenance, read_table, &(struct table_reading){in, rules});
    vec_append(&loading->scenario->inputs, provenance.files);
    provenance_free(&provenance);
}
