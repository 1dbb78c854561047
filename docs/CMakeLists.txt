# The manual, the man pages and the shell completion.
install(DIRECTORY . DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/berth/docs COMPONENT berth FILES_MATCHING PATTERN *.md PATTERN man EXCLUDE)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/berth COMPONENT berth)
install(FILES ../NEWS DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/berth-common COMPONENT common)
install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/berth-common COMPONENT common)

foreach(family IN LISTS COMMAND_FAMILIES)
  list(TRANSFORM ${family}_commands PREPEND ${family}-commands/ OUTPUT_VARIABLE names)
  list(APPEND links ${names})
  list(APPEND link_components ${family}-commands)
endforeach()

set(pages "${CMAKE_CURRENT_BINARY_DIR}/pages")
add_custom_command(OUTPUT pages.done VERBATIM COMMENT "Making the man pages"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/man/make-pages" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${pages}" ${links}
  COMMAND "${CMAKE_COMMAND}" -E touch pages.done
  DEPENDS man/make-pages man/pam_berth.8 berth-conf.md berth berth-agent berth-build berth-controller berth-run berth-simulate patchinstall
          $<TARGET_NAME_IF_EXISTS:berth-profile>)
add_custom_target(man-pages ALL DEPENDS pages.done)
foreach(component agent build commands common controller ${link_components})
  install(DIRECTORY "${pages}/${component}/" DESTINATION ${CMAKE_INSTALL_MANDIR} COMPONENT ${component})
endforeach()
if(WITH_PAM)
  install(DIRECTORY "${pages}/contribs/" DESTINATION ${CMAKE_INSTALL_MANDIR} COMPONENT contribs)
endif()

# bash loads the file that has a command's name. All are links to one.
set(completions ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion.bash RENAME patchinstall DESTINATION ${completions} COMPONENT common)
function(install_completions component)
  foreach(command IN LISTS ARGN)
    file(CREATE_LINK patchinstall "${CMAKE_CURRENT_BINARY_DIR}/${command}" SYMBOLIC)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${command}" DESTINATION ${completions} COMPONENT ${component})
  endforeach()
endfunction()
install_completions(agent berth-agent)
install_completions(build berth-build)
install_completions(commands berth berth-simulate)
install_completions(common pversions)
install_completions(controller berth-controller)
foreach(family IN LISTS COMMAND_FAMILIES)
  install_completions(${family}-commands ${${family}_commands})
endforeach()
