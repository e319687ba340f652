/* Decimal numbers, read exactly: sizes and times never pass through binary floating point. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* digits * 10^exponent, and a little more if `inexact`. */
struct decimal {
    __uint128_t digits;
    int exponent;
    bool negative, inexact;
};

/* Reads a sign, digits, a fraction and an exponent. Returns where they end, or NULL if there is no digit. */
const char *decimal_parse(const char *text, struct decimal *number);

enum rounding { ROUND_UP, ROUND_NEAREST };

/* The magnitude of number * factor, as an integer. False if that is above `limit`. */
bool decimal_scale(struct decimal number, uint64_t factor, enum rounding rounding, int64_t limit, int64_t *result);

/* The whole text must be the number. A whole number may be written as 3.0 or 1e3. */
bool number_parse_integer(const char *text, int64_t *number);
bool number_parse_real(const char *text, double *number);
