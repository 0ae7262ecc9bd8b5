/* The benchmark's workloads on libdwarf. With no error argument, it ends the program on one. */
#include "../harness.h"

#include <fcntl.h>
#include <libdwarf/libdwarf.h>
#include <stdbool.h>

static Dwarf_Debug debug;

static void open_debug(const bench_job *job)
{
    if (dwarf_init(open(job->path, O_RDONLY), DW_DLC_READ, NULL, NULL, &debug, NULL) != DW_DLV_OK)
        bench_fail("libdwarf cannot open the file");
}

static bool next_root(Dwarf_Die *root)
{
    Dwarf_Unsigned next;
    return dwarf_next_cu_header_d(debug, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                                  &next, NULL, NULL) == DW_DLV_OK &&
           dwarf_siblingof_b(debug, NULL, true, root, NULL) == DW_DLV_OK;
}

static uint64_t tag_of(Dwarf_Die die)
{
    Dwarf_Half tag;
    dwarf_tag(die, &tag, NULL);
    return tag;
}

static uint64_t attribute_count(Dwarf_Die die)
{
    Dwarf_Attribute *list;
    Dwarf_Signed count;
    if (dwarf_attrlist(die, &list, &count, NULL) != DW_DLV_OK)
        return 0;
    for (Dwarf_Signed i = 0; i < count; i++)
        dwarf_dealloc_attribute(list[i]);
    dwarf_dealloc(debug, (void *)list, DW_DLA_LIST);
    return (uint64_t)count;
}

static void visit(bench_job *job, Dwarf_Die die, uint64_t (*measure)(Dwarf_Die))
{
    for (bool more = true; more;) {
        job->count++;
        job->checksum += measure(die);
        Dwarf_Die next;
        if (dwarf_child(die, &next, NULL) == DW_DLV_OK)
            visit(job, next, measure);
        more = dwarf_siblingof_b(debug, die, true, &next, NULL) == DW_DLV_OK;
        dwarf_dealloc_die(die);
        die = next;
    }
}

static void walk(bench_job *job)
{
    open_debug(job);
    for (Dwarf_Die root; next_root(&root);)
        visit(job, root, tag_of);
}

static void attrs(bench_job *job)
{
    open_debug(job);
    for (Dwarf_Die root; next_root(&root);)
        visit(job, root, attribute_count);
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {{"walk", walk}, {"attrs", attrs}, {NULL, NULL}};
    return bench_main(argc, argv, workloads);
}
