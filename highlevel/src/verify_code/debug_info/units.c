/* Takes each unit that has code through the audit, and words its findings. */
#include "runner/runner.h"
#include "verify_code/debug_info/audit.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/types.h>

#include <string.h>

enum {
    TASK_BYTES = 128 * 1024, /* of units */
    /* The work that a unit may take, in instructions and entries, for each byte of its DIEs and
     * line table and for any unit. */
    WORK_PER_BYTE = 256,
    LEAST_WORK = 1 << 16,
};

bool dwki_audit_flag(dwki_audit *a, const dwk_die *die, uint32_t name)
{
    uint64_t value;
    return dwki_audit_ok(a, dwk_die_unsigned(die, name, &value, NULL)) && value != 0;
}

const char *dwki_audit_name(dwki_audit *a, const dwk_die *die)
{
    const char *name;
    return dwki_audit_ok(a, dwk_die_name(die, &name, NULL))
               ? name
               : dwk_constant_name(DWK_FAMILY_TAG, die->tag);
}

uint64_t dwki_audit_size(dwki_audit *a, const dwk_die *variable)
{
    dwk_die type;
    uint64_t size;
    /* To find a declared class's definition would index the whole file. */
    bool is_known = dwki_audit_ok(a, dwk_type_of(variable, &type, NULL)) &&
                    dwki_audit_ok(a, dwk_type_peel(&type, &type, NULL, NULL)) &&
                    !dwk_die_has_attr(&type, DWK_AT_declaration) &&
                    dwki_audit_ok(a, dwk_type_size(&type, &size, NULL));
    return is_known ? size : 0;
}

bool dwki_audit_is_scalar(dwki_audit *a, const dwk_die *variable)
{
    dwk_die type;
    uint32_t encoding;
    return dwki_audit_ok(a, dwk_type_of(variable, &type, NULL)) &&
           dwki_audit_ok(a, dwk_type_encoding(&type, &encoding, NULL));
}

bool dwki_audit_begin_finding(dwki_audit *a, dwki_check check, const dwk_die *die, uint64_t address)
{
    dwki_verifier *v = a->v;
    dwk_address_scopes owner;
    if (!dwki_verify_wants(v, check) ||
        !dwki_audit_ok(
            a, dwk_address_scopes_find(v->context, die ? a->body.entry : address, &owner, NULL)) ||
        owner.unit != a->unit || (die && owner.function.offset != a->function.offset))
        return false;
    v->unit = a->unit;
    v->die_offset = die ? die->offset : 0;
    v->address = address;
    v->has_address = true;
    dwki_put_code_location(dwki_message_begin(&a->place), v->context, address);
    a->place.buffer[a->place.text.used] = '\0';
    return true;
}

/* GCC lists its options in the producer, unless it is told not to. Clang does so on request. */
static void read_producer(dwki_audit *a, const dwk_die *root)
{
    dwk_attr attr;
    const char *producer, *level = NULL;
    if (!dwki_audit_ok(a, dwk_die_attr_inherited(root, DWK_AT_producer, &attr, NULL)) ||
        !dwki_audit_ok(a, dwk_attr_string(&attr, &producer, NULL)))
        producer = "";
    for (const char *option = producer; (option = strstr(option, " -O")); option++)
        level = option + 3;
    a->by_gcc = strncmp(producer, "GNU ", 4) == 0;
    a->may_be_unoptimised = level       ? *level == '0'
                            : a->by_gcc ? strstr(producer, " -") != NULL
                                        : strstr(producer, "clang") != NULL &&
                                              dwk_unit_get_info(a->unit)->encoding.version >= 4;
}

static bool has_code(dwki_audit *a, const dwk_die *root)
{
    dwk_list_iter ranges;
    dwk_range range;
    return dwki_audit_ok(a, dwk_die_ranges(root, &ranges, NULL)) &&
           dwki_audit_ok(a, dwk_range_next(&ranges, &range, NULL));
}

static void audit_unit(dwki_audit *a, const dwk_unit *unit)
{
    dwk_die root;
    if (!dwki_audit_ok(a, dwk_unit_split(unit, &a->unit, NULL)) ||
        !dwki_audit_ok(a, dwk_unit_root(a->unit, &root, NULL)) || !has_code(a, &root))
        return;
    if (!dwki_audit_ok(a, dwk_unit_language(a->unit, &a->language, NULL)))
        a->language = 0;
    read_producer(a, &root);
    dwki_audit_read_rows(a, unit);
    const dwk_unit_info *info = dwk_unit_get_info(a->unit);
    a->budget = LEAST_WORK + WORK_PER_BYTE * (info->length + a->rows.count);

    dwk_die_iter dies = dwk_die_begin(a->unit, 0);
    while (dwki_audit_spend(a, 0) && dwki_audit_ok(a, dwk_die_next(&dies, &a->function, NULL)))
        if (a->function.tag == DWK_TAG_subprogram && dwki_body_read(a))
            dwki_audit_function(a);
    dwki_audit_other_rows(a);
    if (a->budget == 0) {
        a->v->unit = a->unit;
        a->v->die_offset = 0;
        a->v->has_address = false;
        dwki_report(a->v, DWKI_CHECK_LIMIT_REACHED, info->section, info->offset,
                    "the unit names too much code for its size, and was compared with only some");
    }
}

static void audit_units(dwki_verifier *v)
{
    dwki_audit a = {.v = v, .program = v->task->subject, .decoded = v->worker};
    for (size_t i = v->task->first; i < v->task->end && !v->stopped; i++) {
        const dwk_unit *unit;
        if (dwki_audit_ok(&a, dwk_unit_by_index(v->context, i, &unit, NULL)))
            audit_unit(&a, unit);
    }
    void *blocks[] = {a.rows.items, a.body.steps.items, a.body.stores.items, a.slots.items};
    for (size_t i = 0; i < DWKI_COUNT(blocks); i++)
        dwki_release(v->memory, blocks[i]);
}

dwk_status dwki_add_audit_tasks(dwki_run *run, dwki_code_program *program, dwk_error *error)
{
    size_t count = 0;
    dwk_error failure;
    if (program->object && dwk_unit_count(program->context, &count, &failure) == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    dwki_task task = {.work = audit_units, .context = program->context, .subject = program};
    while (task.end < count) {
        const dwk_unit *unit;
        if (dwk_unit_by_index(program->context, task.end++, &unit, NULL) == DWK_OK)
            task.weight += dwk_unit_get_info(unit)->length;
        if (task.weight >= TASK_BYTES || task.end == count) {
            DWKI_TRY(dwki_run_add_task(run, task, error));
            task.first = task.end;
            task.weight = 0;
        }
    }
    return DWK_OK;
}
