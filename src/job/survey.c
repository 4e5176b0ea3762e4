#include "job/survey.h"

#include "job/orphan.h"

#include <inttypes.h>

static bool check_item(mx_point_shelf *shelf, const mx_survey *survey, const mx_shelved *stored,
                       mx_error *error) {
    const mx_task *task = shelf->point->study->task;
    const mx_stage *layout = &survey->layout;
    const mx_item *item = &stored->item;
    if (survey->is_last && task->continues && !shelf->ledger->options.quick) {
        mx_cursor state = mx_shelf_state(shelf, stored);
        return shelf->error.status != MX_OK ||
               task->continues(&shelf->unfolded, layout, item->group, item->member, item->progress,
                               state, error);
    }
    if (item->group >= layout->groups || item->member >= layout->members)
        return mx_refuse(error, item->group >= layout->groups ? "samples" : "chains",
                         "fewer samples or chains are asked for than are stored, so results would "
                         "be lost");
    return item->progress <= layout->goal ||
           mx_refuse(error, NULL,
                     "a shorter run is asked for than is stored, so results would be lost");
}

static bool check_stage(mx_point_shelf *shelf, const mx_survey *survey, mx_error *error) {
    /* A preparatory stage that is no longer needed holds no results. */
    if (survey->skipped[survey->stage] && !survey->is_last)
        return true;
    const mx_shelved *items = mx_items(&shelf->items, mx_shelved);
    for (size_t i = 0; i < mx_count(&shelf->items, mx_shelved); i++) {
        if (!mx_carry_on(shelf->shelf.pulse, error))
            return false;
        if (items[i].item.stage == survey->stage && !check_item(shelf, survey, &items[i], error))
            return mx_blame_planned(shelf->point, error) ||
                   mx_advise_redo(shelf->point->study->name, error);
    }
    return true;
}

/* The members of a grain advance together, so if they differ they start again. */
static uint64_t grain_progress(mx_shelf *shelf, int stage, int64_t group, int64_t first,
                               int64_t count) {
    uint64_t progress = shelf->get(shelf, stage, group, first, NULL);
    for (int64_t member = first + 1; member < first + count; member++)
        if (shelf->get(shelf, stage, group, member, NULL) != progress)
            return 0;
    return progress;
}

static void list_stretches(mx_shelf *shelf, mx_survey *survey) {
    const mx_stage *layout = &survey->layout;
    for (int64_t group = 0; group < layout->groups; group++) {
        mx_stretch *open = NULL;
        for (int64_t first = 0; first < layout->members; first += layout->grain) {
            int64_t count = MX_MIN(layout->grain, layout->members - first);
            uint64_t progress = grain_progress(shelf, survey->stage, group, first, count);
            survey->seconds_left +=
                count * layout->seconds * (1 - mx_share_done(progress, layout->goal));
            if (progress >= layout->goal) {
                open = NULL;
            } else if (open && open->progress == progress) {
                open->count += count;
            } else {
                open = mx_push(&survey->stretches, mx_stretch);
                *open = (mx_stretch){group, first, count, progress};
            }
        }
    }
}

static void plan_stage(mx_point_shelf *shelf, mx_survey *survey) {
    mx_stage *layout = &survey->layout;
    mx_bytes_free(&layout->brief);
    *layout = (mx_stage){0};
    shelf->point->study->task->plan(&shelf->unfolded, survey->stage, &shelf->shelf, layout);
    layout->grain = MX_MAX(layout->grain, 1);
    layout->width = MX_MAX(layout->width / layout->grain, 1) * layout->grain;
    layout->narrowest =
        MX_MIN(MX_MAX(layout->narrowest / layout->grain, 1) * layout->grain, layout->width);
    layout->seconds = fmax(layout->seconds, 1e-7);
    survey->skipped[survey->stage] = layout->groups == 0 || layout->members == 0;
    survey->seconds += (double)layout->groups * (double)layout->members * layout->seconds;
}

bool mx_survey_point(mx_point_shelf *shelf, mx_survey *survey, mx_error *error) {
    mx_survey_free(survey);
    for (;; survey->stage++) {
        survey->is_last = survey->stage == shelf->point->study->task->stages - 1;
        plan_stage(shelf, survey);
        if (!mx_shelf_sound(shelf, error) || !check_stage(shelf, survey, error))
            return false;
        list_stretches(&shelf->shelf, survey);
        if (survey->stretches.size || survey->is_last)
            break;
    }
    double unplanned = survey->is_last ? 0 : fmax(shelf->point->needs.seconds - survey->seconds, 0);
    survey->seconds += unplanned;
    survey->seconds_left += unplanned;
    return mx_shelf_sound(shelf, error) && mx_carry_on(shelf->shelf.pulse, error);
}

void mx_survey_free(mx_survey *survey) {
    mx_bytes_free(&survey->layout.brief);
    mx_bytes_free(&survey->stretches);
    *survey = (mx_survey){0};
}
