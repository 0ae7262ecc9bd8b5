#include "result.h"

#include "common/json.h"

#include <inttypes.h>

const dwk_finding_place *result_place(result *found)
{
    if (!found->is_placed &&
        dwk_finding_locate(found->context, found->finding, &found->place, NULL) != DWK_OK)
        tool_exit_out_of_memory();
    found->is_placed = true;
    return &found->place;
}

const char *result_fingerprint(result *found)
{
    char *text = found->fingerprint;
    if (*text)
        return text;
    size_t size =
        (size_t)snprintf(text, sizeof found->fingerprint, FINGERPRINT_VERSION "%016" PRIx64,
                         result_place(found)->identity);
    json_int_t ordinal = json_integer_value(json_object_get(found->ordinals, text)) + 1;
    tool_json_set(found->ordinals, text, json_integer(ordinal));
    snprintf(text + size, sizeof found->fingerprint - size, ":%" JSON_INTEGER_FORMAT, ordinal);
    return text;
}
