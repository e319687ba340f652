/* Collects warnings, without duplicates and without the credentials in any URL. */
#include "base/warnings.h"

#include <stdarg.h>

#include "base/address.h"
#include "base/hash.h"

bool warnings_have(const struct warnings *warnings, const char *topic)
{
    return map_get(&warnings->topics, hash_text(0, topic));
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    warnings_add_once(warnings, text, "%s", text);
}

void warnings_add_once(struct warnings *warnings, const char *topic, const char *format, ...)
{
    if (warnings_have(warnings, topic))
        return;
    map_put(&warnings->topics, hash_text(0, topic), warnings);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    vec_push(&warnings->texts, text_without_credentials(text));
    va_end(arguments);
}

void warnings_append(struct warnings *warnings, const struct warnings *more)
{
    FOR_EACH (text, more->texts)
        warnings_add(warnings, "%s", *text);
}

void warnings_free(struct warnings *warnings)
{
    FOR_EACH (text, warnings->texts)
        g_free(*text);
    vec_free(&warnings->texts);
    map_free(&warnings->topics);
}
