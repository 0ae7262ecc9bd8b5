/* The records of `.debug_frame` (DWARF 5, 6.4.1) and `.eh_frame` (LSB 5.0, 10.6), read from bytes
 * in memory. Offsets count from the section's start, in errors too. */
#ifndef DWK_LOWLEVEL_FRAME_H
#define DWK_LOWLEVEL_FRAME_H

#include <dwarf/lowlevel/cfi.h>

DWK_BEGIN_DECLS

/* A frame section, with what its records leave unsaid. */
typedef struct dwk_frame_section {
    dwk_bytes bytes;
    dwk_pointer_bases bases; /* its own address, and the address size of CIEs before version 4 */
    dwk_arch arch;
    bool eh; /* `.eh_frame`, not `.debug_frame` */
    bool big_endian;
    uint8_t reserved_[18];
} dwk_frame_section;

typedef uint32_t dwk_frame_entry_kind;
enum {
    DWK_FRAME_CIE = 1,
    DWK_FRAME_FDE,
    DWK_FRAME_TERMINATOR, /* a length of zero, at which a runtime stops reading `.eh_frame` */
};

/* How every record starts. */
typedef struct dwk_frame_entry {
    dwk_frame_entry_kind kind;
    uint8_t offset_size; /* 4, or 8 with a 64-bit length */
    uint8_t reserved_[3];
    uint64_t offset;
    uint64_t length;     /* as stored */
    uint64_t end;        /* the next record's offset */
    uint64_t id;         /* the CIE id or CIE pointer, as stored */
    uint64_t cie_offset; /* where an FDE says its CIE is */
} dwk_frame_entry;

/* What a CIE's augmentation string says. */
enum {
    DWK_CIE_AUGMENTATION_DATA = 1,     /* z */
    DWK_CIE_SIGNAL_FRAME = 2,          /* S */
    DWK_CIE_B_KEY = 4,                 /* B: return addresses are signed with AArch64's B key */
    DWK_CIE_TAGGED_STACK = 8,          /* G: the frame has memory tags */
    DWK_CIE_UNKNOWN_AUGMENTATION = 16, /* a letter that `z` allowed to be passed over */
};

struct dwk_cfi_row;

typedef struct dwk_cie {
    dwk_frame_entry entry;
    const char *augmentation;
    dwk_bytes augmentation_data;
    uint32_t flags; /* DWK_CIE_* */
    uint32_t return_column;
    uint8_t version;
    uint8_t segment_size;
    uint8_t personality_encoding; /* DWK_EH_PE_omit if there is none */
    uint8_t lsda_encoding;        /* likewise */
    dwk_pointer personality;
    dwk_cfi_params params; /* the factors, the address size and the encoding of FDEs' addresses */
    dwk_bytes instructions;
    uint64_t instructions_offset;
    /* NULL, or the row that `instructions` give. Whoever keeps CIEs may set it, to spare each FDE
     * from running them again. */
    const struct dwk_cfi_row *initial_row;
    uint64_t reserved_[4];
} dwk_cie;

typedef struct dwk_fde {
    dwk_frame_entry entry;
    dwk_range range; /* `end` is below `begin` if the length wraps round the address space */
    dwk_pointer lsda;
    dwk_bytes augmentation_data;
    dwk_bytes instructions;
    uint64_t instructions_offset;
    bool null_address; /* its address is stored as zero, as some linkers mark dropped code */
    uint8_t reserved_[15];
} dwk_fde;

/* Reads the start of the record at `offset`. DWK_END at the section's end. To walk a section,
 * start at 0 and go on from `entry->end`, which is set after a failure too: it is the section's
 * end if the length is unusable. */
DWK_API dwk_status dwk_frame_entry_read(const dwk_frame_section *section, uint64_t offset,
                                        dwk_frame_entry *entry, dwk_error *error);

/* Reads the CIE at `offset`: version 1, 3 or 4. DWK_E_MALFORMED if something else is there. */
DWK_API dwk_status dwk_cie_read(const dwk_frame_section *section, uint64_t offset, dwk_cie *cie,
                                dwk_error *error);

/* Reads an FDE, given the CIE at its `cie_offset`. */
DWK_API dwk_status dwk_fde_read(const dwk_frame_section *section, const dwk_frame_entry *entry,
                                const dwk_cie *cie, dwk_fde *fde, dwk_error *error);

/* Reads the FDE at `offset`, and its CIE. */
DWK_API dwk_status dwk_fde_read_with_cie(const dwk_frame_section *section, uint64_t offset,
                                         dwk_cie *cie, dwk_fde *fde, dwk_error *error);

/* Iterates over an FDE's instructions or, if `fde` is NULL, the CIE's. Offsets count from the
 * section's start. */
DWK_API dwk_cfi_iter dwk_frame_instructions(const dwk_cie *cie, const dwk_fde *fde);

DWK_END_DECLS

#endif
