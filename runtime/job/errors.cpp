// The pieces of messages.
#include "runtime/job/errors.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "runtime/io/utf8.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {
namespace {

void print(std::string_view line, bool is_status) {
  static std::mutex mutex;
  static bool shows_status = false;
  const std::lock_guard lock(mutex);
  const std::string text = concat(std::exchange(shows_status, is_status) ? "\r\x1B[K" : "", line);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void fail_on_file(std::string_view path, std::string_view action) {
  const int code = errno;
  throw JobError(concat(printable(path, 4096), ": error: cannot ", action, ": ", std::strerror(code)));
}

std::string counted(uint64_t count, std::string_view noun) { return concat(count, ' ', noun, count == 1 ? "" : "s"); }

std::string printable(std::string_view text, size_t most) {
  std::string shown;
  while (!text.empty() && shown.size() < most) {
    const auto [code, size] = first_character(text);
    if (size != 0 && (code == '\t' || (code >= 0x20 && code < 0x7F) || code >= 0xA0)) {
      shown += text.substr(0, size);
      text.remove_prefix(size);
      continue;
    }
    const auto byte = static_cast<uint8_t>(text.front());
    if (byte == '\n' || byte == '\r') {
      shown += byte == '\n' ? "\\n" : "\\r";
    } else {
      shown += concat("\\x", ascii::hex_digit(byte >> 4, true), ascii::hex_digit(byte, true));
    }
    text.remove_prefix(1);
  }
  return text.empty() ? shown : shown + "...";
}

void print_message(std::string_view line) { print(concat(line, '\n'), false); }

void print_status(std::string_view line) { print(line, !line.empty()); }

}  // namespace usql::rt
