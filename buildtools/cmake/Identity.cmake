# What an install says about itself: product.json, which patches are checked against, and the environment files.
set(SITE_PATCHES "" CACHE STRING "The names of the source patches that this site has applied")

# A snapshot counts as the version that it is a snapshot of, so a patch between two commits leaves the version alone.
string(REGEX REPLACE "[.~][0-9]+\\.g[0-9a-f]+|\\.dirty[0-9a-f]+" "" release "${META_RELEASE}")

function(json_text variable text)
  string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" text "${text}")
  set(${variable} "\"${text}\"" PARENT_SCOPE)
endfunction()

set(facts "{\"options\": {}, \"site-patches\": []}")
set(keys name version architecture prefix)
set(values "${META_NAME}" "${META_VERSION}-${release}" "${CMAKE_SYSTEM_PROCESSOR}" "${CMAKE_INSTALL_PREFIX}")
foreach(key value IN ZIP_LISTS keys values)
  json_text(value "${value}")
  string(JSON facts SET "${facts}" ${key} "${value}")
endforeach()
get_cmake_property(variables CACHE_VARIABLES)
foreach(name IN LISTS variables)
  get_property(type CACHE ${name} PROPERTY TYPE)
  # The last two shape no installed file.
  if(name MATCHES "^WITH_" AND type STREQUAL BOOL AND ${name} AND NOT name MATCHES "^WITH_(TESTS|WERROR)$")
    string(JSON facts SET "${facts}" options ${name} "\"ON\"")
  endif()
endforeach()
foreach(name IN LISTS SITE_PATCHES)
  json_text(name "${name}")
  string(JSON facts SET "${facts}" site-patches 1000000 "${name}")
endforeach()
string(JSON facts SET "{\"format\": 1}" berth-product "${facts}")
file(WRITE "${PROJECT_BINARY_DIR}/product.json" "${facts}\n")
install(FILES "${PROJECT_BINARY_DIR}/product.json" DESTINATION share/berth COMPONENT patch)

install(CODE "set(BUILD_FOLDER [==[${PROJECT_BINARY_DIR}]==])\nset(SYSCONFDIR [==[${CMAKE_INSTALL_SYSCONFDIR}]==])" COMPONENT patch)
install(SCRIPT "${CMAKE_CURRENT_LIST_DIR}/InstallEnvironment.cmake" COMPONENT patch)
