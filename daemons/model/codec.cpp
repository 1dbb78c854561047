#include "daemons/model/codec.hpp"

#include "daemons/model/inventory.hpp"
#include "daemons/model/job.hpp"
#include "daemons/model/node.hpp"
#include "daemons/model/reservation.hpp"

namespace berth {

BERTH_CODEC(Consumption);
BERTH_CODEC(Context);
BERTH_CODEC(Details);
BERTH_CODEC(Inventory);
BERTH_CODEC(Job);
BERTH_CODEC(NodeKind);
BERTH_CODEC(NodeRecord);
BERTH_CODEC(PartyEntry);
BERTH_CODEC(Payload);
BERTH_CODEC(Request);
BERTH_CODEC(Reservation);
BERTH_CODEC(StepRecord);
BERTH_CODEC(UsageRecord);
template class Interned<Request>;

}  // namespace berth
