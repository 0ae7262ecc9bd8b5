/* What dwk_verify keeps for each file, and for each thread. */
#ifndef DWKI_VERIFY_RUN_H
#define DWKI_VERIFY_RUN_H

#include "runner/runner.h"
#include "sections/context/hash_set.h"

/* The file named, or one of its companions. */
typedef struct dwki_verified_file {
    const dwk_context *context;
    bool is_supplement;
    size_t unit_count;
    const dwk_unit **split_units; /* by index, those that a skeleton leads to; may be NULL */
    /* For each section of lists, a bit for each byte that a DIE's list covers; NULL if absent. */
    _Atomic(uint64_t) *list_bytes[DWK_SECTION_MACINFO_DWO + 1];
    uint64_t list_size;        /* of those sections together */
    atomic_bool lists_unknown; /* some lists could not be followed */
} dwki_verified_file;

/* A short expression that had no finding, and all else that its verdict depended on. */
typedef struct dwki_sound_expression {
    uint64_t bytes[2]; /* with their count in the last */
    uint64_t setting;
} dwki_sound_expression;

#define DWKI_SOUND_EXPRESSION_BITS 10

/* A thread of the run. */
typedef struct dwki_worker {
    dwki_arena arena;
    dwki_hash_set plans;
    dwki_sound_expression sound_expressions[1 << DWKI_SOUND_EXPRESSION_BITS]; /* by hash */
} dwki_worker;

static inline dwki_verified_file *dwki_verifier_file(const dwki_verifier *v)
{
    return v->task->subject;
}

/* Finds the companion files, and fills `run->tasks`. */
dwk_status dwki_run_plan(dwki_run *run, dwk_error *error);

/* Checks one unit and all that its DIEs lead to. */
void dwki_verify_unit(dwki_verifier *v, const dwk_unit *unit);

/* Sets up `list_bytes`, and at the end reports the bytes that no list covers. */
dwk_status dwki_list_bytes_begin(dwki_verified_file *file, dwki_arena *arena, dwk_error *error);
void dwki_verify_list_bytes(dwki_verifier *v);

#endif
