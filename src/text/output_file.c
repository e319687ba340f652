/* Replaces output files atomically. */
#include "text/output_file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

bool output_make_folder(const char *path, struct error *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_mkdir_with_parents(folder, 0777) == 0 ||
           error_system(err, "choose another place", "cannot make the folder %s: %s", folder, g_strerror(errno));
}

bool output_check(const char *path, struct error *err)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    FILE *old = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (old && fread(start, sizeof start, 1, old) && memcmp(start, magic, sizeof magic) == 0)
        error_at(err, (struct where){path, 0}, "name another file to write",
                 "this is a database, and is left as it is");
    if (old)
        fclose(old);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        error_at(err, (struct where){path, 0}, "name a file to write", "this is a folder or a device");
    return !failed(err);
}

/* GLib writes a temporary file beside the old one and renames it. Signals are blocked meanwhile, so that the
 * temporary file is not left behind. */
static bool replace_file(const char *path, const char *bytes, size_t length, GError **problem)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool is_done = g_file_set_contents_full(path, bytes ? bytes : "", (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT,
                                            0666, problem);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_done;
}

bool output_write_bytes(const char *path, const char *bytes, size_t length, struct error *err)
{
    g_autoptr(GError) problem = NULL;
    return output_check(path, err) && output_make_folder(path, err) &&
           (replace_file(path, bytes, length, &problem) ||
            error_system(err, "check the folder's permissions and free space", "%s", problem->message));
}

bool output_write(const char *path, const char *text, struct error *err)
{
    return output_write_bytes(path, text, strlen(text), err);
}

static void refuse_write(const char *path, struct error *err)
{
    error_system(err, "check the folder's permissions and free space", "cannot write %s: %s", path, g_strerror(errno));
}

/* A long output is spooled to a file without a name, so that Ctrl-C leaves neither a partial output nor a stray
 * file. */
struct spool {
    int file;
    gzFile writer;
    char *path;
};

static ssize_t write_spool(void *context, const char *bytes, size_t length)
{
    return (ssize_t)gzfwrite(bytes, 1, length, ((struct spool *)context)->writer);
}

static bool copy_into_place(const struct spool *spool)
{
    g_autoptr(GMappedFile) content = g_mapped_file_new_from_fd(spool->file, false, NULL);
    return content &&
           replace_file(spool->path, g_mapped_file_get_contents(content), g_mapped_file_get_length(content), NULL);
}

static int close_spool(void *context)
{
    struct spool *spool = context;
    bool is_done = gzclose(spool->writer) == Z_OK && copy_into_place(spool);
    close(spool->file);
    g_free(spool->path);
    g_free(spool);
    return is_done ? 0 : EOF;
}

FILE *output_open(const char *path, struct error *err)
{
    if (!output_check(path, err) || !output_make_folder(path, err))
        return NULL;
    g_autofree char *scratch = g_strconcat(path, ".XXXXXX", NULL);
    int file = g_mkstemp(scratch);
    if (file < 0) {
        refuse_write(path, err);
        return NULL;
    }
    unlink(scratch);
    /* zlib's mode T writes the bytes without compressing them. */
    struct spool spool = {file, gzdopen(dup(file), g_str_has_suffix(path, ".gz") ? "wb" : "wbT"), g_strdup(path)};
    return fopencookie(g_memdup2(&spool, sizeof spool), "w",
                       (cookie_io_functions_t){.write = write_spool, .close = close_spool});
}

void output_close(FILE *file, const char *path, struct error *err)
{
    if (fclose(file) != 0)
        refuse_write(path, err);
}

bool output_is_file(const char *path, const char *other)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void output_refuse_input(const char *path, const char *input, struct error *err)
{
    if (output_is_file(path, input))
        error_at(err, (struct where){input, 0}, "name another file to write",
                 "this is one of the inputs, and is left as it is");
}
