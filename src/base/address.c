/* Removes credentials from URLs, so that they can be printed and stored. */
#include "base/address.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* A URL parser would refuse a password with an unescaped '/' or '#' in it. People write such passwords, and they are
 * secrets all the same, so everything between the scheme and the last '@' is removed. */
char *address_without_credentials(const char *address)
{
    size_t scheme = strspn(address, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.");
    scheme = g_str_has_prefix(address + scheme, "://") ? scheme + strlen("://") : 0;
    const char *host = strrchr(address, '@') ? strrchr(address, '@') + 1 : address + scheme;
    /* An '@' after a '?' may end a password or belong to the query, so what follows it is not safe to show. */
    size_t length = memchr(address, '?', (size_t)(host - address)) ? 0 : strcspn(host, "?#");
    return g_strdup_printf("%.*s%.*s", (int)scheme, address, (int)length, host);
}

static gboolean append_address(const GMatchInfo *match, GString *out, void *unused)
{
    g_autofree char *address = g_match_info_fetch(match, 0), *shown = address_without_credentials(address);
    g_string_append(out, shown);
    return false;
}

char *text_without_credentials(const char *text)
{
    if (!strstr(text, "://"))
        return g_strdup(text);
    /* An address ends at a blank or a quote, unless that is inside its password. */
    g_autoptr(GRegex) addresses =
        g_regex_new("://((?:(?!://)[^\\s\"])*@)?(?:(?!\\w+://)[^\\s\"',])*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(addresses, text, -1, 0, 0, append_address, NULL, NULL);
}
