dwarfkit_tool(dwarf-cfi)
