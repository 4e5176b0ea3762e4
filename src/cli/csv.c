#include "cli/csv.h"

#include "base/keys.h"

#include <stdio.h>
#include <string.h>

/* Quotes as RFC 4180 does. An apostrophe keeps a spreadsheet from taking text for a formula. */
static void add_text(mx_bytes *field, const char *text) {
    bool quoted = text[strcspn(text, ",\"\r\n")];
    mx_bytes_print(field, "%s%s", quoted ? "\"" : "",
                   *text && strchr("=+-@\t\r", *text) ? "'" : "");
    for (; *text; text++)
        mx_bytes_add(field, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    mx_bytes_print(field, "%s", quoted ? "\"" : "");
}

static void set_field(mx_csv *csv, const char *name, mx_bytes *field) {
    mx_summary_set(&csv->fields, name, MX_TEXTS, (mx_cell){.text = field->data}, NULL, "");
    field->size = 0;
}

void mx_csv_add(mx_csv *csv, const char *study, const mx_summary *summary, const double *seconds) {
    const mx_column *columns = mx_items(&summary->columns, mx_column);
    mx_bytes field = {0};
    for (size_t row = 0; row < summary->rows; row++) {
        mx_summary_add_row(&csv->fields);
        add_text(&field, study);
        set_field(csv, "study", &field);
        for (size_t i = 0; i < mx_count(&summary->columns, mx_column); i++) {
            if (columns[i].type == MX_TEXTS)
                add_text(&field, mx_items(&columns[i].cells, mx_cell)[row].text);
            else
                mx_column_print(&columns[i], row, &field);
            set_field(csv, columns[i].name, &field);
        }
        mx_print_real(&field, seconds[row]);
        set_field(csv, "cpu_seconds", &field);
    }
    mx_bytes_free(&field);
}

void mx_csv_print(const mx_csv *csv) {
    const mx_column *columns = mx_items(&csv->fields.columns, mx_column);
    size_t count = mx_count(&csv->fields.columns, mx_column);
    mx_bytes name = {0};
    for (size_t i = 0; i < count; i++) {
        name.size = 0;
        add_text(&name, columns[i].name);
        printf("%s%c", name.data, i + 1 < count ? ',' : '\n');
    }
    mx_bytes_free(&name);
    for (size_t row = 0; row < csv->fields.rows; row++)
        for (size_t i = 0; i < count; i++)
            printf("%s%c", mx_items(&columns[i].cells, mx_cell)[row].text,
                   i + 1 < count ? ',' : '\n');
}

void mx_csv_free(mx_csv *csv) {
    mx_summary_free(&csv->fields);
}
