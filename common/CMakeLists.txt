dwarfkit_objects(common FOLDERS src LAYERS lowlevel)
