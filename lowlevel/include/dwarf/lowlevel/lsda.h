/* The language-specific data area that GCC and LLVM write in `.gcc_except_table`: which calls of
 * a function have a landing pad, and what each one catches.
 *
 * A personality routine reads the header, finds the call site of its return address minus 1, and
 * walks that site's actions. Offsets count from the start of the bytes given, in errors too. */
#ifndef DWK_LOWLEVEL_LSDA_H
#define DWK_LOWLEVEL_LSDA_H

#include <dwarf/lowlevel/pointer.h>

DWK_BEGIN_DECLS

/* An LSDA does not state its size. A runtime that trusts its own tables gives this one. */
#define DWK_LSDA_UNKNOWN_SIZE (SIZE_MAX / 2)

typedef struct dwk_lsda {
    uint64_t offset;
    uint64_t landing_pad_base; /* the function's start, unless the header gives another */
    uint64_t sites_offset;
    /* As the header gives it, this is `actions_offset`. With basic-block sections, LLVM puts the
     * LSDAs of a function's later parts in between: whoever lists every site lowers it. */
    uint64_t sites_end;
    uint64_t actions_offset;
    uint64_t types_offset;        /* types lie before it, and specifications after; 0 if none */
    uint8_t landing_pad_encoding; /* DWK_EH_PE_*, like the next two */
    uint8_t type_encoding;
    uint8_t site_encoding;
    bool big_endian_;
    dwk_bytes bytes_;
    dwk_pointer_bases bases_;
    /* Set this after reading an LSDA of `.ARM.extab`. There each type is a word that counts from
     * its own address, whatever the encoding says, and a specification lists such words. */
    bool is_arm_ehabi;
    uint8_t reserved_[23];
} dwk_lsda;

/* Reads the header at `offset`. `bases` gives the address of `bytes` as `section`, and the start
 * of the FDE's range as `function`. */
DWK_API dwk_status dwk_lsda_read(dwk_bytes bytes, uint64_t offset, const dwk_pointer_bases *bases,
                                 bool big_endian, dwk_lsda *lsda, dwk_error *error);

/* Code that may throw, and where the exception goes. */
typedef struct dwk_lsda_site {
    uint64_t offset;
    dwk_range range;      /* addresses; `end` is below `begin` if the length wraps round */
    uint64_t landing_pad; /* an address, if `has_landing_pad` */
    uint64_t action;      /* as stored: 0 to clean up only, or 1 plus an offset in the actions */
    bool has_landing_pad; /* without one, the exception passes through the frame */
    uint8_t reserved_[15];
} dwk_lsda_site;

/* A cursor over sites, actions or a specification. It borrows the LSDA. A failure is final. */
typedef struct dwk_lsda_iter {
    const dwk_lsda *lsda_;
    uint64_t next_;
    uint64_t source_;
    uint64_t landmark_;
    uint64_t count_;
    bool ended_;
    uint8_t reserved_[23];
} dwk_lsda_iter;

/* Iterates over the call sites, in the order that they are stored. */
DWK_API dwk_lsda_iter dwk_lsda_sites_begin(const dwk_lsda *lsda);

/* The next call site, or DWK_END. */
DWK_API dwk_status dwk_lsda_site_next(dwk_lsda_iter *iter, dwk_lsda_site *site, dwk_error *error);

/* The call site that covers `address`. Like the runtimes, it takes the sites to be in order.
 * DWK_NOT_FOUND if none does, which to C++ means std::terminate. */
DWK_API dwk_status dwk_lsda_site_at(const dwk_lsda *lsda, uint64_t address, dwk_lsda_site *site,
                                    dwk_error *error);

/* One clause of a landing pad. */
typedef struct dwk_lsda_action {
    uint64_t offset;
    /* Positive: catches the type at this index. Zero: cleans up. Negative: an exception
     * specification. The landing pad is given this number, to tell which clause was chosen. */
    int64_t filter;
    uint64_t reserved_[2];
} dwk_lsda_action;

/* Iterates over a site's actions, in the order that they are tried. None if its `action` is 0. */
DWK_API dwk_lsda_iter dwk_lsda_actions_begin(const dwk_lsda *lsda, const dwk_lsda_site *site);

/* The next action, or DWK_END. A chain that loops or leaves its table is DWK_E_MALFORMED. */
DWK_API dwk_status dwk_lsda_action_next(dwk_lsda_iter *iter, dwk_lsda_action *action,
                                        dwk_error *error);

/* An entry of the type table. */
typedef struct dwk_lsda_type {
    uint64_t offset;
    dwk_pointer pointer; /* to the language's description of the type; null catches anything */
    uint64_t reserved_[2];
} dwk_lsda_type;

/* The type at `index`, which counts from 1. */
DWK_API dwk_status dwk_lsda_type_by_index(const dwk_lsda *lsda, uint64_t index, dwk_lsda_type *type,
                                          dwk_error *error);

/* Iterates over the types that the specification of a negative `filter` lets through. */
DWK_API dwk_lsda_iter dwk_lsda_specification_begin(const dwk_lsda *lsda, int64_t filter);

/* The next type's index, or DWK_END. */
DWK_API dwk_status dwk_lsda_specification_next(dwk_lsda_iter *iter, uint64_t *index,
                                               dwk_error *error);

DWK_END_DECLS

#endif
