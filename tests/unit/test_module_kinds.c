/* A module's own kind of object is read from the cluster's files, and `convert` keeps the fields that it lists. */
#include "readers/dumps/manifests.h"
#include "support/trial.h"
#include "text/doc_reader.h"
#include "writers/redact.h"

static const struct field fields[] = {FIELD_MAP("spec", {"after", FIELD_CHECKED}, {"team", FIELD_NAME}), {0}};
static const struct object_kind restart_policy = {"RestartPolicy", "example.com", fields};

struct fixture {
    struct catalog *catalog;
    struct objects objects;
};

static int set_up(void **state)
{
    static const struct object_kind *kinds[] = {&restart_policy};
    struct fixture *f = *state = g_new0(struct fixture, 1);
    f->catalog = catalog_create();
    f->catalog->keeps_documents = true;
    f->catalog->module_kinds.items = kinds;
    f->catalog->module_kinds.count = COUNT_OF(kinds);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    objects_free(&f->objects);
    catalog_destroy(f->catalog);
    g_free(f);
    return 0;
}

static void read_policy(struct fixture *f, const char *version)
{
    struct error err = {0};
    struct warnings warnings = {0};
    struct read_context in = {f->catalog, &warnings, &err};
    struct manifests manifests = manifests_begin(&in, &f->objects, false);
    const char *text = FORMAT("{apiVersion: %s, kind: RestartPolicy, metadata: {name: nightly, annotations: {k: v}},"
                              " spec: {after: 2m30s, team: shop, token: secret}}",
                              version);
    manifests_add_if_new(&manifests, doc_read_text(text, (struct where){"test", 1}, &f->catalog->arena, &err));
    manifests_make_specs(&manifests, &f->objects);
    manifests_end(&manifests);
    warnings_free(&warnings);
    assert_string_equal(err.message, "");
}

static void module_gets_the_documents_of_its_kind(void **state)
{
    struct fixture *f = *state;
    read_policy(f, "example.com/v1");
    assert_int_equal(f->objects.module_documents.count, 1);
    assert_string_equal(doc_text_at(f->objects.module_documents.items[0], "spec.after"), "2m30s");
    assert_true(objects_kind(&f->objects, "RestartPolicy")->is_used);
}

static void same_kind_in_another_group_is_ignored(void **state)
{
    struct fixture *f = *state;
    read_policy(f, "example.com.au/v1");
    assert_int_equal(f->objects.module_documents.count + f->objects.documents.count, 0);
}

static void conversion_keeps_the_listed_fields_and_no_others(void **state)
{
    struct fixture *f = *state;
    read_policy(f, "example.com/v1");
    assert_int_equal(f->objects.documents.count, 1);
    const struct doc *copy =
        redact_object(f->catalog, &(struct aliases){0}, &f->catalog->arena, f->objects.documents.items[0]);
    assert_string_equal(doc_text_at(copy, "apiVersion"), "example.com/v1");
    assert_string_equal(doc_text_at(copy, "kind"), "RestartPolicy");
    assert_string_equal(doc_text_at(copy, "metadata.name"), "nightly");
    assert_string_equal(doc_text_at(copy, "spec.after"), "2m30s");
    assert_string_equal(doc_text_at(copy, "spec.team"), "shop");
    assert_null(doc_at(copy, "spec.token"));
    assert_null(doc_at(copy, "metadata.annotations"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(module_gets_the_documents_of_its_kind, set_up, tear_down),
        cmocka_unit_test_setup_teardown(same_kind_in_another_group_is_ignored, set_up, tear_down),
        cmocka_unit_test_setup_teardown(conversion_keeps_the_listed_fields_and_no_others, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
