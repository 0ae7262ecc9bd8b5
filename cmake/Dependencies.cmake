# What the libraries above lowlevel link. The installed package reads this file too.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(dwarfkit_object_deps REQUIRED QUIET IMPORTED_TARGET GLOBAL libelf)
pkg_check_modules(dwarfkit_inflate_deps REQUIRED QUIET IMPORTED_TARGET GLOBAL
                  libdeflate libzstd liblzma)
