/* Reads and searches sets of completion indexes. */
#include "model/index_ranges.h"

#include <stdlib.h>

static bool parse_index(const char *text, int64_t *index)
{
    return g_ascii_string_to_signed(text, 10, 0, INT32_MAX, index, NULL);
}

index_ranges index_ranges_read(struct read_context *in, const struct doc *value)
{
    g_auto(GStrv) parts = g_strsplit(field_text(value, "", in->err), ",", -1);
    VEC(struct index_range) read = {0};
    for (char **part = parts; *part; part++) {
        g_auto(GStrv) ends = g_strsplit(*part, "-", 2);
        struct index_range range = {0};
        if (!ends[0] || !parse_index(ends[0], &range.first) || !parse_index(ends[1] ? ends[1] : ends[0], &range.last) ||
            range.last < range.first || (read.count && range.first <= vec_last(&read).last)) {
            error_at(in->err, value->where, "write rising indexes and ranges, like 0,2-5", "bad %s '%s'", value->key,
                     value->text);
            break;
        }
        vec_push(&read, range);
    }
    index_ranges ranges;
    arena_keep(&in->catalog->arena, &ranges, &read);
    return ranges;
}

static int compare_with_range(const void *key, const void *item)
{
    const int64_t *index = key;
    const struct index_range *range = item;
    return *index < range->first ? -1 : *index > range->last;
}

bool index_ranges_contain(index_ranges ranges, int64_t index)
{
    return ranges.count && bsearch(&index, ranges.items, ranges.count, sizeof *ranges.items, compare_with_range);
}

int64_t index_ranges_size(index_ranges ranges)
{
    int64_t size = 0;
    FOR_EACH (range, ranges)
        size += range->last - range->first + 1;
    return size;
}
