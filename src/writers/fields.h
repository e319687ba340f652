/* The fields of each kind of object that podsim reads. convert writes these and no others. */
#pragma once

#define ANNOTATION_AVOID_PODS "scheduler.alpha.kubernetes.io/preferAvoidPods"

/* What a field holds. A list holds many of the same. */
enum field_type {
    FIELD_NAME,     /* Text that the user chose. */
    FIELD_VALUE,    /* A number, an amount, a date, or a word from a set that Kubernetes defines. */
    FIELD_RESOURCE, /* The name of a resource. */
    FIELD_CHECKED,  /* Text that its reader has parsed in full and that names nothing, such as a cron schedule. */
    FIELD_PRESENCE, /* Anything: all that counts is that the field is there. */
    FIELD_VERSION,  /* An apiVersion. */
    FIELD_LABELS,   /* A map from names to names. */
    FIELD_AMOUNTS,  /* A map from resources to amounts. */
    FIELD_KEYS,     /* A map of which only the keys count. They are names. */
    FIELD_PARTS,    /* A map with fields of its own. */
};

/* In a table of these, an entry without a key stands for all of its `parts`, and one without either is the end. */
struct field {
    const char *key;
    enum field_type type;
    const struct field *parts;
};

/* NULL for a kind that podsim does not read. */
const struct field *fields_of_kind(const char *kind);

/* NULL if podsim does not read this key. */
const struct field *field_called(const struct field *fields, const char *key);
