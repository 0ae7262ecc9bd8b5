/* Linux ELF core files for x86-64 and x32, x86, AArch64, ARM, RISC-V, PowerPC, s390 and SPARC:
 * threads, memory and mapped files. Every call on a const core is safe from any thread. */
#ifndef DWK_OBJECT_CORE_H
#define DWK_OBJECT_CORE_H

#include <dwarf/object/object.h>

DWK_BEGIN_DECLS

typedef struct dwk_core dwk_core;

/* Reads the notes of `object`, which stays open until the core is closed. DWK_E_NOT_OBJECT if it
 * is not a core file, and DWK_E_UNSUPPORTED for another architecture. */
DWK_API dwk_status dwk_core_open(const dwk_object *object, dwk_core **core, dwk_error *error);

/* Accepts NULL. */
DWK_API void dwk_core_close(dwk_core *core);

typedef struct dwk_core_info {
    uint32_t process_id;
    uint32_t signal;     /* that ended the process, or 0 */
    const char *command; /* the start of its command line, or "" */
    bool truncated;      /* the file ends before the memory that its headers promise */
    /* The bits of a signed AArch64 code address that hold its signature, or 0 if not recorded. */
    uint64_t signature_mask;
    /* The address whose access, or whose instruction, raised the signal. qemu records none. */
    bool has_fault_address;
    uint64_t fault_address;
} dwk_core_info;

/* What holds for the whole process. Never NULL. */
DWK_API const dwk_core_info *dwk_core_get_info(const dwk_core *core);

typedef struct dwk_core_thread {
    uint32_t id;
    uint32_t signal; /* the process's in the thread that took it, and 0 in the others */
    uint64_t pc;
    uint64_t thread_pointer; /* the base of its thread-local storage, or 0 if not recorded */
} dwk_core_thread;

/* The threads, with the one that took the signal first. NULL past the last. */
DWK_API const dwk_core_thread *dwk_core_thread_by_index(const dwk_core *core, size_t index);

/* A general, floating-point or vector register of the thread at `index`, by its DWARF number, in
 * the target's byte order. DWK_NOT_FOUND if the core does not hold it. */
DWK_API dwk_status dwk_core_register(const dwk_core *core, size_t index, uint32_t number,
                                     dwk_bytes *value);

/* The memory from `address` to the end of its segment. DWK_NOT_FOUND if it was not dumped, as is
 * usual for code and constants: read those from the mapped file. */
DWK_API dwk_status dwk_core_memory_at(const dwk_core *core, uint64_t address, dwk_bytes *bytes);

/* Copies memory, across segments. DWK_E_UNAVAILABLE unless all of it was dumped. */
DWK_API dwk_status dwk_core_read(const dwk_core *core, uint64_t address, void *buffer, size_t size,
                                 dwk_error *error);

typedef struct dwk_core_mapping {
    dwk_range range;
    uint64_t file_offset; /* in bytes */
    const char *path;
    uint32_t flags; /* DWK_SEGMENT_*, or 0 if the core does not say */
} dwk_core_mapping;

/* The files that were mapped, in order of address. NULL past the last. qemu records none. */
DWK_API const dwk_core_mapping *dwk_core_mapping_by_index(const dwk_core *core, size_t index);

/* The build id of the ELF file whose start was mapped at `address`, to check a file against.
 * DWK_NOT_FOUND if it has none, or its first page was not dumped. */
DWK_API dwk_status dwk_core_build_id_at(const dwk_core *core, uint64_t address,
                                        dwk_bytes *build_id);

/* An entry of the auxiliary vector, by its AT_* number. AT_ENTRY less the program's own entry
 * point is the program's load bias. DWK_NOT_FOUND if there is none. */
DWK_API dwk_status dwk_core_auxv(const dwk_core *core, uint64_t type, uint64_t *value);

/* The vDSO's address and its image, for dwk_object_open_memory. DWK_NOT_FOUND if not dumped. */
DWK_API dwk_status dwk_core_vdso(const dwk_core *core, uint64_t *address, dwk_bytes *image);

DWK_END_DECLS

#endif
