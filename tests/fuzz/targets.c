#include "exercise.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_SECTIONS = 64
};

static void exercise_readers(dwk_bytes input, outcome *seen)
{
    exercise_object(input, seen);
    exercise_crash_reader(input, seen);
}

static void exercise_dies(const dwk_context *context, outcome *seen)
{
    exercise_batches(context, seen);
    exercise_query(context, seen);
}

/* Tables of rows take thousands of look-ups, so only one input in four gets them. */
static void exercise_frames(const dwk_context *context, outcome *seen)
{
    exercise_unwind(context, seen);
    if (seen->digest >> 62 == 0)
        exercise_row_tables(context);
}

static const fuzz_target targets[] = {
    {"object", INPUT_CONTAINER, exercise_readers, NULL},
    {"expression", INPUT_BYTES, exercise_expression, NULL},
    {"evaluator", INPUT_BYTES, exercise_evaluator, NULL},
    {"cfi", INPUT_BYTES, exercise_cfi, NULL},
    {"formula", INPUT_BYTES, exercise_formula, NULL},
    {"assembly", INPUT_BYTES, exercise_assembly, NULL},
    {"dump", INPUT_DWARF, NULL, exercise_dump},
    {"verify", INPUT_DWARF, NULL, exercise_verify},
    {"code", INPUT_DWARF, NULL, exercise_code},
    {"query", INPUT_DWARF, NULL, exercise_dies},
    {"unwind", INPUT_DWARF, NULL, exercise_frames},
    {"values", INPUT_DWARF, NULL, exercise_values},
    {"companions", INPUT_PAIR, exercise_companions, NULL},
    {"exidx", INPUT_BYTES, exercise_exidx, NULL},
    {"snapshot", INPUT_PAIR, exercise_snapshot, NULL},
    {"process", INPUT_PAIR, exercise_process, NULL},
};

const fuzz_target *fuzz_target_named(const char *name)
{
    for (size_t i = 0; name && i < sizeof targets / sizeof *targets; i++) {
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    }
    return NULL;
}

/* Each section gets a block of its own, so that a sanitizer sees a read past its end. */
static void run_on_copies(context_exercise *exercise, const dwk_context *file, outcome *seen)
{
    dwk_section_bytes copies[MAX_SECTIONS] = {0};
    size_t count = 0;
    for (dwk_section_id id = DWK_SECTION_INFO; dwk_section_name(id); id++) {
        const dwk_section *section;
        for (uint32_t i = 0;
             count < MAX_SECTIONS && dwk_context_section(file, id, i, &section, NULL) == DWK_OK;
             i++) {
            size_t size = section->bytes.size;
            void *copy = size > 0 ? malloc(size) : NULL;
            dwk_bytes bytes = {copy ? memcpy(copy, section->bytes.data, size) : NULL,
                               copy ? size : 0};
            copies[count++] =
                (dwk_section_bytes){.id = id, .bytes = bytes, .address = section->address};
        }
    }
    dwk_sections_options options = {.struct_size = sizeof options};
    options.code = dwk_object_code_ranges(dwk_context_object(file), &options.code_count);
    dwk_context *context;
    if (dwk_context_open_sections(copies, count, dwk_context_target(file), &options, &context,
                                  NULL) == DWK_OK)
        exercise(context, seen);
    dwk_context_close(context);
    for (size_t i = 0; i < count; i++)
        free((void *)copies[i].bytes.data);
}

void fuzz_target_run(const fuzz_target *target, dwk_bytes input, outcome *seen)
{
    if (target->on_bytes) {
        target->on_bytes(input, seen);
        return;
    }
    dwk_object_options limits = {sizeof limits, .inflated_limit = 1 << 20};
    dwk_context_options options = {sizeof options, .flags = DWK_CONTEXT_NO_COMPANIONS};
    dwk_object *object;
    dwk_context *context;
    if (dwk_object_open_memory(input, "input", &limits, &object, NULL) != DWK_OK)
        return;
    /* One byte more at a file's end changes nothing, so its size picks the kind of context. */
    if (dwk_context_open_object(object, &options, &context, NULL) == DWK_OK) {
        if (target->on_file == exercise_code || input.size % 2 == 1)
            target->on_file(context, seen);
        else
            run_on_copies(target->on_file, context, seen);
    }
    dwk_context_close(context);
    dwk_object_close(object);
}
