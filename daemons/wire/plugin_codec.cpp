#include "daemons/model/codec.hpp"
#include "daemons/wire/plugin_messages.hpp"

namespace berth {

BERTH_CODEC(Completions);
BERTH_CODEC(Gather);
BERTH_CODEC(Gathered);
BERTH_CODEC(GathererNews);
BERTH_CODEC(GathererSetup);
BERTH_CODEC(MachineTask);
BERTH_CODEC(ProfileEvent);
BERTH_CODEC(ProfilerSetup);
BERTH_CODEC(TaskEvent);

}  // namespace berth
