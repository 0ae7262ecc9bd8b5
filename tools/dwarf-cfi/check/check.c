/* dwarf-cfi check: takes each statement of each file to the part that follows its kind. */
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "compiler.h"

static void check_cfi(checker *c, const statement *in, const char *directive)
{
    const char *text = directive;
    place at = place_in(in, directive);
    bool is_escape = take_word(&text, ".cfi_escape");
    if (!is_escape)
        end_escapes(c);
    bool is_checked = true;
    if (!is_escape && take_word(&text, ".cfi_startproc")) {
        start_procedure(c, at, take_word(&text, "simple"));
    } else if (is_escape || !take_word(&text, ".cfi_sections")) {
        enter_procedure(c, at);
        bool is_partial = c->current->is_partial && !c->current->has_error;
        if (is_escape)
            is_checked = check_escape(c, in, text);
        else if (take_word(&text, ".cfi_endproc"))
            end_procedure(c, at);
        else
            is_checked = check_directive(c, in, directive);
        if (is_checked && is_partial)
            checker_count_gap(c, GAP_PARTIAL, at);
    }
    *(is_escape ? &c->escapes_checked : &c->directives_checked) += is_checked;
}

static void follow_macro_body(checker *c, const statement *in, const char *text)
{
    if (take_word(&text, ".cfi_escape")) {
        check_escape(c, in, text);
    } else if (strncmp(text, ".cfi_", 5) == 0) {
        checker_count_gap(c, GAP_IN_MACRO, place_in(in, text));
        check_directive(c, in, text);
    }
}

/* An instruction, a macro, or a directive that none of the other parts follows. */
static void follow_other(checker *c, const statement *in, const char *text)
{
    static const char *const emit_nothing[] = {".loc",   ".file", ".globl", ".global", ".hidden",
                                               ".local", ".type", ".set",   NULL};
    static const char *const emit_code[] = {
        ".byte",  ".short", ".hword", ".word", ".long",   ".int",    ".quad",
        ".2byte", ".4byte", ".8byte", ".inst", ".inst.n", ".inst.w", ".insn",
        ".skip",  ".space", ".zero",  ".fill", ".nops",   ".nop",    NULL};
    const char *rest = text;
    if (*text == '\0' || take_any(&rest, emit_nothing))
        return;
    if (is_include(text)) {
        suspend_escapes(c);
        allow_for(c, c->open_count > 0 ? HIDES_ALL : HIDES_PROCEDURE);
        return;
    }
    unsigned hides = hidden_by(c, in, text);
    if (hides & HIDES_STACK)
        suspend_escapes(c);
    else
        end_escapes(c);
    if (hides & ~(unsigned)HIDES_SECTION)
        checker_count_gap(c, GAP_MACRO_USE, place_in(in, text));
    else if (*text != '.' || take_any(&rest, emit_code))
        meet_code(c);
    if (hides != 0)
        allow_for(c, hides);
    /* A file that was not found may have a macro of any name open a procedure. */
    c->may_be_open |= c->gaps[GAP_UNREAD_INCLUDE].count > 0 && *text != '.';
}

static void follow_statement(checker *c, const statement *in)
{
    const char *text = skip_labels(in->text);
    bool is_cfi = strncmp(text, ".cfi_", 5) == 0;
    bool is_in_body = c->macro_depth > 0 && *text != '#';
    if (!is_in_body && follow_conditional(c, in, text))
        return;
    if (c->is_skipping) {
        if (is_cfi)
            checker_count_gap(c, GAP_SKIPPED, place_in(in, text));
    } else if (follow_macro_nesting(text, &c->macro_depth)) {
        end_escapes(c);
    } else if (is_in_body) {
        follow_macro_body(c, in, text);
    } else if (is_cfi) {
        check_cfi(c, in, text);
    } else if (follow_assignment(c, in, text)) {
        for (const char *at = text; *text == '#' && (at = strstr(at + 1, ".cfi_"));)
            checker_count_gap(c, GAP_IN_MACRO, place_in(in, text));
    } else if (follow_section(c, in, text)) {
        end_escapes(c);
    } else {
        follow_other(c, in, text);
    }
}

static void check_source(checker *c)
{
    platform stated = c->command->platform;
    c->is_for_apple =
        (stated != PLATFORM_UNKNOWN ? stated : platform_of_source(c->input.text)) == PLATFORM_APPLE;
    semicolon meaning = c->input.syntax.semicolon;
    if (meaning == COMMENTS || (meaning == COMMENTS_FOR_APPLE && c->is_for_apple))
        c->input.syntax.comment = ';';
    survey_definitions(c);
    begin_sections(c);
    for (statement in; source_next(&c->input, &in);)
        follow_statement(c, &in);
    end_escapes(c);
    end_all_procedures(c);
}

/* Opens the preprocessor's output, and gives the file that the compiler is to read. */
static bool open_preprocessed(checker *c, const compiler *cc, const char **path)
{
    bool is_input = strcmp(*path, "-") == 0;
    const char *name = is_input ? "<stdin>" : *path;
    char *text = tool_read_text(*path);
    bool ready = text && (!is_input || compiler_write_copy(cc, name, text));
    *path = is_input ? cc->copy : *path;
    if (!ready || compiler_preprocesses(*path)) {
        free(text);
        text = ready && compiler_preprocess(cc, *path) ? tool_read_text(cc->preprocessed) : NULL;
    }
    if (text)
        source_begin(&c->input, name, text, c->params.arch);
    c->input.is_for_preprocessor = false;
    return text != NULL;
}

/* `cc` may be NULL. */
static int check_file(checker *c, const compiler *cc, const char *path)
{
    if (cc ? !open_preprocessed(c, cc, &path) : !source_open(&c->input, path, c->params.arch))
        return TOOL_CANNOT_RUN;
    c->has_object = cc && compiler_assemble(cc, path);
    check_source(c);
    if (cc && !c->has_object)
        checker_report_line(c, c->input.name, 0, NULL, DWK_SEVERITY_ERROR, "asm-not-assembled",
                            "the assembler failed, so no object was checked");
    int code = TOOL_SUCCESS;
    if (cc && c->has_object)
        code = check_object(c, cc->object, path);
    else
        checker_summarize(c);

    symbols_free(&c->symbols);
    symbols_free(&c->section_names);
    symbols_free(&c->included_files);
    free(c->conditionals);
    free(c->pushed_sections);
    free(c->reported);
    byte_list_free(&c->escape);
    source_close(&c->input);
    return tool_worse(code, c->errors > 0 ? TOOL_BAD_INPUT : TOOL_SUCCESS);
}

static int check_files(const command_line *command, const compiler *cc)
{
    int code = TOOL_SUCCESS;
    for (size_t i = 0; i < command->argument_count; i++) {
        checker c = {.command = command, .params = command->params};
        code = tool_worse(code, check_file(&c, cc, command->arguments[i]));
    }
    return code;
}

int run_check(const command_line *command)
{
    if (!command->compiler)
        return check_files(command, NULL);
    command_line learnt = *command;
    compiler cc;
    int code = compiler_open(&cc, command) && learn_target(&learnt, cc.object)
                   ? check_files(&learnt, &cc)
                   : TOOL_CANNOT_RUN;
    compiler_close(&cc);
    return code;
}
