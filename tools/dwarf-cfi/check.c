/* dwarf-cfi check: follows a source file's procedures, and what may hide directives from it. */
#include <dwarf/lowlevel/constants.h>

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "common/tool.h"

void checker_report(checker *c, place at, dwk_severity severity, const char *id,
                    const char *message)
{
    c->errors += severity == DWK_SEVERITY_ERROR;
    source_report(&c->input, stdout, at, dwk_severity_name(severity), message, id);
}

static void lose_track(checker *c)
{
    c->procedure = MAYBE_IN_PROCEDURE;
    c->knows_state = false;
}

static void report_unclosed(checker *c)
{
    if (c->procedure == INSIDE_PROCEDURE)
        checker_report(c, c->procedure_start, DWK_SEVERITY_ERROR, "asm-procedure",
                       ".cfi_startproc has no .cfi_endproc");
}

static void start_procedure(checker *c, place at, bool is_simple)
{
    report_unclosed(c);
    c->procedure = INSIDE_PROCEDURE;
    c->procedure_start = at;
    c->knows_state = true;
    dwk_cfi_state_init(&c->state, &c->params, c->storage, sizeof c->storage / sizeof c->storage[0]);
    const dwk_abi *abi = dwk_arch_abi(c->params.arch);
    dwk_cfi_insn initial = {.opcode = DWK_CFA_def_cfa,
                            .reg = abi->stack_pointer,
                            .displacement = abi->initial_cfa_offset};
    if (!is_simple)
        (void)dwk_cfi_state_apply(&c->state, &initial, NULL);
    (void)dwk_cfi_state_mark_initial(&c->state, NULL);
}

static void end_procedure(checker *c)
{
    if (c->knows_state && c->state.depth > 0)
        checker_report(c, c->first_remembered, DWK_SEVERITY_WARNING, "cfi-state-left",
                       "a remembered state is never restored");
    c->procedure = OUTSIDE_PROCEDURE;
    c->knows_state = false;
}

static void check_cfi(checker *c, const statement *in, const char *text)
{
    const char *directive = text;
    if (take_word(&text, ".cfi_sections"))
        return;
    bool may_not_run_once = c->conditional_depth > 0 || c->has_unseen_macros;
    if (may_not_run_once)
        lose_track(c);
    if (take_word(&text, ".cfi_escape")) {
        check_escape(c, in, text);
    } else {
        end_escapes(c);
        if (take_word(&text, ".cfi_startproc"))
            start_procedure(c, place_in(in, directive), take_word(&text, "simple"));
        else if (strcmp(text, ".cfi_endproc") != 0)
            check_directive(c, in, directive);
    }
    if (c->procedure == OUTSIDE_PROCEDURE) {
        checker_report(c, place_in(in, directive), DWK_SEVERITY_ERROR, "asm-procedure",
                       "no .cfi_startproc comes before this directive");
        lose_track(c);
    }
    if (strcmp(directive, ".cfi_endproc") == 0)
        end_procedure(c);
    if (may_not_run_once)
        lose_track(c);
}

static int compare_words(const void *left, const void *right)
{
    size_t left_length = word_length(left);
    size_t right_length = word_length(right);
    if (left_length != right_length)
        return left_length < right_length ? -1 : 1;
    return memcmp(left, right, left_length);
}

static void keep_name(void *name)
{
    (void)name;
}

static bool take_any(const char **text, const char *const *words)
{
    for (; *words; words++) {
        if (take_word(text, *words))
            return true;
    }
    return false;
}

static void follow_macro_definition(checker *c, const statement *in, const char *text)
{
    if (take_word(&text, ".macro")) {
        require_memory(tsearch(text, &c->macros, compare_words));
        c->macro_depth++;
    } else if (take_word(&text, ".endm") || take_word(&text, ".endmacro")) {
        c->macro_depth--;
    } else if (take_word(&text, ".cfi_escape")) {
        check_escape(c, in, text);
    }
}

/* Any statement that is not a CFI directive or in a macro's definition. */
static void follow_other(checker *c, const statement *in, const char *text)
{
    static const char *const emit_nothing[] = {".loc",  ".file", ".globl", ".global", ".hidden",
                                               ".type", ".set",  ".equ",   ".local",  NULL};
    static const char *const open_block[] = {".rept",  ".irp",    ".irpc", "#if",
                                             "#ifdef", "#ifndef", NULL};
    static const char *const close_block[] = {".endif", ".endr", "#endif", NULL};
    static const char *const bring_macros[] = {".include", "#include", "#define", NULL};
    if (take_any(&text, emit_nothing))
        return;
    bool is_conditional = strncmp(text, ".if", 3) == 0 || take_any(&text, open_block);
    bool closes_block = !is_conditional && take_any(&text, close_block);
    bool is_macro = !is_conditional && !closes_block && tfind(text, &c->macros, compare_words);
    if ((is_conditional || is_macro) && c->escape.count > 0 && !c->escape_is_symbolic) {
        checker_report(c, c->escape.places[c->escape_finished], DWK_SEVERITY_NOTE,
                       "asm-not-checked", "escape not checked: a macro or conditional may end it");
        c->escape_is_symbolic = true;
    }
    if (is_conditional) {
        c->conditional_depth++;
        if (c->escape.count > 0 && c->splitting_depth == 0)
            c->splitting_depth = c->conditional_depth;
    } else if (closes_block) {
        if (c->splitting_depth == c->conditional_depth)
            c->splitting_depth = 0;
        c->conditional_depth -= c->conditional_depth > 0;
    } else if (is_macro) {
        lose_track(c);
    } else {
        end_escapes(c);
        if (strncmp(text, ".macro", 6) == 0)
            follow_macro_definition(c, in, text);
        if (take_any(&text, bring_macros)) {
            c->has_unseen_macros = true;
            lose_track(c);
        }
    }
}

static const char *skip_labels(const char *text)
{
    for (;;) {
        const char *quote = *text == '"' ? strchr(text + 1, '"') : NULL;
        const char *end = skip_spaces(quote ? quote + 1 : text + word_length(text));
        if (*end != ':')
            return text;
        text = skip_spaces(end + 1);
    }
}

static int check_file(checker *c, const char *path)
{
    if (!source_open(&c->input, path, c->params.arch))
        return TOOL_CANNOT_RUN;
    for (statement in; source_next(&c->input, &in);) {
        const char *text = skip_labels(in.text);
        if (c->macro_depth > 0)
            follow_macro_definition(c, &in, text);
        else if (strncmp(text, ".cfi_", 5) == 0)
            check_cfi(c, &in, text);
        else if (*text)
            follow_other(c, &in, text);
    }
    end_escapes(c);
    report_unclosed(c);
    tdestroy(c->macros, keep_name);
    byte_list_free(&c->escape);
    source_close(&c->input);
    return c->errors > 0 ? TOOL_BAD_INPUT : TOOL_SUCCESS;
}

int run_check(const command_line *command)
{
    int code = TOOL_SUCCESS;
    for (size_t i = 0; i < command->argument_count; i++) {
        checker *c = require_memory(calloc(1, sizeof *c));
        c->params = command->params;
        code = tool_worse(code, check_file(c, command->arguments[i]));
        free(c);
    }
    return code;
}
