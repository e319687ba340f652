/* Parses YAML with libyaml's event API, and sends the events to the document builder. */
#include <yaml.h>

#include "text/doc_builder.h"

struct yaml_input {
    struct source *source;
    struct doc_builder *builder;
    const char *chunk;
    size_t left;
};

static int read_input(void *context, unsigned char *buffer, size_t size, size_t *got)
{
    struct yaml_input *input = context;
    *got = 0;
    if (input->left || (input->chunk = doc_builder_take_chunk(input->builder, input->source, &input->left))) {
        *got = MIN(size, input->left);
        memcpy(buffer, input->chunk, *got);
        input->chunk += *got;
        input->left -= *got;
    }
    return !failed(input->builder->err);
}

static bool build_scalar(struct doc_builder *builder, const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    bool quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                  g_strcmp0((const char *)event->data.scalar.tag, YAML_STR_TAG) == 0;
    bool null = !quoted && g_strv_contains(NAMES("", "~", "null", "Null", "NULL"), text);
    return doc_builder_scalar(builder, null ? DOC_NULL : DOC_SCALAR, text, event->data.scalar.length, quoted,
                              (const char *)event->data.scalar.anchor);
}

/* Passes one event to the builder. Returns false at the end of the stream, and on an error. */
static bool build(struct doc_builder *builder, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return build_scalar(builder, event);
    case YAML_ALIAS_EVENT:
        return doc_builder_alias(builder, (const char *)event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return doc_builder_open(builder, DOC_LIST, (const char *)event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return doc_builder_open(builder, DOC_MAP, (const char *)event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return doc_builder_close(builder);
    default:
        return event->type != YAML_STREAM_END_EVENT;
    }
}

static void move_to(struct doc_builder *builder, int first_line, yaml_mark_t mark)
{
    if (first_line)
        builder->where.line = first_line + (int)mark.line;
}

static void report(const yaml_parser_t *parser, struct doc_builder *builder, int first_line)
{
    if (parser->error == YAML_READER_ERROR) {
        builder->where.line = 0;
        error_at(builder->err, builder->where, "save the file as UTF-8 text", "this is not UTF-8 text: %s at byte %zu",
                 parser->problem, parser->problem_offset);
        return;
    }
    move_to(builder, first_line, parser->problem_mark);
    error_at(builder->err, builder->where,
             "check the indentation (spaces, never tabs), and quote text that holds ':', '#', '*' or brackets",
             "bad YAML: %s%s%s", parser->problem ? parser->problem : "out of memory", parser->context ? " " : "",
             parser->context ? parser->context : "");
}

void yaml_parse(struct source *source, struct doc_builder *builder)
{
    struct yaml_input input = {source, builder, NULL, 0};
    int first_line = builder->where.line;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input(&parser, read_input, &input);
    for (bool more = true; more;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            /* libyaml reads UTF-16 itself, but JSON in UTF-16 comes here too, and may not be valid YAML. */
            if (source_refuse_utf16(source, builder->err))
                report(&parser, builder, first_line);
            break;
        }
        move_to(builder, first_line, event.start_mark);
        more = build(builder, &event);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}
