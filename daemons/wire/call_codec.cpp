#include "daemons/model/codec.hpp"
#include "daemons/wire/calls.hpp"

namespace berth {

BERTH_CODEC(ArchiveBlock);
BERTH_CODEC(Call);
BERTH_CODEC(Ledger);
BERTH_CODEC(Participant);
BERTH_CODEC(Reply);
BERTH_CODEC(Revision);
BERTH_CODEC(Rollout);

}  // namespace berth
