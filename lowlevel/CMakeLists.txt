dwarfkit_objects(lowlevel FOLDERS src LAYERS lowlevel)
dwarfkit_library(lowlevel OBJECTS lowlevel)
