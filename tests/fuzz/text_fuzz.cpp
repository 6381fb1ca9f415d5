// Copies any bytes as delimited text. The first four choose the dialect and the columns. One thread with whole morsels
// and one with tiny ones must agree, in their rows or in their error.
#include <cstdlib>

#include "tests/runtime/harness.h"

namespace usql::rt::testing {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kChoices = 4;
  constexpr const char* kRowDelimiters[] = {nullptr, nullptr, "\n", "||"};
  if (size < kChoices) return 0;
  TextFormat in{string_columns(1 + data[0] % 3), (data[1] & 1) != 0 ? uint32_t{kQuoting} : 0U,
                u",\t ¦"[data[1] / 2 % 4], kRowDelimiters[data[1] / 8 % 4]};
  if ((data[1] & 32) != 0) in.escape = '\\';
  if ((data[1] & 64) != 0) in.flags |= kSilent;
  if ((data[1] & 128) != 0) in.null_escape = "\\N";
  in.skip = data[2] % 3;
  in.columns[0].type = static_cast<ScalarType>(data[3] % (static_cast<int>(ScalarType::kBytes) + 1));
  in.columns[0].nullable = 1;

  static const Sandbox box;
  box.write("in.txt", std::string(data + kChoices, data + size));
  const auto result = [&](const char* morsel_size) {
    const Outcome outcome =
        copy(box, "/in.txt", in, "/out.txt", {in.columns}, {"--threads", "1", "--morsel-size", morsel_size});
    return outcome.status == 0 ? box.read("out.txt") : outcome.messages;
  };
  if (result("64") != result("65536")) std::abort();
  return 0;
}

}  // namespace usql::rt::testing
