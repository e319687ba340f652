#include "text/output_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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

bool output_write(const char *path, const char *text, struct error *err)
{
    g_autoptr(GError) problem = NULL;
    return output_check(path, err) && output_make_folder(path, err) &&
           (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, &problem) ||
            error_system(err, "check the folder's permissions and free space", "%s", problem->message));
}

static void refuse_write(const char *path, struct error *err)
{
    error_system(err, "check the folder's permissions and free space", "cannot write %s: %s", path, g_strerror(errno));
}

static ssize_t write_compressed(void *file, const char *bytes, size_t length)
{
    return (ssize_t)gzfwrite(bytes, 1, length, file);
}

static int close_compressed(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

static FILE *open_compressed(const char *path)
{
    gzFile file = gzopen(path, "wbe");
    return file ? fopencookie(file, "w", (cookie_io_functions_t){.write = write_compressed, .close = close_compressed})
                : NULL;
}

FILE *output_open(const char *path, struct error *err)
{
    FILE *file = NULL;
    if (output_check(path, err) && output_make_folder(path, err))
        file = g_str_has_suffix(path, ".gz") ? open_compressed(path) : fopen(path, "we");
    if (!file)
        refuse_write(path, err);
    return file;
}

void output_close(FILE *file, const char *path, struct error *err)
{
    bool was_written = !ferror(file);
    if (fclose(file) != 0 || !was_written)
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
        error_at(err, (struct where){input, 0}, "name another place with -o",
                 "this is one of the inputs, and is left as it is");
}
