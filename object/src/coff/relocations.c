#include "coff/coff.h"

/* A relative address counts from the end of its field. An unlinked object has no image base. */
static const dwki_rule x86_64_rules[] = {
    DWKI_RULE_OFFSET(0xb, 4, 0),    /* SECREL */
    DWKI_RULE_SET(0x1, 8),          /* ADDR64 */
    DWKI_RULE_SET(0x2, 4),          /* ADDR32 */
    DWKI_RULE_SET(0x3, 4),          /* ADDR32NB */
    DWKI_RULE_RELATIVE(0x4, 4, -4), /* REL32 */
};

static const dwki_rule x86_rules[] = {
    DWKI_RULE_OFFSET(0xb, 4, 0),     /* SECREL */
    DWKI_RULE_SET(0x6, 4),           /* DIR32 */
    DWKI_RULE_SET(0x7, 4),           /* DIR32NB */
    DWKI_RULE_RELATIVE(0x14, 4, -4), /* REL32 */
};

static const dwki_rule aarch64_rules[] = {
    DWKI_RULE_OFFSET(0x8, 4, 0),     /* SECREL */
    DWKI_RULE_SET(0xe, 8),           /* ADDR64 */
    DWKI_RULE_SET(0x1, 4),           /* ADDR32 */
    DWKI_RULE_SET(0x2, 4),           /* ADDR32NB */
    DWKI_RULE_RELATIVE(0x11, 4, -4), /* REL32 */
};

static const dwki_rule arm_rules[] = {
    DWKI_RULE_OFFSET(0xf, 4, 0),    /* SECREL */
    DWKI_RULE_SET(0x1, 4),          /* ADDR32 */
    DWKI_RULE_SET(0x2, 4),          /* ADDR32NB */
    DWKI_RULE_RELATIVE(0xa, 4, -4), /* REL32 */
};

static const dwki_coff_machine machines[] = {
    {0x8664, DWK_ARCH_X86_64, 8, "COFF-x86-64", DWKI_RULES(x86_64_rules)},
    {0x014c, DWK_ARCH_X86, 4, "COFF-i386", DWKI_RULES(x86_rules)},
    {0xaa64, DWK_ARCH_AARCH64, 8, "COFF-ARM64", DWKI_RULES(aarch64_rules)},
    {0xa641, DWK_ARCH_AARCH64, 8, "COFF-ARM64EC", DWKI_RULES(aarch64_rules)},
    {0xa64e, DWK_ARCH_AARCH64, 8, "COFF-ARM64X", DWKI_RULES(aarch64_rules)},
    {0x01c4, DWK_ARCH_ARM, 4, "COFF-ARM", DWKI_RULES(arm_rules)},
};

const dwki_coff_machine *dwki_coff_machine_of(uint32_t number)
{
    for (size_t i = 0; i < DWKI_COUNT(machines); i++) {
        if (machines[i].number == number)
            return &machines[i];
    }
    return NULL;
}

dwk_status dwki_coff_read_relocations(const dwk_object *object, const dwki_object_section *section,
                                      dwki_relocation_visitor visitor, dwk_error *error)
{
    const dwki_coff_machine *machine = dwki_coff_machine_of(object->info.machine);
    dwki_relocation_rules rules = machine ? machine->rules : (dwki_relocation_rules){NULL, 0};
    dwk_reader r = dwki_file_reader(object, section->relocations.offset,
                                    section->relocations.count * DWKI_COFF_RELOCATION_SIZE);
    while (dwk_reader_left(&r) > 0) {
        dwki_relocation relocation = {.addend_in_place = true};
        relocation.offset = dwk_read_u32(&r);
        relocation.symbol = dwk_read_u32(&r);
        relocation.type = dwk_read_u16(&r);
        relocation.rule = dwki_find_rule(rules, relocation.type);
        if (relocation.type != 0)
            DWKI_TRY(visitor.visit(visitor.user, &relocation, error));
    }
    return dwki_check_reader(&r, "the relocations run past the end of the file", error);
}
