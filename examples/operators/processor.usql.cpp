#include <usql/usql.h>

namespace Weather {

struct Reading {
  double celsius;
};
struct Converted {
  double fahrenheit;
};

class WarmerThan {
 public:
  explicit WarmerThan(double least) : least_(least) {}

  void Process(const Reading& in, usql::Emit<Converted>& emit) const {
    if (in.celsius > least_) emit({(in.celsius * 9 + 160) / 5});
  }

 private:
  double least_;
};

}  // namespace Weather
