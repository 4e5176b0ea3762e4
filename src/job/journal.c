#include "job/journal.h"

#include "base/files.h"
#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static const uint64_t magic = 0x0a8962616c78696d; /* "mixlab\x89\n" */

static uint64_t head_checksum(const mx_record *record) {
    size_t skip = offsetof(mx_record, version);
    return XXH3_64bits((const char *)record + skip, sizeof *record - skip);
}

static bool cannot_write(const mx_journal *journal, mx_error *error) {
    return mx_fail(error, "cannot write %s: %s", journal->path, strerror(errno));
}

bool mx_journal_create(mx_journal *journal, const char *folder, int64_t generation, int rank,
                       mx_error *error) {
    mx_bytes path = {0};
    mx_bytes_print(&path, "%s/journal.%" PRId64 ".%d", folder, generation, rank);
    *journal = (mx_journal){fopen(path.data, "wxe"), path.data, false};
    if (journal->file)
        return true;
    return mx_fail(error,
                   "cannot create %s: %s; every rank must be able to write beside the output",
                   journal->path, strerror(errno));
}

bool mx_journal_append(mx_journal *journal, mx_record *record, const mx_bytes *parts, size_t count,
                       mx_error *error) {
    XXH3_state_t *sum = XXH3_createState();
    if (!sum)
        return cannot_write(journal, error);
    record->magic = magic;
    record->version = MX_FORMAT_VERSION;
    record->body_size = parts[0].size;
    record->trace_size = 0;
    XXH3_64bits_reset(sum);
    for (size_t i = 0; i < count; i++) {
        XXH3_64bits_update(sum, parts[i].data, parts[i].size);
        record->trace_size += i ? parts[i].size : 0;
    }
    record->checksum = XXH3_64bits_digest(sum);
    record->head_checksum = head_checksum(record);
    XXH3_freeState(sum);
    journal->unsynced = true;
    bool ok = fwrite(record, sizeof *record, 1, journal->file) == 1;
    for (size_t i = 0; ok && i < count; i++)
        ok = !parts[i].size || fwrite(parts[i].data, parts[i].size, 1, journal->file) == 1;
    return (ok && fflush(journal->file) == 0) || cannot_write(journal, error);
}

bool mx_journal_sync(mx_journal *journal, mx_error *error) {
    bool needed = journal->unsynced;
    journal->unsynced = false;
    return !needed || fsync(fileno(journal->file)) == 0 || cannot_write(journal, error);
}

bool mx_journal_close(mx_journal *journal, mx_error *error) {
    bool ok = true;
    if (journal->file) {
        bool empty = ftello(journal->file) == 0;
        ok = fclose(journal->file) == 0 || cannot_write(journal, error);
        if (empty)
            unlink(journal->path);
    }
    free(journal->path);
    *journal = (mx_journal){0};
    return ok;
}

typedef struct {
    const char *path;
    int descriptor;
    uint64_t size;
    mx_bytes buffer;
    mx_error *error;
} scan;

static bool fetch(scan *in, uint64_t offset, size_t size) {
    in->buffer.size = 0;
    if (in->buffer.capacity <= size)
        mx_bytes_add(&in->buffer, NULL, size);
    return mx_read_at(in->descriptor, offset, in->buffer.data, size) ||
           mx_fail(in->error, "cannot read %s: %s", in->path, strerror(errno));
}

/* Moves `offset` past a damaged head, to the next magic word or the end. */
static bool resynchronise(scan *in, uint64_t *offset) {
    for (uint64_t at = *offset + 1; at + sizeof magic <= in->size;) {
        size_t size = MX_MIN(in->size - at, 1 << 20);
        if (!fetch(in, at, size))
            return false;
        const char *found = memmem(in->buffer.data, size, &magic, sizeof magic);
        if (found) {
            *offset = at + (uint64_t)(found - in->buffer.data);
            return true;
        }
        at += size - (sizeof magic - 1);
    }
    *offset = in->size;
    return true;
}

/* Handles the record at `offset`, and moves past it. */
static bool scan_record(scan *in, uint64_t *offset, bool quick, mx_journal_visitor *visitor) {
    mx_record record;
    if (!fetch(in, *offset, sizeof record))
        return false;
    memcpy(&record, in->buffer.data, sizeof record);
    if (record.magic != magic || record.head_checksum != head_checksum(&record)) {
        visitor->damage(visitor, in->path, *offset);
        return resynchronise(in, offset);
    }
    if (record.version > MX_FORMAT_VERSION)
        return mx_refuse(in->error, NULL,
                         "%s has format version %" PRIu32 ", and mixlab " MX_VERSION
                         " reads up to version %d; use a newer mixlab",
                         in->path, record.version, MX_FORMAT_VERSION);
    uint64_t body = *offset + sizeof record, size = record.body_size + record.trace_size;
    bool torn = size > in->size - body;
    *offset = torn ? in->size : body + size;
    if (torn)
        return true;
    if (quick && record.kind == MX_LAST_RECORD)
        return visitor->record(visitor, &record, body, (mx_cursor){0}, in->error);
    if (!fetch(in, body, size))
        return false;
    const char *data = in->buffer.data;
    if (XXH3_64bits(data, size) == record.checksum)
        return visitor->record(visitor, &record, body, (mx_cursor){data, record.body_size, false},
                               in->error);
    visitor->damage(visitor, in->path, body - sizeof record);
    return true;
}

bool mx_journal_scan(const char *path, bool quick, mx_journal_visitor *visitor, mx_pulse *pulse,
                     mx_error *error) {
    scan in = {.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC), .error = error};
    if (in.descriptor < 0) /* a rank removes its empty journal when it ends */
        return errno == ENOENT || mx_fail(error, "cannot read %s: %s", path, strerror(errno));
    off_t size = lseek(in.descriptor, 0, SEEK_END);
    in.size = (uint64_t)MX_MAX(size, 0);
    bool ok = true;
    for (uint64_t offset = 0; ok && offset + sizeof(mx_record) <= in.size;)
        ok = mx_carry_on(pulse, error) && scan_record(&in, &offset, quick, visitor);
    close(in.descriptor);
    mx_bytes_free(&in.buffer);
    return ok;
}
