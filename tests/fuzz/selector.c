/* The fuzz target for device selectors. */
#include "fuzz/targets.h"
#include "model/devices/selectors.h"
#include "text/doc_reader.h"

void fuzz_selector(const char *text)
{
    static const char device[] =
        "{attributes: {model: {string: A100}, index: {int: 2}, ecc: {bool: true}, driver: {version: 1.2.0-rc.1}, "
        "other.io/root: {string: pci0}}, capacity: {memory: {value: 40Gi}}}";
    struct catalog *catalog = catalog_create();
    struct read_context in = {catalog, NULL, &(struct error){0}};
    const struct device_traits *traits =
        device_traits_read(&in, catalog_intern(catalog, "d.io"),
                           doc_read_text(device, (struct where){"device", 1}, &catalog->arena, in.err));
    const char *problem = NULL;
    const struct cel_expression *expression = cel_parse(&catalog->arena, text, &problem);
    if (expression)
        cel_evaluate(expression, &traits->value, &catalog->arena);
    catalog_destroy(catalog);
}
