#include "store/format.h"

#include <stddef.h>

bool mx_format_readable(const char *path, long version, mx_error *error) {
    return version <= MX_FORMAT_VERSION ||
           mx_refuse(error, NULL,
                     "%s has format version %ld, and mixlab " MX_VERSION
                     " reads up to version %d; use a newer mixlab",
                     path, version, MX_FORMAT_VERSION);
}

bool mx_format_continues(const char *path, long version, mx_error *error) {
    return mx_format_readable(path, version, error) &&
           (version == MX_FORMAT_VERSION ||
            mx_refuse(error, "output",
                      "%s has format version %ld, whose chains this mixlab cannot continue; "
                      "choose another output with -o, or pass --overwrite to replace it",
                      path, version));
}
