add_library(berth_scheduler STATIC placement.cpp scheduler.cpp)
target_link_libraries(berth_scheduler PUBLIC berth_model)
