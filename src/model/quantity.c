/* Parses and formats Kubernetes quantities. The syntax is that of ParseQuantity in
 * k8s.io/apimachinery/pkg/api/resource/quantity.go. */
#include "model/quantity.h"

#include "text/number.h"

static bool apply_suffix(const char *suffix, struct decimal *number, uint64_t *factor)
{
    static const char decimal_suffixes[] = "num kMGTPE", binary_suffixes[] = "KMGTPE";
    if (!*suffix)
        return true;
    const char *binary = strchr(binary_suffixes, *suffix), *decimal = strchr(decimal_suffixes, *suffix);
    if (binary && suffix[1] == 'i' && !suffix[2]) {
        *factor = (uint64_t)1 << (10 * (binary - binary_suffixes + 1));
        return true;
    }
    if (!decimal || *decimal == ' ' || suffix[1])
        return false;
    number->exponent += 3 * (int)(decimal - decimal_suffixes - 3);
    return true;
}

static const char *spelling_hint(const char *what)
{
    if (strstr(what, "cpu"))
        return "write cores like 2 or 0.5, or thousandths like 500m";
    return strstr(what, "gpu") ? "write whole cards like 2, or a share of one like 0.5"
                               : "write it like 512Mi, 2Gi or 2G";
}

static int64_t refuse_size(const char *what, struct where where, struct error *err)
{
    error_at(err, where, "check the unit", "%s is past the limit of 4Pi (4Pi thousandths for cpu and gpu)", what);
    return 0;
}

int64_t quantity_read_milli(const char *text, const char *what, struct where where, struct error *err)
{
    g_autofree char *trimmed = NULL;
    if (*text && (g_ascii_isspace(*text) || g_ascii_isspace(text[strlen(text) - 1])))
        trimmed = g_strstrip(g_strdup(text));
    text = trimmed ? trimmed : text;
    struct decimal number;
    uint64_t factor = 1;
    const char *suffix = decimal_parse(text, &number);
    if (!suffix || !apply_suffix(suffix, &number, &factor)) {
        error_at(err, where, spelling_hint(what), "bad %s '%s'", what, text);
        return 0;
    }
    if (number.negative) {
        error_at(err, where, "use 0, or leave it out", "%s '%s' is negative", what, text);
        return 0;
    }
    int64_t milli = 0;
    number.exponent += 3;
    return decimal_scale(number, factor, ROUND_UP, QUANTITY_LIMIT * MILLI, &milli)
               ? milli
               : refuse_size(FORMAT("%s '%s'", what, text), where, err);
}

int64_t quantity_to_unit(__int128_t milli, int resource, struct where where, struct error *err)
{
    bool in_thousandths = resource == RESOURCE_CPU || resource == RESOURCE_GPU;
    if (milli > (in_thousandths ? QUANTITY_LIMIT : QUANTITY_LIMIT * MILLI))
        return refuse_size("the amount", where, err);
    int64_t amount = (int64_t)milli;
    if (resource == RESOURCE_GPU && amount > MILLI && amount % MILLI)
        error_at(err, where, spelling_hint("gpu"), "%g GPUs is neither whole cards nor a share of one",
                 (double)amount / MILLI);
    return in_thousandths ? amount : (amount + MILLI - 1) / MILLI;
}

int64_t quantity_read(const char *text, int resource, const char *what, struct where where, struct error *err)
{
    return quantity_to_unit(quantity_read_milli(text, what, where, err), resource, where, err);
}

int64_t quantity_field(const struct doc *value, int resource, int64_t fallback, struct error *err)
{
    const char *text = field_text(value, NULL, err);
    return text ? quantity_read(text, resource, value->key ? value->key : "quantity", value->where, err) : fallback;
}

void warn_if_tiny_memory(struct read_context *in, int64_t bytes, struct where where)
{
    if (bytes > 0 && bytes < 1 << 20)
        warnings_add_once(in->warnings, "tiny memory",
                          "%s: this memory size is only %d bytes; a bare number counts bytes and 'm' thousandths, so "
                          "write Mi or Gi if you meant those",
                          PLACE(where), (int)bytes);
}

struct quantity_text quantity_format(int64_t amount, int resource)
{
    static const char *const binary_suffixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    const char *const *suffix = binary_suffixes;
    bool in_thousandths = resource == RESOURCE_CPU || resource == RESOURCE_GPU;
    for (; !in_thousandths && resource != RESOURCE_PODS && amount && amount % 1024 == 0 &&
           suffix < &binary_suffixes[COUNT_OF(binary_suffixes) - 1];
         suffix++)
        amount /= 1024;
    bool is_whole = in_thousandths && amount % MILLI == 0;
    struct quantity_text result;
    format_into(result.text, sizeof result.text, "%" G_GINT64_FORMAT "%s", is_whole ? amount / MILLI : amount,
                in_thousandths && !is_whole ? "m" : *suffix);
    return result;
}

struct quantity_text quantity_format_canonical(int64_t amount, int resource)
{
    struct quantity_text binary = quantity_format(amount, resource), decimal;
    size_t thousands = 0;
    for (; resource != RESOURCE_CPU && resource != RESOURCE_GPU && amount && amount % 1000 == 0; thousands++)
        amount /= 1000;
    format_into(decimal.text, sizeof decimal.text, "%" G_GINT64_FORMAT "%c", amount, " kMGTPE"[thousands]);
    return thousands && strlen(decimal.text) < strlen(binary.text) ? decimal : binary;
}
