// Keys are kept as the text that a report shows.
#include "runtime/profile/key_samples.h"

#include <charconv>
#include <cmath>

#include "runtime/inline/order.h"
#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"
#include "stdlib/misc/guid_text.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/time/calendar.h"

namespace usql::rt {
namespace {

// The gap is this fraction of the rows so far. Shares come out within about three points.
constexpr uint64_t kRowsPerGap = 192;
// Fewer samples than this are chance, unless every row was sampled.
constexpr uint64_t kLeastSamples = 4;
constexpr size_t kLongestPart = 120;

// Long keys that start alike stay apart by their hashes.
std::string quoted(std::string_view text) {
  if (text.size() <= kLongestPart) return concat('"', text, '"');
  return concat('"', text.substr(0, kLongestPart), "...\" #", std::hash<std::string_view>{}(text) % 1'000'000);
}

std::string text_of(ScalarType type, const void* value) {
  char text[128];
  switch (type) {
    case ScalarType::kBool: return load<bool>(value) ? "true" : "false";
    case ScalarType::kFloat: return {text, std::to_chars(text, std::end(text), load<float>(value)).ptr};
    case ScalarType::kDouble: return {text, std::to_chars(text, std::end(text), load<double>(value)).ptr};
    case ScalarType::kDecimal: return {text, write_decimal(text, load<Decimal>(value))};
    case ScalarType::kDateTime: return {text, write_round_trip(text, load<DateTime>(value))};
    case ScalarType::kGuid: return {text, write_guid(text, load<Guid>(value))};
    case ScalarType::kString:
    case ScalarType::kBytes: return quoted(load<String>(value).view());
    case ScalarType::kChar: {
      std::string character;
      append_character(character, load<char16_t>(value));
      return quoted(character);
    }
    default: break;
  }
  const uint64_t word = load_word(type, value);
  if (!is_signed_integer(type)) return concat(word);
  return concat(static_cast<int64_t>((word ^ top_bit(type)) - top_bit(type)));
}

}  // namespace

void KeySamples::add_part(ScalarType type, bool is_null, const void* value) {
  key_ += concat(key_.empty() ? "" : ", ", is_null ? "null" : text_of(type, value));
}

int64_t KeySamples::end_key(uint32_t operator_id, uint32_t input_index) {
  Input& input = inputs_[{operator_id, input_index}];
  Count& count = input.keys[key_];
  key_.clear();
  count.rows += input.weight;
  ++count.samples;
  input.rows += input.weight;
  input.weight = 1 + input.rows / kRowsPerGap;
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  return static_cast<int64_t>((random_ >> 16) % (2 * input.weight - 1));
}

void KeySamples::report(const std::vector<KeySamples>& workers, Report& report) {
  std::map<std::pair<uint32_t, uint32_t>, Input> totals;
  for (const KeySamples& worker : workers) {
    for (const auto& [place, input] : worker.inputs_) {
      Input& total = totals[place];
      total.rows += input.rows;
      total.weight = std::max(total.weight, input.weight);
      for (const auto& [key, count] : input.keys) {
        Count& sum = total.keys[key];
        sum = {sum.rows + count.rows, sum.samples + count.samples};
      }
    }
  }
  for (const auto& [place, total] : totals) {
    Report::Input& input = report.operators[place.first - 1].inputs[place.second];
    const double scale = static_cast<double>(report.operators[input.from - 1].rows) / static_cast<double>(total.rows);
    for (const auto& [key, count] : total.keys) {
      if (count.samples < (total.weight == 1 ? 2 : kLeastSamples)) continue;
      input.heaviest_keys.push_back(
          {printable(key, 4096), static_cast<uint64_t>(std::llround(scale * static_cast<double>(count.rows)))});
    }
    keep_heaviest(input.heaviest_keys);
  }
}

}  // namespace usql::rt
