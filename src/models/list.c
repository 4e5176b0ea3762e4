#include "models/list.h"

#define ADDRESS(name) &mx_##name##_model,

const mx_model *mx_model_at(size_t index) {
    static const mx_model *const models[] = {MX_MODELS(ADDRESS)};
    for (size_t i = 0; i < MX_COUNT_OF(models); i++)
        if (models[i] && index-- == 0)
            return models[i];
    return NULL;
}
