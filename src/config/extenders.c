/* Reads the `extenders` of a configuration. Mirrors buildExtenders in pkg/scheduler/scheduler.go, and
 * NewHTTPExtender in pkg/scheduler/extender.go. */
#include "base/address.h"
#include "base/clock.h"
#include "build_options.h"
#include "config/stages.h"
#include "plugins/extenders/extender.h"
#include "text/number.h"

enum { EXTENDER_LIMIT = 16 };

/* Returns NULL if the value is absent or empty. */
static const char *read_text(struct read_context *in, const struct doc *map, const char *key)
{
    return *field_text(doc_get(map, key), "", in->err) ? read_symbol(in, doc_get(map, key)) : NULL;
}

/* As in kube-scheduler, enableHTTPS without a certificate authority does not verify the server. */
static struct tls_settings read_tls(struct read_context *in, const struct doc *extender)
{
    const struct doc *doc = field_strict_map(
        doc_get(extender, "tlsConfig"),
        NAMES("insecure", "serverName", "caFile", "certFile", "keyFile", "caData", "certData", "keyData"), in->err);
    struct tls_settings tls = {field_bool(doc_get(doc, "insecure"), false, in->err)};
    for (size_t i = 0; i < COUNT_OF(tls.files); i++) {
        tls.files[i] = read_text(in, doc, NAMES("caFile", "certFile", "keyFile")[i]);
        tls.data[i] = read_text(in, doc, NAMES("caData", "certData", "keyData")[i]);
    }
    tls.is_insecure |= !tls.files[0] && !tls.data[0] &&
                       (field_bool(doc_get(extender, "enableHTTPS"), false, in->err) ||
                        field_bool(doc_get(extender, "enableHttps"), false, in->err));
    if (read_text(in, doc, "serverName"))
        warnings_add(in->warnings, "%s: serverName is not used; the certificate must be for the host in urlPrefix",
                     PLACE(doc->where));
    return tls;
}

/* A bare number is in nanoseconds, as a Policy file writes it. */
static int64_t read_timeout_us(const struct doc *value, struct error *err)
{
    int64_t nanoseconds = 0;
    bool is_number = value && value->kind == DOC_SCALAR && number_parse_integer(value->text, &nanoseconds);
    int64_t timeout_us = is_number ? nanoseconds / 1000 : field_duration_us(value, 0, err);
    if (is_number && nanoseconds && timeout_us < MILLISECOND_US)
        error_at(err, value->where, "write it with a unit, such as 5s", "a bare httpTimeout is in nanoseconds");
    return timeout_us ? timeout_us : 5 * SECOND_US;
}

static struct extender read_extender(struct read_context *in, const struct doc *doc)
{
    field_strict_map(doc,
                     NAMES("urlPrefix", "filterVerb", "prioritizeVerb", "preemptVerb", "bindVerb", "weight",
                           "httpTimeout", "enableHTTPS", "enableHttps", "tlsConfig", "nodeCacheCapable", "ignorable",
                           "managedResources"),
                     in->err);
    const char *url = field_text(field_required(doc, "urlPrefix", in->err), "", in->err);
    size_t length = strlen(url);
    while (length && url[length - 1] == '/')
        length--;
    const char *prefix = arena_text(&in->catalog->arena, url, length);
    g_autofree char *address = address_without_credentials(prefix);
    struct extender extender = {prefix,
                                catalog_intern(in->catalog, address),
                                read_text(in, doc, "filterVerb"),
                                read_text(in, doc, "prioritizeVerb"),
                                read_text(in, doc, "preemptVerb"),
                                read_text(in, doc, "bindVerb"),
                                field_integer(doc_get(doc, "weight"), 0, 0, TOTAL_WEIGHT_LIMIT, in->err),
                                read_timeout_us(doc_get(doc, "httpTimeout"), in->err),
                                field_bool(doc_get(doc, "nodeCacheCapable"), false, in->err),
                                field_bool(doc_get(doc, "ignorable"), false, in->err),
                                .tls = read_tls(in, doc)};
    if (!g_str_has_prefix(url, "http://") && !g_str_has_prefix(url, "https://"))
        error_at(in->err, doc->where, "begin it with http:// or https://", "bad urlPrefix '%s'", address);
    if (extender.prioritize_verb && !extender.weight)
        error_at(in->err, doc->where, "add weight: 1", "an extender that prioritizes must have a positive weight");
    READ_LIST(
        in, int, extender.managed_resources, item, doc_get(doc, "managedResources"),
        catalog_resource(in->catalog,
                         doc_text_at(field_strict_map(item, NAMES("name", "ignoredByScheduler"), in->err), "name"),
                         item->where, in->err));
    return extender;
}

void profile_add_extenders(struct read_context *in, const struct doc *list, bool send_state, struct profile *profile)
{
    VEC(struct extender) found = {0};
    size_t binders = 0, required_count = 0;
    DOC_EACH (doc, list) {
        struct extender extender = read_extender(in, doc);
        /* The ignorable extenders go after all the others. */
        size_t place = extender.is_ignorable ? found.count : required_count++;
        vec_insert(&found, place, extender);
        profile->extenders_choose |= extender.filter_verb || extender.prioritize_verb;
        if (extender.bind_verb && binders++)
            error_at(in->err, doc->where, "keep bindVerb on one", "only one extender can implement bind");
        if (found.count > EXTENDER_LIMIT)
            error_at(in->err, doc->where, "use fewer", "the extenders are past the limit of %d", EXTENDER_LIMIT);
    }
    struct extenders *extenders = arena_new(&in->catalog->arena, struct extenders, 1);
    extenders->send_state = send_state;
    arena_keep(&in->catalog->arena, &extenders->all, &found);
#if HAVE_EXTENDERS
    profile->plugins[profile->plugin_count++] = (struct profile_plugin){&plugin_extenders, extenders};
    profile->has_extenders = true;
#else
    error_at(in->err, list->where,
             "build podsim with -Dextenders=true, which needs libcurl; or run without them, with --skip-unknown in "
             "place of --allow-extenders",
             "this podsim was built with -Dextenders=false, so it cannot call extenders");
#endif
}
