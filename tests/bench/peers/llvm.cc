// The benchmark's workloads on LLVM's DebugInfo library.
#include "../harness.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugFrame.h>
#include <llvm/Object/ObjectFile.h>

using namespace llvm;

// Never freed: the time to do so is not part of the work.
static DWARFContext &open_context(const bench_job *job)
{
    auto file = cantFail(object::ObjectFile::createObjectFile(job->path)).takeBinary();
    (void)file.second.release(); // NOLINT(bugprone-unused-return-value)
    return *DWARFContext::create(*file.first.release()).release();
}

template <typename Measure> static void visit(bench_job *job, Measure measure)
{
    for (const auto &unit : open_context(job).normal_units()) {
        for (const DWARFDebugInfoEntry &entry : unit->dies()) {
            DWARFDie die(unit.get(), &entry);
            if (!die.isNULL()) {
                job->count++;
                job->checksum += measure(die);
            }
        }
    }
}

static void walk(bench_job *job)
{
    visit(job, [](DWARFDie die) { return uint64_t(die.getTag()); });
}

static void attrs(bench_job *job)
{
    visit(job, [](DWARFDie die) {
        auto all = die.attributes();
        return uint64_t(std::distance(all.begin(), all.end()));
    });
}

static void lines(bench_job *job)
{
    DWARFContext &context = open_context(job);
    const DWARFObject &object = context.getDWARFObj();
    DWARFDataExtractor data(object, object.getLineSection(), context.isLittleEndian(), 0);
    DWARFDebugLine::SectionParser parser(data, context, context.normal_units());
    while (!parser.done()) {
        DWARFDebugLine::LineTable table = parser.parseNext(consumeError, consumeError);
        job->count += table.Rows.size();
        for (const DWARFDebugLine::Row &row : table.Rows)
            job->checksum += row.Line;
    }
}

static void cfi(bench_job *job)
{
    for (const dwarf::FrameEntry &entry : cantFail(open_context(job).getEHFrame())->entries()) {
        const auto *fde = dyn_cast<dwarf::FDE>(&entry);
        if (!fde)
            continue;
        for (const dwarf::UnwindRow &row : cantFail(dwarf::createUnwindTable(fde))) {
            job->count++;
            if (row.getCFAValue().getLocation() == dwarf::UnwindLocation::RegPlusOffset)
                job->checksum += uint64_t(row.getCFAValue().getOffset());
        }
    }
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {
        {"walk", walk}, {"attrs", attrs}, {"lines", lines}, {"cfi", cfi}, {nullptr, nullptr}};
    return bench_main(argc, argv, workloads);
}
