# Parsing the standard headers is most of the work of compiling a small file. So every file gets the common ones, and
# in the build that runs the tests they are precompiled. buildtools/lint does the same for clang-tidy. Package builds do not,
# since two of them would then differ in their bytes.
if(WITH_TESTS AND CMAKE_CXX_COMPILER_LAUNCHER STREQUAL ccache)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_INODECACHE=1 ccache)
endif()

function(omit_standard_headers)
  get_directory_property(options COMPILE_OPTIONS)
  list(FILTER options EXCLUDE REGEX "^SHELL:-include")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()

# For this folder and those below, with any more headers. GCC passes over a precompiled one whose options do not fit,
# so call it again after a change to -O.
function(give_standard_headers)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/standard_headers.h")
  set(names algorithm array cmath cstdint deque filesystem functional map memory optional ranges set span string
            unordered_map utility variant vector ${ARGN})
  list(TRANSFORM names REPLACE ".+" "#include <\\0>\n")
  string(CONCAT text ${names})
  file(CONFIGURE OUTPUT "${header}" CONTENT "${text}")
  omit_standard_headers()
  get_directory_property(options COMPILE_OPTIONS)
  add_compile_options("SHELL:-include \"${header}\"")
  if(NOT WITH_TESTS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    file(REMOVE "${header}.gch")
    return()
  endif()

  add_compile_options(-fPIC -fpch-preprocess)
  list(FILTER options INCLUDE REGEX "^-")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
  set(command ${CMAKE_CXX_COMPILER_LAUNCHER} "${CMAKE_CXX_COMPILER}" -std=c++${CMAKE_CXX_STANDARD} ${flags} ${options}
              -fPIC -fpch-preprocess -D_GLIBCXX_ASSERTIONS -x c++-header -c "${header}" -o "${header}.gch")
  string(SHA256 hash "${command}${text}${CMAKE_CXX_COMPILER_VERSION}")
  if(NOT EXISTS "${header}.gch" OR NOT EXISTS "${header}.${hash}")
    file(GLOB stamps "${header}.*")
    file(REMOVE "${header}.gch" ${stamps})
    execute_process(COMMAND ${command} COMMAND_ERROR_IS_FATAL ANY)
    file(TOUCH "${header}.${hash}")
  endif()
endfunction()

give_standard_headers()
