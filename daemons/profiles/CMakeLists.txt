# FindHDF5 would need a C compiler.
find_path(HDF5_INCLUDE hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)

add_library(berth_profile_files STATIC hdf5.cpp)
target_include_directories(berth_profile_files SYSTEM PUBLIC "${HDF5_INCLUDE}")
target_link_libraries(berth_profile_files PUBLIC berth_model "${HDF5_LIBRARY}")

add_executable(berth-profile extract.cpp main.cpp merge.cpp report.cpp sh5util.cpp sources.cpp timelines.cpp)
target_link_libraries(berth-profile PRIVATE berth_commands berth_plots berth_profile_files)
install_program(berth-profile ${PRIVATE_PROGRAMS} hdf5)
add_dependencies(cluster berth-profile)
