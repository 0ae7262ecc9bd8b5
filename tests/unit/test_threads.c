/* Eight threads race to fill the caches of one fresh context, and each must get the answers that
 * one thread gets alone. Built with ThreadSanitizer, this also finds the races that do no harm. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/variables.h>

#include <pthread.h>
#include <string.h>

enum {
    THREADS = 8,
    ROUNDS = 3,
    ADDRESS_STEP = 5,
};

static const struct {
    const char *folder;
    const char *file;
} inputs[] = {
    {"inputs/layouts", "clang5-types.so"},        {"inputs/layouts", "lines.o"},
    {"cases/compressed-sections", "zstd"},        {"cases/dwz-alt-file", "gnu-a"},
    {"cases/split-dwarf-ranges", "gcc4"},         {"cases/split-dwarf-ranges", "packed/clang5"},
    {"cases/separate-debug-files", "by-link.so"}, {"cases/macho-dwarf5", "map-only/prog"},
};

typedef struct worker {
    const dwk_context *context;
    pthread_barrier_t *start; /* or NULL */
    size_t turn;              /* varies the order of the queries */
    uint64_t digest;          /* of the answers, in any order */
    size_t functions_found;
} worker;

static void note(worker *work, uint64_t answer)
{
    work->digest += next_random(&answer);
}

static bool note_text(void *work, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        note(work, (uint8_t)text[i]);
    return true;
}

static void query_variables(worker *work, const dwk_die *function, uint64_t address)
{
    dwk_variable variables[8];
    size_t count;
    note(work, (uint64_t)dwk_scope_variables(function, address, variables, COUNT(variables), &count,
                                             NULL));
    for (size_t i = 0; i < count && i < COUNT(variables); i++) {
        dwk_die type;
        uint64_t size;
        if (dwk_type_of(&variables[i].die, &type, NULL) != DWK_OK)
            continue;
        note(work, (uint64_t)dwk_type_name_print(&type, (dwk_sink){note_text, work}, NULL));
        if (dwk_type_size(&type, &size, NULL) == DWK_OK)
            note(work, size);
    }
}

static void query_frame(worker *work, const dwk_source_frame *frame, uint64_t address)
{
    size_t count;
    note(work, address * frame->position.line);
    if (frame->position.file) {
        note_text(work, frame->position.file, strlen(frame->position.file));
        dwk_line_addresses(work->context, frame->position.file, frame->position.line, NULL, 0,
                           &count, NULL);
        note(work, count);
    }
    if (!frame->die.unit || !frame->function)
        return;
    work->functions_found++;
    dwk_name_find(work->context, frame->function, NULL, NULL, 0, &count, NULL);
    note(work, count);
    dwk_die parent;
    if (dwk_die_parent(&frame->die, &parent, NULL) == DWK_OK)
        note(work, parent.offset);
    query_variables(work, &frame->die, address);
}

static void query_address(worker *work, uint64_t address)
{
    dwk_source_frame frames[4];
    size_t count;
    note(work,
         (uint64_t)dwk_address_frames(work->context, address, frames, COUNT(frames), &count, NULL));
    for (size_t i = 0; i < count && i < COUNT(frames); i++)
        query_frame(work, &frames[i], address);
    dwk_symbol_match symbol;
    if (dwk_context_symbol_at(work->context, address, &symbol, NULL) == DWK_OK)
        note(work, symbol.address);
    dwk_frame_record record;
    if (dwk_frames_find(work->context, address, &record, NULL) == DWK_OK)
        note(work, record.entry.offset);
}

static void *query_all(void *argument)
{
    worker *work = argument;
    size_t count;
    const dwk_range *code = dwk_object_code_ranges(dwk_context_object(work->context), &count);
    if (work->start)
        pthread_barrier_wait(work->start);
    for (size_t i = 0; i < count; i++) {
        uint64_t steps = (code[i].end - code[i].begin + ADDRESS_STEP - 1) / ADDRESS_STEP;
        for (uint64_t step = 0; step < steps; step++)
            query_address(work, code[i].begin + (step + work->turn / 2 * 7) % steps * ADDRESS_STEP);
    }
    return NULL;
}

static void race(const dwk_context *context, uint64_t expected)
{
    pthread_barrier_t start;
    pthread_t threads[THREADS];
    worker workers[THREADS];
    ck_assert_int_eq(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.context = context, .start = &start, .turn = i};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, query_all, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert_uint_eq(workers[i].digest, expected);
    }
    pthread_barrier_destroy(&start);
}

START_TEST(threads_get_the_answers_of_one)
{
    const char *path = fixture(inputs[_i].folder, inputs[_i].file);
    dwk_context *context;
    assert_ok(dwk_context_open(path, NULL, &context, NULL));
    worker alone = {.context = context};
    query_all(&alone);
    ck_assert_uint_gt(alone.functions_found, 0);
    dwk_context_close(context);

    for (int round = 0; round < ROUNDS; round++) {
        assert_ok(dwk_context_open(path, NULL, &context, NULL));
        race(context, alone.digest);
        dwk_context_close(context);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("threads");
    tcase_add_loop_test(tests, threads_get_the_answers_of_one, 0, COUNT(inputs));
    return run_tests(tests);
}
