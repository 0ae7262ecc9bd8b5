/* A run of the verifier: its files, its tasks, and the threads that work on them. */
#ifndef DWKI_VERIFY_RUN_H
#define DWKI_VERIFY_RUN_H

#include "sections/context/hash_set.h"
#include "verify/verifier.h"

#include <dwki/host.h>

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

typedef struct dwki_held_finding {
    struct dwki_held_finding *next;
    dwk_finding finding;
    char message[];
} dwki_held_finding;

/* An area, or else the units from `first_unit` up to `end_unit`. */
typedef struct dwki_task {
    dwki_verified_file *file;
    void (*area)(dwki_verifier *v);
    size_t first_unit;
    size_t end_unit;
    uint64_t weight;     /* its share of the progress */
    bool after_the_rest; /* it starts once all earlier tasks have ended */
    bool done;
    dwki_held_finding *first_held; /* findings that wait for those of earlier tasks */
    dwki_held_finding *last_held;
} dwki_task;

typedef struct dwki_run {
    const dwk_context *context;
    dwki_memory *memory;
    dwki_memory_watch watch;
    dwki_arena arena;
    dwk_verify_options options;
    bool enabled[DWKI_CHECK_COUNT];
    DWKI_ARRAY(dwki_task) tasks;
    uint64_t total_weight;

    dwki_lock lock; /* guards what follows, the tasks' findings, and the callbacks */
    dwki_condition turn_changed;
    size_t next_task;
    size_t turn; /* the first task that has not ended, whose findings go straight out */
    size_t held_count;
    uint64_t done_weight;
    dwk_verify_summary summary;
    dwk_status status;
} dwki_run;

/* A short expression that had no finding, and all else that its verdict depended on. */
typedef struct dwki_sound_expression {
    uint64_t bytes[2]; /* with their count in the last */
    uint64_t setting;
} dwki_sound_expression;

#define DWKI_SOUND_EXPRESSION_BITS 10

/* A thread of the run. */
typedef struct dwki_worker {
    dwki_run *run;
    size_t task;
    dwki_arena arena;
    dwki_hash_set plans;
    dwki_sound_expression sound_expressions[1 << DWKI_SOUND_EXPRESSION_BITS]; /* by hash */
} dwki_worker;

static inline dwki_verified_file *dwki_verifier_file(const dwki_verifier *v)
{
    return v->worker->run->tasks.items[v->worker->task].file;
}

/* Finds the companion files, and fills `run->tasks`. */
dwk_status dwki_run_plan(dwki_run *run, dwk_error *error);

/* Passes a finding to the caller, now or when the tasks before this one have ended. */
void dwki_run_deliver(dwki_verifier *v, const dwk_finding *finding);

/* Checks one unit and all that its DIEs lead to. */
void dwki_verify_unit(dwki_verifier *v, const dwk_unit *unit);

/* Sets up `list_bytes`, and at the end reports the bytes that no list covers. */
dwk_status dwki_list_bytes_begin(dwki_verified_file *file, dwki_arena *arena, dwk_error *error);
void dwki_verify_list_bytes(dwki_verifier *v);

#endif
