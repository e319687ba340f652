/* Tables of scenario keys. A key's name, type, default, bounds and help stand once, in its row. */
#pragma once

#include <stddef.h>

#include "text/field.h"

enum key_type {
    KEY_FLAG,     /* Stored as a bool. */
    KEY_INTEGER,  /* Stored as an int64_t. */
    KEY_NUMBER,   /* Stored as a double. */
    KEY_DURATION, /* Stored as an int64_t of microseconds. */
    KEY_CHOICE,   /* Stored as an int or an enum: the index among `choices`. */
    KEY_MAP,      /* Holds the keys in `keys`, which are stored in the same struct as their parent. */
    KEY_DOCUMENT, /* Its owner reads the value itself. */
};

/* Other forms in which a value may be written, as bits. */
enum key_form {
    KEY_OR_FLAG = 1, /* True or false may stand in place of the map. */
};

/* A table of keys ends with {0}. */
struct key {
    const char *name;
    enum key_type type;
    const char *fallback; /* The default, as a user would write it. NULL leaves the field as it is. */
    const char *help;
    double min, max; /* Of an integer or a number; of a duration in seconds, where a max of 0 means none. */
    const char *const *choices;
    const struct key *keys;
    unsigned forms;
    bool is_stored;
    size_t offset; /* Of the field in which the value is stored. */
};

/* Rows whose values keys_read stores in `field` of the struct `type`. The compiler checks the field's type. More
 * members of the row may follow the help, as in `.min = 1`. */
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
#define MAP_KEY(name, children, ...) \
    { \
        name, KEY_MAP, NULL, __VA_ARGS__, .keys = children \
    }

/* Stores the value or the default of each key in `settings`. It refuses unknown keys in the maps below `map`, but not
 * in `map` itself, which several tables may share. `map` may be NULL. */
void keys_read(const struct key *keys, const struct doc *map, void *settings, struct error *err);

/* Appends the names of the keys. */
void keys_list_names(const struct key *keys, GPtrArray *names);
