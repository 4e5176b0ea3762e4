/* The version of result files and journals. */
#ifndef MX_STORE_FORMAT_H
#define MX_STORE_FORMAT_H

#include "base/error.h"

/* Raise it whenever a stored name, a saved state or a journal record changes its meaning. */
enum { MX_FORMAT_VERSION = 2 };

/* Each refuses a version whose results cannot be read, or whose saved work cannot be continued. */
bool mx_format_readable(const char *path, long version, mx_error *error);
bool mx_format_continues(const char *path, long version, mx_error *error);

#endif
