/* The results database. Its first error sticks, and later calls do nothing, so callers may look once at the end.
 * Threads may share it if each does its work between store_begin and store_commit. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

enum store_mode {
    STORE_READ, /* The file is never changed. One of an older format is read through a migrated copy. */
    STORE_WRITE,
    STORE_WRITE_SHARD, /* Other machines may open the file, whatever its file system looks like from here. */
};

/* Called once, if another program keeps the database locked for long. */
typedef void store_wait_listener(const char *path);

struct store;

/* Writing creates the file and its folder if need be. Borrows `path`. NULL on an error. */
struct store *store_open(const char *path, enum store_mode mode, store_wait_listener *on_wait, struct error *err);

/* Moves the store's error, if it has one, into `err`. */
void store_close(struct store *store, struct error *err);

const char *store_path(const struct store *store);
bool store_failed(struct store *store);
/* Takes `cause` as its own error, so that no thread stores any more. */
void store_give_up(struct store *store, const struct error *cause);
/* Between store_begin and store_commit: fails if `other` has. */
void store_share_failure(struct store *store, const struct store *other);

void store_begin(struct store *store);

/* Rolls back instead if anything failed. */
bool store_commit(struct store *store);

/* A statement with its parameters. `types` has a letter for each: i for int64_t, d for double, s for text.
 * NaN and NULL become SQL's NULL. Text must last until the statement's end. */
sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...);

/* Steps to the next row. At the end it finalises the statement and returns false. */
bool store_next(struct store *store, sqlite3_stmt *statement);

#define EACH_ROW(row, store, ...) for (sqlite3_stmt *row = store_query(store, __VA_ARGS__); store_next(store, row);)

/* Runs a statement to its end. Returns the first column of its last row, or 0. */
int64_t store_run(struct store *store, const char *sql, const char *types, ...);

/* For a statement that is run many times: binds, steps and resets it. */
void store_repeat(struct store *store, sqlite3_stmt *statement, const char *types, ...);

/* Records the failure unless `code` is one of success. Returns whether all is well. */
bool store_check(struct store *store, int code);

/* NULL comes as "" and as NaN. */
const char *row_text(sqlite3_stmt *row, int column);
double row_number(sqlite3_stmt *row, int column);
