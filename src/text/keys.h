/* Tables of scenario keys. A key's name, type, default, bounds and help stand once, in its row. The functions here
 * read values by those rows, and `podsim schema` prints them as a JSON Schema and as the manual's tables. */
#pragma once

#include <stddef.h>

#include "text/field.h"

/* What a key's value is when it is written as a single value. */
enum key_type {
    KEY_FLAG,
    KEY_INTEGER,
    KEY_NUMBER,
    KEY_DURATION,
    KEY_CHOICE,   /* One of the row's `choices`. */
    KEY_QUANTITY, /* A number that may have a unit, such as 500m or 2Gi. */
    KEY_TEXT,     /* Any single value. A name may look like a number. */
    KEY_STRING,   /* Text that an editor should not accept a number or a flag for. */
    KEY_MAP,      /* The value is never a single value, but a map. */
    KEY_LIST,     /* The value is never a single value, but a list. */
    KEY_DOCUMENT, /* Anything at all, such as a part of a file in one of Kubernetes' formats. */
};

/* One row. A table of keys ends with {0}. Most rows need only the first four members. */
struct key { /* NOLINT(clang-analyzer-optin.performance.Padding): the order is for the people who write rows. */
    const char *name;
    enum key_type type;
    const char *fallback; /* The default, as a user would write it, or NULL. */
    const char *help;     /* A phrase for the manual, in Markdown. Links are relative to docs/. */

    const char *otherwise; /* Says in words what the default is, if `fallback` cannot, or when it does not hold. */
    bool is_required;      /* A map that is given must have this key. */

    double min, max;                        /* A max of 0 means none. A duration has only a min, in seconds. */
    const char *at_least;                   /* A key of the same map, whose value is a further lower bound. */
    const char *const *choices;             /* For any type but KEY_CHOICE, these are only examples. */
    void (*list_choices)(GPtrArray *names); /* Appends the choices, if they are not a constant list. */
    const char *const *only_with;           /* The key goes only with these choices of its table's first key. */

    /* The forms that the value may take besides that of its type. Use EACH_IS for the last two. */
    const struct key *keys;    /* A map with these keys. */
    const struct key *entries; /* A map from names of the user's choice to such values. */
    const struct key *items;   /* A list of such values. */

    const char *schema; /* More JSON Schema, in YAML, for the rare rule that the other members cannot state. */

    /* The macros below set these. */
    const struct key *const *included;
    bool is_stored;
    size_t offset;
};

/* Describes each item of a list or entry of a map. It takes a type, and then any members, as in `.max = 1`. */
#define EACH_IS(...) (&(const struct key){"", __VA_ARGS__})

/* A row that stands for all the rows of another table. */
#define INCLUDE_KEYS(table) INCLUDE_KEYS_AT(&(const struct key *const){table}, NULL)

/* Like INCLUDE_KEYS, but takes the address of a pointer to the table, which may be null. If the keys apply to only one
 * case, such as one format of trace, `scope` names that case for the manual. */
#define INCLUDE_KEYS_AT(pointer, scope) \
    { \
        "", KEY_MAP, NULL, scope, .included = pointer \
    }

/* Rows whose values keys_read stores in `field` of the struct `type`. The compiler checks the field's type. They take
 * the default and the help, and then any other members, as in `.min = 1`. A duration is stored in microseconds, and a
 * choice as its index. */
#define STORED_IN(type, field, field_type) \
    .is_stored = true, .offset = _Generic(((type *)0)->field, field_type : offsetof(type, field))
#define FLAG_KEY(name, type, field, ...) \
    { \
        name, KEY_FLAG, __VA_ARGS__, STORED_IN(type, field, bool) \
    }
#define INTEGER_KEY(name, type, field, ...) \
    { \
        name, KEY_INTEGER, __VA_ARGS__, STORED_IN(type, field, int64_t) \
    }
#define NUMBER_KEY(name, type, field, ...) \
    { \
        name, KEY_NUMBER, __VA_ARGS__, STORED_IN(type, field, double) \
    }
#define DURATION_KEY(name, type, field, ...) \
    { \
        name, KEY_DURATION, __VA_ARGS__, STORED_IN(type, field, int64_t) \
    }
#define CHOICE_KEY(name, type, field, ...) \
    { \
        name, KEY_CHOICE, __VA_ARGS__, STORED_IN(type, field, int) \
    }

/* A map whose keys are stored in the same struct as the keys beside it. */
#define MAP_KEY(name, children, ...) \
    { \
        name, KEY_MAP, NULL, __VA_ARGS__, .keys = children, .is_stored = true \
    }

/* Stores the value or the default of each stored key in `settings`. A field keeps its value if the key has neither.
 * This refuses unknown keys in the maps of MAP_KEY rows, but not in `map` itself, which several tables may share.
 * `map` may be NULL. */
void keys_read(const struct key *keys, const struct doc *map, void *settings, struct error *err);

/* Returns the row of a key, or NULL. The path may lead into maps, as in "workload.load". */
const struct key *key_find(const struct key *keys, const char *path);

/* Returns the row's choices, with a NULL after the last. The caller frees the array. */
GPtrArray *key_list_choices(const struct key *key);

/* A map of the user's, with the table that describes it. Values that are not stored are fetched from one of these. */
struct key_map {
    const struct key *keys;
    const struct doc *doc; /* NULL if the user left the map out. */
    struct error *err;
};

/* Pairs a map with its table, and refuses the keys that the table lacks. */
struct key_map keys_open(const struct key *keys, const struct doc *map, struct error *err);

/* Like keys_open, for a table whose rows have `only_with`. It refuses the keys that do not go with the choice. */
struct key_map keys_open_chosen(const struct key *keys, const struct doc *map, struct error *err);

/* Calls keys_open on the map under a key. If the value has another of the row's forms, the result has no `doc`. */
struct key_map key_open(struct key_map map, const char *path);

/* Returns the value that the user gave, or NULL. It is an error if a required key is missing. The table must have the
 * key, here and in all that follows. */
const struct doc *key_get(struct key_map map, const char *path);

/* Like key_get, but falls back on the row's default, as a value that lasts until the end of the enclosing block. */
#define KEY_VALUE(map, path) key_value_or_default(map, path, &(struct doc){0})
const struct doc *key_value_or_default(struct key_map map, const char *path, struct doc *buffer);

/* Each returns the user's value, checked against the row, or else the row's default, or else `if_absent`. */
int64_t key_integer_or(struct key_map map, const char *path, int64_t if_absent);
double key_number_or(struct key_map map, const char *path, double if_absent);
int64_t key_duration_us_or(struct key_map map, const char *path, int64_t if_absent);
int key_choice_or(struct key_map map, const char *path, int if_absent);

/* The same with an `if_absent` of zero, false or NULL. */
int64_t key_integer(struct key_map map, const char *path);
double key_number(struct key_map map, const char *path);
int64_t key_duration_us(struct key_map map, const char *path);
int key_choice(struct key_map map, const char *path);
bool key_flag(struct key_map map, const char *path);
const char *key_text(struct key_map map, const char *path);

/* The same for a value that the caller has found, such as an item of a list. `value` may be NULL. */
int64_t key_read_integer(const struct key *key, const struct doc *value, int64_t if_absent, struct error *err);
double key_read_number(const struct key *key, const struct doc *value, double if_absent, struct error *err);
int key_read_choice(const struct key *key, const struct doc *value, int if_absent, struct error *err);
