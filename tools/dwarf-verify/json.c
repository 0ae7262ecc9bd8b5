/* JSON lines: an object for each finding. A baseline is this output, read back. */
#include "json.h"

#include "common/json.h"

#include <dwarf/highlevel/open.h>

void json_add_position(json_t *object, const result *found)
{
    const dwk_finding *finding = found->finding;
    tool_json_set(object, "section", tool_json_text(finding->section));
    tool_json_set(object, "offset", tool_json_number(finding->offset));
    if (finding->section_instance > 0)
        tool_json_set(object, "section_instance", tool_json_number(finding->section_instance));
    if (finding->flags & DWK_FINDING_HAS_DIE)
        tool_json_set(object, "die", tool_json_number(finding->die_offset));
    if (finding->flags & DWK_FINDING_HAS_ADDRESS) {
        const dwk_object *file = dwk_context_object(found->context);
        const dwk_object_section *section;
        uint64_t address = dwk_object_file_address(file, finding->address, &section);
        /* As a string, since many readers of JSON round numbers past 53 bits. */
        tool_json_set(object, "address", json_sprintf("0x%llx", (unsigned long long)address));
        if (section && dwk_object_get_info(file)->made_up_addresses)
            tool_json_set(object, "address_section", tool_json_text(section->name));
    }
}

static json_t *source_of(const dwk_source_position *source)
{
    if (!source->file)
        return json_null();
    return json_pack("{so so}", "file", tool_json_text(source->file), "line",
                     source->line != 0 ? tool_json_number(source->line) : json_null());
}

static void put_line(result *found)
{
    const dwk_finding *finding = found->finding;
    const dwk_finding_place *place = result_place(found);
    /* The nulls keep the places of fields that are set below. */
    json_t *line = tool_must_have(
        json_pack("{so ss ss sn sn so}", "file", tool_json_text(finding->file), "check",
                  finding->check->id, "severity", dwk_severity_name(found->severity), "section",
                  "offset", "message", tool_json_text(finding->message)));
    json_add_position(line, found);
    tool_json_set(line, "function", tool_json_text(place->function));
    tool_json_set(line, "source", source_of(&place->source));
    tool_json_set(line, "producer", tool_json_text(place->producer));
    tool_json_set(line, "fingerprint", json_string(result_fingerprint(found)));
    tool_json_put(line, "\n");
}

void json_describe_check(const dwk_check *check, bool in_full)
{
    (void)in_full;
    tool_json_put(json_pack("{ss ss ss ss ss}", "check", check->id, "severity",
                            dwk_severity_name(check->severity), "topic", check->topic, "clause",
                            check->clause, "explanation", check->explanation),
                  "\n");
}

const output_format json_format = {.finding = put_line, .describe = json_describe_check};
