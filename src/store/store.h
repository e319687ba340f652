/* A connection to the SQLite results database.
 *
 * The store keeps its first error and ignores all later calls, so a caller may check for failure once, at the end.
 * Threads may share a store if each does its work between store_begin and store_commit. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

enum store_mode {
    /* Never changes the file. A database of an older format is read through a migrated copy. */
    STORE_READ,
    STORE_WRITE,
    /* Assumes that other machines may open the file, even if its file system looks local. */
    STORE_WRITE_SHARD,
};

/* Called once if another program keeps the database locked for a long time. */
typedef void store_wait_listener(const char *path);

struct store;

/* Opens a database, or returns NULL on an error. The write modes create the file and its folder if they are missing.
 * `path` must outlive the store. */
struct store *store_open(const char *path, enum store_mode mode, store_wait_listener *on_wait, struct error *err);

/* Closes the store, which may be NULL. Its error is copied into `err`, unless `err` already holds one. */
void store_close(struct store *store, struct error *err);

const char *store_path(const struct store *store);
bool store_failed(struct store *store);

/* Makes `cause` the store's error, so that no thread writes anything more. */
void store_set_error(struct store *store, const struct error *cause);

/* Makes the error of `other`, if it has one, this store's error. Call it between store_begin and store_commit. */
void store_copy_error(struct store *store, const struct store *other);

/* Takes the store's lock and begins a transaction. */
void store_begin(struct store *store);

/* Commits the transaction and releases the lock. If anything has failed, it rolls back instead and returns false. */
bool store_commit(struct store *store);

/* Prepares a statement and binds its parameters. `types` has a letter for each parameter: i for int64_t, d for
 * double and s for text. NaN and NULL become SQL's NULL. Text is not copied, so it must outlive the statement. */
sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...);

/* Steps to the next row. After the last row it finalises the statement and returns false. */
bool store_next(struct store *store, sqlite3_stmt *statement);

#define EACH_ROW(row, store, ...) for (sqlite3_stmt *row = store_query(store, __VA_ARGS__); store_next(store, row);)

/* Executes a statement, with parameters as in store_query. Returns the first column of the last row, or 0 if there
 * are no rows. */
int64_t store_execute(struct store *store, const char *sql, const char *types, ...);

/* Binds, steps and resets a prepared statement, so that it can be executed again. */
void store_repeat(struct store *store, sqlite3_stmt *statement, const char *types, ...);

/* Records an error if `code` is a failure of SQLite's. Returns false if the store has any error. */
bool store_check(struct store *store, int code);

/* Returns "" for SQL's NULL. */
const char *row_text(sqlite3_stmt *row, int column);

/* Returns NaN for SQL's NULL. */
double row_number(sqlite3_stmt *row, int column);
