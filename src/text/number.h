/* Decimal numbers, read exactly: sizes and times never pass through binary floating point. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The value is digits * 10^exponent. `inexact` means that further digits were dropped, so it is slightly larger. */
struct decimal {
    __uint128_t digits;
    int exponent;
    bool negative, inexact;
};

/* Reads a sign, digits, a fraction and an exponent. Returns where they end, or NULL if there is no digit. */
const char *decimal_parse(const char *text, struct decimal *number);

enum rounding { ROUND_UP, ROUND_NEAREST };

/* Sets `result` to the magnitude of number * factor, rounded to an integer. Returns false if that is above `limit`. */
bool decimal_scale(struct decimal number, uint64_t factor, enum rounding rounding, int64_t limit, int64_t *result);

/* Returns false unless the whole text is a whole number, which may be written as 3.0 or 1e3. */
bool number_parse_integer(const char *text, int64_t *number);

/* Returns false unless the whole text is a finite number. */
bool number_parse_real(const char *text, double *number);
