/* Reports a failed assertion, and aborts. */
#include "base/check.h"

#include <stdio.h>
#include <stdlib.h>

void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "podsim: internal error at %s:%d: %s does not hold\n", file, line, condition);
    abort();
}
