/* Findings, and the summary of what was checked. */
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "common/json.h"

static dwk_severity count_finding(checker *c, dwk_severity severity)
{
    if (c->command->werror && severity == DWK_SEVERITY_WARNING)
        severity = DWK_SEVERITY_ERROR;
    c->errors += severity == DWK_SEVERITY_ERROR;
    return severity;
}

static json_t *number_or_null(size_t number)
{
    return number != 0 ? tool_json_number(number) : json_null();
}

static void put_json(const char *file, size_t line, size_t column, const char *function,
                     dwk_severity severity, const char *id, const char *message)
{
    tool_json_put(json_pack("{so so so ss ss so so}", "file", tool_json_text(file), "line",
                            number_or_null(line), "column", number_or_null(column), "check", id,
                            "severity", dwk_severity_name(severity), "message",
                            tool_json_text(message), "function", tool_json_text(function)),
                  "\n");
}

static void keep_for_object(checker *c, const char *id, bool is_error)
{
    size_t count = c->reported_count++;
    if ((count & (count - 1)) == 0)
        c->reported = tool_must_have(reallocarray(c->reported, 2 * count + 1, sizeof *c->reported));
    c->reported[count] = (reported_finding){.id = id, .is_error = is_error};
}

/* Where the assembler has taken the source, only our own reading of it can draw these. */
static bool is_for_assembler_to_judge(const char *id)
{
    return strcmp(id, "asm-syntax") == 0 || strcmp(id, "asm-procedure") == 0 ||
           strcmp(id, "asm-unknown-directive") == 0;
}

void checker_report(checker *c, place at, dwk_severity severity, const char *id,
                    const char *message)
{
    if (c->has_object && (severity == DWK_SEVERITY_NOTE || is_for_assembler_to_judge(id)))
        return;
    if (c->has_object && c->current)
        keep_for_object(c, id, severity == DWK_SEVERITY_ERROR);
    if (c->current && severity == DWK_SEVERITY_ERROR)
        c->current->has_error = true;
    severity = count_finding(c, severity);
    at = source_settle(&c->input, at);
    if (c->command->json)
        put_json(at.file, at.line, at.offset - at.line_offset + 1, NULL, severity, id, message);
    else
        source_report(&c->input, stdout, at, dwk_severity_name(severity), message, id);
}

void checker_report_line(checker *c, const char *file, size_t line, const char *function,
                         dwk_severity severity, const char *id, const char *message)
{
    severity = count_finding(c, severity);
    if (c->command->json) {
        put_json(file, line, 0, function, severity, id, message);
        return;
    }
    dwk_text_print(file, tool_sink(stdout));
    if (line != 0)
        printf(":%zu", line);
    printf(": %s: ", dwk_severity_name(severity));
    dwk_text_print(message, tool_sink(stdout));
    printf(" [%s]\n", id);
}

void checker_count_gap(checker *c, gap_kind kind, place at)
{
    if (c->gaps[kind].count++ == 0)
        c->gaps[kind].first = at;
}

void checker_note_gap(checker *c, gap_kind kind, place at, const char *message)
{
    checker_count_gap(c, kind, at);
    checker_report(c, at, DWK_SEVERITY_NOTE, "asm-not-checked", message);
}

void checker_begin_line(const checker *c)
{
    fflush(stdout);
    dwk_text_print(c->input.name, tool_sink(stderr));
    fputs(": ", stderr);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void summarize_gap(const checker *c, gap_kind kind)
{
    static const struct {
        const char *before, *noun, *after;
    } words[GAP_KIND_COUNT] = {
        [GAP_SYMBOLIC] = {"", "directive", "in need of a symbol's value or a macro"},
        [GAP_UNKNOWN_DIRECTIVE] = {"", "directive", "of an unknown meaning"},
        [GAP_IN_MACRO] = {"", "directive", "in the definitions of macros"},
        [GAP_MACRO_USE] = {"", "use", "of macros that may hold directives"},
        [GAP_PARTIAL] = {"all of the state at ", "directive", "after a macro or conditional"},
        [GAP_SKIPPED] = {"", "directive", "under a condition that is false"},
        [GAP_INCLUDED] = {"", "directive", "in included files"},
        [GAP_UNREAD_INCLUDE] = {"the macros of ", "included file", "not found with -I"},
    };
    const gap *g = &c->gaps[kind];
    checker_begin_line(c);
    fprintf(stderr, "not checked: %s%zu %s%s %s, first at ", words[kind].before, g->count,
            words[kind].noun, plural(g->count), words[kind].after);
    if (g->first.file == c->input.name) {
        fputs("line ", stderr);
    } else {
        dwk_text_print(g->first.file, tool_sink(stderr));
        fputc(':', stderr);
    }
    fprintf(stderr, "%zu\n", g->first.line);
}

void checker_summarize(const checker *c)
{
    bool has_gaps = false;
    for (gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++)
        has_gaps |= c->gaps[kind].count > 0;
    checker_begin_line(c);
    if (c->directives_checked + c->escapes_checked > 0)
        fprintf(stderr, "checked %zu procedure%s, %zu directive%s and %zu escape%s\n",
                c->procedures_seen, plural(c->procedures_seen), c->directives_checked,
                plural(c->directives_checked), c->escapes_checked, plural(c->escapes_checked));
    else
        fprintf(stderr, "nothing to check%s: no .cfi_ directive%s\n",
                c->has_object && has_gaps ? " in the source" : "",
                has_gaps ? " can be read without an assembler" : "");
    if (!has_gaps || c->has_object)
        return;
    for (gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++) {
        if (c->gaps[kind].count > 0)
            summarize_gap(c, kind);
    }
    if (!c->command->compiler) {
        checker_begin_line(c);
        fputs("--cc=COMMAND would check the rest\n", stderr);
    }
}
