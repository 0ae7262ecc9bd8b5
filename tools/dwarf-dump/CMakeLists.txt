dwarfkit_tool(dwarf-dump)
