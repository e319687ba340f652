/* What libFuzzer feeds, and what tests/unit/test_fuzz_finds.c feeds its finds to again. */
#pragma once

#define BUNDLE_MARK "\n@@ "

/* One value, through each parser of single values. */
void fuzz_value(const char *text);

/* One CEL expression, which is parsed and then evaluated on a device. */
void fuzz_selector(const char *text);

/* A scenario, followed by files that each begin with a line "@@ NAME". A name that begins with cluster, trace, config,
 * mapping or descheduler is given to that flag. They are loaded and, if they are small, simulated for a while. */
void fuzz_bundle(const char *text);
