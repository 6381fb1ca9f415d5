// IP addresses as text. The C library reads and writes version 6.
#include "stdlib/misc/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "stdlib/numbers/number_parse.h"

namespace usql {
namespace {

constexpr uint8_t kMappedPrefix[12] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

// Up to four numbers, in decimal, octal (010) or hex (0x10). The last fills the bytes that are left.
bool read_version4(std::string_view text, IpAddress& address) {
  ascii::Cursor in{text};
  address.size = 4;
  for (size_t index = 0; index < 4; ++index) {
    const int base = in.take_ignoring_case("0x") ? 16 : in.peek() == '0' ? 8 : 10;
    const std::string_view digits =
        in.take_while([base](char c) { return ascii::hex_value(c) >= 0 && ascii::hex_value(c) < base; }, 12);
    int64_t value = 0;
    for (char digit : digits) value = value * base + ascii::hex_value(digit);
    const size_t width = in.at_end() ? 4 - index : 1;
    if (digits.empty() || value >> 8 * width != 0) return false;
    for (size_t i = 0; i < width; ++i) address.bytes[index + i] = static_cast<uint8_t>(value >> 8 * (width - 1 - i));
    if (!in.take('.')) return in.at_end();
  }
  return false;
}

// Brackets may hold the address, and then a port may follow, which is dropped.
bool read_version6(std::string_view text, IpAddress& address) {
  ascii::Cursor in{text};
  const bool bracketed = in.take('[');
  const std::string digits(in.take_while([](char c) { return c != '%' && c != ']' && c != '\0'; }));
  int32_t number = 0;
  if (in.take('%') && !in.take_number(1, 9, number)) return false;
  address.size = 16;
  address.scope = static_cast<uint32_t>(number);
  if (bracketed && (!in.take(']') || (in.take(':') && !in.take_number(1, 5, number)))) return false;
  return in.at_end() && inet_pton(AF_INET6, digits.c_str(), address.bytes) == 1;
}

}  // namespace

String IpAddress::text(Arena& arena) const {
  return write_string(arena, INET6_ADDRSTRLEN + kMaxNumberSize, [this](char* out) {
    if (size == 4) {
      for (size_t i = 0; i < 4; ++i) {
        if (i != 0) *out++ = '.';
        out = write_integer(out, uint64_t{bytes[i]});
      }
      return out;
    }
    out += std::strlen(inet_ntop(AF_INET6, bytes, out, INET6_ADDRSTRLEN));
    *out = '%';
    return scope == 0 ? out : write_integer(out + 1, uint64_t{scope});
  });
}

IpAddress* IpAddressMembers::New(Arena& arena, int64_t newAddress) {
  check_range("newAddress", newAddress, 0, UINT32_MAX);
  return New(arena, {reinterpret_cast<uint8_t*>(&newAddress), 4});
}

IpAddress* IpAddressMembers::New(Arena& arena, Array<uint8_t> address) {
  check_not_null("address", address);
  if (address.size != 4 && address.size != 16)
    throw_argument("an IP address has 4 or 16 bytes, not " + std::to_string(address.size));
  auto* result = arena.make<IpAddress>();
  std::copy(address.begin(), address.end(), result->bytes);
  result->size = static_cast<uint32_t>(address.size);
  return result;
}

bool IpAddressMembers::TryParse(Arena& arena, String ipString, IpAddress*& address) noexcept {
  IpAddress read{};
  const std::string_view text = ipString.view();
  const bool is_valid = text.find(':') == kNotFound ? read_version4(text, read) : read_version6(text, read);
  address = is_valid ? arena.make<IpAddress>(read) : nullptr;
  return is_valid;
}

IpAddress* IpAddressMembers::Parse(Arena& arena, String ipString) {
  IpAddress* address = nullptr;
  if (!TryParse(arena, ipString, address)) throw_unparsed(Parsed::kMalformed, ipString, "an IP address");
  return address;
}

int64_t IpAddressMembers::get_Address(IpAddress* self) {
  if (self->size != 4) throw_exception("System.Net.Sockets.SocketException", "only a version 4 address is a number");
  return load<uint32_t>(self->bytes);
}

bool IpAddressMembers::IsLoopback(IpAddress* address) {
  check_not_null("address", address);
  return address->size == 4 ? address->bytes[0] == 127 : load<UInt128>(address->bytes) == UInt128{1} << 120;
}

bool IpAddressMembers::get_IsIPv4MappedToIPv6(IpAddress* self) noexcept {
  return std::equal(std::begin(kMappedPrefix), std::end(kMappedPrefix), self->bytes);
}

IpAddress* IpAddressMembers::MapToIPv6(Arena& arena, IpAddress* self) noexcept {
  if (self->size == 16) return self;
  uint8_t bytes[16];
  std::copy_n(self->bytes, 4, std::copy(std::begin(kMappedPrefix), std::end(kMappedPrefix), bytes));
  return New(arena, {bytes, 16});
}

}  // namespace usql
