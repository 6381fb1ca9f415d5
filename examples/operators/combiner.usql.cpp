#include <usql/usql.h>

namespace Weather {

struct Reading {
  double celsius;
};
struct Limit {
  double limit;
};
struct Count {
  int alarms;
};

struct Alarms {
  void Combine(usql::Rows<Reading>& readings, usql::Rows<Limit>& limits, usql::Emit<Count>& emit) const {
    double lowest = 100;
    for (const Limit& row : limits) lowest = std::min(lowest, row.limit);
    int alarms = 0;
    for (const Reading& row : readings) alarms += row.celsius > lowest ? 1 : 0;
    emit({alarms});
  }
};

}  // namespace Weather
