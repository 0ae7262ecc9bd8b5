/* A variable's bytes, put together from the pieces of its location (DWARF 5, 2.6.1). Bits are
 * numbered as in dwk_member. */
#include "query/types/types_internal.h"
#include "query/variables/frame_eval.h"
#include "sections/context/services.h"

#include <dwki/mem.h>

enum {
    MEMORY_AT_ONCE = 256,
};

/* Offsets stay below this, so that counting in bits cannot overflow. */
#define MAX_OFFSET (UINT64_MAX / 64)

typedef struct assembly {
    const dwki_eval_scope *scope;
    const dwk_die *variable;
    dwk_variable_bytes *out;
    bool big_endian;
    dwki_frame_eval *run; /* of its location, if it has one */
    bool *has_pieces;     /* NULL, unless this is a probe */
} assembly;

/* The part of a piece that was asked for. */
typedef struct span {
    uint64_t piece_bits; /* the size of the whole piece */
    uint64_t from;       /* in the piece */
    uint64_t to;         /* in the output */
    uint64_t count;
} span;

static void copy_bits(const assembly *value, const uint8_t *source, uint64_t from, uint64_t to,
                      uint64_t count)
{
    uint8_t *data = value->out->data, *known = value->out->known;
    if (from % 8 == 0 && to % 8 == 0 && count % 8 == 0) {
        memcpy(data + to / 8, source + from / 8, (size_t)(count / 8));
        if (known)
            memset(known + to / 8, 0xff, (size_t)(count / 8));
        return;
    }
    unsigned flip = value->big_endian ? 7 : 0;
    for (; count > 0; count--, from++, to++) {
        uint8_t bit = (uint8_t)(1U << ((to % 8) ^ flip));
        if (source[from / 8] >> ((from % 8) ^ flip) & 1)
            data[to / 8] |= bit;
        if (known)
            known[to / 8] |= bit;
    }
}

/* Copies from a place whose piece starts at bit `start`. What the place lacks is a gap. */
static void copy_from_bytes(const assembly *value, dwk_bytes place, uint64_t start, span part)
{
    uint64_t size = (uint64_t)place.size * 8;
    uint64_t held = start < size && part.from < size - start ? size - start - part.from : 0;
    if (held < part.count)
        value->out->gaps |= DWK_GAP_OPTIMIZED_OUT;
    if (held > 0)
        copy_bits(value, place.data, start + part.from, part.to,
                  held < part.count ? held : part.count);
}

/* In a register or a number, a piece's offset counts from the least significant bit. */
static void copy_from_number(const assembly *value, dwk_bytes number, uint64_t bit_offset,
                             span part)
{
    uint64_t from_top = (uint64_t)number.size * 8 - bit_offset - part.piece_bits;
    copy_from_bytes(value, number, value->big_endian ? from_top : bit_offset, part);
}

static void copy_from_memory(const assembly *value, const dwk_piece *piece, span part)
{
    dwk_memory memory = value->scope->program.memory;
    for (uint64_t from = piece->bit_offset + part.from; part.count > 0;) {
        uint8_t buffer[MEMORY_AT_ONCE];
        uint64_t room = 8 * sizeof buffer - from % 8;
        uint64_t count = part.count < room ? part.count : room;
        if (memory.read(memory.user, piece->number + from / 8, buffer,
                        (size_t)((from % 8 + count + 7) / 8)))
            copy_bits(value, buffer, from % 8, part.to, count);
        else
            value->out->gaps |= DWK_GAP_UNAVAILABLE;
        from += count;
        part.to += count;
        part.count -= count;
    }
}

static void copy_from_register(const assembly *value, const dwk_piece *piece, span part)
{
    uint8_t bytes[16];
    size_t size = dwki_frame_register(value->run, piece->number, part.piece_bits / 8, bytes);
    copy_from_number(value, (dwk_bytes){bytes, size}, piece->bit_offset, part);
}

/* In a split unit, GCC leaves the offset of the pointee at 0. */
static void note_pointer(const assembly *value, const dwk_piece *piece)
{
    dwk_variable_bytes *out = value->out;
    if (out->gaps & DWK_GAP_IMPLICIT_POINTER)
        return;
    out->gaps |= DWK_GAP_IMPLICIT_POINTER;
    out->pointee_offset = piece->pointer_offset;
    const dwk_context *context = dwk_unit_get_info(value->run->unit)->context;
    if (dwk_die_at(context, piece->number, &out->pointee, NULL) != DWK_OK)
        out->pointee = (dwk_die){0};
}

static void copy_piece(const assembly *value, const dwk_piece *piece, span part)
{
    uint8_t bytes[16];
    switch (piece->kind) {
    case DWK_PIECE_MEMORY: copy_from_memory(value, piece, part); break;
    case DWK_PIECE_REGISTER: copy_from_register(value, piece, part); break;
    case DWK_PIECE_POINTER: note_pointer(value, piece); break;
    case DWK_PIECE_BYTES:
        /* DWARF 5, 2.6.1.2: a bit piece of an implicit value counts from its lowest bit. */
        (piece->is_bit_piece ? copy_from_number : copy_from_bytes)(value, piece->bytes,
                                                                   piece->bit_offset, part);
        break;
    case DWK_PIECE_VALUE:
        dwk_value_to_bytes(&piece->value, value->big_endian, bytes);
        copy_from_number(value, (dwk_bytes){bytes, piece->value.type.size}, piece->bit_offset,
                         part);
        break;
    default: value->out->gaps |= DWK_GAP_OPTIMIZED_OUT;
    }
}

/* All that was asked for, as part of a variable in one place. Its size matters only in a register
 * or a number, and is then a constant. */
static span whole_span(const assembly *value, bool needs_size)
{
    const dwk_variable_bytes *out = value->out;
    dwk_die type;
    uint64_t size;
    if (!needs_size || dwk_type_of(value->variable, &type, NULL) != DWK_OK ||
        dwk_type_size(&type, &size, NULL) != DWK_OK)
        size = out->offset + out->size;
    return (span){size * 8, out->offset * 8, 0, (uint64_t)out->size * 8};
}

/* The part that was asked for of a piece that starts at bit `start` of the variable. */
static span piece_span(const assembly *value, uint64_t start, uint64_t bits)
{
    uint64_t wanted = value->out->offset * 8, wanted_end = wanted + (uint64_t)value->out->size * 8;
    uint64_t begin = start > wanted ? start : wanted;
    uint64_t end = bits < wanted_end - start ? start + bits : wanted_end;
    return (span){bits, begin - start, begin - wanted, end > begin ? end - begin : 0};
}

static dwk_status read_location(const assembly *value, const dwk_attr *location, dwk_error *error)
{
    dwki_eval_budget *budget = value->scope->budget;
    dwk_variable_bytes *out = value->out;
    DWKI_TRY(dwki_frame_eval_begin(value->run, value->scope, location, false, error));
    value->run->variable = value->variable;
    uint64_t start = 0, end = (out->offset + out->size) * 8;
    do {
        dwk_piece piece;
        budget->memory_failed = false;
        DWKI_TRY(dwki_frame_eval_next(value->run, &piece, error));
        if (piece.is_whole && piece.kind == DWK_PIECE_MEMORY) {
            out->has_address = true;
            out->address = piece.number;
        }
        if (value->has_pieces && out->has_address)
            break;
        if (value->has_pieces)
            *value->has_pieces = !piece.is_whole;
        span part = piece.is_whole ? whole_span(value, piece.kind != DWK_PIECE_MEMORY)
                                   : piece_span(value, start, piece.bit_size);
        start = piece.is_whole || piece.bit_size > end ? end : start + piece.bit_size;
        if (part.count == 0)
            continue;
        if (piece.kind == DWK_PIECE_UNAVAILABLE && budget->memory_failed)
            out->gaps |= DWK_GAP_UNAVAILABLE;
        else
            copy_piece(value, &piece, part);
    } while (start < end);
    return DWK_OK;
}

static dwk_status read_constant(const assembly *value, dwk_error *error)
{
    dwk_attr constant;
    DWKI_TRY(dwk_die_attr_inherited(value->variable, DWK_AT_const_value, &constant, error));
    dwk_piece piece = {.kind = DWK_PIECE_BYTES};
    const char *text;
    switch (dwk_attr_kind_of(&constant)) {
    case DWK_ATTR_STRING:
        DWKI_TRY(dwk_attr_string(&constant, &text, error));
        piece.bytes = (dwk_bytes){(const uint8_t *)text, strlen(text) + 1};
        break;
    case DWK_ATTR_BLOCK:
    case DWK_ATTR_EXPRESSION: DWKI_TRY(dwk_attr_block(&constant, &piece.bytes, error)); break;
    case DWK_ATTR_CONSTANT: {
        bool is_signed =
            constant.form == DWK_FORM_sdata || constant.form == DWK_FORM_implicit_const;
        piece.kind = DWK_PIECE_VALUE;
        piece.value = (dwk_value){.low = constant.raw,
                                  .high = is_signed && constant.raw >> 63 ? UINT64_MAX : 0,
                                  .type.size = 16};
        break;
    }
    default: return DWK_NOT_FOUND;
    }
    if (value->out->size > 0)
        copy_piece(value, &piece, whole_span(value, true));
    return DWK_OK;
}

dwk_status dwki_variable_bytes_reset(dwk_variable_bytes *bytes, dwk_error *error)
{
    uint64_t wanted = bytes->size;
    if (bytes->offset > MAX_OFFSET || wanted > MAX_OFFSET)
        return dwki_fail(error, DWK_E_LIMIT, "variable is larger than 2^58 bytes");
    *bytes = (dwk_variable_bytes){
        .data = bytes->data, .size = bytes->size, .offset = bytes->offset, .known = bytes->known};
    if (bytes->size > 0)
        memset(bytes->data, 0, bytes->size);
    if (bytes->known)
        memset(bytes->known, 0, bytes->size);
    return DWK_OK;
}

dwk_status dwki_variable_probe(const dwki_eval_scope *scope, const dwk_die *variable,
                               dwk_variable_bytes *bytes, bool *has_pieces, dwk_error *error)
{
    dwki_frame_eval run;
    assembly value = {scope, variable,
                      bytes, dwk_unit_get_info(variable->unit)->encoding.big_endian,
                      &run,  has_pieces};
    dwk_attr attr;
    dwk_status status = dwk_die_attr_inherited(variable, DWK_AT_location, &attr, error);
    if (status == DWK_OK)
        status = read_location(&value, &attr, error);
    else if (status == DWK_NOT_FOUND)
        status = read_constant(&value, error);
    bytes->may_be_stale = scope->budget->may_be_stale;
    if (status > 0)
        bytes->gaps |= DWK_GAP_OPTIMIZED_OUT;
    return status < 0 ? status : DWK_OK;
}

dwk_status dwki_variable_read(const dwki_eval_scope *scope, const dwk_die *variable,
                              dwk_variable_bytes *bytes, dwk_error *error)
{
    return dwki_variable_probe(scope, variable, bytes, NULL, error);
}

static dwk_status read_number(const dwki_eval_scope *scope, const dwk_die *variable,
                              uint64_t *number, dwk_error *error)
{
    dwk_die type;
    dwki_scalar_type scalar;
    uint8_t data[8] = {0};
    DWKI_TRY(dwk_type_of(variable, &type, error));
    DWKI_TRY(dwki_scalar_type_read(&type, &scalar, error));
    if (scalar.size == 0 || scalar.size > sizeof data)
        return DWK_NOT_FOUND;
    dwk_variable_bytes bytes = {.data = data, .size = (size_t)scalar.size};
    DWKI_TRY(dwki_variable_read(scope, variable, &bytes, error));
    dwk_reader reader = dwk_reader_begin((dwk_bytes){data, bytes.size}, scalar.big_endian);
    unsigned size = (unsigned)scalar.size;
    *number = dwki_extend(dwk_read_unsigned(&reader, size), size * 8, scalar.is_signed) +
              (uint64_t)scalar.bias;
    scope->budget->memory_failed |= (bytes.gaps & DWK_GAP_UNAVAILABLE) != 0;
    return bytes.gaps == 0 ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwki_variable_number(const dwki_eval_scope *scope, const dwk_die *variable,
                                uint64_t *number, dwk_error *error)
{
    dwk_stack_frame outer;
    dwki_eval_scope own = {scope->program, .budget = scope->budget};
    dwk_die instance = *variable;
    if (scope->frame)
        own.frame = dwki_frame_of(scope, variable, &outer);
    if (own.frame)
        DWKI_TRY(dwki_variable_instance(own.frame, &instance, error));
    return read_number(&own, &instance, number, error);
}

static bool read_nothing(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user, (void)address, (void)buffer, (void)size;
    return false;
}

dwk_status dwk_variable_address(const dwk_die *variable, uint64_t *address, dwk_error *error)
{
    dwk_module file = {.context = dwki_context_program(dwk_unit_get_info(variable->unit)->context)};
    dwki_eval_budget budget = {0};
    dwki_eval_scope scope = {{&file, 1, .memory = {read_nothing, NULL}}, .budget = &budget};
    dwk_variable_bytes bytes = {0};
    dwki_memory_watch watch = dwki_die_watch(variable);
    DWKI_TRY(dwki_watch_end(watch, dwki_variable_read(&scope, variable, &bytes, error), error));
    *address = bytes.address;
    return bytes.has_address ? DWK_OK : DWK_NOT_FOUND;
}
