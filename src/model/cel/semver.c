/* Parses and orders semantic versions. */
#include "model/cel/semver.h"

#include "base/vec.h"

static const char digits[] = "0123456789";

/* Skips identifiers that are joined by dots. Returns NULL if one is empty, or is a number with a forbidden zero. */
static const char *skip_identifiers(const char *at, bool allows_leading_zero)
{
    do {
        const char *start = ++at;
        while (g_ascii_isalnum(*at) || *at == '-')
            at++;
        bool is_padded = *start == '0' && at - start > 1 && start + strspn(start, digits) == at;
        if (at == start || (is_padded && !allows_leading_zero))
            return NULL;
    } while (*at == '.');
    return at;
}

bool semver_parse(const char *text, struct semver *version)
{
    enum { MOST_DIGITS = 18 };
    for (size_t i = 0; i < COUNT_OF(version->numbers); i++) {
        if (i && *text++ != '.')
            return false;
        size_t length = strspn(text, digits);
        if (!length || length > MOST_DIGITS || (length > 1 && *text == '0'))
            return false;
        version->numbers[i] = g_ascii_strtoll(text, NULL, 10);
        text += length;
    }
    version->rest = text;
    if (*text == '-')
        text = skip_identifiers(text, false);
    if (text && *text == '+')
        text = skip_identifiers(text, true);
    return text && !*text;
}

/* Numbers come before words, and a longer number is the greater one. */
static int compare_identifiers(const char *a, size_t a_length, const char *b, size_t b_length)
{
    bool a_is_word = strspn(a, digits) < a_length, b_is_word = strspn(b, digits) < b_length;
    if (a_is_word != b_is_word)
        return COMPARE(a_is_word, b_is_word);
    int order = a_is_word || a_length == b_length ? memcmp(a, b, MIN(a_length, b_length)) : 0;
    return order ? COMPARE(order, 0) : COMPARE(a_length, b_length);
}

int semver_compare(const char *left, const char *right)
{
    struct semver x = {.rest = ""}, y = {.rest = ""};
    semver_parse(left, &x);
    semver_parse(right, &y);
    for (size_t i = 0; i < COUNT_OF(x.numbers); i++)
        if (x.numbers[i] != y.numbers[i])
            return COMPARE(x.numbers[i], y.numbers[i]);
    const char *a = x.rest, *b = y.rest;
    if (*a != '-' || *b != '-') /* A release comes after its pre-releases. */
        return COMPARE(*a != '-', *b != '-');
    do {
        size_t a_length = strcspn(++a, ".+"), b_length = strcspn(++b, ".+");
        int order = compare_identifiers(a, a_length, b, b_length);
        if (order)
            return order;
        a += a_length;
        b += b_length;
    } while (*a == '.' && *b == '.');
    return COMPARE(*a == '.', *b == '.');
}
