install(DIRECTORY ../rpm/sites/ ../deb/sites/ DESTINATION ${CMAKE_INSTALL_DATADIR}/berth/sites COMPONENT contribs)

if(WITH_PAM)
  omit_standard_headers()
  find_library(PAM_LIBRARY pam REQUIRED)
  add_library(pam_berth MODULE pam/pam_berth.cpp)
  target_link_libraries(pam_berth PRIVATE ${PAM_LIBRARY})
  set_target_properties(pam_berth PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  # It is loaded into sshd, so it needs neither the C++ library nor a sanitizer's.
  target_compile_options(pam_berth PRIVATE -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
  target_link_options(pam_berth PRIVATE -fno-sanitize=all)
  install_program(pam_berth ${CMAKE_INSTALL_LIBDIR}/security contribs)
endif()
