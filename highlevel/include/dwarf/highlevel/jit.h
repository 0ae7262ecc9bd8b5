/* The in-memory ELF object that the JIT interface of gdb and lldb takes. docs/examples/jit.cc
 * registers one. */
#ifndef DWK_HIGHLEVEL_JIT_H
#define DWK_HIGHLEVEL_JIT_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/writer.h>

DWK_BEGIN_DECLS

typedef struct dwk_jit_object_options {
    size_t struct_size;
    dwk_arch arch;
    const char *name; /* of the symbol that covers the code */
    dwk_range range;  /* where the code runs */
    /* A copy of the code, or NULL. Debuggers need none, but `dwarf-verify --code` does. */
    const uint8_t *code;
    /* Their addresses are final: nothing is relocated. `.eh_frame` has the `address` that it was
     * written for. */
    const dwk_section_bytes *sections;
    size_t section_count;
} dwk_jit_object_options;

/* Writes the object to an empty writer, in its address size and byte order, and gives the writer's
 * status. */
DWK_API dwk_status dwk_jit_object_write(dwk_writer *out, const dwk_jit_object_options *options,
                                        dwk_error *error);

DWK_END_DECLS

#endif
