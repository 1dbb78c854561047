# Where things are installed, and the two ways that are more than a copy.
option(FOR_PACKAGES "Split off the debug symbols, and put systemd's files where it looks whatever the prefix" OFF)

# Both /etc and /etc/berth stand for /etc/berth.
cmake_path(SET CONFIG_FOLDER NORMALIZE "${CMAKE_INSTALL_SYSCONFDIR}")
string(REGEX REPLACE "/$" "" CONFIG_FOLDER "${CONFIG_FOLDER}")
string(REGEX REPLACE "(^|/)etc$" "\\1etc/berth" CONFIG_FOLDER "${CONFIG_FOLDER}")
set(PRIVATE_PROGRAMS libexec/berth)
set(SYSTEM_LIB lib)
if(FOR_PACKAGES)
  set(SYSTEM_LIB /usr/lib)
endif()

# Debug files go by path, and not by build id, so that every build's package has the same names.
function(install_program target folder component)
  install(TARGETS ${target} DESTINATION ${folder} COMPONENT ${component})
  if(FOR_PACKAGES)
    set(program "$<TARGET_FILE:${target}>")
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND "${CMAKE_OBJCOPY}" --only-keep-debug --compress-debug-sections "${program}" "${program}.debug"
      COMMAND "${CMAKE_OBJCOPY}" --strip-unneeded --remove-section=.comment "--add-gnu-debuglink=${program}.debug" "${program}")
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    install(FILES "${program}.debug" DESTINATION "/usr/lib/debug${folder}" COMPONENT debug)
  endif()
endfunction()

# install_script(COMPONENT CODE): CODE can call the functions of AtInstall.cmake.
function(install_script component code)
  install(CODE "set(BUILD_FOLDER [==[${PROJECT_BINARY_DIR}]==])
set(CONFIG_FOLDER [==[${CONFIG_FOLDER}]==])
set(BINDIR [==[${CMAKE_INSTALL_BINDIR}]==])
set(SBINDIR [==[${CMAKE_INSTALL_SBINDIR}]==])
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/AtInstall.cmake]==])
${code}" COMPONENT ${component})
endfunction()
