/* Drives the public API over whatever a context or some bytes hold. The fuzzer, the replay of its
 * findings and the test that fails allocations all share these. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include <dwarf/highlevel/open.h>

/* What an exercise saw. Starts zeroed. */
typedef struct outcome {
    uint64_t digest; /* of all results and errors */
    size_t text_size;
    bool out_of_memory;
} outcome;

/* Each reads what it is given, so that a sanitizer checks every borrowed pointer. */
void see_number(outcome *seen, uint64_t number);
void see_bytes(outcome *seen, dwk_bytes bytes);
void see_string(outcome *seen, const char *string);
void see_error(void *user, const dwk_error *error);

/* Whether `status` is DWK_OK. */
bool see_status(outcome *seen, dwk_status status, const dwk_error *error);

/* Takes a printer's text, and aborts on a character that a terminal would act on. */
dwk_sink seeing_sink(outcome *seen);

typedef void context_exercise(const dwk_context *context, outcome *seen);
context_exercise exercise_dump, exercise_verify, exercise_code, exercise_query, exercise_unwind,
    exercise_values, exercise_batches;
void exercise_row_tables(const dwk_context *context);

typedef void bytes_exercise(dwk_bytes input, outcome *seen);
bytes_exercise exercise_object, exercise_crash_reader, exercise_expression, exercise_evaluator,
    exercise_cfi, exercise_formula, exercise_assembly, exercise_companions, exercise_process,
    exercise_exidx, exercise_snapshot;

/* `input` is a script of calls: see writers.c. */
typedef void writer_exercise(dwk_arch arch, dwk_encoding encoding, dwk_bytes input, outcome *seen);
writer_exercise exercise_writers, exercise_builder;

void exercise_diff(const dwk_context *before, const dwk_context *after, outcome *seen);

/* Walks from each of `pcs`, over a stack that returns to them. */
void exercise_samples(const dwk_context *context, const uint64_t *pcs, size_t count, outcome *seen);

typedef enum input_shape {
    INPUT_BYTES,
    INPUT_CONTAINER, /* a file, all of which matters alike */
    INPUT_DWARF,     /* a file whose DWARF matters most */
    INPUT_PAIR,      /* two of those, as files.h lays them out */
} input_shape;

typedef struct fuzz_target {
    const char *name;
    input_shape shape;
    bytes_exercise *on_bytes;
    context_exercise *on_file;
} fuzz_target;

/* NULL if there is none. */
const fuzz_target *fuzz_target_named(const char *name);

void fuzz_target_run(const fuzz_target *target, dwk_bytes input, outcome *seen);

#endif
