/* Parses the list of nodes that hold a pod's input. */
#include "model/input_data.h"

const struct input_data *input_data_read(struct catalog *catalog, const char *text, int64_t bytes)
{
    VEC(symbol_list) blocks = {0};
    g_auto(GStrv) words = g_regex_split_simple("(?<![|\\s])\\s+(?![|\\s])", text, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        symbol_array holders = {0};
        g_auto(GStrv) names = g_strsplit_set(*word, "| \t", -1);
        for (char **name = names; *name; name++)
            if (**name)
                vec_push(&holders, catalog_intern(catalog, *name));
        if (holders.count) {
            vec_push(&blocks, (symbol_list){0});
            arena_keep(&catalog->arena, &vec_last(&blocks), &holders);
        }
    }
    if (!blocks.count)
        return NULL;
    struct input_data *data = arena_new(&catalog->arena, struct input_data, 1);
    data->bytes = bytes;
    arena_keep(&catalog->arena, &data->blocks, &blocks);
    return data;
}
