# The daemons' own part.
add_library(berth_renewal STATIC installation.cpp renewal.cpp understudy.cpp waiting.cpp)
target_link_libraries(berth_renewal PUBLIC berth_wire)

add_executable(berth-patcher drive.cpp main.cpp serve.cpp survey.cpp trial.cpp)
target_link_libraries(berth-patcher PRIVATE berth_commands berth_renewal)
install_program(berth-patcher ${PRIVATE_PROGRAMS} commands)
