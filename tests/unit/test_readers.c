#include "support.h"

#include "readers/matrix.h"
#include "readers/number.h"
#include "readers/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A path that reads as `text`, until the next call. */
static const char *file_of(const char *text) {
    static int descriptor = -1;
    static char path[32];
    close(descriptor);
    descriptor = memfd_create("table", 0);
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

static uint64_t digest_of(const char *text) {
    mx_pool pool = {0};
    mx_matrix matrix;
    mx_error error;
    if (!mx_read_matrix(file_of(text), true, &matrix, &pool, &error))
        fail_msg("%s\n%s", error.message, text);
    mx_pool_free(&pool);
    return matrix.digest;
}

TEST(every_form_of_a_matrix_reads_the_same) {
    const char *forms[] = {
        "0,1.5,-2\n1.5,0,0\n-2,0,0",
        "\xef\xbb\xbf\"0\",\"1.5\",\"-2\"\r\n\r\n1.5, 0, 0\r\n,,\r\n-2,0,0,\r\n",
        "0;1,5;-2\r1,5;0;0\r-2;0;0\r",
        "sep=;\nCouplings;;\n;a;b;c\na;0;1,5;-2\nb;1,5;0;0\nc;-2;0;0\n",
        "Couplings of run 3, final\n\n0\t3/2\t\u22122\n1.5\t0\t0\n-2\t0\t0 # last\n",
        "# made by hand\n  0  1,5 -2\n1,5\t\t0 0\n-2   0   0\n",
        ",0,1,2\n0,0,1.5,-2\n1,1.5,0,0\n2,-2,0,0\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 0 1.5 -2\n\"2\" 1.5 0 0\n\"3\" -2 0 0\n",
        ",0,1.5,-2\n,1.5,0,0\n,-2,0,0\n",
        "3 2\n1 2 1.5\n3 1 -2\n",
        "A graph\n3;2\n1;2;1,5\n1;3;-2\n",
        "%%MatrixMarket matrix coordinate real symmetric\n% c\n3 3 2\n2 1 15e-1\n3 1 -2\n",
        ("%%matrixmarket matrix coordinate real general\n"
         "3 3 5\n1 2 1.5\n2 1 1.5\n1 3 -2\n3 1 -2\n2 2 0\n"),
        "%%MatrixMarket matrix array real symmetric\n3 3\n0\n1.5\n-2\n0\n0\n0\n",
        "%%MatrixMarket matrix array real general\n3 3\n0\n1,5\n-2\n1,5\n0\n0\n-2\n0\n0\n"};
    uint64_t clean = digest_of("0 1.5 -2\n1.5 0 0\n-2 0 0\n");
    assert_int_not_equal(clean, digest_of("0 1.5 -2\n1.5 0 0\n-2 0 1\n"));
    for (size_t i = 0; i < MX_COUNT_OF(forms); i++)
        if (digest_of(forms[i]) != clean)
            fail_msg("misread:\n%s", forms[i]);
}

TEST(a_fault_is_named_by_line) {
    const char *cases[][2] = {
        {"1 2\n3 nan\n5 6\n", ":2: 'nan' in column 2"},
        {"1.o,2\n3,4.5\n5,6\n", ":1: '1.o'"},
        {"a,b\n1,2\n3,\n5,6\n", ":3: '' in column 2 (b) is empty"},
        {"1 2 3\n4 5 6 7\n7 8 9\n1 2 3\n", ":2: this row has 4 cells"},
        {"1 2 3 4\n1 2\n1 2 3 4\n1 2 3 4\n", ":2: this row has 2 cells"},
        {"1,5\n2,25\n3,5\n", "decimal comma"},
        {"1,234\t2\n3\t4\n", "thousands mark"},
        {"1,5;2\n3.5;4\n", ":2: '3.5'"},
        {"3 2\n1 2 1\n2 1 1\n", ":3: the entry 1 2 repeats line 2"},
        {"3 2\n0 2 1\n2 1 1\n", ":2: the row is 0"},
        {"3 3\n1 2 1\n2 3 1\n", "cut short"},
        {"%%MatrixMarket matrix array real general\n99999 99999\n", "entries"},
        {"1,2.5\n#DIV/0!,4\n5,6\n", ":2: '#DIV/0!'"},
        {"1;1 516\n2;1 517\n", ":1: '1 516'"},
        {"a b\n", "no rows below"},
        {"", "no rows"}};
    for (size_t i = 0; i < MX_COUNT_OF(cases); i++) {
        mx_pool pool = {0};
        mx_error error = {0};
        assert_false(mx_read_matrix(file_of(cases[i][0]), true, &(mx_matrix){0}, &pool, &error));
        if (!strstr(error.message, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], error.message);
        mx_pool_free(&pool);
    }
}

TEST(headers_are_found) {
    const struct {
        const char *text, *known, *name, *first;
    } cases[] = {
        {"# Time-averaged data\n# TimeStep c_pe\n100 -1.5\n200 -1.25\n", NULL, "c_pe", "-1.5"},
        {"# model = x\nlp__,theta.1\n# Adaptation\n-7,0.25\n-8,0.5\n# end\n", NULL, "theta.1",
         "0.25"},
        {"My run\nenergy\n1,5\n2,25\n3\n", NULL, "energy", "1,5"},
        {"Weather\nState\nsun\nrain\nsun\n", "state", "State", "sun"},
        {"t\tsky now\n1\tlight rain\n2\tsun\n", NULL, "sky now", "light rain"},
        {"chain,energy\n-,eV\n1,2.5\n1,3\n1,4\n", NULL, "energy", "2.5"},
        {"Run three\nt energy\n(s) (eV)\n1 2.5\n2 3\n3 4\n", NULL, "energy", "2.5"},
        {"sun\nrain\n", "1", NULL, "sun"}};
    for (size_t i = 0; i < MX_COUNT_OF(cases); i++) {
        mx_error error = {0};
        mx_table_hints hints = {true, cases[i].known};
        mx_table *table = mx_table_open(file_of(cases[i].text), hints, &error);
        assert_string_equal(error.message, "");
        size_t last = mx_table_columns(table) - 1;
        const char *name = mx_table_name(table, last);
        assert_string_equal(name ? name : "none", cases[i].name ? cases[i].name : "none");
        assert_int_equal(mx_table_next(table, &error), 1);
        assert_string_equal(mx_table_text(table, last), cases[i].first);
        mx_table_close(table);
    }
}

/* Sound rows that fix the layout, then odd ones, each followed by `padding`. */
static void write_odd_table(char separator, const char *padding, mx_bytes *text) {
    const char *cells[] = {"1",   "-2.5", "+3",   "sun",  "12345678", "0.1234567890123456",
                           "(a)", "",     ",",    ";",    " 4",       "\"q\"",
                           "'q'", "#c",   "#N/A", "sep=", "@",        "\u22121"};
    const char *ends[] = {"\n", "\r\n", "\r\r\n"};
    mx_pcg stream = mx_pcg_stream(1, "test", 0, 0);
    for (int row = 0; row < 70; row++)
        mx_bytes_print(text, "1.5%c2.5\n", separator);
    for (int row = 0; row < 20000; row++) {
        for (int left = (int)mx_pcg_below(&stream, 3); left >= 0; left--)
            mx_bytes_print(text, "%s%.*s", cells[mx_pcg_below(&stream, MX_COUNT_OF(cells))],
                           left > 0, (char[]){separator, 0});
        mx_bytes_print(text, "%s%s", padding, ends[mx_pcg_below(&stream, MX_COUNT_OF(ends))]);
    }
}

static mx_bytes transcript_of(char separator, const char *padding) {
    mx_bytes text = {0}, transcript = {0};
    mx_error error;
    write_odd_table(separator, padding, &text);
    mx_table *table = mx_table_open(file_of(text.data), (mx_table_hints){0}, &error);
    assert_int_equal(mx_table_columns(table), 2);
    for (int status; (status = mx_table_next(table, &error));)
        mx_bytes_print(&transcript, "%lld [%s] [%s]\n", (long long)mx_table_line(table),
                       status > 0 ? mx_table_text(table, 0) : "refused",
                       status > 0 ? mx_table_text(table, 1) : "");
    mx_table_close(table);
    mx_bytes_free(&text);
    return transcript;
}

/* A blank at its end keeps a row from the quick way. */
TEST(plain_rows_read_as_padded_ones_do) {
    for (const char *separator = ",;\t| "; *separator; separator++) {
        mx_bytes plain = transcript_of(*separator, ""), padded = transcript_of(*separator, " ");
        assert_int_equal(plain.size, padded.size);
        assert_memory_equal(plain.data, padded.data, plain.size);
        mx_bytes_free(&plain);
        mx_bytes_free(&padded);
    }
}

TEST(numbers_are_correctly_rounded) {
    mx_pcg stream = mx_pcg_stream(1, "test", 0, 0);
    for (int i = 0; i < 200000; i++) {
        char text[64];
        double scale = pow(10, (int)mx_pcg_below(&stream, 60) - 35), value = 0;
        snprintf(text, sizeof text, "%.*g", 1 + i % 22, scale * mx_pcg_normal(&stream));
        assert_non_null(mx_scan_number(text, '.', &value));
        assert_near(value, strtod(text, NULL), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_of_a_matrix_reads_the_same),
                                       cmocka_unit_test(a_fault_is_named_by_line),
                                       cmocka_unit_test(headers_are_found),
                                       cmocka_unit_test(plain_rows_read_as_padded_ones_do),
                                       cmocka_unit_test(numbers_are_correctly_rounded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
