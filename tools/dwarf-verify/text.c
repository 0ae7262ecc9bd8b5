/* Text for people: each file's findings grouped by check, then what was checked. */
#include "common/text.h"
#include "output.h"

#include <dwarf/object/object.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 100

/* One check's findings in the current file. The first few are kept as text. */
typedef struct group {
    uint64_t count;
    dwk_severity severity;
    tool_text text;
    const char *last_producer;
} group;

static uint64_t shown_per_check;
static group *groups; /* by the check's index */
static size_t group_count;

static void put_untrusted(FILE *stream, const char *before, const char *text)
{
    fputs(before, stream);
    dwk_text_print(text, tool_sink(stream));
}

static void put_count(const char *before, uint64_t count, const char *one, const char *many)
{
    printf("%s%" PRIu64 " %s", before, count, count == 1 ? one : many);
}

static void put_severity(dwk_severity severity)
{
    const char *colour = severity == DWK_SEVERITY_ERROR     ? "31"
                         : severity == DWK_SEVERITY_WARNING ? "35"
                                                            : "36";
    if (tool_wants_colour(stdout))
        printf("\033[1;%sm%s\033[0m", colour, dwk_severity_name(severity));
    else
        fputs(dwk_severity_name(severity), stdout);
}

/* Writes the library's own words as indented lines. */
static void put_paragraph(const char *words, int indent)
{
    int column = 0;
    while (*words) {
        int size = (int)strcspn(words, " ");
        if (column > 0 && column + 1 + size > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column == 0 ? indent : 1, "", size, words);
        words += size;
        words += strspn(words, " ");
    }
    putchar('\n');
}

static void begin(uint64_t shown)
{
    shown_per_check = shown;
    while (dwk_check_by_index(group_count))
        group_count++;
    groups = tool_must_have(calloc(group_count, sizeof *groups));
}

static void put_place(group *g, const dwk_finding *finding, const dwk_finding_place *place)
{
    FILE *stream = g->text.stream;
    const char *separator = "      ";
    if (finding->flags & DWK_FINDING_HAS_DIE) {
        const char *tag =
            place->die.unit ? dwk_constant_name(DWK_FAMILY_TAG, place->die.tag) : NULL;
        fprintf(stream, "%s%s 0x%" PRIx64, separator, tag ? tag : "DIE", finding->die_offset);
        if (place->name)
            put_untrusted(stream, " ", place->name);
        separator = ", ";
    }
    if (place->function && place->die.tag != DWK_TAG_subprogram) {
        fputs(separator, stream);
        put_untrusted(stream, "in function ", place->function);
        separator = ", ";
    }
    if (place->source.file) {
        fputs(separator, stream);
        put_untrusted(stream, "at ", place->source.file);
        if (place->source.line != 0)
            fprintf(stream, ":%" PRIu32, place->source.line);
        separator = ", ";
    }
    if (*separator == ',')
        fputc('\n', stream);
    if (place->producer && !(g->last_producer && strcmp(g->last_producer, place->producer) == 0)) {
        put_untrusted(stream, "      produced by ", place->producer);
        fputc('\n', stream);
        g->last_producer = place->producer;
    }
}

static void add_finding(result *found)
{
    const dwk_finding *finding = found->finding;
    group *g = &groups[finding->check->index];
    if (g->count++ >= shown_per_check)
        return;
    g->severity = found->severity;
    FILE *stream = g->text.stream ? g->text.stream : tool_text_begin(&g->text);
    put_untrusted(stream, "    ", finding->file ? finding->file : "");
    if (finding->section) {
        put_untrusted(stream, ": ", finding->section);
        if (finding->section_instance > 0)
            fprintf(stream, "[%" PRIu32 "]", finding->section_instance);
        fprintf(stream, "+0x%" PRIx64, finding->offset);
    }
    put_untrusted(stream, ": ", finding->message);
    fputc('\n', stream);
    put_place(g, finding, result_place(found));
}

static void put_group(const dwk_check *check, group *g)
{
    put_severity(g->severity);
    printf(" [%s]", check->id);
    put_count(": ", g->count, "finding\n", "findings\n");
    put_paragraph(check->explanation, 2);
    fputs(tool_text_end(&g->text), stdout);
    free(g->text.chars);
    if (g->count > shown_per_check)
        printf("    and %" PRIu64 " more\n", g->count - shown_per_check);
    putchar('\n');
    *g = (group){0};
}

static void put_tally(const finding_tally *tally)
{
    put_count("", tally->errors, "error", "errors");
    put_count(", ", tally->warnings, "warning", "warnings");
    if (tally->notes > 0)
        put_count(", ", tally->notes, "note", "notes");
    if (tally->known > 0)
        printf("; %" PRIu64 " in the baseline", tally->known);
    if (tally->ignored > 0)
        printf("; %" PRIu64 " ignored", tally->ignored);
    putchar('\n');
}

static void put_checked(const dwk_verify_summary *summary)
{
    const struct {
        uint64_t count;
        const char *one, *many;
    } items[] = {
        {summary->companions, "companion file", "companion files"},
        {summary->units, "unit", "units"},
        {summary->dies, "DIE", "DIEs"},
        {summary->expressions, "expression", "expressions"},
        {summary->lists, "list", "lists"},
        {summary->line_rows, "line row", "line rows"},
        {summary->fdes, "FDE", "FDEs"},
        {summary->lsdas, "LSDA", "LSDAs"},
        {summary->index_entries, "index entry", "index entries"},
    };
    const char *separator = "  checked: ";
    for (size_t i = 0; i < sizeof items / sizeof *items; i++) {
        if (items[i].count > 0) {
            put_count(separator, items[i].count, items[i].one, items[i].many);
            separator = ", ";
        }
    }
    if (*separator == ',')
        putchar('\n');

    int column = printf("  sections:");
    for (dwk_section_id id = DWK_SECTION_INFO; dwk_section_name(id); id++) {
        if (!(summary->sections >> id & 1))
            continue;
        if (column + 1 + (int)strlen(dwk_section_name(id)) > WIDTH)
            column = printf("\n   ") - 1;
        column += printf(" %s", dwk_section_name(id));
    }
    putchar('\n');
}

static void end_file(const file_result *file)
{
    for (dwk_severity severity = DWK_SEVERITY_ERROR; severity >= DWK_SEVERITY_NOTE; severity--) {
        for (size_t i = 0; i < group_count; i++) {
            if (groups[i].count > 0 && dwk_check_by_index(i)->severity == severity)
                put_group(dwk_check_by_index(i), &groups[i]);
        }
    }

    const dwk_verify_summary *summary = &file->summary;
    put_untrusted(stdout, "", file->name);
    fputs(": ", stdout);
    if (file->cut_short) {
        fputs("not checked in full: ", stdout);
        put_tally(&file->tally);
        return;
    }
    bool has_tally = memcmp(&file->tally, &(finding_tally){0}, sizeof file->tally) != 0;
    if (summary->sections != 0 || has_tally)
        put_tally(&file->tally);
    if (summary->sections == 0) {
        printf("%snothing to check: no DWARF debug or unwind information\n", has_tally ? "  " : "");
    } else {
        put_checked(summary);
        if (summary->units == 0 && file->tally.errors == 0)
            puts("  no debug information units were found");
    }
    if (file->debug_file) {
        put_untrusted(stdout, "  debug file: ", file->debug_file);
        putchar('\n');
    }
    if (file->code_wanted && file->instructions == 0)
        puts("  code: no instructions were checked against the unwind tables");
    else if (file->code_wanted)
        printf("  code: %" PRIu64 " of %" PRIu64 " instructions checked (%.1f%%)\n",
               file->instructions_checked, file->instructions,
               100.0 * (double)file->instructions_checked / (double)file->instructions);
    if (summary->past_limits > 0)
        put_count("  not checked: ", summary->past_limits, "item past a limit (see --notes)\n",
                  "items past a limit (see --notes)\n");
    for (uint32_t bit = 1; bit != 0; bit <<= 1) {
        if ((file->unread_unwind & bit) && dwk_unread_unwind_name(bit))
            printf("  not checked: %s, an unwind format that is not read\n",
                   dwk_unread_unwind_name(bit));
    }
}

static void end(const run_totals *totals)
{
    free(groups);
    if (totals->files + totals->unreadable == 1 && totals->passed_over == 0)
        return;
    if (totals->files == 0) {
        fputs("nothing to check: no object file was read", stdout);
    } else {
        put_count("\ntotal: ", totals->files, "file checked", "files checked");
    }
    if (totals->passed_over > 0)
        put_count(", ", totals->passed_over, "other file passed over", "other files passed over");
    if (totals->unreadable > 0)
        printf(", %" PRIu64 " unreadable", totals->unreadable);
    fputs(totals->files == 0 ? "\n" : ": ", stdout);
    if (totals->files > 0)
        put_tally(&totals->tally);
}

static void describe(const dwk_check *check, bool in_full)
{
    const char *severity = dwk_severity_name(check->severity);
    if (!in_full) {
        printf("%-30s %-8s %s\n", check->id, severity, check->explanation);
        return;
    }
    printf("%s (%s)\n", check->id, severity);
    put_paragraph(check->explanation, 2);
    printf("  Topic: %s\n  Rule: %s\n", check->topic, check->clause);
}

const output_format text_format = {begin, add_finding, end_file, end, describe};
