#include <usql/usql.h>

namespace Shop {

struct Event {
  usql::DateTime ts;
  int amount;
};
struct Visit {
  int events = 0;
  long spent = 0;
};

class Visits {
 public:
  explicit Visits(long gap_seconds) : gap_(gap_seconds * 10'000'000) {}

  void Reduce(usql::Rows<Event>& rows, usql::Emit<Visit>& emit) const {
    Visit visit;
    long last = 0;
    for (const Event& row : rows) {
      if (visit.events != 0 && row.ts.ticks() - last > gap_) emit(std::exchange(visit, {}));
      visit = {visit.events + 1, visit.spent + row.amount};
      last = row.ts.ticks();
    }
    emit(visit);
  }

 private:
  long gap_;
};

}  // namespace Shop
