// Loads scripts, and turns byte offsets into lines and columns.
#include "frontend/diagnostics/source.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "frontend/diagnostics/unicode.h"

namespace usql {
namespace {

constexpr uint32_t kBlockSize = 256;

uint32_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !U8_IS_TRAIL(byte); });
}

[[noreturn]] void fail_to_read(const std::string& path, const std::string& cause) {
  throw std::runtime_error("cannot read " + path + ": " + cause);
}

std::string read_script_bytes(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail_to_read(path, std::strerror(errno));
  std::string bytes;
  char buffer[1 << 16];
  while (const size_t size = std::fread(buffer, 1, sizeof buffer, file.get())) {
    bytes.append(buffer, size);
    if (bytes.size() > kMaxScriptBytes) {
      fail_to_read(path, "a script may be at most " + std::to_string(kMaxScriptBytes >> 20) + " MB");
    }
  }
  if (std::ferror(file.get())) fail_to_read(path, std::strerror(errno));
  return bytes;
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto high = static_cast<unsigned char>(bytes[i + !big_endian]);
    const auto low = static_cast<unsigned char>(bytes[i + big_endian]);
    append_code_point(text, high << 8 | low);
  }
  return text;
}

}  // namespace

uint32_t Sources::add(std::string name, std::string text) {
  File& file = files_.emplace_back(File{std::move(name), std::move(text), {0}, {0}});
  const std::string_view bytes = file.text;
  for (uint32_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\n' || (bytes[i] == '\r' && file.text[i + 1] != '\n')) file.line_starts.push_back(i + 1);
  }
  for (size_t start = 0; start < bytes.size(); start += kBlockSize) {
    file.characters_before_block.push_back(file.characters_before_block.back() +
                                           count_characters(bytes.substr(start, kBlockSize)));
  }
  return files_.size() - 1;
}

uint32_t Sources::characters_before(const File& file, uint32_t offset) {
  const uint32_t rest = offset % kBlockSize;
  return file.characters_before_block[offset / kBlockSize] +
         count_characters(std::string_view(file.text).substr(offset - rest, rest));
}

LineColumn Sources::position(Span span) const {
  const File& file = files_[span.file];
  const auto next_line = std::ranges::upper_bound(file.line_starts, span.begin);
  return {static_cast<uint32_t>(next_line - file.line_starts.begin()),
          characters_before(file, span.begin) - characters_before(file, next_line[-1]) + 1};
}

std::string_view Sources::line(uint32_t file, uint32_t number) const {
  const std::vector<uint32_t>& starts = files_[file].line_starts;
  std::string_view line = text(file).substr(starts[number - 1]);
  if (number < starts.size()) line = line.substr(0, starts[number] - starts[number - 1]);
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

uint32_t load_script(Sources& sources, const std::string& path) {
  std::string text = read_script_bytes(path);
  if (text.starts_with("\xEF\xBB\xBF")) {
    text.erase(0, 3);
  } else if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    if (text.size() % 2 != 0) fail_to_read(path, "its UTF-16 text ends in half a character");
    text = from_utf16(std::string_view(text).substr(2), text[0] == '\xFE');
  }
  return sources.add(path, std::move(text));
}

}  // namespace usql
