#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const char *mx_folder_of(const char *path, mx_pool *pool) {
    return dirname(mx_format(pool, "%s", path));
}

bool mx_make_folders(const char *folder) {
    if (mkdir(folder, 0777) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT || !*folder)
        return false;
    mx_pool pool = {0};
    bool ok = mx_make_folders(mx_folder_of(folder, &pool));
    mx_pool_free(&pool);
    return ok && (mkdir(folder, 0777) == 0 || errno == EEXIST);
}

bool mx_sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0;
    return close(descriptor) == 0 && synced;
}

double mx_file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_size : 0;
}

bool mx_read_at(int descriptor, uint64_t offset, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 && errno != EINTR)
            return false;
        done += (size_t)MX_MAX(count, 0);
    }
    return true;
}

mx_size_text mx_size_in_words(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < MX_COUNT_OF(units); unit++)
        bytes /= 1000;
    mx_size_text size;
    snprintf(size.text, sizeof size.text, "%.3g %s", bytes, units[unit]);
    return size;
}
