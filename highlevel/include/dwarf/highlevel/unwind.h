/* Unwinding another program's stack, on any host: x86-64, x86, AArch64, ARM with Cortex-M,
 * RISC-V, PowerPC, s390 and SPARC.
 *
 * Fill in the innermost frame's registers, then call dwk_unwind_step until it gives DWK_END, or
 * dwk_unwind_sample for the addresses alone. For the running program's own stack, see
 * <dwarf/highlevel/backtrace.h>. */
#ifndef DWK_HIGHLEVEL_UNWIND_H
#define DWK_HIGHLEVEL_UNWIND_H

#include <dwarf/highlevel/context.h>

DWK_BEGIN_DECLS

/* The target's memory. `read` fills all of `buffer`, or returns false. */
typedef struct dwk_memory {
    bool (*read)(void *user, uint64_t address, void *buffer, size_t size);
    void *user;
} dwk_memory;

/* A program or library where the target loaded it. */
typedef struct dwk_module {
    const dwk_context *context; /* NULL if its file is not at hand */
    dwk_range range;            /* in the target; it must cover the code, and may the data */
    uint64_t bias;              /* an address in the target, less the same address in the file */
    /* For the program and its loader, the entry point in the target: a stack that reaches that
     * function is complete. Otherwise 0. */
    uint64_t entry;
    /* Its place in the loader's search for symbols, from 1 for the program. 0 if not known. */
    uint32_t load_order;
    uint32_t reserved_[3];
} dwk_module;

/* The known registers of one frame, by DWARF number. Starts zeroed, with none known. */
typedef struct dwk_registers {
    uint64_t values_[136][2];
    uint8_t sizes_[136];
    uint32_t doubles_;
    uint32_t reserved_[7];
} dwk_registers;

/* Cortex-M's process stack pointer, which DWARF gives no number. Set it in the innermost frame, to
 * get from an exception's handler into a task. */
#define DWK_REGISTER_ARM_PSP 8192

/* Sets a register from a number. False if the register is not one that is kept: those kept
 * include the general, floating-point and 128-bit vector registers, ARM's d0 to d31, VG and
 * vlenb. */
DWK_API bool dwk_registers_set(dwk_registers *registers, uint32_t number, uint64_t value);

/* The same from bytes, of which the 16 least significant are kept. No bytes make it unknown. */
DWK_API bool dwk_registers_set_bytes(dwk_registers *registers, uint32_t number, dwk_bytes bytes,
                                     bool big_endian);

/* A register's low 64 bits. False if it is unknown. */
DWK_API bool dwk_registers_get(const dwk_registers *registers, uint32_t number, uint64_t *value);

/* Writes a register's least significant bytes, at most `capacity`, and returns how many. Zero if
 * it is unknown. */
DWK_API size_t dwk_registers_get_bytes(const dwk_registers *registers, uint32_t number,
                                       uint8_t *buffer, size_t capacity, bool big_endian);

enum {
    /* `pc` is a return address, so the frame is at the instruction before it. Not set in the
     * innermost frame, nor in one that a signal interrupted. */
    DWK_UNWIND_AFTER_CALL = 1,
    /* Found without call frame information, as through a frame pointer. It may be wrong. */
    DWK_UNWIND_GUESSED = 2,
    /* The return trampoline of a signal handler, or Cortex-M's EXC_RETURN. Set by the step that
     * leaves this frame. */
    DWK_UNWIND_SIGNAL_FRAME = 4,
    /* `cfa` is known. Set by the step that leaves this frame. */
    DWK_UNWIND_HAS_CFA = 8,
    /* It was interrupted, and its rules hold only at calls: if it is in a prologue or an epilogue,
     * its caller is wrong. Set by the step that leaves this frame. */
    DWK_UNWIND_CALLER_UNCERTAIN = 16,
};

/* One machine frame. To make the innermost one, zero it and set `pc` and `registers`. */
typedef struct dwk_unwind_frame {
    uint64_t pc;
    uint64_t cfa; /* the canonical frame address, as DW_OP_call_frame_cfa gives it */
    uint32_t flags;
    uint32_t depth; /* 0 in the innermost frame */
    dwk_registers registers;
    uint64_t landmark_[2]; /* an inner frame, which the walk must not come back to */
    uint64_t reserved_[4];
} dwk_unwind_frame;

/* The target's address at which to look up the frame's function, line and variables. */
DWK_API uint64_t dwk_unwind_frame_address(const dwk_unwind_frame *frame);

/* A target's modules and memory, and a cache of unwind rows. It belongs to one thread at a time;
 * any number of unwinders may share the same contexts. It keeps none of the stack, so it serves
 * every thread and every stop for as long as the modules and their code stay the same. */
typedef struct dwk_unwinder dwk_unwinder;

enum {
    /* Where there is no call frame information, fail and do not guess. */
    DWK_UNWINDER_NO_GUESSES = 1,
};

typedef struct dwk_unwinder_options {
    size_t struct_size;
    uint32_t flags;
    uint32_t cached_rows;           /* by default, 256 */
    uint32_t max_depth;             /* deeper frames are DWK_E_LIMIT; by default, 1,048,576 */
    uint64_t signature_mask;        /* the bits that sign an AArch64 address; by default, 48 up */
    const dwk_allocator *allocator; /* by default, malloc */
} dwk_unwinder_options;

/* The modules are copied, in any order; their contexts must outlive the unwinder.
 * DWK_E_UNSUPPORTED for an architecture whose ABI is not known. */
DWK_API dwk_status dwk_unwinder_open(const dwk_target *target, const dwk_module *modules,
                                     size_t count, dwk_memory memory,
                                     const dwk_unwinder_options *options, dwk_unwinder **unwinder,
                                     dwk_error *error);

/* Accepts NULL. */
DWK_API void dwk_unwinder_close(dwk_unwinder *unwinder);

/* The target that it was opened with. */
DWK_API const dwk_target *dwk_unwinder_target(const dwk_unwinder *unwinder);

/* The memory that it was opened with. */
DWK_API dwk_memory dwk_unwinder_memory(const dwk_unwinder *unwinder);

/* The unwinder's modules, such as a core's libraries, in the order of their addresses. */
DWK_API const dwk_module *dwk_unwinder_modules(const dwk_unwinder *unwinder, size_t *count);

/* The module that holds one of the target's addresses, or NULL. */
DWK_API const dwk_module *dwk_unwinder_module_at(const dwk_unwinder *unwinder, uint64_t address);

/* Finds the caller of `frame`, with every register that can be recovered. DWK_END if `frame` is
 * the outermost. A damaged stack is a failure whose error gives the reason.
 *
 * Whatever the outcome, this also completes `frame` with its CFA and flags if they can be found.
 * `caller` may be `frame` itself, and is written only on DWK_OK. */
DWK_API dwk_status dwk_unwind_step(dwk_unwinder *unwinder, dwk_unwind_frame *frame,
                                   dwk_unwind_frame *caller, dwk_error *error);

/* For profilers: the dwk_unwind_frame_address of `innermost` and of each caller that
 * dwk_unwind_step would find, at a small part of the cost. Keep one unwinder for all samples.
 *
 * `stack` is a copy of the target's memory from `stack_address` on, and may be empty. What it lacks
 * is read from the unwinder's memory. `*count` is the number of frames, even above `capacity`.
 *
 * DWK_OK if the outermost frame was reached. A failure, such as DWK_E_UNAVAILABLE where the copy
 * was cut short, still gives the frames before it. */
DWK_API dwk_status dwk_unwind_sample(dwk_unwinder *unwinder, const dwk_unwind_frame *innermost,
                                     uint64_t stack_address, dwk_bytes stack, uint64_t *addresses,
                                     size_t capacity, size_t *count, dwk_error *error);

DWK_END_DECLS

#endif
