/* Opens and migrates the results database, and wraps SQLite's statements. */
#include "store/store.h"

#include <errno.h>
#include <linux/magic.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/schema.h"

enum { BUSY_PAUSE_MS = 5, BUSY_WARNING_MS = 2000, BUSY_TIMEOUT_MS = 120000 };

struct store {
    sqlite3 *connection;
    const char *path;
    pthread_mutex_t lock;
    struct error err;
    store_wait_listener *on_wait;
    bool uses_wal;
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

int64_t store_execute(struct store *store, const char *sql, const char *types, ...)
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
    store_execute(store, "BEGIN IMMEDIATE", "");
}

bool store_commit(struct store *store)
{
    store_execute(store, "COMMIT", "");
    bool committed = !failed(&store->err);
    if (!committed)
        sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
    pthread_mutex_unlock(&store->lock);
    return committed;
}

static bool is_blank(struct store *store)
{
    return !store_execute(store, "SELECT count(*) FROM sqlite_master", "") &&
           !store_execute(store, "PRAGMA application_id", "");
}

/* SQLite's busy handler. It pauses, and returns whether to try again. */
static int wait_for_lock(void *context, int tries)
{
    struct store *store = context;
    if (store->on_wait && tries == BUSY_WARNING_MS / BUSY_PAUSE_MS) {
        store->on_wait(store->path);
        store->on_wait = NULL;
    }
    sqlite3_sleep(BUSY_PAUSE_MS);
    return tries < BUSY_TIMEOUT_MS / BUSY_PAUSE_MS;
}

/* Replaces the connection with one to a temporary copy of the database. The copy has no name, and disappears when it
 * is closed. */
static void switch_to_copy(struct store *store)
{
    sqlite3 *original = store->connection;
    store_check(store, sqlite3_open_v2("", &store->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_backup *backup = sqlite3_backup_init(store->connection, "main", original, "main");
    store_check(store, backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR);
    sqlite3_backup_finish(backup);
    sqlite3_close(original);
}

/* Brings the database to the latest format. All steps are one transaction, so killing the process leaves the old
 * format intact. */
static void migrate(struct store *store)
{
    store_begin(store);
    /* Read the format again under the lock, because another process may have migrated the database meanwhile. */
    for (int64_t format = store_execute(store, "PRAGMA user_version", "");
         format < SCHEMA_VERSION && !failed(&store->err); format++)
        store_check(store, sqlite3_exec(store->connection, schema_steps[format], NULL, NULL, NULL));
    store_commit(store);
}

static void check_format(struct store *store, enum store_mode mode)
{
    bool is_new = mode != STORE_READ && is_blank(store);
    if (!is_new && store_execute(store, "PRAGMA application_id", "") != SCHEMA_APPLICATION_ID)
        store_check(store, SQLITE_NOTADB);
    int64_t format = store_execute(store, "PRAGMA user_version", "");
    if (format > SCHEMA_VERSION || format < !is_new)
        error_at(&store->err, (struct where){store->path, 0}, "use a newer podsim; the file is left as it is",
                 "this database has format %d, and this podsim reads formats 1 to %d", (int)format, SCHEMA_VERSION);
    if (failed(&store->err) || format == SCHEMA_VERSION)
        return;
    if (mode == STORE_READ)
        switch_to_copy(store);
    migrate(store);
}

static bool is_on_local_disk(const char *path)
{
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                     TMPFS_MAGIC,      OVERLAYFS_SUPER_MAGIC, ZFS_MAGIC};
    struct statfs system;
    bool is_known = statfs(path, &system) == 0;
    for (size_t i = 0; is_known && i < G_N_ELEMENTS(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

/* Prefers a write-ahead log, with which readers never block a writer. The log's index is in shared memory, which two
 * machines cannot share, so a database that several machines might open uses a rollback journal. */
static void choose_journal(struct store *store, const char *path, enum store_mode mode)
{
    store->uses_wal = mode == STORE_WRITE && is_on_local_disk(path);
    const char *sql = store->uses_wal ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = DELETE";
    /* SQLite does not always call the busy handler for the lock that this pragma needs, so retry here. */
    int code = SQLITE_BUSY;
    sqlite3_busy_handler(store->connection, NULL, NULL);
    for (int tries = 0;
         (code = sqlite3_exec(store->connection, sql, NULL, NULL, NULL)) == SQLITE_BUSY && wait_for_lock(store, tries);)
        tries++;
    sqlite3_busy_handler(store->connection, wait_for_lock, store);
    store_check(store, code);
}

/* Even to read a database with a write-ahead log, SQLite must create files beside it. So a database that we may not
 * write to is opened as immutable, unless it has a log or a journal beside it. */
static void connect_to(struct store *store, const char *path, const char *folder, enum store_mode mode)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL), *journal = g_strconcat(path, "-journal", NULL),
                    *escaped = g_uri_escape_string(path, "/", false);
    bool is_archived = mode == STORE_READ && (access(folder, W_OK) != 0 || access(path, W_OK) != 0) &&
                       access(log, F_OK) != 0 && access(journal, F_OK) != 0;
    g_autofree char *uri = g_strdup_printf("file://%s%s", escaped, is_archived ? "?immutable=1" : "");
    /* Even a reader opens the file for writing, as it may have to roll back what a killed writer left. */
    if (store_check(store, sqlite3_open_v2(uri, &store->connection,
                                           SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                                               (mode != STORE_READ ? SQLITE_OPEN_CREATE : 0),
                                           NULL)))
        sqlite3_busy_handler(store->connection, wait_for_lock, store);
}

/* Whether the file is another program's SQLite database. This reads the header directly, because SQLite would change
 * the file just by opening it: it rolls back the journal, or checkpoints the write-ahead log. */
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

struct store *store_open(const char *path, enum store_mode mode, store_wait_listener *on_wait, struct error *err)
{
    struct store *store = g_new0(struct store, 1);
    store->path = path;
    store->on_wait = on_wait;
    pthread_mutex_init(&store->lock, NULL);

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
    else if (mode != STORE_READ && g_mkdir_with_parents(folder, 0777) != 0)
        error_system(&store->err, "choose another place with -o", "cannot make the folder for %s: %s", path,
                     g_strerror(errno));
    else
        connect_to(store, absolute, folder, mode);
    check_format(store, mode);
    if (mode != STORE_READ && !failed(&store->err))
        choose_journal(store, absolute, mode);
    store_execute(store, "PRAGMA synchronous = NORMAL", "");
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
    /* Move as much of the log as possible into the main file, even if another program has the database open. */
    if (store->uses_wal)
        sqlite3_wal_checkpoint(store->connection, NULL);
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

void store_set_error(struct store *store, const struct error *cause)
{
    pthread_mutex_lock(&store->lock);
    error_pass_on(&store->err, cause);
    pthread_mutex_unlock(&store->lock);
}

void store_copy_error(struct store *store, const struct store *other)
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
