dwarfkit_tool(dwarf-stack iberty jansson)
