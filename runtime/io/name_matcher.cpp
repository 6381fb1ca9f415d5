#include "runtime/io/name_matcher.h"

#include <algorithm>

#include "runtime/formats/text/convert.h"
#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"
#include "stdlib/time/calendar.h"

namespace usql::rt {
namespace {

// Wildcards side by side can be tried in very many ways.
constexpr uint64_t kMostAttemptsPerName = 10'000'000;

}  // namespace

std::optional<DateTime> Binding::date() const {
  const auto part = [this](DatePart which) { return parts[which] != kUnset ? parts[which] : int32_t{which <= kDay}; };
  if (!is_valid_date(part(kYear), part(kMonth), part(kDay))) return std::nullopt;
  if (!is_valid_time(part(kHour), part(kMinute), part(kSecond))) return std::nullopt;
  return make_date_time(date_ticks(part(kYear), part(kMonth), part(kDay)) +
                        time_ticks(part(kHour), part(kMinute), part(kSecond)));
}

bool NameMatcher::match(const PathPattern& step, std::string_view name, std::vector<Binding>& bindings,
                        bool is_last_step) {
  step_ = &step;
  bindings_ = &bindings;
  is_last_step_ = is_last_step;
  attempts_ = 0;
  return match_from(0, name);
}

bool NameMatcher::match_from(size_t index, std::string_view rest) {
  if (++attempts_ > kMostAttemptsPerName) fail("the file set has too many wildcards in one name");
  ascii::Cursor cursor{rest};
  const std::string& literal = step_->literals[index];
  if (!literal.empty() && !(ignore_case_ ? cursor.take_ignoring_case(literal) : cursor.take(literal))) return false;
  rest = cursor.rest;
  if (index == step_->placeholders.size()) {
    const auto has_date = [](const Binding& binding) { return binding.date().has_value(); };
    return rest.empty() && (!is_last_step_ || std::ranges::all_of(*bindings_, has_date));
  }
  const Placeholder& placeholder = step_->placeholders[index];
  const auto column = std::ranges::find_if(columns_, [&](const FileColumn& candidate) {
    return candidate.kind == FileColumnKind::kVirtual && candidate.column.name == placeholder.name;
  });
  Binding discarded;
  Binding& binding =
      column == columns_.end() ? discarded : (*bindings_)[static_cast<size_t>(column - columns_.begin())];
  if (placeholder.is_date_part()) return match_date_part(index, rest, binding);
  if (column == columns_.end() && !placeholder.is_wildcard()) {
    fail("the path has the placeholder {", placeholder.name, "}, but the EXTRACT has no such virtual column");
  }
  if (binding.text) return rest.starts_with(*binding.text) && match_from(index + 1, rest.substr(binding.text->size()));
  for (size_t size = rest.size() + 1; size-- != 0;) {
    const std::string_view text = rest.substr(0, size);
    if (column != columns_.end()) {
      if (!converts(column->column, text)) continue;
      binding.text = text;
    }
    if (match_from(index + 1, rest.substr(size))) return true;
  }
  binding.text.reset();
  return false;
}

bool NameMatcher::match_date_part(size_t index, std::string_view rest, Binding& binding) {
  const Placeholder& placeholder = step_->placeholders[index];
  int32_t& part = binding.parts[date_part_of(placeholder)];
  const int32_t earlier = part;
  const size_t least = placeholder.format.size();
  for (size_t digits = std::max<size_t>(least, 2); digits >= least; --digits) {
    ascii::Cursor cursor{rest};
    if (!cursor.take_number(digits, digits, part) || (earlier != Binding::kUnset && part != earlier)) continue;
    if (match_from(index + 1, cursor.rest)) return true;
  }
  part = earlier;
  return false;
}

bool NameMatcher::converts(const Column& column, std::string_view text) {
  if (column.type == ScalarType::kString) return true;
  const Arena::Mark mark = scratch_.mark();
  Slot unused;
  const bool converted = !text.empty() && convert_to_slot(column, text, scratch_, unused);
  scratch_.release(mark);
  return converted;
}

}  // namespace usql::rt
