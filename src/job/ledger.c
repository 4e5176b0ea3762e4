#include "job/ledger.h"

#include "base/files.h"
#include "job/archive.h"
#include "job/folder.h"
#include "job/orphan.h"
#include "store/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

void mx_ledger_start(mx_ledger *ledger, const mx_plan *plan, mx_ledger_options options) {
    *ledger = (mx_ledger){.plan = plan, .options = options};
    ledger->points = mx_new(&ledger->pool, mx_holdings, plan->count);
}

typedef struct {
    mx_journal_visitor visitor;
    mx_ledger *ledger;
    int64_t journal;
    bool *redo_known; /* for each name given to --redo, whether any study has it */
    mx_pool pool;
} loading;

static bool is_redone(loading *load, const char *study) {
    bool redone = false;
    for (size_t i = 0; i < load->ledger->options.redo_count; i++)
        if (strcasecmp(load->ledger->options.redo[i], study) == 0)
            redone = load->redo_known[i] = true;
    return redone;
}

static bool load_point(loading *load, const char *group, mx_error *error) {
    mx_ledger *ledger = load->ledger;
    mx_archive archive;
    bool ok = mx_archive_open(&archive, ledger->result, group, error);
    int64_t index = ok ? mx_plan_find(ledger->plan, mx_identity_hash(archive.identity)) : -1;
    if (index >= 0)
        ledger->points[index].group = group;
    else if (ok && archive.head.items > 0)
        ok = mx_refuse_orphan(ledger->plan, archive.identity, error);
    mx_archive_close(&archive);
    return ok;
}

static bool load_study(loading *load, const char *study, mx_pulse *pulse, mx_error *error) {
    mx_ledger *ledger = load->ledger;
    mx_bytes names = {0};
    bool ok = mx_reader_points(ledger->result, study, &names, &load->pool, error);
    for (size_t i = 0; ok && i < mx_count(&names, const char *); i++) {
        const char *group =
            mx_format(&ledger->pool, "/%s/%s", study, mx_items(&names, const char *)[i]);
        ok = mx_carry_on(pulse, error) && load_point(load, group, error);
    }
    mx_bytes_free(&names);
    if (!ok && error->status == MX_FAILED)
        mx_advise_redo(study, error);
    return ok;
}

static bool load_result(loading *load, mx_pulse *pulse, mx_error *error) {
    mx_ledger *ledger = load->ledger;
    const char *path = ledger->plan->config->output;
    /* A file that is only out of reach for a moment must not be replaced as if there were none. */
    if (access(path, F_OK) != 0)
        return errno == ENOENT || mx_fail(error, "cannot read %s: %s", path, strerror(errno));
    ledger->result = mx_reader_open(path, error);
    if (ledger->result && mx_reader_lacks(ledger->result, "/provenance/config_text"))
        return mx_refuse(error, "output",
                         "%s holds no job to continue; choose another output with -o, or pass "
                         "--overwrite to replace it",
                         path);
    if (!ledger->result) {
        mx_error_set(error, error->status, "output",
                     "%s; choose another output with -o, or pass --overwrite to replace it",
                     error->message);
        return false;
    }
    mx_bytes studies = {0};
    bool ok = mx_format_continues(path, mx_reader_version(ledger->result), error) &&
              mx_reader_studies(ledger->result, &studies, &load->pool, error) &&
              mx_provenance_read(&ledger->provenance, ledger->result, error);
    for (size_t i = 0; ok && i < mx_count(&studies, const char *); i++) {
        const char *study = mx_items(&studies, const char *)[i];
        ok = is_redone(load, study) || load_study(load, study, pulse, error);
    }
    mx_bytes_free(&studies);
    return ok;
}

static bool note_record(mx_journal_visitor *visitor, const mx_record *record, uint64_t offset,
                        mx_cursor body, mx_error *error) {
    loading *load = (loading *)visitor;
    mx_ledger *ledger = load->ledger;
    if (record->kind == MX_SEGMENT_RECORD) {
        mx_provenance_add_segment(&ledger->provenance, record->segment, body);
        return true;
    }
    int64_t index = mx_plan_find(ledger->plan, record->point);
    if (index < 0) {
        mx_cursor text = mx_take_sized(&body);
        mx_pool pool = {0};
        const char *identity = mx_copy(&pool, text.data, text.size);
        bool ok = !text.size || is_redone(load, mx_identity_value(identity, "study", &pool)) ||
                  mx_refuse_orphan(ledger->plan, identity, error);
        mx_pool_free(&pool);
        return ok;
    }
    if (!is_redone(load, ledger->plan->points[index].study->name)) {
        *mx_push(&ledger->points[index].entries, mx_ledger_entry) =
            (mx_ledger_entry){.record = *record, .journal = load->journal, .offset = offset};
        *mx_push(&ledger->provenance.journal_costs, mx_cost) =
            (mx_cost){record->segment, record->point, record->seconds};
    }
    return true;
}

static void note_damage(mx_journal_visitor *visitor, const char *path, uint64_t offset) {
    loading *load = (loading *)visitor;
    if (load->ledger->options.warn)
        load->ledger->options.warn(mx_format(
            &load->pool, "%s has a damaged record at byte %" PRIu64 "; its work counts as not done",
            path, offset));
}

/* Work that is redone no longer counts towards a point's cost. */
static void forget_redone_costs(loading *load) {
    const mx_plan *plan = load->ledger->plan;
    mx_bytes *list = &load->ledger->provenance.stored_costs;
    mx_cost *costs = mx_items(list, mx_cost);
    size_t kept = 0;
    for (size_t i = 0; i < mx_count(list, mx_cost); i++) {
        int64_t index = mx_plan_find(plan, costs[i].point);
        if (index >= 0 && !is_redone(load, plan->points[index].study->name))
            costs[kept++] = costs[i];
    }
    list->size = kept * sizeof *costs;
}

bool mx_ledger_load(mx_ledger *ledger, mx_pulse *pulse, mx_error *error) {
    const mx_config *config = ledger->plan->config;
    loading load = {.visitor = {note_record, note_damage}, .ledger = ledger};
    load.redo_known = mx_new(&load.pool, bool, ledger->options.redo_count);
    bool ok =
        load_result(&load, pulse, error) &&
        mx_folder_list(ledger->plan->folder, "journal", &ledger->journals, &ledger->pool, error);
    for (; ok && (size_t)load.journal < mx_count(&ledger->journals, mx_work_file); load.journal++)
        ok = mx_journal_scan(mx_items(&ledger->journals, mx_work_file)[load.journal].path,
                             ledger->options.quick, &load.visitor, pulse, error);
    forget_redone_costs(&load);
    for (size_t s = 0; s < config->study_count; s++)
        is_redone(&load, config->studies[s].name);
    for (size_t i = 0; i < ledger->options.redo_count; i++)
        if (ok && !load.redo_known[i])
            ok = mx_refuse(error, NULL, "--redo %s: neither %s nor its results have such a study",
                           ledger->options.redo[i], config->path);
    mx_pool_free(&load.pool);
    return ok;
}

void mx_ledger_hold(mx_ledger *ledger, size_t point, const mx_record *record, mx_cursor body) {
    mx_ledger_entry *entry = mx_push(&ledger->points[point].entries, mx_ledger_entry);
    *entry = (mx_ledger_entry){.record = *record, .journal = -1};
    entry->record.from = 0; /* it stands for the saves before it too */
    mx_bytes_add(&entry->held, body.data, body.size);
}

void mx_ledger_release(mx_ledger *ledger, size_t point) {
    mx_bytes *list = &ledger->points[point].entries;
    mx_ledger_entry *entries = mx_items(list, mx_ledger_entry);
    for (size_t count = mx_count(list, mx_ledger_entry); count && entries[count - 1].journal < 0;) {
        mx_bytes_free(&entries[--count].held);
        list->size = count * sizeof *entries;
    }
}

static void close_journal(mx_open_journal *slot) {
    if (slot->path)
        close(slot->descriptor);
    slot->path = NULL;
}

bool mx_ledger_read(mx_ledger *ledger, const mx_ledger_entry *entry, uint64_t offset, void *data,
                    size_t size, mx_error *error) {
    if (entry->journal < 0) {
        memcpy(data, entry->held.data + offset, size);
        return true;
    }
    const char *path = mx_items(&ledger->journals, mx_work_file)[entry->journal].path;
    mx_open_journal *slot = &ledger->open[entry->journal % MX_OPEN_JOURNALS];
    if (slot->path != path) {
        close_journal(slot);
        slot->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        slot->path = slot->descriptor >= 0 ? path : NULL;
    }
    return (slot->path && mx_read_at(slot->descriptor, entry->offset + offset, data, size)) ||
           mx_fail(error, "cannot read %s: %s", path, strerror(errno));
}

void mx_ledger_close(mx_ledger *ledger) {
    if (!ledger->plan)
        return;
    for (size_t i = 0; i < MX_OPEN_JOURNALS; i++)
        close_journal(&ledger->open[i]);
    for (size_t i = 0; i < ledger->plan->count; i++) {
        mx_ledger_release(ledger, i);
        mx_bytes_free(&ledger->points[i].entries);
    }
    mx_reader_close(ledger->result);
    mx_provenance_free(&ledger->provenance);
    mx_bytes_free(&ledger->journals);
    mx_pool_free(&ledger->pool);
    *ledger = (mx_ledger){0};
}
