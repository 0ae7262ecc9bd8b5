/* An object is one ELF, Mach-O, PE/COFF or WebAssembly file, seen as named sections and symbols.
 *
 * Opening one reads its headers alone: a section is inflated and relocated on first need. Every
 * call on a const object is safe from any thread, and what it returns lives until the object is
 * closed. The file is never written.
 *
 * Addresses are those that the file's DWARF uses. In an unlinked ELF or COFF object, where every
 * section starts at 0, each allocated section is given a distinct made-up address, which its
 * symbols and the relocated sections use; dwk_object_file_address undoes that. Sections to which a
 * JIT gave load addresses keep them. In WebAssembly, the address of code is its offset in the code
 * section's contents. */
#ifndef DWK_OBJECT_OBJECT_H
#define DWK_OBJECT_OBJECT_H

#include <dwarf/lowlevel/arch.h>
#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

typedef struct dwk_object dwk_object;

/* Stands for a section's index where there is no section. */
#define DWK_NO_SECTION SIZE_MAX

enum {
    /* Read the file into memory instead of mapping it, so that it may change or shrink later. */
    DWK_OBJECT_READ = 1,
    /* Leave relocations unapplied, and make up no addresses. */
    DWK_OBJECT_NO_RELOCATION = 2,
    /* Where addresses are made up, put the first section of code at 0, and take all addresses below
     * the other sections for code. Addresses with no relocation then answer look-ups. */
    DWK_OBJECT_CODE_AT_ZERO = 4,
};

typedef struct dwk_object_options {
    size_t struct_size;
    uint32_t flags;
    dwk_arch arch;                  /* which slice of a universal file; by default, the first */
    const dwk_allocator *allocator; /* by default, malloc; libelf uses malloc during the open */
    uint64_t memory_limit;          /* in bytes, mappings aside; by default, none */
    uint64_t inflated_limit;        /* on one section's inflated size; by default, 16 GiB */
} dwk_object_options;

/* Opens a file, or the first in a `.dSYM` bundle. Another kind of file, an archive included, gives
 * DWK_E_NOT_OBJECT and says what it appears to be; <dwarf/object/archive.h> reads archives. */
DWK_API dwk_status dwk_object_open(const char *path, const dwk_object_options *options,
                                   dwk_object **object, dwk_error *error);

/* The same on a descriptor, which stays the caller's and may be closed at once. A regular file is
 * taken whole, and a pipe is read to its end. `name`, which may be NULL, stands for the file in
 * errors, and is taken as its path in looking for companions. */
DWK_API dwk_status dwk_object_open_descriptor(int descriptor, const char *name,
                                              const dwk_object_options *options,
                                              dwk_object **object, dwk_error *error);

/* The same on a file's bytes, which are borrowed until the object is closed. */
DWK_API dwk_status dwk_object_open_memory(dwk_bytes bytes, const char *name,
                                          const dwk_object_options *options, dwk_object **object,
                                          dwk_error *error);

/* Ends the life of everything that came from the object. Accepts NULL. */
DWK_API void dwk_object_close(dwk_object *object);

typedef uint32_t dwk_object_format;
enum {
    DWK_OBJECT_FORMAT_ELF = 1,
    DWK_OBJECT_FORMAT_MACHO,
    DWK_OBJECT_FORMAT_COFF, /* PE images too */
    DWK_OBJECT_FORMAT_WASM,
};

typedef uint32_t dwk_object_kind;
enum {
    DWK_OBJECT_KIND_OTHER = 0,
    DWK_OBJECT_KIND_RELOCATABLE, /* unlinked: an object, `.dwo`, kernel module or cubin */
    DWK_OBJECT_KIND_EXECUTABLE,
    DWK_OBJECT_KIND_SHARED, /* a library, or a position-independent ELF program */
    DWK_OBJECT_KIND_CORE,
    DWK_OBJECT_KIND_DSYM,
};

/* Unwind tables that are not DWARF, and that dwarfkit does not read. */
enum {
    DWK_UNREAD_COMPACT_UNWIND = 1,
    DWK_UNREAD_PDATA = 2,
    DWK_UNREAD_ARM_EXIDX = 4, /* never set, since that table is read */
};

typedef struct dwk_object_info {
    const char *name;        /* as errors give it; never NULL */
    const char *format_name; /* as LLVM's tools give it, such as "elf64-x86-64" */
    dwk_object_format format;
    dwk_object_kind kind;
    dwk_arch arch;
    uint32_t machine; /* the format's own number for the architecture */
    uint8_t address_size;
    bool big_endian;
    bool made_up_addresses; /* every allocated section has one */
    bool has_dwarf;         /* it holds units or line tables of its own */
    uint32_t unread_unwind; /* DWK_UNREAD_* */
    dwk_bytes build_id;     /* or a Mach-O file's UUID; empty if there is none */
    dwk_bytes bytes;        /* the whole file, member or slice */
    uint64_t entry;         /* an ELF file's entry point, or 0 */
    const char *arch_name;  /* as Apple's tools name a Mach-O file's, such as "arm64"; else NULL */
    bool is_dynamic;        /* an ELF file has PT_DYNAMIC */
    uint64_t eh_frame_hdr;  /* the address of its PT_GNU_EH_FRAME, or 0 */
    uint32_t machine_flags; /* an ELF file's e_flags, or 0 */
} dwk_object_info;

/* What holds for the whole file. Never NULL. */
DWK_API const dwk_object_info *dwk_object_get_info(const dwk_object *object);

/* The name of one DWK_UNREAD_* bit, such as ".pdata", or NULL. */
DWK_API const char *dwk_unread_unwind_name(uint32_t bit);

enum {
    DWK_OBJECT_SECTION_ALLOCATED = 1, /* it has an address in the running program */
    DWK_OBJECT_SECTION_CODE = 2,
    DWK_OBJECT_SECTION_WRITABLE = 4,
    DWK_OBJECT_SECTION_NO_BITS = 8, /* the file holds no bytes for it */
    DWK_OBJECT_SECTION_COMPRESSED = 16,
    DWK_OBJECT_SECTION_RELOCATED = 32, /* the file is unlinked, and has relocations for it */
    DWK_OBJECT_SECTION_TLS = 64,
    DWK_OBJECT_SECTION_GROUPED = 128, /* in a COMDAT group */
    /* Found through PT_GNU_EH_FRAME or PT_ARM_EXIDX in a file with no section headers. */
    DWK_OBJECT_SECTION_SYNTHETIC = 256,
    DWK_OBJECT_SECTION_MADE_UP = 512,  /* its address is */
    DWK_OBJECT_SECTION_OVERLAY = 1024, /* it shares addresses with another section */
};

typedef struct dwk_object_section {
    size_t index;     /* in an ELF file, the same as its header's */
    const char *name; /* as the file spells it */
    /* As plain ELF spells it: ".debug_str_offsets" for `__debug_str_offs`, ".debug_info" for
     * `.zdebug_info`, ".gcc_except_table" for `.gcc_except_table.f`. Often the same as `name`. */
    const char *canonical_name;
    uint32_t instance; /* which of the sections with that canonical name, from 0 */
    uint32_t flags;
    uint64_t address;
    uint64_t size;        /* once inflated */
    uint64_t stored_size; /* in the file */
    uint64_t file_offset;
} dwk_object_section;

/* How many sections there are, ELF's null one included. */
DWK_API size_t dwk_object_section_count(const dwk_object *object);

/* NULL past the last. */
DWK_API const dwk_object_section *dwk_object_section_by_index(const dwk_object *object,
                                                              size_t index);

/* A section by canonical name, or NULL. It takes logarithmic time. */
DWK_API const dwk_object_section *
dwk_object_section_by_name(const dwk_object *object, const char *canonical_name, uint32_t instance);

/* A section's bytes, inflated and relocated; empty if it has no bits. Relocations are applied to
 * debug, frame and exception sections, and not to code or data. If one cannot be applied, the call
 * fails and names it, but still sets `*data`, with the others applied, for a caller that reports
 * the error and reads on. After any other failure `*data` is empty. */
DWK_API dwk_status dwk_object_section_data(const dwk_object *object, size_t index, dwk_bytes *data,
                                           dwk_error *error);

/* The allocated section that holds `address`, or else that ends there, or NULL. The offset in it
 * is `address` less the section's. */
DWK_API const dwk_object_section *dwk_object_section_at(const dwk_object *object, uint64_t address);

/* The number to show for an address: if it is made up, its offset in its section, and otherwise
 * itself. `section` may be NULL; it gets that section, or NULL. */
DWK_API uint64_t dwk_object_file_address(const dwk_object *object, uint64_t address,
                                         const dwk_object_section **section);

/* The executable ranges, sorted and disjoint. A separate debug file gives those of its program. */
DWK_API const dwk_range *dwk_object_code_ranges(const dwk_object *object, size_t *count);

/* What the file holds for `address`, up to the end of its section or segment. DWK_NOT_FOUND if it
 * holds nothing, as for `.bss` or the code of a separate debug file. */
DWK_API dwk_status dwk_object_bytes_at(const dwk_object *object, uint64_t address, dwk_bytes *bytes,
                                       dwk_error *error);

enum {
    DWK_SEGMENT_EXECUTABLE = 1,
    DWK_SEGMENT_WRITABLE = 2,
    DWK_SEGMENT_READABLE = 4,
};

/* A part of a linked ELF or Mach-O file that is loaded. */
typedef struct dwk_segment {
    uint64_t address;
    uint64_t size; /* in memory */
    uint64_t file_offset;
    uint64_t file_size;
    uint32_t flags;
} dwk_segment;

/* In order of address. NULL past the last. */
DWK_API const dwk_segment *dwk_object_segment_by_index(const dwk_object *object, size_t index);

typedef uint8_t dwk_symbol_kind;
enum {
    DWK_SYMBOL_OTHER = 0, /* such as an assembler's label */
    DWK_SYMBOL_FUNCTION,
    DWK_SYMBOL_DATA,
    DWK_SYMBOL_TLS, /* in ELF, its address is an offset in thread-local storage */
    DWK_SYMBOL_SECTION,
    DWK_SYMBOL_FILE,
    DWK_SYMBOL_MARKER, /* names no code or data: a mapping symbol, a `.L` label or a stab */
};

enum {
    DWK_SYMBOL_IS_DEFINED = 1,
    DWK_SYMBOL_IS_GLOBAL = 2,
    DWK_SYMBOL_IS_WEAK = 4,
    DWK_SYMBOL_HAD_MODE_BIT = 8, /* a function whose stored address is odd, as Thumb's are */
};

typedef struct dwk_symbol {
    const char *name;        /* less the underscore that Mach-O and 32-bit x86 COFF put first */
    const char *stored_name; /* as the file spells it */
    uint64_t address;        /* with no Thumb or microMIPS bit */
    uint64_t size;           /* 0 where the file does not say */
    size_t section;          /* its index, or DWK_NO_SECTION */
    dwk_symbol_kind kind;
    uint8_t flags;
} dwk_symbol;

/* The symbol at `index` of the file's table: in ELF, `.symtab` or else `.dynsym`. DWK_END past
 * the last. */
DWK_API dwk_status dwk_object_symbol_by_index(const dwk_object *object, size_t index,
                                              const dwk_symbol **symbol, dwk_error *error);

/* A defined symbol by `name`, global before local. DWK_NOT_FOUND if there is none. */
DWK_API dwk_status dwk_object_symbol_by_name(const dwk_object *object, const char *name,
                                             const dwk_symbol **symbol, dwk_error *error);

/* The innermost function or variable that covers `address`. Outside those, a symbol with no size
 * reaches to the next one or to the end of its section. DWK_NOT_FOUND if none does. */
DWK_API dwk_status dwk_object_symbol_at(const dwk_object *object, uint64_t address,
                                        const dwk_symbol **symbol, dwk_error *error);

typedef struct dwk_relocation {
    uint64_t offset;
    uint32_t type;            /* the format's own number */
    const dwk_symbol *symbol; /* NULL if it names none */
    size_t section;           /* the index of the section that it points into, or DWK_NO_SECTION */
    int64_t addend;           /* from the symbol, whether stored in the record or in the bytes */
    uint64_t reserved_[3];
} dwk_relocation;

/* The first relocation at `offset` of a debug, frame or exception section of an unlinked object.
 * DWK_NOT_FOUND if there is none. */
DWK_API dwk_status dwk_object_relocation_at(const dwk_object *object, size_t index, uint64_t offset,
                                            dwk_relocation *relocation, dwk_error *error);

enum {
    DWK_OBJECT_POINTER_IMPORTED = 1, /* the symbol is in another file */
    DWK_OBJECT_POINTER_TO_SLOT = 2,  /* it leads to a future GOT slot that holds the target */
};

/* A pointer in data whose bytes do not say what it will be: it awaits a relocation, a binding or
 * a chained fix-up. Where `target` equals `place`, a copy or a PLT entry stands for the symbol. */
typedef struct dwk_object_pointer {
    uint64_t place;
    uint64_t target;    /* 0 if it is imported */
    const char *symbol; /* NULL if it is to no symbol's own address */
    uint32_t flags;     /* DWK_OBJECT_POINTER_* */
} dwk_object_pointer;

/* The first such pointer that starts in `places`, or DWK_NOT_FOUND. An unlinked instruction that
 * awaits a relocation has one too, whose `target` means nothing. */
DWK_API dwk_status dwk_object_pointer_in(const dwk_object *object, dwk_range places,
                                         const dwk_object_pointer **pointer, dwk_error *error);

/* A function or variable that a Mach-O linker took from an object. */
typedef struct dwk_debug_map_symbol {
    const char *name; /* for dwk_object_symbol_by_name on that object */
    uint64_t address; /* in the linked file */
    uint64_t size;    /* 0 for a variable */
    uint64_t reserved_[2];
} dwk_debug_map_symbol;

/* One of the objects that hold the DWARF of a linked Mach-O file. */
typedef struct dwk_debug_map_entry {
    const char *path;                    /* `lib.a(x.o)` for an archive's member */
    uint64_t modified;                   /* in seconds since 1970, or 0 */
    const dwk_debug_map_symbol *symbols; /* in order of address */
    size_t symbol_count;
} dwk_debug_map_entry;

/* An entry of the debug map. DWK_END past the last, which is at once for any other file. */
DWK_API dwk_status dwk_object_debug_map_by_index(const dwk_object *object, size_t index,
                                                 const dwk_debug_map_entry **entry,
                                                 dwk_error *error);

DWK_END_DECLS

#endif
