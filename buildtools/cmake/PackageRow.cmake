# Reads the arguments of a package() in PackageTable.cmake into P_NEEDS, P_SUMMARY and so on.
macro(read_package_row)
  cmake_parse_arguments(PARSE_ARGV 1 P ""
    "OPTION;SCRIPTS;SECTION;SUMMARY;DESCRIPTION;DEB_NAME;DEB_DEPENDS;DEB_RECOMMENDS;DEB_CONFLICTS;RPM_NAME;RPM_REQUIRES;RPM_CONFLICTS" NEEDS)
  if(NOT P_SECTION)
    set(P_SECTION admin)
  endif()
  foreach(format deb rpm)
    string(TOUPPER ${format} FORMAT)
    if(NOT P_${FORMAT}_NAME)
      string(REPLACE berth-berth berth P_${FORMAT}_NAME berth-${component})
    endif()
    # Each scriptlet is the part that every package has, and then that of the package's kind.
    set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../${format}/scriptlets")
    file(GLOB P_${FORMAT}_EVENTS RELATIVE "${folder}" "${folder}/every.*[a-z]" "${folder}/${P_SCRIPTS}.*[a-z]")
    list(TRANSFORM P_${FORMAT}_EVENTS REPLACE ".*\\." "")
    list(REMOVE_DUPLICATES P_${FORMAT}_EVENTS)
  endforeach()
endmacro()
