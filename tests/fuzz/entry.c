/* The build sets FUZZ_TARGET to one of targets.h. */
#include <glib.h>
#include <stdint.h>

#include "fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    FUZZ_TARGET(text);
    return 0;
}
