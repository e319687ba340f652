#include "store/store.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "store/schema.h"

enum { BUSY_TIMEOUT_MS = 120000 };

struct store {
    sqlite3 *connection;
    const char *path;
    pthread_mutex_t lock;
    struct error err;
};

bool store_check(struct store *store, int code)
{
    struct where file = {store->path, 0};
    if (code == SQLITE_NOTADB)
        error_at(&store->err, file, "name another file; this one is left as it is", "this is not a podsim database");
    else if (code == SQLITE_CORRUPT)
        error_at(&store->err, file, "restore it from a copy, or name another file", "this database is damaged");
    else if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        error_system(&store->err,
                     code == SQLITE_BUSY
                         ? "another program is using it; try again, or name another file"
                         : "check the folder's permissions and free space; runs that had finished are safe",
                     "%s: %s", store->path, sqlite3_errmsg(store->connection));
    return !failed(&store->err);
}

static void bind_all(sqlite3_stmt *statement, const char *types, va_list values)
{
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else if (types[i] == 'd')
            sqlite3_bind_double(statement, i + 1, va_arg(values, double));
        else
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
    }
}

static sqlite3_stmt *prepare(struct store *store, const char *sql, const char *types, va_list values)
{
    sqlite3_stmt *statement = NULL;
    if (!failed(&store->err) && store_check(store, sqlite3_prepare_v2(store->connection, sql, -1, &statement, NULL)))
        bind_all(statement, types, values);
    return statement;
}

sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *statement = prepare(store, sql, types, values);
    va_end(values);
    return statement;
}

bool store_next(struct store *store, sqlite3_stmt *statement)
{
    int code = failed(&store->err) ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    store_check(store, code);
    sqlite3_finalize(statement);
    return false;
}

int64_t store_run(struct store *store, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *statement = prepare(store, sql, types, values);
    va_end(values);
    int64_t result = 0;
    while (store_next(store, statement))
        result = sqlite3_column_int64(statement, 0);
    return result;
}

void store_repeat(struct store *store, sqlite3_stmt *statement, const char *types, ...)
{
    if (failed(&store->err))
        return;
    va_list values;
    va_start(values, types);
    bind_all(statement, types, values);
    va_end(values);
    store_check(store, sqlite3_step(statement));
    sqlite3_reset(statement);
}

void store_begin(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    store_run(store, "BEGIN IMMEDIATE", "");
}

bool store_commit(struct store *store)
{
    store_run(store, "COMMIT", "");
    bool committed = !failed(&store->err);
    if (!committed)
        sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
    pthread_mutex_unlock(&store->lock);
    return committed;
}

static bool is_blank(struct store *store)
{
    return !store_run(store, "SELECT count(*) FROM sqlite_master", "") &&
           !store_run(store, "PRAGMA application_id", "");
}

static void check_format(struct store *store, enum store_mode mode)
{
    if (mode == STORE_WRITE && is_blank(store)) {
        store_begin(store);
        /* Another process may have been quicker. */
        if (is_blank(store) && !failed(&store->err))
            store_check(store, sqlite3_exec(store->connection, schema_sql, NULL, NULL, NULL));
        store_commit(store);
    }
    if (store_run(store, "PRAGMA application_id", "") != SCHEMA_APPLICATION_ID)
        store_check(store, SQLITE_NOTADB);
    int64_t version = store_run(store, "PRAGMA user_version", "");
    if (version != SCHEMA_VERSION)
        error_at(&store->err, (struct where){store->path, 0}, "use a newer podsim; the file is left as it is",
                 "this database has format %d, and this podsim reads format %d", (int)version, SCHEMA_VERSION);
}

/* SQLite is not asked, since even to read a file it rolls back the journal or folds in the write-ahead log. */
static bool is_foreign(const char *path)
{
    enum { APPLICATION_ID_WORD = 17 };
    static const char magic[] = "SQLite format 3";
    uint32_t header[APPLICATION_ID_WORD + 1];
    FILE *file = fopen(path, "rbe");
    bool result = file && fread(header, sizeof header, 1, file) && memcmp(header, magic, sizeof magic) == 0 &&
                  GUINT32_FROM_BE(header[APPLICATION_ID_WORD]) != SCHEMA_APPLICATION_ID;
    if (file)
        fclose(file);
    return result;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *err)
{
    struct store *store = g_new0(struct store, 1);
    store->path = path;
    pthread_mutex_init(&store->lock, NULL);
    /* An absolute path cannot be taken for ":memory:" or a URI. */
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = g_build_filename(g_path_is_absolute(path) ? "/" : here, path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    if (g_file_test(absolute, G_FILE_TEST_EXISTS) && !g_file_test(absolute, G_FILE_TEST_IS_REGULAR))
        error_at(&store->err, (struct where){path, 0}, "name a file, such as results/podsim.db",
                 "this is a folder or a device");
    else if (is_foreign(absolute))
        store_check(store, SQLITE_NOTADB);
    else if (mode == STORE_READ && !g_file_test(absolute, G_FILE_TEST_EXISTS))
        error_at(&store->err, (struct where){path, 0},
                 "check the path; 'podsim run' writes results/podsim.db unless -o names another",
                 "there is no such database");
    else if (mode == STORE_WRITE && g_mkdir_with_parents(folder, 0777) != 0)
        error_system(&store->err, "choose another place with -o", "cannot make the folder for %s: %s", path,
                     g_strerror(errno));
    else /* Even a reader may have to roll back what a killed writer left. */
        store_check(store, sqlite3_open_v2(absolute, &store->connection,
                                           SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                                               (mode == STORE_WRITE ? SQLITE_OPEN_CREATE : 0),
                                           NULL));
    if (!failed(&store->err))
        sqlite3_busy_timeout(store->connection, BUSY_TIMEOUT_MS);
    check_format(store, mode);
    store_run(store, "PRAGMA synchronous = NORMAL", "");
    if (!failed(&store->err))
        return store;
    store_close(store, err);
    return NULL;
}

void store_close(struct store *store, struct error *err)
{
    if (!store)
        return;
    if (!failed(err))
        *err = store->err;
    sqlite3_close(store->connection);
    pthread_mutex_destroy(&store->lock);
    g_free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

bool store_failed(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    bool result = failed(&store->err);
    pthread_mutex_unlock(&store->lock);
    return result;
}

void store_give_up(struct store *store, const struct error *cause)
{
    pthread_mutex_lock(&store->lock);
    error_pass_on(&store->err, cause);
    pthread_mutex_unlock(&store->lock);
}

void store_share_failure(struct store *store, const struct store *other)
{
    error_pass_on(&store->err, &other->err);
}

const char *row_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

double row_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}
