# What makes the daemons services of a host.
function(install_units component)
  foreach(unit IN LISTS ARGN)
    install_script(${component} "install_unit([==[${CMAKE_CURRENT_SOURCE_DIR}/${unit}]==] ${SYSTEM_LIB}/systemd/system)")
  endforeach()
  install(FILES tmpfiles/berth-${component}.conf DESTINATION ${SYSTEM_LIB}/tmpfiles.d COMPONENT ${component})
endfunction()

install_units(controller berth-controller.service berth-mail.socket berth-mail@.service)
install_units(agent berth-agent.service berth-jobs.service)
install(FILES sysusers/berth-controller.conf DESTINATION ${SYSTEM_LIB}/sysusers.d COMPONENT controller)
install_script(common "install_configuration([==[${CMAKE_CURRENT_SOURCE_DIR}/berth.conf]==])")
