/* Tables of the fields that podsim reads in a kind of object. `podsim convert` writes those fields and no others. */
#pragma once

/* What a field holds, which decides how it is anonymised. If the field is a list, the type is that of its items. */
enum field_type {
    FIELD_NAME,     /* Text that the user chose. */
    FIELD_VALUE,    /* A number, an amount, a date, or a word from a set that Kubernetes defines. */
    FIELD_RESOURCE, /* The name of a resource. */
    FIELD_CHECKED,  /* Text that its reader has parsed in full and that names nothing, such as a schedule or a duration.
                     */
    FIELD_PRESENCE, /* Any value. Only the field's presence matters. */
    FIELD_VERSION,  /* An apiVersion. */
    FIELD_LABELS,   /* A map from names to names. */
    FIELD_AMOUNTS,  /* A map from resources to amounts. */
    FIELD_KEYS,     /* A map of which only the keys count. They are names. */
    FIELD_ENTRIES,  /* A map whose keys are safe to write, and whose values are maps with the fields of `parts`. */
    FIELD_PARTS,    /* A map with fields of its own. */
};

/* An entry in a table of fields. An entry without a key includes all the entries of `parts`, and an entry with neither
 * a key nor `parts` ends the table. */
struct field {
    const char *key;
    enum field_type type;
    const struct field *parts;
};

/* The entry for a map with the listed fields, as in FIELD_MAP("spec", {"replicas", FIELD_VALUE}). */
#define FIELD_MAP(key, ...) \
    { \
        key, FIELD_PARTS, (const struct field[]) \
        { \
            __VA_ARGS__, \
            { \
                0 \
            } \
        } \
    }
