#include "job/queue.h"

#include "base/heap.h"

struct mx_queued {
    mx_survey survey;
    size_t next_stretch;
    int64_t waiting, unfinished; /* items of the stage: not handed out, and not done */
    double seconds_out;
};

/* An entry's item is a point, and its key the seconds of the point's widest unit. */
static bool goes_before(void *points, mx_ranked a, mx_ranked b) {
    const struct mx_queued *queued = points;
    if (queued[a.item].survey.is_last != queued[b.item].survey.is_last)
        return queued[b.item].survey.is_last;
    return a.key != b.key ? a.key > b.key : a.item < b.item;
}

/* Finds the point's next stage with work, and makes it ready. */
static bool advance(mx_queue *queue, size_t index, mx_pulse *pulse, mx_error *error) {
    struct mx_queued *point = &queue->points[index];
    mx_survey *survey = &point->survey;
    queue->seconds -= survey->seconds;
    queue->seconds_left -= survey->seconds_left;
    bool ok = mx_shelf_open(&queue->shelf, queue->ledger, index, pulse, error) &&
              mx_survey_point(&queue->shelf, survey, error);
    mx_shelf_close(&queue->shelf);
    if (!ok)
        return false;
    queue->seconds += survey->seconds;
    queue->seconds_left += survey->seconds_left;
    if (survey->is_last)
        mx_ledger_release(queue->ledger, index);
    point->next_stretch = 0;
    for (size_t i = 0; i < mx_count(&survey->stretches, mx_stretch); i++)
        point->waiting += mx_items(&survey->stretches, mx_stretch)[i].count;
    point->unfinished = point->waiting;
    int64_t widest = MX_MIN(survey->layout.width, survey->layout.members);
    if (point->waiting)
        mx_heap_push(&queue->ready, (mx_ranked){widest * survey->layout.seconds, (uint32_t)index},
                     goes_before, queue->points);
    else
        queue->unfinished--;
    return true;
}

bool mx_queue_open(mx_queue *queue, mx_ledger *ledger, size_t first, size_t count, mx_pulse *pulse,
                   mx_error *error) {
    *queue = (mx_queue){.ledger = ledger, .unfinished = count};
    queue->points = mx_new(&queue->pool, struct mx_queued, ledger->plan->count);
    bool ok = true;
    for (size_t i = first; ok && i < first + count; i++)
        ok = advance(queue, i, pulse, error);
    return ok;
}

void mx_queue_close(mx_queue *queue) {
    for (size_t i = 0; queue->ledger && i < queue->ledger->plan->count; i++)
        mx_survey_free(&queue->points[i].survey);
    mx_shelf_close(&queue->shelf);
    mx_bytes_free(&queue->ready);
    mx_pool_free(&queue->pool);
    *queue = (mx_queue){0};
}

/* Rough costs and rounding must not make unfinished work look whole. */
static double share_done(bool finished, double left, double seconds) {
    return finished ? 1 : fmin(fmax(1 - left / seconds, 0), 0.999);
}

mx_saved mx_queue_saved(const mx_queue *queue, size_t first, size_t count) {
    size_t finished = 0;
    double seconds = 0, left = 0;
    for (size_t i = first; i < first + count; i++) {
        finished += !queue->points[i].unfinished;
        seconds += queue->points[i].survey.seconds;
        left += queue->points[i].survey.seconds_left;
    }
    return (mx_saved){finished, share_done(finished == count, left, seconds)};
}

double mx_queue_share_done(const mx_queue *queue, double underway) {
    return share_done(!queue->unfinished, queue->seconds_left - underway, queue->seconds);
}

static int64_t choose_width(const mx_queue *queue, const struct mx_queued *point,
                            double member_seconds, mx_demand demand) {
    const mx_stage *layout = &point->survey.layout;
    if (demand.ranks == 1)
        return layout->width;
    double share = (queue->seconds_left - demand.underway) / demand.ranks / member_seconds;
    /* Rounding up a little keeps a stale estimate from cutting off a sliver. */
    double multiples = fmax(floor(share / (double)layout->narrowest + 0.6), 1);
    int64_t width = (int64_t)fmin(multiples * (double)layout->narrowest, (double)layout->width);
    /* Points still in their pilots will want ranks too, which slivers of this one would hold. */
    double part = (point->survey.seconds_left - point->seconds_out) /
                  (queue->seconds_left - queue->seconds_out);
    int64_t ranks = (int64_t)fmax(fmin(part, 1) * demand.idle + 0.25, 1);
    int64_t grains = (point->waiting + layout->grain - 1) / layout->grain;
    return MX_MIN(width, (grains + ranks - 1) / ranks * layout->grain);
}

static bool add_states(mx_queue *queue, const mx_order *order, mx_bytes *orders, mx_error *error) {
    mx_point_shelf *shelf = &queue->shelf;
    if (shelf->point != &queue->ledger->plan->points[order->point] &&
        !mx_shelf_open(shelf, queue->ledger, order->point, NULL, error))
        return false;
    for (int64_t member = order->first; member < order->first + order->count; member++) {
        mx_cursor state;
        shelf->shelf.get(&shelf->shelf, (int)order->stage, order->group, member, &state);
        mx_bytes_add_sized(orders, state.data, state.size);
    }
    return mx_shelf_sound(shelf, error);
}

bool mx_queue_take(mx_queue *queue, mx_demand demand, mx_bytes *orders, double *seconds,
                   mx_error *error) {
    size_t index = mx_items(&queue->ready, mx_ranked)->item;
    struct mx_queued *point = &queue->points[index];
    const mx_stage *layout = &point->survey.layout;
    mx_stretch *stretch = &mx_items(&point->survey.stretches, mx_stretch)[point->next_stretch];
    double member_seconds = layout->seconds * (1 - mx_share_done(stretch->progress, layout->goal));
    int64_t width = choose_width(queue, point, fmax(member_seconds, 1e-12), demand);
    int64_t count = MX_MIN(width, stretch->count);
    mx_order order = {index, point->survey.stage, stretch->group, stretch->first,
                      count, stretch->progress,   layout->goal,   count * member_seconds};
    stretch->first += count;
    stretch->count -= count;
    point->next_stretch += stretch->count == 0;
    point->waiting -= count;
    point->seconds_out += order.seconds;
    queue->seconds_out += order.seconds;
    if (!point->waiting)
        mx_heap_pop(&queue->ready, goes_before, queue->points);
    *seconds += order.seconds;
    mx_bytes_add(orders, &order, sizeof order);
    size_t size = layout->brief.size / (layout->brief_by_group ? (size_t)layout->groups : 1);
    mx_cursor brief = mx_cursor_over(&layout->brief);
    mx_take_part(&brief, layout->brief_by_group ? (size_t)order.group * size : 0);
    mx_bytes_add_sized(orders, brief.data, size);
    return order.progress == 0 || add_states(queue, &order, orders, error);
}

bool mx_queue_finish(mx_queue *queue, mx_cursor *receipts, mx_error *error) {
    mx_receipt receipt;
    mx_take(receipts, &receipt, sizeof receipt);
    mx_cursor body = mx_take_sized(receipts);
    size_t index = receipt.order.point;
    struct mx_queued *point = &queue->points[index];
    point->unfinished -= receipt.order.count;
    point->survey.seconds_left -= receipt.order.seconds;
    queue->seconds_left -= receipt.order.seconds;
    point->seconds_out -= receipt.order.seconds;
    queue->seconds_out -= receipt.order.seconds;
    if (!point->survey.is_last) {
        mx_ledger_hold(queue->ledger, index, &receipt.record, body);
        return point->unfinished || advance(queue, index, NULL, error);
    }
    if (!point->unfinished) {
        mx_survey_free(&point->survey);
        queue->unfinished--;
    }
    return true;
}
