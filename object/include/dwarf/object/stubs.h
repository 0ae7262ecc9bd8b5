/* The stubs through which an ELF file calls the functions of other files. No symbol and no DWARF
 * covers them. */
#ifndef DWK_OBJECT_STUBS_H
#define DWK_OBJECT_STUBS_H

#include <dwarf/object/object.h>

DWK_BEGIN_DECLS

/* The symbol that the PLT entry at `address` leads to, on x86-64, x86, AArch64 and RISC-V. It lives
 * as long as the object. DWK_NOT_FOUND for any other address, file or architecture. */
DWK_API dwk_status dwk_object_stub_at(const dwk_object *object, uint64_t address,
                                      const char **symbol, dwk_error *error);

DWK_END_DECLS

#endif
