/* Names the function, source position and producer behind a finding. */
#include "output.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/attr.h>

#include <string.h>

/* How many enclosing DIEs are asked for a function and a position. */
#define MAX_ENCLOSING 64

/* Every finding may have the same name, and it may be as long as the file. */
#define LONGEST_SHOWN 4096

static void leave_out_if_long(const char **text)
{
    if (*text && strnlen(*text, LONGEST_SHOWN + 1) > LONGEST_SHOWN)
        *text = NULL;
}

static const char *root_string(const dwk_unit *unit, uint32_t name)
{
    dwk_die root;
    dwk_attr attr;
    const char *string;
    bool found = dwk_unit_root(unit, &root, NULL) == DWK_OK &&
                 dwk_die_attr_inherited(&root, name, &attr, NULL) == DWK_OK &&
                 dwk_attr_string(&attr, &string, NULL) == DWK_OK;
    return found ? string : NULL;
}

static const char *name_of(const dwk_die *die)
{
    const char *name;
    return dwk_die_name(die, &name, NULL) == DWK_OK ? name : NULL;
}

static void place_die(dwk_die die, finding_place *place)
{
    place->tag = dwk_constant_name(DWK_FAMILY_TAG, die.tag);
    place->name = name_of(&die);
    for (int level = 0; level < MAX_ENCLOSING; level++) {
        dwk_source_position position;
        if (!place->source_file && dwk_die_declared_at(&die, &position, NULL) == DWK_OK) {
            place->source_file = position.file;
            place->source_line = position.line;
        }
        if (die.tag == DWK_TAG_subprogram) {
            place->function = level > 0 ? name_of(&die) : NULL;
            return;
        }
        if (dwk_die_parent(&die, &die, NULL) != DWK_OK)
            return;
    }
}

/* Returns the unit that covers the address, or NULL. */
static const dwk_unit *place_address(const dwk_context *context, uint64_t address,
                                     finding_place *place)
{
    dwk_source_frame frame;
    size_t count = 0;
    dwk_address_frames(context, address, &frame, 1, &count, NULL);
    if (count == 0)
        return NULL;
    place->function = frame.function;
    place->source_file = frame.position.file;
    place->source_line = frame.position.line;
    return frame.die.unit;
}

finding_place find_place(const dwk_context *context, const dwk_finding *finding)
{
    finding_place place = {0};
    const dwk_unit *unit = finding->unit;
    dwk_die die;
    if ((finding->flags & DWK_FINDING_HAS_DIE) &&
        dwk_unit_die_at(unit, finding->die_offset, &die, NULL) == DWK_OK) {
        place_die(die, &place);
    } else if (finding->flags & DWK_FINDING_HAS_ADDRESS) {
        const dwk_unit *covering = place_address(context, finding->address, &place);
        unit = unit ? unit : covering;
    }
    if (unit) {
        place.producer = root_string(unit, DWK_AT_producer);
        if (!place.source_file) {
            place.source_file = root_string(unit, DWK_AT_name);
            place.source_line = 0;
        }
    }
    leave_out_if_long(&place.name);
    leave_out_if_long(&place.function);
    leave_out_if_long(&place.source_file);
    leave_out_if_long(&place.producer);
    return place;
}
