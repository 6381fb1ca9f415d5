// UTF-16 positions in text that is not ASCII, and the rare paths of TextBuilder.
#include "stdlib/text/utf16.h"

#include <algorithm>

#include "stdlib/text/builder.h"

namespace usql {
namespace {

// The lead bytes of four-byte sequences.
uint32_t pair_leads(const char* data) { return block::below(data, 0) & ~block::below(data, -16); }

int32_t units_in_block(const char* data, uint32_t within) {
  return std::popcount(~block::below(data, -64) & within) + std::popcount(pair_leads(data) & within);
}

struct Position {
  size_t offset;
  bool inside_pair;  // The position is between the halves of the pair at `offset`.
};

// The offset is kNotFound if there are fewer units.
Position locate(String text, int32_t units) {
  if (units < 0) return {kNotFound, false};
  size_t offset = 0;
  for (; units > 2 * static_cast<int32_t>(block::kSize) && offset + block::kSize <= text.size; offset += block::kSize) {
    units -= units_in_block(text.data + offset, ~0U);
  }
  for (; offset < text.size; ++offset) {
    if (is_continuation(text.data[offset])) continue;
    const int32_t width = static_cast<uint8_t>(text.data[offset]) >= 0xF0 ? 2 : 1;
    if (units < width) return {offset, units == 1};
    units -= width;
  }
  return {units == 0 ? text.size : kNotFound, false};
}

[[noreturn]] void throw_outside(std::string_view what, int32_t value, String text) {
  throw_exception("System.ArgumentOutOfRangeException",
                  std::string(what) + " " + std::to_string(value) + " does not fit " + in_quotes(text.view()));
}

}  // namespace

int32_t count_units(String text) noexcept {
  int32_t units = 0;
  for (size_t offset = 0; offset < text.size; offset += block::kSize) {
    units += units_in_block(text.data + offset, block::first(text.size - offset));
  }
  return units;
}

String skip_units(Arena& arena, String text, int32_t start) {
  auto [offset, inside_pair] = locate(text, start);
  if (offset == kNotFound) throw_outside("the start index", start, text);
  if (!inside_pair) return slice(text, offset);
  const String half = code_text(arena, low_surrogate(next_code(text.data, offset)));
  return concatenate(arena, half, slice(text, std::min(offset, text.size)));
}

String take_units(Arena& arena, String text, int32_t count) {
  auto [offset, inside_pair] = locate(text, count);
  if (offset == kNotFound) throw_outside("the length", count, text);
  const String whole = slice(text, 0, offset);
  return inside_pair ? concatenate(arena, whole, code_text(arena, high_surrogate(next_code(text.data, offset))))
                     : whole;
}

char16_t unit_at(String text, int32_t index) {
  auto [offset, inside_pair] = locate(text, index);
  if (offset >= text.size) throw_index_out_of_range(index, count_units(text));
  const char32_t code = next_code(text.data, offset);
  if (code < 0x10000) return static_cast<char16_t>(code);
  return inside_pair ? low_surrogate(code) : high_surrogate(code);
}

Array<char16_t> to_units(Arena& arena, String text) {
  Array<char16_t> units{reinterpret_cast<char16_t*>(arena.reserve(2 * text.size))};
  for (UnitReader reader(text); !reader.at_end();) units.data[units.size++] = reader.next();
  arena.commit(reinterpret_cast<char*>(units.end()));
  return units;
}

String from_units(Arena& arena, Array<char16_t> units) {
  TextBuilder out(arena, units.size);
  for (char16_t unit : units) out.append_code(unit);
  return out.finish();
}

String split_pairs(Arena& arena, String text) {
  if (block::scan(text.size, [=](size_t offset) { return pair_leads(text.data + offset); }) == text.size) return text;
  return write_string(arena, 2 * text.size, [=](char* out) {
    for (UnitReader reader(text); !reader.at_end();) out = write_code(out, reader.next());
    return out;
  });
}

String join_pairs(Arena& arena, String text) {
  if (find(text, '\xED') == kNotFound) return text;
  TextBuilder out(arena, text.size);
  for (size_t offset = 0; offset < text.size;) out.append_code(next_code(text.data, offset));
  return out.finish();
}

void TextBuilder::repeat(char16_t unit, int64_t count) {
  if (count <= 0) return;
  if (unit < 0x80) {
    char* const out = room(static_cast<size_t>(count));
    std::memset(out, unit, kSlack);
    if (std::cmp_greater(count, kSlack)) std::memset(out, unit, static_cast<size_t>(count));
    return advance(out + count);
  }
  while (count-- > 0) append_code(unit);
}

void TextBuilder::grow(size_t count) {
  if (size_ + count > INT32_MAX) throw_too_large();
  const size_t capacity = std::max(2 * capacity_, size_ + count + kSlack);
  data_ = arena_->reallocate(data_, capacity_, capacity);
  capacity_ = capacity;
}

void TextBuilder::append_low_half(String text) {
  size_t offset = 0;
  append_code(next_code(text.data, offset));
  append(text.view().substr(offset));
}

}  // namespace usql
