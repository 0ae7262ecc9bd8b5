/* A line for each difference, and then a table of totals. */
#include "common/tool.h"
#include "format.h"

#include <inttypes.h>

static void put_untrusted(const char *before, const char *text)
{
    if (!text)
        return;
    fputs(before, stdout);
    dwk_text_print(text, tool_sink(stdout));
}

static void put_member(const dwk_diff_state *state)
{
    const char *encoding = diff_encoding_name(state->encoding);
    bool in_bits = state->amount % 8 != 0 || state->bit_offset % 8 != 0;
    unsigned unit = in_bits ? 1 : 8;
    if (state->amount > 0)
        printf("%" PRIu64 "-%s ", state->amount / unit, in_bits ? "bit" : "byte");
    printf("%s at %s %" PRIu64, encoding ? encoding : "field", in_bits ? "bit" : "offset",
           state->bit_offset / unit);
}

static void put_state(dwk_diff_subject subject, const dwk_diff_state *state)
{
    if (!state->is_present)
        fputs("absent", stdout);
    else if (subject == DWK_DIFF_VARIABLE)
        printf("%g%%", diff_share_percent(state->amount));
    else if (subject == DWK_DIFF_MEMBER)
        put_member(state);
    else if (subject == DWK_DIFF_ENUMERATOR)
        printf("%" PRId64, (int64_t)state->amount);
    else
        printf("%" PRIu64 " byte%s", state->amount, state->amount == 1 ? "" : "s");
}

static void put_lines(const uint32_t *lines, size_t count)
{
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && lines[last + 1] == lines[last] + 1;)
            last++;
        printf("%s%" PRIu32, first > 0 ? ", " : "", lines[first]);
        if (last > first)
            printf("-%" PRIu32, lines[last]);
    }
}

static void put_difference(const dwk_difference *difference)
{
    dwk_diff_subject subject = difference->subject;
    bool is_part = subject == DWK_DIFF_MEMBER || subject == DWK_DIFF_ENUMERATOR;
    printf("%s%s %s", is_part ? "  " : "", diff_effect_name(difference->effect),
           diff_subject_name(subject));
    put_untrusted(subject == DWK_DIFF_LINES ? " of " : " ",
                  difference->name ? difference->name : difference->file);
    if (!is_part)
        put_untrusted(" in ", difference->owner);
    fputs(": ", stdout);
    if (subject == DWK_DIFF_LINES) {
        put_lines(difference->lines, difference->line_count);
    } else {
        put_state(subject, &difference->before);
        fputs(" -> ", stdout);
        put_state(subject, &difference->after);
    }
    if (!is_part && difference->name && difference->file) {
        put_untrusted(" (", difference->file);
        if (difference->line)
            printf(":%" PRIu32, difference->line);
        putchar(')');
    }
    putchar('\n');
}

static void put_totals(const diff_outcome *outcome)
{
    if (outcome->differences > 0)
        putchar('\n');
    printf("%-28s %12s %12s %7s\n", "", "old", "new", "loss");
    for (const diff_measure *row = outcome->measures; row < outcome->measures + DIFF_MEASURES;
         row++) {
        printf("%-28s %12.12g %12.12g", row->title, row->before, row->after);
        if (row->loss_percent > 0)
            printf(" %6.1f%%", row->loss_percent);
        putchar('\n');
    }
    if (outcome->differences == 0)
        fputs("no differences", stdout);
    else
        printf("%" PRIu64 " difference%s", outcome->differences,
               outcome->differences == 1 ? "" : "s");
    if (outcome->left_out > 0)
        printf(", %" PRIu64 " not shown", outcome->left_out);
    puts(outcome->problems > 0 ? " in what could be read" : "");
}

const diff_format diff_as_text = {put_difference, put_totals};
