/* Exercises a file together with a companion of any kind, or with another build. */
#include "exercise.h"
#include "files.h"

#include <stdio.h>
#include <unistd.h>

/* Every search finds the one companion, so no other file is opened. */
static bool offer_companion(void *file, const dwk_companion_request *request, char *path,
                            size_t size)
{
    (void)request;
    snprintf(path, size, "%s", ((const memory_file *)file)->path);
    return true;
}

static void compare(const dwk_context *before, const char *path, const dwk_object_options *limits,
                    outcome *seen)
{
    dwk_context_options options = {sizeof options, .flags = DWK_CONTEXT_NO_COMPANIONS,
                                   .object = limits};
    dwk_context *after;
    if (dwk_context_open(path, &options, &after, NULL) == DWK_OK)
        exercise_diff(before, after, seen);
    dwk_context_close(after);
}

void exercise_companions(dwk_bytes input, outcome *seen)
{
    static context_exercise *const exercises[] = {exercise_query, exercise_unwind, exercise_dump,
                                                  exercise_verify};
    file_pair pair = file_pair_of(input);
    /* A sanitizer sees past the end of a file that is read, and not of one that is mapped. */
    dwk_object_options limits = {sizeof limits, .flags = DWK_OBJECT_READ,
                                 .inflated_limit = 1 << 20};
    dwk_object *object;
    if (dwk_object_open_memory(pair.first, "input", &limits, &object, NULL) != DWK_OK)
        return;
    memory_file companion = memory_file_of(pair.second);
    dwk_search_options search = {sizeof search, .find = offer_companion, .user = &companion};
    dwk_context_options options = {sizeof options, .search = &search};
    dwk_context *context;
    if (dwk_context_open_object(object, &options, &context, NULL) == DWK_OK) {
        if (pair.choice % 5 < 4)
            exercises[pair.choice % 5](context, seen);
        else
            compare(context, companion.path, &limits, seen);
    }
    dwk_context_close(context);
    dwk_object_close(object);
    close(companion.descriptor);
}
