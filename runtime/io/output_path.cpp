#include "runtime/io/output_path.h"

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/io/file.h"
#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

constexpr std::string_view kFirstPartNumber = "0000000";

}  // namespace

OutputPath::OutputPath(const Location& location, std::span<const Column> columns) : location_(location) {
  for (const PathPattern& step : location.steps) {
    for (const Placeholder& placeholder : step.placeholders) {
      const auto column = std::ranges::find(columns, placeholder.name, &Column::name);
      if (column != columns.end()) {
        uses_.push_back({&placeholder, *column, static_cast<size_t>(column - columns.begin()),
                         placeholder.is_date_part() && column->type == ScalarType::kDateTime ? date_part_of(placeholder)
                                                                                             : DatePart{}});
      } else if (!placeholder.is_wildcard()) {
        fail("the path has the placeholder {", placeholder.name, "}, but the output was built with no such column");
      }
    }
  }
}

uint64_t OutputPath::number_of(const Use& use, const Slot& value) {
  if (use.column.type != ScalarType::kDateTime) return static_cast<uint64_t>(load_integer(use.column.type, &value));
  const int64_t ticks = load<DateTime>(&value).ticks();
  const CivilDate date = civil_from_ticks(ticks);
  const int32_t second = second_of_day(ticks);
  const int32_t parts[] = {date.year, date.month, date.day, second / 3600, second / 60 % 60, second % 60};
  return static_cast<uint64_t>(parts[use.date_part]);
}

std::string OutputPath::text_of(const Use& use, const Slot& value) {
  const ScalarType type = use.column.type;
  const auto refuse = [&use](const std::string& what) {
    fail("the column ", use.column.name, " names an output file, so it cannot be ", what);
  };
  if (is_null(use.column, value)) refuse("null");
  if (type == ScalarType::kString) {
    const std::string_view text = load<String>(&value).view();
    if (text.empty()) refuse("empty");
    if (text == ".." || text.find_first_of(std::string_view("/\\\0", 3)) != std::string_view::npos)
      refuse(concat("'", text, "'"));
    return std::string(text);
  }
  if (type != ScalarType::kDateTime && !is_integer(type)) refuse(concat("of type ", type_name(use.column)));
  const uint64_t number = number_of(use, value);
  const std::string digits =
      is_signed_integer(type) ? std::to_string(static_cast<int64_t>(number)) : std::to_string(number);
  if (type != ScalarType::kDateTime) return digits;
  if (!use.placeholder->is_date_part()) refuse("a DateTime with no format, such as :yyyy");
  const size_t width = use.placeholder->format.size();
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

std::string OutputPath::build(const Slot* values) const {
  std::string path = location_.base == "." ? "" : location_.base;
  auto use = uses_.begin();
  for (const PathPattern& step : location_.steps) {
    if (!path.empty() && !path.ends_with('/')) path += '/';
    std::string name = step.literals.front();
    for (size_t index = 0; index < step.placeholders.size(); ++index) {
      if (use != uses_.end() && use->placeholder == &step.placeholders[index]) {
        name += text_of(*use, values[use->index]);
        ++use;
      } else {
        name += kFirstPartNumber;
      }
      name += step.literals[index + 1];
    }
    path += name;
    if (name == "." || name == ".." || name.starts_with(kHiddenPrefix))
      fail("an output cannot be named '", name, "', as it is in '", path, "'");
  }
  return path;
}

OutputPath::Key OutputPath::key_of(const Slot* values, Buffer<uint64_t>& scratch) const {
  size_t count = 0;
  uint64_t hash = 0;
  const auto add = [&](uint64_t word) {
    scratch.reserve(count + 1, count)[count] = word;
    ++count;
    hash = std::rotl(hash * 0x9E3779B97F4A7C15, 32) + word;
  };
  for (const Use& use : uses_) {
    const Slot& value = values[use.index];
    // No path has the empty key.
    if (is_null(use.column, value)) return {};
    if (use.column.type != ScalarType::kString) {
      add(number_of(use, value));
      continue;
    }
    const auto text = load<String>(&value);
    add(text.size);
    for (size_t at = 0; at < text.size; at += 8)
      add(load<uint64_t>(text.data + at) << 8 * (8 - std::min<size_t>(text.size - at, 8)));
  }
  return {{scratch.data(), count}, hash};
}

}  // namespace usql::rt
