/* The directives that stand for one call frame instruction. */
#include <dwarf/lowlevel/constants.h>

#include <ctype.h>
#include <string.h>

#include "checker.h"

typedef struct directive_form {
    const char *name;
    uint32_t opcode;
    /* A letter for each: `r` the register, `s` a second one, `n` a number. NULL if they are not
     * read. */
    const char *operands;
} directive_form;

/* No check depends on an offset's value, so the relative directives count as the plain ones. */
static const directive_form forms[] = {
    {".cfi_adjust_cfa_offset", DWK_CFA_def_cfa_offset, "n"},
    {".cfi_b_key_frame", DWK_CFA_nop, ""},
    {".cfi_def_cfa", DWK_CFA_def_cfa, "rn"},
    {".cfi_def_cfa_offset", DWK_CFA_def_cfa_offset, "n"},
    {".cfi_def_cfa_register", DWK_CFA_def_cfa_register, "r"},
    {".cfi_fde_data", DWK_CFA_nop, NULL},
    {".cfi_inline_lsda", DWK_CFA_nop, NULL},
    {".cfi_label", DWK_CFA_nop, NULL},
    {".cfi_llvm_def_aspace_cfa", DWK_CFA_LLVM_def_aspace_cfa, "rnn"},
    {".cfi_lsda", DWK_CFA_nop, NULL},
    {".cfi_mte_tagged_frame", DWK_CFA_nop, ""},
    {".cfi_negate_ra_state", DWK_CFA_AARCH64_negate_ra_state, ""},
    {".cfi_negate_ra_state_with_pc", DWK_CFA_AARCH64_negate_ra_state_with_pc, ""},
    {".cfi_offset", DWK_CFA_offset_extended_sf, "rn"},
    {".cfi_personality", DWK_CFA_nop, NULL},
    {".cfi_personality_id", DWK_CFA_nop, NULL},
    {".cfi_register", DWK_CFA_register, "rs"},
    {".cfi_rel_offset", DWK_CFA_offset_extended_sf, "rn"},
    {".cfi_remember_state", DWK_CFA_remember_state, ""},
    {".cfi_restore", DWK_CFA_restore_extended, "r"},
    {".cfi_restore_state", DWK_CFA_restore_state, ""},
    {".cfi_return_column", DWK_CFA_nop, "r"},
    {".cfi_same_value", DWK_CFA_same_value, "r"},
    {".cfi_signal_frame", DWK_CFA_nop, ""},
    {".cfi_undefined", DWK_CFA_undefined, "r"},
    {".cfi_val_encoded_addr", DWK_CFA_nop, NULL},
    {".cfi_val_offset", DWK_CFA_val_offset_sf, "rn"},
    {".cfi_window_save", DWK_CFA_GNU_window_save, ""},
};

static bool syntax_error(checker *c, const statement *in, const char *at, const char *why)
{
    checker_report(c, place_in(in, at), DWK_SEVERITY_ERROR, "asm-syntax", why);
    c->knows_state = false;
    return false;
}

/* A register that cannot be told is taken as register 0, which every target has. */
static bool read_register(checker *c, const statement *in, const char **text, uint32_t *number)
{
    const char *start = *text;
    size_t length = (*start == '%') + word_length(start + (*start == '%'));
    *number = dwk_register_from_name(c->params.arch, start, length);
    if (*number != DWK_NO_REGISTER && !isdigit((unsigned char)*start)) {
        *text = skip_spaces(start + length);
        return true;
    }
    *number = 0;
    if (*start == '%')
        return syntax_error(c, in, start, "the target has no such register: see --arch");
    operand value = read_operand(text);
    if (value.kind == OPERAND_SYMBOLIC)
        checker_report(c, place_in(in, start), DWK_SEVERITY_NOTE, "asm-not-checked",
                       "not checked: this is a symbol, or a register of another --arch");
    else if (value.kind != OPERAND_NUMBER)
        return syntax_error(c, in, value.at, "expected a register");
    else if (value.value < 0 || value.value > UINT32_MAX)
        return syntax_error(c, in, start, "not a register's number");
    else
        *number = (uint32_t)value.value;
    return true;
}

static bool read_operands(checker *c, const statement *in, const char **text, const char *letters,
                          dwk_cfi_insn *insn)
{
    for (const char *letter = letters; *letter; letter++) {
        if (letter != letters) {
            if (**text != ',')
                return syntax_error(c, in, *text, "expected a comma and another operand");
            *text = skip_spaces(*text + 1);
        }
        if (*letter != 'n') {
            if (!read_register(c, in, text, *letter == 'r' ? &insn->reg : &insn->source))
                return false;
            continue;
        }
        operand number = read_operand(text);
        if (number.kind != OPERAND_NUMBER && number.kind != OPERAND_SYMBOLIC)
            return syntax_error(c, in, number.at, number.fault);
        insn->displacement = number.value;
    }
    return true;
}

static bool takes_list(const directive_form *form)
{
    return form->opcode == DWK_CFA_restore_extended || form->opcode == DWK_CFA_undefined;
}

void check_directive(checker *c, const statement *in, const char *directive)
{
    const char *text = directive;
    const directive_form *form = forms;
    const directive_form *end = forms + sizeof forms / sizeof forms[0];
    while (form < end && !take_word(&text, form->name))
        form++;
    place at = place_in(in, directive);
    if (form == end) {
        checker_report(c, at, DWK_SEVERITY_WARNING, "asm-unknown-directive",
                       "not a known CFI directive");
        c->knows_state = false;
        return;
    }
    if (!form->operands)
        return;
    for (;; text = skip_spaces(text + 1)) {
        dwk_cfi_insn insn = {.opcode = form->opcode};
        if (!read_operands(c, in, &text, form->operands, &insn))
            return;
        checker_apply(c, &insn, &at);
        if (*text != ',' || !takes_list(form))
            break;
    }
    if (*text != '\0' && *text != '\\')
        syntax_error(c, in, text, "unexpected text after the operands");
}
