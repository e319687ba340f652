/* Writes YAML with libyaml's emitter. */
#include "text/yaml_writer.h"

#include <yaml.h>

#include "base/check.h"

static int append(void *out, unsigned char *bytes, size_t count)
{
    g_string_append_len(out, (const char *)bytes, (gssize)count);
    return 1;
}

/* Whether a reader of YAML 1.1 would take the bare text for anything but a string. */
static bool needs_quotes(const char *text)
{
    return g_regex_match_simple("^([-+.0-9].*|y|n|yes|no|on|off|true|false|null|~|)$", text, G_REGEX_CASELESS, 0);
}

static int add_scalar(yaml_document_t *document, const char *text, bool is_string)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1); /* A flag may be any bytes, and libyaml takes only UTF-8. */
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)valid, -1,
                                    is_string && needs_quotes(valid) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                                     : YAML_ANY_SCALAR_STYLE);
}

static int add(yaml_document_t *document, const struct doc *doc)
{
    if (doc->kind < DOC_LIST)
        return add_scalar(document, doc->kind == DOC_NULL ? "null" : doc->text, doc->quoted);
    int node = doc->kind == DOC_LIST ? yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE)
                                     : yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    DOC_EACH (child, doc) {
        int value = add(document, child);
        CHECK(doc->kind == DOC_LIST
                  ? yaml_document_append_sequence_item(document, node, value)
                  : yaml_document_append_mapping_pair(document, node, add_scalar(document, child->key, true), value));
    }
    return node;
}

char *yaml_text(const struct doc *doc)
{
    GString *out = g_string_new(NULL);
    yaml_document_t document;
    yaml_emitter_t emitter;
    CHECK(yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1) && yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, 1);
    add(&document, doc);
    CHECK(yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter));
    yaml_emitter_delete(&emitter);
    return g_string_free(out, false);
}
