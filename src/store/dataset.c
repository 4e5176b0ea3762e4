#include "store/dataset.h"

#include "store/hdf5.h"

enum { BOX_VALUES = 1 << 15, LISTED_BYTES = 300 };

static bool refuse(const mx_dataset *dataset, mx_error *error) {
    char cause[256];
    mx_hdf5_cause(cause, sizeof cause);
    return mx_refuse(error, NULL, "cannot read %s: %s", dataset->path, cause);
}

static herr_t list_dataset(hid_t group, const char *name, const H5L_info_t *link, void *list) {
    mx_bytes *text = list;
    hid_t dataset = link->type == H5L_TYPE_HARD ? H5Dopen2(group, name, H5P_DEFAULT) : -1;
    if (dataset < 0)
        return 0;
    H5Dclose(dataset);
    bool full = text->size > LISTED_BYTES;
    mx_bytes_print(text, "%s%s%s", text->size ? ", " : "", full ? "" : "/", full ? "..." : name);
    return full;
}

static bool refuse_name(const mx_dataset *dataset, mx_error *error) {
    mx_bytes list = {0};
    H5Lvisit(dataset->file, H5_INDEX_NAME, H5_ITER_INC, list_dataset, &list);
    mx_refuse(error, NULL, "%s:%s is no dataset; write FILE:/DATASET. The file has %s",
              dataset->path, dataset->name, list.size ? list.data : "none");
    mx_bytes_free(&list);
    return false;
}

static void choose_box(mx_dataset *dataset) {
    hsize_t chunk[2] = {1, 1};
    hid_t properties = H5Dget_create_plist(dataset->handle);
    if (H5Pget_layout(properties) == H5D_CHUNKED)
        H5Pget_chunk(properties, dataset->rank, chunk + 2 - dataset->rank);
    H5Pclose(properties);
    size_t chunks = MX_MAX(1, BOX_VALUES / (chunk[0] * chunk[1]));
    size_t along = MX_MAX(1, MX_MIN(chunks, (dataset->shape[1] + chunk[1] - 1) / chunk[1]));
    dataset->box[0] = MX_MIN(dataset->shape[0], chunk[0] * (chunks / along));
    dataset->box[1] = MX_MIN(dataset->shape[1], chunk[1] * along);
}

bool mx_dataset_open(const char *path, const char *name, mx_dataset *dataset, mx_error *error) {
    *dataset = (mx_dataset){.path = path, .name = name};
    hid_t access = mx_hdf5_access();
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    dataset->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    bool opened = dataset->file >= 0 || refuse(dataset, error);
    H5Pclose(access);
    if (!opened)
        return false;
    dataset->handle = H5Dopen2(dataset->file, name, H5P_DEFAULT);
    if (dataset->handle < 0)
        return refuse_name(dataset, error);

    hid_t space = H5Dget_space(dataset->handle), type = H5Dget_type(dataset->handle);
    H5T_class_t kind = H5Tget_class(type);
    hsize_t shape[1 + H5S_MAX_RANK] = {1};
    dataset->rank = H5Sget_simple_extent_dims(space, shape + 1, NULL);
    H5Tclose(type);
    H5Sclose(space);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM)
        return mx_refuse(error, NULL, "%s:%s does not hold plain numbers", path, name);
    if (dataset->rank != 1 && dataset->rank != 2)
        return mx_refuse(error, NULL,
                         "%s:%s has %d axes; store each observable as (draw) or "
                         "(chain, draw)",
                         path, name, dataset->rank);
    dataset->shape[0] = shape[dataset->rank - 1];
    dataset->shape[1] = shape[dataset->rank];
    choose_box(dataset);
    return true;
}

bool mx_dataset_read(const mx_dataset *dataset, const size_t start[2], const size_t count[2],
                     double *values, mx_error *error) {
    hsize_t from[] = {start[0], start[1]}, size[] = {count[0], count[1]};
    int absent = 2 - dataset->rank;
    return mx_hdf5_transfer(dataset->handle, false, MX_REALS, dataset->rank, from + absent,
                            size + absent, values) >= 0 ||
           refuse(dataset, error);
}

void mx_dataset_close(mx_dataset *dataset) {
    if (dataset->file >= 0)
        H5Fclose(dataset->file); /* with whatever is open in it */
    dataset->file = -1;
}
