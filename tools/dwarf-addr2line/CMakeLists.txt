dwarfkit_tool(dwarf-addr2line iberty jansson)
