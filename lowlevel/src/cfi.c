#include <dwarf/lowlevel/cfi.h>

#include "arch/record.h"
#include <dwki/write.h>

/* How an operand is stored, as tables/cfa.def names it. */
typedef enum storage {
    NONE,
    LOW_DELTA, /* in the opcode's low six bits */
    LOW_REG,
    DELTA1,
    DELTA2,
    DELTA4,
    DELTA8,
    LOCATION,
    REG, /* a ULEB128, as are the rest unless they say otherwise */
    SOURCE,
    SPACE,
    SIZE,
    BYTES,    /* a displacement with no factor */
    FACTORED, /* one in units of the data alignment */
    NEGATED,
    SIGNED, /* the same as an SLEB128 */
    EXPRESSION,
    STATE,
    CODE_OFFSET, /* an SLEB128 in units of the code alignment */
} storage;

enum {
    MAX_OPERANDS = 3,
    LOW_MASK = 0x3f,
    HIGH_MASK = 0xc0
};

static const struct opcode_info {
    const char *name;
    uint8_t operands[MAX_OPERANDS];
} opcodes[] = {
#define ROW(value, name, version, vendor, ...) [value] = {"DW_CFA_" #name, {__VA_ARGS__}},
#include "../tables/cfa.def"
#undef ROW
};

static const uint8_t meanings[] = {
    [LOW_DELTA] = DWK_CFI_OPERAND_DELTA,
    [LOW_REG] = DWK_CFI_OPERAND_REGISTER,
    [DELTA1] = DWK_CFI_OPERAND_DELTA,
    [DELTA2] = DWK_CFI_OPERAND_DELTA,
    [DELTA4] = DWK_CFI_OPERAND_DELTA,
    [DELTA8] = DWK_CFI_OPERAND_DELTA,
    [LOCATION] = DWK_CFI_OPERAND_ADDRESS,
    [REG] = DWK_CFI_OPERAND_REGISTER,
    [SOURCE] = DWK_CFI_OPERAND_SOURCE,
    [SPACE] = DWK_CFI_OPERAND_ADDRESS_SPACE,
    [SIZE] = DWK_CFI_OPERAND_SIZE,
    [BYTES] = DWK_CFI_OPERAND_DISPLACEMENT,
    [FACTORED] = DWK_CFI_OPERAND_FACTORED_DISPLACEMENT,
    [NEGATED] = DWK_CFI_OPERAND_FACTORED_DISPLACEMENT,
    [SIGNED] = DWK_CFI_OPERAND_FACTORED_DISPLACEMENT,
    [EXPRESSION] = DWK_CFI_OPERAND_EXPRESSION,
    [STATE] = DWK_CFI_OPERAND_RA_STATE,
    [CODE_OFFSET] = DWK_CFI_OPERAND_CODE_OFFSET,
};

/* The name of an opcode that only some targets have. */
static const char *extension_name(uint32_t opcode, dwki_cfi_extension extension)
{
    if (opcode == DWK_CFA_GNU_window_save && extension == DWKI_CFI_REGISTER_WINDOWS)
        return opcodes[opcode].name;
    if (extension != DWKI_CFI_SIGNED_RETURNS)
        return NULL;
    return opcode == DWK_CFA_AARCH64_negate_ra_state ? "DW_CFA_AARCH64_negate_ra_state"
                                                     : opcodes[opcode].name;
}

const char *dwk_cfi_opcode_name(uint32_t opcode, dwk_arch arch)
{
    if (opcode >= DWK_CFA_AARCH64_set_ra_state && opcode <= DWK_CFA_GNU_window_save)
        return extension_name(opcode, dwki_arch_of(arch)->cfi_extension);
    return opcode < DWKI_COUNT(opcodes) ? opcodes[opcode].name : NULL;
}

dwk_cfi_operand dwk_cfi_opcode_operand(uint32_t opcode, size_t index)
{
    return opcode < DWKI_COUNT(opcodes) && index < MAX_OPERANDS
               ? meanings[opcodes[opcode].operands[index]]
               : DWK_CFI_OPERAND_NONE;
}

dwk_cfi_params dwk_cfi_params_resolve(const dwk_cfi_params *params)
{
    dwk_cfi_params known = params ? *params : (dwk_cfi_params){0};
    if (known.from_cie_)
        return known;
    const dwk_abi *abi = dwk_arch_abi(known.arch);
    if (known.address_size == 0)
        known.address_size = abi->address_size;
    if (known.code_alignment == 0)
        known.code_alignment = abi->code_alignment;
    if (known.data_alignment == 0)
        known.data_alignment = abi->data_alignment;
    return known;
}

dwk_cfi_iter dwk_cfi_begin(dwk_bytes bytes, const dwk_cfi_params *params)
{
    dwk_cfi_iter iter = {.params_ = dwk_cfi_params_resolve(params)};
    iter.reader_ = dwk_reader_begin(bytes, iter.params_.big_endian);
    return iter;
}

static dwk_pointer_bases location_bases(const dwk_cfi_params *params)
{
    return (dwk_pointer_bases){.section = params->address, .address_size = params->address_size};
}

static unsigned delta_size(storage kind)
{
    return 1u << (kind - DELTA1);
}

static uint64_t distance_from_zero(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* Fails the reader if the product is above `limit`. */
static uint64_t multiply_within(dwk_reader *reader, uint64_t left, uint64_t right, uint64_t limit)
{
    if ((left | right) > INT32_MAX && right != 0 && left > limit / right)
        dwk_reader_fail(reader, DWK_E_OVERFLOW);
    return left * right;
}

static int64_t scale(dwk_reader *reader, int64_t units, int64_t factor, bool negate)
{
    bool negative = ((units < 0) != (factor < 0)) != negate;
    uint64_t size = multiply_within(reader, distance_from_zero(units), distance_from_zero(factor),
                                    (uint64_t)INT64_MAX + negative);
    return (int64_t)(negative ? 0 - size : size);
}

static uint32_t read_narrow(dwk_reader *reader)
{
    uint64_t value = dwk_read_uleb128(reader);
    if (value > UINT32_MAX)
        dwk_reader_fail(reader, DWK_E_OVERFLOW);
    return (uint32_t)value;
}

/* Unsigned displacements of 2^63 and more are negative: assemblers write them so, and unwinders
 * add them with wrap-around. Of a block, this reads the length alone, into `value`. */
static void read_operand(dwk_reader *reader, storage kind, unsigned low,
                         const dwk_cfi_params *params, dwk_cfi_insn *insn)
{
    switch (kind) {
    case LOW_DELTA:
        insn->value = multiply_within(reader, low, params->code_alignment, UINT64_MAX);
        break;
    case LOW_REG: insn->reg = low; break;
    case LOCATION: {
        dwk_pointer_bases bases = location_bases(params);
        insn->value = dwk_read_pointer(reader, params->address_encoding, &bases).value;
        break;
    }
    case REG: insn->reg = read_narrow(reader); break;
    case SOURCE: insn->source = read_narrow(reader); break;
    case SPACE: insn->address_space = read_narrow(reader); break;
    case CODE_OFFSET:
        insn->displacement =
            scale(reader, dwk_read_sleb128(reader), (int64_t)params->code_alignment, false);
        break;
    case STATE:
    case SIZE:
    case EXPRESSION: insn->value = dwk_read_uleb128(reader); break;
    case BYTES: insn->displacement = (int64_t)dwk_read_uleb128(reader); break;
    case FACTORED:
    case NEGATED:
    case SIGNED: {
        int64_t units =
            kind == SIGNED ? dwk_read_sleb128(reader) : (int64_t)dwk_read_uleb128(reader);
        insn->displacement = scale(reader, units, params->data_alignment, kind == NEGATED);
        break;
    }
    default:
        insn->value = multiply_within(reader, dwk_read_unsigned(reader, delta_size(kind)),
                                      params->code_alignment, UINT64_MAX);
    }
}

static dwk_status operand_failure(dwk_status status, uint64_t offset, dwk_error *error)
{
    const char *what = status == DWK_E_TRUNCATED  ? "a call frame instruction is cut short"
                       : status == DWK_E_OVERFLOW ? "a call frame operand is too large"
                                                  : "DW_CFA_set_loc's encoding cannot be read";
    return dwki_fail_at(error, status, what, offset);
}

/* The iterator moves only on success, which makes a failure final. */
dwk_status dwk_cfi_next(dwk_cfi_iter *iter, dwk_cfi_insn *insn, dwk_error *error)
{
    dwk_reader reader = iter->reader_;
    if (dwk_reader_left(&reader) == 0)
        return DWK_END;
    uint64_t offset = dwk_reader_offset(&reader);
    unsigned byte = dwk_read_u8(&reader);
    *insn = (dwk_cfi_insn){.opcode = byte & HIGH_MASK ? byte & HIGH_MASK : byte, .offset = offset};
    if (!dwk_cfi_opcode_name(insn->opcode, iter->params_.arch))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown call frame opcode", offset, byte);

    const uint8_t *operands = opcodes[insn->opcode].operands;
    storage last = NONE;
    for (size_t i = 0; i < MAX_OPERANDS && operands[i] != NONE; i++)
        read_operand(&reader, last = operands[i], byte & LOW_MASK, &iter->params_, insn);
    if (!dwk_reader_ok(&reader))
        return operand_failure(reader.status_, offset, error);
    if (last == EXPRESSION) {
        insn->expression = dwk_read_bytes(&reader, insn->value);
        if (!dwk_reader_ok(&reader))
            return dwki_fail_value(error, DWK_E_TRUNCATED,
                                   "an expression is longer than what is left", offset,
                                   insn->value);
        insn->value = 0;
    }
    insn->size = dwk_reader_offset(&reader) - offset;
    iter->reader_ = reader;
    return DWK_OK;
}

/* How many times `factor` goes into `value`. False unless that is exact and at most `limit`. */
static bool divide_exactly(uint64_t value, uint64_t factor, uint64_t limit, uint64_t *units)
{
    *units = factor ? value / factor : 0;
    return *units * factor == value && *units <= limit;
}

static bool write_factored(dwk_writer *writer, storage kind, int64_t displacement, int64_t factor)
{
    bool negative = displacement != 0 && ((displacement < 0) != (factor < 0)) != (kind == NEGATED);
    uint64_t units;
    if (!divide_exactly(distance_from_zero(displacement), distance_from_zero(factor),
                        (uint64_t)INT64_MAX + negative, &units))
        return false;
    if (kind == SIGNED)
        dwki_write_sleb128(writer, (int64_t)(negative ? 0 - units : units));
    else
        dwki_write_uleb128(writer, units);
    return kind == SIGNED || !negative;
}

static bool write_address(dwk_writer *writer, const dwk_cfi_insn *insn,
                          const dwk_cfi_params *params)
{
    uint8_t bytes[16]; /* an aligned pointer with its padding is the longest */
    size_t size;
    dwk_pointer_bases bases = location_bases(params);
    if (dwk_pointer_encode(insn->value, params->address_encoding, &bases, insn->offset + 1,
                           params->big_endian, bytes, sizeof bytes, &size, NULL) != DWK_OK)
        return false;
    dwki_write_bytes(writer, bytes, size);
    return true;
}

/* False if the operand does not fit. An embedded operand writes the opcode too. */
static bool write_operand(dwk_writer *writer, storage kind, const dwk_cfi_insn *insn,
                          const dwk_cfi_params *params)
{
    uint64_t units;
    switch (kind) {
    case LOW_DELTA:
        if (!divide_exactly(insn->value, params->code_alignment, LOW_MASK, &units))
            return false;
        dwki_write_unsigned(writer, insn->opcode | units, 1);
        return true;
    case LOW_REG:
        dwki_write_unsigned(writer, insn->opcode | insn->reg, 1);
        return insn->reg <= LOW_MASK;
    case LOCATION: return write_address(writer, insn, params);
    case REG: dwki_write_uleb128(writer, insn->reg); return true;
    case SOURCE: dwki_write_uleb128(writer, insn->source); return true;
    case SPACE: dwki_write_uleb128(writer, insn->address_space); return true;
    case CODE_OFFSET:
        return write_factored(writer, SIGNED, insn->displacement, (int64_t)params->code_alignment);
    case STATE:
    case SIZE: dwki_write_uleb128(writer, insn->value); return true;
    case BYTES:
        dwki_write_uleb128(writer, (uint64_t)insn->displacement);
        return insn->displacement >= 0;
    case FACTORED:
    case NEGATED:
    case SIGNED: return write_factored(writer, kind, insn->displacement, params->data_alignment);
    case EXPRESSION:
        dwki_write_uleb128(writer, insn->expression.size);
        dwki_write_bytes(writer, insn->expression.data, insn->expression.size);
        return true;
    default:
        if (!divide_exactly(insn->value, params->code_alignment,
                            dwki_address_mask(delta_size(kind)), &units))
            return false;
        dwki_write_unsigned(writer, units, delta_size(kind));
        return true;
    }
}

dwk_status dwk_cfi_encode(const dwk_cfi_insn *insn, const dwk_cfi_params *params, uint8_t *out,
                          size_t capacity, size_t *size, dwk_error *error)
{
    dwk_cfi_params known = dwk_cfi_params_resolve(params);
    *size = 0;
    if (!dwk_cfi_opcode_name(insn->opcode, known.arch))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown call frame opcode", insn->offset,
                               insn->opcode);
    dwk_writer writer = dwki_writer_begin(out, capacity, known.big_endian);
    if (!(insn->opcode & HIGH_MASK))
        dwki_write_unsigned(&writer, insn->opcode, 1);
    const uint8_t *operands = opcodes[insn->opcode].operands;
    for (size_t i = 0; i < MAX_OPERANDS && operands[i] != NONE; i++)
        if (!write_operand(&writer, operands[i], insn, &known))
            return dwki_fail_at(error, DWK_E_OVERFLOW, "an operand does not fit its opcode",
                                insn->offset);
    return dwki_writer_finish(&writer, size, error);
}
