/* Parses and scales decimal numbers in integer arithmetic. */
#include "text/number.h"

#include <glib.h>
#include <math.h>

/* At most 20 digits are kept, so that their product with a binary suffix of up to 2^60 fits in 128 bits. */
static const __uint128_t digits_limit = (__uint128_t)10000000000U * 1000000000U;

enum { EXPONENT_LIMIT = 10000 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *read_digits(const char *at, struct decimal *number, int step)
{
    for (; is_digit(*at); at++) {
        if (number->digits < digits_limit) {
            number->digits = number->digits * 10 + (unsigned)(*at - '0');
            number->exponent += step;
        } else {
            number->inexact |= *at != '0';
            number->exponent += step + 1;
        }
    }
    return at;
}

/* An E without digits after it is not consumed, because in a quantity it is the suffix exa. */
static const char *read_exponent(const char *start, struct decimal *number)
{
    if (*start != 'e' && *start != 'E')
        return start;
    const char *at = start + 1 + (start[1] == '+' || start[1] == '-');
    if (!is_digit(*at))
        return start;
    int exponent = 0;
    for (; is_digit(*at); at++)
        exponent = MIN(exponent * 10 + (*at - '0'), EXPONENT_LIMIT);
    number->exponent += start[1] == '-' ? -exponent : exponent;
    return at;
}

const char *decimal_parse(const char *text, struct decimal *number)
{
    *number = (struct decimal){.negative = *text == '-'};
    text += *text == '-' || *text == '+';
    if (!is_digit(text[*text == '.']))
        return NULL;
    text = read_digits(text, number, 0);
    if (*text == '.')
        text = read_digits(text + 1, number, -1);
    number->negative &= number->digits != 0;
    return read_exponent(text, number);
}

bool decimal_scale(struct decimal number, uint64_t factor, enum rounding rounding, int64_t limit, int64_t *result)
{
    int exponent = number.exponent;
    for (; exponent < 0 && factor % 10 == 0; exponent++)
        factor /= 10;
    __uint128_t value = number.digits * factor;
    for (; exponent > 0 && value; exponent--) {
        if (value > (uint64_t)limit)
            return false;
        value *= 10;
    }
    bool lost = number.inexact, half = false;
    for (; exponent < 0; exponent++) {
        half = value % 10 >= 5;
        lost |= value % 10 != 0;
        if (!value)
            break;
        value /= 10;
    }
    value += rounding == ROUND_UP ? lost : half;
    *result = (int64_t)MIN(value, (uint64_t)limit);
    return value <= (uint64_t)limit;
}

bool number_parse_integer(const char *text, int64_t *number)
{
    struct decimal decimal;
    const char *end = decimal_parse(text, &decimal);
    if (!end || *end || decimal.inexact)
        return false;
    for (; decimal.exponent < 0 && decimal.digits % 10 == 0; decimal.exponent++)
        decimal.digits /= 10;
    if (decimal.exponent < 0 || !decimal_scale(decimal, 1, ROUND_UP, INT64_MAX, number))
        return false;
    *number = decimal.negative ? -*number : *number;
    return true;
}

bool number_parse_real(const char *text, double *number)
{
    struct decimal decimal;
    const char *end = decimal_parse(text, &decimal);
    *number = g_ascii_strtod(text, NULL);
    return end && !*end && isfinite(*number);
}
