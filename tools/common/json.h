/* Writing JSON. The commands that call this link Jansson. Each call ends the program with a
 * message if memory runs out, or if a value that it is given is NULL. */
#ifndef TOOL_JSON_H
#define TOOL_JSON_H

#include "text.h"

#include <jansson.h>

#define TOOL_JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII)

/* Makes Jansson end the program likewise, as its parser would blame the text for want of memory. */
void tool_json_begin(void);

/* Text from a file, or null for NULL. JSON holds only UTF-8, so stray bytes become `\xNN`. */
json_t *tool_json_text(const char *text);

json_t *tool_json_number(uint64_t value);

/* Takes the reference to `value`. The key need not be UTF-8. */
void tool_json_set(json_t *object, const char *key, json_t *value);

/* Writes a value and then `after` to standard output, and takes the reference. */
void tool_json_put(json_t *value, const char *after);

#endif
