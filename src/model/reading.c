#include "model/reading.h"

symbol read_symbol(struct reading *in, const struct doc *value)
{
    return catalog_intern(in->catalog, field_text(value, "", in->err));
}

symbol_list read_symbols(struct reading *in, const struct doc *list)
{
    list = field_list(list, in->err);
    symbol *items = arena_new(&in->catalog->arena, symbol, doc_count(list));
    size_t count = 0;
    DOC_EACH (item, list)
        items[count++] = read_symbol(in, item);
    return (symbol_list){items, count};
}

symbol read_namespace(struct reading *in, const struct doc *object)
{
    symbol name = read_symbol(in, doc_at(object, "metadata.namespace"));
    return *name ? name : in->catalog->known.default_namespace;
}
