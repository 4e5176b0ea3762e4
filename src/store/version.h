#ifndef MX_STORE_VERSION_H
#define MX_STORE_VERSION_H

#include "base/pool.h"

/* Of the library that is running, as "1.10.8". */
const char *mx_hdf5_version(mx_pool *pool);

#endif
