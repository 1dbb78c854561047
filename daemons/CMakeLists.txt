# The cluster's libraries. buildtools/dependencies names their Debian packages.
find_package(spdlog REQUIRED)
find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
find_library(EV_LIBRARY ev REQUIRED)
foreach(library hwloc libmicrohttpd libpq libsodium libssl libsystemd sqlite3)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

# With little to inline or vectorise here, -O3 only takes longer.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES -O3 AND NOT WITH_DEBUG)
  add_compile_options($<$<CONFIG:Release>:-O2>)
endif()
add_compile_options(-fno-semantic-interposition)

# Each family's names are links, in a package of their own.
set(COMMAND_FAMILIES slurm pbs lsf maui CACHE INTERNAL "")
set(slurm_commands sacct sacctmgr salloc sbatch scancel scontrol seff sh5util sinfo sprio squeue sreport srun sshare sstat CACHE INTERNAL "")
set(pbs_commands pbsnodes qdel qmgr qstat qsub CACHE INTERNAL "")
set(lsf_commands badmin bhosts bjobs bkill bqueues bsub lsadmin CACHE INTERNAL "")
set(maui_commands diagnose showq CACHE INTERNAL "")

function(install_daemon program component)
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)  # for names in a backtrace
  # No other program is linked so, since each run would leave a gmon.out.
  target_link_options(${program} PRIVATE $<$<BOOL:${WITH_PROFILING}>:-pg>)
  install_program(${program} ${CMAKE_INSTALL_SBINDIR} ${component})
endfunction()

# For a program that starts for each job or command: it loads no libfmt and no libgcc.
function(start_quickly program)
  target_link_libraries(${program} PRIVATE berth_format_inline)
  if(NOT WITH_SANITIZERS AND NOT WITH_THREAD_SANITIZER)
    target_link_options(${program} PRIVATE -static-libgcc LINKER:--exclude-libs,ALL)
  endif()
endfunction()

add_custom_target(cluster)
foreach(folder model scheduler host wire store patching controller plots simulator agent commands plugins system)
  add_subdirectory(${folder})
endforeach()
if(WITH_HDF5)
  add_subdirectory(profiles)
endif()
add_dependencies(cluster berth berth-agent berth-controller berth-patcher berth-run berth-simulate berth-step)
