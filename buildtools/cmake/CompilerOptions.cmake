if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Berth needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}; put a newer one first on PATH")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${WITH_WERROR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Every include is written from the top of the tree.
include_directories("${PROJECT_SOURCE_DIR}")
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers
                    -fstack-protector-strong)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(LINKER:--as-needed,-z,relro,-z,now)

# The files that parse arguments take longest to optimise, and gain nothing from it.
if(NOT FOR_PACKAGES)
  set(COMMAND_LINE_OPTIONS -O1)
endif()

# It takes every function that is given a temporary, and returns a reference, for one that dangles.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)

# The compiler may be newer than the distribution, whose own C++ library would then be too old for the programs.
if(NOT WITH_SANITIZERS AND NOT WITH_THREAD_SANITIZER)
  add_link_options(-static-libstdc++ LINKER:--gc-sections,--exclude-libs,libstdc++.a)
endif()

if(WITH_DEBUG)
  add_compile_options(-g -Og -UNDEBUG)
  set(COMMAND_LINE_OPTIONS "")
endif()
if(WITH_PROFILING)
  add_compile_options(-pg -fno-omit-frame-pointer)
endif()
if(WITH_SANITIZERS)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(WITH_THREAD_SANITIZER)
  add_compile_options(-fsanitize=thread -g1)
  add_link_options(-fsanitize=thread)
endif()
if(WITH_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
