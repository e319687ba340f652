/* The fuzz target for the parsers of single values, such as quantities, durations and requirements. */
#include "fuzz/targets.h"
#include "model/cron.h"
#include "model/input_data.h"
#include "model/quantity.h"
#include "scenario/settings.h"
#include "study/requirement.h"
#include "study/sweep.h"
#include "text/number.h"
#include "text/time_text.h"

#define FRESH_ERROR (&(struct error){0})

static void parse_as_model(const struct doc *value)
{
    struct catalog *catalog = catalog_create();
    struct warnings warnings = {0};
    struct read_context in = {catalog, &warnings, FRESH_ERROR};
    struct cron cron = cron_read(&in, value, NULL);
    if (!failed(in.err))
        cron_next_us(&cron, 0);
    selector_read_text(&(struct read_context){catalog, &warnings, FRESH_ERROR}, value);
    input_data_read(catalog, value->text, 1);
    for (int resource = RESOURCE_PODS; resource <= RESOURCE_GPU; resource++)
        quantity_format(quantity_field(value, resource, 0, FRESH_ERROR), resource);
    warnings_free(&warnings);
    catalog_destroy(catalog);
}

static void parse_as_flag(struct arena *arena, struct doc *value)
{
    sweep_read_flag(arena, value, doc_new(arena, DOC_MAP, value->where), FRESH_ERROR);
    settings_assign(arena, doc_new(arena, DOC_MAP, value->where), value->text, value->where, FRESH_ERROR);
    struct doc *list = doc_new(arena, DOC_LIST, value->where);
    doc_append(list, NULL, value);
    requirements_parse(arena, list, FRESH_ERROR);
}

void fuzz_value(const char *text)
{
    struct arena arena = {0};
    struct doc *value = doc_new_scalar(&arena, text, (struct where){"value", 1});
    int64_t time_us = 0;
    number_parse_integer(text, &(int64_t){0});
    number_parse_real(text, &(double){0});
    duration_read(text, "value", value->where, &time_us, FRESH_ERROR);
    for (enum date_order order = 0; order <= DATE_ORDER_MONTH_FIRST; order++)
        if (date_parse(text, &(enum date_order){order}, &time_us) == DATE_READ)
            date_format(time_us);
    parse_as_model(value);
    parse_as_flag(&arena, value);
    arena_free(&arena);
}
