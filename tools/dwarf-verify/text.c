/* Text for people: each file's findings grouped by check, then what was checked. */
#include "common/tool.h"
#include "output.h"

#include <dwarf/object/object.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 100

/* One check's findings in the current file. The first few are kept as text. */
typedef struct group {
    uint64_t count;
    FILE *stream;
    char *text;
    size_t size;
    const char *last_producer;
} group;

static output_options options;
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

static void begin(const output_options *given)
{
    options = *given;
    while (dwk_check_by_index(group_count))
        group_count++;
    groups = must_have(calloc(group_count, sizeof *groups));
}

static void put_place(group *g, const dwk_finding *finding, finding_place place)
{
    FILE *stream = g->stream;
    const char *separator = "      ";
    if (finding->flags & DWK_FINDING_HAS_DIE) {
        fprintf(stream, "%s%s 0x%" PRIx64, separator, place.tag ? place.tag : "DIE",
                finding->die_offset);
        if (place.name)
            put_untrusted(stream, " ", place.name);
        separator = ", ";
    }
    if (place.function) {
        fputs(separator, stream);
        put_untrusted(stream, "in function ", place.function);
        separator = ", ";
    }
    if (place.source_file) {
        fputs(separator, stream);
        put_untrusted(stream, "at ", place.source_file);
        if (place.source_line != 0)
            fprintf(stream, ":%" PRIu32, place.source_line);
        separator = ", ";
    }
    if (*separator == ',')
        fputc('\n', stream);
    if (place.producer && !(g->last_producer && strcmp(g->last_producer, place.producer) == 0)) {
        put_untrusted(stream, "      produced by ", place.producer);
        fputc('\n', stream);
        g->last_producer = place.producer;
    }
}

static void add_finding(const dwk_context *context, const dwk_finding *finding)
{
    group *g = &groups[finding->check->index];
    if (g->count++ >= options.shown_per_check)
        return;
    if (!g->stream)
        g->stream = must_have(open_memstream(&g->text, &g->size));
    put_untrusted(g->stream, "    ", finding->file ? finding->file : "");
    if (finding->section) {
        put_untrusted(g->stream, ": ", finding->section);
        if (finding->section_instance > 0)
            fprintf(g->stream, "[%" PRIu32 "]", finding->section_instance);
        fprintf(g->stream, "+0x%" PRIx64, finding->offset);
    }
    put_untrusted(g->stream, ": ", finding->message);
    fputc('\n', g->stream);
    put_place(g, finding, find_place(context, finding));
}

static void put_group(const dwk_check *check, group *g)
{
    put_severity(shown_severity(&options, check));
    printf(" [%s]", check->id);
    put_count(": ", g->count, "finding\n", "findings\n");
    put_paragraph(check->explanation, 2);
    if (g->stream) {
        fclose(g->stream);
        fwrite(must_have(g->text), 1, g->size, stdout);
        free(g->text);
    }
    if (g->count > options.shown_per_check)
        printf("    and %" PRIu64 " more\n", g->count - options.shown_per_check);
    putchar('\n');
    *g = (group){0};
}

static void put_tally(uint64_t errors, uint64_t warnings, uint64_t notes)
{
    put_count("", errors, "error", "errors");
    put_count(", ", warnings, "warning", "warnings");
    if (notes > 0)
        put_count(", ", notes, "note", "notes");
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

static void end_file(const file_result *result)
{
    for (dwk_severity severity = DWK_SEVERITY_ERROR; severity >= DWK_SEVERITY_NOTE; severity--) {
        for (size_t i = 0; i < group_count; i++) {
            if (groups[i].count > 0 && dwk_check_by_index(i)->severity == severity)
                put_group(dwk_check_by_index(i), &groups[i]);
        }
    }

    const dwk_verify_summary *summary = &result->summary;
    put_untrusted(stdout, "", result->name);
    fputs(": ", stdout);
    if (summary->sections != 0 || summary->errors + summary->warnings + summary->notes > 0)
        put_tally(summary->errors, summary->warnings, summary->notes);
    if (summary->sections == 0) {
        bool has_tally = summary->errors + summary->warnings + summary->notes > 0;
        printf("%snothing to check: no DWARF debug or unwind information\n", has_tally ? "  " : "");
    } else {
        put_checked(summary);
        if (summary->units == 0 && summary->errors == 0)
            puts("  no debug information units were found");
    }
    if (result->debug_file) {
        put_untrusted(stdout, "  debug file: ", result->debug_file);
        putchar('\n');
    }
    if (result->code_wanted && result->instructions == 0)
        puts("  code: no instructions were checked against the unwind tables");
    else if (result->code_wanted)
        printf("  code: %" PRIu64 " of %" PRIu64 " instructions checked (%.1f%%)\n",
               result->instructions_checked, result->instructions,
               100.0 * (double)result->instructions_checked / (double)result->instructions);
    for (uint32_t bit = 1; bit != 0; bit <<= 1) {
        if ((result->unread_unwind & bit) && dwk_unread_unwind_name(bit))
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
        put_tally(totals->errors, totals->warnings, totals->notes);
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
