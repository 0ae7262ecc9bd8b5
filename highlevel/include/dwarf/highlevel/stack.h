/* A thread's stack as its source sees it: machine frames, with the calls inlined into them and the
 * tail calls between them. */
#ifndef DWK_HIGHLEVEL_STACK_H
#define DWK_HIGHLEVEL_STACK_H

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/unwind.h>

DWK_BEGIN_DECLS

typedef struct dwk_stack_options {
    size_t struct_size;
    /* Gives the address of `offset` in this thread's storage for a module, or returns false. By
     * default, thread-local variables are unavailable. */
    bool (*thread_local_address)(void *user, const dwk_module *module, uint64_t offset,
                                 uint64_t *address);
    void *user;
} dwk_stack_options;

enum {
    /* The function left by a jump and has no machine frame. Call-site entries show it was there. */
    DWK_STACK_TAIL_CALL = 1,
};

/* One call in progress. It is a plain value: a copy stays usable as long as the unwinder, on the
 * thread that uses the unwinder.
 *
 * A frame that is stopped where a statement starts has that statement's line, even if the first
 * instruction was moved there from another line, which dwk_address_frames would give. */
typedef struct dwk_stack_frame {
    dwk_source_frame source;  /* all zero if nothing describes the address */
    const dwk_module *module; /* or NULL */
    uint64_t address;         /* where the frame stands, as the unit of `source.die` knows it */
    uint32_t flags;           /* DWK_STACK_* */
    /* Unless its status is DWK_OK, why `source` is incomplete, such as a missing `.dwo` file. */
    dwk_error damage;
    /* Inlined calls share their function's. A tail call has its own `pc`, and its caller's
     * registers. */
    dwk_unwind_frame machine;
    dwk_registers inherited_;
    dwk_unwinder *unwinder_;
    bool (*thread_local_address_)(void *, const dwk_module *, uint64_t, uint64_t *);
    void *user_;
    dwk_source_frame_iter inlined_;
    dwk_die function_;
    uint64_t entry_;
    uint64_t chain_callee_;
    uint64_t chain_return_;
    uint32_t chain_index_;
    uint64_t reserved_[6];
} dwk_stack_frame;

/* The innermost frame of a thread whose `pc` and registers are in `innermost`. */
DWK_API void dwk_stack_begin(dwk_unwinder *unwinder, const dwk_unwind_frame *innermost,
                             const dwk_stack_options *options, dwk_stack_frame *frame);

/* Replaces `frame` with its caller. DWK_END at the outermost, and a failure with the reason where
 * the stack is damaged; `frame` then stays as it was.
 *
 * Where several chains of tail calls could have led from a caller to its callee, only the calls
 * that all of them start or end with become frames. */
DWK_API dwk_status dwk_stack_step(dwk_stack_frame *frame, dwk_error *error);

DWK_END_DECLS

#endif
