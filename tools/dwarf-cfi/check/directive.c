/* The directives that stand for one call frame instruction. */
#include <dwarf/lowlevel/constants.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

/* What a directive does besides its instruction. */
typedef enum directive_effect {
    PLAIN,
    SETS_OFFSET,    /* its number is the CFA's offset */
    ADJUSTS_OFFSET, /* its number is added to that */
    FROM_OFFSET,    /* its number counts from the CFA's register */
    SETS_COLUMN,
    UNFOLLOWED, /* it sets a rule in a way that is not followed */
} directive_effect;

typedef struct directive_form {
    const char *name;
    uint32_t opcode;
    directive_effect effect;
    /* A letter for each: `r` the register, `s` a second one, `n` a number. NULL if they are not
     * read. */
    const char *operands;
} directive_form;

static const directive_form forms[] = {
    {".cfi_adjust_cfa_offset", DWK_CFA_def_cfa_offset, ADJUSTS_OFFSET, "n"},
    {".cfi_b_key_frame", DWK_CFA_nop, PLAIN, ""},
    {".cfi_def_cfa", DWK_CFA_def_cfa, SETS_OFFSET, "rn"},
    {".cfi_def_cfa_offset", DWK_CFA_def_cfa_offset, SETS_OFFSET, "n"},
    {".cfi_def_cfa_register", DWK_CFA_def_cfa_register, PLAIN, "r"},
    {".cfi_fde_data", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_inline_lsda", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_label", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_llvm_def_aspace_cfa", DWK_CFA_nop, UNFOLLOWED, NULL},
    {".cfi_llvm_register_pair", DWK_CFA_nop, UNFOLLOWED, NULL},
    {".cfi_llvm_vector_offset", DWK_CFA_nop, UNFOLLOWED, NULL},
    {".cfi_llvm_vector_register_mask", DWK_CFA_nop, UNFOLLOWED, NULL},
    {".cfi_llvm_vector_registers", DWK_CFA_nop, UNFOLLOWED, NULL},
    {".cfi_lsda", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_mte_tagged_frame", DWK_CFA_nop, PLAIN, ""},
    {".cfi_negate_ra_state", DWK_CFA_AARCH64_negate_ra_state, PLAIN, ""},
    {".cfi_negate_ra_state_with_pc", DWK_CFA_AARCH64_negate_ra_state_with_pc, PLAIN, ""},
    {".cfi_offset", DWK_CFA_offset_extended_sf, PLAIN, "rn"},
    {".cfi_personality", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_personality_id", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_register", DWK_CFA_register, PLAIN, "rs"},
    {".cfi_rel_offset", DWK_CFA_offset_extended_sf, FROM_OFFSET, "rn"},
    {".cfi_remember_state", DWK_CFA_remember_state, PLAIN, ""},
    {".cfi_restore", DWK_CFA_restore_extended, PLAIN, "r"},
    {".cfi_restore_state", DWK_CFA_restore_state, PLAIN, ""},
    {".cfi_return_column", DWK_CFA_nop, SETS_COLUMN, "r"},
    {".cfi_same_value", DWK_CFA_same_value, PLAIN, "r"},
    {".cfi_set_ra_state", DWK_CFA_nop, PLAIN, NULL},
    {".cfi_signal_frame", DWK_CFA_nop, PLAIN, ""},
    {".cfi_undefined", DWK_CFA_undefined, PLAIN, "r"},
    {".cfi_val_encoded_addr", DWK_CFA_nop, UNFOLLOWED, NULL},
    {".cfi_val_offset", DWK_CFA_val_offset_sf, PLAIN, "rn"},
    {".cfi_window_save", DWK_CFA_GNU_window_save, PLAIN, ""},
};

/* One directive, as far as it has been read. */
typedef struct reading {
    checker *checker;
    const statement *in;
    const char *text;
    dwk_cfi_insn insn;
    const char *unknown_register; /* where one is that cannot be told, or NULL */
    const char *number;           /* where the number is */
    bool number_is_unknown;
} reading;

static bool syntax_error(reading *r, const char *at, const char *why)
{
    if (r->checker->macro_depth == 0) {
        checker_report(r->checker, place_in(r->in, at), DWK_SEVERITY_ERROR, "asm-syntax", why);
        forget_rules(r->checker, r->checker->current);
    }
    return false;
}

static uint32_t register_named(const checker *c, const char *name, size_t length)
{
    const char *dot = c->input.syntax.dotted_registers ? memchr(name, '.', length) : NULL;
    if (!dot)
        return dwk_register_from_name(c->params.arch, name, length);
    int rest = (int)(name + length - dot - 1);
    char joined[16];
    snprintf(joined, sizeof joined, "%.*s%.*s",
             isdigit((unsigned char)dot[1]) ? (int)(dot - name) : 0, name, rest, dot + 1);
    return dwk_register_from_name(c->params.arch, joined, strlen(joined));
}

static bool read_register(reading *r, uint32_t *number)
{
    const char *start = r->text;
    bool has_prefix = *start == '%';
    size_t length = has_prefix + word_length(start + has_prefix);
    const symbol *defined = symbol_find(&r->checker->symbols, as_written(r->in, start + has_prefix),
                                        length - has_prefix);
    bool is_macro = start[length] == '\\' || start[length] == '(' ||
                    (defined && defined->is_preprocessor_macro);
    *number = register_named(r->checker, start, length);
    if (*number != DWK_NO_REGISTER && !isdigit((unsigned char)*start) && !is_macro) {
        r->text = skip_spaces(start + length);
        return true;
    }
    /* A file that was not found may make a macro of any name in capitals. */
    is_macro |= r->checker->gaps[GAP_UNREAD_INCLUDE].count > 0 &&
                isupper((unsigned char)as_written(r->in, start)[has_prefix]);
    if (has_prefix && !is_macro && !r->checker->target_is_unsure)
        return syntax_error(r, start, "the target has no such register: see --arch");
    r->text += has_prefix;
    operand value = read_operand(r->in, &r->text);
    *number = (uint32_t)value.value;
    if (value.kind == OPERAND_SYMBOLIC)
        r->unknown_register = start;
    else if (value.kind != OPERAND_NUMBER)
        return syntax_error(r, value.at, "expected a register");
    else if (value.value < 0 || value.value > UINT32_MAX)
        return syntax_error(r, start, "not a register's number");
    return true;
}

static bool read_operands(reading *r, const char *letters)
{
    for (const char *letter = letters; *letter; letter++) {
        if (letter != letters) {
            /* One macro may stand for several operands. */
            if (*r->text == '\0' && r->unknown_register)
                return true;
            if (*r->text != ',')
                return syntax_error(r, r->text, "expected a comma and another operand");
            r->text = skip_spaces(r->text + 1);
        }
        if (*letter != 'n') {
            if (!read_register(r, *letter == 'r' ? &r->insn.reg : &r->insn.source))
                return false;
            continue;
        }
        r->number = r->text;
        operand number = read_operand(r->in, &r->text);
        if (number.kind != OPERAND_NUMBER && number.kind != OPERAND_SYMBOLIC)
            return syntax_error(r, number.at, number.fault);
        r->insn.displacement = number.value;
        r->number_is_unknown = number.kind == OPERAND_SYMBOLIC;
    }
    return true;
}

/* It is an error if every assembler that may be used would refuse or round it. */
static void check_alignment(reading *r)
{
    checker *c = r->checker;
    int64_t gnu = dwk_cfi_params_resolve(&c->params).data_alignment;
    int64_t llvm = c->input.syntax.llvm_data_alignment;
    if (llvm == 0 || c->params.data_alignment != 0 || c->is_for_apple)
        llvm = gnu;
    int64_t offset = r->insn.displacement;
    bool gnu_refuses = gnu != -1 && offset % gnu != 0;
    bool llvm_rounds = llvm != -1 && offset % llvm != 0;
    if (!gnu_refuses && !llvm_rounds)
        return;
    if (c->target_is_unsure && offset % 4 == 0) {
        checker_report(c, place_in(r->in, r->number), DWK_SEVERITY_NOTE, "asm-not-checked",
                       "not checked: this offset is aligned only if the branch is for 32 bits");
        return;
    }
    char *message = tool_format("the offset from the CFA, %" PRId64
                                ", is no multiple of the data alignment, %" PRId64 ", so %s%s",
                                offset, llvm_rounds ? llvm : gnu,
                                !llvm_rounds   ? "the GNU assembler refuses it"
                                : !gnu_refuses ? "LLVM's assembler rounds it"
                                               : "it is refused or silently rounded",
                                c->command->arch_name || c->command->compiler || offset % 4 != 0
                                    ? ""
                                    : ": for a 32-bit target, see --arch");
    checker_report(c, place_in(r->in, r->number),
                   gnu_refuses && llvm_rounds ? DWK_SEVERITY_ERROR : DWK_SEVERITY_WARNING,
                   "asm-offset-alignment", message);
    free(message);
}

/* Makes the number an offset from the CFA, or of it, as the assembler does. */
static void follow_offset(reading *r, directive_effect effect, cfa_offset *offset)
{
    uint64_t number = (uint64_t)r->insn.displacement, base = (uint64_t)offset->value;
    if (effect == ADJUSTS_OFFSET || effect == FROM_OFFSET) {
        r->insn.displacement = (int64_t)(effect == FROM_OFFSET ? number - base : number + base);
        r->number_is_unknown |= !offset->is_known;
    }
    if (effect == SETS_OFFSET || effect == ADJUSTS_OFFSET)
        *offset = (cfa_offset){!r->number_is_unknown, r->insn.displacement};
}

static void set_return_column(checker *c, uint32_t column, place at)
{
    if (column != dwk_arch_abi(c->params.arch)->return_column &&
        !dwk_register_exists(c->params.arch, column))
        checker_report(c, at, DWK_SEVERITY_ERROR, "frame-cie-field",
                       "the return column is no register of the target");
    c->current->return_column = column;
}

static bool is_factored(const dwk_cfi_insn *insn)
{
    return dwk_cfi_opcode_operand(insn->opcode, 1) == DWK_CFI_OPERAND_FACTORED_DISPLACEMENT;
}

static void apply_directive(reading *r, const directive_form *form, place at)
{
    checker *c = r->checker;
    procedure *p = c->current;
    follow_offset(r, form->effect, &p->offset);
    /* Only a negative offset of the CFA is stored in units of the factor. */
    if (r->number && !r->number_is_unknown && (is_factored(&r->insn) || r->insn.displacement < 0))
        check_alignment(r);
    if (r->unknown_register) {
        forget_rules(c, p);
    } else if (form->effect == SETS_COLUMN) {
        set_return_column(c, r->insn.reg, at);
    } else if (form->opcode != DWK_CFA_nop) {
        if (r->number_is_unknown && is_factored(&r->insn))
            r->insn.opcode = DWK_CFA_same_value; /* a rule, but with no slot to compare */
        apply_instruction(c, &r->insn, &at);
    }
}

static bool takes_list(const directive_form *form)
{
    return form->opcode == DWK_CFA_restore_extended || form->opcode == DWK_CFA_undefined;
}

/* Returns whether all the operands were known. */
static bool check_form(reading r, const directive_form *form, place at)
{
    checker *c = r.checker;
    for (bool known = true;; r.text = skip_spaces(r.text + 1)) {
        r.insn = (dwk_cfi_insn){.opcode = form->opcode};
        r.unknown_register = NULL;
        if (!read_operands(&r, form->operands))
            return true;
        if (r.unknown_register && known)
            checker_note_gap(c, GAP_SYMBOLIC, place_in(r.in, r.unknown_register),
                             "not checked: this is a symbol, or a register of another --arch");
        else if (r.number_is_unknown)
            checker_count_gap(c, GAP_SYMBOLIC, at);
        known &= !r.unknown_register && !r.number_is_unknown;
        apply_directive(&r, form, at);
        if (*r.text == ',' && takes_list(form))
            continue;
        if (*r.text != '\0' && *r.text != '\\')
            syntax_error(&r, r.text, "unexpected text after the operands");
        return known;
    }
}

bool check_directive(checker *c, const statement *in, const char *directive)
{
    reading r = {.checker = c, .in = in, .text = directive};
    const directive_form *form = forms;
    const directive_form *end = forms + sizeof forms / sizeof forms[0];
    while (form < end && !take_word(&r.text, form->name))
        form++;
    if (c->macro_depth > 0) {
        if (form < end && form->effect == PLAIN && form->operands &&
            read_operands(&r, form->operands) && r.number && !r.number_is_unknown && !*r.text)
            check_alignment(&r);
        return false;
    }

    place at = place_in(in, directive);
    procedure *p = c->current;
    if (form == end)
        checker_report(c, at, DWK_SEVERITY_WARNING, "asm-unknown-directive",
                       "not a known CFI directive");
    if (form == end || form->effect == UNFOLLOWED) {
        checker_count_gap(c, GAP_UNKNOWN_DIRECTIVE, at);
        allow_for(c, form == end ? HIDES_STACK : HIDES_RULES);
        return false;
    }
    if (form->opcode == DWK_CFA_restore_state && p->stack == STACK_UNKNOWN &&
        !c->may_have_remembered)
        report_likely_no_state(c, at);
    return !form->operands || check_form(r, form, at);
}
