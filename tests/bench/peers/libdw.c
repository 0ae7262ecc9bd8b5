/* The benchmark's workloads on elfutils' libdw. */
#include "../harness.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

static Elf *open_elf(const bench_job *job)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(open(job->path, O_RDONLY), ELF_C_READ_MMAP, NULL);
    if (!elf)
        bench_fail(elf_errmsg(-1));
    return elf;
}

static Dwarf *open_dwarf(const bench_job *job)
{
    Dwarf *dwarf = dwarf_begin_elf(open_elf(job), DWARF_C_READ, NULL);
    if (!dwarf)
        bench_fail(dwarf_errmsg(-1));
    return dwarf;
}

static int count_attribute(Dwarf_Attribute *attribute, void *job)
{
    (void)attribute;
    ((bench_job *)job)->checksum++;
    return DWARF_CB_OK;
}

static void visit(bench_job *job, Dwarf_Die die, bool with_attributes)
{
    do {
        job->count++;
        if (with_attributes)
            dwarf_getattrs(&die, count_attribute, job, 0);
        else
            job->checksum += (uint64_t)dwarf_tag(&die);
        Dwarf_Die child;
        if (dwarf_child(&die, &child) == 0)
            visit(job, child, with_attributes);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void visit_units(bench_job *job, bool with_attributes)
{
    Dwarf *dwarf = open_dwarf(job);
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        visit(job, root, with_attributes);
}

static void walk(bench_job *job)
{
    visit_units(job, false);
}

static void attrs(bench_job *job)
{
    visit_units(job, true);
}

static void lines(bench_job *job)
{
    Dwarf *dwarf = open_dwarf(job);
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows;
    size_t count;
    for (Dwarf_Off at = 0;
         dwarf_next_lines(dwarf, at, &at, &unit, NULL, NULL, &rows, &count) == 0;) {
        for (size_t i = 0; i < count; i++) {
            int line;
            dwarf_lineno(dwarf_onesrcline(rows, i), &line);
            job->checksum += (uint32_t)line;
        }
        job->count += count;
    }
}

static void lookup(bench_job *job)
{
    Dwarf_CFI *cfi = dwarf_getcfi_elf(open_elf(job));
    for (size_t i = 0; cfi && i < job->address_count; i++) {
        Dwarf_Frame *frame;
        if (dwarf_cfi_addrframe(cfi, job->addresses[i], &frame) != 0)
            continue;
        Dwarf_Op *ops;
        size_t count;
        if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx)
            job->checksum += ops->number2;
        job->count++;
        free(frame);
    }
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {
        {"walk", walk}, {"attrs", attrs}, {"lines", lines}, {"lookup", lookup}, {NULL, NULL}};
    return bench_main(argc, argv, workloads);
}
