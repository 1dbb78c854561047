// Tasks, from /proc alone.
#include "daemons/plugins/boundary.hpp"
#include "daemons/plugins/gatherers/processes.hpp"

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .read_task = berth::plugins::exported<berth::plugins::readProcesses>};
