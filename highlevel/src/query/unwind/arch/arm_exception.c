/* What a Cortex-M stacks when it takes an exception (ARMv7-M, B1.5.6 to B1.5.8; ARMv8-M, B3.19). */
#include "query/unwind/arch/arm.h"

/* The bits of EXC_RETURN. Before ARMv8-M, the first and the last two are always set. */
enum {
    HANDLER_IS_SECURE = 1 << 0,
    ON_PROCESS_STACK = 1 << 2,
    WITHOUT_FLOATS = 1 << 4,
    WITHOUT_CALLEE_SAVED = 1 << 5,
    STACK_IS_SECURE = 1 << 6,
};

enum {
    CALLEE_SAVED_SIZE = 40, /* a signature, a spare word, and r4 to r11 */
    BASIC_SIZE = 32,
    FLOATS_SIZE = 72, /* s0 to s15, FPSCR and a spare word */
    XPSR_OFFSET = 28,
    XPSR_REALIGNED = 1 << 9, /* a word was skipped, to align the frame to 8 bytes */
};

static dwk_status stop(dwk_error *error, const char *what, uint64_t value)
{
    if (error)
        *error = (dwk_error){.status = DWK_E_UNAVAILABLE,
                             .flags = DWK_ERROR_HAS_VALUE,
                             .what = what,
                             .value = value};
    return DWK_E_UNAVAILABLE;
}

/* s0 to s15 get no rules: their room is written only once the handler itself uses them. */
dwk_status dwki_arm_exception_rules(const dwki_unwind_machine *machine, dwk_memory memory,
                                    const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                                    dwki_unwind_rules *rules, dwk_error *error)
{
    static const uint8_t basic[] = {0, 1, 2, 3, 12, DWKI_ARM_LR, DWKI_ARM_PC};
    uint64_t code = frame->pc, start;
    if (!dwki_arm_is_exception_return(code))
        return DWK_NOT_FOUND;
    if (!(code & HANDLER_IS_SECURE) != !(code & STACK_IS_SECURE))
        return stop(error, "the exception's frame is on a stack of the other security state", code);
    uint32_t base = code & ON_PROCESS_STACK ? DWK_REGISTER_ARM_PSP : DWKI_ARM_SP;
    if (!dwk_registers_get(&frame->registers, base, &start))
        return stop(error,
                    base == DWKI_ARM_SP
                        ? "the exception's frame is on the main stack, and sp is not known"
                        : "the exception's frame is on the process stack, and psp is not known",
                    code);

    int64_t first = code & WITHOUT_CALLEE_SAVED ? 0 : CALLEE_SAVED_SIZE;
    uint64_t place = start + (uint64_t)first + XPSR_OFFSET;
    uint8_t xpsr[4];
    if (!memory.read(memory.user, place, xpsr, sizeof xpsr))
        return stop(error, "cannot read the exception's frame at the address", place);
    bool realigned = xpsr[machine->target.big_endian ? 2 : 1] & XPSR_REALIGNED >> 8;
    int64_t size = first + BASIC_SIZE + (code & WITHOUT_FLOATS ? 0 : FLOATS_SIZE) + 4 * realigned;

    *rules = dwki_rules_with_cfa(base, size, DWKI_ARM_PC, storage);
    for (uint32_t i = 0; i < sizeof basic; i++)
        dwki_rules_add_slot(rules, storage, basic[i], first + 4 * i - size);
    for (uint32_t reg = 4; first > 0 && reg <= 11; reg++)
        dwki_rules_add_slot(rules, storage, reg, 8 + 4 * (reg - 4) - size);
    rules->signal_frame = true;
    return DWK_OK;
}
