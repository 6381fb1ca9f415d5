#include <usql/usql.h>

namespace Shop {

struct Event {
  int amount;
};
struct Charged {
  int fee;
};

struct Charge {
  void Process(const Event& in, usql::Emit<Charged>& emit) const { emit({in.amount / 50 + 7}); }
};

}  // namespace Shop
