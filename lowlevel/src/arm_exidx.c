/* Entries, programs and instructions of ARM's tables. */
#include <dwarf/lowlevel/arm_exidx.h>

#include <dwarf/lowlevel/reader.h>
#include <dwki/fail.h>

/* DWARF's numbers for the first register of each kind. */
enum {
    EXIDX_WCGR0 = 104,
    EXIDX_WR0 = 112,
    EXIDX_RA_AUTH_CODE = 143,
    EXIDX_D0 = 256,
};

/* A word's low 31 bits are a signed distance from its own address. */
static uint64_t exidx_target(const dwk_exidx_section *section, uint64_t offset, uint32_t word)
{
    uint32_t distance = word | (word << 1 & 0x80000000);
    return (uint32_t)(section->address + offset + distance);
}

dwk_status dwk_exidx_entry_by_index(const dwk_exidx_section *index, uint64_t position,
                                    dwk_exidx_entry *entry, dwk_error *error)
{
    uint64_t offset = position * DWK_EXIDX_ENTRY_SIZE;
    if (position > index->bytes.size / DWK_EXIDX_ENTRY_SIZE || offset == index->bytes.size)
        return DWK_END;
    dwk_reader r = dwk_reader_begin(index->bytes, index->big_endian);
    dwk_reader_seek(&r, offset);
    uint32_t function = dwk_read_u32(&r);
    uint32_t word = dwk_read_u32(&r);
    *entry = (dwk_exidx_entry){.offset = offset};
    if (!dwk_reader_ok(&r))
        return dwki_fail_at(error, DWK_E_TRUNCATED, "the last entry is cut short", offset);
    if (function >> 31)
        return dwki_fail_value(error, DWK_E_MALFORMED,
                               "the top bit of the distance to the entry's function is set", offset,
                               function);
    entry->function = exidx_target(index, offset, function) & ~(uint64_t)1;
    if (word == 1) {
        entry->kind = DWK_EXIDX_CANNOT_UNWIND;
        return DWK_OK;
    }
    entry->kind = word >> 31 ? DWK_EXIDX_INLINE : DWK_EXIDX_IN_TABLE;
    entry->program = exidx_target(index, offset + 4, word >> 31 ? 0 : word);
    return DWK_OK;
}

dwk_status dwk_exidx_program_read(const dwk_exidx_section *holder, const dwk_exidx_entry *entry,
                                  dwk_exidx_program *program, dwk_error *error)
{
    if (entry->kind == DWK_EXIDX_CANNOT_UNWIND)
        return DWK_NOT_FOUND;
    uint64_t offset = (uint32_t)(entry->program - holder->address);
    *program = (dwk_exidx_program){.offset = offset, .big_endian_ = holder->big_endian};
    if (entry->kind == DWK_EXIDX_IN_TABLE && entry->program % 4 != 0)
        return dwki_fail_value(error, DWK_E_MALFORMED, "the program is not aligned to a word",
                               offset, entry->program);
    dwk_reader r = dwk_reader_begin(holder->bytes, holder->big_endian);
    dwk_reader_seek(&r, offset);
    program->words_ = dwk_reader_rest(&r).data;
    uint32_t word = dwk_read_u32(&r), more_words;
    program->is_compact = word >> 31;
    if (program->is_compact) {
        program->personality = word >> 24 & 0x7f;
        more_words = program->personality == 0 ? 0 : word >> 16 & 0xff;
        program->next_ = program->personality == 0 ? 1 : 2;
    } else {
        program->personality = exidx_target(holder, offset, word);
        more_words = dwk_read_u32(&r) >> 24;
        program->next_ = 5;
    }
    if (program->is_compact && program->personality > 2)
        return dwki_fail_value(error, DWK_E_MALFORMED, "the compact model is a reserved one",
                               offset, program->personality);
    if (!dwk_reader_skip(&r, 4 * more_words) || (entry->kind == DWK_EXIDX_INLINE && more_words > 0))
        return dwki_fail_at(error, DWK_E_TRUNCATED, "the program is cut short", offset);
    program->data_offset = dwk_reader_offset(&r);
    program->end_ = (uint32_t)(program->data_offset - offset);
    return DWK_OK;
}

/* Instructions fill each word from its most significant byte. */
static uint32_t exidx_place(const dwk_exidx_program *program)
{
    return program->big_endian_ ? program->next_ : program->next_ ^ 3;
}

static bool exidx_take_byte(dwk_exidx_program *program, dwk_exidx_insn *insn)
{
    if (program->next_ >= program->end_ || insn->size == sizeof insn->bytes)
        return false;
    insn->bytes[insn->size++] = program->words_[exidx_place(program)];
    program->next_++;
    return true;
}

static bool exidx_pop(dwk_exidx_insn *insn, uint32_t first, uint32_t mask, uint8_t register_size)
{
    insn->operation = DWK_EXIDX_OP_POP;
    insn->first = first;
    insn->mask = mask;
    insn->register_size = register_size;
    return mask != 0;
}

/* 8-byte registers from `start` to `start + more`, of a bank that has `limit`. */
static bool exidx_pop_range(dwk_exidx_insn *insn, uint32_t bank, uint32_t limit, uint32_t start,
                            uint32_t more)
{
    return start + more < limit && exidx_pop(insn, bank, ((2U << more) - 1) << start, 8);
}

static bool exidx_add(dwk_exidx_insn *insn, int64_t addend)
{
    insn->operation = DWK_EXIDX_OP_ADD;
    insn->addend = addend;
    return true;
}

/* No stack is larger than the address space. */
static bool exidx_add_large(dwk_exidx_insn *insn)
{
    dwk_reader r = dwk_reader_begin((dwk_bytes){insn->bytes + 1, insn->size - 1U}, false);
    uint64_t words = dwk_read_uleb128(&r);
    return words < 1U << 30 && exidx_add(insn, 0x204 + 4 * (int64_t)words);
}

/* Section 10.3, table 4. False for a spare or reserved instruction. */
static bool exidx_decode(dwk_exidx_insn *insn)
{
    uint32_t code = insn->bytes[0], operand = insn->bytes[1];
    uint32_t low = code & 7, start = operand >> 4, more = operand & 15;
    if (code < 0x80)
        return exidx_add(insn, (code & 0x40 ? -4 : 4) * (int64_t)((code & 0x3f) + 1));
    if (code < 0x90) {
        if (!exidx_pop(insn, 0, ((code & 15) << 8 | operand) << 4, 4))
            insn->operation = DWK_EXIDX_OP_REFUSE;
        return true;
    }
    if (code < 0xa0) {
        insn->operation = DWK_EXIDX_OP_SET;
        insn->first = code & 15;
        return insn->first != 13 && insn->first != 15;
    }
    if (code < 0xb0)
        return exidx_pop(insn, 0, ((2U << low) - 1) << 4 | (code & 8) << 11, 4);
    /* FSTMFDX stores a word more than VPUSH does. */
    if (code == 0xb3 || code >> 3 == 0xb8 >> 3)
        insn->addend = 4;
    switch (code) {
    case 0xb0: insn->operation = DWK_EXIDX_OP_FINISH; return true;
    case 0xb1: return start == 0 && exidx_pop(insn, 0, more, 4);
    case 0xb2: return exidx_add_large(insn);
    case 0xb4: return exidx_pop(insn, EXIDX_RA_AUTH_CODE, 1, 4);
    case 0xb5: insn->operation = DWK_EXIDX_OP_PAC_MODIFIER; return true;
    case 0xc6: return exidx_pop_range(insn, EXIDX_WR0, 16, start, more);
    case 0xc7: return start == 0 && exidx_pop(insn, EXIDX_WCGR0, more, 4);
    case 0xc8: return exidx_pop_range(insn, EXIDX_D0, 32, 16 + start, more);
    case 0xb3: return exidx_pop_range(insn, EXIDX_D0, 16, start, more);
    case 0xc9: return exidx_pop_range(insn, EXIDX_D0, 32, start, more);
    default: break;
    }
    switch (code - low) {
    case 0xb8:
    case 0xd0: return exidx_pop_range(insn, EXIDX_D0, 16, 8, low);
    case 0xc0: return exidx_pop_range(insn, EXIDX_WR0, 16, 10, low);
    default: return false;
    }
}

dwk_status dwk_exidx_insn_next(dwk_exidx_program *program, dwk_exidx_insn *insn, dwk_error *error)
{
    *insn = (dwk_exidx_insn){.offset = program->offset + exidx_place(program)};
    if (!exidx_take_byte(program, insn))
        return DWK_END;
    uint8_t code = insn->bytes[0];
    bool wants_more =
        code >> 4 == 8 || (code >= 0xb1 && code <= 0xb3) || (code >= 0xc6 && code <= 0xc9);
    while (wants_more) {
        if (!exidx_take_byte(program, insn))
            return dwki_fail_value(error, DWK_E_TRUNCATED, "an unwind instruction is cut short",
                                   insn->offset, code);
        wants_more = code == 0xb2 && insn->bytes[insn->size - 1] >= 0x80;
    }
    if (!exidx_decode(insn))
        return dwki_fail_value(error, DWK_E_MALFORMED,
                               "an unwind instruction is spare or reserved, or out of range",
                               insn->offset, insn->size == 2 ? code * 256U + insn->bytes[1] : code);
    return DWK_OK;
}
