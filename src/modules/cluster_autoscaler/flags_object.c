/* Reduces the autoscaler's Deployment or pod, or the ConfigMap of its priority expander, to an AutoscalerFlags object.
 * That has only the flags that podsim reads and the names of some others, so `convert` can write it. */
#include "modules/cluster_autoscaler/dumped_flags.h"

#include "modules/cluster_autoscaler/settings.h"
#include "text/doc_reader.h"

#define PROGRAM "cluster-autoscaler"

static const struct field fields[] = {
    {"from", FIELD_CHECKED},
    {"source", FIELD_NAME},
    FIELD_MAP("flags", {"flag", FIELD_CHECKED}, {"key", FIELD_CHECKED}, {"value", FIELD_CHECKED},
              {"label", FIELD_NAME}),
    FIELD_MAP("nodes", {"min", FIELD_VALUE}, {"max", FIELD_VALUE}, {"name", FIELD_NAME}, {"pool", FIELD_NAME}),
    FIELD_MAP("priorities", {"priority", FIELD_VALUE}, {"patterns", FIELD_NAME}),
    {"notModelled", FIELD_NAME},
    {"unreadable", FIELD_CHECKED},
    {0},
};

/* Flags that start like these cannot change what is scaled, so the user is not told of them. */
static const char *const irrelevant[] = {"address",
                                         "alsologtostderr",
                                         "aws-use-static",
                                         "cloud-",
                                         "cluster-name",
                                         "cordon-node-",
                                         "debugging-",
                                         "emit-",
                                         "estimator",
                                         "kube",
                                         "leader-elect",
                                         "log",
                                         "max-failing-",
                                         "max-inactivity",
                                         "namespace",
                                         "profiling",
                                         "record-",
                                         "status-config-",
                                         "stderrthreshold",
                                         "user-agent",
                                         "vmodule",
                                         "write-status-",
                                         NULL};

static bool is_program(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (!g_str_has_prefix(name, PROGRAM))
        return false;
    const char *rest = name + strlen(PROGRAM);
    return !*rest || *rest == ':' || *rest == '@' || g_str_has_prefix(rest, "-amd64") ||
           g_str_has_prefix(rest, "-arm64");
}

/* A container without a command line says nothing: `convert` and recordings leave that out. */
static const struct doc *find_container(const struct doc *pod)
{
    DOC_EACH (container, doc_at(pod, "spec.containers")) {
        const struct doc *command = doc_first(doc_get(container, "command"));
        if ((command || doc_get(container, "args")) &&
            (is_program(doc_text_at(container, "image")) || is_program(doc_text_at(command, ""))))
            return container;
    }
    return NULL;
}

/* Returns the words of the command line. A word with spaces in it may be a script for a shell, and is split. */
static GPtrArray *list_words(const struct doc *container)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *key = NAMES("command", "args"); *key; key++) {
        DOC_EACH (word, doc_get(container, *key)) {
            g_auto(GStrv) parts = NULL;
            if (word->text && *word->text != '-' && g_shell_parse_argv(word->text, NULL, &parts, NULL))
                for (char **part = parts; *part; part++)
                    g_ptr_array_add(words, g_strdup(*part));
            else if (word->text)
                g_ptr_array_add(words, g_strdup(word->text));
        }
    }
    return words;
}

/* The object that is being made. */
struct reduction {
    struct arena *arena;
    struct doc *object;
    struct where where;
};

static void put(const struct reduction *to, struct doc *map, const char *key, const char *text)
{
    doc_append(map, key, doc_new_scalar(to->arena, text, to->where));
}

static struct doc *list_of(const struct reduction *to, const char *key)
{
    return doc_ensure(to->arena, to->object, key, DOC_LIST);
}

static struct doc *add_item(const struct reduction *to, const char *key)
{
    return doc_append(list_of(to, key), NULL, doc_new(to->arena, DOC_MAP, to->where));
}

/* Returns the scenario's key for the flag, or NULL. */
static const struct key *key_of(const char *flag)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *letter = flag; *letter; letter++)
        if (*letter != '-')
            g_string_append_c(name, letter > flag && letter[-1] == '-' ? g_ascii_toupper(*letter) : *letter);
    const struct key *key = key_find(autoscaler_keys->keys, name->str);
    return key && key->type != KEY_MAP && strcmp(key->name, "enabled") != 0 ? key : NULL;
}

/* The value is MIN:MAX:NAME. On GCE the name is a URL, which ends in the group's name. */
static void add_node_group(const struct reduction *to, const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, ":", 3);
    guint64 min = 0, max = 0;
    if (g_strv_length(parts) < 3 || !g_ascii_string_to_unsigned(parts[0], 10, 0, NODE_LIMIT, &min, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, min, NODE_LIMIT, &max, NULL)) {
        put(to, list_of(to, "unreadable"), NULL, "nodes");
        return;
    }
    struct doc *group = add_item(to, "nodes");
    put(to, group, "min", FORMAT("%d", (int)min));
    put(to, group, "max", FORMAT("%d", (int)max));
    put(to, group, "name", strrchr(parts[2], '/') ? strrchr(parts[2], '/') + 1 : parts[2]);
    /* EKS calls a pool's group eks-POOL-UUID, and AKS calls it aks-POOL-NUMBER-vmss. */
    g_auto(GStrv) pieces = g_regex_split_simple(
        "^(?|eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|aks-(.+)-[0-9]+-vmss)$", parts[2], 0, 0);
    if (g_strv_length(pieces) > 1)
        put(to, group, "pool", pieces[1]);
}

static void add_flag(const struct reduction *to, const char *flag, const struct key *key, const char *value)
{
    if (key && !autoscaler_value_is_valid(key, value)) {
        put(to, list_of(to, "unreadable"), NULL, flag);
    } else if (key) {
        struct doc *item = add_item(to, "flags");
        put(to, item, "flag", flag);
        put(to, item, "key", key->name);
        put(to, item, key->type == KEY_TEXT ? "label" : "value", value);
    } else if (strcmp(flag, "nodes") == 0) {
        add_node_group(to, value);
    } else {
        for (const char *const *start = irrelevant; *start; start++)
            if (g_str_has_prefix(flag, *start))
                return;
        if (strlen(flag) > 1 && !flag[strspn(flag, "abcdefghijklmnopqrstuvwxyz-")])
            put(to, list_of(to, "notModelled"), NULL, flag);
    }
}

static void add_flags(const struct reduction *to, const struct doc *container)
{
    g_autoptr(GPtrArray) words = list_words(container);
    for (unsigned i = 0; i < words->len; i++) {
        char *word = words->pdata[i];
        if (*word != '-')
            continue;
        char *flag = word + strspn(word, "-"), *equals = strchr(flag, '=');
        if (equals)
            *equals = '\0';
        const struct key *key = key_of(g_strdelimit(flag, "_", '-'));
        const char *value = equals ? equals + 1 : "true";
        if (!equals && i + 1 < words->len && (key ? key->type != KEY_FLAG : strcmp(flag, "nodes") == 0))
            value = words->pdata[++i];
        add_flag(to, flag, key, value);
    }
}

/* Upstream ignores a ConfigMap that it cannot parse. */
static void add_priorities(const struct reduction *to, const struct doc *config_map)
{
    const struct doc *levels =
        doc_read_text(doc_text_at(config_map, "data.priorities"), to->where, to->arena, &(struct error){0});
    DOC_EACH (level, levels && levels->kind == DOC_MAP ? levels : NULL) {
        struct doc *item = add_item(to, "priorities");
        put(to, item, "priority", level->key);
        doc_append(item, "patterns", doc_copy(to->arena, level));
    }
}

static struct doc *derive(struct arena *arena, const struct doc *object, const char *kind)
{
    const char *name = doc_text_at(object, "metadata.name");
    const struct doc *container = NULL;
    if (strcmp(kind, "Pod") == 0 && !g_strv_contains(NAMES("Succeeded", "Failed"), doc_text_at(object, "status.phase")))
        container = find_container(object);
    else if (strcmp(kind, "Deployment") == 0 && !doc_text_is(object, "spec.replicas", "0"))
        container = find_container(doc_at(object, "spec.template"));
    if (!container && (strcmp(kind, "ConfigMap") != 0 || strcmp(name, PROGRAM "-priority-expander") != 0))
        return NULL;
    struct where where = (container ? container : object)->where;
    struct reduction to = {arena, doc_new(arena, DOC_MAP, where), where};
    put(&to, to.object, "from", kind);
    put(&to, to.object, "source", name);
    if (container)
        add_flags(&to, container);
    else
        add_priorities(&to, object);
    return to.object;
}

const struct object_kind dumped_flags_kinds[] = {
    {"AutoscalerFlags", "derived.podsim", fields, .derive = derive},
    {0},
};
