// A Guid's formats and bytes, and the source of random ones.
#include "stdlib/misc/guid.h"

#include <sys/random.h>

#include <cerrno>
#include <cstdlib>

#include "stdlib/core/chance.h"
#include "stdlib/misc/guid_text.h"
#include "stdlib/numbers/number_parse.h"

namespace usql {
namespace {

// Each # is a digit. Empty for a format that does not exist.
std::string_view layout_of(char format) {
  switch (ascii::to_upper(format)) {
    case 'N': return "################################";
    case 'D': return "########-####-####-####-############";
    case 'B': return "{########-####-####-####-############}";
    case 'P': return "(########-####-####-####-############)";
    case 'X': return "{0x########,0x####,0x####,{0x##,0x##,0x##,0x##,0x##,0x##,0x##,0x##}}";
    default: return "";
  }
}

bool read_layout(std::string_view text, std::string_view layout, Guid& result) {
  result = {};
  if (text.size() != layout.size() || text.empty()) return false;
  char digits[32];
  size_t count = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (layout[i] == '#') {
      digits[count++] = text[i];
    } else if (ascii::to_lower(text[i]) != layout[i]) {
      return false;
    }
  }
  Guid value;
  if (!try_parse_guid({digits, count}, value)) return false;
  result = value;
  return true;
}

// The first three groups are little-endian in the byte form. The swap is its own inverse.
uint64_t swap_groups(uint64_t high) {
  return std::byteswap<uint32_t>(static_cast<uint32_t>(high >> 32)) * (uint64_t{1} << 32) |
         std::rotl(std::byteswap<uint32_t>(static_cast<uint32_t>(high)), 16);
}

void check_size(Array<uint8_t> bytes, size_t size) {
  check_not_null("b", bytes);
  if (bytes.size != size)
    throw_argument("a Guid needs " + std::to_string(size) + " bytes here, not " + std::to_string(bytes.size));
}

}  // namespace

uint64_t random_bits() noexcept {
  thread_local uint64_t pool[32];
  thread_local size_t left = 0;
  if (left == 0) {
    // A request of up to 256 bytes is met whole once the system's pool is ready.
    while (getrandom(pool, sizeof pool, 0) != sizeof pool) {
      if (errno != EINTR) std::abort();
    }
    left = std::size(pool);
  }
  return filter_chance(pool[--left]);
}

String format_value(Arena& arena, Memo, Guid value, String format, const FormatProvider*) {
  if (format.size == 0) return write_string(arena, kGuidSize, [value](char* out) { return write_guid(out, value); });
  const std::string_view layout = format.size == 1 ? layout_of(format.data[0]) : "";
  if (layout.empty()) throw_format(format.view(), "a Guid format: N, D, B, P or X");
  return write_string(arena, layout.size(), [=](char* out) {
    const UInt128 bits = UInt128{value.high} << 64 | value.low;
    int shift = 128;
    for (char c : layout) *out++ = c == '#' ? ascii::hex_digit(static_cast<uint64_t>(bits >> (shift -= 4)), false) : c;
    return out;
  });
}

Guid GuidMembers::New(Array<uint8_t> b) {
  check_size(b, 16);
  return {swap_groups(std::byteswap(load<uint64_t>(b.data))), std::byteswap(load<uint64_t>(b.data + 8))};
}

Guid GuidMembers::New(int32_t a, int16_t b, int16_t c, Array<uint8_t> d) {
  check_size(d, 8);
  return {
      uint64_t{static_cast<uint32_t>(a)} << 32 | uint64_t{static_cast<uint16_t>(b)} << 16 | static_cast<uint16_t>(c),
      std::byteswap(load<uint64_t>(d.data))};
}

Array<uint8_t> GuidMembers::ToByteArray(Arena& arena, Guid self) noexcept {
  char* bytes = arena.allocate(16);
  store(bytes, std::byteswap<uint64_t>(swap_groups(self.high)));
  store(bytes + 8, std::byteswap<uint64_t>(self.low));
  return {reinterpret_cast<uint8_t*>(bytes), 16};
}

bool GuidMembers::TryParse(String input, Guid& result) noexcept {
  const std::string_view text = ascii::trim(input.view());
  return try_parse_guid(text, result) || read_layout(text, layout_of('P'), result) ||
         read_layout(text, layout_of('X'), result);
}

bool GuidMembers::TryParseExact(String input, String format, Guid& result) noexcept {
  return read_layout(ascii::trim(input.view()), format.size == 1 ? layout_of(format.data[0]) : "", result);
}

Guid GuidMembers::Parse(String input) {
  Guid result;
  if (!TryParse(input, result)) throw_unparsed(Parsed::kMalformed, input, "a Guid");
  return result;
}

Guid GuidMembers::ParseExact(String input, String format) {
  check_not_null("format", format);
  Guid result;
  if (!TryParseExact(input, format, result))
    throw_unparsed(Parsed::kMalformed, input, "a Guid in the format " + in_quotes(format.view()));
  return result;
}

}  // namespace usql
