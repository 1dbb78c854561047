add_library(berth_plots STATIC plot.cpp)
target_link_libraries(berth_plots PUBLIC berth_common)
