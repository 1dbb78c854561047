add_library(berth_commands STATIC
  accounting/archive.cpp
  accounting/efficiency.cpp
  accounting/history.cpp
  accounting/ledger.cpp
  accounting/sacct.cpp
  accounting/sacct_fields.cpp
  accounting/seff.cpp
  accounting/sreport.cpp
  accounting/sstat.cpp
  accounting/usage_fields.cpp
  client.cpp
  control/configuration.cpp
  control/hosts.cpp
  control/scancel.cpp
  control/scontrol.cpp
  control/scontrol_update.cpp
  control/vnodes.cpp
  foreign/foreign.cpp
  foreign/submission.cpp
  import/import.cpp
  import/lsf.cpp
  import/maui.cpp
  import/pbs.cpp
  import/slurm.cpp
  import/translation.cpp
  lsf/admin.cpp
  lsf/bjobs.cpp
  lsf/bsub.cpp
  lsf/hosts.cpp
  lsf/output.cpp
  lsf/requirement.cpp
  maui/diagnose.cpp
  maui/showq.cpp
  pbs/json_report.cpp
  pbs/node_attributes.cpp
  pbs/pbsnodes.cpp
  pbs/qmgr.cpp
  pbs/qstat.cpp
  pbs/qsub.cpp
  pbs/resources.cpp
  policy/party_list.cpp
  policy/sacctmgr.cpp
  policy/sprio.cpp
  policy/sshare.cpp
  policy/why.cpp
  program.cpp
  run/allocation.cpp
  run/attendance.cpp
  run/salloc.cpp
  run/srun.cpp
  run/step_session.cpp
  run/terminal.cpp
  show/job_query.cpp
  show/job_text.cpp
  show/node_text.cpp
  show/report.cpp
  show/scontrol_show.cpp
  show/sinfo.cpp
  show/squeue.cpp
  show/squeue_fields.cpp
  show/table.cpp
  submit/job_flags.cpp
  submit/job_options.cpp
  submit/sbatch.cpp
  submit/script.cpp
  up/private_cluster.cpp
  up/private_config.cpp
  up/up.cpp)
target_link_libraries(berth_commands PUBLIC berth_wire PRIVATE nlohmann_json::nlohmann_json)

# srun and salloc are in a program of their own, so that the others need not load their libraries.
add_executable(berth main.cpp)
add_executable(berth-run run/main.cpp)
foreach(program berth berth-run)
  target_link_libraries(${program} PRIVATE berth_commands)
  start_quickly(${program})
  install_program(${program} ${CMAKE_INSTALL_BINDIR} commands)
endforeach()

# The links lie in a folder of their own in the build, where they would hide the originals from whoever has build/bin on PATH.
set(links "${PROJECT_BINARY_DIR}/command-links")
file(MAKE_DIRECTORY "${links}")
foreach(family IN LISTS COMMAND_FAMILIES)
  foreach(command IN LISTS ${family}_commands)
    set(program berth)
    if(command MATCHES "^(salloc|srun)$")
      set(program berth-run)
    endif()
    file(CREATE_LINK ${program} "${links}/${command}" SYMBOLIC)
    install(FILES "${links}/${command}" DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT ${family}-commands)
    string(APPEND all_links " ${command}")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/include/command_links.hpp" CONTENT "constexpr const char* kCommandLinks = \"berth${all_links}\";\n")
target_include_directories(berth_commands SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/include")
