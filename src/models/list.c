#include "models/list.h"

#define ADDRESS(name) &mx_##name##_model,

const mx_model *mx_model_at(size_t index) {
    static const mx_model *const models[] = {MX_MODELS(ADDRESS)};
    return index < MX_COUNT_OF(models) ? models[index] : NULL;
}
