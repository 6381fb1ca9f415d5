// System.Net.IPAddress: text and bytes only, with no use of the network.
#pragma once

#include <bit>

#include "stdlib/text/encoding.h"

namespace usql {

enum class USQL_TYPE("System.Net.Sockets.AddressFamily") AddressFamily : int32_t {
  Unspecified = 0,
  InterNetwork = 2,
  InterNetworkV6 = 23
};

struct USQL_TYPE("System.Net.IPAddress") IpAddress {
  uint8_t bytes[16];  // In network order; those past `size` are zero.
  uint32_t size;      // 4 or 16.
  uint32_t scope;

  String text(Arena& arena) const;
  String identity() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

struct USQL_MEMBERS("System.Net.IPAddress") IpAddressMembers {
  static IpAddress* New(Arena& arena, int64_t newAddress);
  static IpAddress* New(Arena& arena, Array<uint8_t> address);
  static IpAddress* Parse(Arena& arena, String ipString);
  static bool TryParse(Arena& arena, String ipString, IpAddress*& address) noexcept;

  static IpAddress* get_Any(Arena& arena) noexcept { return New(arena, 0); }
  static IpAddress* get_Loopback(Arena& arena) noexcept { return New(arena, 0x0100007F); }
  static IpAddress* get_Broadcast(Arena& arena) noexcept { return New(arena, UINT32_MAX); }
  static IpAddress* get_None(Arena& arena) noexcept { return get_Broadcast(arena); }
  static IpAddress* get_IPv6Any(Arena& arena) noexcept { return Parse(arena, "::"_s); }
  static IpAddress* get_IPv6Loopback(Arena& arena) noexcept { return Parse(arena, "::1"_s); }

  static AddressFamily get_AddressFamily(IpAddress* self) noexcept {
    return self->size == 4 ? AddressFamily::InterNetwork : AddressFamily::InterNetworkV6;
  }
  static Array<uint8_t> GetAddressBytes(Arena& arena, IpAddress* self) noexcept {
    return to_bytes(arena, as_text({self->bytes, self->size}));
  }
  static int64_t get_Address(IpAddress* self);
  static bool IsLoopback(IpAddress* address);
  static bool get_IsIPv4MappedToIPv6(IpAddress* self) noexcept;
  static bool get_IsIPv6LinkLocal(IpAddress* self) noexcept {
    return self->size == 16 && self->bytes[0] == 0xFE && self->bytes[1] >> 6 == 2;
  }
  static bool get_IsIPv6SiteLocal(IpAddress* self) noexcept {
    return self->size == 16 && self->bytes[0] == 0xFE && self->bytes[1] >> 6 == 3;
  }
  static bool get_IsIPv6Multicast(IpAddress* self) noexcept { return self->size == 16 && self->bytes[0] == 0xFF; }
  static IpAddress* MapToIPv4(Arena& arena, IpAddress* self) noexcept {
    return New(arena, {self->bytes + self->size - 4, 4});
  }
  static IpAddress* MapToIPv6(Arena& arena, IpAddress* self) noexcept;

  static int16_t HostToNetworkOrder(int16_t host) noexcept {
    return static_cast<int16_t>(std::byteswap<uint16_t>(static_cast<uint16_t>(host)));
  }
  static int32_t HostToNetworkOrder(int32_t host) noexcept {
    return static_cast<int32_t>(std::byteswap<uint32_t>(static_cast<uint32_t>(host)));
  }
  static int64_t HostToNetworkOrder(int64_t host) noexcept {
    return static_cast<int64_t>(std::byteswap<uint64_t>(static_cast<uint64_t>(host)));
  }
  static int16_t NetworkToHostOrder(int16_t network) noexcept { return HostToNetworkOrder(network); }
  static int32_t NetworkToHostOrder(int32_t network) noexcept { return HostToNetworkOrder(network); }
  static int64_t NetworkToHostOrder(int64_t network) noexcept { return HostToNetworkOrder(network); }
};

}  // namespace usql
