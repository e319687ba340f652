/* The allowlist of fields for each kind of object that podsim reads. `podsim convert` writes these fields and no
 * others. */
#pragma once

#define ANNOTATION_AVOID_PODS "scheduler.alpha.kubernetes.io/preferAvoidPods"

/* What a field holds, which decides how it is anonymised. If the field is a list, the type is that of its items. */
enum field_type {
    FIELD_NAME,     /* Text that the user chose. */
    FIELD_VALUE,    /* A number, an amount, a date, or a word from a set that Kubernetes defines. */
    FIELD_RESOURCE, /* The name of a resource. */
    FIELD_CHECKED,  /* Text that its reader has parsed in full and that names nothing, such as a cron schedule. */
    FIELD_PRESENCE, /* Any value. Only the field's presence matters. */
    FIELD_VERSION,  /* An apiVersion. */
    FIELD_LABELS,   /* A map from names to names. */
    FIELD_AMOUNTS,  /* A map from resources to amounts. */
    FIELD_KEYS,     /* A map of which only the keys count. They are names. */
    FIELD_PARTS,    /* A map with fields of its own. */
};

/* An entry in a table of fields. An entry without a key includes all the entries of `parts`, and an entry with neither
 * a key nor `parts` ends the table. */
struct field {
    const char *key;
    enum field_type type;
    const struct field *parts;
};

/* Returns the table of a kind's top-level fields, or NULL for a kind that podsim does not read. */
const struct field *fields_of_kind(const char *kind);

/* Finds a key in a table. Returns NULL if podsim does not read that key. */
const struct field *fields_find(const struct field *fields, const char *key);
