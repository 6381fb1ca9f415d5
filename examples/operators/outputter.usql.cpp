#include <usql/usql.h>

namespace Weather {

class Pairs {
 public:
  void Output(const usql::Row& row, usql::Sink& sink) {
    for (size_t i = 0; i < row.size(); ++i) {
      sink.write(row.columns()[i].name + ("=" + usql::to_text(row[i])) + (i + 1 < row.size() ? " " : "\n"));
    }
    ++count_;
  }
  void Close(usql::Sink& sink) const { sink.write("rows=" + std::to_string(count_) + "\n"); }

 private:
  int count_ = 0;
};

}  // namespace Weather
