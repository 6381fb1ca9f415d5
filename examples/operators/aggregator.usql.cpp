#include <usql/usql.h>

#include <limits>

namespace Weather {

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  double Width() const { return high - low; }
};

class Extremes {
 public:
  void Accumulate(double value) { widen({value, value}); }
  void Merge(const Extremes& other) { widen(other.range_); }
  Range Terminate() const { return range_; }

 private:
  void widen(Range other) { range_ = {std::min(range_.low, other.low), std::max(range_.high, other.high)}; }

  Range range_;
};

}  // namespace Weather
