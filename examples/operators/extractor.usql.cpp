#include <usql/usql.h>

namespace Weather {

struct Site {
  std::string site;
  int height = 0;
};

struct BlockExtractor {
  void Extract(usql::Input& input, usql::Emit<Site>& emit) {
    Site current;
    for (std::string_view line : input.lines()) {
      if (line.starts_with("site=")) current.site = line.substr(5);
      if (!line.starts_with("height=")) continue;
      current.height = std::stoi(std::string(line.substr(7)));
      emit(current);
    }
  }
};

}  // namespace Weather
