/* dwarf-symbolizer: llvm-symbolizer's options, requests and answers. */
#include "common/symbolizer/symbolizer.h"
#include "common/tool.h"

int main(int argc, char **argv)
{
    tool_begin("dwarf-symbolizer");
    return symbolizer_main(argc, argv, false);
}
