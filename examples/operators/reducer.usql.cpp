#include <usql/usql.h>

#include <optional>

namespace Weather {

struct Reading {
  int day;
};
struct Run {
  int first;
  int last;
};

struct Runs {
  void Reduce(usql::Rows<Reading>& rows, usql::Emit<Run>& emit) const {
    std::optional<Run> run;
    for (const Reading& row : rows) {
      if (run && row.day > run->last + 1) emit(*std::exchange(run, std::nullopt));
      run = Run{run ? run->first : row.day, row.day};
    }
    if (run) emit(*run);
  }
};

}  // namespace Weather
