/* Device selectors, and the attributes that they read. The catalog keeps each distinct selector and each distinct kind
 * of device once, and every pair is evaluated while the input is read. A scheduling cycle only looks up the result. */
#pragma once

#include "model/cel/cel.h"
#include "model/read_context.h"

/* Something in the input that podsim cannot simulate. It is an error only if a pod depends on it. */
struct unsimulated {
    const char *what; /* NULL if there is nothing. */
    struct where where;
};

/* What selectors can see of a device. Devices that look alike share one. */
struct device_traits {
    size_t number;
    struct cel_value value; /* CEL's variable `device`. */
    const struct device_traits *earlier;
};

enum selection { SELECTION_NO, SELECTION_YES, SELECTION_ERROR };

struct device_selector {
    size_t number;
    const struct cel_expression *expression; /* NULL if it is unsimulated, and then it selects every device. */
    struct unsimulated unsimulated;
    LIST(uint8_t) selections; /* By the number of the traits. */
    struct device_selector *earlier;
};
typedef LIST(const struct device_selector *) device_selectors;

/* `device` is the map that has `attributes` and `capacity`. */
const struct device_traits *device_traits_read(struct read_context *in, symbol driver, const struct doc *device);

/* Returns NULL if the device lacks the attribute. */
const struct cel_value *device_attribute(const struct device_traits *traits, const char *domain, const char *name);

/* Reads a list of {cel: {expression}}. */
device_selectors device_selectors_read(struct read_context *in, const struct doc *list);

/* Evaluates the pairs that are new. Call it after reading, and before device_selectors_test. */
void device_selectors_evaluate(struct catalog *catalog);

/* The first selector that does not say yes decides. */
static inline enum selection device_selectors_test(device_selectors selectors, const struct device_traits *traits)
{
    FOR_EACH (selector, selectors)
        if ((*selector)->selections.items[traits->number] != SELECTION_YES)
            return (*selector)->selections.items[traits->number];
    return SELECTION_YES;
}

/* For selectors whose test gives SELECTION_ERROR: appends kube-scheduler's words for it. */
void device_selectors_describe_error(device_selectors selectors, const struct device_traits *traits, GString *out);
