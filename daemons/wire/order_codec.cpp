#include "daemons/model/codec.hpp"
#include "daemons/wire/streams.hpp"

namespace berth {

BERTH_CODEC(Downward);
BERTH_CODEC(StreamMessage);
BERTH_CODEC(ToKeeper);
BERTH_CODEC(Upward);

}  // namespace berth
