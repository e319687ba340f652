/* Parses the command line, and prints a command's help. */
#include "cli/arguments.h"

#include "scenario/recorded_settings.h"
#include "scenario/scenario_keys.h"

#define EACH_FLAG(flag, command) \
    for (size_t group = 0; group < FLAG_GROUP_LIMIT; group++) \
        for (const struct flag *flag = (command)->flags[group]; flag && flag->name; flag++)

static const char *help_hint(const struct command *command, char *buffer)
{
    return format_into(buffer, ERROR_TEXT_BYTES, "see 'podsim %s --help'; for example: %.*s", command->name,
                       (int)strcspn(command->example, "\n"), command->example);
}
#define HELP_HINT(command) help_hint(command, (char[ERROR_TEXT_BYTES]){0})

static const struct flag *find_flag(const struct command *command, const char *name, struct error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH_FLAG (flag, command) {
        if (strcmp(flag->name, name) == 0 || (flag->letter && name[1] == flag->letter && !name[2]))
            return flag;
        g_ptr_array_add(names, (char *)flag->name + 2);
    }
    g_ptr_array_add(names, NULL);
    const char *nearest = nearest_name(name + strspn(name, "-"), (const char *const *)names->pdata);
    error_at(err, (struct where){0}, nearest ? FORMAT("did you mean '--%s'?", nearest) : HELP_HINT(command),
             "%s has no flag '%s'", command->name, name);
    return NULL;
}

/* Returns how many words of the command line the flag used. */
static size_t parse_flag(struct arguments *arguments, char *const *words, struct error *err)
{
    /* A number may follow a one-letter flag directly, as in -j4. */
    bool is_joined = words[0][1] != '-' && g_ascii_isdigit(words[0][2]);
    const char *equals = is_joined ? words[0] + 1 : strchr(words[0], '=');
    g_autofree char *name = g_strndup(words[0], is_joined ? 2 : strcspn(words[0], "="));
    const struct flag *flag = find_flag(arguments->command, name, err);
    if (!flag)
        return 1;
    struct where where = {flag->name, 0};
    const char *text = equals ? equals + 1 : flag->value ? words[1] : "true";
    if (!text || !*text || (!equals && g_str_has_prefix(text, "--")))
        error_at(err, where, FORMAT("write %s %s: %s", flag->name, flag->value ? flag->value : "alone", flag->help),
                 "this flag needs a value");
    else if (equals && !flag->value)
        error_at(err, where, "give it alone, or leave it out", "this flag takes no value");
    else if (flag->repeats)
        doc_append(doc_ensure(&arguments->arena, arguments->flags, flag->name, DOC_LIST), NULL,
                   doc_new_scalar(&arguments->arena, text, where));
    else if (flag->value && flag_value(arguments, flag->name) &&
             strcmp(flag_value(arguments, flag->name)->text, text) != 0)
        error_at(err, where,
                 strcmp(flag->name, "--config") == 0 ? "keep one, or use 'podsim compare'" : "keep one of them",
                 "this flag is given twice");
    else
        doc_put(arguments->flags, flag->name, doc_new_scalar(&arguments->arena, text, where));
    return flag->value && !equals && text ? 2 : 1;
}

const char *arguments_for_record(struct arguments *arguments)
{
    struct arena *arena = &arguments->arena;
    char **argv = arguments->words;
    g_autoptr(GString) line = g_string_new("podsim");
    for (char **word = argv + 1; *word; word++) {
        if (g_str_has_prefix(*word, "--shard") || strcmp(word[-1], "--shard") == 0)
            continue;
        size_t flag_length = g_str_has_prefix(*word, "--") && strchr(*word, '=') ? strcspn(*word, "=") + 1 : 0;
        const char *value = *word + flag_length;
        /* The value of --config may be a whole inline configuration, which can hold credentials too. */
        const char *kept =
            *value == '{' ? assignment_for_record(arena, arena_format(arena, "config=%s", value)) + strlen("config=")
                          : assignment_for_record(arena, value);
        bool is_setting = *value != '{' || g_str_has_prefix(word[flag_length ? 0 : -1], "--config");
        const char *shown = arena_format(arena, "%.*s%s", (int)flag_length, *word, is_setting ? kept : value);
        g_autofree char *quoted = g_shell_quote(shown);
        g_string_append_printf(
            line, " %s", g_regex_match_simple("^[-A-Za-z0-9_./=,:+@]+\\z", shown, G_REGEX_RAW, 0) ? shown : quoted);
    }
    return arena_text(arena, line->str, line->len);
}

bool arguments_parse(const struct command *command, char **argv, struct arguments *arguments, struct error *err)
{
    *arguments = (struct arguments){command};
    struct where nowhere = {0};
    arguments->words = argv;
    arguments->operands = doc_new(&arguments->arena, DOC_LIST, nowhere);
    arguments->flags = doc_new(&arguments->arena, DOC_MAP, nowhere);
    bool past_flags = false;
    for (char **word = argv + (strchr(command->name, ' ') ? 3 : 2); *word; word++) {
        if (past_flags || **word != '-' || !(*word)[1])
            doc_append(arguments->operands, NULL, doc_new_scalar(&arguments->arena, *word, nowhere));
        else if (strcmp(*word, "--") == 0)
            past_flags = true;
        else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0)
            arguments->wants_help = true;
        else
            word += parse_flag(arguments, word, err) - 1;
    }
    size_t count = doc_count(arguments->operands);
    if (count > command->max_operands)
        error_at(err, nowhere, HELP_HINT(command), "%s does not know what to do with '%s'", command->name,
                 arguments_operand(arguments, command->max_operands)->text);
    if (count < command->min_operands && !arguments->wants_help)
        error_at(err, nowhere, HELP_HINT(command), "%s needs %s", command->name, command->operands);
    return !failed(err);
}

const struct doc *arguments_operand(const struct arguments *arguments, size_t index)
{
    DOC_EACH (operand, arguments->operands)
        if (!index--)
            return operand;
    return NULL;
}

const struct doc *flag_required(const struct arguments *arguments, const char *name, struct error *err)
{
    if (!flag_value(arguments, name))
        error_at(err, (struct where){0}, HELP_HINT(arguments->command), "%s needs %s", arguments->command->name, name);
    return flag_value(arguments, name);
}

void flags_refuse(const struct arguments *arguments, const char *const *names, const char *why, struct error *err)
{
    for (; *names; names++)
        if (flag_value(arguments, *names))
            error_at(err, (struct where){*names, 0}, "leave it out", "this flag cannot apply: %s", why);
}

void command_print_help(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: podsim %s %s%s[FLAG...]\n\n%s\n", command->name, command->operands,
            *command->operands ? " " : "", command->description);
    if (command->print_choices)
        command->print_choices(out);
    fputs("\nFlags:\n", out);
    EACH_FLAG (flag, command) {
        const char *usage = FORMAT("%s%s %s", flag->letter ? FORMAT("-%c, ", flag->letter) : "", flag->name,
                                   flag->value ? flag->value : "");
        const struct key *key = flag->key && flag->value ? key_find(scenario_keys, flag->key) : NULL;
        fprintf(out, "  %-24s %s%s%s\n", usage, flag->help,
                key && key->fallback ? FORMAT(" (default: %s)", key->fallback) : "", flag->repeats ? " (repeats)" : "");
    }
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);
    fprintf(out, "\nExample%s:\n", examples[1] ? "s" : "");
    for (char **example = examples; *example; example++)
        fprintf(out, "  %s\n", *example);
}

void print_warnings(const struct warnings *warnings, struct warnings *already_printed)
{
    size_t before = already_printed->texts.count;
    warnings_append(already_printed, warnings);
    for (size_t i = before; i < already_printed->texts.count; i++)
        fprintf(stderr, "warning: %s\n", already_printed->texts.items[i]);
}
