# Reads the arguments of a package() in PackageTable.cmake into P_NEEDS, P_SUMMARY and so on.
macro(read_package_row)
  cmake_parse_arguments(PARSE_ARGV 1 P ""
    "OPTION;SCRIPTS;SECTION;SUMMARY;DESCRIPTION;DEB_NAME;DEB_DEPENDS;DEB_RECOMMENDS;DEB_CONFLICTS;RPM_NAME;RPM_REQUIRES;RPM_CONFLICTS" NEEDS)
  foreach(format DEB RPM)
    if(NOT P_${format}_NAME)
      string(REPLACE berth-berth berth P_${format}_NAME berth-${component})
    endif()
  endforeach()
  if(NOT P_SECTION)
    set(P_SECTION admin)
  endif()
  # A package's scriptlets are those that every one has, and those of its kind.
  set(top "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../..")
  file(GLOB P_DEB_SCRIPTS "${top}/deb/scriptlets/every.*" "${top}/deb/scriptlets/${P_SCRIPTS}.*[a-z]")
  file(GLOB P_RPM_SCRIPTS "${top}/rpm/scriptlets/every.*" "${top}/rpm/scriptlets/${P_SCRIPTS}.*[a-z]")
endmacro()
