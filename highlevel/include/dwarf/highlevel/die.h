/* Debugging information entries (DWARF 5, 7.5.2). Handles and cursors are plain values. */
#ifndef DWK_HIGHLEVEL_DIE_H
#define DWK_HIGHLEVEL_DIE_H

#include <dwarf/highlevel/unit.h>
#include <dwarf/lowlevel/constants.h>

DWK_BEGIN_DECLS

/* Two handles are the same DIE when `unit` and `offset` are equal. */
typedef struct dwk_die {
    const dwk_unit *unit;
    uint64_t offset; /* in the unit's section */
    uint32_t tag;    /* DWK_TAG_*, or 0 for a null entry */
    uint32_t depth;  /* below the DIE that its cursor started at; 0 if it came from no cursor */
    const struct dwki_abbrev *abbrev_;
    uint64_t reserved_;
} dwk_die;

/* What the DIE's abbreviation says. Its list of children may still be empty, and a null entry has
 * no children, no attributes and code 0. */
DWK_API bool dwk_die_has_children(const dwk_die *die);
DWK_API size_t dwk_die_attr_count(const dwk_die *die);
DWK_API uint64_t dwk_die_abbrev_code(const dwk_die *die);

/* A unit's first DIE. This is cheap: it does not parse the unit's whole abbreviation table. */
DWK_API dwk_status dwk_unit_root(const dwk_unit *unit, dwk_die *root, dwk_error *error);

/* The DIE at a section offset inside `unit`. Only a walk can tell that a DIE really starts
 * there. A null entry is DWK_NOT_FOUND. */
DWK_API dwk_status dwk_unit_die_at(const dwk_unit *unit, uint64_t offset, dwk_die *die,
                                   dwk_error *error);

/* The same for an offset in the context's `.debug_info`, or `.debug_info.dwo` if it has only
 * that. */
DWK_API dwk_status dwk_die_at(const dwk_context *context, uint64_t offset, dwk_die *die,
                              dwk_error *error);

/* A DIE's first child, next sibling or parent; DWK_NOT_FOUND if it has none. The result may
 * overwrite `die`. The first call for a parent in a unit indexes that unit. */
DWK_API dwk_status dwk_die_child(const dwk_die *die, dwk_die *child, dwk_error *error);
DWK_API dwk_status dwk_die_sibling(const dwk_die *die, dwk_die *sibling, dwk_error *error);
DWK_API dwk_status dwk_die_parent(const dwk_die *die, dwk_die *parent, dwk_error *error);

/* A walk in the order of the file: each DIE, then its children. */
typedef struct dwk_die_iter {
    const dwk_unit *unit_;
    const void *spare_;
    uint64_t offset_;
    uint32_t last_depth_;
    uint32_t depth_;
    uint32_t flags_;
    uint64_t reserved_[4];
} dwk_die_iter;

enum {
    /* Also give the null entry that ends each list of children, at the children's depth. */
    DWK_WALK_NULLS = 1,
    /* Give the first DIE's children only: not itself, and nothing deeper. */
    DWK_WALK_CHILDREN = 2,
};

/* Walks a unit's root and all below it. */
DWK_API dwk_die_iter dwk_die_begin(const dwk_unit *unit, uint32_t flags);

/* Walks `die` and all below it. */
DWK_API dwk_die_iter dwk_die_begin_at(const dwk_die *die, uint32_t flags);

/* The next DIE, or DWK_END. A walk that fails stays failed, unless it only lacked memory. */
DWK_API dwk_status dwk_die_next(dwk_die_iter *iter, dwk_die *die, dwk_error *error);

/* Up to `capacity` DIEs at once, which is much faster. DWK_OK means at least one; DWK_END or a
 * failure comes with none, after the DIEs before it. The rest of `dies` may be overwritten. */
DWK_API dwk_status dwk_die_next_batch(dwk_die_iter *iter, dwk_die *dies, size_t capacity,
                                      size_t *count, dwk_error *error);

/* Passes over the children of the DIE that dwk_die_next gave last. */
DWK_API dwk_status dwk_die_skip_children(dwk_die_iter *iter, dwk_error *error);

/* Where the walk stands: the offset just past the last entry that it read. */
DWK_API uint64_t dwk_die_iter_offset(const dwk_die_iter *iter);

/* How many lists of children are open there. Above 0 at DWK_END, the unit lacks null entries. */
DWK_API uint32_t dwk_die_iter_depth(const dwk_die_iter *iter);

DWK_END_DECLS

#endif
