/* Reads and looks up the descriptions of custom kinds. See docs/custom-kinds.md. */
#include "readers/dumps/custom/descriptions.h"

#include "bundled_kinds.h"
#include "text/doc_reader.h"

static const struct {
    const char *file, *yaml;
} bundled[] = {BUNDLED_KINDS};

bool is_kind_description(const struct doc *object)
{
    /* One with a mistake in its first two lines is known by its keys, so that it is refused and not ignored. */
    return (doc_text_is(object, "apiVersion", "podsim/v1") && doc_text_is(object, "kind", "CustomKind")) ||
           (doc_get(object, "describes") && doc_get(object, "makes"));
}

void kind_descriptions_add(kind_descriptions *descriptions, struct arena *arena, const struct doc *description,
                           struct error *err)
{
    field_strict_map(description,
                     NAMES("apiVersion", "kind", "metadata", "describes", "anchors", "unless", "pods", "makes"), err);
    field_choice(field_required(description, "apiVersion", err), 0, NAMES("podsim/v1"), err);
    field_choice(field_required(description, "kind", err), 0, NAMES("CustomKind"), err);
    if (!doc_text_is(description, "makes", "unknown"))
        field_list(field_required(description, "makes", err), err);
    DOC_EACH (name, field_list(field_required(description, "describes", err), err))
        if (!strchr(field_text(name, "", err), '.'))
            error_at(err, name->where, "write it like Rollout.argoproj.io", "this kind lacks its API group");
        else if (!g_regex_match_simple("^[A-Z][A-Za-z0-9]*(\\.[-a-z0-9]+)+$", name->text, G_REGEX_RAW, 0))
            error_at(err, name->where,
                     "write the resource's kind as it is spelt there, and then its apiVersion up to the slash, like "
                     "Rollout.argoproj.io",
                     "'%s' is not a kind with its API group", name->text);
    if (!failed(err))
        vec_push(descriptions, doc_copy(arena, description));
}

void kind_descriptions_add_bundled(kind_descriptions *descriptions, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(bundled) && !failed(err); i++)
        kind_descriptions_add(descriptions, arena,
                              doc_read_text(bundled[i].yaml, (struct where){bundled[i].file, 1}, arena, err), err);
}

bool kind_descriptions_name(const kind_descriptions *descriptions, const char *kind)
{
    FOR_EACH (description, *descriptions)
        DOC_EACH (name, doc_first(doc_get(*description, "makes")) ? doc_get(*description, "describes") : NULL)
            if (g_str_has_prefix(name->text, kind) && name->text[strlen(kind)] == '.')
                return true;
    return false;
}

const struct doc *kind_descriptions_find(const kind_descriptions *descriptions, const struct doc *object)
{
    const char *version = doc_text_at(object, "apiVersion");
    const char *wanted = FORMAT("%s.%.*s", doc_text_at(object, "kind"), (int)strcspn(version, "/"), version);
    FOR_EACH (description, *descriptions)
        DOC_EACH (name, doc_get(*description, "describes"))
            if (strcmp(name->text, wanted) == 0)
                return *description;
    return NULL;
}
