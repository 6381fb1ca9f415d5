#include <usql/usql.h>

#include <optional>

namespace Weather {

struct Reading {
  std::optional<std::string_view> tags;
};
struct Tag {
  std::string_view tag;
};

struct Tags {
  void Apply(const Reading& in, usql::Emit<Tag>& emit) const {
    const std::string_view tags = in.tags.value_or("");
    for (size_t start = 0; start < tags.size();) {
      const size_t end = std::min(tags.find(';', start), tags.size());
      emit({tags.substr(start, end - start)});
      start = end + 1;
    }
  }
};

}  // namespace Weather
