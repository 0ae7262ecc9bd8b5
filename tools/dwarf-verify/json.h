/* What JSON lines and SARIF share. */
#ifndef JSON_H
#define JSON_H

#include "output.h"

/* Adds the section, the offset, and the numbers that only some findings have. */
void json_add_position(json_t *object, const result *found);

void json_describe_check(const dwk_check *check, bool in_full);

#endif
