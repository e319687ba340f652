/* Splits names into words, and replaces each word with a serial number such as x12. */
#include "writers/aliases.h"

#include "base/hash.h"
#include "model/resource_quota.h"
#include "writers/well_known.h"

enum {
    SMALL_NUMBER_DIGITS = 4,
    MINUTE_DIGITS = 8, /* A CronJob names its Jobs after the minute since 1970. */
};

/* WORD_ENDS separate the words of a name. NAME_ENDS also end a whole name: ~ comes before the number of a copy, #
 * before the number of one of a row's pods, and _ stands between the zones of a volume. */
#define WORD_ENDS "-:/|" NAME_ENDS
#define NAME_ENDS "~#_"

static size_t serial_number(struct aliases *aliases, uint64_t key)
{
    return map_number(&aliases->numbers, key) + 1;
}

/* Hashes the word of `length` bytes at `word` together with the word before it in `name`. */
static uint64_t word_pair(const char *name, const char *word, size_t length)
{
    const char *start = word - (word > name);
    while (start > name && !strchr(WORD_ENDS, start[-1]))
        start--;
    return XXH3_64bits(start, (size_t)(word - start) + length);
}

void aliases_expect_owner(struct aliases *aliases, const char *name)
{
    const char *dash = strrchr(name, '-');
    if (aliases->are_used && dash && g_ascii_isdigit(dash[1]))
        map_put(&aliases->numbered, word_pair(name, dash + 1, strlen(dash + 1)), aliases);
}

/* A small number at the end of a name, or of its owner's name, stays. It may be a StatefulSet's ordinal, or be compared
 * with another number. */
static bool keeps_number(const struct aliases *aliases, const char *name, const char *word, size_t length)
{
    return length <= SMALL_NUMBER_DIGITS &&
           (strchr(NAME_ENDS, word[length]) || map_get(&aliases->numbered, word_pair(name, word, length)));
}

static void append_word(struct aliases *aliases, GString *alias, const char *name, const char *word, size_t length)
{
    g_autofree char *text = g_strndup(word, length);
    bool is_number = strspn(text, "0123456789") == length;
    if (is_number ? keeps_number(aliases, name, word, length) : is_well_known_name(text))
        g_string_append(alias, text);
    else if (is_number && length >= MINUTE_DIGITS)
        g_string_append_printf(alias, "%0*zu", MINUTE_DIGITS, serial_number(aliases, hash_text(0, text)));
    else
        g_string_append_printf(alias, "x%zu", serial_number(aliases, hash_text(0, text)));
}

static void append_name(struct aliases *aliases, GString *alias, const char *name)
{
    if (is_well_known_name(name)) {
        g_string_append(alias, name);
        return;
    }
    for (const char *word = name; *word;) {
        size_t length = strcspn(word, WORD_ENDS);
        if (length)
            append_word(aliases, alias, name, word, length);
        else
            g_string_append_c(alias, *word);
        word += MAX(length, 1);
    }
}

const char *alias_of(struct aliases *aliases, struct arena *arena, const char *name)
{
    if (!aliases->are_used)
        return name;
    g_autoptr(GString) alias = g_string_new(NULL);
    for (const char *rest = name; *rest;) {
        g_autofree char *first = g_strndup(rest, strcspn(rest, " ,"));
        append_name(aliases, alias, first);
        rest += strlen(first);
        if (*rest)
            g_string_append_c(alias, *rest++);
    }
    return arena_text(arena, alias->str, alias->len);
}

const char *alias_of_value(struct aliases *aliases, struct arena *arena, const char *text)
{
    return !aliases->are_used || is_well_known_value(text) ? text : alias_of(aliases, arena, text);
}

const char *alias_of_resource(struct aliases *aliases, struct arena *arena, const char *name)
{
    const char *infix = strstr(name, STORAGE_CLASS_INFIX);
    if (infix && quota_counted_kind(infix + strlen(STORAGE_CLASS_INFIX)))
        return arena_format(arena, "%s%s", alias_of(aliases, arena, FORMAT("%.*s", (int)(infix - name), name)), infix);
    static const char of_class[] = "deviceclass.resource.kubernetes.io/";
    if (g_str_has_prefix(name, of_class))
        return arena_format(arena, "%s%s", of_class, alias_of(aliases, arena, name + strlen(of_class)));
    infix = strstr(name, ".deviceclass.resource.k8s.io/devices");
    if (infix && !infix[strlen(".deviceclass.resource.k8s.io/devices")])
        return arena_format(arena, "%s%s", alias_of(aliases, arena, FORMAT("%.*s", (int)(infix - name), name)), infix);
    int prefix =
        g_str_has_prefix(name, "requests.") || g_str_has_prefix(name, "limits.") ? (int)strcspn(name, ".") + 1 : 0;
    if (!aliases->are_used || is_well_known_resource(name + prefix))
        return name;
    return arena_format(arena, "%.*s%s", prefix, name, alias_of(aliases, arena, name + prefix));
}

uint64_t alias_of_hash(struct aliases *aliases, uint64_t hash)
{
    return aliases->are_used ? serial_number(aliases, hash) : hash;
}

void aliases_free(struct aliases *aliases)
{
    map_free(&aliases->numbers);
    map_free(&aliases->numbered);
}
