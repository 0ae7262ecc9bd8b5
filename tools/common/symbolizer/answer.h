/* What is found for one request, and printed as text or as JSON. Unknown strings are NULL. */
#ifndef SYMBOLIZER_ANSWER_H
#define SYMBOLIZER_ANSWER_H

#include "answer_text.h"
#include "modules.h"

#include <dwarf/highlevel/address.h>

typedef struct answer_number {
    uint64_t value;
    bool is_known;
} answer_number;

/* A function that runs at an address, a variable that lies there, or a local of its function. */
typedef struct answer_item {
    const char *function; /* a frame's name is as it is stored, and is demangled in printing */
    const char *variable;
    dwk_source_position position;
    const char *path;     /* of that file, whole */
    const dwk_unit *unit; /* that names the file, or NULL */
    bool is_approximate;
    dwk_source_position declared; /* of a frame's function */
    answer_number start;
    answer_number size;
    answer_number frame_offset; /* signed */
    answer_number tag_offset;
} answer_item;

/* One thread's work on one module. Its items are those of the last request. */
typedef struct symbolizer_answer {
    const symbolizer_options *options;
    symbolizer_module *module;
    answer_text text;
    answer_item *items; /* to be freed */
    size_t count;
    size_t capacity;
} symbolizer_answer;

/* The module's object if its symbols are to be demangled, or NULL. */
static inline const dwk_object *symbolizer_demangles_for(const symbolizer_answer *answer)
{
    return answer->options->demangle && answer->module ? answer->module->object : NULL;
}

/* Appends a zeroed item. */
answer_item *symbolizer_add_item(symbolizer_answer *answer);

/* Finds the items. A request for code or data at an address always gets at least one. */
void symbolizer_look_up(symbolizer_answer *answer, const symbolizer_request *request);

/* The part of that for FRAME. */
void symbolizer_list_locals(symbolizer_answer *answer, uint64_t address);

/* The lines of source around a frame's, to be freed, or NULL. */
char *symbolizer_source_lines(const answer_item *frame, uint64_t count);

/* These two add the items to the answer's text. */
void symbolizer_put_text(symbolizer_answer *answer, const symbolizer_request *request);

/* `problem`, unless NULL, takes the place of the items. With `in_list`, no line is ended. */
void symbolizer_put_json(symbolizer_answer *answer, const symbolizer_request *request,
                         const char *problem, bool in_list);

#endif
