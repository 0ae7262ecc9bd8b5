set(links PkgConfig::dwarfkit_object_deps PkgConfig::dwarfkit_inflate_deps Threads::Threads)
dwarfkit_objects(object FOLDERS src LAYERS lowlevel object LINKS ${links})
dwarfkit_library(object OBJECTS object common USES lowlevel LINKS ${links})
