#include "daemons/model/codec.hpp"
#include "daemons/wire/calls.hpp"

namespace berth {

BERTH_CODEC(Call);
BERTH_CODEC(Reply);

}  // namespace berth
