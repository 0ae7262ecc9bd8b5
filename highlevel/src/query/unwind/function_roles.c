#include "query/unwind/function_roles.h"

#include <dwarf/lowlevel/reader.h>

#include <string.h>

enum {
    ENTRY_CODE_SIZE = 128, /* glibc's loader has made its last call within this many bytes */
    CLONE_TAIL_SIZE = 128,
};

/* Go's own tracebacks treat these likewise. */
static const struct {
    const char *name;
    dwki_function_role role;
} go_functions[] = {
    {"runtime.goexit", DWKI_ROLE_STARTS_STACK},
    {"runtime.mcall", DWKI_ROLE_STARTS_STACK},
    {"runtime.morestack", DWKI_ROLE_STARTS_STACK},
    {"runtime.mstart", DWKI_ROLE_STARTS_STACK},
    {"runtime.rt0_go", DWKI_ROLE_STARTS_STACK},
    {"runtime.asmcgocall", DWKI_ROLE_SWITCHES_STACK},
    {"runtime.systemstack", DWKI_ROLE_SWITCHES_STACK},
    {"runtime.asyncPreempt", DWKI_ROLE_FAKED_CALL},
    {"runtime.sigtramp", DWKI_ROLE_GO_HANDLER},
    {"runtime.sigpanic", DWKI_ROLE_FAKED_CALL},
};

dwki_function_role dwki_function_role_at(const dwk_context *context, uint64_t address)
{
    dwk_symbol_match symbol;
    if (dwk_context_symbol_at(context, address, &symbol, NULL) != DWK_OK)
        return DWKI_ROLE_NONE;
    for (size_t i = 0; i < DWKI_COUNT(go_functions); i++) {
        size_t size = strlen(go_functions[i].name);
        /* Go adds a suffix to the symbols of its assembly. */
        if (strncmp(symbol.name, go_functions[i].name, size) == 0 &&
            (symbol.name[size] == '\0' || strcmp(symbol.name + size, ".abi0") == 0))
            return go_functions[i].role;
    }
    return DWKI_ROLE_NONE;
}

/* Any program may use the name for a function of its own, so the file must hold the C library. The
 * child's part may follow the function, under a label of its own or none. */
bool dwki_address_is_in_clone(const dwk_context *context, uint64_t address)
{
    dwk_symbol_match clone, symbol;
    if (dwk_context_symbol_by_name(context, "__libc_start_main", &symbol, NULL) != DWK_OK ||
        (dwk_context_symbol_by_name(context, "__clone", &clone, NULL) != DWK_OK &&
         dwk_context_symbol_by_name(context, "clone", &clone, NULL) != DWK_OK))
        return false;
    uint64_t offset = address - clone.address;
    if (offset < clone.size)
        return true;
    return offset < clone.size + CLONE_TAIL_SIZE &&
           (dwk_context_symbol_at(context, address, &symbol, NULL) != DWK_OK || symbol.size == 0 ||
            strcmp(symbol.name + strspn(symbol.name, "_"), "thread_start") == 0);
}

bool dwki_frame_is_at_entry(const dwk_module *module, const dwk_unwind_frame *frame)
{
    uint64_t address = dwk_unwind_frame_address(frame);
    if (module->entry == 0 || address < module->entry)
        return false;
    dwk_symbol_match symbol = {0};
    bool has_symbol =
        module->context &&
        dwk_context_symbol_at(module->context, address - module->bias, &symbol, NULL) == DWK_OK;
    if (address == module->entry || (has_symbol && symbol.address == module->entry - module->bias))
        return true;
    /* The file is stripped, or the entry code runs on past a label such as `_dl_start_user`. */
    return !(has_symbol && symbol.size > 0) && address - module->entry < ENTRY_CODE_SIZE &&
           (frame->flags & (DWK_UNWIND_AFTER_CALL | DWK_UNWIND_GUESSED)) == DWK_UNWIND_AFTER_CALL;
}

static void load_register(const dwki_unwind_machine *machine, dwk_memory memory, uint32_t number,
                          uint64_t address, dwk_registers *registers)
{
    uint8_t bytes[8];
    size_t size = machine->abi->address_size;
    if (memory.read(memory.user, address, bytes, size))
        dwk_registers_set_bytes(registers, number, (dwk_bytes){bytes, size},
                                machine->target.big_endian);
}

void dwki_undo_faked_call(const dwki_unwind_machine *machine, dwk_memory memory,
                          dwk_unwind_frame *caller)
{
    const dwk_abi *abi = machine->abi;
    dwki_faked_call_shape shape = machine->arch->faked_call;
    dwk_registers *registers = &caller->registers;
    caller->flags &= ~(uint32_t)DWK_UNWIND_AFTER_CALL;
    /* Go's functions keep none of the registers that C's do. */
    for (size_t slot = 0; slot < DWKI_REGISTER_SLOTS; slot++)
        if (machine->callee_saved[slot])
            registers->sizes_[slot] = 0;
    uint64_t cfa;
    if (!dwk_registers_get(registers, abi->stack_pointer, &cfa))
        return;
    if (shape.frame_pointer != 0)
        load_register(machine, memory, abi->frame_pointer, cfa + (uint64_t)shape.frame_pointer,
                      registers);
    if (shape.pushed != 0) {
        load_register(machine, memory, abi->return_column, cfa, registers);
        dwk_registers_set(registers, abi->stack_pointer, cfa + shape.pushed);
    }
}
