/* Names the function, source position and producer behind a finding. */
#include "verify/place.h"

#include "sections/context/services.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/open.h>

#include <string.h>

/* Every finding may have the same name, and it may be as long as the file. */
#define LONGEST_SHOWN 4096

static const char *unless_long(const char *text)
{
    return text && strnlen(text, LONGEST_SHOWN + 1) <= LONGEST_SHOWN ? text : NULL;
}

static const char *root_string(const dwk_unit *unit, uint32_t name)
{
    dwk_die root;
    dwk_attr attr;
    const char *string;
    bool found = unit && dwk_unit_root(unit, &root, NULL) == DWK_OK &&
                 dwk_die_attr_inherited(&root, name, &attr, NULL) == DWK_OK &&
                 dwk_attr_string(&attr, &string, NULL) == DWK_OK;
    return found ? unless_long(string) : NULL;
}

const char *dwki_place_name(const dwk_die *die)
{
    const char *name;
    return dwk_die_name(die, &name, NULL) == DWK_OK ? unless_long(name) : NULL;
}

static void place_die(dwk_die die, dwk_finding_place *place)
{
    place->die = die;
    place->name = dwki_place_name(&die);
    for (int level = 0; level < DWKI_PLACE_MAX_DEPTH; level++) {
        dwk_source_position position;
        if (!place->source.file && dwk_die_declared_at(&die, &position, NULL) == DWK_OK)
            place->source = position;
        if (die.tag == DWK_TAG_subprogram) {
            place->function_die = die;
            place->function = dwki_place_name(&die);
            return;
        }
        if (dwk_die_parent(&die, &die, NULL) != DWK_OK)
            return;
    }
}

/* An object of a Mach-O debug map has addresses of its own. Other companions use the program's. */
static const dwk_context *address_space(const dwk_context *context, const dwk_finding *finding)
{
    const dwk_object *object = finding->context_ ? dwk_context_object(finding->context_) : NULL;
    return object && dwk_object_get_info(object)->format == DWK_OBJECT_FORMAT_MACHO
               ? finding->context_
               : context;
}

/* The position is the innermost, and the function the one that all the others were inlined into.
 * Returns the unit that covers the address, or NULL. */
static const dwk_unit *place_address(const dwk_context *context, uint64_t address,
                                     dwk_finding_place *place)
{
    dwk_source_frame frames[DWKI_PLACE_MAX_DEPTH];
    size_t count = 0;
    dwk_address_frames(context, address, frames, DWKI_COUNT(frames), &count, NULL);
    if (count > 0) {
        const dwk_source_frame *outermost =
            &frames[(count < DWKI_COUNT(frames) ? count : DWKI_COUNT(frames)) - 1];
        place->function_die = outermost->die;
        place->function = unless_long(outermost->function);
        if (!place->source.file)
            place->source = frames[0].position;
    }
    dwk_address_scopes scopes = {0};
    (void)dwk_address_scopes_find(context, address, &scopes, NULL);
    return scopes.unit;
}

dwk_status dwk_finding_locate(const dwk_context *context, const dwk_finding *finding,
                              dwk_finding_place *place, dwk_error *error)
{
    dwki_memory_watch watch = dwki_watch_begin(dwki_context_memory(context));
    *place = (dwk_finding_place){0};
    const dwk_unit *unit = finding->unit;
    dwk_die die;
    if ((finding->flags & DWK_FINDING_HAS_DIE) &&
        dwk_unit_die_at(unit, finding->die_offset, &die, NULL) == DWK_OK)
        place_die(die, place);
    /* A check of machine code knows the very line at which a debugger goes wrong. */
    bool is_of_code = strncmp(finding->check->id, "code-", 5) == 0;
    if ((is_of_code || !place->function_die.unit) && (finding->flags & DWK_FINDING_HAS_ADDRESS)) {
        if (is_of_code)
            place->source.file = NULL;
        const dwk_unit *covering =
            place_address(address_space(context, finding), finding->address, place);
        unit = unit ? unit : covering;
    }
    place->producer = root_string(unit, DWK_AT_producer);
    if (!unless_long(place->source.file))
        place->source = (dwk_source_position){.file = root_string(unit, DWK_AT_name)};
    place->identity = dwki_finding_identity(context, finding, place);
    return dwki_watch_end(watch, DWK_OK, error);
}
