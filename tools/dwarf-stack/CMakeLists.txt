dwarfkit_tool(dwarf-stack iberty m)
