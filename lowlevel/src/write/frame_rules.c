/* Turns directives into the shortest call frame instructions (DWARF 5, 6.4.2).
 *
 * `cfa_register_` is DWK_NO_REGISTER unless an unwinder is known to have that register and
 * `cfa_offset` too. Only then may half of a CFA rule be left unsaid. */
#include <dwarf/lowlevel/expr.h>
#include <dwarf/lowlevel/frame_writer.h>
#include <dwki/write.h>

/* Opcodes that mean the same, with the plainest first. Each list ends in DW_CFA_nop. */
static const uint8_t synonyms[][6] = {
    {DWK_CFA_advance_loc, DWK_CFA_advance_loc1, DWK_CFA_advance_loc2, DWK_CFA_advance_loc4},
    {DWK_CFA_offset, DWK_CFA_offset_extended, DWK_CFA_offset_extended_sf},
    {DWK_CFA_restore, DWK_CFA_restore_extended},
    {DWK_CFA_def_cfa, DWK_CFA_def_cfa_sf},
    {DWK_CFA_def_cfa_offset, DWK_CFA_def_cfa_offset_sf},
    {DWK_CFA_val_offset, DWK_CFA_val_offset_sf},
    {DWK_CFA_LLVM_def_aspace_cfa, DWK_CFA_LLVM_def_aspace_cfa_sf},
};

/* The list that holds an opcode, or NULL if it has no synonym. */
static const uint8_t *synonyms_of(uint32_t opcode)
{
    if (opcode == DWK_CFA_GNU_negative_offset_extended)
        opcode = DWK_CFA_offset;
    if (opcode == DWK_CFA_set_loc || opcode == DWK_CFA_MIPS_advance_loc8)
        opcode = DWK_CFA_advance_loc;
    for (size_t i = 0; i < DWKI_COUNT(synonyms); i++)
        for (const uint8_t *synonym = synonyms[i]; *synonym; synonym++)
            if (*synonym == opcode)
                return synonyms[i];
    return NULL;
}

static uint32_t plainest_opcode(uint32_t opcode)
{
    const uint8_t *list = synonyms_of(opcode);
    return list ? list[0] : opcode;
}

/* 0 if the operands do not fit the opcode. */
static size_t encoded_size(const dwk_fde_writer *fde, const dwk_cfi_insn *insn)
{
    size_t size;
    dwk_cfi_encode(insn, &fde->params_, NULL, 0, &size, NULL);
    return size;
}

static bool write_shortest(dwk_fde_writer *fde, dwk_cfi_insn insn)
{
    const uint8_t *list = synonyms_of(insn.opcode);
    size_t size = list ? 0 : encoded_size(fde, &insn);
    for (dwk_cfi_insn other = insn; list && *list; list++) {
        other.opcode = *list;
        size_t other_size = encoded_size(fde, &other);
        if (other_size != 0 && (size == 0 || other_size < size)) {
            size = other_size;
            insn.opcode = other.opcode;
        }
    }
    dwk_writer *out = fde->out_;
    if (size == 0)
        return dwki_writer_fail(out, DWK_E_OVERFLOW,
                                "a distance is too long, or no multiple of its alignment factor",
                                insn.value ? insn.value : (uint64_t)insn.displacement);
    uint8_t *field = dwki_writer_at(out, out->size, size);
    if (field)
        dwk_cfi_encode(&insn, &fde->params_, field, size, &size, NULL);
    fde->written_ = out->size += size;
    return true;
}

static bool advance_to(dwk_fde_writer *fde, uint64_t address)
{
    dwk_writer *out = fde->out_;
    if (!dwki_writer_ok(out))
        return false;
    if (!fde->open_ || fde->written_ != out->size)
        return dwki_misuse(out, "the FDE has ended, or something else was written inside it", 0);
    if (address < fde->location_)
        return dwki_misuse(out, "a directive's address goes back", address);
    if (address > fde->end_)
        return dwki_misuse(out, "a directive's address is past its function", address);
    dwk_cfi_insn advance = {.opcode = DWK_CFA_advance_loc, .value = address - fde->location_};
    fde->location_ = address;
    return advance.value == 0 || write_shortest(fde, advance);
}

static bool is_writable(dwk_fde_writer *fde, const dwk_cfi_insn *insn)
{
    dwk_writer *out = fde->out_;
    if (!dwk_cfi_opcode_name(insn->opcode, fde->params_.arch))
        return dwki_writer_fail(out, DWK_E_UNSUPPORTED, "unknown call frame opcode", insn->opcode);
    if (plainest_opcode(insn->opcode) == DWK_CFA_advance_loc)
        return dwki_misuse(out, "only the writer may advance the location", insn->opcode);
    dwk_expr_iter ops = dwk_expr_begin(insn->expression, out->encoding);
    dwk_expr_op op;
    dwk_error error;
    dwk_status status;
    do
        status = dwk_expr_next(&ops, &op, &error);
    while (status == DWK_OK);
    return status == DWK_END || dwki_writer_fail(out, status, error.what, op.opcode);
}

/* Follows an instruction's effect on the CFA. Like an assembler, it takes no offset from an
 * escape. */
static bool follow_cfa(dwk_fde_writer *fde, const dwk_cfi_insn *insn, bool escaped)
{
    switch (plainest_opcode(insn->opcode)) {
    case DWK_CFA_remember_state:
        if (fde->depth_ == DWK_FDE_MAX_REMEMBERED)
            return dwki_misuse(fde->out_, "too many states are remembered", fde->depth_);
        fde->remembered_offsets_[fde->depth_] = fde->cfa_offset;
        fde->remembered_registers_[fde->depth_++] = fde->cfa_register_;
        return true;
    case DWK_CFA_restore_state:
        if (fde->depth_ == 0)
            return dwki_misuse(fde->out_, "no state is remembered", 0);
        fde->cfa_offset = fde->remembered_offsets_[--fde->depth_];
        fde->cfa_register_ = fde->remembered_registers_[fde->depth_];
        return true;
    case DWK_CFA_def_cfa:
        fde->cfa_register_ = insn->reg;
        fde->cfa_offset = escaped ? fde->cfa_offset : insn->displacement;
        break;
    case DWK_CFA_def_cfa_offset:
        fde->cfa_offset = escaped ? fde->cfa_offset : insn->displacement;
        break;
    case DWK_CFA_def_cfa_register:
        if (fde->cfa_register_ != DWK_NO_REGISTER)
            fde->cfa_register_ = insn->reg;
        break;
    case DWK_CFA_def_cfa_expression:
    case DWK_CFA_LLVM_def_aspace_cfa: fde->cfa_register_ = DWK_NO_REGISTER; break;
    default: return true;
    }
    if (escaped)
        fde->cfa_register_ = DWK_NO_REGISTER;
    return true;
}

bool dwk_fde_insn(dwk_fde_writer *fde, uint64_t address, const dwk_cfi_insn *insn)
{
    if (!advance_to(fde, address) || !is_writable(fde, insn))
        return false;
    dwk_cfi_insn brief = *insn;
    if (plainest_opcode(insn->opcode) == DWK_CFA_def_cfa && fde->cfa_register_ != DWK_NO_REGISTER) {
        if (insn->displacement == fde->cfa_offset)
            brief.opcode = DWK_CFA_def_cfa_register;
        else if (insn->reg == fde->cfa_register_)
            brief.opcode = DWK_CFA_def_cfa_offset;
    }
    return follow_cfa(fde, insn, false) &&
           (insn->opcode == DWK_CFA_nop || write_shortest(fde, brief));
}

bool dwk_fde_escape(dwk_fde_writer *fde, uint64_t address, dwk_bytes bytes)
{
    if (!advance_to(fde, address))
        return false;
    dwk_cfi_iter insns = dwk_cfi_begin(bytes, &fde->params_);
    dwk_cfi_insn insn;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_cfi_next(&insns, &insn, &error)) == DWK_OK)
        if (!is_writable(fde, &insn) || !follow_cfa(fde, &insn, true))
            return false;
    if (status != DWK_END)
        return dwki_writer_fail(fde->out_, status, error.what, insn.opcode);
    dwki_write_bytes(fde->out_, bytes.data, bytes.size);
    fde->written_ = fde->out_->size;
    return true;
}

static bool directive(dwk_fde_writer *fde, uint64_t address, uint32_t opcode, uint32_t reg,
                      int64_t offset)
{
    dwk_cfi_insn insn = {.opcode = opcode, .reg = reg, .displacement = offset};
    return dwk_fde_insn(fde, address, &insn);
}

bool dwk_fde_cfa(dwk_fde_writer *fde, uint64_t address, uint32_t reg, int64_t offset)
{
    return directive(fde, address, DWK_CFA_def_cfa, reg, offset);
}

bool dwk_fde_cfa_offset(dwk_fde_writer *fde, uint64_t address, int64_t offset)
{
    return directive(fde, address, DWK_CFA_def_cfa_offset, 0, offset);
}

bool dwk_fde_cfa_register(dwk_fde_writer *fde, uint64_t address, uint32_t reg)
{
    return directive(fde, address, DWK_CFA_def_cfa_register, reg, 0);
}

bool dwk_fde_saved(dwk_fde_writer *fde, uint64_t address, uint32_t reg, int64_t offset)
{
    return directive(fde, address, DWK_CFA_offset, reg, offset);
}

bool dwk_fde_restored(dwk_fde_writer *fde, uint64_t address, uint32_t reg)
{
    return directive(fde, address, DWK_CFA_restore, reg, 0);
}

bool dwk_fde_remember_state(dwk_fde_writer *fde, uint64_t address)
{
    return directive(fde, address, DWK_CFA_remember_state, 0, 0);
}

bool dwk_fde_restore_state(dwk_fde_writer *fde, uint64_t address)
{
    return directive(fde, address, DWK_CFA_restore_state, 0, 0);
}
