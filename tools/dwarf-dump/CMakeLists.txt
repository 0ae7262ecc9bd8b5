dwarfkit_tool(dwarf-dump iberty)
