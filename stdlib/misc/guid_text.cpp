// Guids as text, eight hex digits at a time.
#include "stdlib/misc/guid_text.h"

#include "stdlib/text/bytes.h"

namespace usql {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;

// The eight digits of the low half of `value`, in text order.
uint64_t to_hex(uint64_t value) {
  value = (value & 0xFFFF0000) << 16 | (value & 0xFFFF);
  value = (value << 8 | value) & 0x00FF00FF00FF00FF;
  value = (value << 4 | value) & 15 * kEachByte;
  const uint64_t letters = (value + 6 * kEachByte) >> 4 & kEachByte;
  return std::byteswap<uint64_t>(value + '0' * kEachByte + letters * ('a' - '0' - 10));
}

// Decodes without checking, and then checks by encoding again.
uint64_t from_hex(uint64_t text, bool& valid) {
  const uint64_t letters = text >> 6 & kEachByte;
  uint64_t value = std::byteswap<uint64_t>((text & 15 * kEachByte) + letters * 9) & 15 * kEachByte;
  value = (value >> 4 | value) & 0x00FF00FF00FF00FF;
  value = (value >> 8 | value) & 0x0000FFFF0000FFFF;
  value = (value >> 16 | value) & 0xFFFFFFFF;
  valid &= to_hex(value) == (text | letters << 5);
  return value;
}

}  // namespace

bool try_parse_guid(std::string_view text, Guid& result) noexcept {
  if (text.size() == kGuidSize + 2 && text.front() == '{' && text.back() == '}') text = text.substr(1, kGuidSize);
  const size_t gap = text.size() == kGuidSize ? 1 : 0;
  bool valid = gap == 0 ? text.size() == 32 : text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
  if (!valid) return false;
  const auto eight = [&](size_t first, size_t second) {
    return from_hex(load<uint32_t>(&text[first]) | uint64_t{load<uint32_t>(&text[second])} << 32, valid);
  };
  result.high = eight(0, 4) << 32;
  result.high |= eight(8 + gap, 12 + 2 * gap);
  result.low = eight(16 + 3 * gap, 20 + 4 * gap) << 32;
  result.low |= eight(24 + 4 * gap, 28 + 4 * gap);
  return valid;
}

char* write_guid(char* out, Guid value) noexcept {
  store(out, to_hex(value.high >> 32));
  out += 8;
  for (const uint64_t digits : {to_hex(value.high), to_hex(value.low >> 32)}) {
    out[0] = out[5] = '-';
    store(out + 1, static_cast<uint32_t>(digits));
    store(out + 6, static_cast<uint32_t>(digits >> 32));
    out += 10;
  }
  store(out, to_hex(value.low));
  return out + 8;
}

}  // namespace usql
