/* The lexical rules of CEL. */
#include "model/cel/scanner.h"

void scanner_fail(struct scanner *scanner, const char *problem)
{
    if (!scanner->problem)
        scanner->problem = arena_format(scanner->arena, "%s", problem);
    scanner->at = "";
}

void scanner_miss(struct scanner *scanner, const char *wanted)
{
    int shown = (int)strcspn(scanner->at, "\n");
    scanner_fail(scanner, *scanner->at ? FORMAT("%s is missing before \"%.*s\"", wanted, MIN(shown, 20), scanner->at)
                                       : FORMAT("%s is missing at the end", wanted));
}

char scanner_peek(struct scanner *scanner)
{
    while (g_ascii_isspace(*scanner->at) || g_str_has_prefix(scanner->at, "//"))
        scanner->at += *scanner->at == '/' ? strcspn(scanner->at, "\n") : 1;
    return *scanner->at;
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

bool scanner_take(struct scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    if (scanner_peek(scanner) != *text || strncmp(scanner->at, text, length) != 0 ||
        (is_in_name(*text) && is_in_name(scanner->at[length])))
        return false;
    scanner->at += length;
    return true;
}

void scanner_expect(struct scanner *scanner, const char *text)
{
    if (!scanner_take(scanner, text))
        scanner_miss(scanner, FORMAT("'%s'", text));
}

const char *scanner_name(struct scanner *scanner)
{
    if (!is_in_name(scanner_peek(scanner)) || g_ascii_isdigit(*scanner->at)) {
        scanner_miss(scanner, "a name or a value");
        return "";
    }
    const char *start = scanner->at;
    while (is_in_name(*scanner->at))
        scanner->at++;
    return arena_text(scanner->arena, start, (size_t)(scanner->at - start));
}

static int64_t read_number(struct scanner *scanner)
{
    const char *start = scanner->at;
    while (is_in_name(*scanner->at) || (*scanner->at == '.' && g_ascii_isdigit(scanner->at[1])))
        scanner->at++;
    const char *text = arena_text(scanner->arena, start, (size_t)(scanner->at - start));
    bool is_hex = g_str_has_prefix(text, "0x");
    gint64 number = 0;
    if (!g_ascii_string_to_signed(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, INT64_MAX, &number, NULL))
        scanner_fail(scanner, FORMAT("podsim knows only signed integers, and not the number %s", text));
    return number;
}

/* The scanner is at the backslash. */
static void read_escape(struct scanner *scanner, GString *text)
{
    static const char letters[] = "abfnrtv\\?\"'`", meanings[] = "\a\b\f\n\r\t\v\\?\"'`";
    char letter = *++scanner->at;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    if (simple) {
        g_string_append_c(text, meanings[simple - letters]);
        scanner->at++;
        return;
    }
    bool is_octal = g_ascii_isdigit(letter);
    size_t length = is_octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : g_ascii_tolower(letter) == 'x' ? 2 : 0;
    const char *start = scanner->at + (length && !is_octal);
    g_autofree char *digits = g_strndup(start, length);
    guint64 code = 0;
    if (strlen(digits) != length || !g_ascii_string_to_unsigned(digits, is_octal ? 8 : 16, 1, 0x10ffff, &code, NULL)) {
        scanner_fail(scanner, "a string has a bad escape; write a backslash as two");
        return;
    }
    g_string_append_unichar(text, (gunichar)code);
    scanner->at = start + length;
}

static const char *read_string(struct scanner *scanner, bool is_raw)
{
    const char *quote = scanner->at;
    size_t length = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    g_autoptr(GString) text = g_string_new(NULL);
    for (scanner->at += length; strncmp(scanner->at, quote, length) != 0;) {
        if (!*scanner->at || (*scanner->at == '\n' && length == 1)) {
            scanner_fail(scanner, "a string has no closing quote");
            return "";
        }
        if (*scanner->at == '\\' && !is_raw)
            read_escape(scanner, text);
        else
            g_string_append_c(text, *scanner->at++);
    }
    scanner->at += length;
    return arena_text(scanner->arena, text->str, text->len);
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

bool scanner_literal(struct scanner *scanner, struct cel_value *value)
{
    char next = scanner_peek(scanner);
    bool is_raw = g_ascii_tolower(next) == 'r' && is_quote(scanner->at[1]);
    scanner->at += is_raw;
    if (is_raw || is_quote(next))
        *value = (struct cel_value){CEL_STRING, .text = read_string(scanner, is_raw)};
    else if (g_ascii_isdigit(next))
        *value = (struct cel_value){CEL_INT, .number = read_number(scanner)};
    else if (scanner_take(scanner, "true") || scanner_take(scanner, "false"))
        *value = (struct cel_value){CEL_BOOL, .number = next == 't'};
    else
        return false;
    return true;
}
