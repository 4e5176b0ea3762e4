#include "readers/lines.h"

#include "base/pool.h"

#include <errno.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16 };

static bool has_high_bit(const char *text, size_t size) {
    uint64_t bits = 0, word;
    size_t i = 0;
    for (; i + sizeof word <= size; i += sizeof word) {
        memcpy(&word, text + i, sizeof word);
        bits |= word;
    }
    for (; i < size; i++)
        bits |= (unsigned char)text[i];
    return bits & 0x8080808080808080u;
}

bool mx_lines_open(mx_lines *lines, const char *path, mx_error *error) {
    bool piped = strcmp(path, "-") == 0;
    *lines = mx_lines_over(piped ? "standard input" : path, "", 0);
    lines->file = piped ? stdin : fopen(path, "rb");
    return lines->file ||
           mx_refuse(error, NULL, "cannot open %s: %s; check the path", path, strerror(errno));
}

mx_lines mx_lines_over(const char *path, const char *text, size_t size) {
    mx_lines lines = {.path = path, .returns = true, .beyond_ascii = has_high_bit(text, size)};
    mx_bytes_add(&lines.buffer, text, size);
    return lines;
}

static void close_file(mx_lines *lines) {
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    lines->file = NULL;
}

void mx_lines_close(mx_lines *lines) {
    close_file(lines);
    mx_bytes_free(&lines->buffer);
}

/* Keeps the unfinished line and reads at least as much again, so a long line costs linear time. */
static bool refill(mx_lines *lines, mx_error *error) {
    mx_bytes *buffer = &lines->buffer;
    size_t kept = buffer->size - lines->at, wanted = MX_MAX(kept, (size_t)BLOCK_BYTES);
    memmove(buffer->data, buffer->data + lines->at, kept);
    buffer->size = kept;
    lines->at = 0;
    size_t got = fread(mx_bytes_add(buffer, NULL, wanted), 1, wanted, lines->file);
    buffer->size = kept + got;
    lines->beyond_ascii = has_high_bit(buffer->data, buffer->size);
    lines->returns = memchr(buffer->data, '\r', buffer->size);
    if (ferror(lines->file))
        return mx_refuse(error, NULL, "cannot read %s: %s; give a text file", lines->path,
                         strerror(errno));
    if (got < wanted)
        close_file(lines);
    return true;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool check_text(const mx_lines *lines, const char *start, const char *end, mx_error *error) {
    bool zero = !*end && end < lines->buffer.data + lines->buffer.size;
    bool wide =
        !lines->number && (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"));
    if (zero || wide)
        return mx_refuse_line(error, lines->path, lines->number + 1,
                              "this is %s; save it as plain UTF-8 text",
                              wide ? "UTF-16 text" : "a binary, compressed or UTF-16 file");
    if (end - start > MX_MAX_LINE_BYTES)
        return mx_refuse_line(error, lines->path, lines->number + 1,
                              "the line is longer than the limit of %d MiB; write a row a line",
                              MX_MAX_LINE_BYTES >> 20);
    return true;
}

int mx_lines_next(mx_lines *lines, char **line, mx_error *error) {
    char *start, *end, *limit;
    for (;;) {
        start = lines->buffer.data + lines->at;
        limit = lines->buffer.data + lines->buffer.size;
        end = lines->returns ? start + strcspn(start, "\r\n") : strchrnul(start, '\n');
        if (!check_text(lines, start, end, error))
            return -1;
        if (!lines->file || limit - end > 2) /* the longest line end must be in the buffer */
            break;
        if (!refill(lines, error))
            return -1;
    }
    if (start == limit)
        return 0;
    /* Python's csv module ends lines with CR CR LF on Windows. */
    size_t ending = *end != '\r'                 ? end < limit
                    : end[1] == '\n'             ? 2
                    : starts_with(end, "\r\r\n") ? 3
                                                 : 1;
    lines->at = (size_t)(end - lines->buffer.data) + ending;
    lines->number++;
    *end = '\0';
    /* Files that were joined have a byte-order mark on later lines too. */
    while (*start == '\xef' && starts_with(start, "\xef\xbb\xbf"))
        start += 3;
    *line = start;
    return 1;
}

char *mx_trim(char *text) {
    text = mx_skip_blanks(text);
    size_t length = strlen(text);
    while (length && mx_is_blank(text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

void mx_plain_punctuation(char *text) {
    static const struct {
        const char *fancy;
        char plain;
    } marks[] = {{"\u00a0", ' '}, {"\u202f", ' '},  {"\u2009", ' '},
                 {"\u2212", '-'}, {"\u2013", '-'},  {"\u201c", '"'},
                 {"\u201d", '"'}, {"\u2018", '\''}, {"\u2019", '\''}};
    char *out = text;
    while (*text) {
        size_t i = *text & 0x80 ? 0 : MX_COUNT_OF(marks);
        while (i < MX_COUNT_OF(marks) && !starts_with(text, marks[i].fancy))
            i++;
        if (i < MX_COUNT_OF(marks)) {
            text += strlen(marks[i].fancy);
            *out++ = marks[i].plain;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}
