dwarfkit_tool(dwarf-diff jansson)
