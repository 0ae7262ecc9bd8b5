/* Decoding and encoding operations, driven by their table. */
#include <dwarf/lowlevel/expr.h>

#include <dwki/fail.h>
#include <dwki/mem.h>

typedef struct op_shape {
    bool known;
    uint8_t kinds[2];
    uint8_t needs;
    uint8_t leaves;
} op_shape;

#define ROW(value, name, version, vendor, first, second, needs, leaves)                            \
    [value] = {true, {DWK_OPERAND_##first, DWK_OPERAND_##second}, needs, leaves},

static const op_shape shapes[256] = {
#include "../tables/op.def"
};

static const op_shape llvm_shapes[] = {
#include "../tables/op_llvm.def"
};

/* The kind of WebAssembly location whose index is relocatable, and so has a fixed size. */
enum {
    WASM_FIXED_GLOBAL = 3
};

static const op_shape *shape_of(uint32_t opcode, uint64_t sub_opcode)
{
    const op_shape *shape = NULL;
    if (opcode == DWK_OP_LLVM_user)
        shape = sub_opcode < DWKI_COUNT(llvm_shapes) ? &llvm_shapes[sub_opcode] : NULL;
    else if (opcode < DWKI_COUNT(shapes))
        shape = &shapes[opcode];
    return shape && shape->known ? shape : NULL;
}

/* How a number is stored: in `size` bytes, or as LEB128. */
typedef struct number_format {
    unsigned size;
    bool is_signed;
} number_format;

enum {
    LEB128 = 0x100,
    UNKNOWN_SIZE = 0
};

static number_format pointer_format(uint64_t pointer_encoding, unsigned address_size)
{
    bool is_signed = (pointer_encoding & DWK_EH_PE_signed) != 0;
    switch (pointer_encoding & 7) {
    case DWK_EH_PE_absptr: return (number_format){address_size, is_signed};
    case DWK_EH_PE_uleb128: return (number_format){LEB128, is_signed};
    case DWK_EH_PE_udata2: return (number_format){2, is_signed};
    case DWK_EH_PE_udata4: return (number_format){4, is_signed};
    case DWK_EH_PE_udata8: return (number_format){8, is_signed};
    default: return (number_format){UNKNOWN_SIZE, false};
    }
}

static number_format format_of(unsigned kind, const dwk_expr_op *op, const dwk_encoding *encoding)
{
    switch (kind) {
    case DWK_OPERAND_U1:
    case DWK_OPERAND_U2:
    case DWK_OPERAND_U4:
    case DWK_OPERAND_U8: return (number_format){1U << (kind - DWK_OPERAND_U1), false};
    case DWK_OPERAND_S1:
    case DWK_OPERAND_S2:
    case DWK_OPERAND_S4:
    case DWK_OPERAND_S8: return (number_format){1U << (kind - DWK_OPERAND_S1), true};
    case DWK_OPERAND_SLEB: return (number_format){LEB128, true};
    case DWK_OPERAND_BLOCK1: return (number_format){1, false};
    case DWK_OPERAND_ADDRESS: return (number_format){encoding->address_size, false};
    case DWK_OPERAND_REFERENCE:
        /* GNU's operations follow DW_FORM_ref_addr, but DW_OP_call_ref is never address-sized. */
        if (encoding->version == 2 && op->opcode != DWK_OP_call_ref)
            return (number_format){encoding->address_size, false};
        return (number_format){encoding->offset_size == 8 ? 8 : 4, false};
    case DWK_OPERAND_WASM_INDEX:
        return (number_format){op->operands[0] == WASM_FIXED_GLOBAL ? 4 : LEB128, false};
    case DWK_OPERAND_POINTER: return pointer_format(op->operands[0], encoding->address_size);
    default: return (number_format){LEB128, false};
    }
}

static bool is_block(unsigned kind)
{
    return kind == DWK_OPERAND_BLOCK || kind == DWK_OPERAND_BLOCK1 ||
           kind == DWK_OPERAND_EXPRESSION;
}

/* Old GNU as wrote a negative operand as its 64 bits, in ten bytes that do not extend the sign.
 * libgcc, gdb and elfutils read the negative number. */
static bool lacks_sign_extension(dwk_bytes number)
{
    const size_t last = DWK_LEB128_MAX_SIZE - 1;
    if (number.size <= last)
        return false;
    for (size_t i = 0; i < last; i++)
        if (number.data[i] < 0x80)
            return false;
    return number.data[last] == 1;
}

static uint64_t read_number(dwk_reader *reader, number_format format)
{
    if (format.size == LEB128)
        return format.is_signed && !lacks_sign_extension(dwk_reader_rest(reader))
                   ? (uint64_t)dwk_read_sleb128(reader)
                   : dwk_read_uleb128(reader);
    return format.is_signed ? (uint64_t)dwk_read_signed(reader, format.size)
                            : dwk_read_unsigned(reader, format.size);
}

dwk_expr_iter dwk_expr_begin(dwk_bytes expression, dwk_encoding encoding)
{
    return (dwk_expr_iter){.reader_ = dwk_reader_begin(expression, encoding.big_endian),
                           .encoding_ = encoding};
}

bool dwk_expr_seek(dwk_expr_iter *iter, uint64_t offset)
{
    dwk_reader moved = iter->reader_;
    dwk_reader_seek(&moved, offset);
    if (dwk_reader_ok(&moved))
        iter->reader_ = moved;
    return dwk_reader_ok(&moved);
}

/* Goes back to the start of the operation, so that the next call fails in the same way. */
static dwk_status fail_operand(dwk_expr_iter *iter, size_t end, const dwk_expr_op *op,
                               dwk_error *error)
{
    dwk_status status = dwk_reader_status(&iter->reader_, NULL);
    iter->reader_.position_ = (size_t)op->offset;
    iter->reader_.end_ = end;
    iter->reader_.status_ = DWK_OK;
    const char *what = "an operation is cut short";
    if (status == DWK_E_OVERFLOW)
        what = "an operand does not fit 64 bits";
    else if (status == DWK_E_UNSUPPORTED)
        what = op->kinds[0] ? "an operand has an unknown size" : "unknown expression opcode";
    return dwki_fail_value(error, status, what, op->offset, op->opcode);
}

dwk_status dwk_expr_next(dwk_expr_iter *iter, dwk_expr_op *op, dwk_error *error)
{
    dwk_reader *reader = &iter->reader_;
    if (dwk_reader_left(reader) == 0)
        return DWK_END;
    const size_t end = reader->end_;
    *op = (dwk_expr_op){.offset = dwk_reader_offset(reader)};
    op->opcode = dwk_read_u8(reader);
    uint64_t sub_opcode = op->opcode == DWK_OP_LLVM_user ? dwk_read_uleb128(reader) : 0;
    const op_shape *shape = shape_of(op->opcode, sub_opcode);
    if (!shape) {
        dwk_reader_fail(reader, DWK_E_UNSUPPORTED);
        return fail_operand(iter, end, op, error);
    }
    op->sub_opcode = (uint32_t)sub_opcode;
    for (size_t i = 0; i < 2 && shape->kinds[i] != DWK_OPERAND_NONE; i++) {
        unsigned kind = op->kinds[i] = shape->kinds[i];
        op->operands[i] = read_number(reader, format_of(kind, op, &iter->encoding_));
        if (is_block(kind))
            op->block = dwk_read_bytes(reader, op->operands[i]);
    }
    if (!dwk_reader_ok(reader))
        return fail_operand(iter, end, op, error);
    uint64_t reach = op->opcode == DWK_OP_pick ? op->operands[0] + 1 : 0;
    op->needs = (uint16_t)(shape->needs + reach);
    op->leaves = (uint16_t)(shape->leaves + reach);
    op->end = dwk_reader_offset(reader);
    return DWK_OK;
}

/* Appends a number to `out`, which has room for it. */
static dwk_status write_number(uint64_t value, number_format format, bool big_endian, uint8_t *out,
                               size_t *size, dwk_error *error)
{
    out += *size;
    if (format.size == LEB128) {
        *size += format.is_signed ? dwk_sleb128_encode((int64_t)value, out, DWK_LEB128_MAX_SIZE)
                                  : dwk_uleb128_encode(value, out, DWK_LEB128_MAX_SIZE);
        return DWK_OK;
    }
    if (format.size == UNKNOWN_SIZE || format.size > 8)
        return dwki_fail(error, DWK_E_UNSUPPORTED, "an operand has an unknown size");
    uint64_t mask = dwki_address_mask(format.size);
    if (value + (format.is_signed ? mask / 2 + 1 : 0) > mask)
        return dwki_fail_value(error, DWK_E_OVERFLOW, "an operand does not fit", *size, value);
    for (unsigned i = 0; i < format.size; i++)
        out[big_endian ? format.size - 1 - i : i] = (uint8_t)(value >> (8 * i));
    *size += format.size;
    return DWK_OK;
}

dwk_status dwk_expr_encode(const dwk_expr_op *op, dwk_encoding encoding, uint8_t *out,
                           size_t capacity, size_t *size, dwk_error *error)
{
    const op_shape *shape = shape_of(op->opcode, op->sub_opcode);
    if (!shape)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown expression opcode", 0,
                               op->opcode);
    uint8_t head[1 + 3 * DWK_LEB128_MAX_SIZE] = {(uint8_t)op->opcode};
    size_t head_size = 1;
    if (op->opcode == DWK_OP_LLVM_user)
        head_size += dwk_uleb128_encode(op->sub_opcode, head + 1, DWK_LEB128_MAX_SIZE);
    size_t block_size = 0;
    for (size_t i = 0; i < 2 && shape->kinds[i] != DWK_OPERAND_NONE; i++) {
        uint64_t value = op->operands[i];
        if (is_block(shape->kinds[i]))
            value = block_size = op->block.size;
        DWKI_TRY(write_number(value, format_of(shape->kinds[i], op, &encoding), encoding.big_endian,
                              head, &head_size, error));
    }
    *size = head_size + block_size;
    if (*size > capacity)
        return dwki_fail(error, DWK_E_LIMIT, "the buffer is too small for the operation");
    if (block_size > 0)
        memmove(out + head_size, op->block.data, block_size);
    memcpy(out, head, head_size);
    return DWK_OK;
}

uint32_t dwk_expr_standard_opcode(uint32_t opcode)
{
    switch (opcode) {
    case DWK_OP_GNU_push_tls_address: return DWK_OP_form_tls_address;
    case DWK_OP_GNU_implicit_pointer: return DWK_OP_implicit_pointer;
    case DWK_OP_GNU_entry_value: return DWK_OP_entry_value;
    case DWK_OP_GNU_const_type: return DWK_OP_const_type;
    case DWK_OP_GNU_regval_type: return DWK_OP_regval_type;
    case DWK_OP_GNU_deref_type: return DWK_OP_deref_type;
    case DWK_OP_GNU_convert: return DWK_OP_convert;
    case DWK_OP_GNU_reinterpret: return DWK_OP_reinterpret;
    case DWK_OP_GNU_addr_index: return DWK_OP_addrx;
    case DWK_OP_GNU_const_index: return DWK_OP_constx;
    default: return opcode;
    }
}

bool dwk_expr_op_register(const dwk_expr_op *op, uint64_t *number)
{
    uint32_t opcode = dwk_expr_standard_opcode(op->opcode);
    if (opcode >= DWK_OP_reg0 && opcode <= DWK_OP_breg31) {
        *number = (opcode - DWK_OP_reg0) % 32;
        return true;
    }
    bool in_llvm_operand =
        opcode == DWK_OP_LLVM_user && (op->sub_opcode == DWK_OP_LLVM_call_frame_entry_reg ||
                                       op->sub_opcode == DWK_OP_LLVM_aspace_bregx);
    if (opcode != DWK_OP_regx && opcode != DWK_OP_bregx && opcode != DWK_OP_regval_type &&
        !in_llvm_operand)
        return false;
    *number = op->operands[0];
    return true;
}
