/* Runs a verifier's tasks on any number of threads, and filters, counts and delivers their findings
 * in order. dwk_verify and dwk_verify_code are its two jobs, and each library holds a copy of this
 * folder, so it uses only highlevel's public calls. */
#ifndef DWKI_RUNNER_RUNNER_H
#define DWKI_RUNNER_RUNNER_H

#include "verify/verifier.h"

#include <dwki/host.h>

typedef struct dwki_held_finding {
    struct dwki_held_finding *next;
    dwk_finding finding;
    char message[];
} dwki_held_finding;

typedef struct dwki_task {
    void (*work)(dwki_verifier *v);
    const dwk_context *context;
    void *subject; /* what the job has `work` look at */
    size_t first;  /* which of its units or functions */
    size_t end;
    uint64_t weight;     /* its share of the progress */
    bool after_the_rest; /* it starts once all earlier tasks have ended */
    bool done;
    dwki_held_finding *first_held; /* findings that wait for those of earlier tasks */
    dwki_held_finding *last_held;
} dwki_task;

typedef struct dwki_run dwki_run;

typedef struct dwki_job {
    const dwk_context *context;
    dwki_memory *memory;
    void *subject;
    /* Adds the tasks, in the order of their findings. They must depend on the input alone. */
    dwk_status (*plan)(dwki_run *run, dwk_error *error);
    /* What each thread runs. It calls dwki_run_work with its caches. */
    void (*thread)(void *run);
} dwki_job;

struct dwki_run {
    dwki_job job;
    dwki_memory_watch watch;
    dwki_arena arena; /* for the plan; released when the run ends */
    dwk_verify_options options;
    bool wanted[DWKI_CHECK_COUNT];  /* by the caller */
    bool enabled[DWKI_CHECK_COUNT]; /* those, and the ones that are counted in any case */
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
};

/* Plans the job and runs it. The arguments and the status are as for dwk_verify. */
dwk_status dwki_run_job(const dwki_job *job, const dwk_verify_options *options,
                        dwk_verify_summary *summary, dwk_error *error);

dwk_status dwki_run_add_task(dwki_run *run, dwki_task task, dwk_error *error);

/* Works on tasks until none is left. Each sees `worker` in its verifier. */
void dwki_run_work(dwki_run *run, void *worker);

/* Passes a finding to the caller, now or when the tasks before this one have ended. */
void dwki_run_deliver(dwki_verifier *v, const dwk_finding *given);

#endif
