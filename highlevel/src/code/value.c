#include "code/value.h"

/* The CFA is a multiple of this. */
#define STACK_ALIGNMENT 16

static const dwki_value unknown = {.kind = DWKI_UNKNOWN}, other = {.kind = DWKI_OTHER};

/* The result of an operation that is not followed. */
static dwki_value derived(dwki_value left, dwki_value right)
{
    return left.kind == DWKI_UNKNOWN || right.kind == DWKI_UNKNOWN ? unknown : other;
}

static dwki_value plus_index(dwki_value value, uint32_t index, int64_t scale)
{
    if (scale == 0)
        return value;
    if (!dwki_is_linear(value) || (value.scale != 0 && value.index != index))
        return derived(value, other);
    scale += value.scale;
    value.scale = (int16_t)scale;
    value.index = scale != 0 ? index : 0;
    return scale == value.scale ? value : unknown;
}

dwki_value dwki_value_add(dwki_value left, dwki_value right, int64_t scale, bool for_address)
{
    if (right.kind == DWKI_CONSTANT)
        return plus_index(dwki_value_plus(left, scale * right.number), right.index,
                          scale * right.scale);
    if (left.kind == DWKI_CONSTANT && scale == 1)
        return plus_index(dwki_value_plus(right, left.number), left.index, left.scale);
    if (for_address && right.name != 0 && right.scale == 0 && dwki_is_address(left))
        return plus_index(dwki_value_plus(left, scale * right.number), right.name, scale);
    return derived(left, right);
}

dwki_value dwki_value_multiply(dwki_value left, dwki_value right)
{
    if (left.kind != DWKI_CONSTANT || right.kind != DWKI_CONSTANT || (left.scale && right.scale))
        return derived(left, right);
    dwki_value zero = {.kind = DWKI_CONSTANT};
    return left.scale ? dwki_value_add(zero, left, right.number, false)
                      : dwki_value_add(zero, right, left.number, false);
}

/* Code and rules that round the same stack address get the same name for the result. */
dwki_value dwki_value_align(dwki_value value, unsigned bits)
{
    if (value.kind != DWKI_STACK || value.scale != 0 || value.number > 0 ||
        value.number < -(1 << 22) || bits >= 32)
        return other;
    uint64_t depth = (uint64_t)(STACK_ALIGNMENT - 1 - value.number) / STACK_ALIGNMENT;
    if (1u << bits < STACK_ALIGNMENT)
        return other;
    return (dwki_value){.kind = DWKI_OTHER,
                        .name = dwki_name(DWKI_NAME_ALIGNED, depth << 5 | bits)};
}
