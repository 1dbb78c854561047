# The cluster's libraries. buildtools/dependencies names their Debian packages.
find_package(spdlog REQUIRED)
find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
find_library(EV_LIBRARY ev REQUIRED)
foreach(library hwloc libsodium libssl pmix sqlite3)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

# With little to inline or vectorise here, -O3 only takes longer.
add_compile_options($<$<CONFIG:Release>:-O2> -fno-semantic-interposition)
set(PRIVATE_PROGRAMS libexec/berth)

# For a program that starts for each job or command: it loads no libstdc++ and no libfmt.
function(start_quickly program)
  target_link_libraries(${program} PRIVATE berth_format_inline)
  if(NOT WITH_SANITIZERS AND NOT WITH_THREAD_SANITIZER)
    target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--exclude-libs,ALL)
  endif()
endfunction()

foreach(folder model scheduler host wire store controller simulator agent commands)
  add_subdirectory(${folder})
endforeach()
add_custom_target(cluster DEPENDS berth berth-agent berth-controller berth-pmix berth-run berth-simulate berth-step)
