/* Parses JSON with yajl, chunk by chunk, and counts the lines. Several values may follow one another, as in the
 * output of a kubectl watch. */
#include <yajl/yajl_parse.h>

#include "text/doc_builder.h"

struct json_parser {
    struct doc_builder *builder;
    yajl_handle handle;
    const char *chunk;
    size_t length, counted; /* Line endings in the chunk are counted up to here. */
};

static void count_lines(struct json_parser *parser, size_t end)
{
    end = MIN(end, parser->length);
    for (const char *at; parser->counted < end; parser->counted = (size_t)(at - parser->chunk) + 1) {
        at = memchr(parser->chunk + parser->counted, '\n', end - parser->counted);
        if (!at) {
            parser->counted = end;
            break;
        }
        parser->builder->where.line += parser->builder->where.line > 0;
    }
}

/* Brings the builder's line number up to the parser's position, and returns the builder. */
static struct doc_builder *locate(void *context)
{
    struct json_parser *parser = context;
    count_lines(parser, yajl_get_bytes_consumed(parser->handle));
    return parser->builder;
}

static int on_null(void *context)
{
    return doc_builder_scalar(locate(context), DOC_NULL, "", 0, false, NULL);
}

static int on_number(void *context, const char *text, size_t length)
{
    return doc_builder_scalar(locate(context), DOC_SCALAR, text, length, false, NULL);
}

static int on_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";
    return on_number(context, text, strlen(text));
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return doc_builder_scalar(locate(context), DOC_SCALAR, (const char *)text, length, true, NULL);
}

static int on_map(void *context)
{
    return doc_builder_open(locate(context), DOC_MAP, NULL);
}

static int on_list(void *context)
{
    return doc_builder_open(locate(context), DOC_LIST, NULL);
}

static int on_end(void *context)
{
    return doc_builder_close(locate(context));
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_map,
    .yajl_map_key = on_string,
    .yajl_end_map = on_end,
    .yajl_start_array = on_list,
    .yajl_end_array = on_end,
};

void json_parse(struct source *source, struct doc_builder *builder)
{
    struct json_parser parser = {.builder = builder};
    parser.handle = yajl_alloc(&callbacks, NULL, &parser);
    yajl_config(parser.handle, yajl_allow_multiple_values, 1);
    yajl_config(parser.handle, yajl_allow_comments, 1);
    if (builder->was_cut)
        source_allow_cut(source);
    yajl_status status = yajl_status_ok;
    while (status == yajl_status_ok && (parser.chunk = doc_builder_take_chunk(builder, source, &parser.length))) {
        parser.counted = 0;
        status = yajl_parse(parser.handle, (const unsigned char *)parser.chunk, parser.length);
        count_lines(&parser, status == yajl_status_ok ? parser.length : yajl_get_bytes_consumed(parser.handle));
    }
    parser.length = 0;
    if (status == yajl_status_ok && builder->was_cut && builder->depth)
        *builder->was_cut = true;
    else if (status == yajl_status_ok && !failed(builder->err))
        status = yajl_complete_parse(parser.handle);
    if (status == yajl_status_error) {
        unsigned char *problem = yajl_get_error(parser.handle, 0, NULL, 0);
        error_at(
            builder->err, builder->where,
            "JSON is UTF-8 text; look for a stray or missing comma, quote or bracket, or a file that was cut short",
            "bad JSON: %s", g_strchomp((char *)problem));
        yajl_free_error(parser.handle, problem);
    }
    yajl_free(parser.handle);
}
